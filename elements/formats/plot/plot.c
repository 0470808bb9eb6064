#include <math.h>
#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"
#include "elements/formats/plot/plot-choice.h"

#define MAX_NUMBERS (1 << 25)
#define MAX_MAPS 16

void
xcorr_plot_free (XcorrPlot *plot)
{
  for (guint i = 0; i < plot->series->len; i++) {
    XcorrPlotSeries *series = &g_array_index (plot->series, XcorrPlotSeries, i);

    g_free (series->label);
    g_free (series->values);
    g_free (series->errors);
  }
  for (guint i = 0; i < XCORR_PLOT_N_SCALES; i++)
    g_free (plot->scales[i].label);
  g_free (plot->x.lows);
  g_free (plot->y.lows);
  g_array_unref (plot->series);
  g_string_free (plot->warning, TRUE);
  g_free (plot);
}

void
xcorr_plot_warn (XcorrPlot *plot, const gchar *format, ...)
{
  va_list arguments;

  if (plot->warning->len > 0)
    g_string_append (plot->warning, "; ");
  va_start (arguments, format);
  g_string_append_vprintf (plot->warning, format, arguments);
  va_end (arguments);
}

gdouble
xcorr_plot_bin_center (const XcorrPlotBins *bins, gsize index)
{
  return bins->is_log ? sqrt (bins->lows[index]) * sqrt (bins->highs[index])
                      : bins->lows[index] / 2 + bins->highs[index] / 2;
}

static gdouble
number_at (const XcorrResultPlane *plane, guint64 index)
{
  gdouble value;

  xcorr_numbers_widen (plane->format,
      (const guint8 *) plane->data + index * xc_format_size (plane->format), 1,
      &value);
  return value;
}

static gsize
size_of (const XcorrResult *result, gint axis)
{
  return axis >= 0 ? result->axes[axis].size : 1;
}

static gboolean
are_logarithmic (const XcorrPlotBins *bins)
{
  gdouble least[] = { INFINITY, INFINITY };
  gdouble most[] = { 0, 0 };

  if (bins->lows[0] <= 0 || bins->highs[bins->count - 1] < 3 * bins->lows[0])
    return FALSE;
  for (gsize i = 0; i < bins->count; i++) {
    const gdouble widths[] = { bins->highs[i] - bins->lows[i],
      log (bins->highs[i] / bins->lows[i]) };

    for (guint j = 0; j < 2; j++) {
      least[j] = MIN (least[j], widths[j]);
      most[j] = MAX (most[j], widths[j]);
    }
  }
  return most[1] / least[1] < most[0] / least[0];
}

static gboolean
read_edges (const XcorrResult *result, const XcorrResultPlane *const *edges,
    XcorrPlotBins *bins, GError **error)
{
  for (gsize i = 0; i < xcorr_result_count (result, &edges[0]->axes); i++) {
    const gdouble low = number_at (edges[0], i);
    const gdouble high = number_at (edges[1], i);
    const gsize bin = i % bins->count;

    if (!isfinite (low) || !isfinite (high) || low >= high ||
        (bin > 0 && low < bins->lows[bin - 1]))
      return xcorr_file_fail (error,
          "bin %" G_GSIZE_FORMAT
          " of '%s' and '%s' cannot be drawn: edges must be finite and rise",
          bin, edges[0]->name, edges[1]->name);
    if (i > bin && (low != bins->lows[bin] || high != bins->highs[bin]))
      return xcorr_file_fail (error,
          "the edges '%s' differ between the arrays, but a plot has one set of "
          "bins",
          edges[0]->name);
    bins->lows[bin] = low;
    bins->highs[bin] = high;
  }
  bins->is_log = are_logarithmic (bins);
  return TRUE;
}

static const XcorrResultPlane *
find_numbers (const XcorrResult *result, gint axis)
{
  const XcorrResultPlane *plane = axis >= 0
      ? xcorr_result_find_plane (result, result->axes[axis].name)
      : NULL;

  if (plane == NULL || xcorr_result_only_axis (result, plane) != axis ||
      !xc_format_is_integer (plane->format) ||
      !xcorr_result_check_plane (plane, NULL))
    return NULL;
  for (gsize i = 0; i < size_of (result, axis); i++)
    if (number_at (plane, i) != (gdouble) i)
      return plane;
  return NULL;
}

