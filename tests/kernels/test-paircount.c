#include <math.h>
#include <omp.h>

#include "kernels/paircount/hilbert.h"
#include "tests/support/pair-cases.h"
#include "tests/support/suite.h"

#define ROUNDS 8
#define MOST_BINS 600

static XcContext context;

static NaivePairCounts *
count (const XcPairSpec *spec, guint n_regions, const TestPoints *first,
    const TestPoints *second)
{
  NaivePairCounts *counts =
      test_count_pairs (&context, spec, n_regions, first, second);

  fail_unless (counts != NULL, "%s", context.error.message);
  return counts;
}

/* Returns the number of pairs in the bins. */
static guint64
check_count (const NaivePairSetup *setup, gsize chunk_points,
    const TestPoints *first, const TestPoints *second)
{
  XcPairSpec spec = test_pair_spec (setup);
  guint64 n_pairs = 0;

  spec.chunk_points = chunk_points;
  g_autoptr (NaivePairCounts) got =
      count (&spec, setup->n_regions, first, second);
  g_autoptr (NaivePairCounts) wanted = naive_count_pairs (setup, first->points,
      first->count, second ? second->points : NULL, second ? second->count : 0);

  ck_assert_uint_eq (got->n_bins, wanted->n_bins);
  for (gsize i = 0; i < (1 + 2 * setup->n_regions) * got->n_bins; i++) {
    if (got->n_pairs[i] != wanted->n_pairs[i] ||
        !(fabs (got->weight_sums[i] - wanted->weight_sums[i]) <=
            2e-11 * fabs (wanted->weight_sums[i])))
      ck_abort_msg ("%s bin %zu has %" G_GUINT64_FORMAT " pairs of weight "
                    "%.17g, not %" G_GUINT64_FORMAT " of %.17g",
          setup->mode, i, got->n_pairs[i], got->weight_sums[i],
          wanted->n_pairs[i], wanted->weight_sums[i]);
    n_pairs += i < got->n_bins ? got->n_pairs[i] : 0;
  }
  return n_pairs;
}

typedef struct {
  const gchar *mode;
  const gchar *los;
  TestPointKind kind;
  gdouble ranges[3]; /* of the binnings */
  gdouble box[3];
} Scenario;

/* clang-format off */
static const Scenario scenarios[] = {
  { "r", NULL, TEST_POINTS_UNIFORM, { 60 }, { 0 } },
  { "r", NULL, TEST_POINTS_UNIFORM, { 20 }, { 100, 100, 100 } },
  { "r", NULL, TEST_POINTS_UNIFORM, { 40 }, { 80, 0, 130 } },
  { "r", NULL, TEST_POINTS_LATTICE, { 50 }, { 100, 100, 100 } },
  { "r", NULL, TEST_POINTS_LATTICE, { 200 }, { 0 } },
  { "r", NULL, TEST_POINTS_CLUMPS, { 10 }, { 0 } },
  { "rp-pi", "x", TEST_POINTS_LATTICE, { 20, 50 }, { 100, 40, 60 } },
  { "rp-pi", "y", TEST_POINTS_UNIFORM, { 50, 10 }, { 100, 20, 0 } },
  { "rp-pi", "z", TEST_POINTS_CLUMPS, { 10, 30 }, { 0 } },
  { "rp-pi", "midpoint", TEST_POINTS_SURVEY, { 20, 40 }, { 0 } },
  { "rp-pi", "midpoint", TEST_POINTS_UNIFORM, { 70, 30 }, { 0 } },
  { "s-mu", "z", TEST_POINTS_LATTICE, { 50, 1 }, { 100, 100, 100 } },
  { "s-mu", "x", TEST_POINTS_CLUMPS, { 20, 1 }, { 0 } },
  { "s-mu", "y", TEST_POINTS_UNIFORM, { 30, 0.75 }, { 0, 60, 100 } },
  { "s-mu", "midpoint", TEST_POINTS_SURVEY, { 40, 1 }, { 0 } },
  { "s-mu", "midpoint", TEST_POINTS_UNIFORM, { 100, 1 }, { 0 } },
  { "theta", NULL, TEST_POINTS_SKY, { 2 }, { 0 } },
  { "theta", NULL, TEST_POINTS_SKY, { 170 }, { 0 } },
  { "radial", NULL, TEST_POINTS_SKY, { 0.5 }, { 0 } },
  { "radial", NULL, TEST_POINTS_SKY, { 1, 0.75 }, { 0 } },
  { "theta-z", NULL, TEST_POINTS_SKY, { 20, 0.25 }, { 0 } },
  { "theta-z", NULL, TEST_POINTS_SKY, { 10, 0.5, 1 }, { 0 } },
};
/* clang-format on */

