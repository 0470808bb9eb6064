#include "elements/imaging/calibration-report.h"

#include "plugin/content/sky-image.h"

#define MOST_NAMED_TILES 8

/* After the bits of the sources' states. */
enum {
  TROUBLE_JONES = XC_N_FIT_STATES,
  TROUBLE_GAINS,
};

typedef struct {
  GstElement *element;
  XcorrCalibrationLog *log;
  GstStructure *message;
} Report;

static void G_GNUC_PRINTF (3, 4)
    warn_once (const Report *report, guint trouble, const gchar *format, ...)
{
  va_list arguments;

  if (report->log->warned & 1U << trouble)
    return;
  report->log->warned |= 1U << trouble;
  va_start (arguments, format);
  g_autofree gchar *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  GST_ELEMENT_WARNING (report->element, STREAM, FAILED,
      ("in cadence %" G_GUINT64_FORMAT ", %s", report->log->n_cadences, text),
      ("later cases are only in the xcorr-calibration messages"));
}

static void
append_text (GValue *array, const gchar *text)
{
  GValue item = G_VALUE_INIT;

  g_value_take_string (
      g_value_init (&item, G_TYPE_STRING), g_utf8_make_valid (text, -1));
  gst_value_array_append_and_take_value (array, &item);
}

static void
append_number (GValue *array, gdouble number)
{
  GValue item = G_VALUE_INIT;

  g_value_set_double (g_value_init (&item, G_TYPE_DOUBLE), number);
  gst_value_array_append_and_take_value (array, &item);
}

static void
add_sources (const Report *report, const XcorrSolutionsLayout *layout,
    const XcSourceFit *fits)
{
  static const gchar *const names[] = { "sources", "states", "apparent-jy",
    "amplitudes", "east-arcsec", "north-arcsec" };
  static const gchar *const troubles[XC_N_FIT_STATES] = {
    [XC_FIT_SINGULAR] = "has a singular fit, and keeps its earlier offset; "
                        "check the flags, uv-min and uv-max",
    [XC_FIT_UNDETECTED] = "was not detected, and keeps its earlier offset; it "
                          "may be too faint, the data may need gains=true, or "
                          "its offset may need a lower uv-max",
    [XC_FIT_TOO_FAR] = "would pass max-offset-arcsec, and keeps its earlier "
                       "offset",
  };
  GValue arrays[G_N_ELEMENTS (names)] = { G_VALUE_INIT };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    g_value_init (&arrays[i], GST_TYPE_ARRAY);
  for (const XcSourceFit *fit = fits; fit != fits + layout->n_peeled; fit++) {
    const gchar *name = layout->source_names[fit->source];

    append_text (&arrays[0], name);
    append_text (&arrays[1], xc_fit_state_name (fit->state));
    append_number (&arrays[2], fit->apparent_jy);
    append_number (&arrays[3], fit->amplitude);
    append_number (&arrays[4], fit->offset[0] / GST_XCORR_ARCSEC);
    append_number (&arrays[5], fit->offset[1] / GST_XCORR_ARCSEC);
    if (troubles[fit->state] != NULL)
      warn_once (
          report, fit->state, "the source '%s' %s", name, troubles[fit->state]);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    gst_structure_take_value (report->message, names[i], &arrays[i]);
}

static void
add_dead_tiles (const Report *report, const XcorrSolutionsLayout *layout,
    const guint8 *tiles)
{
  g_autoptr (GString) list = g_string_new (NULL);
  GValue array = G_VALUE_INIT;
  gsize n_dead = 0;

  g_value_init (&array, GST_TYPE_ARRAY);
  for (gsize tile = 0; tile < layout->n_tiles; tile++) {
    if (tiles[tile] != XC_FIT_DEAD)
      continue;
    append_text (&array, layout->tile_names[tile]);
    if (n_dead++ < MOST_NAMED_TILES)
      g_string_append_printf (list, " %s", layout->tile_names[tile]);
  }
  gst_structure_take_value (report->message, "dead-tiles", &array);
  if (n_dead > 0)
    warn_once (report, XC_FIT_DEAD,
        "%zu of the tiles had no data or no gain, and were flagged:%s%s",
        n_dead, list->str, n_dead > MOST_NAMED_TILES ? " ..." : "");
}

/* Of the tiles that are there and alive. */
static guint64
count_failures (
    const guint8 *states, gsize n_bands, const guint8 *tiles, gsize n_tiles)
{
  guint64 count = 0;

  for (gsize band = 0; band < n_bands; band++)
    for (gsize tile = 0; tile < n_tiles; tile++) {
      const guint8 state = states[band * n_tiles + tile];

      count += tiles[tile] == XC_FIT_GOOD &&
          (state == XC_FIT_SINGULAR || state == XC_FIT_DEAD);
    }
  return count;
}

static gdouble
middle_wavelength (const XcorrSolutionsLayout *layout)
{
  const gdouble middle_hz =
      (layout->band_hz[0] + layout->band_hz[layout->n_bands - 1]) / 2;

  return XC_SPEED_OF_LIGHT / middle_hz;
}

void
xcorr_calibration_report (GstElement *element, XcorrCalibrationLog *log,
    const XcorrSolutionsLayout *layout, const XcorrSolutions *solutions,
    const XcCalibratorReport *found, gdouble seconds)
{
  const guint64 n_failed_gains = count_failures (solutions->gain_states,
      layout->n_gain_bands, found->tiles, layout->n_tiles);
  guint64 n_failed_jones = 0;

  for (gsize rank = 0; rank < layout->n_jones_sources; rank++)
    if (solutions->fits[rank].state != XC_FIT_UNDER_HORIZON)
      n_failed_jones += count_failures (
          solutions->jones_states + rank * layout->n_bands * layout->n_tiles,
          layout->n_bands, found->tiles, layout->n_tiles);

  const Report report = { element, log,
    gst_structure_new ("xcorr-calibration", "cadence", G_TYPE_UINT64,
        log->n_cadences, "unix-time", G_TYPE_DOUBLE, solutions->time,
        "wavelength-m", G_TYPE_DOUBLE, middle_wavelength (layout), "seconds",
        G_TYPE_DOUBLE, seconds, "rms-before", G_TYPE_DOUBLE, found->rms_before,
        "rms-after", G_TYPE_DOUBLE, found->rms_after, "under-horizon",
        G_TYPE_UINT64, (guint64) found->n_under_horizon, "failed-jones",
        G_TYPE_UINT64, n_failed_jones, "failed-gains", G_TYPE_UINT64,
        n_failed_gains, NULL) };
  add_dead_tiles (&report, layout, found->tiles);
  add_sources (&report, layout, solutions->fits);
  if (found->n_under_horizon > 0)
    warn_once (&report, XC_FIT_UNDER_HORIZON,
        "%zu of the %zu sources were under the horizon, and were left out",
        found->n_under_horizon, layout->n_sources);
  if (n_failed_jones > 0)
    warn_once (&report, TROUBLE_JONES,
        "%" G_GUINT64_FORMAT " Jones matrices were singular or had no data",
        n_failed_jones);
  if (n_failed_gains > 0)
    warn_once (&report, TROUBLE_GAINS,
        "%" G_GUINT64_FORMAT " gains were singular or had no data, and their "
        "visibilities were flagged",
        n_failed_gains);

  gst_element_post_message (
      element, gst_message_new_element (GST_OBJECT (element), report.message));
  log->n_cadences++;
}
