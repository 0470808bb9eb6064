#include "plugin/content/sky-map.h"

#include "plugin/stream/planes.h"

static const GstXcorrPlaneSpec planes[] = {
  { "data", XC_FORMAT_F32, "chan:pol:pixel", FALSE },
  { "weight", XC_FORMAT_F32, "chan:pol:pixel", FALSE },
  { "number", XC_FORMAT_I64, "pixel", FALSE },
  { "span", XC_FORMAT_F64, "ends", FALSE },
};

gboolean
gst_xcorr_sky_map_describe (GstXcorrStream *stream, guint64 n_channels,
    const gchar *products, XcHealpix grid, guint64 n_pixels, GError **error)
{
  const guint64 sizes[] = { n_channels, gst_xcorr_count_names (products),
    n_pixels };
  GstXcorrInfo *info = &stream->info;

  if (!gst_xcorr_info_reshape (
          info, GST_XCORR_CONTENT_SKY_MAP, &planes[0], sizes, error) ||
      !gst_xcorr_info_add_axis (info, "ends", 2, error))
    return FALSE;
  gst_xcorr_info_set_text (info, GST_XCORR_PRODUCTS, products);
  gst_xcorr_info_set_integer (info, GST_XCORR_NSIDE, grid.nside);
  gst_xcorr_info_set_text (
      info, GST_XCORR_ORDERING, grid.is_nested ? "nested" : "ring");
  return gst_xcorr_info_add_planes (
      info, planes + 1, G_N_ELEMENTS (planes) - 1, error);
}

gboolean
gst_xcorr_sky_map_check (const GstXcorrInfo *info, GError **error)
{
  const gchar *products =
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, "");
  const gchar *ordering =
      gst_xcorr_info_get_text (info, GST_XCORR_ORDERING, "");
  const XcHealpix grid = gst_xcorr_sky_map_get_grid (info);

  if (!gst_xcorr_info_check_content (info, GST_XCORR_CONTENT_SKY_MAP,
          "HEALPix maps are needed; regridder makes them from sky images",
          error) ||
      !gst_xcorr_info_check_planes (info, planes, G_N_ELEMENTS (planes), error))
    return FALSE;
  if (*products == '\0' || info->slab_axis != 0 ||
      gst_xcorr_info_length (info) == 0 || grid.nside == 0 ||
      (grid.is_nested ? (grid.nside & (grid.nside - 1)) != 0
                      : !g_str_equal (ordering, "ring")))
    return GST_XCORR_BAD_FORMAT (error,
        "HEALPix maps must have slab-axis=chan, a number of channels, and the "
        "fields 'products', 'nside' and 'ordering', which is ring, or nested "
        "if nside is a power of 2");
  return gst_xcorr_info_check_size (
             info, "pol", gst_xcorr_count_names (products), error) &&
      gst_xcorr_info_check_size (info, "ends", 2, error);
}

XcHealpix
gst_xcorr_sky_map_get_grid (const GstXcorrInfo *info)
{
  return (XcHealpix){
    .nside = gst_xcorr_info_get_integer (info, GST_XCORR_NSIDE, 0),
    .is_nested = g_str_equal (
        gst_xcorr_info_get_text (info, GST_XCORR_ORDERING, ""), "nested"),
  };
}

GstXcorrSkyMaps
gst_xcorr_sky_maps_of (const GstXcorrSlab *slab)
{
  return (GstXcorrSkyMaps){ .n_channels = slab->end - slab->start,
    .n_products = gst_xcorr_info_size_of (slab->info, "pol"),
    .n_pixels = gst_xcorr_info_size_of (slab->info, "pixel"),
    .data = gst_xcorr_slab_plane (slab, "data"),
    .weight = gst_xcorr_slab_plane (slab, "weight"),
    .number = gst_xcorr_slab_plane (slab, "number"),
    .span = gst_xcorr_slab_plane (slab, "span") };
}