/* Even, logarithmic, or uneven with some edges all but equal. Returns the bins.
 */
static guint
make_edges (GRand *random, gdouble range, guint most_bins, gdouble *edges)
{
  static const guint even_counts[] = { 1, 5, 10, 20, 100, 400 };
  const guint style = g_rand_int (random) % 3;
  const guint wanted = style == 0
      ? even_counts[g_rand_int (random) % G_N_ELEMENTS (even_counts)]
      : 1 + g_rand_int (random) % 40;
  const guint n_bins = MIN (wanted, most_bins);
  const gdouble decades = g_rand_double_range (random, 0.5, 7);

  edges[n_bins] = range;
  for (guint i = n_bins; i-- > 0;) {
    const gdouble step = pow (10, g_rand_double_range (random, -7, -0.3));

    edges[i] = style == 0 ? range * i / n_bins
        : style == 1      ? range * pow (10, decades * i / n_bins - decades)
                          : edges[i + 1] * (i == 0 ? 0 : 1 - step);
  }
  return n_bins;
}

static NaivePairSetup
make_setup (
    GRand *random, const Scenario *scenario, gdouble (*edges)[MOST_BINS + 1])
{
  NaivePairSetup setup = { scenario->mode, scenario->los, .aperture_deg = 5 };
  guint room = 4000;

  for (guint i = 0; i < 3; i++) {
    setup.box[i] = scenario->box[i];
    if (scenario->ranges[i] == 0)
      continue;
    setup.edges[i] = edges[i];
    setup.n_bins[i] = make_edges (random, scenario->ranges[i], room, edges[i]);
    g_assert (setup.n_bins[i] > 0);
    room /= setup.n_bins[i];
    setup.n_binnings++;
  }
  return setup;
}

GST_START_TEST (counts_equal_a_brute_force)
{
  static const gchar *const levels[] = { "baseline", "avx2", "avx512" };
  const Scenario *scenario = &scenarios[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  gdouble edges[3][MOST_BINS + 1];
  guint64 n_pairs = 0;

  for (guint round = 0; round < ROUNDS; round++) {
    NaivePairSetup setup = make_setup (random, scenario, edges);
    const gsize size =
        round == ROUNDS - 1 ? 1500 : 1 + g_rand_int (random) % 500;

    setup.n_regions = g_rand_boolean (random) ? g_rand_int (random) % 7 : 0;
    g_setenv ("XCORR_CPU_LEVEL", levels[round % 3], TRUE);
    g_setenv ("XCORR_CUDA_PORTABLE", round % 3 == 0 ? "1" : "0", TRUE);

    g_autoptr (TestPoints) first = test_points_new (random, scenario->kind,
        (round + __i__) % TEST_N_WEIGHT_KINDS, size, setup.n_regions);
    g_autoptr (TestPoints) second = round >= ROUNDS / 2
        ? NULL
        : test_points_new (random, scenario->kind,
              round % 2 == 0 ? TEST_WEIGHTS_NONE : TEST_WEIGHTS_SIGNED,
              1 + g_rand_int (random) % 500, setup.n_regions);

    /* Sums of both signs are exact only if they are whole. */
    for (gsize i = 0; second != NULL && i < second->count; i++)
      if ((round + __i__) % TEST_N_WEIGHT_KINDS != TEST_WEIGHTS_SIGNED)
        second->points[i].weight = fabs (second->points[i].weight);
    n_pairs +=
        check_count (&setup, g_rand_int (random) % 3 * 70, first, second);
  }
  ck_assert_uint_gt (n_pairs, 1000);
}
GST_END_TEST;

static gdouble *
even_edges (gdouble range, guint n_bins)
{
  gdouble *edges = g_new (gdouble, n_bins + 1);

  for (guint i = 0; i <= n_bins; i++)
    edges[i] = range * i / n_bins;
  return edges;
}

GST_START_TEST (histograms_may_outgrow_the_fast_memory)
{
  static const guint sizes[][2] = { { 700, 500 }, { 40000, 1 } };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 4; i++) {
    const guint *n_bins = sizes[i % 2];
    g_autofree gdouble *s = even_edges (120, n_bins[0]);
    g_autofree gdouble *mu = even_edges (1, n_bins[1]);
    const NaivePairSetup setup = { "s-mu", "midpoint", 2, { s, mu },
      { n_bins[0], n_bins[1] }, .n_regions = i == 2 ? 3 : 0 };
    g_autoptr (TestPoints) points = test_points_new (
        random, TEST_POINTS_SURVEY, i, i % 2 == 0 ? 500 : 120, setup.n_regions);

    ck_assert_uint_gt (check_count (&setup, 0, points, NULL), 5000);
  }
}
GST_END_TEST;

