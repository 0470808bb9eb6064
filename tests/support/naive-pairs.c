#include "tests/support/naive-pairs.h"

#include <math.h>

#include "tests/support/naive-sky.h"

#define PANELS_PER_E_FOLD 200

static gdouble
dot (const gdouble a[3], const gdouble b[3])
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static gdouble
cross_length (const gdouble a[3], const gdouble b[3])
{
  const gdouble cross[3] = { a[1] * b[2] - a[2] * b[1],
    a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0] };

  return sqrt (dot (cross, cross));
}

static void
measure_in_space (const NaivePairSetup *setup, const gdouble a[3],
    const gdouble b[3], gdouble values[3])
{
  gdouble step[3];
  gdouble sight[3] = { 0 };

  for (gint k = 0; k < 3; k++) {
    step[k] = b[k] - a[k];
    if (setup->box[k] > 0)
      step[k] -= setup->box[k] * round (step[k] / setup->box[k]);
  }
  values[0] = sqrt (dot (step, step));
  if (setup->n_binnings == 1)
    return;

  if (g_str_equal (setup->los, "midpoint"))
    for (gint k = 0; k < 3; k++)
      sight[k] = a[k] + b[k];
  else
    sight[setup->los[0] - 'x'] = 1;

  const gdouble length = sqrt (dot (sight, sight));
  const gdouble along = fabs (dot (step, sight)) / length;
  if (g_str_equal (setup->mode, "rp-pi")) {
    values[0] = cross_length (step, sight) / length;
    values[1] = along;
  } else {
    /* mu = 1 belongs to a bin that ends there. */
    values[1] = values[0] > 0 ? fmin (along / values[0], 1 - 0x1p-53) : 0;
  }
}

/* FALSE for a pair outside the aperture. */
static gboolean
measure_on_sky (const NaivePairSetup *setup, const NaivePoint *a,
    const NaivePoint *b, gdouble values[3])
{
  const gboolean is_radial = g_str_equal (setup->mode, "radial");
  const gdouble angle = atan2 (cross_length (a->position, b->position),
                            dot (a->position, b->position)) /
      TEST_DEGREE;

  values[0] = angle;
  values[is_radial ? 0 : 1] = fabs (a->redshift - b->redshift);
  values[is_radial ? 1 : 2] = (a->redshift + b->redshift) / 2;
  return !is_radial || angle < setup->aperture_deg;
}

/* -1 if there is none. */
static gssize
find_bin (const NaivePairSetup *setup, const gdouble values[3])
{
  gssize bin = 0;

  for (guint k = 0; k < MIN (setup->n_binnings, 3); k++) {
    const gdouble *edges = setup->edges[k];
    guint i = 0;

    if (values[k] < edges[0] || values[k] >= edges[setup->n_bins[k]])
      return -1;
    while (values[k] >= edges[i + 1])
      i++;
    bin = bin * setup->n_bins[k] + i;
  }
  return bin;
}

static void
add_to_layer (NaivePairCounts *counts, gsize layer, gssize bin, gdouble weight)
{
  counts->n_pairs[layer * counts->n_bins + (gsize) bin]++;
  counts->weight_sums[layer * counts->n_bins + (gsize) bin] += weight;
}

static void
add_pair (const NaivePairSetup *setup, gboolean is_angular, const NaivePoint *a,
    const NaivePoint *b, NaivePairCounts *counts)
{
  const gdouble weight = a->weight * b->weight;
  gdouble values[3] = { 0 };

  if (!is_angular)
    measure_in_space (setup, a->position, b->position, values);
  else if (!measure_on_sky (setup, a, b, values))
    return;

  const gssize bin = find_bin (setup, values);
  if (bin < 0)
    return;
  add_to_layer (counts, 0, bin, weight);
  if (setup->n_regions == 0)
    return;
  if (a->region == b->region) {
    add_to_layer (counts, 1 + a->region, bin, weight);
  } else {
    add_to_layer (counts, 1 + setup->n_regions + a->region, bin, weight);
    add_to_layer (counts, 1 + setup->n_regions + b->region, bin, weight);
  }
}

NaivePairCounts *
naive_count_pairs (const NaivePairSetup *setup, const NaivePoint *first,
    gsize n_first, const NaivePoint *second, gsize n_second)
{
  const gboolean is_angular = g_str_has_prefix (setup->mode, "theta") ||
      g_str_equal (setup->mode, "radial");
  const gsize n_layers = 1 + 2 * (gsize) setup->n_regions;
  NaivePairCounts *counts = g_new (NaivePairCounts, 1);

  counts->n_bins = 1;
  for (guint k = 0; k < setup->n_binnings; k++)
    counts->n_bins *= setup->n_bins[k];
  counts->n_pairs = g_new0 (guint64, n_layers * counts->n_bins);
  counts->weight_sums = g_new0 (gdouble, n_layers * counts->n_bins);

  for (gsize i = 0; i < n_first; i++)
    for (gsize j = 0; j < (second != NULL ? n_second : i); j++)
      add_pair (setup, is_angular, &first[i],
          second != NULL ? &second[j] : &first[j], counts);
  return counts;
}

void
naive_pair_counts_free (NaivePairCounts *counts)
{
  g_free (counts->n_pairs);
  g_free (counts->weight_sums);
  g_free (counts);
}

void
naive_sky_position (
    gdouble ra_deg, gdouble dec_deg, gdouble distance, gdouble position[3])
{
  position[0] =
      distance * cos (dec_deg * TEST_DEGREE) * cos (ra_deg * TEST_DEGREE);
  position[1] =
      distance * cos (dec_deg * TEST_DEGREE) * sin (ra_deg * TEST_DEGREE);
  position[2] = distance * sin (dec_deg * TEST_DEGREE);
}

/* Gauss's three-point rule, in equal panels of log (1 + z). */
gdouble
naive_comoving_distance (
    gdouble redshift, gdouble omega_m, gdouble omega_lambda, gdouble w)
{
  const gdouble range = log1p (redshift);
  const gint n_panels = 1 + (gint) (range * PANELS_PER_E_FOLD);
  long double sum = 0;

  for (gint panel = 0; panel < n_panels; panel++)
    for (gint node = -1; node <= 1; node++) {
      const gdouble x =
          exp (range * (panel + 0.5 + node * sqrt (0.15)) / n_panels);
      const gdouble squared_rate = omega_m * x * x * x +
          (1 - omega_m - omega_lambda) * x * x +
          omega_lambda * pow (x, 3 * (1 + w));

      sum += (node == 0 ? 8 : 5) * x / sqrt (squared_rate);
    }
  return (gdouble) (2997.92458L * sum * range / (18 * n_panels));
}
