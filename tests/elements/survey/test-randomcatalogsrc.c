/* Randoms in a box, in a text mask, and from each kind of n(z). */
#include <math.h>

#include "kernels/runtime/random.h"
#include "tests/support/random-catalogs.h"

#define WHOLE_SKY "0 10 -1 1 0 6.2832\n"
#define ANGLES "ra dec"
#define REDSHIFTS "ra dec redshift"
#define SIDE 8

static void
write_text (const gchar *path, const gchar *text)
{
  test_write_file (path, text, -1);
}

static gsize
cell_of (gdouble fraction, gsize n_cells)
{
  g_assert_true (fraction >= 0 && fraction < 1);
  return (gsize) (fraction * (gdouble) n_cells);
}

GST_START_TEST (a_box_is_filled_evenly_with_philox_numbers)
{
  g_autoptr (TestRandoms) randoms =
      test_randoms_new ("x y z", "box=0.5x32x1e3 count=50000 seed=7");
  const gdouble *const *at = randoms->columns;
  gdouble counts[SIDE * SIDE * SIDE] = { 0 };
  gdouble weights[SIDE * SIDE * SIDE];
  guint32 words[4];

  fail_unless_equals_uint64 (randoms->n_rows, 50000);
  for (gsize i = 0; i < G_N_ELEMENTS (weights); i++)
    weights[i] = 1;
  for (gsize i = 0; i < randoms->n_rows; i++)
    counts[(cell_of (at[0][i] / 0.5, SIDE) * SIDE +
               cell_of (at[1][i] / 32, SIDE)) *
            SIDE +
        cell_of (at[2][i] / 1e3, SIDE)]++;
  test_assert_drawn_from (counts, weights, G_N_ELEMENTS (weights));

  xc_random_words (7, 0, 43210, words);
  fail_unless (
      at[1][43210] / 32 == ldexp (words[2], -32) + ldexp (words[3] >> 11, -53));
}
GST_END_TEST

GST_START_TEST (a_large_catalogue_is_one_buffer)
{
  GstHarness *harness =
      gst_harness_new_parse ("randomcatalogsrc box=1 count=11200000");

  gst_harness_play (harness);
  g_autoptr (GstBuffer) buffer = gst_harness_pull (harness);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET_END (buffer), 11200000);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (a_row_depends_only_on_the_seed_and_its_number)
{
  write_text ("mask.txt", "0 1 0 1 0 1\n0.5 2 -1 0.5 0.5 3\n");
  write_text ("nz.txt", "0 1\n1 3\n2 1\n");
  g_autoptr (TestRandoms) all = test_randoms_new (
      REDSHIFTS, "mask=mask.txt nz=nz.txt count=50000 seed=1");
  /* Too small for threads. */
  g_autoptr (TestRandoms) fewer = test_randoms_new (
      REDSHIFTS, "mask=mask.txt nz=nz.txt count=40000 seed=1 slab-size=999");
  g_autoptr (TestRandoms) other =
      test_randoms_new (REDSHIFTS, "mask=mask.txt nz=nz.txt count=1 seed=2");

  for (guint i = 0; i < 3; i++) {
    g_autoptr (GBytes) start =
        g_bytes_new_from_bytes (all->planes[i], 0, 40000 * sizeof (gdouble));

    test_assert_same_bytes (fewer->planes[i], start);
    fail_if (other->columns[i][0] == all->columns[i][0]);
  }
}
GST_END_TEST

/* Writes boxes with their faces on a lattice, and marks the cells they cover.
 */
static void
write_lattice_mask (GRand *random, guint n_boxes, gdouble *covered)
{
  g_autoptr (GString) text = g_string_new ("# z0 z1 cth0 cth1 phi0 phi1\n");

  for (guint box = 0; box < n_boxes; box++) {
    gint lo[3], hi[3];

    for (guint axis = 0; axis < 3; axis++) {
      lo[axis] = g_rand_int_range (random, axis == 2 ? -SIDE : 0, SIDE);
      hi[axis] = lo[axis] + g_rand_int_range (random, 1, 5);
      hi[axis] = axis == 2 ? hi[axis] : MIN (hi[axis], SIDE);
    }
    g_string_append_printf (text, "%d %d %g %g %.17g %.17g\n", lo[0], hi[0],
        2.0 * lo[1] / SIDE - 1, 2.0 * hi[1] / SIDE - 1, 2 * G_PI * lo[2] / SIDE,
        2 * G_PI * hi[2] / SIDE);
    for (gint z = lo[0]; z < hi[0]; z++)
      for (gint y = lo[1]; y < hi[1]; y++)
        for (gint x = lo[2]; x < hi[2]; x++)
          covered[(z * SIDE + y) * SIDE + (x + SIDE) % SIDE] = 1;
  }
  write_text ("mask.txt", text->str);
}

