#include "elements/array/marks.h"

#include "gst/xcorr/fields.h"
#include "plugin/content/lags.h"
#include "plugin/error.h"

#define LEAST_OWN_RADIUS 10

static gboolean
is_column (const GstXcorrInfo *info, gint plane)
{
  return plane >= 0 && info->planes[plane].format == XC_FORMAT_F64 &&
      info->planes[plane].rank == 1 &&
      info->planes[plane].axes[0] != info->slab_axis;
}

gboolean
xcorr_marks_init (
    XcorrMarks *marks, const GstXcorrInfo *info, gdouble radius, GError **error)
{
  const gint y = gst_xcorr_info_find_plane (info, "y");
  const gint x = gst_xcorr_info_find_plane (info, "x");
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

  if (radius < 0)
    radius = MAX (gst_xcorr_info_particle_pixels (info) / 2, LEAST_OWN_RADIUS);
  *marks = (XcorrMarks){ .radius = radius, .planes = { (guint) y, (guint) x } };
  if (radius == 0)
    return TRUE;
  if (info->planes[0].rank != 2 || !is_column (info, y) ||
      !is_column (info, x) ||
      info->planes[y].axes[0] != info->planes[x].axes[0])
    return GST_XCORR_BAD_FORMAT (error,
        "the input is %s, but mark-radius needs one image with a table of the "
        "f64 columns x and y, as peaktracker rank=2 sends it",
        shape);
  return gst_xcorr_info_get_first_lag (info, 2, marks->first_lag, error);
}

void
xcorr_marks_draw (const XcorrMarks *marks, const GstXcorrSlab *slab,
    const XcPicture *picture, XcPixels pixels)
{
  if (marks->radius == 0)
    return;

  const gdouble *y = slab->planes[marks->planes[0]];
  const gdouble *x = slab->planes[marks->planes[1]];
  for (gsize i = 0; i < gst_xcorr_slab_count (slab, marks->planes[0]); i++)
    xc_picture_mark (picture, pixels, y[i] - (gdouble) marks->first_lag[0],
        x[i] - (gdouble) marks->first_lag[1], marks->radius);
}
