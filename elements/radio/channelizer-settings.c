#include "elements/radio/channelizer-settings.h"

#include <math.h>

#include "gst/xcorr/properties.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"

#define MAX_CHANNELS (1 << 24)
#define MAX_TAPS 256
/* Real filter banks have 2 at most. */
#define MAX_OVERSAMPLING 16
/* Headers round their widths and periods. */
#define RATE_TOLERANCE 1e-4

#define SETTING(member) (offset + offsetof (XcorrChannelizerSettings, member))

void
xcorr_channelizer_add_properties (gpointer klass, gsize offset)
{
  GST_XCORR_ADD_PROPERTY (klass, SETTING (channels), uint, "channels",
      "Channels", "How many channels each channel of the input becomes", 1,
      MAX_CHANNELS, 64);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (taps), uint, "taps", "Taps",
      "The filter's length, in transforms", 1, MAX_TAPS, 16);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (format), enum, "format", "Format",
      "The output's number format", gst_xcorr_voltage_format_get_type (),
      XC_FORMAT_CF32);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (scale), double, "scale", "Scale",
      "Multiplies the output; at 1, white noise keeps its power per sample",
      1e-20, 1e20, 1);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (phase_centre), string, "phase-centre",
      "Phase centre",
      "RA,DEC to track, in degrees or as H:M:S,D:M:S, or zenith for that at "
      "the start",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (input_phased), boolean,
      "input-phased", "Input phased",
      "Whether input that names a phase centre is already phased to it; if "
      "not, that centre is tracked unless phase-centre names another",
      TRUE);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (delays_ns), string, "delays-ns",
      "Fixed delays",
      "Nanoseconds to delay each antenna, or each of its polarisations: a list "
      "with commas, or @FILE",
      NULL);
}

static gboolean
check_format (XcFormat format, GError **error)
{
  const XcFormat part = xc_format_part (format);

  return format == XC_FORMAT_CI4 || part == XC_FORMAT_I8 ||
      part == XC_FORMAT_I16 || part == XC_FORMAT_F32 ||
      GST_XCORR_BAD_FORMAT (error,
          "the input is %s, but it must be ci4, ci8, ci16, cf32, i8, i16 or "
          "f32; put arrayconvert format=%s before this element",
          xc_format_name (format),
          xc_format_is_complex (format) ? "cf32" : "f32");
}

/* Oversampled bands overlap, so a longer transform keeps only the middle of
 * each. */
static gboolean
choose_length (GstElement *element, gdouble width_hz, XcChannelizerSetup *setup,
    GError **error)
{
  const gboolean is_complex = xc_format_is_complex (setup->input_format);
  const gdouble filled_hz = (is_complex ? 1 : 0.5) / setup->sample_period_s;
  const gdouble ratio = filled_hz / fabs (width_hz);
  const gdouble length = ratio * (gdouble) setup->n_channels;

  setup->length = (is_complex ? 1 : 2) * setup->n_channels;
  setup->first_bin = is_complex ? -(gint64) (setup->n_channels / 2) : 0;
  if (setup->length == 1 || isnan (ratio) || fabs (ratio - 1) <= RATE_TOLERANCE)
    return TRUE;
  if (!is_complex || ratio < 1) {
    GST_ELEMENT_WARNING (element, STREAM, FORMAT,
        ("the input's channels are %g Hz wide, but its samples span %g Hz; the "
         "output's frequencies follow the width",
            fabs (width_hz), filled_hz),
        (NULL));
    return TRUE;
  }
  if (ratio > MAX_OVERSAMPLING)
    return GST_XCORR_BAD_FORMAT (error,
        "the input's channels are %g Hz wide, but its samples span %g Hz, over "
        "%d times that; check the units of its channel width and sample period",
        fabs (width_hz), filled_hz, MAX_OVERSAMPLING);
  if (length > 2 * MAX_CHANNELS ||
      fabs (round (length) / length - 1) > RATE_TOLERANCE)
    return GST_XCORR_BAD_SETTINGS (error,
        "the input is oversampled by %g, so channels=%zu needs a transform of "
        "%g points; choose channels that make this a whole number up to %d",
        ratio, setup->n_channels, length, 2 * MAX_CHANNELS);
  setup->length = (gsize) round (length);
  return TRUE;
}

static void
describe_band (
    gdouble width_hz, XcChannelizerSetup *setup, GstXcorrInfo *output)
{
  /* A real band starts at its edge. */
  const gdouble first = xc_format_is_complex (setup->input_format)
      ? (gdouble) setup->first_bin
      : -0.5 * (gdouble) setup->n_channels;

  setup->channel_width_hz = width_hz / (gdouble) setup->n_channels;
  setup->frequency_hz =
      gst_xcorr_info_get_number (output, GST_XCORR_FREQUENCY_HZ, NAN) +
      (first != 0 ? first * setup->channel_width_hz : 0);
  gst_xcorr_info_remove_field (output, GST_XCORR_FREQUENCY_HZ);
  if (!isnan (setup->frequency_hz))
    gst_xcorr_info_set_number (
        output, GST_XCORR_FREQUENCY_HZ, setup->frequency_hz);
  if (!isnan (width_hz))
    gst_xcorr_info_set_number (
        output, GST_XCORR_CHANNEL_WIDTH_HZ, setup->channel_width_hz);
}

