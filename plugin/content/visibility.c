#include "plugin/content/visibility.h"

#include <string.h>

#include "gst/xcorr/fields.h"
#include "plugin/stream/planes.h"
#include "plugin/stream/subject.h"

#define VALUE_AXES "row:chan:time:pol"

static const GstXcorrPlaneSpec planes[] = {
  { "data", XC_FORMAT_CF32, VALUE_AXES, FALSE },
  { "weights", XC_FORMAT_F32, VALUE_AXES, FALSE },
  { "flags", XC_FORMAT_U8, VALUE_AXES, FALSE },
  { "antennas", XC_FORMAT_I32, "row:pair", FALSE },
  { "time", XC_FORMAT_F64, "row", FALSE },
  { "duration", XC_FORMAT_F64, "row", FALSE },
  { "uvw", XC_FORMAT_F64, "row:xyz", TRUE },
};

gboolean
gst_xcorr_visibility_info_init (GstXcorrInfo *info, guint64 n_rows,
    guint64 n_channels, const gchar *products, gint sign, gboolean with_uvw,
    GError **error)
{
  const guint64 sizes[] = { n_rows, n_channels, 1,
    gst_xcorr_count_names (products) };

  if (!gst_xcorr_info_init (info, GST_XCORR_CONTENT_VISIBILITY, XC_FORMAT_CF32,
          VALUE_AXES, G_N_ELEMENTS (sizes), sizes, error) ||
      !gst_xcorr_info_add_axis (info, "pair", 2, error) ||
      (with_uvw && !gst_xcorr_info_add_axis (info, "xyz", 3, error)))
    return FALSE;
  if (!gst_xcorr_info_add_planes (
          info, planes + 1, G_N_ELEMENTS (planes) - (with_uvw ? 1 : 2), error))
    return FALSE;
  gst_xcorr_info_set_text (info, GST_XCORR_PRODUCTS, products);
  gst_xcorr_info_set_integer (info, GST_XCORR_SIGN, sign);
  return TRUE;
}

gboolean
gst_xcorr_visibility_info_check (const GstXcorrInfo *info, GError **error)
{
  const gchar *products =
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, NULL);

  if (!gst_xcorr_info_check_content (info, GST_XCORR_CONTENT_VISIBILITY,
          "visibilities are needed; vissrc reads them, and correlator makes "
          "them from voltages",
          error))
    return FALSE;
  if (products == NULL || !gst_xcorr_info_has_field (info, GST_XCORR_SIGN))
    return GST_XCORR_BAD_FORMAT (error,
        "the caps of visibilities must have the fields 'products' and 'sign'");
  if (!gst_xcorr_info_check_planes (info, planes, G_N_ELEMENTS (planes), error))
    return FALSE;
  if (!g_str_equal (info->axes[info->slab_axis].name, "chan") ||
      gst_xcorr_info_length (info) == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "visibilities must have slab-axis=chan and a number of channels");
  return gst_xcorr_info_check_size (info, "time", 1, error) &&
      gst_xcorr_info_check_size (
          info, "pol", gst_xcorr_count_names (products), error) &&
      gst_xcorr_info_check_size (info, "pair", 2, error) &&
      gst_xcorr_info_check_size (info, "xyz", 3, error);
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
      return GST_XCORR_BAD_FORMAT (error,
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

XcVisibilities
gst_xcorr_visibilities_to_read (
    const GstXcorrSlab *slab, const gdouble *frequencies)
{
  const GstXcorrInfo *info = slab->info;
  const GstXcorrVisibilities of = gst_xcorr_visibilities_of (slab);
  const gboolean has_means = g_str_equal (
      gst_xcorr_info_get_text (info, GST_XCORR_VALUES, ""), "means");

  return (XcVisibilities){ of.n_rows, of.n_channels, of.n_products, of.data,
    of.weights, of.flags, of.antennas, of.time, of.duration, of.uvw,
    frequencies + slab->start,
    (int) gst_xcorr_info_get_integer (info, GST_XCORR_SIGN, 1),
    has_means ? 0
              : gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 1),
    g_str_equal (gst_xcorr_info_get_text (info, GST_XCORR_WEIGHTS_ARE, ""),
        "absolute") };
}

const gchar *
gst_xcorr_visibility_get_units (const GstXcorrStream *stream)
{
  return gst_xcorr_subject_get_text (stream, "values", "units");
}

void
gst_xcorr_visibility_set_units (GstXcorrStream *stream, const gchar *units)
{
  static const gchar *const known[] = { "Jy", "K str" };
  const gchar *found = NULL;

  for (gsize i = 0; units != NULL && i < G_N_ELEMENTS (known); i++)
    if (g_ascii_strcasecmp (units, known[i]) == 0)
      found = known[i];
  if (found != NULL || gst_xcorr_visibility_get_units (stream) != NULL)
    gst_xcorr_subject_set_text (stream, "values", "units", found);
}
