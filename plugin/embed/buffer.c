#include "gst/xcorr/buffer.h"

#include "plugin/error.h"
#include "plugin/memory/memory.h"

GstBuffer *
gst_xcorr_buffer_wrap_host (
    gconstpointer data, gsize size, gpointer user_data, GDestroyNotify release)
{
  g_return_val_if_fail (data != NULL && size > 0, NULL);

  return gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, (gpointer) data,
      size, 0, size, user_data, release);
}

GstBuffer *
gst_xcorr_buffer_wrap_device (gconstpointer data, gsize size,
    gpointer cuda_stream, gpointer user_data, GDestroyNotify release,
    GError **error)
{
  XcError cause;

  g_return_val_if_fail (data != NULL && size > 0, NULL);

  const gint device = xc_device_of (data, &cause);
  if (device < 0) {
    gst_xcorr_fail_from_kernel (error, &cause);
    return NULL;
  }

  GstMemory *memory = xcorr_memory_wrap (
      device, data, size, cuda_stream, user_data, release, error);
  if (memory == NULL)
    return NULL;

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  return buffer;
}

gint
gst_xcorr_buffer_get_device (GstBuffer *buffer)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), GST_XCORR_DEVICE_HOST);

  return gst_buffer_n_memory (buffer) == 1
      ? xcorr_memory_get_device (gst_buffer_peek_memory (buffer, 0))
      : GST_XCORR_DEVICE_HOST;
}
