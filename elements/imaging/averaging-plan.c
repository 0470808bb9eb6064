#include "elements/imaging/averaging-plan.h"

#include <stdlib.h>

#include "plugin/error.h"

#define EARTH_RADIANS_PER_S 7.292115e-5
/* So that a rounded dump time does not forbid a halving. */
#define TIME_SLACK 1e-6
#define MAX_ROWS G_MAXINT32

/* A fringe that turns by x radians within an average loses x^2 / 24. */
static guint32
count_parts (const XcorrAveraging *averaging, gdouble wavelengths)
{
  const gdouble radians_per_s = 2 * G_PI * EARTH_RADIANS_PER_S * wavelengths *
      averaging->field_radius_deg * XC_DEGREE;
  const gdouble longest_s = sqrt (24 * averaging->max_loss) / radians_per_s;
  guint32 count = 1;

  while (!(averaging->cadence_s / count <= longest_s) && count <= MAX_ROWS &&
      averaging->cadence_s / count / 2 >=
          averaging->shortest_s * (1 - TIME_SLACK))
    count *= 2;
  return count;
}

/* Positions come first, since a flagged row's uvw may be anything. */
static gdouble
length_of (
    const XcorrDumpPhasing *phasing, const gint32 *pair, const gdouble *uvw)
{
  gdouble vector[3];

  for (gsize i = 0; i < 3; i++)
    vector[i] = phasing->positions == NULL
        ? uvw[i]
        : phasing->positions[3 * (gsize) pair[1] + i] -
            phasing->positions[3 * (gsize) pair[0] + i];
  return sqrt (xc_dot3 (vector, vector));
}

static gint
compare (gconstpointer a, gconstpointer b)
{
  const guint64 first =
      xc_baseline_key (((const XcAveragedBaseline *) a)->antennas);
  const guint64 second =
      xc_baseline_key (((const XcAveragedBaseline *) b)->antennas);

  return (first > second) - (first < second);
}

static gboolean
number_rows (GArray *baselines, GError **error)
{
  XcAveragedBaseline *baseline = (XcAveragedBaseline *) baselines->data;
  guint64 n_rows = 0;

  for (guint i = 0; i < baselines->len; i++, baseline++) {
    if (i > 0 && compare (baseline - 1, baseline) == 0)
      return GST_XCORR_BAD_FORMAT (error,
          "inputs %d and %d have two rows in the first array, but each array "
          "must be one dump; average data only once",
          baseline->antennas[0], baseline->antennas[1]);
    baseline->first_row = (guint32) n_rows;
    n_rows += baseline->n_rows;
  }
  return n_rows <= MAX_ROWS ||
      GST_XCORR_BAD_SETTINGS (error,
          "a cadence would have %" G_GUINT64_FORMAT
          " rows, but the most is %d; lower cadence-s",
          n_rows, MAX_ROWS);
}

typedef struct {
  const XcorrAveraging *averaging;
  const XcorrDumpPhasing *phasing;
  gdouble highest_hz;
  GArray *baselines;
} Plan;

static void
add_baseline (Plan *plan, const gint32 *pair, const gdouble *uvw)
{
  const XcAveragedBaseline baseline = { { pair[0], pair[1] }, 0,
    count_parts (plan->averaging,
        length_of (plan->phasing, pair, uvw) * plan->highest_hz /
            XC_SPEED_OF_LIGHT) };

  g_array_append_val (plan->baselines, baseline);
}

/* Padding stands for baselines that only later dumps have, which may be any. */
static void
add_other_baselines (Plan *plan)
{
  const gsize n_known = plan->baselines->len;
  const gint32 n_inputs = (gint32) plan->phasing->n_inputs;
  const gdouble no_uvw[3] = { 0, 0, 0 };

  for (gint32 first = 0; first < n_inputs; first++)
    for (gint32 second = first; second < n_inputs; second++) {
      const XcAveragedBaseline key = { .antennas = { first, second } };

      if (bsearch (&key, plan->baselines->data, n_known, sizeof key, compare) ==
          NULL)
        add_baseline (plan, key.antennas, no_uvw);
    }
  g_array_sort (plan->baselines, compare);
}

GArray *
xcorr_averaging_plan (const XcorrAveraging *averaging, gdouble highest_hz,
    const XcorrDumpPhasing *phasing, XcContext *context,
    const XcVisibilities *dump, GError **error)
{
  const gsize n_rows = dump->n_rows;
  g_autofree gint32 *pairs = g_new (gint32, 2 * n_rows);
  g_autofree gdouble *durations = g_new (gdouble, n_rows);
  g_autofree gdouble *uvw = g_new (gdouble, 3 * n_rows);
  g_autoptr (GArray) baselines =
      g_array_new (FALSE, FALSE, sizeof (XcAveragedBaseline));
  Plan plan = { averaging, phasing, highest_hz, baselines };

  if (!xc_download (
          context, pairs, dump->antennas, 2 * n_rows * sizeof *pairs) ||
      !xc_download (
          context, durations, dump->duration, n_rows * sizeof *durations) ||
      (phasing->positions == NULL &&
          !xc_download (context, uvw, dump->uvw, 3 * n_rows * sizeof *uvw)))
    return NULL;

  for (gsize row = 0; row < n_rows; row++) {
    const gint32 *pair = &pairs[2 * row];

    if (phasing->positions != NULL &&
        MAX ((guint) pair[0], (guint) pair[1]) >= phasing->n_inputs) {
      GST_XCORR_BAD_FORMAT (error,
          "a row joins inputs %d and %d, but the array has only %u; set "
          "`telescope` to a file that lists them all",
          pair[0], pair[1], phasing->n_inputs);
      return NULL;
    }
    if (durations[row] != 0)
      add_baseline (&plan, pair, &uvw[3 * row]);
  }
  g_array_sort (baselines, compare);
  if (baselines->len < n_rows)
    add_other_baselines (&plan);
  return number_rows (baselines, error) ? g_steal_pointer (&baselines) : NULL;
}