static void
assert_same_totals (const NaivePairCounts *a, const NaivePairCounts *b)
{
  const gsize size = a->n_bins * sizeof (gdouble);

  fail_unless (memcmp (a->n_pairs, b->n_pairs, size) == 0);
  fail_unless (memcmp ((const guint8 *) a->weight_sums,
                   (const guint8 *) b->weight_sums, size) == 0);
}

/* Several chunks and sorting jobs, and digits that carry. */
GST_START_TEST (bits_depend_on_nothing_but_the_points)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autofree gdouble *s = even_edges (3, 3);
  g_autofree gdouble *mu = even_edges (1, 2);
  const NaivePairSetup setup = { "s-mu", "z", 2, { s, mu }, { 3, 2 },
    .box = { 100, 100, 100 } };
  XcPairSpec spec = test_pair_spec (&setup);
  g_autoptr (TestPoints) points = test_points_new (random, TEST_POINTS_UNIFORM,
      __i__ == 0 ? TEST_WEIGHTS_NARROW : TEST_WEIGHTS_WIDE, 70000, 12);
  const gint n_threads = omp_get_max_threads ();
  XcContext cpu;

  fail_unless (xc_context_open (&cpu, XC_BACKEND_CPU, 0));
  omp_set_num_threads (1);
  g_autoptr (NaivePairCounts) wanted =
      test_count_pairs (&cpu, &spec, 0, points, NULL);
  omp_set_num_threads (3);
  ck_assert_uint_gt (wanted->n_pairs[5], 1 << 16);

  for (gsize i = 0; i < points->count; i++) {
    NaivePoint *other = &points->points[g_rand_int (random) % (i + 1)];
    const NaivePoint point = points->points[i];

    points->points[i] = *other;
    *other = point;
  }
  g_autoptr (NaivePairCounts) by_regions = count (&spec, 12, points, NULL);
  assert_same_totals (by_regions, wanted);
  spec.chunk_points = 50000;
  g_autoptr (NaivePairCounts) by_large_chunks = count (&spec, 0, points, NULL);
  assert_same_totals (by_large_chunks, wanted);
  omp_set_num_threads (n_threads);
}
GST_END_TEST;

GST_START_TEST (modes_agree_one_step_from_an_edge)
{
  static const gdouble s[] = { 0.1, 0.3, 1, 2.7, 16 };
  static const gdouble mu[] = { 0, 0.5, 1 };
  NaivePoint origin = { { 0, 0, 0 }, 0, 1, 0 };
  NaivePoint others[3 * G_N_ELEMENTS (s)] = { 0 };
  const TestPoints first = { &origin, 1, FALSE };
  const TestPoints second = { others, G_N_ELEMENTS (others), FALSE };

  for (gsize i = 0; i < second.count; i++) {
    const gdouble towards[] = { 0, s[i / 3], 99 };

    others[i].position[i % 2] = nextafter (s[i / 3], towards[i % 3]);
  }
  for (XcLineOfSight sight = 0; sight <= XC_SIGHT_MIDPOINT; sight++) {
    const XcPairSpec r = { XC_PAIRS_R, sight, 1, .binnings = { { s, 4 } } };
    const XcPairSpec s_mu = { XC_PAIRS_S_MU, sight, 2,
      .binnings = { { s, 4 }, { mu, 2 } } };
    g_autoptr (NaivePairCounts) flat = count (&r, 0, &first, &second);
    g_autoptr (NaivePairCounts) split = count (&s_mu, 0, &first, &second);

    for (gsize bin = 0; bin < 4; bin++) {
      ck_assert_uint_eq (flat->n_pairs[bin], 3);
      ck_assert_uint_eq (
          split->n_pairs[2 * bin] + split->n_pairs[2 * bin + 1], 3);
    }
  }
}
GST_END_TEST;

