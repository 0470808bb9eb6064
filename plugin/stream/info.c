#include "gst/xcorr/info.h"

#include <string.h>

#include "gst/xcorr/fields.h"
#include "plugin/content/visibility.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"

/* Names become caps fields and parts of caps values, which allow little. */
static gboolean
copy_name (gchar *to, const gchar *name, const gchar *role, GError **error)
{
  if (!g_ascii_isalpha (name[0]) || strlen (name) >= GST_XCORR_NAME_SIZE ||
      name[strspn (name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-")] != '\0')
    return GST_XCORR_BAD_FORMAT (error,
        "'%s' cannot name %s: use a letter, then up to %d letters, digits, '_' "
        "or '-'",
        name, role, GST_XCORR_NAME_SIZE - 2);
  g_strlcpy (to, name, GST_XCORR_NAME_SIZE);
  return TRUE;
}

static gboolean
names_a_caps_field (const gchar *name)
{
  static const gchar *const reserved[] = { "content", "format", "axes",
    "slab-axis", "plane", "merge", "planes", NULL };

  return g_strv_contains (reserved, name) || g_str_has_prefix (name, "x-") ||
      gst_xcorr_field_type (name) != G_TYPE_INVALID;
}

static guint
default_slab_axis (const GstXcorrInfo *info)
{
  gint axis = -1;

  if (g_str_equal (info->content, GST_XCORR_CONTENT_VOLTAGE))
    axis = gst_xcorr_info_find_axis (info, "time");
  else if (g_str_equal (info->content, GST_XCORR_CONTENT_VISIBILITY))
    axis = gst_xcorr_info_find_axis (info, "chan");
  return (guint) MAX (axis, 0);
}

gboolean
gst_xcorr_info_init (GstXcorrInfo *info, const gchar *content, XcFormat format,
    const gchar *axes, guint rank, const guint64 *sizes, GError **error)
{
  g_auto (GStrv) names = axes != NULL ? g_strsplit (axes, ":", -1) : NULL;

  memset (info, 0, sizeof *info);
  if (rank < 1 || rank > GST_XCORR_MAX_RANK)
    return GST_XCORR_BAD_FORMAT (error,
        "the array has %u axes, and 1 to %d are possible", rank,
        GST_XCORR_MAX_RANK);
  if (names != NULL && g_strv_length (names) != rank)
    return GST_XCORR_BAD_FORMAT (error,
        "axes=%s names %u axes, but the array has %u", axes,
        g_strv_length (names), rank);
  if (content != NULL && !copy_name (info->content, content, "content", error))
    return FALSE;

  info->n_planes = 1;
  info->planes[0] =
      (GstXcorrPlane){ .name = "data", .format = format, .rank = rank };
  for (guint i = 0; i < rank; i++) {
    const gchar numbered[] = { 'd', (gchar) ('0' + i), '\0' };

    if (!gst_xcorr_info_add_axis (
            info, names != NULL ? names[i] : numbered, sizes[i], error))
      return FALSE;
    info->planes[0].axes[i] = i;
  }
  info->slab_axis = default_slab_axis (info);
  return TRUE;
}

gboolean
gst_xcorr_info_name_first_plane (
    GstXcorrInfo *info, const gchar *name, GError **error)
{
  if (gst_xcorr_info_find_plane (info, name) > 0)
    return GST_XCORR_BAD_FORMAT (error, "two planes are named '%s'", name);
  return copy_name (info->planes[0].name, name, "a plane", error);
}

gboolean
gst_xcorr_info_add_axis (
    GstXcorrInfo *info, const gchar *name, guint64 size, GError **error)
{
  if (gst_xcorr_info_find_axis (info, name) >= 0)
    return GST_XCORR_BAD_FORMAT (error, "two axes are named '%s'", name);
  if (names_a_caps_field (name))
    return GST_XCORR_BAD_FORMAT (
        error, "'%s' is a caps field, so it cannot name an axis", name);
  if (info->n_axes == GST_XCORR_MAX_AXES)
    return GST_XCORR_BAD_FORMAT (
        error, "a stream has at most %d axes", GST_XCORR_MAX_AXES);
  if (!copy_name (info->axes[info->n_axes].name, name, "an axis", error))
    return FALSE;
  info->axes[info->n_axes++].size = size;
  return TRUE;
}

gboolean
gst_xcorr_info_add_plane (GstXcorrInfo *info, const gchar *name,
    XcFormat format, const gchar *axes, GstXcorrMerge merge, GError **error)
{
  g_auto (GStrv) names = g_strsplit (axes, ":", -1);
  GstXcorrPlane plane = { .format = format, .merge = merge };

  if (gst_xcorr_info_find_plane (info, name) >= 0)
    return GST_XCORR_BAD_FORMAT (error, "two planes are named '%s'", name);
  if (info->n_planes == GST_XCORR_MAX_PLANES)
    return GST_XCORR_BAD_FORMAT (
        error, "a stream has at most %d planes", GST_XCORR_MAX_PLANES);
  if (g_strv_length (names) > GST_XCORR_MAX_RANK)
    return GST_XCORR_BAD_FORMAT (
        error, "plane '%s' has more than %d axes", name, GST_XCORR_MAX_RANK);
  if (!copy_name (plane.name, name, "a plane", error))
    return FALSE;

  for (gchar **axis_name = names; *axis_name != NULL; axis_name++) {
    const gint axis = gst_xcorr_info_find_axis (info, *axis_name);

    if (axis < 0)
      return GST_XCORR_BAD_FORMAT (error,
          "plane '%s' has the axis '%s', whose size is unknown", name,
          *axis_name);
    if (gst_xcorr_plane_find_axis (&plane, (guint) axis) >= 0)
      return GST_XCORR_BAD_FORMAT (
          error, "plane '%s' has the axis '%s' twice", name, *axis_name);
    plane.axes[plane.rank++] = (guint) axis;
  }
  info->planes[info->n_planes++] = plane;
  return TRUE;
}

void
gst_xcorr_info_keep_first_plane (GstXcorrInfo *info)
{
  info->n_planes = 1;
  info->n_axes = info->planes[0].rank;
}

gboolean
gst_xcorr_info_check (const GstXcorrInfo *info, GError **error)
{
  GstXcorrLayout layout;

  if (info->n_planes == 0 || info->slab_axis >= info->planes[0].rank)
    return GST_XCORR_BAD_FORMAT (
        error, "the slab axis must be an axis of the first plane");
  for (guint i = 0; i < info->n_planes; i++)
    if (info->planes[i].format == XC_FORMAT_UNKNOWN)
      return GST_XCORR_BAD_FORMAT (
          error, "plane '%s' has no format", info->planes[i].name);
  for (guint i = 0; i < info->n_axes; i++)
    if (info->axes[i].size == 0 && i != info->slab_axis)
      return GST_XCORR_BAD_FORMAT (error,
          "axis '%s' has size 0; only the slab axis, '%s', may be unbounded",
          info->axes[i].name, info->axes[info->slab_axis].name);
  for (guint i = 0; i < info->n_fields; i++)
    if (!gst_xcorr_field_check (&info->fields[i], error))
      return FALSE;

  if (!gst_xcorr_info_layout (
          info, MAX (gst_xcorr_info_length (info), 1), &layout)) {
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
    return GST_XCORR_BAD_FORMAT (
        error, "%s is too large: an array ends at 2^56 bytes", shape);
  }
  return TRUE;
}

gint
gst_xcorr_info_find_axis (const GstXcorrInfo *info, const gchar *name)
{
  for (guint i = 0; i < info->n_axes; i++)
    if (g_str_equal (info->axes[i].name, name))
      return (gint) i;
  return -1;
}

gint
gst_xcorr_info_find_plane (const GstXcorrInfo *info, const gchar *name)
{
  for (guint i = 0; i < info->n_planes; i++)
    if (g_str_equal (info->planes[i].name, name))
      return (gint) i;
  return -1;
}

gint
gst_xcorr_plane_find_axis (const GstXcorrPlane *plane, guint axis)
{
  for (guint i = 0; i < plane->rank; i++)
    if (plane->axes[i] == axis)
      return (gint) i;
  return -1;
}

guint64
gst_xcorr_info_length (const GstXcorrInfo *info)
{
  return info->axes[info->slab_axis].size;
}

gboolean
gst_xcorr_info_layout (
    const GstXcorrInfo *info, guint64 length, GstXcorrLayout *layout)
{
  guint64 end = 0;

  for (guint i = 0; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];
    guint64 size = xc_format_size (plane->format);

    for (guint k = 0; k < plane->rank; k++) {
      const guint axis = plane->axes[k];

      if (!g_uint64_checked_mul (&size, size,
              axis == info->slab_axis ? length : info->axes[axis].size))
        return FALSE;
    }
    if (size > GST_XCORR_MAX_BYTES)
      return FALSE;
    layout->offsets[i] = XC_ROUND_UP (end, GST_XCORR_PLANE_ALIGNMENT);
    layout->sizes[i] = size;
    end = layout->offsets[i] + size;
  }
  layout->size = end;
  return end <= GST_XCORR_MAX_BYTES;
}

guint64
gst_xcorr_info_length_within (const GstXcorrInfo *info, guint64 bytes)
{
  const guint64 bound = gst_xcorr_info_length (info);
  guint64 low = 1;
  guint64 high = bound > 0 ? bound : MIN (bytes, GST_XCORR_MAX_BYTES);

  while (low < high) {
    const guint64 middle = low + (high - low + 1) / 2;
    GstXcorrLayout layout;

    if (gst_xcorr_info_layout (info, middle, &layout) && layout.size <= bytes)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

gboolean
gst_xcorr_info_split_plane (
    const GstXcorrInfo *info, guint plane, gsize *n_outer, gsize *inner_bytes)
{
  const GstXcorrPlane *shape = &info->planes[plane];
  const gint position = gst_xcorr_plane_find_axis (shape, info->slab_axis);

  *n_outer = 1;
  *inner_bytes = xc_format_size (shape->format);
  for (gint k = 0; k < (gint) shape->rank; k++)
    if (k != position)
      *(k < position ? n_outer : inner_bytes) *=
          info->axes[shape->axes[k]].size;
  return position >= 0;
}

gchar *
gst_xcorr_info_plane_axes (const GstXcorrInfo *info, guint plane)
{
  GString *text = g_string_new (NULL);

  for (guint k = 0; k < info->planes[plane].rank; k++)
    g_string_append_printf (text, "%s%s", k > 0 ? ":" : "",
        info->axes[info->planes[plane].axes[k]].name);
  return g_string_free (text, FALSE);
}

gchar *
gst_xcorr_info_describe (const GstXcorrInfo *info, guint plane)
{
  GString *text = g_string_new (xc_format_name (info->planes[plane].format));

  for (guint k = 0; k < info->planes[plane].rank; k++) {
    const GstXcorrAxis *axis = &info->axes[info->planes[plane].axes[k]];

    g_string_append_printf (text, "%s[%s=%" G_GUINT64_FORMAT "]",
        k == 0 ? " " : "", axis->name, axis->size);
  }
  return g_string_free (text, FALSE);
}
