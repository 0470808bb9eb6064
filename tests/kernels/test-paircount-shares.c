#include <omp.h>

#include "tests/support/pair-cases.h"
#include "tests/support/suite.h"

#define MOST_SHARES 7
#define CELL_POINTS 32

static XcContext context;

static const gdouble lengths[] = { 0, 0.01, 1, 5, 20 };
static const gdouble fractions[] = { 0, 0.25, 0.5, 1 };

static const struct {
  const gchar *mode;
  const gchar *los;
  TestPointKind kind;
  guint n_binnings;
  gdouble box;
} scenarios[] = {
  { "r", NULL, TEST_POINTS_LATTICE, 1, 100 },
  { "r", NULL, TEST_POINTS_CLUMPS, 1, 0 },
  { "rp-pi", "z", TEST_POINTS_UNIFORM, 2, 100 },
  { "rp-pi", "midpoint", TEST_POINTS_SURVEY, 2, 0 },
  { "s-mu", "x", TEST_POINTS_CLUMPS, 2, 0 },
  { "s-mu", "midpoint", TEST_POINTS_SURVEY, 2, 0 },
  { "theta", NULL, TEST_POINTS_SKY, 1, 0 },
  { "radial", NULL, TEST_POINTS_SKY, 2, 0 },
  { "theta-z", NULL, TEST_POINTS_SKY, 3, 0 },
};

static XcPairSpec
spec_of (gsize scenario)
{
  const gdouble box = scenarios[scenario].box;
  const NaivePairSetup setup = { scenarios[scenario].mode,
    scenarios[scenario].los, scenarios[scenario].n_binnings,
    { lengths, fractions, fractions }, { 4, 3, 3 }, .box = { box, box, box },
    .aperture_deg = 5 };

  return test_pair_spec (&setup);
}

static NaivePairCounts *
count (const XcPairSpec *spec, guint n_regions, const TestPoints *first,
    const TestPoints *second, XcPairShare *share)
{
  NaivePairCounts *counts =
      test_count_share (&context, spec, n_regions, first, second, share);

  fail_unless (counts != NULL, "%s", context.error.message);
  return counts;
}

static void
check_shares (XcPairSpec spec, guint n_regions, const TestPoints *first,
    const TestPoints *second, guint n_shares)
{
  XcPairShare all = { .n_shares = 1 };
  g_autoptr (NaivePairCounts) whole =
      count (&spec, n_regions, first, second, &all);
  const gsize length = (1 + 2 * n_regions) * whole->n_bins;
  g_autofree guint64 *n_pairs = g_new0 (guint64, length);
  g_autofree XcExact *sums = g_new0 (XcExact, length);
  g_autofree XcExact *own = g_new (XcExact, length);
  guint64 n_tested = 0;

  for (guint index = 0; index < n_shares; index++) {
    XcPairShare share = { index, n_shares,
      .weight_sums = memset (own, 0xff, length * sizeof *own) };

    /* Shares need not agree on it. */
    spec.chunk_points = index % 3 * 100;

    g_autoptr (NaivePairCounts) part =
        count (&spec, n_regions, first, second, &share);
    ck_assert_int_eq (share.weight_exponent, all.weight_exponent);
    n_tested += share.n_tested;
    for (gsize i = 0; i < length; i++) {
      n_pairs[i] += part->n_pairs[i];
      for (gsize limb = 0; limb < XC_EXACT_LIMBS; limb++)
        sums[i].limbs[limb] += own[i].limbs[limb];
    }
  }

  ck_assert_uint_eq (n_tested, all.n_tested);
  for (gsize i = 0; i < length; i++) {
    const gdouble sum = xc_exact_round (&sums[i], all.weight_exponent);

    ck_assert_uint_eq (n_pairs[i], whole->n_pairs[i]);
    fail_unless (sum == whole->weight_sums[i], "bin %zu weighs %a, not %a", i,
        sum, whole->weight_sums[i]);
  }
}

GST_START_TEST (shares_add_up_to_the_whole)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  const TestPointKind kind = scenarios[__i__].kind;

  for (guint n_shares = 1; n_shares <= MOST_SHARES; n_shares++) {
    const guint n_regions = g_rand_int (random) % 2 * 5;
    const TestWeightKind weights = (n_shares + __i__) % TEST_N_WEIGHT_KINDS;
    g_autoptr (TestPoints) first = test_points_new (
        random, kind, weights, 400 + g_rand_int (random) % 400, n_regions);
    g_autoptr (TestPoints) second = g_rand_boolean (random)
        ? NULL
        : test_points_new (random, kind, TEST_WEIGHTS_NARROW,
              1 + g_rand_int (random) % 900, n_regions);

    for (gsize i = 0; i < first->count; i += 3)
      first->points[i].weight *= -1;
    check_shares (spec_of (__i__), n_regions, first, second, n_shares);
  }
}
GST_END_TEST;

GST_START_TEST (a_share_may_get_nothing)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestPoints) points = test_points_new (
      random, TEST_POINTS_CLUMPS, TEST_WEIGHTS_WIDE, __i__ * 20, 0);

  check_shares (spec_of (1), 0, points, NULL, MOST_SHARES);
}
GST_END_TEST;

