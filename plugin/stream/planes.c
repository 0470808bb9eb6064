#include "plugin/stream/planes.h"

#include <string.h>

guint
gst_xcorr_count_names (const gchar *names)
{
  guint count = 1;

  for (const gchar *c = names; *c != '\0'; c++)
    count += *c == ':';
  return count;
}

guint64
gst_xcorr_info_size_of (const GstXcorrInfo *info, const gchar *axis)
{
  const gint index = gst_xcorr_info_find_axis (info, axis);

  return index >= 0 ? info->axes[index].size : 0;
}

gboolean
gst_xcorr_info_reshape (GstXcorrInfo *info, const gchar *content,
    const GstXcorrPlaneSpec *first, const guint64 *sizes, GError **error)
{
  const GstXcorrInfo old = *info;

  if (!gst_xcorr_info_init (info, content, first->format, first->axes,
          gst_xcorr_count_names (first->axes), sizes, error))
    return FALSE;
  info->n_fields = old.n_fields;
  memcpy (info->fields, old.fields, sizeof old.fields);
  return TRUE;
}

gboolean
gst_xcorr_info_add_planes (GstXcorrInfo *info, const GstXcorrPlaneSpec *planes,
    gsize count, GError **error)
{
  for (gsize i = 0; i < count; i++)
    if (!gst_xcorr_info_add_plane (info, planes[i].name, planes[i].format,
            planes[i].axes, GST_XCORR_MERGE_JOIN, error))
      return FALSE;
  return TRUE;
}

gboolean
gst_xcorr_info_check_content (const GstXcorrInfo *info, const gchar *content,
    const gchar *needed, GError **error)
{
  if (g_str_equal (info->content, content))
    return TRUE;

  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  return GST_XCORR_BAD_FORMAT (error, "the input is %s %s, but %s",
      info->content[0] != '\0' ? info->content : "a plain array", shape,
      needed);
}

static gboolean
check_plane (
    const GstXcorrInfo *info, const GstXcorrPlaneSpec *spec, GError **error)
{
  const gint plane = gst_xcorr_info_find_plane (info, spec->name);
  g_autofree gchar *axes =
      plane >= 0 ? gst_xcorr_info_plane_axes (info, (guint) plane) : NULL;

  if (plane < 0 ? spec->is_optional
                : info->planes[plane].format == spec->format &&
              g_str_equal (axes, spec->axes))
    return TRUE;

  g_autofree gchar *found = plane >= 0
      ? gst_xcorr_info_describe (info, (guint) plane)
      : g_strdup ("missing");
  return GST_XCORR_BAD_FORMAT (error,
      "the %s plane '%s' is %s, but it must be %s with axes %s", info->content,
      spec->name, found, xc_format_name (spec->format), spec->axes);
}

gboolean
gst_xcorr_info_check_planes (const GstXcorrInfo *info,
    const GstXcorrPlaneSpec *planes, gsize count, GError **error)
{
  for (gsize i = 0; i < count; i++)
    if (!check_plane (info, &planes[i], error))
      return FALSE;
  return TRUE;
}

gboolean
gst_xcorr_info_check_size (
    const GstXcorrInfo *info, const gchar *axis, guint64 size, GError **error)
{
  const gint index = gst_xcorr_info_find_axis (info, axis);

  return index < 0 || info->axes[index].size == size ||
      GST_XCORR_BAD_FORMAT (error,
          "the %s stream has %s=%" G_GUINT64_FORMAT
          ", but it must be %" G_GUINT64_FORMAT,
          info->content, axis, info->axes[index].size, size);
}

gsize
gst_xcorr_info_product_of_axes (
    const GstXcorrInfo *info, guint first, guint end)
{
  gsize product = 1;

  for (guint i = first; i < end; i++)
    product *= info->axes[i].size;
  return product;
}
