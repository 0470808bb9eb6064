/* gst_xcorr_sample_export_tensor(), and the end of such a tensor's life. */
#include <dlfcn.h>
#include <stdlib.h>

#include "gst/xcorr/buffer.h"
#include "gst/xcorr/sample.h"
#include "gst/xcorr/tensor.h"
#include "kernels/runtime/context.h"
#include "plugin/embed/tensor-types.h"
#include "plugin/error.h"
#include "plugin/memory/memory.h"

typedef struct {
  DLManagedTensor legacy;
  DLManagedTensorVersioned versioned;
  int64_t shape[GST_XCORR_MAX_RANK + 1];
  int64_t strides[GST_XCORR_MAX_RANK + 1];

  /* The tensor lies in a host mapping, in the sample's device memory, or in a
   * copy. */
  GstSample *sample;
  GstMapInfo map;
  GstMemory *device_memory;
  gpointer copy;
} Export;

static void
free_export (Export *export)
{
  /* The consumer may have used any stream, and may have destroyed it. A failure
   * is the device's, and so shows in its next call. */
  if (export->device_memory != NULL) {
    xc_thread_borrow ();
    (void) xcorr_memory_take_back (export->device_memory, NULL);
    xc_thread_return ();
  }
  if (export->map.memory != NULL) {
    /* Newer releases of GStreamer clear the map. */
    GstMemory *memory = export->map.memory;

    gst_memory_unmap (memory, &export->map);
    gst_memory_unref (memory);
  }
  g_clear_pointer (&export->sample, gst_sample_unref);
  free (export->copy);
  g_free (export);
}

static void
delete_legacy (DLManagedTensor *tensor)
{
  free_export (tensor->manager_ctx);
}

static void
delete_versioned (DLManagedTensorVersioned *tensor)
{
  free_export (tensor->manager_ctx);
}

static DLTensor
shape_tensor (Export *export, const GstXcorrSlab *slab, guint index)
{
  const GstXcorrInfo *info = slab->info;
  const GstXcorrPlane *plane = &info->planes[index];
  DLTensor tensor = { .device = { kDLCPU, 0 },
    .ndim = (int) plane->rank,
    .dtype = xcorr_tensor_type_of (plane->format),
    .shape = export->shape,
    .strides = export->strides };

  for (guint i = 0; i < plane->rank; i++)
    tensor.shape[i] = (int64_t) (plane->axes[i] == info->slab_axis
            ? slab->end - slab->start
            : info->axes[plane->axes[i]].size);
  if (plane->format == XC_FORMAT_CI4) {
    tensor.dtype = xcorr_tensor_type_of (XC_FORMAT_U8);
  } else if (tensor.dtype.bits == 0 || plane->format == XC_FORMAT_CF16) {
    /* DLPack has complex halves, but NumPy and CuPy do not. */
    tensor.dtype = xcorr_tensor_type_of (xc_format_part (plane->format));
    tensor.shape[tensor.ndim++] = 2;
  }
  for (gint i = tensor.ndim - 1; i >= 0; i--)
    tensor.strides[i] =
        i == tensor.ndim - 1 ? 1 : tensor.strides[i + 1] * tensor.shape[i + 1];
  return tensor;
}

/* To ordinary memory: the pinned staging of a mapping would stay taken, with
 * the device's, for as long as the consumer keeps the array. */
static gpointer
download (GstSample *sample, gint device, guint plane, GError **error)
{
  XcContext context;
  gpointer copy = NULL;
  const GstXcorrSlab *slab = NULL;

  if (xc_context_open (&context, XC_BACKEND_CUDA, device))
    slab = gst_xcorr_sample_map_on_stream (
        sample, xc_stream_handle (context.stream), error);
  if (slab != NULL) {
    const gsize size = slab->layout.sizes[plane];

    copy = xc_host_alloc (size, &context.error);
    if (copy != NULL &&
        !xc_download (&context, copy, slab->planes[plane], size))
      g_clear_pointer (&copy, free);
    /* The download has waited, so there is nothing left to order. */
    (void) gst_xcorr_sample_unmap (slab, NULL);
  }
  if (context.error.status != XC_OK)
    gst_xcorr_fail_from_kernel (error, &context.error);
  xc_context_close (&context);
  return copy;
}

