#include "elements/imaging/gridder-settings.h"

#include <string.h>

#include "kernels/fft/fft.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"

#define PIXELS_PER_FRINGE 3
/* Past this support, a longer grid is the cheaper way to an accuracy. */
#define USUAL_MOST_SUPPORT 10

static const gdouble paddings[] = { 1.5, 2, 3 };

static gboolean
is_crossed (const gchar *product)
{
  return strlen (product) == 2 && product[0] != product[1];
}

static gint
find_opposite (GStrv products, gint index)
{
  for (gint i = 0; products[i] != NULL; i++)
    if (is_crossed (products[i]) && products[i][0] == products[index][1] &&
        products[i][1] == products[index][0])
      return i;
  return -1;
}

static void
add_plane (XcorrGridderJob *job, XcImagePlane plane, const gchar *prefix,
    const gchar *product)
{
  if (job->products[0] != '\0')
    g_strlcat (job->products, ":", sizeof job->products);
  g_strlcat (job->products, prefix, sizeof job->products);
  g_strlcat (job->products, product, sizeof job->products);
  job->setup.planes[job->setup.grid.n_planes++] = plane;
}

/* X comes before Y, and R before L, in whatever order the stream has them. */
static gboolean
choose_planes (XcorrGridderJob *job, const gchar *names, GError **error)
{
  g_auto (GStrv) products = g_strsplit (names, ":", -1);
  const gint count = (gint) g_strv_length (products);

  for (gint turn = 0; turn < 3 && count <= XC_GRID_MAX_PRODUCTS; turn++)
    for (gint i = 0; i < count; i++) {
      const gboolean is_second = products[i][0] == 'Y' || products[i][0] == 'L';
      const gint opposite =
          is_crossed (products[i]) ? find_opposite (products, i) : -1;

      if (!is_crossed (products[i]) && turn == is_second)
        add_plane (job, (XcImagePlane){ i, -1, FALSE }, "", products[i]);
      if (turn == 2 && opposite >= 0 && !is_second &&
          job->setup.grid.n_planes + 2 <= count) {
        add_plane (
            job, (XcImagePlane){ i, opposite, FALSE }, "Re", products[i]);
        add_plane (job, (XcImagePlane){ i, opposite, TRUE }, "Im", products[i]);
      }
    }
  return (job->setup.grid.n_planes == count &&
             strlen (job->products) < sizeof job->products / 2) ||
      GST_XCORR_BAD_FORMAT (error,
          "the products are %s, but an image needs up to %d of them, and one "
          "such as XY only together with YX",
          names, XC_GRID_MAX_PRODUCTS);
}

static gdouble
longest_baseline (const GstXcorrObservation *observation)
{
  const GstXcorrAntenna *antennas =
      (const GstXcorrAntenna *) observation->antennas->data;
  gdouble longest = 0;

  for (guint i = 0; i < observation->antennas->len; i++)
    for (guint k = 0; k < i; k++) {
      const gdouble *a = antennas[i].position, *b = antennas[k].position;

      longest =
          MAX (longest, hypot (hypot (a[0] - b[0], a[1] - b[1]), a[2] - b[2]));
    }
  return longest;
}

static gboolean
choose_pixel (XcorrGridderJob *job, const GstXcorrObservation *observation,
    GError **error)
{
  XcGridderSetup *setup = &job->setup;

  if (job->pixel_arcsec == 0) {
    const gdouble longest = MIN (setup->uv_max,
        longest_baseline (observation) * setup->top_frequency /
            XC_SPEED_OF_LIGHT);

    if (!(longest > 1))
      return GST_XCORR_BAD_SETTINGS (error,
          "the stream's array gives no resolution to choose a pixel from; set "
          "pixel-arcsec");
    job->pixel_arcsec = 1 / (PIXELS_PER_FRINGE * longest) / GST_XCORR_ARCSEC;
  }
  setup->grid.pixel = job->pixel_arcsec * GST_XCORR_ARCSEC;
  return TRUE;
}

/* Sets the grid's length, and returns its true padding. */
static gdouble
pad (XcGridGeometry *grid, gdouble padding)
{
  const gdouble least = MAX (padding * grid->size, XC_GRID_LEAST_LENGTH);

  grid->length = XC_GRID_TILE *
      (gint32) xc_fft_good_length ((gsize) ceil (least / XC_GRID_TILE));
  return (gdouble) grid->length / grid->size;
}

