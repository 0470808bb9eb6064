/* paircount's numbers, against a brute force. */
#include <math.h>

#include "plugin/content/notes.h"
#include "tests/support/count-inputs.h"
#include "tests/support/naive-pairs.h"
#include "tests/support/suite.h"

#define MAX_BINS 6
#define N_REGIONS 4
#define WEIGHT_TOLERANCE 1e-10

static const gdouble labels[N_REGIONS] = { -70000, -1, 3, 2000000000 };

typedef struct {
  const gchar *mode;
  const gchar *columns[2]; /* no second for an auto count */
  gdouble reach[3];        /* the last edge of each binning */
  const gchar *settings;
  /* What the settings must come to. */
  const gchar *los;
  gdouble box[3];
  gdouble cosmology[3];
} Case;

/* clang-format off */
static const Case cases_of_modes[] = {
  { "r", { "x y z" }, { 30 }, .settings = "" },
  { "r", { "x y z w", "f32x4" }, { 35 }, "box=70", .box = { 70, 70, 70 } },
  { "r", { "f64x4", "f64x3" }, { 25 }, "box=50x0x60.5", .box = { 50, 0, 60.5 } },
  { "r", { "ra dec cz w region" }, { 60 }, .settings = "" },
  { "r", { "ra dec redshift", "x y z" }, { 150 }, "omega-m=0.3", .cosmology = { 0.3, 0.7, -1 } },
  { "rp-pi", { "x y z region" }, { 20, 30 }, "box=80", .los = "z", .box = { 80, 80, 80 } },
  { "rp-pi", { "f32x3" }, { 30, 20 }, "los=x", .los = "x" },
  { "rp-pi", { "ra dec distance w", "ra dec cz" }, { 40, 70 }, "", .los = "midpoint" },
  { "s-mu", { "x y z w region", "x y z region" }, { 30, 1 }, "box=0x0x90 los=y", .los = "y", .box = { 0, 0, 90 } },
  { "s-mu", { "f64x4" }, { 50, 0.8 }, "", .los = "midpoint" },
  { "s-mu", { "ra dec redshift w" }, { 90, 1 }, "omega-m=0.2 omega-lambda=0.9 w=-0.7", .los = "midpoint",
    .cosmology = { 0.2, 0.9, -0.7 } },
  { "theta", { "ra dec" }, { 20 }, .settings = "" },
  { "theta", { "f32x2", "f64x4" }, { 180 }, .settings = "" },
  { "theta", { "x y z w region", "ra dec redshift region" }, { 100 }, "omega-m=0.3", .los = NULL },
  { "radial", { "ra dec redshift w" }, { 0.03 }, .settings = "aperture-deg=15" },
  { "radial", { "ra dec cz region", "ra dec redshift region" }, { 0.03, 0.05 }, .settings = "aperture-deg=15" },
  { "theta-z", { "x y z redshift" }, { 60, 0.02 }, .settings = "" },
  { "theta-z", { "ra dec redshift w", "ra dec cz w" }, { 25, 0.03, 0.06 }, .settings = "" },
};
/* clang-format on */

typedef struct {
  gsize count;
  NaivePoint *points;
  TestCountInput *input;
} Catalog;