/* Leaves the memory referenced by @export, with no mapping of a slab. */
static gboolean
keep (
    Export *export, GstSample *sample, const GstXcorrSlab *slab, GError **error)
{
  export->sample = gst_sample_ref (sample);
  export->device_memory = slab->device_memory;
  if (slab->device_memory != NULL) {
    xcorr_memory_lend (slab->device_memory);
    return TRUE;
  }
  if (!gst_xcorr_memory_map (
          slab->map.memory, &export->map, GST_MAP_READ, error))
    return FALSE;
  gst_memory_ref (export->map.memory);
  return TRUE;
}

static gboolean
is_shared (GstSample *sample)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);

  return !gst_buffer_is_writable (buffer) ||
      !gst_buffer_is_all_memory_writable (buffer) ||
      GST_MEMORY_IS_READONLY (gst_buffer_peek_memory (buffer, 0));
}

static gboolean
fill (Export *export, GstSample *sample, guint plane, gboolean to_host,
    gpointer cuda_stream, GError **error)
{
  const gint device =
      gst_xcorr_buffer_get_device (gst_sample_get_buffer (sample));
  DLTensor *tensor = &export->legacy.dl_tensor;
  GstXcorrInfo info;
  GstXcorrSlab outline = { .info = &info };

  if (!gst_xcorr_sample_describe (
          sample, &info, &outline.start, &outline.end, error))
    return FALSE;
  if (plane >= info.n_planes)
    return GST_XCORR_BAD_SETTINGS (error,
        "there is no plane %u; the planes are numbered 0 to %u", plane,
        info.n_planes - 1);
  *tensor = shape_tensor (export, &outline, plane);

  if (device != GST_XCORR_DEVICE_HOST && to_host) {
    export->versioned.flags = DLPACK_FLAG_BITMASK_IS_COPIED;
    tensor->data = export->copy = download (sample, device, plane, error);
    return export->copy != NULL;
  }

  if (is_shared (sample))
    export->versioned.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  if (device != GST_XCORR_DEVICE_HOST)
    tensor->device = (DLDevice){ kDLCUDA, device };

  const GstXcorrSlab *slab = device == GST_XCORR_DEVICE_HOST
      ? gst_xcorr_sample_map (sample, error)
      : gst_xcorr_sample_map_on_stream (sample, cuda_stream, error);
  if (slab == NULL)
    return FALSE;
  tensor->data = slab->planes[plane];

  const gboolean is_kept = keep (export, sample, slab, error);
  return gst_xcorr_sample_unmap (slab, is_kept ? error : NULL) && is_kept;
}

gpointer
gst_xcorr_sample_export_tensor (GstSample *sample, guint plane,
    GstXcorrExportFlags flags, gpointer cuda_stream, GError **error)
{
  g_return_val_if_fail (
      GST_IS_SAMPLE (sample) && gst_sample_get_buffer (sample) != NULL, NULL);

  Export *export = g_new0 (Export, 1);
  xc_thread_borrow ();
  const gboolean is_filled = fill (export, sample, plane,
      (flags & GST_XCORR_EXPORT_TO_HOST) != 0, cuda_stream, error);
  xc_thread_return ();
  if (!is_filled) {
    free_export (export);
    return NULL;
  }

  export->legacy.manager_ctx = export->versioned.manager_ctx = export;
  export->legacy.deleter = delete_legacy;
  export->versioned.deleter = delete_versioned;
  export->versioned.version.major = 1;
  export->versioned.dl_tensor = export->legacy.dl_tensor;
  return (flags & GST_XCORR_EXPORT_VERSIONED) != 0
      ? (gpointer) & export->versioned
      : (gpointer) & export->legacy;
}

void
gst_xcorr_tensor_free_capsule (gpointer capsule)
{
  /* Whoever has a capsule has Python loaded. */
  int (*is_valid) (gpointer, const char *) =
      dlsym (RTLD_DEFAULT, "PyCapsule_IsValid");
  gpointer (*get_pointer) (gpointer, const char *) =
      dlsym (RTLD_DEFAULT, "PyCapsule_GetPointer");

  g_return_if_fail (is_valid != NULL && get_pointer != NULL);

  /* A consumer renames the capsule when it takes the tensor. */
  if (is_valid (capsule, "dltensor"))
    delete_legacy (get_pointer (capsule, "dltensor"));
  else if (is_valid (capsule, "dltensor_versioned"))
    delete_versioned (get_pointer (capsule, "dltensor_versioned"));
}
