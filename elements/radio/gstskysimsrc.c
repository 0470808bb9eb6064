/**
 * SECTION:element-skysimsrc
 *
 * Simulates what an array records from point sources and receiver noise. The
 * same settings give the same samples, however they are cut into buffers.
 *
 * Output: voltages, ci4, ci8, ci16 or cf32 [ant][chan][time][pol], with their
 * frequencies, times and array.
 *
 * |[
 * gst-launch-1.0 skysimsrc phase-centre=141.5,40 point-sources=141.6,40.1,20
 *     ! correlator integration-rate=8 ! uvh5sink location=sim.uvh5
 * ]|
 */
#include "elements/radio/gstskysimsrc.h"

#include <math.h>

#include "elements/radio/array-files.h"
#include "elements/radio/sky-model.h"
#include "plugin/properties.h"
#include "plugin/source.h"
#include "plugin/voltage.h"

#define DEFAULT_ANTENNAS 8
#define DEFAULT_FLUX_JY 10.0
#define DEFAULT_SLAB_SIZE 1024
/* UT1 - UTC was within a millisecond of 0 on this day. */
#define DEFAULT_START_TIME "2024-02-12T08:00:00Z"
#define MAX_FREQUENCY_HZ 1e13
#define MAX_SAMPLE_PERIOD_S 3600.0

G_DECLARE_FINAL_TYPE (
    GstSkySimSrc, gst_sky_sim_src, GST, SKY_SIM_SRC, GstXcorrComputeSource)

struct _GstSkySimSrc {
  GstXcorrComputeSource parent;

  gchar *telescope;
  gchar *observation;
  guint antennas;
  gdouble array_radius_m;
  gchar *point_sources;
  gchar *phase_centre;
  gdouble sefd_jy;
  guint channels;
  guint polarisations;
  guint64 samples;
  gint format;
  gdouble scale;
  gdouble frequency_hz;
  gdouble channel_width_hz;
  gdouble sample_period_s;
  gchar *start_time;
  gdouble dut1;
  guint64 seed;

  XcSkysim *skysim;
};

G_DEFINE_FINAL_TYPE (
    GstSkySimSrc, gst_sky_sim_src, GST_XCORR_TYPE_COMPUTE_SOURCE)
GST_ELEMENT_REGISTER_DEFINE (
    skysimsrc, "skysimsrc", GST_RANK_NONE, gst_sky_sim_src_get_type ());

GST_XCORR_DEFINE_ENUM (format_type, "GstSkySimSrcFormat",
    { XC_FORMAT_CI4, "4-bit complex integers", "ci4" },
    { XC_FORMAT_CI8, "8-bit complex integers", "ci8" },
    { XC_FORMAT_CI16, "16-bit complex integers", "ci16" },
    { XC_FORMAT_CF32, "32-bit complex floats", "cf32" })

static gboolean
set_band (const GstSkySimSrc *self, XcSkysimSettings *settings, GError **error)
{
  const gdouble width_hz = self->channel_width_hz;
  const gdouble lowest_hz =
      self->frequency_hz + MIN (width_hz, 0) * (self->channels - 1);

  if (fabs (width_hz) < 1 / MAX_SAMPLE_PERIOD_S)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS,
        "channel-width-hz is %g, but its size must be at least %.2g", width_hz,
        1 / MAX_SAMPLE_PERIOD_S);
  if (lowest_hz <= 0)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS,
        "the lowest channel is at %g Hz, but it must be above 0; raise "
        "frequency-hz",
        lowest_hz);
  settings->frequency_hz = self->frequency_hz;
  settings->channel_width_hz = width_hz;
  settings->sample_period_s =
      self->sample_period_s > 0 ? self->sample_period_s : 1 / fabs (width_hz);
  return TRUE;
}

static gboolean
set_start (const GstSkySimSrc *self, XcInstant *start, GError **error)
{
  const gchar *text =
      self->start_time != NULL ? self->start_time : DEFAULT_START_TIME;
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) time = g_date_time_new_from_iso8601 (text, utc);

  if (time == NULL)
    return gst_xcorr_fail (error, GST_XCORR_ERROR_SETTINGS,
        "start-time is '%s', but it must be a date and time like %s", text,
        DEFAULT_START_TIME);
  *start = (XcInstant){ g_date_time_to_unix (time),
    g_date_time_get_microsecond (time) / 1e6, self->dut1 };
  return TRUE;
}