GST_START_TEST (a_pair_around_the_observer_lies_across_the_line_of_sight)
{
  static const gdouble lengths[] = { 0, 5, 10 };
  static const gdouble fractions[] = { 0, 0.5, 1 };
  NaivePoint ends[] = { { { 1, 2, 3 }, 0, 1, 0 }, { { -1, -2, -3 }, 0, 1, 0 } };
  const TestPoints points = { ends, 2, FALSE };
  const XcPairSpec spec = { __i__ == 0 ? XC_PAIRS_RP_PI : XC_PAIRS_S_MU,
    XC_SIGHT_MIDPOINT, 2, .binnings = { { lengths, 2 }, { fractions, 2 } } };
  g_autoptr (NaivePairCounts) counts = count (&spec, 0, &points, NULL);

  for (gsize bin = 0; bin < 4; bin++)
    ck_assert_uint_eq (counts->n_pairs[bin], bin == 2);
}
GST_END_TEST;

/* The estimate of mu is a float32, whose range these units leave. */
GST_START_TEST (units_do_not_matter)
{
  const gdouble unit = __i__ == 0 ? 0x1p-80 : 0x1p80;
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  g_autofree gdouble *s = even_edges (60 * unit, 6);
  g_autofree gdouble *mu = even_edges (1, 7);
  const NaivePairSetup setup = { "s-mu", "midpoint", 2, { s, mu },
    .n_bins = { 6, 7 } };
  g_autoptr (TestPoints) points =
      test_points_new (random, TEST_POINTS_SURVEY, TEST_WEIGHTS_NARROW, 200, 0);

  for (gsize i = 0; i < points->count; i++) {
    for (gint axis = 0; axis < 3; axis++)
      points->points[i].position[axis] *= unit;
    points->points[i].weight *= unit;
  }
  ck_assert_uint_gt (check_count (&setup, 0, points, NULL), 1000);
}
GST_END_TEST;

static const gdouble one_bin[] = { 0, 1 };
static const XcPairSpec one_bin_spec = { XC_PAIRS_R, XC_SIGHT_Z, 1,
  .binnings = { { one_bin, 1 } } };

static TestPoints *
heap_up (gsize count, gdouble weight)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  TestPoints *points = test_points_new (random, TEST_POINTS_UNIFORM,
      weight != 1 ? TEST_WEIGHTS_NARROW : TEST_WEIGHTS_NONE, count, 0);

  for (gsize i = 0; i < count; i++)
    points->points[i] = (NaivePoint){ { 1, 2, 3 }, 0, weight, 0 };
  return points;
}

/* A GPU's own counters have 32 bits, so it must empty them as it goes. */
GST_START_TEST (one_bin_may_hold_every_pair)
{
  const guint64 gpu_size = __i__ == 0 ? 1200000 : 200000;
  const guint64 size = test_backend () == XC_BACKEND_CUDA ? gpu_size : 3000;
  const guint64 n_pairs = size * (size - 1) / 2;
  const gdouble weight = __i__ == 0 ? 1 : 1.5;
  g_autoptr (TestPoints) points = heap_up (size, weight);
  g_autoptr (NaivePairCounts) counts = count (&one_bin_spec, 0, points, NULL);

  ck_assert_uint_eq (counts->n_pairs[0], n_pairs);
  fail_unless (counts->weight_sums[0] == (gdouble) n_pairs * weight * weight);
}
GST_END_TEST;

GST_START_TEST (no_points_or_one_give_no_pairs)
{
  g_autoptr (TestPoints) few = heap_up (__i__, 2);
  g_autoptr (NaivePairCounts) counts = count (&one_bin_spec, 1, few, NULL);

  for (gsize i = 0; i < 3; i++)
    fail_unless (counts->n_pairs[i] == 0 && counts->weight_sums[i] == 0);
}
GST_END_TEST;

static bool
stop_once_counting (void *user_data, double fraction)
{
  *(gdouble *) user_data = fraction;
  return fraction == 0;
}

GST_START_TEST (a_count_reports_progress_and_can_be_cancelled)
{
  g_autoptr (TestPoints) points = heap_up (400000, 1);
  gdouble fraction = -1;

  context.progress = stop_once_counting;
  context.progress_data = &fraction;
  fail_if (test_count_pairs (&context, &one_bin_spec, 0, points, NULL));
  ck_assert_int_eq (context.error.status, XC_ERROR_CANCELLED);
  fail_unless (fraction > 0 && fraction < 0.5, "at %g", fraction);
}
GST_END_TEST;

#define EDGES(...) \
  { \
    (const gdouble[]){ __VA_ARGS__ }, \
        sizeof ((gdouble[]){ __VA_ARGS__ }) / sizeof (gdouble) - 1 \
  }

