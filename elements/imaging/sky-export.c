#include "elements/imaging/sky-export.h"

#include <math.h>

#include "elements/formats/sky/sky-fits.h"
#include "plugin/content/channels.h"
#include "plugin/content/notes.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/sky-map.h"
#include "plugin/stream/planes.h"

/* Two slants are the same if they part an image's corner by no more pixels. */
#define SAME_SLANT_PIXELS 0.02

struct XcorrSkyExport {
  XcorrSkyFits sky; /* points into the rest */
  GstXcorrObservation *observation;
  GstXcorrChannels channels;
  GStrv products;
  GStrv history;
  gint64 *numbers;

  gboolean is_map;
  gdouble epoch_s;
  gsize sensitivity_step;
  XcorrPlaneMeans *means;
  XcorrPlaneMeans *psf; /* may be NULL */
};

void
xcorr_sky_export_free (XcorrSkyExport *export)
{
  g_clear_pointer (&export->observation, gst_xcorr_observation_free);
  gst_xcorr_channels_clear (&export->channels);
  g_strfreev (export->products);
  g_strfreev (export->history);
  g_free (export->numbers);
  g_clear_pointer (&export->means, xcorr_plane_means_free);
  g_clear_pointer (&export->psf, xcorr_plane_means_free);
  g_free (export);
}

static GStrv
list_notes (const GstXcorrStream *stream)
{
  GStrv lines = gst_xcorr_stream_list_notes (stream);

  for (GStrv line = lines; *line != NULL; line++) {
    g_autofree gchar *name = *line;

    *line =
        g_strconcat (name, "=", gst_xcorr_stream_get_note (stream, name), NULL);
  }
  return lines;
}

static gboolean
describe_image (
    XcorrSkyExport *export, const GstXcorrInfo *info, GError **error)
{
  const gint plane =
      gst_xcorr_info_find_plane (info, GST_XCORR_PLANE_SENSITIVITY);
  const gboolean is_shared = plane >= 0 && info->planes[plane].rank == 2;
  const GstXcorrPlaneSpec sensitivity = { GST_XCORR_PLANE_SENSITIVITY,
    XC_FORMAT_F32, is_shared ? "y:x" : "chan:y:x", TRUE };
  XcorrSkyFits *sky = &export->sky;

  sky->size = gst_xcorr_info_size_of (info, "x");
  sky->n_pixels = sky->size * sky->size;
  sky->pixel =
      gst_xcorr_info_get_number (info, GST_XCORR_PIXEL_ARCSEC, 0) / 3600;
  sky->ra = export->observation->phase_centre_ra / XC_DEGREE;
  sky->dec = export->observation->phase_centre_dec / XC_DEGREE;
  export->sensitivity_step = is_shared ? 0 : sky->n_pixels;
  if (!export->observation->has_phase_centre)
    return GST_XCORR_BAD_FORMAT (error,
        "the stream has no phase centre, so the image has no place on the sky; "
        "arraysink writes it without one");
  if (!xcorr_sky_fits_has_axis_for (sky->products))
    return GST_XCORR_BAD_FORMAT (error,
        "the products are %s, which no STOKES axis of FITS can stand for; put "
        "polconverter before this element",
        gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""));
  return gst_xcorr_info_check_planes (info, &sensitivity, 1, error);
}

static gboolean
describe (XcorrSkyExport *export, const GstXcorrStream *stream, GError **error)
{
  const GstXcorrInfo *info = &stream->info;

  export->is_map = g_str_equal (info->content, GST_XCORR_CONTENT_SKY_MAP);
  if (!(export->is_map ? gst_xcorr_sky_map_check (info, error)
                       : gst_xcorr_sky_image_check (info, error)) ||
      !gst_xcorr_stream_get_channels (stream, &export->channels, error))
    return FALSE;
  export->observation = gst_xcorr_observation_from_stream (stream, error);
  if (export->observation == NULL)
    return FALSE;

  export->products = g_strsplit (
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""), ":", -1);
  export->history = list_notes (stream);
  export->epoch_s = gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S)
      ? (gdouble) gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0) +
          gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0)
      : NAN;
  export->sky = (XcorrSkyFits){ .n_channels = export->channels.count,
    .frequencies = export->channels.frequencies,
    .widths = export->channels.widths,
    .products = (const gchar *const *) export->products,
    .span = { NAN, NAN },
    .telescope = export->observation->telescope_name,
    .object = export->observation->source_name,
    .history = (const gchar *const *) export->history };
  if (!export->is_map)
    return describe_image (export, info, error);
  export->sky.grid = gst_xcorr_sky_map_get_grid (info);
  export->sky.n_pixels = gst_xcorr_info_size_of (info, "pixel");
  return TRUE;
}

XcorrSkyExport *
xcorr_sky_export_new (
    const GstXcorrStream *stream, const gchar *folder, GError **error)
{
  g_autoptr (XcorrSkyExport) export = g_new0 (XcorrSkyExport, 1);
  const XcorrSkyFits *sky = &export->sky;

  if (!describe (export, stream, error))
    return NULL;
  export->means = xcorr_plane_means_new (folder,
      sky->n_channels * g_strv_length (export->products), sky->n_pixels, error);
  if (export->means == NULL)
    return NULL;
  if (!export->is_map &&
      gst_xcorr_info_find_plane (&stream->info, "psf") >= 0) {
    export->psf =
        xcorr_plane_means_new (folder, sky->n_channels, sky->n_pixels, error);
    if (export->psf == NULL)
      return NULL;
  }
  return g_steal_pointer (&export);
}