static void
catalog_clear (Catalog *catalog)
{
  g_free (catalog->points);
  g_clear_pointer (&catalog->input, test_count_input_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Catalog, catalog_clear)

enum {
  X,
  Y,
  Z,
  W,
  RA,
  DEC,
  REDSHIFT,
  CZ,
  DISTANCE,
  REGION,
  N_ROLES
};

/* The patch of sky holds a pole and RA = 0. */
static const struct {
  const gchar *name;
  gdouble least, most;
} roles[N_ROLES] = { { "x", -50, 50 }, { "y", -20, 110 }, { "z", 30, 130 },
  { "w", -0.5, 2 }, { "ra", -40, 400 }, { "dec", 55, 90 },
  { "redshift", 0.01, 0.06 }, { "cz", 3000, 18000 }, { "distance", 30, 180 },
  { "region", 0, N_REGIONS } };

/* Returns how many there are. */
static guint
list_roles (const gchar *columns, guint list[N_ROLES])
{
  g_auto (GStrv) names = g_strsplit (columns, " ", -1);

  if (columns[0] == 'f') {
    const guint width = (guint) g_ascii_digit_value (columns[4]);

    for (guint k = 0; k < width; k++)
      list[k] = (width == 2 ? RA : X) + k;
    return width;
  }
  for (guint k = 0; names[k] != NULL; k++)
    for (list[k] = 0; !g_str_equal (roles[list[k]].name, names[k]);)
      list[k]++;
  return g_strv_length (names);
}

/* A role that the catalogue lacks is NaN. */
static NaivePoint
point_of (const gdouble row[N_ROLES], const gdouble cosmology[3])
{
  NaivePoint point = { { row[X], row[Y], row[Z] },
    isnan (row[CZ]) ? row[REDSHIFT] : row[CZ] / 299792.458,
    isnan (row[W]) ? 1 : row[W],
    isnan (row[REGION]) ? 0 : (guint) row[REGION] };
  gdouble distance = isnan (row[CZ]) ? row[DISTANCE] : row[CZ] / 100;

  if (cosmology[0] > 0 && !isnan (row[REDSHIFT]))
    distance = naive_comoving_distance (
        row[REDSHIFT], cosmology[0], cosmology[1], cosmology[2]);
  if (!isnan (row[RA]))
    naive_sky_position (
        row[RA], row[DEC], isnan (distance) ? 1 : distance, point.position);
  return point;
}

static Catalog
draw_catalog (GRand *random, const gchar *columns, const gdouble cosmology[3])
{
  if (columns == NULL)
    return (Catalog){ 0 };

  guint list[N_ROLES];
  const guint width = list_roles (columns, list);
  const gsize count = (gsize) g_rand_int_range (random, 200, 500);
  g_autofree gdouble *rows = g_new (gdouble, count * width);
  NaivePoint *points = g_new (NaivePoint, count);

  for (gsize i = 0; i < count; i++) {
    gdouble row[N_ROLES];

    for (guint role = 0; role < N_ROLES; role++)
      row[role] = NAN;
    for (guint k = 0; k < width; k++) {
      const guint role = list[k];

      row[role] =
          g_rand_double_range (random, roles[role].least, roles[role].most);
      if (g_str_has_prefix (columns, "f32"))
        row[role] = (gfloat) row[role];
      rows[i * width + k] =
          role == REGION ? labels[(gint) row[role]] : row[role];
    }
    points[i] = point_of (row, cosmology);
  }
  return (
      Catalog){ count, points, test_count_input_new (columns, rows, count) };
}

/* Uneven edges up to @reach, from 0 or from above it. */
static guint
draw_edges (GRand *random, gdouble reach, gdouble *edges, GString *settings)
{
  const guint n_bins = (guint) g_rand_int_range (random, 2, MAX_BINS + 1);
  const gboolean starts_at_zero = g_rand_boolean (random);
  gchar text[G_ASCII_DTOSTR_BUF_SIZE];

  for (guint i = 0; i <= n_bins; i++) {
    edges[i] = reach * (i + g_rand_double (random)) / (n_bins + 1);
    if (i == n_bins || (i == 0 && starts_at_zero))
      edges[i] = i == 0 ? 0 : reach;
    g_string_append_printf (settings, "%s%s", i > 0 ? "," : "=",
        g_ascii_dtostr (text, sizeof text, edges[i]));
  }
  return n_bins;
}

static void
assert_layers (const TestRun *run, const gchar *suffix,
    const NaivePairCounts *counts, gsize first, gsize n_layers)
{
  const gsize count = n_layers * counts->n_bins;
  g_autofree gchar *npairs = g_strconcat ("npairs", suffix, NULL);
  g_autofree gchar *wsum = g_strconcat ("wsum", suffix, NULL);
  g_autofree gdouble *expected = g_new (gdouble, count);
  gdouble total = 0;

  for (gsize i = 0; i < count; i++)
    total += expected[i] =
        (gdouble) counts->n_pairs[first * counts->n_bins + i];
  fail_unless (total > 20, "the case has too few pairs to tell");
  test_assert_numbers (run, npairs, expected, count, 0);
  test_assert_numbers (run, wsum, counts->weight_sums + first * counts->n_bins,
      count, WEIGHT_TOLERANCE);
}

static void
assert_counts (const TestRun *run, const NaivePairSetup *setup,
    const Catalog *first, const Catalog *second)
{
  g_autoptr (NaivePairCounts) counts = naive_count_pairs (
      setup, first->points, first->count, second->points, second->count);

  assert_layers (run, "", counts, 0, 1);
  if (setup->n_regions == 0)
    return;
  assert_layers (run, "_within", counts, 1, N_REGIONS);
  assert_layers (run, "_across", counts, 1 + N_REGIONS, N_REGIONS);
  test_assert_numbers (run, "region", labels, N_REGIONS, 0);
}

static void
assert_totals (const TestRun *run, const gchar *pad, const Catalog *catalog)
{
  static const gchar *const names[] = { "points", "weights",
    "squared-weights" };

  for (gint power = 0; power < 3; power++) {
    g_autofree gchar *name = g_strjoin ("-", pad, names[power], NULL);
    const gchar *note = gst_xcorr_stream_get_note (run->stream, name);
    gdouble sum = 0;

    for (gsize i = 0; i < catalog->count; i++)
      sum += pow (catalog->points[i].weight, power);
    fail_unless (note == NULL
            ? catalog->count == 0
            : fabs (g_ascii_strtod (note, NULL) / sum - 1) < 1e-13,
        "%s is %s, not %.17g", name, GST_STR_NULL (note), sum);
  }
}

GST_START_TEST (every_mode_equals_a_brute_force)
{
  const Case *row = &cases_of_modes[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  g_auto (Catalog) first =
      draw_catalog (random, row->columns[0], row->cosmology);
  g_auto (Catalog) second =
      draw_catalog (random, row->columns[1], row->cosmology);
  g_autoptr (GString) settings = g_string_new (row->settings);
  NaivePairSetup setup = { .mode = row->mode,
    .los = row->los,
    .box = { row->box[0], row->box[1], row->box[2] },
    .aperture_deg = 15,
    .n_regions = g_str_has_suffix (row->columns[0], "region") ? N_REGIONS : 0 };
  gdouble edges[3][MAX_BINS + 1];

  g_string_append_printf (settings, " mode=%s", row->mode);
  for (guint k = 0; k < 3 && row->reach[k] > 0; k++, setup.n_binnings++) {
    g_string_append_printf (settings, " bins%.0u", k > 0 ? k + 1 : 0);
    setup.n_bins[k] = draw_edges (random, row->reach[k], edges[k], settings);
    setup.edges[k] = edges[k];
  }

  g_autoptr (TestRun) run =
      test_paircount (first.input, second.input, settings->str);
  assert_counts (run, &setup, &first, &second);
  assert_totals (run, "sink", &first);
  assert_totals (run, "reference", &second);
}
GST_END_TEST

static const gdouble no_cosmology[3];

/* Moves each point to the centre of its pixel. */
static void
snap_to_pixels (const Catalog *catalog, gdouble n_rings)
{
  for (gsize i = 0; i < catalog->count; i++) {
    gdouble *position = catalog->points[i].position;
    const gdouble ring = floor ((position[2] + 1) / 2 * n_rings);
    const gdouble pixel =
        floor (atan2 (position[1], position[0]) / G_PI * n_rings);

    naive_sky_position ((pixel + 0.5) * 180 / n_rings,
        asin ((ring + 0.5) * 2 / n_rings - 1) * 180 / G_PI, 1, position);
  }
}

static const gchar *const pixel_columns[][2] = { { "ra dec" },
  { "ra dec w region" }, { "ra dec region", "ra dec w region" } };

GST_START_TEST (pixels_pair_points_as_if_at_their_centres)
{
  static const gdouble edges[] = { 0, 1.1, 9.7, 21.3, 40.9 };
  const gchar *const *columns = pixel_columns[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  g_auto (Catalog) first = draw_catalog (random, columns[0], no_cosmology);
  g_auto (Catalog) second = draw_catalog (random, columns[1], no_cosmology);
  g_autoptr (TestRun) run = test_paircount (first.input, second.input,
      "mode=theta bins=0,1.1,9.7,21.3,40.9 method=pixels pixels=37");
  const NaivePairSetup setup = { .mode = "theta",
    .n_binnings = 1,
    .edges = { edges },
    .n_bins = { 4 },
    .n_regions = __i__ > 0 ? N_REGIONS : 0 };

  snap_to_pixels (&first, 37);
  snap_to_pixels (&second, 37);
  assert_counts (run, &setup, &first, &second);
}
GST_END_TEST

/* Half of the points crowd into a corner, so the counts are far from those of
 * uniform points, but smooth over a cell. */
static TestCountInput *
draw_lumpy_box (GRand *random, gdouble weight)
{
  enum {
    N_POINTS = 2000
  };
  g_autofree gdouble *rows = g_new (gdouble, 4 * N_POINTS);

  for (gsize i = 0; i < 4 * (gsize) N_POINTS; i++)
    rows[i] = g_rand_double (random) *
        (i % 4 == 3              ? weight
                : i / 4 % 2 == 0 ? 64
                                 : 32);
  return test_count_input_new ("x y z w", rows, N_POINTS);
}

GST_START_TEST (the_grid_is_near_the_exact_count)
{
  static const gchar *const planes[] = { "npairs", "wsum" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (TestCountInput) first = draw_lumpy_box (random, 3);
  g_autoptr (TestCountInput) second =
      __i__ > 0 ? draw_lumpy_box (random, 7) : NULL;
  g_autoptr (TestRun) exact =
      test_paircount (first, second, "bins=lin:8:32:3 box=64");
  g_autoptr (TestRun) grid = test_paircount (
      first, second, "bins=lin:8:32:3 box=64 method=grid grid=64");

  for (gsize i = 0; i < G_N_ELEMENTS (planes); i++) {
    g_autofree gdouble *expected = test_run_numbers (exact, planes[i], 3);

    test_assert_numbers (grid, planes[i], expected, 3, 0.01);
  }
}
GST_END_TEST

static const struct {
  const gchar *columns[2];
  const gchar *settings;
} made_regions[] = {
  { { "x y z w" }, "bins=0,10,20 box=100" },
  { { "f64x4", "f64x3" }, "bins=0,10,20" },
  { { "ra dec cz region", "ra dec cz" }, "bins=0,10,20" },
  { { "ra dec" }, "mode=theta bins=0,4,8" },
};

/* A pair is within one region or across two, and compact regions hold far more
 * than the sixth of the close pairs that random ones would. */
GST_START_TEST (made_regions_share_out_the_pairs)
{
  const gchar *const *columns = made_regions[__i__].columns;
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (Catalog) first = draw_catalog (random, columns[0], no_cosmology);
  g_auto (Catalog) second = draw_catalog (random, columns[1], no_cosmology);
  g_autofree gchar *settings =
      g_strconcat (made_regions[__i__].settings, " regions=6", NULL);
  g_autoptr (TestRun) run =
      test_paircount (first.input, second.input, settings);
  g_autofree gdouble *within = test_run_numbers (run, "npairs_within", 12);
  g_autofree gdouble *across = test_run_numbers (run, "npairs_across", 12);
  gdouble totals[2] = { 0, 0 };
  gdouble close_within = 0;

  for (gint i = 0; i < 12; i++) {
    fail_unless (within[i] > 0);
    totals[i % 2] += within[i] + across[i] / 2;
    close_within += i % 2 == 0 ? within[i] : 0;
  }
  test_assert_numbers (run, "npairs", totals, 2, 0);
  test_assert_numbers (run, "region", (gdouble[]){ 0, 1, 2, 3, 4, 5 }, 6, 0);
  fail_unless (close_within > totals[0] / 2 && close_within < totals[0]);
}
GST_END_TEST

GST_START_TEST (pi_bins_may_have_any_width)
{
  static const gdouble rows[] = { 0, 0, 0, 0, 0, 0.25, 100, 0, 0, 100, 0, 1,
    200, 0, 0, 200, 0, 7 };
  g_autoptr (TestCountInput) points = test_count_input_new ("x y z", rows, 6);
  g_autoptr (TestRun) run = test_paircount (
      points, NULL, "mode=rp-pi los=z bins=0,1 bins2=0,0.5,2.5,10");

  test_assert_numbers (run, "npairs", (gdouble[]){ 1, 1, 1 }, 3, 0);
}
GST_END_TEST

/* Each point of the reference is 5 from the one point of the sink, or a step
 * nearer or farther: along the line of sight, across it and in between. */
GST_START_TEST (s_mu_summed_over_mu_is_r_at_an_edge)
{
  static const gdouble directions[][3] = { { 0, 0, 5 }, { 5, 0, 0 },
    { 0, 3, 4 }, { 4, 0, -3 } };
  gdouble rows[12][3];

  for (gint i = 0; i < 12; i++)
    for (gint k = 0; k < 3; k++) {
      const gdouble exact = directions[i / 3][k];

      rows[i][k] = nextafter (exact, exact * (i % 3));
    }

  g_autoptr (TestCountInput) origin =
      test_count_input_new ("x y z", (gdouble[]){ 0, 0, 0 }, 1);
  g_autoptr (TestCountInput) around =
      test_count_input_new ("x y z", rows[0], 12);
  g_autoptr (TestRun) by_r = test_paircount (origin, around, "bins=1,5,9");
  g_autoptr (TestRun) by_mu = test_paircount (origin, around,
      __i__ == 0 ? "mode=s-mu bins=1,5,9 bins2=lin:0:1:5 los=z"
                 : "mode=s-mu bins=1,5,9 bins2=lin:0:1:5 los=midpoint");
  g_autofree gdouble *cells = test_run_numbers (by_mu, "npairs", 10);
  gdouble sums[2] = { 0, 0 };

  for (gint i = 0; i < 10; i++)
    sums[i / 5] += cells[i];
  test_assert_numbers (by_r, "npairs", sums, 2, 0);
  fail_unless (sums[0] == 4 && sums[1] == 8);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, every_mode_equals_a_brute_force, cases_of_modes);
  TEST_ADD_FOR_EACH (
      cases, pixels_pair_points_as_if_at_their_centres, pixel_columns);
  tcase_add_loop_test (cases, the_grid_is_near_the_exact_count, 0, 2);
  TEST_ADD_FOR_EACH (cases, made_regions_share_out_the_pairs, made_regions);
  tcase_add_test (cases, pi_bins_may_have_any_width);
  tcase_add_loop_test (cases, s_mu_summed_over_mu_is_r_at_an_edge, 0, 2);
}

TEST_MAIN (add_cases)
