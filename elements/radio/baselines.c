#include "elements/radio/baselines.h"

#include <string.h>

#include "plugin/content/voltage.h"
#include "plugin/error.h"

static gchar *
products_of (const GstXcorrInfo *input, GError **error)
{
  const guint64 n_pols = input->axes[GST_XCORR_VOLTAGE_POL].size;
  const gchar *feeds = gst_xcorr_info_get_text (
      input, GST_XCORR_FEEDS, n_pols == 2 ? "X:Y" : "X");
  const gchar first = g_ascii_toupper (feeds[0]);

  if (n_pols == 1 && g_ascii_isalpha (first) && feeds[1] == '\0')
    return g_strdup_printf ("%c%c", first, first);
  if (n_pols == 2 && strlen (feeds) == 3 && g_ascii_isalpha (first) &&
      feeds[1] == ':' && g_ascii_isalpha (feeds[2])) {
    const gchar second = g_ascii_toupper (feeds[2]);

    return g_strdup_printf ("%c%c:%c%c:%c%c:%c%c", first, first, first, second,
        second, first, second, second);
  }
  GST_XCORR_BAD_FORMAT (error,
      "feeds is '%s', but it must be one letter for each of the %u "
      "polarisations, such as %s",
      feeds, (guint) n_pols, n_pols == 2 ? "X:Y or R:L" : "X or R");
  return NULL;
}

/* Sampling an inverted band conjugates its voltages. */
static gint
sign_of (const GstXcorrInfo *input, gboolean conjugate_first)
{
  const gboolean is_inverted =
      gst_xcorr_info_get_number (input, GST_XCORR_CHANNEL_WIDTH_HZ, 1) < 0;

  return conjugate_first != is_inverted ? 1 : -1;
}

static gboolean
upload_positions (XcorrBaselines *baselines, XcContext *context, GError **error)
{
  const gsize n_inputs = baselines->rows.n_antennas;
  g_autofree gdouble *positions = gst_xcorr_observation_get_positions (
      baselines->observation, (guint) n_inputs, error);

  return positions != NULL &&
      xc_scratch_upload (context, &baselines->positions, positions,
          3 * n_inputs * sizeof *positions);
}

static void
carry_fields (const GstXcorrInfo *input, GstXcorrInfo *output)
{
  for (guint i = 0; i < input->n_fields; i++)
    if (!gst_xcorr_info_has_field (output, input->fields[i].name))
      output->fields[output->n_fields++] = input->fields[i];

  gst_xcorr_info_remove_field (output, GST_XCORR_FEEDS);
  gst_xcorr_info_remove_field (output, GST_XCORR_FIRST_SAMPLE);
  if (!gst_xcorr_info_has_field (output, GST_XCORR_SAMPLE_PERIOD_S)) {
    gst_xcorr_info_remove_field (output, GST_XCORR_EPOCH_S);
    gst_xcorr_info_remove_field (output, GST_XCORR_EPOCH_FRACTION_S);
  }
}

gboolean
xcorr_baselines_configure (XcorrBaselines *baselines, XcContext *context,
    const GstXcorrStream *input, gboolean conjugate_first, GstXcorrInfo *output,
    GError **error)
{
  const GstXcorrInfo *info = &input->info;
  const guint64 n_antennas = info->axes[GST_XCORR_VOLTAGE_ANT].size;
  g_autofree gchar *products = products_of (info, error);

  if (products == NULL)
    return FALSE;
  baselines->observation = gst_xcorr_observation_from_stream (input, error);
  if (baselines->observation == NULL)
    return FALSE;

  baselines->rows.n_antennas = n_antennas;
  baselines->epoch_s = gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0);
  baselines->epoch_fraction_s =
      gst_xcorr_info_get_number (info, GST_XCORR_EPOCH_FRACTION_S, 0);
  baselines->period_s =
      gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 1);

  const gboolean has_uvw = baselines->observation->antennas->len > 0 &&
      gst_xcorr_info_has_field (info, GST_XCORR_EPOCH_S) &&
      gst_xcorr_info_has_field (info, GST_XCORR_SAMPLE_PERIOD_S);
  if (!gst_xcorr_visibility_info_init (output,
          n_antennas * (n_antennas + 1) / 2,
          info->axes[GST_XCORR_VOLTAGE_CHAN].size, products,
          sign_of (info, conjugate_first), has_uvw, error))
    return FALSE;
  carry_fields (info, output);
  return !has_uvw || upload_positions (baselines, context, error);
}

void
xcorr_baselines_clear (XcorrBaselines *baselines, XcContext *context)
{
  g_clear_pointer (&baselines->observation, gst_xcorr_observation_free);
  xc_scratch_free (context, &baselines->positions);
}

gboolean
xcorr_baselines_set_span (
    XcorrBaselines *baselines, guint64 start, guint64 end, GError **error)
{
  XcBaselineRows *rows = &baselines->rows;

  rows->duration_value = (gdouble) (end - start) * baselines->period_s;
  rows->time_value =
      (gdouble) start * baselines->period_s + rows->duration_value / 2;
  return baselines->positions.data == NULL ||
      gst_xcorr_observation_uvw_rotation (baselines->observation,
          baselines->epoch_s, baselines->epoch_fraction_s + rows->time_value,
          rows->rotation, error);
}

gboolean
xcorr_baselines_fill (XcorrBaselines *baselines, XcContext *context,
    const GstXcorrVisibilities *visibilities)
{
  XcBaselineRows *rows = &baselines->rows;

  rows->positions = baselines->positions.data;
  rows->antennas = visibilities->antennas;
  rows->time = visibilities->time;
  rows->duration = visibilities->duration;
  rows->uvw = rows->positions != NULL ? visibilities->uvw : NULL;
  return xc_describe_baselines (context, rows);
}
