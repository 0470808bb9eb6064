/* Angles, distances and sums of a catalogue, against wider arithmetic. */
#include <math.h>
#include <omp.h>

#include "kernels/catalog/catalog.h"
#include "kernels/catalog/degrees.h"
#include "tests/support/naive-pairs.h"
#include "tests/support/suite.h"

/* Enough for several jobs on the CPU, and several rows a thread on a GPU. */
#define N_ROWS 300001
#define N_REGIONS 3

/* The angle is folded without rounding, so a zero keeps its precision. */
static long double
wide_sine (long double degrees)
{
  long double folded = remainderl (degrees, 360);

  if (fabsl (folded) > 90)
    folded = copysignl (180, folded) - folded;
  return sinl (folded * (M_PIl / 180));
}

static void
assert_within_an_ulp (gdouble actual, long double expected, gdouble degrees)
{
  const gdouble size = fabs ((gdouble) expected);

  if (!(fabsl (actual - expected) < nextafter (size, 2) - size))
    fail ("at %.17g degrees: %.17g, not %.20Lg", degrees, actual, expected);
}

GST_START_TEST (sines_and_cosines_are_within_an_ulp)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint i = 0; i < 50000; i++) {
    const gdouble degrees = 45.0 * g_rand_int_range (random, -9, 10) +
        ldexp (g_rand_double_range (random, -1, 1),
            i % 2 == 0 ? 6 : g_rand_int_range (random, -40, 70));
    gdouble sine, cosine;

    xc_sincos_degrees (degrees, &sine, &cosine);
    assert_within_an_ulp (sine, wide_sine (degrees), degrees);
    assert_within_an_ulp (
        cosine, wide_sine (90 - fabsl (remainderl (degrees, 360))), degrees);
  }
}
GST_END_TEST

GST_START_TEST (right_angles_are_exact)
{
  static const gdouble sines[] = { 0, 1, 0, -1 };

  for (gint quarters = -12; quarters <= 12; quarters++) {
    gdouble sine, cosine;

    xc_sincos_degrees (90.0 * quarters, &sine, &cosine);
    fail_unless (sine == sines[(quarters + 12) % 4] &&
        cosine == sines[(quarters + 13) % 4]);
  }
}
GST_END_TEST

static const XcCosmology cosmologies[] = { { 0.315, 0.685, -1 }, { 1, 0, -1 },
  { 0, 1, -1 }, { 0, 0, -1 }, { 0.3, 0.2, -0.5 }, { 2.5, 0.4, -1.8 },
  { 0.3, 1.5, -1 }, { 0.25, 0.75, 1.0 / 3 } };

GST_START_TEST (distances_equal_a_quadrature)
{
  const XcCosmology *cosmology = &cosmologies[__i__];
  g_autofree XcDistanceTable *table = g_new (XcDistanceTable, 1);

  xc_distance_table_make (cosmology, table);
  fail_unless (table->max_redshift == XC_DISTANCE_MAX_REDSHIFT);
  fail_unless (xc_comoving_distance (table, 0) == 0);
  for (gint i = 0; i <= 280; i++) {
    const gdouble redshift = pow (10, 5 - i / 20.0);
    const gdouble actual = xc_comoving_distance (table, redshift);
    const gdouble expected = naive_comoving_distance (
        redshift, cosmology->omega_m, cosmology->omega_lambda, cosmology->w);

    fail_unless (fabs (actual / expected - 1) < 1e-14,
        "at z = %g: %.17g, not %.17g", redshift, actual, expected);
  }
}
GST_END_TEST

/* E^2 = 2 - (1 + z)^2, whose integral is an arcsine. */
GST_START_TEST (distances_end_where_the_expansion_does)
{
  g_autofree XcDistanceTable *table = g_new (XcDistanceTable, 1);

  xc_distance_table_make (&(XcCosmology){ 0, 2, -1 }, table);
  fail_unless (
      table->max_redshift < G_SQRT2 - 1 && table->max_redshift > 0.414);
  fail_unless (fabs (xc_comoving_distance (table, 0.41) / 2997.92458 -
                   (asin (1.41 / G_SQRT2) - G_PI / 4)) < 1e-14);
}
GST_END_TEST

typedef struct {
  XcCatalogSummary summary;
  guint64 n_points[1 + N_REGIONS];
  gdouble weights[1 + N_REGIONS];
  gdouble squares[1 + N_REGIONS];
} Outcome;

