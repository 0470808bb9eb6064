#include "gst/xcorr/slab.h"

#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

gsize
gst_xcorr_slab_count (const GstXcorrSlab *slab, guint plane)
{
  return slab->layout.sizes[plane] /
      xc_format_size (slab->info->planes[plane].format);
}

guint64
gst_xcorr_slab_size_on (const GstXcorrSlab *slab, guint axis)
{
  return axis == slab->info->slab_axis ? slab->end - slab->start
                                       : slab->info->axes[axis].size;
}

gpointer
gst_xcorr_slab_plane (const GstXcorrSlab *slab, const gchar *name)
{
  const gint plane = gst_xcorr_info_find_plane (slab->info, name);

  return plane >= 0 ? slab->planes[plane] : NULL;
}

void
gst_xcorr_slab_set_times (
    GstXcorrSlab *slab, GstClockTime start, GstClockTime end)
{
  GST_BUFFER_PTS (slab->buffer) = start;
  GST_BUFFER_DURATION (slab->buffer) =
      GST_CLOCK_TIME_IS_VALID (end) && end >= start ? end - start
                                                    : GST_CLOCK_TIME_NONE;
}

gboolean
gst_xcorr_slab_copy_plane (XcContext *context, GstXcorrSlab *to, guint to_plane,
    const GstXcorrSlab *from, guint from_plane)
{
  XcRows rows = { .to = to->planes[to_plane],
    .from = from->planes[from_plane] };
  gsize inner_bytes;

  if (!gst_xcorr_info_split_plane (
          to->info, to_plane, &rows.n_rows, &inner_bytes)) {
    rows.row_bytes = inner_bytes;
    return xc_copy_rows (context, &rows);
  }

  /* @from may be cut along another axis, and then it has all of this one. */
  const gboolean same_axis =
      g_str_equal (to->info->axes[to->info->slab_axis].name,
          from->info->axes[from->info->slab_axis].name);
  const guint64 from_start = same_axis ? from->start : 0;
  const guint64 from_end =
      same_axis ? from->end : gst_xcorr_info_length (to->info);
  const guint64 start = MAX (to->start, from_start);
  const guint64 end = MIN (to->end, from_end);

  if (start >= end)
    return TRUE;
  rows.to = (guint8 *) rows.to + (start - to->start) * inner_bytes;
  rows.to_pitch = (to->end - to->start) * inner_bytes;
  rows.from = (const guint8 *) rows.from + (start - from_start) * inner_bytes;
  rows.from_pitch = (from_end - from_start) * inner_bytes;
  rows.row_bytes = (end - start) * inner_bytes;
  return xc_copy_rows (context, &rows);
}
