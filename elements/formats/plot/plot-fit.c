/* Chooses the scales of a plot. */
#include <math.h>

#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"
#include "elements/formats/plot/plot.h"

/* Values want logarithms if the largest is this many times a small one. */
#define WIDE_RATIO 50
#define MARGIN 0.05
/* The quartile is that of about this many values at most. */
#define N_SAMPLES 100000

static const gchar *const scale_names[] = { "x", "y", "color" };

typedef struct {
  gsize n_positive, n_negative, n_zero;
  gdouble largest, lower_quartile; /* of the sizes that are not 0 */
} Census;

/* An end that is left out is NaN. */
static gboolean
parse_range (const XcorrPlotSettings *settings, guint which, gdouble ends[2],
    GError **error)
{
  const gchar *text = settings->scales[which].range;
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : ":", ":", -1);
  gboolean is_good = g_strv_length (words) == 2;

  ends[0] = ends[1] = NAN;
  for (guint i = 0; is_good && i < 2; i++)
    if (words[i][0] != '\0') {
      const XcorrNoData number = xcorr_no_data_parse (words[i]);

      ends[i] = number.value;
      is_good = number.is_set && isfinite (number.value);
    }
  if (!is_good || ends[0] >= ends[1])
    return xcorr_file_fail (error,
        "%s-range=%s is not LOW:HIGH, two rising numbers of which either may "
        "be left out",
        scale_names[which], text);
  if (settings->scales[which].kind == XCORR_SCALE_LOG &&
      (ends[0] <= 0 || ends[1] <= 0))
    return xcorr_file_fail (error,
        "%s-range=%s must be positive with %s-scale=log; symlog takes any "
        "numbers",
        scale_names[which], text, scale_names[which]);
  return TRUE;
}

gboolean
xcorr_plot_check_ranges (const XcorrPlotSettings *settings, GError **error)
{
  gdouble ends[2];

  for (guint i = 0; i < XCORR_PLOT_N_SCALES; i++)
    if (!parse_range (settings, i, ends, error))
      return FALSE;
  return TRUE;
}

static void
include (XcorrScale *scale, gdouble value)
{
  if (isfinite (value) && (value > 0 || scale->kind != XCORR_SCALE_LOG)) {
    scale->low = MIN (scale->low, value);
    scale->high = MAX (scale->high, value);
  }
}

/* Takes the kind of the settings, or else @kind, and empties the range. */
static XcorrScale *
start_scale (XcorrPlot *plot, guint which, XcorrScaleKind kind)
{
  const XcorrScaleSettings *wanted = &plot->settings->scales[which];
  XcorrScale *scale = &plot->scales[which];
  gdouble ends[2];

  parse_range (plot->settings, which, ends, NULL);
  if (kind == XCORR_SCALE_LOG && (ends[0] <= 0 || ends[1] <= 0))
    kind = XCORR_SCALE_LINEAR;
  scale->kind =
      wanted->kind != XCORR_SCALE_AUTO ? (XcorrScaleKind) wanted->kind : kind;
  scale->low = INFINITY;
  scale->high = -INFINITY;
  if (wanted->label != NULL) {
    g_free (scale->label);
    scale->label = g_strdup (wanted->label);
  }
  return scale;
}

static gboolean
finish_scale (XcorrPlot *plot, guint which, gdouble margin, GError **error)
{
  XcorrScale *scale = &plot->scales[which];
  gdouble ends[2];

  if (!parse_range (plot->settings, which, ends, error))
    return FALSE;
  if (scale->low > scale->high)
    scale->low = scale->high = scale->kind == XCORR_SCALE_LOG ? 1 : 0;
  xcorr_scale_widen (scale, margin);
  scale->low = isnan (ends[0]) ? scale->low : ends[0];
  scale->high = isnan (ends[1]) ? scale->high : ends[1];
  if (scale->low >= scale->high)
    return xcorr_file_fail (error,
        "%s-range=%s leaves out all of the data; give both ends, or another "
        "one",
        scale_names[which], plot->settings->scales[which].range);
  xcorr_scale_widen (scale, 0);
  return TRUE;
}

static gdouble
knee_for (gdouble size)
{
  return size > 0 ? pow (10, CLAMP (ceil (log10 (size)), -290, 290)) : 1;
}

static gboolean
fit_bins (
    XcorrPlot *plot, guint which, const XcorrPlotBins *bins, GError **error)
{
  XcorrScale *scale = start_scale (
      plot, which, bins->is_log ? XCORR_SCALE_LOG : XCORR_SCALE_LINEAR);
  gdouble narrowest = INFINITY;
  gsize n_hidden = 0;

  scale->is_counting = !bins->has_edges;
  scale->is_reversed = which == XCORR_PLOT_Y && !bins->has_edges;
  for (gsize i = 0; i < bins->count; i++) {
    const gdouble center = xcorr_plot_bin_center (bins, i);

    /* So that a bin which starts at 0 has some room on a logarithmic axis. */
    include (scale,
        scale->kind == XCORR_SCALE_LOG && bins->lows[i] <= 0 ? center / 2
                                                             : bins->lows[i]);
    include (scale, bins->highs[i]);
    narrowest = MIN (narrowest, bins->highs[i] - bins->lows[i]);
    n_hidden += scale->kind == XCORR_SCALE_LOG && center <= 0;
  }
  scale->knee = knee_for (narrowest);
  if (n_hidden > 0)
    xcorr_plot_warn (plot,
        "%s-scale=log leaves out the bins at or below 0 (%" G_GSIZE_FORMAT
        " of them)",
        scale_names[which], n_hidden);
  return finish_scale (plot, which, 0, error);
}

