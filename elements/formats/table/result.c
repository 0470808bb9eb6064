#include "elements/formats/table/result.h"

#include <string.h>

#include "elements/formats/file-error.h"

gint
xcorr_axis_list_find (const XcorrAxisList *list, guint axis)
{
  for (guint i = 0; i < list->rank; i++)
    if (list->at[i] == axis)
      return (gint) i;
  return -1;
}

guint64
xcorr_result_count (const XcorrResult *result, const XcorrAxisList *list)
{
  guint64 count = 1;

  for (guint i = 0; i < list->rank; i++)
    if (!g_uint64_checked_mul (&count, count, result->axes[list->at[i]].size))
      return G_MAXUINT64;
  return count;
}

gchar *
xcorr_result_name_axes (const XcorrResult *result, const XcorrAxisList *list)
{
  const gchar *names[XCORR_RESULT_MAX_RANK + 1] = { NULL };

  for (guint i = 0; i < list->rank; i++)
    names[i] = result->axes[list->at[i]].name;
  return g_strjoinv (" ", (gchar **) names);
}

gchar *
xcorr_result_name_planes (const XcorrResult *result)
{
  const gchar *names[XCORR_RESULT_MAX_PLANES + 1] = { NULL };

  for (guint i = 0; i < result->n_planes; i++)
    names[i] = result->planes[i].name;
  return g_strjoinv (", ", (gchar **) names);
}

guint64
xcorr_result_step (
    const XcorrResult *result, const XcorrResultPlane *plane, gint axis)
{
  guint64 step = 1;

  for (guint i = plane->axes.rank; i-- > 0;) {
    if ((gint) plane->axes.at[i] == axis)
      return step;
    step *= result->axes[plane->axes.at[i]].size;
  }
  return 0;
}

const XcorrResultPlane *
xcorr_result_find_plane (const XcorrResult *result, const gchar *name)
{
  for (guint i = 0; i < result->n_planes; i++)
    if (g_str_equal (result->planes[i].name, name))
      return &result->planes[i];
  return NULL;
}

gint
xcorr_result_only_axis (
    const XcorrResult *result, const XcorrResultPlane *plane)
{
  const guint first = result->is_stacked ? 1 : 0;

  return plane->axes.rank == first + 1 ? (gint) plane->axes.at[first] : -1;
}

gboolean
xcorr_result_check_plane (const XcorrResultPlane *plane, GError **error)
{
  const XcFormat format = plane->format;
  const gboolean is_complex = xc_format_is_complex (format);

  return (xc_format_is_integer (format) && !is_complex) ||
      format == XC_FORMAT_F32 || format == XC_FORMAT_F64 ||
      xcorr_file_fail (error,
          "the plane '%s' is %s, but tables and plots take integers, f32 and "
          "f64; put arrayconvert %s before the sink, or use arraysink",
          plane->name, xc_format_name (format),
          is_complex ? "part=..." : "format=f32");
}

void
xcorr_result_stack (XcorrResult *result, guint64 n_arrays)
{
  if (n_arrays < 2)
    return;
  for (guint i = 0; i < result->n_planes; i++) {
    XcorrAxisList *axes = &result->planes[i].axes;

    memmove (axes->at + 1, axes->at, axes->rank++ * sizeof *axes->at);
    axes->at[0] = result->n_axes;
  }
  result->axes[result->n_axes++] = (XcorrResultAxis){ "array", n_arrays };
  result->is_stacked = TRUE;
}

XcorrShape
xcorr_result_shape_of (const XcorrResult *result, const XcorrResultPlane *plane)
{
  XcorrShape shape = { .format = plane->format, .rank = plane->axes.rank };

  for (guint i = 0; i < shape.rank; i++)
    shape.sizes[i] = result->axes[plane->axes.at[i]].size;
  return shape;
}
