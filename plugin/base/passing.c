#include "plugin/base/passing.h"

#include "gst/xcorr/fields.h"
#include "plugin/error.h"

static gdouble
period_of (const GstXcorrInfo *info)
{
  return gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 0);
}

static gboolean
keeps_axis (const GstXcorrInfo *input, guint axis, gboolean whole_arrays,
    const GstXcorrInfo *output)
{
  const gint same = gst_xcorr_info_find_axis (output, input->axes[axis].name);

  /* The element never saw an axis that its first plane lacks. */
  if (same < 0)
    return axis >= input->planes[0].rank;
  /* An unbounded axis has the same size however it is resampled. */
  if (input->axes[axis].size == 0 && period_of (input) != period_of (output))
    return FALSE;
  return output->axes[same].size == input->axes[axis].size &&
      (axis != input->slab_axis || whole_arrays ||
          (guint) same == output->slab_axis);
}

static gboolean
can_pass (const GstXcorrInfo *input, const GstXcorrPlane *plane,
    gboolean whole_arrays, const GstXcorrInfo *output)
{
  for (guint k = 0; k < plane->rank; k++)
    if (!keeps_axis (input, plane->axes[k], whole_arrays, output))
      return FALSE;
  return gst_xcorr_info_find_plane (output, plane->name) < 0;
}

gboolean
xcorr_passing_plan (XcorrPassing *passing, const GstXcorrInfo *input,
    gboolean whole_arrays, GstXcorrInfo *output, GError **error)
{
  passing->n_planes = 0;
  for (guint i = 1; i < input->n_planes; i++) {
    const GstXcorrPlane *plane = &input->planes[i];

    if (!can_pass (input, plane, whole_arrays, output))
      continue;
    for (guint k = 0; k < plane->rank; k++) {
      const GstXcorrAxis *axis = &input->axes[plane->axes[k]];

      if (gst_xcorr_info_find_axis (output, axis->name) < 0 &&
          !gst_xcorr_info_add_axis (output, axis->name, axis->size, error))
        return FALSE;
    }

    g_autofree gchar *axes = gst_xcorr_info_plane_axes (input, i);
    if (!gst_xcorr_info_add_plane (
            output, plane->name, plane->format, axes, plane->merge, error))
      return FALSE;
    passing->from[passing->n_planes] = i;
    passing->to[passing->n_planes++] = output->n_planes - 1;
  }
  return TRUE;
}

/* What the element took from an earlier slab is no longer there to copy. */
static gboolean
check_range (const GstXcorrSlab *input, guint plane, const GstXcorrSlab *output,
    GError **error)
{
  const GstXcorrInfo *info = input->info;
  const gchar *axis = info->axes[info->slab_axis].name;

  if (gst_xcorr_plane_find_axis (&info->planes[plane], info->slab_axis) < 0 ||
      !g_str_equal (axis, output->info->axes[output->info->slab_axis].name) ||
      (output->start >= input->start && output->end <= input->end))
    return TRUE;
  return GST_XCORR_BAD_FORMAT (error,
      "the plane '%s' cannot be passed on, because this element moves data "
      "along its axis '%s'; send the stream without that plane",
      info->planes[plane].name, axis);
}

gboolean
xcorr_passing_copy (const XcorrPassing *passing, XcContext *context,
    const GstXcorrSlab *input, GstXcorrSlab *output, GError **error)
{
  for (guint i = 0; i < passing->n_planes; i++)
    if (!check_range (input, passing->from[i], output, error) ||
        !gst_xcorr_slab_copy_plane (
            context, output, passing->to[i], input, passing->from[i]))
      return FALSE;
  return TRUE;
}