static gboolean
is_in_view (const XcorrScale *scale, const XcorrPlotBins *bins, gsize index)
{
  return bins->highs[index] > scale->low && bins->lows[index] < scale->high;
}

typedef void Visit (gdouble value, gdouble error, gpointer data);

static void
visit_values (const XcorrPlot *plot, Visit *visit, gpointer data)
{
  for (guint i = 0; i < plot->series->len; i++) {
    const XcorrPlotSeries *series =
        &g_array_index (plot->series, XcorrPlotSeries, i);

    for (gsize j = 0; j < plot->x.count * plot->y.count; j++)
      if (isfinite (series->values[j]) &&
          is_in_view (
              &plot->scales[XCORR_PLOT_X], &plot->x, j % plot->x.count) &&
          (!plot->is_map ||
              is_in_view (
                  &plot->scales[XCORR_PLOT_Y], &plot->y, j / plot->x.count)))
        visit (series->values[j],
            series->errors != NULL ? fabs (series->errors[j]) : 0, data);
  }
}

typedef struct {
  Census census;
  GArray *sizes;
  gsize stride;
} Counter;

static void
count_value (gdouble value, gdouble error, gpointer data)
{
  Counter *counter = data;
  Census *census = &counter->census;
  const gdouble size = fabs (value);

  if (size > 0 &&
      (census->n_positive + census->n_negative) % counter->stride == 0)
    g_array_append_val (counter->sizes, size);
  census->n_positive += value > 0;
  census->n_negative += value < 0;
  census->n_zero += value == 0;
  census->largest = MAX (census->largest, size);
}

static gint
compare_numbers (gconstpointer a, gconstpointer b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

static Census
take_census (const XcorrPlot *plot)
{
  g_autoptr (GArray) sizes = g_array_new (FALSE, FALSE, sizeof (gdouble));
  Counter counter = { .sizes = sizes,
    .stride =
        (plot->series->len * plot->x.count * plot->y.count / N_SAMPLES) | 1 };

  visit_values (plot, count_value, &counter);
  if (sizes->len > 0) {
    g_array_sort (sizes, compare_numbers);
    counter.census.lower_quartile =
        g_array_index (sizes, gdouble, sizes->len / 4);
  }
  return counter.census;
}

static void
include_value (gdouble value, gdouble error, gpointer data)
{
  XcorrScale *scale = data;

  if (scale->kind == XCORR_SCALE_LOG)
    value = fabs (value);
  include (scale, value);
  include (scale, value + error);
  /* A bar that reaches almost to 0 would take any number of decades. */
  if (scale->kind != XCORR_SCALE_LOG || value - error > value / 10)
    include (scale, value - error);
}

static XcorrScaleKind
kind_for_values (const Census *census)
{
  if (census->largest <= WIDE_RATIO * census->lower_quartile)
    return XCORR_SCALE_LINEAR;
  return census->n_negative * 3 <= census->n_positive ? XCORR_SCALE_LOG
                                                      : XCORR_SCALE_SYMLOG;
}

static gboolean
fit_values (XcorrPlot *plot, GError **error)
{
  const guint which = plot->is_map ? XCORR_PLOT_COLOR : XCORR_PLOT_Y;
  const Census census = take_census (plot);
  XcorrScale *scale = start_scale (plot, which, kind_for_values (&census));

  /* A map has no marks for a sign or for 0. */
  if (plot->is_map && scale->kind == XCORR_SCALE_LOG &&
      census.n_negative + census.n_zero > 0)
    scale->kind = XCORR_SCALE_SYMLOG;
  scale->knee = knee_for (census.n_negative > 0 ? census.lower_quartile
                                                : census.lower_quartile / 100);
  visit_values (plot, include_value, scale);
  if (census.n_positive + census.n_negative + census.n_zero == 0)
    xcorr_plot_warn (plot, "no value in view is finite, so the plot is empty");
  return finish_scale (plot, which, plot->is_map ? 0 : MARGIN, error);
}

gboolean
xcorr_plot_fit (XcorrPlot *plot, GError **error)
{
  return fit_bins (plot, XCORR_PLOT_X, &plot->x, error) &&
      (!plot->is_map || fit_bins (plot, XCORR_PLOT_Y, &plot->y, error)) &&
      fit_values (plot, error);
}
