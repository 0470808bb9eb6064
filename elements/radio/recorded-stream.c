#include "elements/radio/recorded-stream.h"

#include <math.h>
#include <string.h>

#include "elements/radio/array-files.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/observation.h"
#include "plugin/content/voltage.h"
#include "plugin/ranks/channel-share.h"

#define MAX_COUNT (G_GUINT64_CONSTANT (1) << 61)

static void
add_count (gpointer klass, gsize offset, const gchar *name, const gchar *nick,
    const gchar *blurb)
{
  GST_XCORR_ADD_PROPERTY (
      klass, offset, uint64, name, nick, blurb, 0, MAX_COUNT, 0);
}

void
xcorr_playback_install_properties (gpointer klass, gsize offset)
{
  add_count (klass, offset + offsetof (XcorrPlayback, first_channel),
      "skip-channels", "Skip channels",
      "How many channels of each antenna to skip at the start");
  add_count (klass, offset + offsetof (XcorrPlayback, n_channels), "channels",
      "Channels",
      "How many channels of each antenna to send; 0 is all the rest");
  add_count (klass, offset + offsetof (XcorrPlayback, skip_samples),
      "skip-samples", "Skip samples",
      "How many samples to skip at the start of the recording");
  add_count (klass, offset + offsetof (XcorrPlayback, n_samples), "samples",
      "Samples", "The most samples to send; 0 is all the rest");
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrPlayback, tracking),
      boolean, "tracking", "Tracking",
      "Whether the voltages are phased to the header's RA and DEC", TRUE);
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrPlayback, telescope),
      string, "telescope", "Telescope",
      "A TOML file that gives the site and the antennas", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrPlayback, observation),
      string, "observation", "Observation",
      "A TOML file that gives the antenna and feed on each input", NULL);
  gst_xcorr_shard_install (klass, offset + offsetof (XcorrPlayback, shard));
}

static void
set_known_number (GstXcorrInfo *info, const gchar *name, gdouble value)
{
  if (!isnan (value))
    gst_xcorr_info_set_number (info, name, value);
}

static void
set_fields (const XcorrPlayback *playback, const XcorrRecording *recording,
    GstXcorrInfo *info)
{
  const gdouble selection_offset_hz = playback->first_channel > 0
      ? (gdouble) playback->first_channel * recording->channel_width_hz
      : 0;

  set_known_number (info, GST_XCORR_FREQUENCY_HZ,
      recording->band_centre_hz - xcorr_recording_centre_offset_hz (recording) +
          selection_offset_hz);
  set_known_number (
      info, GST_XCORR_CHANNEL_WIDTH_HZ, recording->channel_width_hz);
  set_known_number (
      info, GST_XCORR_SAMPLE_PERIOD_S, recording->sample_period_s);
  if (recording->has_epoch) {
    gst_xcorr_info_set_integer (
        info, GST_XCORR_EPOCH_S, recording->epoch.whole);
    gst_xcorr_info_set_number (
        info, GST_XCORR_EPOCH_FRACTION_S, recording->epoch.fraction);
  }
  gst_xcorr_info_set_integer (info, GST_XCORR_FIRST_SAMPLE,
      (gint64) (recording->first_sample + playback->skip_samples));
  if (recording->feeds[0] != '\0')
    gst_xcorr_info_set_text (info, GST_XCORR_FEEDS, recording->feeds);
}

static gboolean
set_observation (const XcorrPlayback *playback, const XcorrRecording *recording,
    GstXcorrStream *stream, GError **error)
{
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();

  observation->telescope_name = g_strdup (recording->telescope_name);
  observation->instrument = g_strdup (recording->instrument);
  observation->source_name = g_strdup (recording->source_name);
  observation->input_names = g_strdupv (recording->antenna_names);
  observation->dut1_s = recording->dut1_s;
  observation->has_phase_centre = playback->tracking && !isnan (recording->ra);
  if (observation->has_phase_centre) {
    observation->phase_centre_ra = recording->ra;
    observation->phase_centre_dec = recording->dec;
  }
  gst_xcorr_observation_to_stream (observation, stream);
  return xcorr_array_files_apply (
      playback->telescope, playback->observation, stream, error);
}

gboolean
xcorr_playback_describe (const XcorrPlayback *playback,
    const XcorrRecording *recording, GstXcorrSource *source,
    GstXcorrStream *output, GError **error)
{
  const guint64 first = playback->first_channel;

  if (first + MAX (playback->n_channels, 1) > recording->n_channels)
    return GST_XCORR_BAD_SETTINGS (error,
        "skip-channels=%" G_GUINT64_FORMAT " channels=%" G_GUINT64_FORMAT
        " goes past the recording, whose channels are 0 to %" G_GUINT64_FORMAT,
        first, playback->n_channels, recording->n_channels - 1);
  if (!gst_xcorr_voltage_info_init (&output->info, recording->format,
          recording->n_antennas,
          playback->n_channels > 0 ? playback->n_channels
                                   : recording->n_channels - first,
          recording->n_pols, error))
    return FALSE;

  const guint64 rest =
      recording->n_samples - MIN (playback->skip_samples, recording->n_samples);
  gst_xcorr_source_set_extent (source, 1,
      playback->n_samples > 0 ? MIN (playback->n_samples, rest) : rest);
  set_fields (playback, recording, &output->info);
  return set_observation (playback, recording, output, error);
}