/* Windows start at multiples of the length from the epoch. Moving the epoch
 * puts the middle of each spectrum at that of its window. */
static void
describe_times (const XcChannelizerSetup *setup, GstXcorrInfo *output)
{
  const gdouble period_s = (gdouble) setup->length * setup->sample_period_s;
  const guint64 first =
      (guint64) gst_xcorr_info_get_integer (output, GST_XCORR_FIRST_SAMPLE, 0);
  const gdouble seconds =
      gst_xcorr_info_get_number (output, GST_XCORR_EPOCH_FRACTION_S, 0) +
      (gdouble) (setup->n_taps - 1) * period_s / 2;

  if (first > 0)
    gst_xcorr_info_set_integer (output, GST_XCORR_FIRST_SAMPLE,
        (gint64) XC_DIV_UP (first, setup->length));
  if (isnan (period_s))
    return;
  gst_xcorr_info_set_number (output, GST_XCORR_SAMPLE_PERIOD_S, period_s);
  if (!gst_xcorr_info_has_field (output, GST_XCORR_EPOCH_S))
    return;
  gst_xcorr_info_set_integer (output, GST_XCORR_EPOCH_S,
      gst_xcorr_info_get_integer (output, GST_XCORR_EPOCH_S, 0) +
          (gint64) floor (seconds));
  gst_xcorr_info_set_number (
      output, GST_XCORR_EPOCH_FRACTION_S, seconds - floor (seconds));
}

gboolean
xcorr_channelizer_describe (GstElement *element,
    const XcorrChannelizerSettings *settings, const GstXcorrInfo *input,
    XcChannelizerSetup *setup, GstXcorrInfo *output, GError **error)
{
  const gint valid = gst_xcorr_info_find_plane (input, "valid");
  const XcFormat format = input->planes[0].format;

  if (!gst_xcorr_voltage_info_check (input, error) ||
      !check_format (format, error))
    return FALSE;

  *setup = (XcChannelizerSetup){ .input_format = format,
    .output_format = (XcFormat) settings->format,
    .n_antennas = input->axes[GST_XCORR_VOLTAGE_ANT].size,
    .n_bands = input->axes[GST_XCORR_VOLTAGE_CHAN].size,
    .n_pols = input->axes[GST_XCORR_VOLTAGE_POL].size,
    .n_channels = settings->channels,
    .scale = settings->scale,
    .sample_period_s =
        gst_xcorr_info_get_number (input, GST_XCORR_SAMPLE_PERIOD_S, NAN) };
  if (valid >= 0)
    setup->n_mask_bands = input->planes[valid].rank == 3 ? setup->n_bands : 1;

  guint64 n_channels = 0;
  if (setup->n_antennas == 0 || setup->n_bands == 0 ||
      !g_uint64_checked_mul (&n_channels, setup->n_bands, setup->n_channels))
    return GST_XCORR_BAD_FORMAT (error,
        "the input has %zu antennas and %zu channels, but both must be bounded",
        setup->n_antennas, setup->n_bands);

  const gdouble width_hz =
      gst_xcorr_info_get_number (input, GST_XCORR_CHANNEL_WIDTH_HZ,
          (xc_format_is_complex (format) ? 1 : 0.5) / setup->sample_period_s);
  if (!choose_length (element, width_hz, setup, error) ||
      !gst_xcorr_voltage_info_init (output, setup->output_format,
          setup->n_antennas, n_channels, setup->n_pols, error))
    return FALSE;
  setup->n_taps = setup->length == 1 ? 1 : settings->taps;
  for (guint i = 0; i < input->n_fields; i++)
    output->fields[output->n_fields++] = input->fields[i];
  describe_band (width_hz, setup, output);
  describe_times (setup, output);
  return gst_xcorr_info_check (output, error);
}

gboolean
xcorr_channelizer_check_gains (const GstXcorrInfo *gains,
    const GstXcorrInfo *output, gsize sizes[3], GError **error)
{
  const guint rank = gains->planes[0].rank;
  const gsize whole[] = { output->axes[GST_XCORR_VOLTAGE_ANT].size,
    output->axes[GST_XCORR_VOLTAGE_CHAN].size,
    output->axes[GST_XCORR_VOLTAGE_POL].size };
  g_autofree gchar *shape = gst_xcorr_info_describe (gains, 0);
  gboolean fits = rank <= 3;

  for (guint i = 0; i < 3; i++) {
    sizes[i] = i < rank ? gains->axes[i].size : 1;
    fits = fits && (sizes[i] == 1 || sizes[i] == whole[i]);
  }
  return fits ||
      GST_XCORR_BAD_FORMAT (error,
          "the gains are %s, but the output needs "
          "[ant=%zu][chan=%zu][pol=%zu]; any size may be 1, and the last axes "
          "may be left out",
          shape, whole[0], whole[1], whole[2]);
}