/* @bins->lows is to be freed, even after a failure. */
static gboolean
read_bins (
    const XcorrResult *result, gint axis, XcorrPlotBins *bins, GError **error)
{
  const XcorrResultPlane *edges[2];

  bins->count = size_of (result, axis);
  bins->lows = g_new0 (gdouble, 2 * bins->count);
  bins->highs = bins->lows + bins->count;
  bins->caption.label = axis >= 0 ? result->axes[axis].name : "";
  bins->has_edges = xcorr_plot_find_edges (result, axis, edges);
  if (bins->has_edges) {
    if (edges[0]->caption.label != edges[0]->name)
      bins->caption.label = edges[0]->caption.label;
    bins->caption.unit = edges[0]->caption.unit;
    return read_edges (result, edges, bins, error);
  }
  bins->numbers = find_numbers (result, axis);
  for (gsize i = 0; i < bins->count; i++) {
    bins->lows[i] = (gdouble) i - 0.5;
    bins->highs[i] = (gdouble) i + 0.5;
  }
  return TRUE;
}

static gdouble *
gather (const XcorrPlot *plot, const XcorrPlotChoice *choice,
    const XcorrResultPlane *plane, gsize index)
{
  const guint64 x_step = xcorr_result_step (choice->result, plane, choice->x);
  const guint64 y_step = xcorr_result_step (choice->result, plane, choice->y);
  const guint64 start =
      index * xcorr_result_step (choice->result, plane, choice->series);
  gdouble *values = g_new (gdouble, plot->x.count * plot->y.count);

  for (gsize x = 0; x < plot->x.count; x++) {
    const gdouble factor =
        pow (xcorr_plot_bin_center (&plot->x, x), plot->settings->x_power);

    for (gsize y = 0; y < plot->y.count; y++)
      values[y * plot->x.count + x] =
          factor * number_at (plane, start + x * x_step + y * y_step);
  }
  return values;
}

static gchar *
name_bin (const XcorrPlotBins *bins, gsize index)
{
  gchar low[G_ASCII_DTOSTR_BUF_SIZE];
  gchar high[G_ASCII_DTOSTR_BUF_SIZE];

  if (!bins->has_edges)
    return g_strdup_printf ("%s = %.0f", bins->caption.label,
        bins->numbers != NULL ? number_at (bins->numbers, index)
                              : (gdouble) index);
  return g_strdup_printf ("%s ≤ %s < %s%s%s",
      g_ascii_formatd (low, sizeof low, "%.4g", bins->lows[index]),
      bins->caption.label,
      g_ascii_formatd (high, sizeof high, "%.4g", bins->highs[index]),
      bins->caption.unit != NULL ? " " : "",
      bins->caption.unit != NULL ? bins->caption.unit : "");
}

static void
add_series (XcorrPlot *plot, const XcorrPlotChoice *choice, guint column,
    const XcorrPlotBins *bins, gsize index)
{
  const XcorrResultPlane *plane = choice->planes[column];
  const XcorrResultPlane *errors =
      xcorr_plot_find_errors (choice->result, plane);
  const gchar *name = choice->n_planes > 1 ? plane->caption.label : NULL;
  XcorrPlotSeries series = { .color = column,
    .values = gather (plot, choice, plane, index) };

  if (plot->is_map && choice->series >= 0) {
    g_autofree gchar *bin = name_bin (bins, index);

    series.label =
        name != NULL ? g_strconcat (name, ", ", bin, NULL) : g_strdup (bin);
  } else if (index == 0) {
    series.label = g_strdup (name);
  }
  if (errors != NULL && !plot->is_map && !plot->is_bundle)
    series.errors = gather (plot, choice, errors, index);
  g_array_append_val (plot->series, series);
}

static gboolean
add_all_series (XcorrPlot *plot, const XcorrPlotChoice *choice, GError **error)
{
  XcorrPlotBins bins = { 0 };
  const gboolean is_good =
      read_bins (choice->result, choice->series, &bins, error);
  const gsize n_shown = plot->is_map
      ? MIN (bins.count, MAX (MAX_MAPS / choice->n_planes, 1))
      : bins.count;

  if (n_shown < bins.count)
    xcorr_plot_warn (plot,
        "the plot shows %" G_GSIZE_FORMAT " of the %" G_GSIZE_FORMAT
        " maps along '%s', evenly spaced",
        n_shown, bins.count, bins.caption.label);
  for (guint column = 0; is_good && column < choice->n_planes; column++)
    for (gsize i = 0; i < n_shown; i++)
      add_series (plot, choice, column, &bins,
          i * (bins.count - 1) / MAX (n_shown - 1, 1));
  g_free (bins.lows);
  return is_good;
}