static gboolean
choose_window (
    XcGridGeometry *grid, const XcorrGridderSettings *settings, GError **error)
{
  const gint n_axes = settings->w_correction == XC_W_STACK ? 3 : 2;
  const gint support = (gint) settings->support;
  gdouble least_error = INFINITY;

  if (settings->window == XCORR_WINDOW_SPHEROIDAL) {
    pad (grid, 2);
    grid->window = (XcWindow){ XC_SPHEROIDAL_SUPPORT, 0 };
    return support == 0 || support == XC_SPHEROIDAL_SUPPORT ||
        GST_XCORR_BAD_SETTINGS (error,
            "support=%d, but the spheroidal function has %d; leave out either",
            support, XC_SPHEROIDAL_SUPPORT);
  }
  if (support == 1)
    return GST_XCORR_BAD_SETTINGS (error,
        "support=1, but a window spans 2 to %d cells", XC_WINDOW_MAX_SUPPORT);

  for (gsize i = 0; i < G_N_ELEMENTS (paddings); i++) {
    const gdouble padding = pad (grid, paddings[i]);

    for (gint n = support > 0 ? support : 2;
         n <= (support > 0 ? support : USUAL_MOST_SUPPORT); n++) {
      grid->window = xc_window_of_support (n, padding, n_axes);
      least_error =
          MIN (least_error, xc_window_error (grid->window, padding, n_axes));
      if (least_error <= settings->accuracy)
        return TRUE;
    }
  }
  return GST_XCORR_BAD_SETTINGS (error,
      "accuracy=%g is out of reach: the least error%s is %.2g",
      settings->accuracy, support > 0 ? " with this support" : "",
      1.05 * least_error);
}

static gboolean
check_input (const GstXcorrInfo *info, const GstXcorrObservation *observation,
    GError **error)
{
  if (!observation->has_phase_centre)
    return GST_XCORR_BAD_FORMAT (error,
        "the visibilities are not phased to a place on the sky; put "
        "visintegrator before gridder, and it phases them");
  return gst_xcorr_info_find_plane (info, "uvw") >= 0 ||
      GST_XCORR_BAD_FORMAT (error,
          "the visibilities have no uvw; give their source a telescope file "
          "and a start time");
}

gboolean
xcorr_gridder_job_init (XcorrGridderJob *job, GstElement *element,
    const XcorrGridderSettings *settings, const GstXcorrStream *input,
    const GstXcorrChannels *channels, GError **error)
{
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (input, error);
  XcGridderSetup *setup = &job->setup;

  *job = (XcorrGridderJob){ .pixel_arcsec = settings->pixel_arcsec,
    .uses_tiles = settings->baseline_kernels,
    .setup = {
        .grid = { .size = (gint32) settings->size, .has_psf = settings->psf },
        .w_correction = (XcWCorrection) settings->w_correction,
        .weighting = (XcWeighting) settings->weighting,
        .robustness = settings->robustness,
        .uv_min = settings->uv_min,
        .uv_max = settings->uv_max > 0 ? settings->uv_max : INFINITY,
        .combines_channels = settings->combine_channels } };
  if (observation == NULL || !check_input (&input->info, observation, error) ||
      !choose_planes (job,
          gst_xcorr_info_get_text (&input->info, GST_XCORR_PRODUCTS, ""),
          error))
    return FALSE;
  setup->grid.n_planes += settings->psf ? 1 : 0;

  for (gsize i = 0; i < channels->count; i++) {
    if (!(channels->frequencies[i] > 0))
      return GST_XCORR_BAD_FORMAT (error,
          "channel %zu is at %g Hz, but an image needs frequencies above 0", i,
          channels->frequencies[i]);
    setup->top_frequency = MAX (setup->top_frequency, channels->frequencies[i]);
  }
  if (setup->uv_min >= setup->uv_max)
    return GST_XCORR_BAD_SETTINGS (error,
        "uv-min=%g must be less than uv-max=%g", setup->uv_min, setup->uv_max);
  if (settings->robustness != 0 && setup->weighting != XC_WEIGHTING_BRIGGS)
    return GST_XCORR_BAD_SETTINGS (error,
        "robustness=%g has no effect without weighting=briggs",
        settings->robustness);
  if (setup->combines_channels &&
      gst_xcorr_stream_get_channel_share (input).is_shared)
    return GST_XCORR_BAD_SETTINGS (error,
        "combine-channels=true needs all the channels, but the ranks share "
        "them; put mpireduce before gridder");
  return gst_xcorr_find_band_top (
             element, input, &setup->top_frequency, error) &&
      choose_pixel (job, observation, error) &&
      choose_window (&setup->grid, settings, error);
}