static gsize
sky_cell_of (const TestRandoms *randoms, gsize row)
{
  const gdouble height = sin (randoms->columns[1][row] * G_PI / 180);

  return cell_of ((height + 1) / 2, SIDE) * SIDE +
      cell_of (randoms->columns[0][row] / 360, SIDE);
}

GST_START_TEST (overlapping_boxes_count_once)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  gdouble weights[SIDE * SIDE * SIDE] = { 0 };
  gdouble counts[SIDE * SIDE * SIDE] = { 0 };
  gdouble sky_weights[SIDE * SIDE] = { 0 };
  gdouble sky_counts[SIDE * SIDE] = { 0 };

  write_lattice_mask (random, 3 + 12 * (guint) __i__, weights);
  write_text ("nz.txt", "0 1\n8 9\n");
  for (guint i = 0; i < G_N_ELEMENTS (weights); i++) {
    const guint z = i / (SIDE * SIDE);

    if (weights[i] > 0)
      sky_weights[i % (SIDE * SIDE)] = 1;
    weights[i] *= 1.5 + z;
  }

  g_autoptr (TestRandoms) deep =
      test_randoms_new (REDSHIFTS, "mask=mask.txt nz=nz.txt count=60000");
  g_autoptr (TestRandoms) flat =
      test_randoms_new (ANGLES, "mask=mask.txt count=60000");
  for (gsize i = 0; i < 60000; i++) {
    counts[cell_of (deep->columns[2][i] / SIDE, SIDE) * SIDE * SIDE +
        sky_cell_of (deep, i)]++;
    sky_counts[sky_cell_of (flat, i)]++;
  }
  test_assert_drawn_from (counts, weights, G_N_ELEMENTS (weights));
  test_assert_drawn_from (sky_counts, sky_weights, SIDE * SIDE);
}
GST_END_TEST

GST_START_TEST (a_tiny_footprint_is_filled)
{
  gdouble counts[2] = { 0 };

  write_text ("mask.txt",
      "0.5 0.500001 0 1e-9 1 1.000000001\n"
      "0.5 0.500001 0 1e-9 4 4.000000003\n");
  write_text ("nz.txt", "0 1\n8 9\n");
  g_autoptr (TestRandoms) randoms =
      test_randoms_new (REDSHIFTS, "mask=mask.txt nz=nz.txt count=5000");
  for (gsize i = 0; i < randoms->n_rows; i++) {
    const gdouble phi = randoms->columns[0][i] * G_PI / 180;

    cell_of (phi < 2 ? (phi - 1) / 1e-9 : (phi - 4) / 3e-9, 1);
    cell_of (randoms->columns[1][i] * G_PI / 180 / 1e-9, 1);
    cell_of ((randoms->columns[2][i] - 0.5) / 1e-6, 1);
    counts[phi > 2]++;
  }
  test_assert_drawn_from (counts, (gdouble[]){ 1, 3 }, 2);
}
GST_END_TEST

#define N_KNOTS 7
static const gdouble knots[N_KNOTS] = { 0.1, 0.3, 0.4, 0.7, 0.8, 1.2, 1.5 };
/* The spline swings below 0 beside the peak. */
static const gdouble heights[N_KNOTS] = { 2, 0, 0, 9, 1, 0.2, 3 };

/* Relaxes the second derivatives until the slopes agree at the knots. */
static gdouble
naive_spline (gdouble z)
{
  gdouble bends[N_KNOTS] = { 0 };
  guint k = 0;

  for (guint pass = 0; pass < 40; pass++) {
    for (guint i = 1; i + 1 < N_KNOTS; i++) {
      const gdouble a = knots[i] - knots[i - 1];
      const gdouble b = knots[i + 1] - knots[i];
      const gdouble kink =
          (heights[i + 1] - heights[i]) / b - (heights[i] - heights[i - 1]) / a;

      bends[i] =
          (6 * kink - a * bends[i - 1] - b * bends[i + 1]) / (2 * (a + b));
    }
  }
  if (z < knots[0] || z >= knots[N_KNOTS - 1])
    return 0;
  while (z >= knots[k + 1])
    k++;

  const gdouble width = knots[k + 1] - knots[k];
  const gdouble b = (z - knots[k]) / width;
  const gdouble a = 1 - b;
  return a * heights[k] + b * heights[k + 1] +
      ((a * a * a - a) * bends[k] + (b * b * b - b) * bends[k + 1]) * width *
      width / 6;
}