/* @rows is [row][ra dec redshift weight]. */
static Outcome
digest (XcBackend backend, const gdouble *rows, const gint32 *regions)
{
  static const guint slots[] = { XC_COLUMN_RA, XC_COLUMN_DEC, XC_COLUMN_DEPTH,
    XC_COLUMN_WEIGHT };
  enum {
    ROWS,
    REGIONS,
    TABLE,
    WEIGHTS,
    WORK,
    N_SCRATCHES
  };
  g_autofree XcDistanceTable *table = g_new (XcDistanceTable, 1);
  XcScratch memory[N_SCRATCHES] = { { 0 } };
  Outcome outcome = { 0 };
  XcContext context;

  xc_distance_table_make (&cosmologies[0], table);
  fail_unless (xc_context_open (&context, backend, 0) &&
      xc_context_enter (&context) &&
      xc_scratch_upload (
          &context, &memory[ROWS], rows, sizeof *rows * 4 * N_ROWS) &&
      xc_scratch_upload (
          &context, &memory[REGIONS], regions, sizeof *regions * N_ROWS) &&
      xc_scratch_upload (&context, &memory[TABLE], table, sizeof *table) &&
      xc_scratch_reserve (&context, &memory[WEIGHTS], sizeof *rows * N_ROWS));

  XcCatalog catalog = {
    .count = N_ROWS, .is_on_sky = true, .distances = memory[TABLE].data
  };
  for (guint k = 0; k < 4; k++)
    catalog.columns[slots[k]] = (XcColumn){ (gdouble *) memory[ROWS].data + k,
      4, .least = -1e9, .most = 1e9, .divisor = 1 };
  catalog.columns[XC_COLUMN_WEIGHT].output = memory[WEIGHTS].data;
  fail_unless (
      xc_catalog_convert (&context, &catalog, &memory[WORK], &outcome.summary));

  const XcPoints points = { N_ROWS, 1, .weight = memory[WEIGHTS].data,
    .region = memory[REGIONS].data };
  fail_unless (outcome.summary.has_bad_row ||
      xc_catalog_sum (&context, &points, outcome.summary.largest_weight,
          &memory[WORK],
          &(XcWeightSums){
              N_REGIONS, outcome.n_points, outcome.weights, outcome.squares }));

  for (guint i = 0; i < N_SCRATCHES; i++)
    xc_scratch_free (&context, &memory[i]);
  xc_context_close (&context);
  return outcome;
}

/* The weights of each region are a thousandth of those of the last. */
static gdouble *
draw_rows (gint32 *regions)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  gdouble *rows = g_new (gdouble, 4 * N_ROWS);

  for (gsize i = 0; i < N_ROWS; i++) {
    regions[i] = g_rand_int_range (random, 0, N_REGIONS);
    rows[4 * i] = g_rand_double_range (random, -400, 800);
    rows[4 * i + 1] = g_rand_double_range (random, -90, 90);
    rows[4 * i + 2] = g_rand_double_range (random, 0, 3);
    rows[4 * i + 3] =
        g_rand_double_range (random, -300, 100) * pow (1e-3, regions[i]);
  }
  return rows;
}

GST_START_TEST (sums_are_right_and_the_same_anywhere)
{
  g_autofree gint32 *regions = g_new (gint32, N_ROWS);
  g_autofree gdouble *rows = draw_rows (regions);
  long double sums[3][1 + N_REGIONS] = { { 0 } };

  omp_set_num_threads (1);
  const Outcome alone = digest (XC_BACKEND_CPU, rows, regions);
  omp_set_num_threads (3);
  const Outcome outcome = digest (test_backend (), rows, regions);

  for (gsize i = 0; i < 2 * (gsize) N_ROWS; i++) {
    const long double weight = rows[4 * (i / 2) + 3];
    const gint index = i % 2 == 0 ? 0 : 1 + regions[i / 2];

    sums[0][index]++;
    sums[1][index] += weight;
    sums[2][index] += weight * weight;
  }
  fail_unless_equals_uint64 (outcome.summary.checksum, alone.summary.checksum);
  for (gint i = 0; i <= N_REGIONS; i++) {
    fail_unless (outcome.weights[i] == alone.weights[i] &&
        outcome.squares[i] == alone.squares[i]);
    fail_unless (outcome.n_points[i] == sums[0][i] &&
        fabsl (outcome.weights[i] / sums[1][i] - 1) < 1e-14 &&
        fabsl (outcome.squares[i] / sums[2][i] - 1) < 1e-14);
  }
}
GST_END_TEST

GST_START_TEST (the_first_bad_row_is_found)
{
  g_autofree gint32 *regions = g_new (gint32, N_ROWS);
  g_autofree gdouble *rows = draw_rows (regions);

  for (gsize row = 140000; row < N_ROWS; row += 999)
    rows[4 * row + 1] = rows[4 * row + 3] = NAN;

  const XcCatalogSummary summary =
      digest (test_backend (), rows, regions).summary;
  fail_unless (summary.has_bad_row && summary.bad_row == 140000 &&
      summary.bad_column == XC_COLUMN_DEC);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, sines_and_cosines_are_within_an_ulp);
  tcase_add_test (cases, right_angles_are_exact);
  TEST_ADD_FOR_EACH (cases, distances_equal_a_quadrature, cosmologies);
  tcase_add_test (cases, distances_end_where_the_expansion_does);
  tcase_add_test (cases, sums_are_right_and_the_same_anywhere);
  tcase_add_test (cases, the_first_bad_row_is_found);
}

TEST_MAIN (add_cases)
