#include "elements/imaging/calibrator-settings.h"

#include <glib/gstdio.h>

#include "gst/xcorr/fields.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/sky-image.h"
#include "plugin/content/visibility.h"
#include "plugin/error.h"
#include "plugin/ranks/channel-share.h"

#define USUAL_PEEL_SOURCES 50U
/* One of the MWA's coarse channels. */
#define USUAL_BAND_HZ 1.28e6
#define MOST_SOURCES 100000

GST_XCORR_DEFINE_ENUM (restore_place_type, "GstXcorrRestorePlace",
    { XCORR_RESTORE_AUTO,
        "apparent if a regridder follows, and otherwise catalogue", "auto" },
    { XCORR_RESTORE_CATALOGUE, "Where the list has them", "catalogue" },
    { XCORR_RESTORE_APPARENT, "Where the ionosphere moved them", "apparent" })

#define SETTING(member) (offset + offsetof (XcorrCalibratorSettings, member))

void
xcorr_calibrator_settings_install (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (sources), string, "sources",
      "Sources", "A source list: RTS text, hyperdrive YAML or FITS", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (solutions), string, "solutions",
      "Solutions", "An HDF5 file to write every cadence's solutions to", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (load_solutions), string,
      "load-solutions", "Solutions to load",
      "A solutions file to start from, or with passes=0 to apply", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (peel_sources), int, "peel-sources",
      "Peeled sources",
      "How many sources get an offset and an amplitude, and are subtracted; -1 "
      "is 50, or jones-sources if that is more",
      -1, MOST_SOURCES, -1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (jones_sources), uint, "jones-sources",
      "Jones sources",
      "How many of the peeled sources also get a Jones matrix for each tile", 0,
      MOST_SOURCES, 5);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (passes), uint, "passes", "Passes",
      "Passes over the sources in each cadence; 0 solves nothing", 0, 10000, 1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (band_channels), uint, "band-channels",
      "Channels in a band",
      "Adjacent channels that share a Jones matrix; 0 is those in 1.28 MHz", 0,
      G_MAXINT, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (jones_step), double, "jones-step",
      "Jones step",
      "The part of the way to the best Jones matrices that a pass goes", 0, 1,
      0.5);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (jones_rms), double, "jones-rms",
      "Jones RMS",
      "How far Jones matrices are expected to be from their start, which holds "
      "them there where noise dominates; 0 leaves them free",
      0, 1e6, 0.1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (min_snr), double, "min-snr",
      "Least signal to noise",
      "A source with an amplitude under this many sigma keeps its offset", 0,
      1e12, 3);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (max_offset_arcsec), double,
      "max-offset-arcsec", "Largest offset",
      "The limit of an offset at a wavelength of 1 m; 0 fits no offsets", 0,
      1e5, 200);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (gains), boolean, "gains", "Gains",
      "Solve each tile's gain against the whole list, and take it out", FALSE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (gain_channels), uint, "gain-channels",
      "Channels for a gain", "Adjacent channels that share a gain", 1, G_MAXINT,
      1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (gain_steps), uint, "gain-steps",
      "Gain steps", "Steps of the gains' fit in each pass", 1, 10000, 20);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (leakage), boolean, "leakage",
      "Leakage", "Solve whole matrices, and not only their diagonals", TRUE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (uv_min), double, "uv-min",
      "Shortest baseline",
      "Fits leave out baselines under this many wavelengths", 0, G_MAXDOUBLE,
      20);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (uv_max), double, "uv-max",
      "Longest baseline",
      "Fits leave out baselines over this many wavelengths; 0 is no limit", 0,
      G_MAXDOUBLE, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (uv_taper), double, "uv-taper",
      "Taper",
      "The sigma, in wavelengths, of a Gaussian that lowers the weight of "
      "short baselines in fits; 0 is none",
      0, 1e12, 40);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (restore), boolean, "restore",
      "Restore", "Add the peeled sources back, corrected", TRUE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (restore_at), enum, "restore-at",
      "Restore at", "Where the sources are added back", restore_place_type (),
      XCORR_RESTORE_AUTO);
}

static gboolean
is_same_file (const gchar *path, const gchar *other)
{
  GStatBuf first, second;

  return path != NULL && other != NULL && g_stat (path, &first) == 0 &&
      g_stat (other, &second) == 0 && first.st_dev == second.st_dev &&
      first.st_ino == second.st_ino;
}

