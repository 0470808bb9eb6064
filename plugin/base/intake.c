#include "plugin/base/intake.h"

#include "plugin/error.h"
#include "plugin/memory/mapping.h"
#include "plugin/memory/upload.h"

/* Enough for every number format. */
#define HOST_ALIGNMENT 16

void
xcorr_intake_start (XcorrIntake *intake, XcorrCompute *compute)
{
  intake->compute = compute;
  intake->pool = xcorr_compute_new_pool (compute);
  if (xcorr_compute_is_cuda (compute))
    intake->pinned_pool =
        gst_xcorr_pool_new (GST_XCORR_MEMORY_PINNED, compute->context.device);
}

void
xcorr_intake_stop (XcorrIntake *intake)
{
  g_clear_pointer (&intake->pool, gst_xcorr_pool_close);
  g_clear_pointer (&intake->pinned_pool, gst_object_unref);
  g_clear_pointer (&intake->upload_stream, xc_stream_free);
}

void
xcorr_intake_answer_allocation (XcorrIntake *intake, GstQuery *query)
{
  if (intake->pinned_pool != NULL)
    gst_query_add_allocation_param (
        query, GST_ALLOCATOR (intake->pinned_pool), NULL);
}

static GstMemory *
sole_memory (GstBuffer *buffer, GstXcorrMemoryKind kind, gint device)
{
  GstMemory *memory = gst_buffer_n_memory (buffer) == 1
      ? gst_buffer_peek_memory (buffer, 0)
      : NULL;

  return memory != NULL && gst_xcorr_memory_is (memory, kind, device) ? memory
                                                                      : NULL;
}

static gboolean
is_usable_on_device (GstBuffer *buffer, gint device)
{
  const GstMemory *memory =
      sole_memory (buffer, GST_XCORR_MEMORY_DEVICE, device);

  return memory != NULL && memory->align >= GST_XCORR_PLANE_ALIGNMENT - 1 &&
      memory->offset % GST_XCORR_PLANE_ALIGNMENT == 0;
}

static gboolean
find_if_usable (const XcorrIntake *intake, GstBuffer *buffer,
    gboolean *is_usable, GError **error)
{
  GstMapInfo map;

  *is_usable = FALSE;
  if (xcorr_compute_is_cuda (intake->compute)) {
    *is_usable = is_usable_on_device (buffer, intake->compute->context.device);
  } else if (gst_buffer_n_memory (buffer) == 1) {
    if (!gst_xcorr_memory_map (
            gst_buffer_peek_memory (buffer, 0), &map, GST_MAP_READ, error))
      return FALSE;
    *is_usable = (guintptr) map.data % HOST_ALIGNMENT == 0;
    gst_memory_unmap (map.memory, &map);
  }
  return TRUE;
}

static GstMemory *
copy_on_host (XcorrIntake *intake, GstBuffer *buffer, GError **error)
{
  const gsize size = gst_buffer_get_size (buffer);
  g_autoptr (GstMemory) copy = gst_xcorr_pool_alloc (intake->pool, size, error);

  return copy != NULL && xcorr_copy_from_buffer (copy, buffer, 0, size, error)
      ? g_steal_pointer (&copy)
      : NULL;
}

static GstMemory *
upload (XcorrIntake *intake, GstBuffer *buffer, GError **error)
{
  const gint device = intake->compute->context.device;
  XcError cause;

  if (intake->upload_stream == NULL)
    intake->upload_stream = xc_stream_new (device, &cause);
  if (intake->upload_stream == NULL) {
    gst_xcorr_fail_from_kernel (error, &cause);
    return NULL;
  }

  const XcorrUploader uploader = { intake->compute, intake->upload_stream,
    intake->pinned_pool };
  GstMemory *ours = sole_memory (buffer, GST_XCORR_MEMORY_PINNED, device);
  if (ours == NULL)
    ours = sole_memory (buffer, GST_XCORR_MEMORY_DEVICE, device);

  g_autoptr (GstMemory) copy =
      gst_xcorr_pool_alloc (intake->pool, gst_buffer_get_size (buffer), error);
  if (copy == NULL)
    return NULL;

  const gboolean queued = ours != NULL
      ? xcorr_upload_ours (&uploader, copy, ours, error)
      : xcorr_upload_foreign (&uploader, copy, buffer, error);
  return queued ? g_steal_pointer (&copy) : NULL;
}

