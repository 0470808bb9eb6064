#include "gst/xcorr/sample.h"

#include "gst/xcorr/buffer.h"
#include "gst/xcorr/caps.h"
#include "plugin/error.h"
#include "plugin/memory/memory.h"

typedef struct {
  GstXcorrSlab slab;
  GstXcorrInfo info;
  XcStream *stream; /* NULL on the host */
} Mapping;

gboolean
gst_xcorr_sample_describe (GstSample *sample, GstXcorrInfo *info,
    guint64 *start, guint64 *end, GError **error)
{
  g_return_val_if_fail (GST_IS_SAMPLE (sample), FALSE);

  GstBuffer *buffer = gst_sample_get_buffer (sample);
  if (buffer == NULL || gst_sample_get_caps (sample) == NULL)
    return GST_XCORR_BAD_FORMAT (
        error, "the sample lacks a buffer or its caps");
  if (!gst_xcorr_info_from_caps (info, gst_sample_get_caps (sample), error))
    return FALSE;

  const gsize size = gst_buffer_get_size (buffer);
  const guint64 bound = gst_xcorr_info_length (info);
  GstXcorrLayout layout;
  if (GST_BUFFER_OFFSET_IS_VALID (buffer) &&
      GST_BUFFER_OFFSET_END_IS_VALID (buffer)) {
    *start = GST_BUFFER_OFFSET (buffer);
    *end = GST_BUFFER_OFFSET_END (buffer);
  } else {
    *start = 0;
    *end = gst_xcorr_info_length_within (info, size);
    /* Padding can give several lengths the same size. */
    if (bound > 0)
      *end = MIN (*end, bound);
  }
  if (*start < *end && (bound == 0 || *end <= bound) &&
      gst_xcorr_info_layout (info, *end - *start, &layout) &&
      layout.size == size)
    return TRUE;

  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  return GST_XCORR_BAD_FORMAT (error,
      "a buffer of %" G_GSIZE_FORMAT " bytes is not the slab %" G_GUINT64_FORMAT
      " to %" G_GUINT64_FORMAT " of %s",
      size, *start, *end, shape);
}

static void
free_mapping (Mapping *mapping)
{
  gst_clear_buffer (&mapping->slab.buffer);
  xc_stream_free (mapping->stream);
  g_free (mapping);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Mapping, free_mapping)

static Mapping *
new_mapping (GstSample *sample, GError **error)
{
  g_autoptr (Mapping) mapping = g_new0 (Mapping, 1);
  GstXcorrSlab *slab = &mapping->slab;

  if (!gst_xcorr_sample_describe (
          sample, &mapping->info, &slab->start, &slab->end, error))
    return NULL;
  slab->info = &mapping->info;
  slab->buffer = gst_buffer_ref (gst_sample_get_buffer (sample));
  slab->lost = GST_BUFFER_FLAG_IS_SET (slab->buffer, GST_BUFFER_FLAG_GAP);
  gst_xcorr_info_layout (slab->info, slab->end - slab->start, &slab->layout);
  return g_steal_pointer (&mapping);
}

static const GstXcorrSlab *
place_planes (Mapping *mapping, guint8 *data)
{
  for (guint i = 0; i < mapping->info.n_planes; i++)
    mapping->slab.planes[i] = data + mapping->slab.layout.offsets[i];
  return &mapping->slab;
}

const GstXcorrSlab *
gst_xcorr_sample_map (GstSample *sample, GError **error)
{
  g_autoptr (Mapping) mapping = new_mapping (sample, error);

  if (mapping == NULL)
    return NULL;

  GstMemory *memory = gst_buffer_get_all_memory (mapping->slab.buffer);
  if (!gst_xcorr_memory_map (memory, &mapping->slab.map, GST_MAP_READ, error)) {
    gst_memory_unref (memory);
    return NULL;
  }

  guint8 *data = mapping->slab.map.data;
  return place_planes (g_steal_pointer (&mapping), data);
}

static guint8 *
begin_on_stream (
    Mapping *mapping, gint device, gpointer cuda_stream, GError **error)
{
  XcError cause;

  mapping->slab.device_memory =
      gst_buffer_peek_memory (mapping->slab.buffer, 0);
  mapping->stream = xc_stream_borrow (device, cuda_stream, &cause);
  if (mapping->stream != NULL && xc_device_select (device, &cause))
    return gst_xcorr_memory_begin (
        mapping->slab.device_memory, mapping->stream, GST_MAP_READ, error);
  gst_xcorr_fail_from_kernel (error, &cause);
  return NULL;
}

const GstXcorrSlab *
gst_xcorr_sample_map_on_stream (
    GstSample *sample, gpointer cuda_stream, GError **error)
{
  g_autoptr (Mapping) mapping = new_mapping (sample, error);

  if (mapping == NULL)
    return NULL;

  const gint device = gst_xcorr_buffer_get_device (mapping->slab.buffer);
  if (device == GST_XCORR_DEVICE_HOST) {
    gst_xcorr_fail (error, GST_XCORR_ERROR_DEVICE,
        "the result is in host memory, so it cannot be mapped on a stream; map "
        "it on the host, or have the last element compute on a GPU");
    return NULL;
  }

  xc_thread_borrow ();
  guint8 *data = begin_on_stream (mapping, device, cuda_stream, error);
  xc_thread_return ();
  return data != NULL ? place_planes (g_steal_pointer (&mapping), data) : NULL;
}

gboolean
gst_xcorr_sample_unmap (const GstXcorrSlab *slab, GError **error)
{
  g_return_val_if_fail (slab != NULL, FALSE);

  g_autoptr (Mapping) mapping = (Mapping *) slab;
  if (mapping->stream == NULL) {
    GstMemory *memory = slab->map.memory;

    gst_memory_unmap (memory, &mapping->slab.map);
    gst_memory_unref (memory);
    return TRUE;
  }

  XcError cause;
  xc_thread_borrow ();
  const gboolean has_ended =
      xc_device_select (xcorr_memory_get_device (slab->device_memory), &cause)
      ? gst_xcorr_memory_end (
            slab->device_memory, mapping->stream, GST_MAP_READ, error)
      : gst_xcorr_fail_from_kernel (error, &cause);
  xc_thread_return ();
  return has_ended;
}
