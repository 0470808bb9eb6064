#include "elements/array/plane-choice.h"

#include "plugin/error.h"

static gboolean
refuse_name (const GstXcorrInfo *info, const gchar *name, GError **error)
{
  g_autoptr (GString) names = g_string_new (info->planes[0].name);

  for (guint i = 1; i < info->n_planes; i++)
    g_string_append_printf (names, ", %s", info->planes[i].name);
  return GST_XCORR_BAD_SETTINGS (
      error, "plane=%s is not in the stream, which has: %s", name, names->str);
}

gboolean
xcorr_plane_choice_init (XcorrPlaneChoice *choice, const GstXcorrInfo *info,
    const gchar *name, GError **error)
{
  const gint index = name != NULL ? gst_xcorr_info_find_plane (info, name) : 0;

  if (index < 0)
    return refuse_name (info, name, error);

  const GstXcorrPlane *plane = &info->planes[index];
  *choice = (XcorrPlaneChoice){ .index = (guint) index,
    .slab_position = gst_xcorr_plane_find_axis (plane, info->slab_axis),
    .rank = plane->rank };
  for (guint i = 0; i < plane->rank; i++)
    choice->sizes[i] = info->axes[plane->axes[i]].size;
  return TRUE;
}

gboolean
xcorr_plane_choice_is_repeat (
    XcorrPlaneChoice *choice, const GstXcorrSlab *slab)
{
  const gboolean is_repeat =
      choice->slab_position < 0 && choice->has_begun && slab->start > 0;

  choice->has_begun = TRUE;
  return is_repeat;
}
