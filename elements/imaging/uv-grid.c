#include "elements/imaging/uv-grid.h"

#include "plugin/content/sky-image.h"
#include "plugin/stream/planes.h"

#define CONTENT "uv-grid"

static const GstXcorrPlaneSpec planes[] = {
  { "data", XC_FORMAT_CF32, "layer:pol:u:v", FALSE },
  { "weight", XC_FORMAT_F64, "layer:pol", FALSE },
  { "slant", XC_FORMAT_F64, "uv", FALSE },
  { "span", XC_FORMAT_F64, "ends", FALSE },
};
static const GstXcorrPlaneSpec factors = { XCORR_PLANE_FACTORS, XC_FORMAT_F32,
  "layer:product:y:x", TRUE };

gboolean
xcorr_uv_grid_describe (GstXcorrInfo *info, const XcGridGeometry *grid,
    const gchar *products, gdouble pixel_arcsec, guint64 n_images,
    GError **error)
{
  const guint64 sizes[] = { n_images * (guint64) xc_grid_layers (grid),
    (guint64) grid->n_planes, (guint64) grid->length / 2 + 1,
    (guint64) grid->length };
  g_autofree gchar *names =
      g_strconcat (products, grid->has_psf ? XCORR_PSF_SUFFIX : "", NULL);

  gst_xcorr_info_set_text (info, GST_XCORR_PRODUCTS, names);
  gst_xcorr_info_set_number (info, GST_XCORR_PIXEL_ARCSEC, pixel_arcsec);
  gst_xcorr_info_set_integer (info, GST_XCORR_IMAGE_SIZE, grid->size);
  gst_xcorr_info_set_integer (
      info, GST_XCORR_WINDOW_SUPPORT, grid->window.support);
  gst_xcorr_info_set_number (info, GST_XCORR_WINDOW_BETA, grid->window.beta);
  gst_xcorr_info_set_integer (info, GST_XCORR_W_PLANES, grid->n_w);
  return gst_xcorr_info_reshape (info, CONTENT, &planes[0], sizes, error) &&
      gst_xcorr_info_add_axis (info, "uv", 2, error) &&
      gst_xcorr_info_add_axis (info, "ends", 2, error) &&
      gst_xcorr_info_add_planes (
          info, planes + 1, G_N_ELEMENTS (planes) - 1, error);
}

gboolean
xcorr_uv_grid_add_factors (
    GstXcorrInfo *info, const XcGridGeometry *grid, GError **error)
{
  return gst_xcorr_info_add_axis (info, "product",
             (guint64) (grid->n_planes - grid->has_psf), error) &&
      gst_xcorr_info_add_axis (info, "y", (guint64) grid->size, error) &&
      gst_xcorr_info_add_axis (info, "x", (guint64) grid->size, error) &&
      gst_xcorr_info_add_planes (info, &factors, 1, error);
}

static gint32
take_count (GstXcorrInfo *info, const gchar *name)
{
  const gint64 count = gst_xcorr_info_get_integer (info, name, 0);

  gst_xcorr_info_remove_field (info, name);
  return (gint32) count;
}

gboolean
xcorr_uv_grid_read (const GstXcorrInfo *info, XcGridGeometry *grid,
    GstXcorrInfo *output, GError **error)
{
  const gchar *products =
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, "");

  if (!gst_xcorr_info_check_content (info, CONTENT,
          "grids are needed; gridder makes them from visibilities", error) ||
      !gst_xcorr_info_check_planes (
          info, planes, G_N_ELEMENTS (planes), error) ||
      !gst_xcorr_info_check_planes (info, &factors, 1, error))
    return FALSE;

  *grid = (XcGridGeometry){ .size = take_count (output, GST_XCORR_IMAGE_SIZE),
    .pixel = gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ARCSEC, 0) *
        GST_XCORR_ARCSEC,
    .length = (gint32) MIN (gst_xcorr_info_size_of (info, "v"), G_MAXINT32),
    .window = { take_count (output, GST_XCORR_WINDOW_SUPPORT),
        gst_xcorr_info_get_number (info, GST_XCORR_WINDOW_BETA, 0) },
    .n_planes = (gint32) gst_xcorr_count_names (products),
    .has_psf = g_str_has_suffix (products, XCORR_PSF_SUFFIX),
    .n_w = take_count (output, GST_XCORR_W_PLANES) };
  gst_xcorr_info_remove_field (output, GST_XCORR_WINDOW_BETA);

  const guint64 n_layers = gst_xcorr_info_length (info);
  if (grid->size == 0 ||
      grid->size > MIN (grid->length, XCORR_MOST_IMAGE_SIZE) ||
      grid->pixel == 0 || grid->window.support == 0 ||
      grid->n_planes > XC_GRID_MAX_PLANES || info->slab_axis != 0 ||
      n_layers == 0 || n_layers % (guint64) xc_grid_layers (grid) != 0)
    return GST_XCORR_BAD_FORMAT (error,
        "the grids' image-size, pixel-arcsec, window-support, products or "
        "w-planes are missing, or do not fit their shape");
  return gst_xcorr_info_check_size (info, "v", (guint64) grid->length, error) &&
      gst_xcorr_info_check_size (
          info, "u", (guint64) grid->length / 2 + 1, error) &&
      gst_xcorr_info_check_size (
          info, "pol", (guint64) grid->n_planes, error) &&
      gst_xcorr_info_check_size (
          info, "product", (guint64) (grid->n_planes - grid->has_psf), error) &&
      gst_xcorr_info_check_size (info, "y", (guint64) grid->size, error) &&
      gst_xcorr_info_check_size (info, "x", (guint64) grid->size, error) &&
      gst_xcorr_info_check_size (info, "uv", 2, error) &&
      gst_xcorr_info_check_size (info, "ends", 2, error);
}
