#include "elements/formats/voltage/recording.h"

#include <math.h>

G_DEFINE_QUARK (xcorr_recording_error, xcorr_recording_error)

XcorrRecording *
xcorr_recording_new (void)
{
  XcorrRecording *recording = g_new (XcorrRecording, 1);

  *recording = (XcorrRecording){ .band_centre_hz = NAN,
    .channel_width_hz = NAN,
    .sample_period_s = NAN,
    .dut1_s = NAN,
    .ra = NAN,
    .dec = NAN };
  return recording;
}

void
xcorr_recording_free (XcorrRecording *recording)
{
  g_free (recording->telescope_name);
  g_free (recording->instrument);
  g_free (recording->source_name);
  g_strfreev (recording->antenna_names);
  g_free (recording);
}

gdouble
xcorr_recording_centre_offset_hz (const XcorrRecording *recording)
{
  /* One channel needs no width. */
  return recording->n_channels == 1
      ? 0
      : (gdouble) (recording->n_channels - 1) / 2 * recording->channel_width_hz;
}

void
xcorr_recording_shift_epoch (XcorrRecording *recording, gdouble seconds)
{
  const gdouble sum = recording->epoch.fraction + seconds;
  /* What is absurd stays in the fraction, for the stream's checks to refuse. */
  const gdouble whole = fabs (sum) < 0x1p53 ? floor (sum) : 0;

  recording->epoch.whole += (gint64) whole;
  recording->epoch.fraction = sum - whole;
}

gboolean
xcorr_recording_fail (GError **error, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  if (error != NULL && *error == NULL)
    *error = g_error_new_valist (XCORR_RECORDING_ERROR, 0, format, arguments);
  va_end (arguments);
  return FALSE;
}

void
xcorr_warn (const XcorrWarner *warner, const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  warner->post (warner->owner, valid);
}