void
xcorr_playback_take_share (
    XcorrPlayback *playback, GstXcorrSource *source, GstXcorrStream *output)
{
  playback->first_shared = gst_xcorr_stream_take_channels (
      output, GST_ELEMENT (source), &playback->shard);
}

gboolean
xcorr_playback_check_length (
    const XcorrPlayback *playback, guint64 n_samples, GError **error)
{
  return playback->skip_samples < n_samples ||
      GST_XCORR_BAD_SETTINGS (error,
          "skip-samples is %" G_GUINT64_FORMAT
          ", but the recording has only %" G_GUINT64_FORMAT " samples",
          playback->skip_samples, n_samples);
}

XcorrWindow
xcorr_playback_window (const XcorrPlayback *playback, const GstXcorrSlab *slab)
{
  return (XcorrWindow){ .first_channel =
                            playback->first_channel + playback->first_shared,
    .n_channels = slab->info->axes[GST_XCORR_VOLTAGE_CHAN].size,
    .first_time = playback->skip_samples + slab->start,
    .n_times = slab->end - slab->start };
}

static void
take_fields (XcorrRecording *recording, const GstXcorrInfo *info)
{
  recording->channel_width_hz =
      gst_xcorr_info_get_number (info, GST_XCORR_CHANNEL_WIDTH_HZ, NAN);
  recording->band_centre_hz =
      gst_xcorr_info_get_number (info, GST_XCORR_FREQUENCY_HZ, NAN) +
      xcorr_recording_centre_offset_hz (recording);
  recording->sample_period_s =
      gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, NAN);
  recording->has_epoch = gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S);
  recording->epoch.whole =
      gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0);
  xcorr_recording_shift_epoch (recording,
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0));
  recording->first_sample =
      (guint64) gst_xcorr_info_get_integer (info, GST_XCORR_FIRST_SAMPLE, 0);
}

static void
take_feeds (XcorrRecording *recording, const GstXcorrInfo *info,
    const XcorrWarner *warner)
{
  static const gchar *const known[] = { "X:Y", "Y:X", "L:R", "R:L", "X", "Y",
    "L", "R", NULL };
  const gchar *feeds = gst_xcorr_info_get_text (info, GST_XCORR_FEEDS, NULL);

  if (feeds != NULL && g_strv_contains (known, feeds))
    g_strlcpy (recording->feeds, feeds, sizeof recording->feeds);
  else if (feeds != NULL)
    xcorr_warn (warner,
        "the feeds %s are neither linear nor circular, and are not recorded",
        feeds);
}

/* Without names of their own, the inputs are the array's antennas in order. */
static GStrv
name_inputs (const GstXcorrObservation *observation, guint64 n_inputs)
{
  if (observation->input_names != NULL || observation->antennas->len < n_inputs)
    return g_strdupv (observation->input_names);

  GStrv names = g_new0 (gchar *, n_inputs + 1);
  for (guint i = 0; i < n_inputs; i++)
    names[i] = g_strdup (
        g_array_index (observation->antennas, GstXcorrAntenna, i).name);
  return names;
}

XcorrRecording *
xcorr_recording_from_stream (
    const GstXcorrStream *stream, const XcorrWarner *warner, GError **error)
{
  const GstXcorrInfo *info = &stream->info;
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (stream, error);

  if (observation == NULL)
    return NULL;

  XcorrRecording *recording = xcorr_recording_new ();
  recording->format = info->planes[0].format;
  recording->n_antennas = info->axes[GST_XCORR_VOLTAGE_ANT].size;
  recording->n_channels = info->axes[GST_XCORR_VOLTAGE_CHAN].size;
  recording->n_pols = info->axes[GST_XCORR_VOLTAGE_POL].size;
  take_fields (recording, info);
  take_feeds (recording, info, warner);

  recording->telescope_name = g_strdup (observation->telescope_name);
  recording->instrument = g_strdup (observation->instrument);
  recording->source_name = g_strdup (observation->source_name);
  recording->antenna_names = name_inputs (observation, recording->n_antennas);
  recording->dut1_s = observation->dut1_s;
  if (observation->has_phase_centre) {
    recording->ra = observation->phase_centre_ra;
    recording->dec = observation->phase_centre_dec;
  }
  return recording;
}

static void
post_warning (gpointer element, const gchar *text)
{
  GST_ELEMENT_WARNING (element, STREAM, FORMAT, ("%s", text), (NULL));
}

XcorrWarner
xcorr_element_warner (gpointer element)
{
  return (XcorrWarner){ post_warning, element };
}
