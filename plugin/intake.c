#include "plugin/intake.h"

#include <string.h>

#include "plugin/error.h"
#include "plugin/mapping.h"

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
  g_clear_pointer (&intake->pool, gst_object_unref);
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
is_usable (const XcorrIntake *intake, GstBuffer *buffer)
{
  GstMapInfo map;

  if (xcorr_compute_is_cuda (intake->compute)) {
    const GstMemory *memory = sole_memory (
        buffer, GST_XCORR_MEMORY_DEVICE, intake->compute->context.device);

    return memory != NULL && memory->offset % GST_XCORR_PLANE_ALIGNMENT == 0;
  }

  if (gst_buffer_n_memory (buffer) != 1 ||
      !gst_memory_map (gst_buffer_peek_memory (buffer, 0), &map, GST_MAP_READ))
    return FALSE;
  const gboolean aligned = (guintptr) map.data % HOST_ALIGNMENT == 0;
  gst_memory_unmap (map.memory, &map);
  return aligned;
}

/* Not gst_buffer_extract(), which cannot cope with a map that fails. */
static gboolean
extract (GstBuffer *buffer, guint8 *to, GError **error)
{
  for (guint i = 0; i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);
    GstMapInfo map;

    if (memory->size == 0)
      continue;
    if (!gst_xcorr_memory_map (memory, &map, GST_MAP_READ, error))
      return FALSE;
    memcpy (to, map.data, map.size);
    to += map.size;
    gst_memory_unmap (memory, &map);
  }
  return TRUE;
}

static GstMemory *
copy_on_host (GstBuffer *buffer, GstXcorrPool *pool, GError **error)
{
  g_autoptr (GstMemory) copy =
      gst_xcorr_pool_alloc (pool, gst_buffer_get_size (buffer), error);
  GstMapInfo map;

  if (copy == NULL || !gst_xcorr_memory_map (copy, &map, GST_MAP_WRITE, error))
    return NULL;
  const gboolean copied = extract (buffer, map.data, error);
  gst_memory_unmap (copy, &map);
  return copied ? g_steal_pointer (&copy) : NULL;
}

static gboolean
queue_upload (GstMemory *to, GstMemory *from, XcStream *stream, GError **error)
{
  XcRows rows = { .row_bytes = from->size, .n_rows = 1 };
  XcError cause;

  rows.from = gst_xcorr_memory_begin (from, stream, GST_MAP_READ, error);
  if (rows.from == NULL)
    return FALSE;
  rows.to = gst_xcorr_memory_begin (to, stream, GST_MAP_WRITE, error);
  if (rows.to == NULL)
    return FALSE;
  if (!xc_stream_copy (stream, XC_COPY_UPLOAD, &rows, &cause))
    return gst_xcorr_fail_from_kernel (error, &cause);
  return gst_xcorr_memory_end (from, stream, GST_MAP_READ, error) &&
      gst_xcorr_memory_end (to, stream, GST_MAP_WRITE, error);
}

/* Foreign memory goes through our pinned pool. That beats the driver's own
 * staging, and the foreign buffer is free again at once. */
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

  GstMemory *ours = sole_memory (buffer, GST_XCORR_MEMORY_PINNED, device);
  g_autoptr (GstMemory) pinned = ours != NULL
      ? gst_memory_ref (ours)
      : copy_on_host (buffer, intake->pinned_pool, error);
  /* Mapping memory of another device has made that device the current one. */
  if (pinned == NULL ||
      (ours == NULL && !xcorr_compute_enter (intake->compute, error)))
    return NULL;

  g_autoptr (GstMemory) copy =
      gst_xcorr_pool_alloc (intake->pool, pinned->size, error);
  return copy != NULL &&
          queue_upload (copy, pinned, intake->upload_stream, error)
      ? g_steal_pointer (&copy)
      : NULL;
}

gboolean
xcorr_intake_fetch (XcorrIntake *intake, XcorrPiece *piece, GError **error)
{
  if (is_usable (intake, piece->buffer))
    return TRUE;

  GstMemory *memory = xcorr_compute_is_cuda (intake->compute)
      ? upload (intake, piece->buffer, error)
      : copy_on_host (piece->buffer, intake->pool, error);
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
  for (guint i = 0; copied && i < to->info->n_planes; i++)
    copied = gst_xcorr_slab_copy_plane (&compute->context, to, i, &from, i);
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