/* A lattice has many points in one place, whose order a sort could change. */
GST_START_TEST (a_share_is_the_same_on_any_back_end_and_threads)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (TestPoints) points = test_points_new (
      random, scenarios[__i__].kind, TEST_WEIGHTS_WIDE, 5000, 3);
  const XcPairSpec spec = spec_of (__i__);
  const gint n_threads = omp_get_max_threads ();
  XcPairShare shares[] = { { .index = 2, .n_shares = 5 },
    { .index = 2, .n_shares = 5 } };
  XcContext cpu;

  fail_unless (xc_context_open (&cpu, XC_BACKEND_CPU, 0));
  omp_set_num_threads (1);
  g_autoptr (NaivePairCounts) wanted =
      test_count_share (&cpu, &spec, 3, points, NULL, &shares[0]);
  omp_set_num_threads (3);
  g_autoptr (NaivePairCounts) got = count (&spec, 3, points, NULL, &shares[1]);
  omp_set_num_threads (n_threads);

  ck_assert_uint_gt (shares[0].n_tested, 0);
  ck_assert_uint_eq (shares[1].n_tested, shares[0].n_tested);
  for (gsize i = 0; i < 7 * got->n_bins; i++) {
    ck_assert_uint_eq (got->n_pairs[i], wanted->n_pairs[i]);
    fail_unless (got->weight_sums[i] == wanted->weight_sums[i]);
  }
}
GST_END_TEST;

/* All are in range, so each of n cells meets itself and every later one. */
GST_START_TEST (every_tested_separation_is_counted)
{
  const gsize n_cells = 40;
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autoptr (TestPoints) points = test_points_new (
      random, TEST_POINTS_SURVEY, TEST_WEIGHTS_NONE, n_cells * CELL_POINTS, 0);
  const XcPairSpec spec = { .mode = XC_PAIRS_R,
    .n_binnings = 1,
    .binnings = { { (const gdouble[]){ 0, 1000 }, 1 } } };
  XcPairShare all = { .n_shares = 1 };
  g_autoptr (NaivePairCounts) counts = count (&spec, 0, points, NULL, &all);

  ck_assert_uint_eq (
      all.n_tested, n_cells * (n_cells + 1) / 2 * CELL_POINTS * CELL_POINTS);
}
GST_END_TEST;

/* A fifth of the points lie in one knot, which has nearly all the pairs. */
GST_START_TEST (shares_of_a_cluster_are_even)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_autoptr (TestPoints) points = test_points_new (
      random, TEST_POINTS_UNIFORM, TEST_WEIGHTS_NONE, 15000, 0);
  XcPairSpec spec = spec_of (1);
  guint64 most = 0, total = 0;

  spec.binnings[0].n_bins = 2;
  for (gsize i = 0; i < points->count; i += 5)
    for (gsize axis = 0; axis < 3; axis++)
      points->points[i].position[axis] /= 200;
  for (guint index = 0; index < MOST_SHARES; index++) {
    XcPairShare share = { .index = index, .n_shares = MOST_SHARES };
    g_autoptr (NaivePairCounts) part = count (&spec, 0, points, NULL, &share);

    most = MAX (most, share.n_tested);
    total += share.n_tested;
  }
  ck_assert_uint_gt (total, 4000000);
  ck_assert_uint_le (most * MOST_SHARES, total + total / 5);
}
GST_END_TEST;

GST_START_TEST (an_exact_sum_is_rounded_once)
{
  static const struct {
    XcExact value;
    gdouble nearest;
  } sums[] = {
    { { { -3, 0, 0, 0 } }, -3 },
    { { { 5, 1LL << 42, -1, 0 } }, 5 },
    /* Half a last place goes to the even side, unless a low bit adds to it. */
    { { { 0, 1LL << 31, 0, 1 } }, 0x1p126 },
    { { { 1, 1LL << 31, 0, 1 } }, 0x1.0000000000001p126 },
    { { { 0, 3LL << 31, 0, 1 } }, 0x1.0000000000002p126 },
    { { { -1, 3LL << 31, 0, 1 } }, 0x1.0000000000001p126 },
    { { { -1, -(1LL << 31), 0, -1 } }, -0x1.0000000000001p126 },
    { { { 1, -(1LL << 31), 0, -1 } }, -0x1p126 },
    { { { 0, 0, 0, 1LL << 40 } }, 0x1p166 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (sums); i++)
    fail_unless (
        xc_exact_round (&sums[i].value, -2) == sums[i].nearest / 4, "%zu", i);
}
GST_END_TEST;

static void
add_cases (TCase *cases)
{
  test_open_for_each_case (cases, &context);
  TEST_ADD_FOR_EACH (cases, shares_add_up_to_the_whole, scenarios);
  tcase_add_loop_test (cases, a_share_may_get_nothing, 0, 3);
  TEST_ADD_FOR_EACH (
      cases, a_share_is_the_same_on_any_back_end_and_threads, scenarios);
  tcase_add_test (cases, every_tested_separation_is_counted);
  tcase_add_test (cases, shares_of_a_cluster_are_even);
  tcase_add_test (cases, an_exact_sum_is_rounded_once);
}

TEST_MAIN (add_cases)