/* The @weights are those of equal cells from 0 to 2. */
static void
assert_redshifts (const gchar *planes, const gchar *settings, gdouble scale,
    const gdouble *weights, gsize n_cells)
{
  g_autoptr (TestRandoms) randoms = test_randoms_new (planes, settings);
  g_autofree gdouble *counts = g_new0 (gdouble, n_cells);

  for (gsize i = 0; i < randoms->n_rows; i++)
    counts[cell_of (randoms->columns[2][i] / scale / 2, n_cells)]++;
  test_assert_drawn_from (counts, weights, n_cells);
}

GST_START_TEST (redshifts_follow_the_spline_where_it_is_positive)
{
  g_autoptr (GString) text = g_string_new ("z,N\r\n");
  gdouble weights[100] = { 0 };
  gdouble lowest = 0;

  for (guint i = 0; i < N_KNOTS; i++)
    g_string_append_printf (text, "%g,%g\r\n", knots[i], heights[i]);
  for (guint i = 0; i < 20000; i++) {
    const gdouble density = naive_spline ((i + 0.5) / 10000);

    weights[i / 200] += MAX (density, 0);
    lowest = MIN (lowest, density);
  }
  fail_unless (lowest < -1);
  write_text ("n [z] é.CSV", text->str);
  write_text ("sky.txt", WHOLE_SKY);
  assert_redshifts (REDSHIFTS, "mask=sky.txt nz=\"n [z] é.CSV\" count=300000",
      1, weights, 100);

  /* Limits in the middle of pieces. */
  write_text ("slice.txt", "0.5 1.3 0 1 0 1\n");
  for (guint i = 0; i < 100; i++)
    weights[i] *= i >= 25 && i < 65;
  assert_redshifts (REDSHIFTS, "mask=slice.txt nz=\"n [z] é.CSV\" count=100000",
      1, weights, 100);
}
GST_END_TEST

GST_START_TEST (redshifts_are_even_within_bins)
{
  write_text ("sky.txt", WHOLE_SKY);
  write_text ("nz.txt", "0.2 0.4000001 3\n0.4 1 6\n1 1.2 0\n1.4 1.8 1\n");
  assert_redshifts (REDSHIFTS, "mask=sky.txt nz=nz.txt count=50000", 1,
      (gdouble[]){ 0, 3, 2, 2, 2, 0, 0, 0.5, 0.5, 0 }, 10);
}
GST_END_TEST

#define DATA \
  "RA DEC Z WEIGHT FLAG\n1 2 1.75 1 1\n1 2 0.25 2 0\n1 2 0.75 0 1\n" \
  "1 2 1.25 5 1\n1 2 0.25 1 1\n"

GST_START_TEST (redshifts_are_drawn_from_the_data)
{
  write_text ("sky.txt", WHOLE_SKY);
  write_text ("slice.txt", "0.25 1.75 0 1 0 1\n");
  write_text ("data.txt", DATA);
  assert_redshifts (REDSHIFTS,
      "mask=sky.txt data=data.txt data-columns=ra,dec,redshift count=9000", 1,
      (gdouble[]){ 2, 1, 1, 1 }, 4);
  assert_redshifts (REDSHIFTS,
      "mask=sky.txt data=data.txt data-weight=WEIGHT data-where=FLAG>0 "
      "count=9000",
      1, (gdouble[]){ 1, 0, 5, 1 }, 4);
  assert_redshifts (REDSHIFTS,
      "mask=slice.txt data=data.txt data-weight=WEIGHT count=9000", 1,
      (gdouble[]){ 3, 0, 5, 0 }, 4);
  assert_redshifts ("ra dec cz",
      "mask=slice.txt data=data.txt count=9000 "
      "data-columns=\"ra=RA,dec=DEC,cz=Z*3e5\"",
      3e5, (gdouble[]){ 2, 1, 1, 0 }, 4);
}
GST_END_TEST

GST_START_TEST (factor_multiplies_the_rows_that_are_kept)
{
  static const struct {
    const gchar *planes, *settings;
    gsize n_rows;
  } cases[] = {
    { REDSHIFTS, "mask=sky.txt factor=20", 100 },
    { REDSHIFTS, "mask=sky.txt nz=nz.txt factor=2.4 data-where=FLAG>0", 10 },
    { ANGLES, "mask=sky.txt factor=3 data-columns=ra,dec", 15 },
    { "x y z", "box=10 factor=3 data-max-rows=2", 6 },
  };

  write_text ("sky.txt", WHOLE_SKY);
  write_text ("nz.txt", "5 6 1\n");
  write_text ("data.txt", DATA);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *settings =
        g_strconcat ("data=data.txt ", cases[i].settings, NULL);
    g_autoptr (TestRandoms) randoms =
        test_randoms_new (cases[i].planes, settings);

    fail_unless_equals_uint64 (randoms->n_rows, cases[i].n_rows);
    if (strstr (settings, "nz=") != NULL)
      fail_unless (randoms->columns[2][0] >= 5);
  }
}
GST_END_TEST

