/* twopoint's numbers, against a direct computation. */
#include <math.h>

#include "plugin/content/notes.h"
#include "plugin/content/table.h"
#include "tests/support/naive-xi.h"
#include "tests/support/suite.h"

#define OUT " ! fakesink name=out "
#define READ(pad) "catalogsrc location=" pad ".txt ! t." pad " "
#define BINS "bins=2,9,20,33,45 "
#define N_OUTER 4
#define N_INNER 3
#define N_BINS (N_OUTER * N_INNER)
#define N_REGIONS 5
#define PYCORR_ALPHA (N_REGIONS / (2 + G_SQRT2 * (N_REGIONS - 1)))

static const gdouble outer_edges[] = { 2, 9, 20, 33, 45 };
static const gdouble mu_edges[] = { 0, 0.2, 0.7, 1 };
static const gdouble pi_edges[] = { 0, 5, 12.5, 40 };

static const struct {
  const gchar *settings;
  const gchar *mode;
  const gdouble *inner_edges;
} modes[] = {
  { "mode=r " BINS, "r", NULL },
  { "mode=s-mu bins2=0,0.2,0.7,1 los=z " BINS, "s-mu", mu_edges },
  { "mode=rp-pi bins2=0,5,12.5,40 los=z " BINS, "rp-pi", pi_edges },
};

static NaivePairSetup
setup_of (gint mode, guint n_regions, gdouble box)
{
  return (NaivePairSetup){ .mode = modes[mode].mode,
    .los = "z",
    .n_binnings = mode == 0 ? 1 : 2,
    .edges = { outer_edges, modes[mode].inner_edges },
    .n_bins = { N_OUTER, N_INNER },
    .box = { box, box, box },
    .n_regions = n_regions };
}

static void
assert_note (const TestRun *run, const gchar *name, const gchar *text)
{
  fail_unless_equals_string (
      gst_xcorr_stream_get_note (run->stream, name), text);
}

enum {
  DATA,
  RANDOMS,
  DATA2,
  RANDOMS2,
  SHIFTED,
  SHIFTED2,
  N_PADS
};

/* What each pad stands for, the pad itself if it is linked. */
/* clang-format off */
static const struct {
  const gchar *estimator;
  const gchar *more;
  guint as[N_PADS];
  guint n_splits;
  gdouble alpha;
  const gchar *counts;
} cases[] = {
  { "landy-szalay", "", { 0, 1, 0, 1, 1, 1 }, 1, PYCORR_ALPHA, "dd dr rr" },
  { "natural", "jackknife-alpha=1", { 0, 1, 0, 1, 1, 1 }, 1, 1, "dd rr" },
  { "natural", "all-counts=true", { 0, 1, 0, 1, 1, 1 }, 1, PYCORR_ALPHA, "dd dr rr" },
  { "davis-peebles", "", { 0, 1, 0, 1, 1, 1 }, 1, PYCORR_ALPHA, "dd dr" },
  { "hamilton", "random-splits=3", { 0, 1, 0, 1, 1, 1 }, 3, PYCORR_ALPHA, "dd dr rr" },
  { "hewett", "random-splits=0", { 0, 1, 0, 1, 1, 1 }, 2, PYCORR_ALPHA, "dd dr rr" },
  { "landy-szalay", "", { 0, 1, 2, 1, 1, 1 }, 1, PYCORR_ALPHA, "dd dr rd rr" },
  { "landy-szalay", "random-splits=2", { 0, 1, 2, 3, 1, 3 }, 2, PYCORR_ALPHA, "dd dr rd rr" },
  { "hamilton", "jackknife-alpha=0.25", { 0, 1, 2, 3, 1, 3 }, 1, 0.25, "dd dr rd rr" },
  { "davis-peebles", "", { 0, 1, 2, 3, 1, 3 }, 1, PYCORR_ALPHA, "dd dr" },
  { "landy-szalay", "random-splits=2", { 0, 1, 0, 1, 4, 4 }, 2, PYCORR_ALPHA, "dd ds ss rr" },
  { "landy-szalay", "", { 0, 1, 2, 3, 4, 4 }, 1, PYCORR_ALPHA, "dd ds sd ss rr" },
  { "landy-szalay", "", { 0, 1, 2, 3, 4, 5 }, 1, PYCORR_ALPHA, "dd ds sd ss rr" },
};
/* clang-format on */

