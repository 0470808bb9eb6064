#include "plugin/visibility.h"

#include <string.h>

#include "plugin/error.h"
#include "plugin/fields.h"

#define VALUE_AXES "row:chan:time:pol"
#define UVW_PLANE (G_N_ELEMENTS (planes) - 1)

static const struct {
  const gchar *name;
  XcFormat format;
  const gchar *axes;
} planes[] = {
  { "data", XC_FORMAT_CF32, VALUE_AXES },
  { "weights", XC_FORMAT_F32, VALUE_AXES },
  { "flags", XC_FORMAT_U8, VALUE_AXES },
  { "antennas", XC_FORMAT_I32, "row:pair" },
  { "time", XC_FORMAT_F64, "row" },
  { "duration", XC_FORMAT_F64, "row" },
  { "uvw", XC_FORMAT_F64, "row:xyz" },
};

static guint64
count_products (const gchar *products)
{
  guint64 count = 1;

  for (const gchar *c = products; *c != '\0'; c++)
    count += *c == ':';
  return count;
}

gboolean
gst_xcorr_visibility_info_init (GstXcorrInfo *info, guint64 n_rows,
    guint64 n_channels, const gchar *products, gint sign, gboolean with_uvw,
    GError **error)
{
  const guint64 sizes[] = { n_rows, n_channels, 1, count_products (products) };

  if (!gst_xcorr_info_init (info, GST_XCORR_CONTENT_VISIBILITY, XC_FORMAT_CF32,
          VALUE_AXES, G_N_ELEMENTS (sizes), sizes, error) ||
      !gst_xcorr_info_add_axis (info, "pair", 2, error) ||
      (with_uvw && !gst_xcorr_info_add_axis (info, "xyz", 3, error)))
    return FALSE;
  for (gsize i = 1; i < UVW_PLANE + (with_uvw ? 1 : 0); i++)
    if (!gst_xcorr_info_add_plane (info, planes[i].name, planes[i].format,
            planes[i].axes, GST_XCORR_MERGE_JOIN, error))
      return FALSE;
  gst_xcorr_info_set_text (info, GST_XCORR_PRODUCTS, products);
  gst_xcorr_info_set_integer (info, GST_XCORR_SIGN, sign);
  return TRUE;
}

static gboolean
check_planes (const GstXcorrInfo *info, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (planes); i++) {
    const gint plane = gst_xcorr_info_find_plane (info, planes[i].name);

    if (plane < 0 && i == UVW_PLANE)
      continue;

    g_autofree gchar *axes =
        plane >= 0 ? gst_xcorr_info_plane_axes (info, (guint) plane) : NULL;
    if (plane < 0 || info->planes[plane].format != planes[i].format ||
        !g_str_equal (axes, planes[i].axes)) {
      g_autofree gchar *found = plane >= 0
          ? gst_xcorr_info_describe (info, (guint) plane)
          : g_strdup ("missing");

      return gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT,
          "the visibilities' plane '%s' is %s, but it must be %s with axes %s",
          planes[i].name, found, xc_format_name (planes[i].format),
          planes[i].axes);
    }
  }
  return TRUE;
}

static gboolean
check_size (
    const GstXcorrInfo *info, const gchar *name, guint64 size, GError **error)
{
  const gint axis = gst_xcorr_info_find_axis (info, name);

  return axis < 0 || info->axes[axis].size == size ||
      gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT,
          "the visibilities have %s=%" G_GUINT64_FORMAT
          ", but it must be %" G_GUINT64_FORMAT,
          name, info->axes[axis].size, size);
}

gboolean
gst_xcorr_visibility_info_check (const GstXcorrInfo *info, GError **error)
{
  const gchar *products =
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, NULL);

  if (!g_str_equal (info->content, GST_XCORR_CONTENT_VISIBILITY)) {
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

    return gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT,
        "the input is %s %s, but visibilities are needed; correlator makes "
        "them from voltages",
        info->content[0] != '\0' ? info->content : "a plain array", shape);
  }
  if (products == NULL || !gst_xcorr_info_has_field (info, GST_XCORR_SIGN))
    return gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT,
        "the caps of visibilities must have the fields 'products' and 'sign'");
  if (!check_planes (info, error))
    return FALSE;
  if (!g_str_equal (info->axes[info->slab_axis].name, "chan") ||
      gst_xcorr_info_length (info) == 0)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT,
        "visibilities must have slab-axis=chan and a number of channels");
  return check_size (info, "time", 1, error) &&
      check_size (info, "pol", count_products (products), error) &&
      check_size (info, "pair", 2, error) && check_size (info, "xyz", 3, error);
}

gboolean
gst_xcorr_visibility_check_additions (
    const GstXcorrInfo *info, const GstXcorrInfo *described, GError **error)
{
  static const gchar *const settled[] = { GST_XCORR_SAMPLE_PERIOD_S,
    GST_XCORR_FIRST_SAMPLE, GST_XCORR_CHANNEL_WIDTH_HZ, GST_XCORR_FEEDS };

  if (!g_str_equal (info->content, GST_XCORR_CONTENT_VISIBILITY) ||
      !gst_xcorr_info_has_field (info, GST_XCORR_SIGN))
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (settled); i++)
    if (gst_xcorr_info_has_field (described, settled[i]) &&
        !gst_xcorr_info_has_field (info, settled[i]))
      return gst_xcorr_fail (error, GST_XCORR_ERROR_FORMAT,
          "a caps filter cannot add %s to visibilities, whose times, sign and "
          "products are already fixed; put the filter before the correlator",
          settled[i]);
  return TRUE;
}

GstXcorrVisibilities
gst_xcorr_visibilities_of (const GstXcorrSlab *slab)
{
  const GstXcorrInfo *info = slab->info;

  return (GstXcorrVisibilities){
    .n_rows = info->axes[gst_xcorr_info_find_axis (info, "row")].size,
    .n_channels = slab->end - slab->start,
    .n_products = info->axes[gst_xcorr_info_find_axis (info, "pol")].size,
    .data = gst_xcorr_slab_plane (slab, "data"),
    .weights = gst_xcorr_slab_plane (slab, "weights"),
    .flags = gst_xcorr_slab_plane (slab, "flags"),
    .antennas = gst_xcorr_slab_plane (slab, "antennas"),
    .time = gst_xcorr_slab_plane (slab, "time"),
    .duration = gst_xcorr_slab_plane (slab, "duration"),
    .uvw = gst_xcorr_slab_plane (slab, "uvw"),
  };
}
