/**
 * SECTION:element-skysimsrc
 *
 * Simulates what an array records from a sky and receiver noise. The same
 * settings give the same numbers, however they are cut into buffers.
 *
 * Output: voltages, ci4, ci8, ci16 or cf32 [ant][chan][time][pol], with their
 * frequencies, times and array; or mean visibilities, an array for each dump.
 *
 * |[
 * gst-launch-1.0 skysimsrc phase-centre=141.5,40 point-sources=141.6,40.1,20
 *     ! correlator integration-rate=8 ! uvh5sink location=sim.uvh5
 * ]|
 */
#include <math.h>

#include "elements/radio/simulated-dumps.h"
#include "elements/radio/simulated-voltages.h"
#include "gst/xcorr/define.h"
#include "plugin/content/visibility.h"
#include "plugin/content/voltage.h"
#include "plugin/ranks/channel-share.h"

#define DEFAULT_SLAB_SIZE 1024

struct _GstSkySimSrc {
  GstXcorrComputeSource parent;

  XcorrSkysimSettings settings;
  GstXcorrShard shard;

  guint64 first_channel;
  XcSkysim *voltages;
  XcorrSimulatedDumps *visibilities;
};

GST_XCORR_DEFINE_ELEMENT (skysimsrc, GstSkySimSrc, gst_sky_sim_src, SKY_SIM_SRC,
    GstXcorrComputeSource, GST_XCORR_TYPE_COMPUTE_SOURCE)

static gboolean
check_band (const XcorrSkysimSettings *settings, GError **error)
{
  const gdouble width_hz = settings->channel_width_hz;
  const gdouble lowest_hz =
      settings->frequency_hz + MIN (width_hz, 0) * (settings->channels - 1);

  if (fabs (width_hz) < 1 / XCORR_MAX_SAMPLE_PERIOD_S)
    return GST_XCORR_BAD_SETTINGS (error,
        "channel-width-hz is %g, but its size must be at least %.2g", width_hz,
        1 / XCORR_MAX_SAMPLE_PERIOD_S);
  return lowest_hz > 0 ||
      GST_XCORR_BAD_SETTINGS (error,
          "the lowest channel is at %g Hz, but it must be above 0; raise "
          "frequency-hz",
          lowest_hz);
}

static gboolean
describe (
    const XcorrSkysimSettings *settings, GstXcorrInfo *info, GError **error)
{
  if (!(settings->makes_visibilities
              ? gst_xcorr_visibility_info_init (info, 1, settings->channels,
                    settings->polarisations == 2 ? "XX:XY:YX:YY" : "XX",
                    settings->sign, TRUE, error)
              : gst_xcorr_voltage_info_init (info, (XcFormat) settings->format,
                    1, settings->channels, settings->polarisations, error)))
    return FALSE;
  gst_xcorr_info_set_number (
      info, GST_XCORR_FREQUENCY_HZ, settings->frequency_hz);
  gst_xcorr_info_set_number (
      info, GST_XCORR_CHANNEL_WIDTH_HZ, settings->channel_width_hz);
  gst_xcorr_info_set_number (info, GST_XCORR_SAMPLE_PERIOD_S,
      settings->sample_period_s > 0 ? settings->sample_period_s
                                    : 1 / fabs (settings->channel_width_hz));
  return TRUE;
}

static gboolean
open_voltages (GstSkySimSrc *self, const XcorrScene *scene, GstXcorrInfo *info,
    GError **error)
{
  GstXcorrSource *source = GST_XCORR_SOURCE (self);
  const XcorrSkysimSettings *settings = &self->settings;

  info->axes[GST_XCORR_VOLTAGE_ANT].size = scene->n_inputs;
  gst_xcorr_source_set_default_slab_size (source,
      MIN (gst_xcorr_info_length_within (info, GST_XCORR_SLAB_BYTES),
          DEFAULT_SLAB_SIZE));
  gst_xcorr_source_set_extent (source, 1, settings->samples);
  self->voltages = xcorr_simulated_voltages_new (source, settings, scene,
      gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 0), error);
  return self->voltages != NULL;
}

static gboolean
open_band (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstSkySimSrc *self = GST_SKY_SIM_SRC (source);
  const XcorrSkysimSettings *settings = &self->settings;
  g_auto (XcorrScene) scene = { 0 };

  if (!xcorr_skysim_check_properties (self, settings, error) ||
      !check_band (settings, error) ||
      !describe (settings, &output->info, error) ||
      !xcorr_scene_init (&scene, settings, output, error))
    return FALSE;
  if (scene.sources->warning != NULL)
    GST_ELEMENT_WARNING (
        self, RESOURCE, SETTINGS, ("%s", scene.sources->warning), (NULL));
  if (!settings->makes_visibilities)
    return open_voltages (self, &scene, &output->info, error);

  gst_xcorr_source_set_extent (source, settings->dumps, settings->channels);
  self->visibilities =
      xcorr_simulated_dumps_new (source, settings, &scene, output, error);
  return self->visibilities != NULL;
}

static gboolean
open_source (GstXcorrSource *source, GstXcorrStream *output, GError **error)
{
  GstSkySimSrc *self = GST_SKY_SIM_SRC (source);

  if (!open_band (source, output, error))
    return FALSE;
  self->first_channel =
      gst_xcorr_stream_take_channels (output, GST_ELEMENT (self), &self->shard);
  if (self->voltages != NULL)
    xc_skysim_keep_channels (self->voltages, self->first_channel,
        output->info.axes[GST_XCORR_VOLTAGE_CHAN].size);
  return TRUE;
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  GstSkySimSrc *self = GST_SKY_SIM_SRC (source);

  if (self->visibilities != NULL)
    return xcorr_simulated_dumps_fill (
        self->visibilities, array, self->first_channel, slab);
  return xc_skysim_run (gst_xcorr_source_get_context (source), self->voltages,
      slab->start, slab->end - slab->start, slab->planes[0]);
}

static void
close_source (GstXcorrSource *source)
{
  GstSkySimSrc *self = GST_SKY_SIM_SRC (source);

  xc_skysim_free (
      gst_xcorr_source_get_context (source), g_steal_pointer (&self->voltages));
  g_clear_pointer (&self->visibilities, xcorr_simulated_dumps_free);
}

static void
gst_sky_sim_src_class_init (GstSkySimSrcClass *klass)
{
  GstXcorrSourceClass *source_class = GST_XCORR_SOURCE_CLASS (klass);

  source_class->open = open_source;
  source_class->fill = fill;
  source_class->close = close_source;
  xcorr_skysim_add_properties (klass, offsetof (GstSkySimSrc, settings));
  gst_xcorr_shard_install (klass, offsetof (GstSkySimSrc, shard));
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Sky simulator", "Source/Science",
      "Simulates an array's voltages or visibilities of a given sky",
      "The gst-xcorr authors");
}

static void
gst_sky_sim_src_init (GstSkySimSrc *self)
{
}