static gdouble
estimate (const gchar *estimator, gdouble dd, gdouble dr, gdouble rd,
    gdouble ss, gdouble rr)
{
  if (g_str_equal (estimator, "natural"))
    return (dd - rr) / rr;
  if (g_str_equal (estimator, "davis-peebles"))
    return (dd - dr) / dr;
  if (g_str_equal (estimator, "hamilton"))
    return dd * rr / dr / rd - 1;
  if (g_str_equal (estimator, "hewett"))
    return dd / rr - dr / rr;
  return dd / rr - dr / rr - rd / rr + ss / rr;
}

static void
assert_counts (const TestRun *run, const gchar *counts, const gdouble *dd)
{
  g_auto (GStrv) columns = gst_xcorr_stream_get_table (run->stream, "xi");
  g_autofree gchar *actual = g_strjoinv (" ", columns);
  g_autofree gchar *expected =
      g_strdup_printf ("r_lo r_hi xi xi_err %s dd_npairs", counts);
  const gdouble norm =
      g_ascii_strtod (gst_xcorr_stream_get_note (run->stream, "dd-norm"), NULL);
  gdouble sums[N_OUTER];

  fail_unless_equals_string (actual, expected);
  for (guint i = 0; i < N_OUTER; i++)
    sums[i] = dd[i] * norm;
  naive_assert_plane (run, "dd", sums, N_OUTER);
}

GST_START_TEST (estimators_and_their_jackknives_follow_the_definitions)
{
  static const gchar *const pads[] = { "data", "randoms", "data2", "randoms2",
    "shifted", "shifted2" };
  static const guint sizes[] = { 150, 310, 120, 280, 330, 290 };
  const NaivePairSetup setup = setup_of (0, N_REGIONS, 0);
  const guint n_splits = cases[__i__].n_splits;
  const gdouble alpha = cases[__i__].alpha;
  g_autoptr (GPtrArray) owned =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GString) sources = g_string_new (NULL);
  GArray *of[N_PADS] = { NULL };

  for (guint i = 0; i < N_PADS; i++) {
    of[i] = of[cases[__i__].as[i]];
    if (of[i] != NULL)
      continue;
    of[i] = naive_write_cube (pads[i], 10 * __i__ + i, sizes[i], N_REGIONS);
    g_ptr_array_add (owned, of[i]);
    g_string_append_printf (
        sources, "catalogsrc location=%s ! t.%s ", pads[i], pads[i]);
  }

  g_autoptr (TestRun) run = test_launch (
      "twopoint name=t %s estimator=%s %s" OUT "%s", modes[0].settings,
      cases[__i__].estimator, cases[__i__].more, sources->str);
  g_autofree gdouble *dd =
      naive_pair_shares (&setup, of[DATA], of[DATA2], 1, alpha);
  g_autofree gdouble *dr =
      naive_pair_shares (&setup, of[DATA], of[SHIFTED2], 1, alpha);
  g_autofree gdouble *rd =
      naive_pair_shares (&setup, of[SHIFTED], of[DATA2], 1, alpha);
  g_autofree gdouble *ss =
      naive_pair_shares (&setup, of[SHIFTED], of[SHIFTED2], n_splits, alpha);
  g_autofree gdouble *rr =
      naive_pair_shares (&setup, of[RANDOMS], of[RANDOMS2], n_splits, alpha);
  gdouble xi[(1 + N_REGIONS) * N_OUTER];

  for (guint i = 0; i < G_N_ELEMENTS (xi); i++)
    xi[i] =
        estimate (cases[__i__].estimator, dd[i], dr[i], rd[i], ss[i], rr[i]);
  naive_assert_plane (run, "xi", xi, N_OUTER);
  naive_assert_jackknife (
      run, "xi", "xi_err", xi + N_OUTER, N_REGIONS, N_OUTER);
  assert_counts (run, cases[__i__].counts, dd);
  assert_note (run, "estimator", cases[__i__].estimator);
  assert_note (run, "errors", "jackknife");

  g_autoptr (GBytes) labels = test_run_plane (run, "region");
  fail_unless_equals_int (
      ((const gint32 *) g_bytes_get_data (labels, NULL))[N_REGIONS - 1], 50);
}
GST_END_TEST

