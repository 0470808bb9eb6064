#include "elements/radio/delay-model.h"

#include <math.h>

#include "elements/formats/text/number-names.h"
#include "elements/radio/phase-centre.h"
#include "plugin/content/voltage.h"
#include "plugin/error.h"

/* More than from the Moon. All samples within a delay are held in memory. */
#define LONGEST_DELAY_NS 2e9
/* The micro sign and the Greek mu look alike. */
#define OTHER_UNITS \
  "([mup]|\u00b5|\u03bc)?s(ec(ond)?s?)?|(milli|micro|pico)-?sec(ond)?s?|" \
  "m|met(re|er)s?|samples"
/* After a word that leads to a unit, or at the end of a line that says no more.
 */
#define REMARKS \
  "(in |[[(]|delays?[/_]|units?[\\h:=]++)(" OTHER_UNITS ")|" \
  "(?m:(^|delays?)[-#,;:=\\h]*+(?<![a-z])(" OTHER_UNITS ")(?=[.,;\\h]*$))"

static gboolean
need_field (const GstXcorrInfo *input, const gchar *name, GError **error)
{
  return gst_xcorr_info_has_field (input, name) ||
      GST_XCORR_BAD_FORMAT (error,
          "delays need the field %s, which the input lacks; add it with a caps "
          "filter before this element",
          name);
}

static gboolean
check_columns (const XcorrNumberRows *rows, const gchar *path, GError **error)
{
  const gchar *needed = "delays in nanoseconds";

  if (!xcorr_number_rows_forbid (
          rows, path, "(\\w*_)?(" OTHER_UNITS ")", needed, error) ||
      !xcorr_number_rows_forbid_remark (
          rows, path, REMARKS, "ns(ec)?|nanoseconds?", needed, error))
    return FALSE;
  if (rows->n_rows == 1)
    return TRUE;
  return xcorr_number_rows_check_commas (rows, path, error) &&
      (rows->n_columns == 1 || !rows->first_counts_rows ||
          GST_XCORR_BAD_SETTINGS (error,
              "column 1 of %s counts the rows, so it may number the antennas "
              "or hold delays; head it `ant`, or write its delays with decimal "
              "points",
              path));
}

static gdouble *
read_numbers (const gchar *text, gsize *count, GError **error)
{
  if (text[0] == '@') {
    g_autoptr (XcorrNumberRows) rows =
        xcorr_number_rows_read (text + 1, "ant\\w*|delays?(_\\w*)?", error);

    if (rows == NULL || !check_columns (rows, text + 1, error))
      return NULL;
    *count = rows->n_rows * rows->n_columns;
    return g_steal_pointer (&rows->numbers);
  }

  g_auto (GStrv) fields = g_strsplit (text, ",", -1);
  g_autofree gdouble *numbers = g_new0 (gdouble, g_strv_length (fields) + 1);
  for (*count = 0; fields[*count] != NULL; ++*count) {
    gchar *field = g_strstrip (fields[*count]), *end;

    numbers[*count] = g_ascii_strtod (field, &end);
    if (end == field || *end != '\0' || !isfinite (numbers[*count])) {
      GST_XCORR_BAD_SETTINGS (error,
          "delays-ns has '%s', but it must be numbers like 0,12.5,-3, or @FILE",
          field);
      return NULL;
    }
  }
  return g_steal_pointer (&numbers);
}

static gboolean
set_fixed (XcorrDelayModel *model, const gchar *text, const GstXcorrInfo *input,
    GError **error)
{
  const gsize n_antennas = input->axes[GST_XCORR_VOLTAGE_ANT].size;
  const gsize n_pols = input->axes[GST_XCORR_VOLTAGE_POL].size;
  gsize count = 0;
  g_autofree gdouble *numbers = read_numbers (text, &count, error);

  if (numbers == NULL)
    return FALSE;
  if (count != n_antennas && count != n_antennas * n_pols)
    return GST_XCORR_BAD_SETTINGS (error,
        "delays-ns has %zu numbers, but it needs one for each of the %zu "
        "antennas, or for each of their polarisations",
        count, n_antennas);
  for (gsize i = 0; i < count; i++)
    if (fabs (numbers[i]) > LONGEST_DELAY_NS)
      return GST_XCORR_BAD_SETTINGS (error,
          "delays-ns has %g, but a delay is at most %g ns either way; check "
          "the unit",
          numbers[i], LONGEST_DELAY_NS);
  model->fixed_s = g_new (gdouble, n_antennas * n_pols);
  for (gsize i = 0; i < n_antennas * n_pols; i++)
    model->fixed_s[i] = 1e-9 * numbers[count == n_antennas ? i / n_pols : i];
  return TRUE;
}

/* @n_samples after the start of the first. */
static XcInstant
instant_of (const GstXcorrObservation *observation, const GstXcorrInfo *info,
    gdouble n_samples)
{
  n_samples +=
      (gdouble) gst_xcorr_info_get_integer (info, GST_XCORR_FIRST_SAMPLE, 0);
  return gst_xcorr_observation_get_instant (observation,
      gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0),
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0) +
          n_samples *
              gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 0));
}

static XcDirection
centre_of (const GstXcorrObservation *observation)
{
  return (XcDirection){ observation->phase_centre_ra,
    observation->phase_centre_dec };
}

static gboolean
set_tracking (XcorrDelayModel *model, const XcorrChannelizerSettings *settings,
    const GstXcorrInfo *input, GstXcorrStream *output, GError **error)
{
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (output, error);
  XcTracking *tracking = &model->tracking;

  if (observation == NULL || !need_field (input, GST_XCORR_EPOCH_S, error))
    return FALSE;
  if (observation->antennas->len == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "tracking needs the antennas' positions, which the input lacks; set "
        "telescope=FILE on the source");

  tracking->site = gst_xcorr_observation_get_site (observation);
  tracking->middle = instant_of (observation, &output->info, 0.5);
  tracking->n_centres =
      settings->input_phased && observation->has_phase_centre ? 2 : 1;
  tracking->centres[1] = centre_of (observation);
  if (!xcorr_set_phase_centre_at (observation, settings->phase_centre,
          instant_of (observation, input, 0), error))
    return FALSE;
  if (!observation->has_phase_centre)
    return GST_XCORR_BAD_SETTINGS (error,
        "input-phased is false, but the input names no phase centre to track; "
        "set phase-centre");
  tracking->centres[0] = centre_of (observation);
  gst_xcorr_observation_to_stream (observation, output);
  model->positions = gst_xcorr_observation_get_positions (
      observation, (guint) input->axes[GST_XCORR_VOLTAGE_ANT].size, error);
  return model->positions != NULL;
}

gboolean
xcorr_delay_model_init (XcorrDelayModel *model,
    const XcorrChannelizerSettings *settings, const GstXcorrInfo *input,
    GstXcorrStream *output, GError **error)
{
  const gboolean tracks =
      settings->phase_centre != NULL || !settings->input_phased;

  if (!tracks && settings->delays_ns == NULL)
    return TRUE;
  return need_field (input, GST_XCORR_FREQUENCY_HZ, error) &&
      need_field (input, GST_XCORR_SAMPLE_PERIOD_S, error) &&
      (settings->delays_ns == NULL ||
          set_fixed (model, settings->delays_ns, input, error)) &&
      (!tracks || set_tracking (model, settings, input, output, error));
}

void
xcorr_delay_model_clear (XcorrDelayModel *model)
{
  g_clear_pointer (&model->fixed_s, g_free);
  g_clear_pointer (&model->positions, g_free);
}