/* clang-format off */
static const struct {
  XcPairSpec spec;
  const gchar *cause;
} refusals[] = {
  { { XC_PAIRS_R, 0, 1, .binnings = { EDGES (0, 2, 2) } }, "2 follows 2" },
  { { XC_PAIRS_R, 0, 1, .binnings = { EDGES (-1, 2) } }, "the edge -1" },
  { { XC_PAIRS_R, 0, 1, .binnings = { EDGES (0, 1e-200, 2) } }, "at least 1e-100" },
  { { XC_PAIRS_R, 0, 1, .binnings = { EDGES (1) } }, "at least one bin" },
  { { XC_PAIRS_S_MU, 0, 1, .binnings = { EDGES (0, 1) } }, "1 binnings" },
  { { XC_PAIRS_S_MU, 0, 2, .binnings = { EDGES (0, 1), EDGES (-1, 1) } }, "|mu|" },
  { { XC_PAIRS_THETA, 0, 1, .binnings = { EDGES (0, 181) } }, "0 to 180" },
  { { XC_PAIRS_RADIAL, 0, 1, .binnings = { EDGES (0, 1) } }, "aperture is 0" },
  { { XC_PAIRS_THETA, 0, 1, { EDGES (0, 1) }, .box = { 9, 9, 9 } }, "periodic" },
  { { XC_PAIRS_R, 0, 1, { EDGES (0, 5) }, .box = { 10, 9.5, 0 } }, "along y is 9.5" },
  { { XC_PAIRS_RP_PI, XC_SIGHT_Z, 2, { EDGES (0, 5), EDGES (0, 6) }, .box = { 10, 10, 11 } }, "pi reaches 6" },
  { { XC_PAIRS_S_MU, XC_SIGHT_MIDPOINT, 2, { EDGES (0, 1), EDGES (0, 1) }, .box = { 9, 9, 9 } }, "midpoint" },
};
/* clang-format on */

GST_START_TEST (bad_settings_are_refused)
{
  fail_if (xc_pair_counter_new (&context, &refusals[__i__].spec));
  test_assert_mentions (context.error.message, refusals[__i__].cause);
}
GST_END_TEST;

GST_START_TEST (bad_points_are_refused)
{
  g_autoptr (TestPoints) points = heap_up (900, 2);
  NaivePoint *bad = &points->points[700];

  bad->position[1] = __i__ == 0 ? NAN : 1;
  bad->weight = __i__ == 1 ? INFINITY : 1;
  bad->region = __i__ == 2 ? 2 : 1;
  fail_if (test_count_pairs (&context, &one_bin_spec, 2, points, NULL));
  test_assert_mentions (context.error.message, "row 1401 ");
}
GST_END_TEST;

/* Only speed depends on this, so no count would show a fault. */
GST_START_TEST (the_curve_steps_from_each_cell_to_a_neighbour)
{
  const gint shift = XC_HILBERT_MAX_LEVELS - 4;
  gint cells[4096][3] = { 0 };

  for (gint cell = 0; cell < 4096; cell++) {
    const gint at[] = { cell >> 8, cell >> 4 & 15, cell & 15 };
    const guint64 index =
        xc_hilbert_index (at[0] << shift, at[1] << shift, at[2] << shift);

    memcpy (cells[index >> 3 * shift], at, sizeof at);
  }
  for (gint i = 1; i < 4096; i++)
    ck_assert_int_eq (abs (cells[i][0] - cells[i - 1][0]) +
            abs (cells[i][1] - cells[i - 1][1]) +
            abs (cells[i][2] - cells[i - 1][2]),
        1);
}
GST_END_TEST;

static void
add_cases (TCase *cases)
{
  test_open_for_each_case (cases, &context);
  TEST_ADD_FOR_EACH (cases, counts_equal_a_brute_force, scenarios);
  tcase_add_test (cases, histograms_may_outgrow_the_fast_memory);
  tcase_add_loop_test (cases, bits_depend_on_nothing_but_the_points, 0, 2);
  tcase_add_test (cases, modes_agree_one_step_from_an_edge);
  tcase_add_loop_test (
      cases, a_pair_around_the_observer_lies_across_the_line_of_sight, 0, 2);
  tcase_add_loop_test (cases, units_do_not_matter, 0, 2);
  tcase_add_loop_test (cases, one_bin_may_hold_every_pair, 0, 2);
  tcase_add_loop_test (cases, no_points_or_one_give_no_pairs, 0, 2);
  tcase_add_test (cases, a_count_reports_progress_and_can_be_cancelled);
  TEST_ADD_FOR_EACH (cases, bad_settings_are_refused, refusals);
  tcase_add_loop_test (cases, bad_points_are_refused, 0, 3);
  tcase_add_test (cases, the_curve_steps_from_each_cell_to_a_neighbour);
}

TEST_MAIN (add_cases)