/* Returns: (transfer full): the observation, which is also in @stream's tag. */
static GstXcorrObservation *
observe (const GstSkySimSrc *self, GstXcorrStream *stream, GError **error)
{
  if (!xcorr_array_files_apply (
          self->telescope, self->observation, stream, error))
    return NULL;

  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, error);
  if (observation == NULL ||
      !xcorr_set_phase_centre (observation, self->phase_centre, error))
    return NULL;
  if (self->telescope == NULL)
    xcorr_invent_array (observation,
        self->antennas > 0 ? self->antennas : DEFAULT_ANTENNAS,
        self->array_radius_m, self->seed);
  if (observation->instrument == NULL)
    observation->instrument = g_strdup ("skysimsrc");
  observation->dut1_s = self->dut1;
  gst_xcorr_observation_to_stream (observation, stream);
  return g_steal_pointer (&observation);
}

static guint
count_inputs (const GstSkySimSrc *self, const GstXcorrObservation *observation)
{
  if (self->antennas > 0)
    return self->antennas;
  return observation->input_names != NULL
      ? g_strv_length (observation->input_names)
      : observation->antennas->len;
}

/* Returns: (transfer full): [input][3]. */
static gdouble *
find_positions (
    const GstXcorrObservation *observation, guint n_inputs, GError **error)
{
  g_autofree guint *indices =
      gst_xcorr_observation_map_inputs (observation, n_inputs, error);

  if (indices == NULL)
    return NULL;

  gdouble *positions = g_new (gdouble, 3 * (gsize) n_inputs);
  for (gsize i = 0; i < n_inputs; i++)
    memcpy (&positions[3 * i],
        g_array_index (observation->antennas, GstXcorrAntenna, indices[i])
            .position,
        3 * sizeof *positions);
  return positions;
}

/* Returns: (transfer full): an array of XcPointSource. */
static GArray *
find_sources (
    const GstSkySimSrc *self, const XcSkysimSettings *settings, GError **error)
{
  XcPointSource source = { .flux_jy = DEFAULT_FLUX_JY };
  XcError cause;

  if (self->point_sources != NULL)
    return xcorr_point_sources_parse (self->point_sources, error);
  if (settings->centre != NULL) {
    source.direction = *settings->centre;
  } else if (!xc_zenith_at (&settings->site, &settings->start,
                 &source.direction, &cause)) {
    gst_xcorr_fail_from_kernel (error, &cause);
    return NULL;
  }
  return g_array_append_val (g_array_new (FALSE, FALSE, sizeof source), source);
}

static gboolean
plan (GstSkySimSrc *self, const GstXcorrObservation *observation,
    XcSkysimSettings settings, GError **error)
{
  const XcDirection centre = { observation->phase_centre_ra,
    observation->phase_centre_dec };
  g_autofree gdouble *positions =
      find_positions (observation, (guint) settings.n_antennas, error);

  settings.site = gst_xcorr_observation_get_site (observation);
  settings.centre = observation->has_phase_centre ? &centre : NULL;

  g_autoptr (GArray) sources =
      positions != NULL ? find_sources (self, &settings, error) : NULL;
  if (sources == NULL)
    return FALSE;
  settings.positions = positions;
  settings.sources = (const XcPointSource *) sources->data;
  settings.n_sources = sources->len;
  self->skysim = xc_skysim_new (
      gst_xcorr_source_get_context (GST_XCORR_SOURCE (self)), &settings);
  return self->skysim != NULL;
}

static void
describe (GstXcorrInfo *info, const XcSkysimSettings *settings)
{
  info->axes[GST_XCORR_VOLTAGE_ANT].size = settings->n_antennas;
  gst_xcorr_info_set_number (
      info, GST_XCORR_FREQUENCY_HZ, settings->frequency_hz);
  gst_xcorr_info_set_number (
      info, GST_XCORR_CHANNEL_WIDTH_HZ, settings->channel_width_hz);
  gst_xcorr_info_set_number (
      info, GST_XCORR_SAMPLE_PERIOD_S, settings->sample_period_s);
  gst_xcorr_info_set_integer (info, GST_XCORR_EPOCH_S, settings->start.epoch_s);
  gst_xcorr_info_set_number (
      info, GST_XCORR_EPOCH_FRACTION_S, settings->start.seconds);
}

static gboolean
open_source (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstSkySimSrc *self = GST_SKY_SIM_SRC (source);
  XcSkysimSettings settings = { .format = (XcFormat) self->format,
    .n_channels = self->channels,
    .n_pols = self->polarisations,
    .sefd_jy = self->sefd_jy,
    .scale = self->scale,
    .seed = self->seed };

  if (!set_band (self, &settings, error) ||
      !set_start (self, &settings.start, error) ||
      !gst_xcorr_voltage_info_init (&output->info, settings.format, 1,
          settings.n_channels, settings.n_pols, error))
    return FALSE;

  g_autoptr (GstXcorrObservation) observation = observe (self, output, error);
  if (observation == NULL)
    return FALSE;
  settings.n_antennas = count_inputs (self, observation);
  describe (&output->info, &settings);

  const guint64 longest =
      gst_xcorr_info_length_within (&output->info, GST_XCORR_SLAB_BYTES);
  gst_xcorr_source_set_default_slab_size (
      source, MIN (longest, DEFAULT_SLAB_SIZE));
  gst_xcorr_source_set_extent (source, 1, self->samples);
  return plan (self, observation, settings, error);
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  return xc_skysim_run (gst_xcorr_source_get_context (source),
      GST_SKY_SIM_SRC (source)->skysim, slab->start, slab->end - slab->start,
      slab->planes[0]);
}