static gboolean
take_slant (XcorrSkyExport *export, const gdouble slant[2], GError **error)
{
  XcorrSkyFits *sky = &export->sky;
  const gdouble pixel = sky->pixel * XC_DEGREE;
  const gdouble edge = 0.5 * (gdouble) sky->size * pixel;

  if (xcorr_sky_export_is_blank (export)) {
    sky->slant[0] = slant[0];
    sky->slant[1] = slant[1];
  }

  const gdouble shift = (1 - sqrt (MAX (1 - 2 * edge * edge, 0))) / pixel *
      hypot (slant[0] - sky->slant[0], slant[1] - sky->slant[1]);
  return shift <= SAME_SLANT_PIXELS ||
      GST_XCORR_BAD_FORMAT (error,
          "these snapshots have different slants, which move their corners by "
          "%.2g pixels, so one image cannot hold them; put regridder before "
          "this element, set series=true for a file each, or give gridder "
          "w-correction=stack",
          shift);
}

static gboolean
add_images (XcorrSkyExport *export, const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrSkyImages images = gst_xcorr_sky_images_of (slab);
  const gfloat *sensitivity =
      gst_xcorr_slab_plane (slab, GST_XCORR_PLANE_SENSITIVITY);
  const gsize n_pixels = export->sky.n_pixels;

  for (gsize i = 0; i < images.n_channels * images.n_products; i++) {
    const gsize channel = i / images.n_products;
    const gdouble weight = images.weight[i];

    if (!(weight > 0))
      continue;
    if (!take_slant (export, images.slant, error) ||
        !xcorr_plane_means_add (export->means,
            slab->start * images.n_products + i, images.data + i * n_pixels,
            weight,
            sensitivity != NULL
                ? sensitivity + channel * export->sensitivity_step
                : NULL,
            error))
      return FALSE;
    if (export->psf != NULL && i % images.n_products == 0 &&
        !xcorr_plane_means_add (export->psf, slab->start + channel,
            images.psf + channel * n_pixels, weight, NULL, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
add_maps (XcorrSkyExport *export, const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrSkyMaps maps = gst_xcorr_sky_maps_of (slab);

  if (export->numbers == NULL) {
    export->numbers = g_memdup2 (maps.number, maps.n_pixels * sizeof (gint64));
    export->sky.numbers = export->numbers;
  }
  for (gsize i = 0; i < maps.n_channels * maps.n_products; i++)
    if (!xcorr_plane_means_add (export->means,
            slab->start * maps.n_products + i, maps.data + i * maps.n_pixels, 1,
            maps.weight + i * maps.n_pixels, error))
      return FALSE;
  return TRUE;
}

gboolean
xcorr_sky_export_add (
    XcorrSkyExport *export, const GstXcorrSlab *slab, GError **error)
{
  const gdouble *span = gst_xcorr_slab_plane (slab, "span");
  gdouble *whole = export->sky.span;

  if (slab->lost)
    return TRUE;
  whole[0] = fmin (whole[0], export->epoch_s + span[0]);
  whole[1] = fmax (whole[1], export->epoch_s + span[1]);
  return export->is_map ? add_maps (export, slab, error)
                        : add_images (export, slab, error);
}

void
xcorr_sky_export_forget (XcorrSkyExport *export)
{
  export->sky.span[0] = export->sky.span[1] = NAN;
  xcorr_plane_means_forget (export->means);
  if (export->psf != NULL)
    xcorr_plane_means_forget (export->psf);
}

gboolean
xcorr_sky_export_is_blank (const XcorrSkyExport *export)
{
  return !xcorr_plane_means_have_data (export->means);
}

gchar *
xcorr_sky_export_describe_gaps (const XcorrSkyExport *export)
{
  const gsize n_products = g_strv_length (export->products);
  const gsize n_channels = export->sky.n_channels;
  g_autoptr (GString) gaps = g_string_new (NULL);

  if (!xcorr_plane_means_have_signal (export->means))
    return g_strdup ("every pixel with data is 0; the visibilities may be "
                     "zeros that are not flagged");
  for (gsize product = 0; product < n_products; product++) {
    gsize n_blank = 0;

    for (gsize channel = 0; channel < n_channels; channel++)
      n_blank += !xcorr_plane_means_have_data_in (
          export->means, channel * n_products + product);
    if (n_blank > 0)
      g_string_append_printf (gaps, "%s%s in %zu", gaps->len > 0 ? ", " : "",
          export->products[product], n_blank);
  }
  return gaps->len == 0
      ? NULL
      : g_strdup_printf ("some planes are blank: %s of %zu channels; the "
                         "visibilities that they need may be flagged",
            gaps->str, n_channels);
}

gboolean
xcorr_sky_export_has_psf (const XcorrSkyExport *export)
{
  return export->psf != NULL;
}

gchar *
xcorr_sky_export_stamp (const XcorrSkyExport *export)
{
  return xcorr_sky_fits_format_time (export->sky.span[0], "%Y%m%dT%H%M%S");
}

gboolean
xcorr_sky_export_write (
    XcorrSkyExport *export, const gchar *path, GError **error)
{
  return export->is_map
      ? xcorr_sky_fits_write_map (path, &export->sky, export->means, error)
      : xcorr_sky_fits_write_image (path, &export->sky, export->means, error);
}

gboolean
xcorr_sky_export_write_psf (
    XcorrSkyExport *export, const gchar *path, GError **error)
{
  const gchar *const first_product[] = { export->products[0], NULL };
  XcorrSkyFits sky = export->sky;

  sky.products = first_product;
  return xcorr_sky_fits_write_image (path, &sky, export->psf, error);
}