#define AS_MASK "count=1 mask=in.txt"
#define AS_NZ "count=1 mask=sky.txt nz=in.txt"
#define AS_DATA "count=1 mask=sky.txt data=in.txt"

static const struct {
  const gchar *settings, *file, *cause;
} refusals[] = {
  { "count=1", "", "either box or mask" },
  { "box=1 " AS_MASK, "", "not both" },
  { "box=1", "", "either count or factor" },
  { "box=1 count=1 factor=1", "", "not both" },
  { "box=1x2 count=1", "", "box=1x2" },
  { "box=1x0x1 count=1", "", "box=1x0x1" },
  { "box=inf count=1", "", "box=inf" },
  { "box=1 count=1 nz=in.txt", "", "nz is for a mask" },
  { "box=1 count=1 data=in.txt", "", "has no use" },
  { "box=1 factor=1", "", "name it with data" },
  { "box=1 count=1 data-where=1", "", "name it with data" },
  { "box=1 factor=0.01 data=in.txt", DATA, "factor=0.01 times the 5 rows" },
  { "count=1 mask=gone.txt", "", "gone.txt" },
  { AS_MASK " mask-column=A", WHOLE_SKY, "is not FITS" },
  { AS_MASK, "0 1 0 1\n", "has 4 columns" },
  { AS_MASK, WHOLE_SKY "0 1 0 45 0 1\n", "line 2: column 4 holds 45" },
  { AS_MASK, "0 1 0 1 0 90\n", "column 6 holds 90, but needs phi in radians" },
  { AS_MASK, "0 1 0 1 90 91\n", "column 5 holds 90" },
  { AS_MASK, "0 1 0 1 6 0.2\n", "across RA = 0" },
  { AS_MASK, "0 1 1 1 0 1\n", "is empty" },
  { AS_NZ, "0.5 1\n", "two or more rows" },
  { AS_NZ, "0.5 1\n0.5 2\n", "line 2: column 1 holds 0.5" },
  { AS_NZ, "-0.5 1\n0.5 2\n", "holds -0.5" },
  { AS_NZ, "0.5 1\n0.6 -2\n", "holds -2" },
  { AS_NZ, "0.5 0\n0.6 0\n", "in.txt gives no n(z)" },
  { AS_NZ, "0.5 0.4 1\n", "more than column 1" },
  { AS_NZ, "0.5 100 10\n0.6 400 20\n", "z_hi of the row before" },
  { AS_NZ, "11 12 1\n", "no sky at the redshifts" },
  { AS_DATA, "x y z\n1 2 3\n", "none is a redshift" },
  { AS_DATA, "ra dec distance\n1 2 3\n", "has distances" },
  { AS_DATA, "ra dec z\n1 2 nan\n", "in.txt, row 1" },
  { AS_DATA " data-weight=WEIGHT-1", DATA, "row 3 of those taken" },
  { AS_DATA " data-weight=0*WEIGHT", DATA, "in.txt gives no n(z)" },
};

GST_START_TEST (bad_settings_and_files_are_refused)
{
  write_text ("sky.txt", WHOLE_SKY);
  write_text ("in.txt", refusals[__i__].file);
  test_launch_fails (refusals[__i__].cause, "randomcatalogsrc %s ! fakesink",
      refusals[__i__].settings);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_box_is_filled_evenly_with_philox_numbers);
  tcase_add_test (cases, a_large_catalogue_is_one_buffer);
  tcase_add_test (cases, a_row_depends_only_on_the_seed_and_its_number);
  tcase_add_loop_test (cases, overlapping_boxes_count_once, 0, 6);
  tcase_add_test (cases, a_tiny_footprint_is_filled);
  tcase_add_test (cases, redshifts_follow_the_spline_where_it_is_positive);
  tcase_add_test (cases, redshifts_are_even_within_bins);
  tcase_add_test (cases, redshifts_are_drawn_from_the_data);
  tcase_add_test (cases, factor_multiplies_the_rows_that_are_kept);
  TEST_ADD_FOR_EACH (cases, bad_settings_and_files_are_refused, refusals);
}

TEST_MAIN (add_cases)
