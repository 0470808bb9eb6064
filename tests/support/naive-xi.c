#include "tests/support/naive-xi.h"

#include <math.h>

#include "tests/support/suite.h"

#define CLUMP_SIZE 6

GArray *
naive_write_cube (const gchar *path, guint seed, guint count, guint n_regions)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GString) text =
      g_string_new (n_regions > 0 ? "x y z w region\n" : "x y z w\n");
  GArray *points = g_array_new (FALSE, TRUE, sizeof (NaivePoint));
  NaivePoint point = { 0 };

  for (guint i = 0; i < count; i++) {
    for (guint axis = 0; axis < 3; axis++) {
      const gdouble step = i % 2 == 0 ? NAIVE_CUBE_SIDE : CLUMP_SIZE;

      point.position[axis] =
          fmod (point.position[axis] + step * g_rand_double (random),
              NAIVE_CUBE_SIDE);
      g_string_append_printf (text, "%.17g ", point.position[axis]);
    }
    point.weight = g_rand_double_range (random, 0.5, 2);
    point.region = (guint) (point.position[0] / NAIVE_CUBE_SIDE * n_regions);
    g_string_append_printf (text, "%.17g", point.weight);
    if (n_regions > 0)
      g_string_append_printf (text, " %u", 10 * (point.region + 1));
    g_string_append_c (text, '\n');
    g_array_append_val (points, point);
  }
  test_write_file (path, text->str, (gssize) text->len);
  return points;
}

static GArray *
subset (const GArray *points, guint first, guint step)
{
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (NaivePoint));

  for (guint i = first; i < points->len; i += step)
    g_array_append_val (chosen, g_array_index (points, NaivePoint, i));
  return chosen;
}

static gdouble *
kept_weights (const NaivePairSetup *setup, const GArray *first,
    const GArray *second, guint n_splits, gdouble alpha, gsize *n_bins)
{
  gdouble *kept = NULL;

  for (guint split = 0; split < n_splits; split++) {
    g_autoptr (GArray) a = subset (first, split, n_splits);
    g_autoptr (GArray) b = subset (second, split, n_splits);
    g_autoptr (NaivePairCounts) counts =
        naive_count_pairs (setup, (NaivePoint *) a->data, a->len,
            first != second ? (NaivePoint *) b->data : NULL, b->len);
    const gsize n = *n_bins = counts->n_bins;
    const gdouble *sums = counts->weight_sums;

    if (kept == NULL)
      kept = g_new0 (gdouble, (1 + setup->n_regions) * n);
    for (gsize i = 0; i < (1 + setup->n_regions) * n; i++)
      kept[i] += sums[i % n] -
          (i < n ? 0 : sums[i] + alpha * sums[i + setup->n_regions * n]);
  }
  return kept;
}

gdouble *
naive_pair_shares (const NaivePairSetup *setup, const GArray *first,
    const GArray *second, guint n_splits, gdouble alpha)
{
  static const gdouble everything[] = { 0, 1e30 };
  const NaivePairSetup one_bin = { .mode = "r",
    .n_binnings = 1,
    .edges = { everything },
    .n_bins = { 1 },
    .n_regions = setup->n_regions };
  gsize n_bins = 0;
  g_autofree gdouble *norms =
      kept_weights (&one_bin, first, second, n_splits, alpha, &n_bins);
  gdouble *shares =
      kept_weights (setup, first, second, n_splits, alpha, &n_bins);

  for (gsize i = 0; i < (1 + setup->n_regions) * n_bins; i++)
    shares[i] /= norms[i / n_bins];
  return shares;
}

void
naive_assert_plane (
    const TestRun *run, const gchar *name, const gdouble *expected, gsize count)
{
  g_autoptr (GBytes) bytes = test_run_plane (run, name);
  const gdouble *actual = g_bytes_get_data (bytes, NULL);
  gdouble largest = 0;

  fail_unless_equals_uint64 (g_bytes_get_size (bytes), count * sizeof *actual);
  for (gsize i = 0; i < count; i++)
    largest = fmax (largest, fabs (expected[i]));
  fail_unless (largest > 0 && isfinite (largest), "%s is no test", name);
  for (gsize i = 0; i < count; i++)
    if (isnan (expected[i])
            ? !isnan (actual[i])
            : !(fabs (actual[i] - expected[i]) <= 1e-9 * largest))
      fail ("%s has %.17g at %u, not %.17g", name, actual[i], (guint) i,
          expected[i]);
}

void
naive_assert_jackknife (const TestRun *run, const gchar *name,
    const gchar *errors, const gdouble *realisations, guint n_regions,
    gsize count)
{
  g_autofree gchar *of_realisations = g_strconcat (name, "_jackknife", NULL);
  g_autofree gchar *of_covariance = g_strconcat (name, "_cov", NULL);
  g_autofree gdouble *covariance = g_new0 (gdouble, count * count);
  g_autofree gdouble *deviations = g_new (gdouble, count);

  /* From the differences between realisations, so that no mean is needed. */
  for (guint k = 0; k < n_regions; k++)
    for (guint m = 0; m < k; m++) {
      const gdouble *a = realisations + k * count;
      const gdouble *b = realisations + m * count;

      for (gsize i = 0; i < count * count; i++)
        covariance[i] += (a[i / count] - b[i / count]) *
            (a[i % count] - b[i % count]) * (n_regions - 1) / n_regions /
            n_regions;
    }
  for (gsize i = 0; i < count; i++)
    deviations[i] = sqrt (covariance[i * count + i]);

  naive_assert_plane (run, of_realisations, realisations, n_regions * count);
  naive_assert_plane (run, of_covariance, covariance, count * count);
  if (errors != NULL)
    naive_assert_plane (run, errors, deviations, count);
}
