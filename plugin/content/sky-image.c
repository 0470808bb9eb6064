#include "plugin/content/sky-image.h"

#include "plugin/stream/planes.h"

static const GstXcorrPlaneSpec planes[] = {
  { "data", XC_FORMAT_F32, "chan:pol:y:x", FALSE },
  { "weight", XC_FORMAT_F64, "chan:pol", FALSE },
  { "slant", XC_FORMAT_F64, "uv", FALSE },
  { "span", XC_FORMAT_F64, "ends", FALSE },
  { "psf", XC_FORMAT_F32, "chan:y:x", TRUE },
};

gboolean
gst_xcorr_sky_image_describe (GstXcorrStream *stream, guint64 n_channels,
    const gchar *products, guint64 size, gboolean with_psf, GError **error)
{
  const guint64 sizes[] = { n_channels, gst_xcorr_count_names (products), size,
    size };
  GstXcorrInfo *info = &stream->info;

  if (!gst_xcorr_info_reshape (
          info, GST_XCORR_CONTENT_SKY_IMAGE, &planes[0], sizes, error) ||
      !gst_xcorr_info_add_axis (info, "uv", 2, error) ||
      !gst_xcorr_info_add_axis (info, "ends", 2, error))
    return FALSE;
  gst_xcorr_info_set_text (info, GST_XCORR_PRODUCTS, products);
  return gst_xcorr_info_add_planes (
      info, planes + 1, G_N_ELEMENTS (planes) - (with_psf ? 1 : 2), error);
}

gboolean
gst_xcorr_sky_image_check (const GstXcorrInfo *info, GError **error)
{
  const gchar *products =
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, "");

  if (!gst_xcorr_info_check_content (info, GST_XCORR_CONTENT_SKY_IMAGE,
          "sky images are needed; gridder ! imager makes them from "
          "visibilities",
          error) ||
      !gst_xcorr_info_check_planes (info, planes, G_N_ELEMENTS (planes), error))
    return FALSE;
  if (*products == '\0' || info->slab_axis != 0 ||
      gst_xcorr_info_length (info) == 0 ||
      !gst_xcorr_info_has_field (info, GST_XCORR_PIXEL_ARCSEC))
    return GST_XCORR_BAD_FORMAT (error,
        "sky images must have slab-axis=chan, a number of channels, and the "
        "fields 'products' and 'pixel-arcsec'");
  return gst_xcorr_info_check_size (
             info, "pol", gst_xcorr_count_names (products), error) &&
      gst_xcorr_info_check_size (
          info, "x", gst_xcorr_info_size_of (info, "y"), error) &&
      gst_xcorr_info_check_size (info, "uv", 2, error) &&
      gst_xcorr_info_check_size (info, "ends", 2, error);
}

GstXcorrSkyImages
gst_xcorr_sky_images_of (const GstXcorrSlab *slab)
{
  return (GstXcorrSkyImages){ .n_channels = slab->end - slab->start,
    .n_products = gst_xcorr_info_size_of (slab->info, "pol"),
    .size = gst_xcorr_info_size_of (slab->info, "x"),
    .data = gst_xcorr_slab_plane (slab, "data"),
    .weight = gst_xcorr_slab_plane (slab, "weight"),
    .slant = gst_xcorr_slab_plane (slab, "slant"),
    .span = gst_xcorr_slab_plane (slab, "span"),
    .psf = gst_xcorr_slab_plane (slab, "psf") };
}