XcorrSourceList *
xcorr_calibrator_settings_read_sources (
    const XcorrCalibratorSettings *settings, GError **error)
{
  if (settings->uv_max > 0 && settings->uv_max <= settings->uv_min) {
    GST_XCORR_BAD_SETTINGS (error,
        "uv-max is %g, but it must be over uv-min, which is %g",
        settings->uv_max, settings->uv_min);
    return NULL;
  }
  if (is_same_file (settings->sources, settings->solutions)) {
    GST_XCORR_BAD_SETTINGS (error,
        "solutions=%s would replace the source list; name another file",
        settings->solutions);
    return NULL;
  }
  if (settings->sources != NULL)
    return xcorr_source_list_read (settings->sources, error);
  if (settings->load_solutions != NULL && settings->passes == 0 &&
      settings->gains)
    return xcorr_source_list_new ();
  GST_XCORR_BAD_SETTINGS (error,
      "there is no sky to calibrate against; set sources=FILE, or apply saved "
      "gains with load-solutions=FILE gains=true passes=0");
  return NULL;
}

static gboolean
place_products (
    XcCalibratorSetup *setup, const GstXcorrInfo *info, GError **error)
{
  static const gchar *const places[2][4] = { { "XX", "XY", "YX", "YY" },
    { "RR", "RL", "LR", "LL" } };
  const gchar *text = gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, "");
  g_auto (GStrv) names = g_strsplit (text, ":", -1);
  const gboolean is_circular = setup->beam.feeds == XC_FEEDS_CIRCULAR;
  guint n_placed = 0;

  for (gsize place = 0; place < 4; place++) {
    setup->products[place] = -1;
    for (gint i = 0; names[i] != NULL; i++)
      if (g_str_equal (names[i], places[is_circular][place]))
        setup->products[place] = i;
    n_placed += setup->products[place] >= 0;
  }

  const gboolean has_crosses =
      setup->products[1] >= 0 || setup->products[2] >= 0;
  setup->is_diagonal = setup->is_diagonal || !has_crosses;
  return (n_placed == g_strv_length (names) &&
             (n_placed == 4 || !has_crosses)) ||
      GST_XCORR_BAD_FORMAT (error,
          "the products are %s, but calibration needs XX, YY or both, or all "
          "four of XX:XY:YX:YY, or the same of R and L",
          text);
}

static gboolean
read_stream (
    XcorrCalibratorJob *job, const GstXcorrStream *stream, GError **error)
{
  const GstXcorrInfo *info = &stream->info;

  if (!gst_xcorr_visibility_info_check (info, error) ||
      !gst_xcorr_stream_get_channels (stream, &job->channels, error) ||
      !gst_xcorr_stream_get_beam (stream, &job->beam, error))
    return FALSE;
  job->observation = gst_xcorr_observation_from_stream (stream, error);
  if (job->observation == NULL)
    return FALSE;
  if (!job->observation->has_phase_centre ||
      gst_xcorr_info_find_plane (info, "uvw") < 0)
    return GST_XCORR_BAD_FORMAT (error,
        "the visibilities are not phased, or have no uvw; put visintegrator "
        "before this element");
  if (job->observation->antennas->len == 0 ||
      !gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S))
    return GST_XCORR_BAD_FORMAT (error,
        "the visibilities have no array or no date; visintegrator takes a "
        "telescope file");
  for (gsize i = 0; i < job->channels.count; i++)
    if (!(job->channels.frequencies[i] > 0))
      return GST_XCORR_BAD_FORMAT (error,
          "channel %zu is at %g Hz, but it must be above 0", i,
          job->channels.frequencies[i]);
  job->epoch_s = gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0);
  job->epoch_fraction_s =
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0);
  return TRUE;
}

static GStrv
name_tiles (const GstXcorrObservation *observation)
{
  const GArray *antennas = observation->antennas;

  if (observation->input_names != NULL)
    return g_strdupv (observation->input_names);

  GStrv names = g_new0 (gchar *, antennas->len + 1);
  for (guint i = 0; i < antennas->len; i++)
    names[i] = g_strdup (g_array_index (antennas, GstXcorrAntenna, i).name);
  return names;
}

static gdouble *
find_bands (const GstXcorrChannels *channels, gsize length, gsize *n_bands)
{
  *n_bands = length > 0 ? XC_DIV_UP (channels->count, length) : 0;

  gdouble *means = g_new0 (gdouble, *n_bands);
  for (gsize band = 0; band < *n_bands; band++) {
    const gsize count = MIN (length, channels->count - band * length);

    for (gsize i = 0; i < count; i++)
      means[band] += channels->frequencies[band * length + i] / (gdouble) count;
  }
  return means;
}