static gdouble
share_of_box (gint mode, guint bin)
{
  const guint outer = mode == 0 ? bin : bin / N_INNER;
  const gdouble *inner = modes[mode].inner_edges;
  const gdouble width =
      mode == 0 ? 1 : inner[bin % N_INNER + 1] - inner[bin % N_INNER];
  const gdouble power = mode == 2 ? 2 : 3;

  return (mode == 2 ? 2 : 4. / 3) * G_PI * width *
      (pow (outer_edges[outer + 1], power) - pow (outer_edges[outer], power)) /
      pow (NAIVE_CUBE_SIDE, 3);
}

/* What the bin of |mu| or |pi| adds to wp or to the multipole 2 * @index. */
static gdouble
factor_of (gint mode, guint index, guint inner)
{
  static const gdouble integrals[][3] = { { 1, 0, 0 }, { -2.5, 2.5, 0 },
    { 27. / 8, -90. / 8, 63. / 8 } };
  const gdouble *edges = modes[mode].inner_edges + inner;
  gdouble sum = 0;

  for (guint term = 0; term < 3; term++)
    sum += integrals[index][term] *
        (pow (edges[1], 2 * term + 1) - pow (edges[0], 2 * term + 1));
  return mode == 2 ? 2 * sum : sum;
}

/* Gives [n_sums][N_OUTER] for each of the @n_rows of @values. */
static gdouble *
project (gint mode, const gdouble *values, guint n_rows, gdouble power)
{
  const guint n_sums = mode == 2 ? 1 : 3;
  gdouble *sums = g_new0 (gdouble, n_rows * n_sums * N_OUTER);

  for (guint i = 0; i < n_rows * N_BINS; i++)
    for (guint index = 0; index < n_sums; index++)
      sums[(i / N_BINS * n_sums + index) * N_OUTER + i % N_BINS / N_INNER] +=
          pow (factor_of (mode, index, i % N_INNER), power) * values[i];
  return sums;
}

static void
assert_sums (const TestRun *run, gint mode, const gchar *suffix, gdouble *sums)
{
  static const gchar *const names[][3] = { { NULL }, { "xi0", "xi2", "xi4" },
    { "wp" } };

  for (guint i = 0; i < 3 && names[mode][i] != NULL; i++) {
    g_autofree gchar *name = g_strconcat (names[mode][i], suffix, NULL);

    naive_assert_plane (run, name, sums + i * N_OUTER, N_OUTER);
  }
}

GST_START_TEST (a_box_needs_no_randoms_and_gives_poisson_errors)
{
  const NaivePairSetup setup = setup_of (__i__, 0, NAIVE_CUBE_SIDE);
  const guint n_bins = __i__ == 0 ? N_OUTER : N_BINS;
  g_autoptr (GArray) data = naive_write_cube ("data.txt", 1, 400, 0);
  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=data.txt ! twopoint box=100 %s" OUT,
          modes[__i__].settings);
  g_autoptr (NaivePairCounts) counts =
      naive_count_pairs (&setup, (NaivePoint *) data->data, data->len, NULL, 0);
  g_autofree gdouble *xi = naive_pair_shares (&setup, data, data, 1, 0);
  gdouble errors[N_BINS];
  gdouble variances[N_BINS];

  for (guint i = 0; i < n_bins; i++) {
    xi[i] = xi[i] / share_of_box (__i__, i) - 1;
    errors[i] = (1 + xi[i]) / sqrt ((gdouble) counts->n_pairs[i]);
    variances[i] = errors[i] * errors[i];
  }
  naive_assert_plane (run, "xi", xi, n_bins);
  naive_assert_plane (run, "xi_err", errors, n_bins);
  assert_note (run, "errors", "poisson");
  assert_note (run, "randoms", "analytic");
  if (__i__ == 0)
    return;

  g_autofree gdouble *sums = project (__i__, xi, 1, 1);
  g_autofree gdouble *spreads = project (__i__, variances, 1, 2);
  for (guint i = 0; i < (__i__ == 2 ? 1 : 3) * N_OUTER; i++)
    spreads[i] = sqrt (spreads[i]);
  assert_sums (run, __i__, "", sums);
  assert_sums (run, __i__, "_err", spreads);
}
GST_END_TEST