gboolean
xcorr_intake_fetch (XcorrIntake *intake, XcorrPiece *piece, GError **error)
{
  gboolean is_usable;

  if (!find_if_usable (intake, piece->buffer, &is_usable, error))
    return FALSE;
  if (is_usable)
    return TRUE;

  GstMemory *memory = xcorr_compute_is_cuda (intake->compute)
      ? upload (intake, piece->buffer, error)
      : copy_on_host (intake, piece->buffer, error);
  if (memory == NULL)
    return FALSE;

  GstBuffer *copy = gst_buffer_copy_region (piece->buffer,
      GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize) -1);
  gst_buffer_append_memory (copy, memory);
  gst_buffer_unref (piece->buffer);
  piece->buffer = copy;
  return TRUE;
}

static gboolean
copy_piece (
    XcorrIntake *intake, GstXcorrSlab *to, XcorrPiece *piece, GError **error)
{
  XcorrCompute *compute = intake->compute;
  GstXcorrSlab from;
  gboolean copied = TRUE;

  if (!xcorr_intake_fetch (intake, piece, error) ||
      !xcorr_slab_map_piece (&from, compute, piece, error))
    return FALSE;
  for (guint i = 0; copied && i < to->info->n_planes; i++) {
    const gboolean is_repeated =
        gst_xcorr_plane_find_axis (&to->info->planes[i], to->info->slab_axis) <
        0;

    /* A lost slab's zeros must not replace what an earlier one brought. */
    if (!(is_repeated && piece->lost && !to->lost))
      copied = gst_xcorr_slab_copy_plane (&compute->context, to, i, &from, i);
  }
  return xcorr_slab_release (&from, compute, copied, error);
}

XcorrPiece *
xcorr_intake_gather (XcorrIntake *intake, GList *pieces, guint64 start,
    guint64 end, GError **error)
{
  const XcorrPiece *first = pieces->data;
  const GstXcorrInfo *info = &first->stream->info;
  GstXcorrSlab slab;
  gboolean copied = TRUE;

  if (!xcorr_slab_map_new (
          &slab, intake->compute, intake->pool, info, start, end, error))
    return NULL;
  GST_BUFFER_PTS (slab.buffer) = GST_BUFFER_PTS (first->buffer);
  /* Slabs of channels all span the same time. */
  if (g_str_equal (info->axes[info->slab_axis].name, "chan"))
    GST_BUFFER_DURATION (slab.buffer) = GST_BUFFER_DURATION (first->buffer);
  xcorr_buffer_stamp (slab.buffer, info, start, end);

  slab.lost = TRUE;
  for (GList *link = pieces; copied && link != NULL; link = link->next) {
    XcorrPiece *piece = link->data;

    slab.lost = slab.lost && piece->lost;
    copied = copy_piece (intake, &slab, piece, error);
    /* So that joining does not keep a second copy of the whole array. */
    if (piece->end <= end)
      gst_clear_buffer (&piece->buffer);
  }

  GstBuffer *buffer = xcorr_slab_unmap (&slab, intake->compute, copied, error);
  if (buffer == NULL)
    return NULL;

  const XcorrPiece gathered = { .stream = gst_xcorr_stream_ref (first->stream),
    .buffer = buffer,
    .start = start,
    .end = end,
    .skipped = start == first->start ? first->skipped : 0,
    .lost = slab.lost };
  return g_memdup2 (&gathered, sizeof gathered);
}