static void
close_source (GstXcorrSource *source)
{
  xc_skysim_free (gst_xcorr_source_get_context (source),
      g_steal_pointer (&GST_SKY_SIM_SRC (source)->skysim));
}

#define ADD_PROPERTY(member, kind, ...) \
  gst_xcorr_class_add_property (klass, offsetof (GstSkySimSrc, member), \
      g_param_spec_##kind (__VA_ARGS__, GST_XCORR_PROPERTY_FLAGS))

static void
add_scene_properties (GstSkySimSrcClass *klass)
{
  ADD_PROPERTY (telescope, string, "telescope", "Telescope",
      "A telescope file; without one the array is made from the seed", NULL);
  ADD_PROPERTY (observation, string, "observation", "Observation",
      "An observation file, whose input_map picks and orders the antennas",
      NULL);
  ADD_PROPERTY (antennas, uint, "antennas", "Antennas",
      "How many antennas; 0 is all in the files, or 8 without any", 0, 65536,
      0);
  ADD_PROPERTY (array_radius_m, double, "array-radius-m", "Array radius",
      "The radius of the array that is made from the seed, in metres", 0.001,
      1e6, 250);
  ADD_PROPERTY (point_sources, string, "point-sources", "Point sources",
      "RA,DEC,FLUX_JY of each source, with ; between them, or none; if unset, "
      "10 Jy at the phase centre or overhead",
      NULL);
  ADD_PROPERTY (phase_centre, string, "phase-centre", "Phase centre",
      "RA,DEC to track, in degrees or as H:M:S,D:M:S; if unset, the voltages "
      "are not phased",
      NULL);
  ADD_PROPERTY (sefd_jy, double, "sefd-jy", "SEFD",
      "The receiver noise as an equivalent flux, in janskys", 0,
      XCORR_MAX_FLUX_JY, 100);
  ADD_PROPERTY (start_time, string, "start-time", "Start time",
      "When the first sample starts, in ISO 8601; UTC unless it says otherwise",
      DEFAULT_START_TIME);
  ADD_PROPERTY (
      dut1, double, "dut1", "DUT1", "UT1 - UTC, in seconds", -1, 1, 0);
  ADD_PROPERTY (seed, uint64, "seed", "Seed",
      "Picks the signals, the noise and an array without a file", 0,
      G_MAXUINT64, 0);
}

static void
add_sampling_properties (GstSkySimSrcClass *klass)
{
  ADD_PROPERTY (channels, uint, "channels", "Channels", "How many channels", 1,
      XC_SKYSIM_MAX_COUNT, 16);
  ADD_PROPERTY (polarisations, uint, "polarisations", "Polarisations",
      "How many polarisations", 1, 2, 2);
  ADD_PROPERTY (samples, uint64, "samples", "Samples",
      "How many samples of each channel; 0 is no end", 0, G_MAXINT64, 16384);
  ADD_PROPERTY (format, enum, "format", "Format", "The number format",
      format_type (), XC_FORMAT_CI8);
  ADD_PROPERTY (scale, double, "scale", "Scale",
      "Output units for the square root of a jansky; 0 suits the format", 0,
      1e9, 0);
  ADD_PROPERTY (frequency_hz, double, "frequency-hz", "Frequency",
      "The centre of channel 0, in hertz", 0, MAX_FREQUENCY_HZ, 1.4e9);
  ADD_PROPERTY (channel_width_hz, double, "channel-width-hz", "Channel width",
      "The step between channels, in hertz; negative for an inverted band",
      -1e10, 1e10, 5e5);
  ADD_PROPERTY (sample_period_s, double, "sample-period-s", "Sample period",
      "Seconds between samples; 0 is one over the channel width", 0,
      MAX_SAMPLE_PERIOD_S, 0);
}

static void
gst_sky_sim_src_class_init (GstSkySimSrcClass *klass)
{
  GstXcorrSourceClass *source_class = GST_XCORR_SOURCE_CLASS (klass);

  source_class->open = open_source;
  source_class->fill = fill;
  source_class->close = close_source;
  add_scene_properties (klass);
  add_sampling_properties (klass);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Sky simulator", "Source/Science",
      "Simulates an array's voltages from point sources and noise",
      "The gst-xcorr authors");
}

static void
gst_sky_sim_src_init (GstSkySimSrc *self)
{
}