GST_START_TEST (a_box_of_two_samples_has_a_jackknife_of_its_multipoles_and_wp)
{
  const NaivePairSetup setup = setup_of (__i__, N_REGIONS, NAIVE_CUBE_SIDE);
  const guint n_sums = (__i__ == 2 ? 1 : 3) * N_OUTER;
  g_autoptr (GArray) data = naive_write_cube ("data.txt", 2, 250, N_REGIONS);
  g_autoptr (GArray) data2 = naive_write_cube ("data2.txt", 3, 200, N_REGIONS);
  g_autoptr (TestRun) run = test_launch (
      "twopoint name=t box=100 %s" OUT READ ("data") READ ("data2"),
      modes[__i__].settings);
  g_autofree gdouble *xi = naive_pair_shares (&setup, data, data2, 1, 0.5);
  gdouble kept[2][1 + N_REGIONS];

  /* The share of each sample's weight that a realisation keeps. */
  for (guint sample = 0; sample < 2; sample++) {
    const GArray *points = sample == 0 ? data : data2;
    gdouble weights[1 + N_REGIONS] = { 0 };

    for (guint i = 0; i < points->len; i++) {
      const NaivePoint *point = &g_array_index (points, NaivePoint, i);

      weights[0] += point->weight;
      weights[1 + point->region] += point->weight;
    }
    for (guint k = 0; k <= N_REGIONS; k++)
      kept[sample][k] = k == 0 ? 1 : 1 - weights[k] / weights[0];
  }
  for (guint i = 0; i < (1 + N_REGIONS) * N_BINS; i++) {
    const guint k = i / N_BINS;

    xi[i] = xi[i] / share_of_box (__i__, i % N_BINS) -
        2 * kept[1][k] / (kept[0][k] + kept[1][k]);
  }

  g_autofree gdouble *sums = project (__i__, xi, 1 + N_REGIONS, 1);
  naive_assert_jackknife (run, "xi", "xi_err", xi + N_BINS, N_REGIONS, N_BINS);
  assert_sums (run, __i__, "", sums);
  naive_assert_jackknife (run, __i__ == 2 ? "wp" : "multipoles",
      __i__ == 2 ? "wp_err" : NULL, sums + n_sums, N_REGIONS, n_sums);
}
GST_END_TEST

GST_START_TEST (the_regions_made_for_a_box_have_equal_volumes)
{
  const NaivePairSetup setup = setup_of (0, 8, NAIVE_CUBE_SIDE);
  g_autoptr (GArray) data = naive_write_cube ("data.txt", 4, 300, 0);
  g_autoptr (TestRun) run = test_launch (
      "catalogsrc location=data.txt ! twopoint box=100 regions=8 " BINS OUT);
  gdouble weights[1 + 8] = { 0 };

  for (guint i = 0; i < data->len; i++) {
    NaivePoint *point = &g_array_index (data, NaivePoint, i);

    for (guint axis = 0; axis < 3; axis++)
      point->region = 2 * point->region + (point->position[axis] >= 50);
    weights[0] += point->weight;
    weights[1 + point->region] += point->weight;
  }

  g_autofree gdouble *xi = naive_pair_shares (&setup, data, data, 1, 0.5);
  for (guint i = N_OUTER; i < (1 + 8) * N_OUTER; i++) {
    const gdouble kept = 1 - weights[i / N_OUTER] / weights[0];

    xi[i] =
        xi[i] / share_of_box (0, i % N_OUTER) - 4 * kept / (kept + 7. / 8) + 1;
  }
  naive_assert_jackknife (run, "xi", "xi_err", xi + N_OUTER, 8, N_OUTER);
}
GST_END_TEST

