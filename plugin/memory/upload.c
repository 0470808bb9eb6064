#include "plugin/memory/upload.h"

#include <string.h>

#include "plugin/error.h"

/* Pinning memory is slower than copying it, so a large buffer passes through
 * two small blocks: one is filled while the other is sent. */
#define PINNED_PIECE_BYTES ((gsize) 8 << 20)
/* One thread copies more slowly than the bus. */
#define THREAD_BYTES ((gsize) 512 << 10)

static void
copy_bytes (guint8 *to, const guint8 *from, gsize size)
{
#pragma omp parallel for if (size > 4 * THREAD_BYTES)
  for (gsize done = 0; done < size; done += THREAD_BYTES)
    memcpy (to + done, from + done, MIN (THREAD_BYTES, size - done));
}

/* Not gst_buffer_extract(), which cannot cope with a map that fails. */
static gboolean
extract (
    GstBuffer *buffer, gsize offset, gsize size, guint8 *to, GError **error)
{
  for (guint i = 0; size > 0 && i < gst_buffer_n_memory (buffer); i++) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, i);
    GstMapInfo map;

    if (offset >= memory->size) {
      offset -= memory->size;
      continue;
    }
    if (!gst_xcorr_memory_map (memory, &map, GST_MAP_READ, error))
      return FALSE;

    const gsize part = MIN (size, map.size - offset);
    copy_bytes (to, map.data + offset, part);
    gst_memory_unmap (memory, &map);
    to += part;
    size -= part;
    offset = 0;
  }
  return TRUE;
}

gboolean
xcorr_copy_from_buffer (
    GstMemory *to, GstBuffer *from, gsize offset, gsize size, GError **error)
{
  GstMapInfo map;

  if (!gst_xcorr_memory_map (to, &map, GST_MAP_WRITE, error))
    return FALSE;
  const gboolean copied = extract (from, offset, size, map.data, error);
  gst_memory_unmap (to, &map);
  return copied;
}

static gboolean
queue_piece (XcStream *stream, GstMemory *to, gsize offset, GstMemory *from,
    gsize size, GError **error)
{
  XcRows rows = { .row_bytes = size, .n_rows = 1 };
  const XcCopyDirection direction =
      xcorr_memory_get_device (from) >= 0 ? XC_COPY_ON_DEVICE : XC_COPY_UPLOAD;
  XcError cause;

  rows.from = gst_xcorr_memory_begin (from, stream, GST_MAP_READ, error);
  if (rows.from == NULL)
    return FALSE;

  guint8 *start = gst_xcorr_memory_begin (to, stream, GST_MAP_WRITE, error);
  if (start == NULL)
    return FALSE;
  rows.to = start + offset;
  if (!xc_stream_copy (stream, direction, &rows, &cause))
    return gst_xcorr_fail_from_kernel (error, &cause);
  return gst_xcorr_memory_end (from, stream, GST_MAP_READ, error) &&
      gst_xcorr_memory_end (to, stream, GST_MAP_WRITE, error);
}

gboolean
xcorr_upload_ours (const XcorrUploader *uploader, GstMemory *to,
    GstMemory *from, GError **error)
{
  return queue_piece (uploader->stream, to, 0, from, from->size, error);
}

gboolean
xcorr_upload_foreign (const XcorrUploader *uploader, GstMemory *to,
    GstBuffer *from, GError **error)
{
  const gsize piece_bytes = MIN (to->size, PINNED_PIECE_BYTES);
  GstMemory *blocks[2] = { NULL, NULL };
  gboolean queued = TRUE;

  for (gsize done = 0; queued && done < to->size; done += piece_bytes) {
    GstMemory **block = &blocks[done / piece_bytes % 2];
    const gsize size = MIN (piece_bytes, to->size - done);

    if (*block == NULL)
      *block = gst_xcorr_pool_alloc (uploader->pinned_pool, piece_bytes, error);
    /* Mapping memory of another device makes that device the current one. */
    queued = *block != NULL &&
        xcorr_copy_from_buffer (*block, from, done, size, error) &&
        xcorr_compute_enter (uploader->compute, error) &&
        queue_piece (uploader->stream, to, done, *block, size, error);
  }
  g_clear_pointer (&blocks[0], gst_memory_unref);
  g_clear_pointer (&blocks[1], gst_memory_unref);
  return queued;
}