static gchar *
with_unit (const gchar *label, const gchar *unit)
{
  return unit != NULL && unit[0] != '\0'
      ? g_strdup_printf ("%s [%s]", label, unit)
      : g_strdup (label);
}

static gchar *
label_axis (const XcorrPlotBins *bins)
{
  return bins->numbers != NULL
      ? g_strconcat ("index of ", bins->caption.label, NULL)
      : with_unit (bins->caption.label, bins->caption.unit);
}

/* Of values in @unit that are multiplied by x. */
static gchar *
combine_units (const XcorrPlot *plot, const gchar *unit)
{
  const gchar *of_x = plot->x.caption.unit;
  const gboolean is_same = g_strcmp0 (unit, of_x) == 0;
  const gdouble power = plot->settings->x_power + is_same;

  if (of_x == NULL || plot->settings->x_power == 0)
    return g_strdup (unit);
  if (power == 0)
    return NULL;

  g_autofree gchar *base = g_strdup_printf (
      power != 1 && strpbrk (of_x, "/ ") != NULL ? "(%s)" : "%s", of_x);
  g_autofree gchar *raised = xcorr_power_to_string (base, power);
  return g_strjoin (" ", raised, is_same ? NULL : unit, NULL);
}

static gchar *
label_values (const XcorrPlot *plot, const XcorrPlotChoice *choice)
{
  const gdouble power = plot->settings->x_power;
  g_autofree gchar *factor =
      xcorr_power_to_string (plot->x.caption.label, power);
  g_autoptr (GString) names = g_string_new (NULL);
  const gchar *unit = choice->planes[0]->caption.unit;

  for (guint i = 0; i < choice->n_planes; i++) {
    g_string_append_printf (
        names, "%s%s", i > 0 ? ", " : "", choice->planes[i]->caption.label);
    if (g_strcmp0 (unit, choice->planes[i]->caption.unit) != 0)
      unit = NULL;
  }

  g_autofree gchar *label = power == 0
      ? g_strdup (names->str)
      : g_strdup_printf (
            choice->n_planes > 1 ? "%s (%s)" : "%s %s", factor, names->str);
  g_autofree gchar *units = combine_units (plot, unit);
  return with_unit (label, units);
}

XcorrPlot *
xcorr_plot_new (const XcorrPlotSettings *settings, const XcorrResult *result,
    GError **error)
{
  XcorrPlotChoice choice;

  if (!xcorr_plot_choose (&choice, settings, result, error))
    return NULL;

  const guint64 count =
      xcorr_result_count (result, &choice.planes[0]->axes) * choice.n_planes;
  if (count > MAX_NUMBERS) {
    xcorr_file_fail (error,
        "the plot would have %" G_GUINT64_FORMAT
        " numbers, and at most %d are possible; for a large image use "
        "arraytovideo",
        count, MAX_NUMBERS);
    return NULL;
  }

  g_autoptr (XcorrPlot) plot = g_new0 (XcorrPlot, 1);
  plot->settings = settings;
  plot->is_map = choice.y >= 0;
  plot->is_bundle = !plot->is_map && choice.series >= 0;
  plot->series = g_array_new (FALSE, FALSE, sizeof (XcorrPlotSeries));
  plot->warning = g_string_new (NULL);
  if (!read_bins (result, choice.x, &plot->x, error) ||
      !read_bins (result, choice.y, &plot->y, error) ||
      !add_all_series (plot, &choice, error))
    return NULL;

  plot->scales[XCORR_PLOT_X].label = label_axis (&plot->x);
  if (plot->is_map)
    plot->scales[XCORR_PLOT_Y].label = label_axis (&plot->y);
  plot->scales[plot->is_map ? XCORR_PLOT_COLOR : XCORR_PLOT_Y].label =
      label_values (plot, &choice);
  return g_steal_pointer (&plot);
}