/* Unclustered points scatter as Poisson says. A jackknife that mistook a
 * region's number of points for clustering would give nearly twice that. */
GST_START_TEST (the_jackknife_of_a_uniform_box_is_near_poisson)
{
  g_autoptr (TestRun) run =
      test_launch ("randomcatalogsrc box=100 count=40000 seed=5 ! twopoint "
                   "box=100 mode=r bins=0,3 regions=64" OUT);
  g_autoptr (GBytes) errors = test_run_plane (run, "xi_err");
  g_autoptr (GBytes) n_pairs = test_run_plane (run, "dd_npairs");
  const gdouble ratio = *(const gdouble *) g_bytes_get_data (errors, NULL) *
      sqrt ((gdouble) * (const guint64 *) g_bytes_get_data (n_pairs, NULL));

  fail_unless (ratio > 0.7 && ratio < 1.5, "it is %g times Poisson", ratio);
}
GST_END_TEST

GST_START_TEST (a_bin_without_randoms_is_nan_and_one_without_data_is_not)
{
  /* The bins hold no pair, DD only, RR only, and DR only. */
  static const struct {
    const gchar *estimator;
    gdouble xi[4];
  } expected[] = {
    { "landy-szalay", { NAN, NAN, 1, NAN } },
    { "natural", { NAN, NAN, -1, NAN } },
    { "hewett", { NAN, NAN, 0, NAN } },
    { "davis-peebles", { NAN, NAN, NAN, -1 } },
    { "hamilton", { NAN, NAN, NAN, NAN } },
  };

  test_write_file ("data.txt", "x y z\n0 0 0\n1.5 0 0\n", -1);
  test_write_file ("randoms.txt", "x y z\n0 9 0\n2.5 9 0\n", -1);
  for (guint i = 0; i < G_N_ELEMENTS (expected); i++) {
    g_autoptr (TestRun) run = test_launch (
        "twopoint name=t mode=r bins=0,1,2,3,20 estimator=%s" OUT READ ("data")
            READ ("randoms"),
        expected[i].estimator);
    g_autoptr (GBytes) xi = test_run_plane (run, "xi");
    g_autoptr (GBytes) errors = test_run_plane (run, "xi_err");

    for (guint bin = 0; bin < 4; bin++) {
      const gdouble value =
          ((const gdouble *) g_bytes_get_data (xi, NULL))[bin];

      fail_unless (isnan (expected[i].xi[bin]) ? isnan (value)
                                               : value == expected[i].xi[bin],
          "%s has %g in bin %u", expected[i].estimator, value, bin);
      fail_unless (
          isnan (((const gdouble *) g_bytes_get_data (errors, NULL))[bin]));
    }
  }
}
GST_END_TEST

static void
add_cases (TCase *all)
{
  TEST_ADD_FOR_EACH (
      all, estimators_and_their_jackknives_follow_the_definitions, cases);
  TEST_ADD_FOR_EACH (
      all, a_box_needs_no_randoms_and_gives_poisson_errors, modes);
  tcase_add_loop_test (all,
      a_box_of_two_samples_has_a_jackknife_of_its_multipoles_and_wp, 1,
      G_N_ELEMENTS (modes));
  tcase_add_test (all, the_regions_made_for_a_box_have_equal_volumes);
  tcase_add_test (all, the_jackknife_of_a_uniform_box_is_near_poisson);
  tcase_add_test (
      all, a_bin_without_randoms_is_nan_and_one_without_data_is_not);
}

TEST_MAIN (add_cases)
