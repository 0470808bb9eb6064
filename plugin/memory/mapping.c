#include "plugin/memory/mapping.h"

#include "plugin/error.h"

/* Not a number in any float format, and no plausible integer. */
#define POISON 0xff

static GstMapFlags
access_of (const GstXcorrSlab *slab)
{
  return slab->writing ? GST_MAP_WRITE : GST_MAP_READ;
}

/* Takes @buffer, whatever the outcome. */
static gboolean
map_buffer (GstXcorrSlab *slab, XcorrCompute *compute, GstBuffer *buffer,
    GError **error)
{
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  guint8 *data = NULL;

  if (xcorr_compute_is_cuda (compute)) {
    slab->device_memory = memory;
    data = gst_xcorr_memory_begin (
        slab->device_memory, compute->context.stream, access_of (slab), error);
  } else if (gst_xcorr_memory_map (
                 memory, &slab->map, access_of (slab), error)) {
    data = slab->map.data;
  }
  if (data == NULL) {
    gst_buffer_unref (buffer);
    return FALSE;
  }

  slab->buffer = buffer;
  for (guint i = 0; i < slab->info->n_planes; i++)
    slab->planes[i] = data + slab->layout.offsets[i];
  return TRUE;
}

gboolean
xcorr_slab_map_piece (GstXcorrSlab *slab, XcorrCompute *compute,
    const XcorrPiece *piece, GError **error)
{
  *slab = (GstXcorrSlab){ .info = &piece->stream->info,
    .start = piece->start,
    .end = piece->end,
    .skipped = piece->skipped,
    .lost = piece->lost };
  gst_xcorr_info_layout (slab->info, slab->end - slab->start, &slab->layout);
  return map_buffer (slab, compute, gst_buffer_ref (piece->buffer), error);
}

/* Padding ends up in files and sockets, so it must not vary from run to run.
 * Storage that last held the same layout still has its zeros. */
static gboolean
clear_padding (GstXcorrSlab *slab, XcContext *context)
{
  const GstXcorrLayout *layout = &slab->layout;
  guint64 fingerprint = 1;

  for (guint i = 0; i < slab->info->n_planes; i++)
    fingerprint = (fingerprint ^ layout->sizes[i]) * 0x9e3779b97f4a7c15;
  if (gst_xcorr_memory_swap_mark (
          gst_buffer_peek_memory (slab->buffer, 0), fingerprint) == fingerprint)
    return TRUE;

  for (guint i = 0; i + 1 < slab->info->n_planes; i++)
    if (!xc_fill (context, (guint8 *) slab->planes[i] + layout->sizes[i], 0,
            layout->offsets[i + 1] - layout->offsets[i] - layout->sizes[i]))
      return FALSE;
  return TRUE;
}

static gboolean
poison (GstXcorrSlab *slab, XcContext *context)
{
  for (guint i = 0; i < slab->info->n_planes; i++)
    if (!xc_fill (context, slab->planes[i], POISON, slab->layout.sizes[i]))
      return FALSE;
  return TRUE;
}

gboolean
xcorr_slab_map_new (GstXcorrSlab *slab, XcorrCompute *compute,
    GstXcorrPool *pool, const GstXcorrInfo *info, guint64 start, guint64 end,
    GError **error)
{
  *slab = (GstXcorrSlab){
    .info = info, .start = start, .end = end, .writing = TRUE
  };
  if (!gst_xcorr_info_layout (info, end - start, &slab->layout))
    return gst_xcorr_fail (error, GST_XCORR_ERROR_MEMORY,
        "a slab that spans %" G_GUINT64_FORMAT " on the axis '%s' is too large",
        end - start, info->axes[info->slab_axis].name);

  GstMemory *memory = gst_xcorr_pool_alloc (pool, slab->layout.size, error);
  if (memory == NULL) {
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

    g_prefix_error (error,
        "no room for a slab of %s that spans %" G_GUINT64_FORMAT
        " on the axis '%s': ",
        shape, end - start, info->axes[info->slab_axis].name);
    return FALSE;
  }

  GstBuffer *buffer = gst_buffer_new ();
  gst_buffer_append_memory (buffer, memory);
  GST_BUFFER_OFFSET (buffer) = start;
  GST_BUFFER_OFFSET_END (buffer) = end;
  if (!map_buffer (slab, compute, buffer, error))
    return FALSE;

  return (clear_padding (slab, &compute->context) &&
             (!compute->poison || poison (slab, &compute->context))) ||
      xcorr_slab_release (slab, compute, FALSE, error);
}

GstBuffer *
xcorr_slab_unmap (GstXcorrSlab *slab, XcorrCompute *compute, gboolean succeeded,
    GError **error)
{
  GstBuffer *buffer = g_steal_pointer (&slab->buffer);

  xcorr_compute_check (compute, succeeded, error);
  if (slab->device_memory == NULL)
    gst_memory_unmap (slab->map.memory, &slab->map);
  else if (!gst_xcorr_memory_end (slab->device_memory, compute->context.stream,
               access_of (slab), succeeded ? error : NULL))
    succeeded = FALSE;

  if (!succeeded)
    gst_clear_buffer (&buffer);
  else if (slab->writing && slab->lost)
    GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_GAP);
  return buffer;
}

gboolean
xcorr_slab_release (GstXcorrSlab *slab, XcorrCompute *compute,
    gboolean succeeded, GError **error)
{
  g_autoptr (GstBuffer) buffer =
      xcorr_slab_unmap (slab, compute, succeeded, error);

  return buffer != NULL;
}

void
xcorr_buffer_stamp (
    GstBuffer *buffer, const GstXcorrInfo *info, guint64 start, guint64 end)
{
  const GstClockTime end_time = gst_xcorr_info_time_at (info, end);

  if (!GST_CLOCK_TIME_IS_VALID (end_time))
    return;
  GST_BUFFER_PTS (buffer) = gst_xcorr_info_time_at (info, start);
  GST_BUFFER_DURATION (buffer) = end_time - GST_BUFFER_PTS (buffer);
}