static void
lay_out (XcorrCalibratorJob *job, const XcorrSourceList *sources)
{
  const XcCalibratorSetup *setup = &job->setup;
  const XcSky *sky = &setup->sky;
  XcorrSolutionsLayout *layout = &job->layout;

  layout->n_sources = sky->n_sources;
  layout->source_names = g_new0 (gchar *, sky->n_sources + 1);
  layout->directions = g_new (gdouble, 2 * sky->n_sources);
  for (gsize i = 0; i < sky->n_sources; i++) {
    const XcComponent *first =
        &sky->components[sky->sources[i].first_component];

    layout->source_names[i] = g_strdup (sources->names->pdata[i]);
    layout->directions[2 * i] = first->direction.ra;
    layout->directions[2 * i + 1] = first->direction.dec;
  }
  layout->n_peeled = setup->n_peeled;
  layout->n_jones_sources = setup->n_jones_sources;
  layout->band_hz =
      find_bands (&job->channels, setup->band_channels, &layout->n_bands);
  layout->gain_band_hz =
      find_bands (&job->channels, setup->gain_channels, &layout->n_gain_bands);
}

guint64
xcorr_calibrator_band_channels (
    const XcorrCalibratorSettings *settings, gdouble width_hz)
{
  return settings->band_channels > 0
      ? settings->band_channels
      : (guint64) fmin (
            fmax (round (USUAL_BAND_HZ / fabs (width_hz)), 1), G_MAXINT);
}

gboolean
xcorr_calibrator_job_init (XcorrCalibratorJob *job,
    const XcorrCalibratorSettings *settings, const XcorrSourceList *sources,
    const GstXcorrStream *stream, GError **error)
{
  if (!read_stream (job, stream, error))
    return FALSE;
  job->layout.tile_names = name_tiles (job->observation);
  job->layout.n_tiles = g_strv_length (job->layout.tile_names);

  const XcSky sky = xcorr_source_list_get_sky (sources);
  const gsize n_peeled = MIN (sky.n_sources,
      settings->peel_sources >= 0
          ? (guint) settings->peel_sources
          : MAX (USUAL_PEEL_SOURCES, settings->jones_sources));
  const guint64 band_channels =
      xcorr_calibrator_band_channels (settings, job->channels.widths[0]);
  const gboolean has_tiles = job->beam.model.kind == XC_BEAM_MWA &&
      job->beam.n_tiles >= job->layout.n_tiles;

  job->setup = (XcCalibratorSetup){
    .n_rows = stream->info.axes[0].size,
    .n_channels = job->channels.count,
    .n_tiles = job->layout.n_tiles,
    .centre = { job->observation->phase_centre_ra,
        job->observation->phase_centre_dec },
    .beam = job->beam.model,
    .n_peeled = n_peeled,
    .n_jones_sources = MIN (settings->jones_sources, n_peeled),
    .band_channels = MIN (band_channels, job->channels.count),
    .gain_channels = settings->gains ? settings->gain_channels : 0,
    .n_passes = settings->passes,
    .n_gain_steps = settings->gain_steps,
    .is_diagonal = !settings->leakage,
    .jones_step = (gfloat) settings->jones_step,
    .jones_rms = settings->jones_rms,
    .min_snr = settings->min_snr,
    .max_offset = settings->max_offset_arcsec * GST_XCORR_ARCSEC,
    .uv_min = settings->uv_min,
    .uv_max = settings->uv_max > 0 ? settings->uv_max : INFINITY,
    .uv_taper = settings->uv_taper,
    .restores = settings->restore,
    .sky = sky,
    .frequencies = job->channels.frequencies,
    .tiles = has_tiles ? job->beam.tiles : NULL,
  };
  lay_out (job, sources);
  return gst_xcorr_stream_check_channel_run (
             stream, "band-channels", band_channels, error) &&
      gst_xcorr_stream_check_channel_run (
          stream, "gain-channels", job->setup.gain_channels, error) &&
      place_products (&job->setup, &stream->info, error);
}

void
xcorr_calibrator_job_clear (XcorrCalibratorJob *job)
{
  xcorr_solutions_layout_clear (&job->layout);
  gst_xcorr_observation_free (job->observation);
  gst_xcorr_channels_clear (&job->channels);
  gst_xcorr_beam_clear (&job->beam);
  *job = (XcorrCalibratorJob){ 0 };
}
