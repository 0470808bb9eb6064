/* Runs pipelines/cute on parameter files, and checks its columns and rows. */
#include <math.h>

#include "elements/formats/text/number-rows.h"
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/naive-xi.h"
#include "tests/support/shell.h"
#include "tests/support/suite.h"

#define FILES \
  "# files\ndata_filename= data\nrandom_filename= randoms\n" \
  "output_filename= out.dat\n\n"
#define COSMOLOGY "omega_M= 0.3\nomega_L= 0.6\nw= -0.9\n"
#define MONOPOLE \
  FILES COSMOLOGY "input_format= 2\ncorr_type= monopole\nlog_bin= 0\n" \
                  "dim1_max= 90.\ndim1_nbin= 3\n"
#define BOX \
  "data_filename= box\nnum_lines= all\ninput_format= 0\n" \
  "output_filename= out.dat\nbox_size= 100.\nuse_tree= 1\nmax_tree_order= 6\n" \
  "max_tree_nparts= 100\nuse_pm= 0\nn_grid_side= 256\n"
#define N_DATA 120

/* Returns: (transfer full): NaivePoints, in the file with a surplus column. */
static GArray *
write_sky (const gchar *path, guint seed, guint count, guint format)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GString) text = g_string_new (NULL);
  GArray *points = g_array_new (FALSE, TRUE, sizeof (NaivePoint));

  for (guint i = 0; i < count; i++) {
    const gdouble ra = g_rand_double_range (random, 10, 30);
    const gdouble dec = g_rand_double_range (random, 20, 40);
    const gdouble z = g_rand_double_range (random, 0.05, 0.11);
    const gdouble rows[][3] = { { z, sin (dec * G_PI / 180), ra * G_PI / 180 },
      { z, dec, ra }, { ra, dec, z }, { z, ra, dec } };
    NaivePoint point = { .redshift = z,
      .weight = g_rand_double_range (random, 0.5, 2) };

    naive_sky_position (
        ra, dec, naive_comoving_distance (z, 0.3, 0.6, -0.9), point.position);
    g_string_append_printf (text, "%.17g %.17g %.17g %.17g 7\n",
        rows[format][0], rows[format][1], rows[format][2], point.weight);
    g_array_append_val (points, point);
  }
  test_write_file (path, text->str, (gssize) text->len);
  return points;
}

static void
write_skies (void)
{
  g_array_unref (write_sky ("data", 1, N_DATA, 2));
  g_array_unref (write_sky ("randoms", 2, 200, 2));
}

static XcorrNumberRows *
run_cute (const gchar *options, const gchar *keys, gsize rows, gsize columns)
{
  test_write_file ("param.ini", keys, -1);
  test_shell_well ("cute $1 param.ini", options);

  XcorrNumberRows *table = xcorr_number_rows_read ("out.dat", "", NULL);
  fail_unless (table != NULL);
  fail_unless_equals_uint64 (table->n_rows, rows);
  fail_unless_equals_uint64 (table->n_columns, columns);
  return table;
}

static void
assert_cell (
    const XcorrNumberRows *table, gsize row, gsize column, gdouble expected)
{
  const gdouble actual = table->numbers[row * table->n_columns + column];

  fail_unless (fabs (actual - expected) <= 1e-6 * fabs (expected),
      "row %u, column %u has %g, not %g", (guint) row, (guint) column, actual,
      expected);
}

typedef struct {
  gdouble sums[4]; /* D1D2, D1R2, R1D2 and R1R2 */
  gdouble shares[4];
} Counts;

static Counts
count_bin (const NaivePairSetup *setup, gsize bin, const GArray *d1,
    const GArray *r1, const GArray *d2, const GArray *r2)
{
  const GArray *pairs[][2] = { { d1, d2 }, { d1, r2 }, { r1, d2 }, { r1, r2 } };
  Counts counts;

  for (guint i = 0; i < 4; i++) {
    const GArray *a = pairs[i][0];
    const GArray *b = pairs[i][1];
    g_autofree gdouble *shares = naive_pair_shares (setup, a, b, 1, 0);
    g_autoptr (NaivePairCounts) raw =
        naive_count_pairs (setup, (NaivePoint *) a->data, a->len,
            a != b ? (NaivePoint *) b->data : NULL, b->len);

    counts.sums[i] = raw->weight_sums[bin];
    counts.shares[i] = shares[bin];
  }
  return counts;
}

static gdouble
landy_szalay (const Counts *counts)
{
  const gdouble *shares = counts->shares;

  return (shares[0] - shares[1] - shares[2] + shares[3]) / shares[3];
}

#define EDGES(...) \
  (const gdouble[]) \
  { \
    __VA_ARGS__ \
  }
#define DIMS \
  "dim2_max= 0.04\ndim2_nbin= 2\ndim3_min= 0.06\ndim3_max= 0.1\n" \
  "dim3_nbin= 2\nuse_pm= 0\nn_pix_sph= 2048\nradial_aperture= 8\n"

/* One row of each is checked in full: one that a transpose would move. */
/* clang-format off */
static const struct {
  const gchar *keys;
  NaivePairSetup setup;
  guint row;
  guint bin;
  gdouble centres[3];
} modes[] = {
  { "corr_type= radial\nlog_bin= 1\ndim1_max= 0.03\ndim1_nbin= 3\n",
    { "radial", NULL, 1, { EDGES (0, 0.01, 0.02, 0.03) }, .n_bins = { 3 }, .aperture_deg = 8 },
    2, 2, { 0.025 } },
  { "corr_type= angular\nlog_bin= 1\ndim1_min_logbin= 1\ndim1_max= 16.\ndim1_nbin= 2\n",
    { "theta", NULL, 1, { EDGES (1, 4, 16) }, .n_bins = { 2 } }, 0, 0, { 2 } },
  { "corr_type= monopole\nlog_bin= 0\ndim1_max= 90\ndim1_nbin= 3\n",
    { "r", NULL, 1, { EDGES (0, 30, 60, 90) }, .n_bins = { 3 } }, 1, 1, { 45 } },
  { "corr_type= 3D_ps\nlog_bin= 0\ndim1_max= 60\ndim1_nbin= 3\ndim2_max= 100\n",
    { "rp-pi", "midpoint", 2, { EDGES (0, 20, 40, 60), EDGES (0, 50, 100) }, .n_bins = { 3, 2 } },
    2, 2, { 25, 30 } },
  { "corr_type= 3D_rm\nlog_bin= 0\ndim1_max= 90\ndim1_nbin= 3\n",
    { "s-mu", "midpoint", 2, { EDGES (0, 30, 60, 90), EDGES (0, 0.5, 1) }, .n_bins = { 3, 2 } },
    3, 3, { 0.75, 45 } },
  { "corr_type= full\nlog_bin= 0\ndim1_max= 15\ndim1_nbin= 3\n",
    { "theta-z", NULL, 3, { EDGES (0, 5, 10, 15), EDGES (0, 0.02, 0.04), EDGES (0.06, 0.08, 0.1) },
      .n_bins = { 3, 2, 2 } }, 8, 9, { 0.09, 0.01, 12.5 } },
  /* The keys of 2015, when 3D_ps had pi first. */
  { "corr_type= 3D_ps\ncorr_estimator= HAM\nnum_lines= 100\nlog_bin= 0\ndim1_max= 100\ndim1_nbin= 2\n"
    "dim2_max= 60\ndim2_nbin= 3\n",
    { "rp-pi", "midpoint", 2, { EDGES (0, 20, 40, 60), EDGES (0, 50, 100) }, .n_bins = { 3, 2 } },
    2, 2, { 25, 30 } },
  { "corr_type= monopole\ncorr_estimator= HAM\nnum_lines= 100\nlog_bin= 1\nn_logint= 2\ndim1_max= 100\n"
    "dim1_nbin= 2\n",
    { "r", NULL, 1, { EDGES (10, 31.622776601683793, 100) }, .n_bins = { 2 } }, 1, 1, { 56.234133 } },
};
/* clang-format on */

GST_START_TEST (every_mode_has_the_columns_and_rows_of_cute)
{
  const NaivePairSetup *setup = &modes[__i__].setup;
  const gboolean is_old = strstr (modes[__i__].keys, "HAM") != NULL;
  const guint rank = setup->n_binnings;
  const guint row = modes[__i__].row;
  g_autoptr (GArray) data = write_sky ("data", 1, N_DATA, __i__ % 4);
  g_autoptr (GArray) randoms = write_sky ("randoms", 2, 200, __i__ % 4);
  g_autofree gchar *keys =
      g_strdup_printf (FILES COSMOLOGY DIMS "input_format= %d\n%s", __i__ % 4,
          modes[__i__].keys);
  g_autoptr (XcorrNumberRows) table = run_cute ("", keys,
      setup->n_bins[0] * MAX (setup->n_bins[1], 1) * MAX (setup->n_bins[2], 1),
      rank + 5);

  if (is_old) {
    g_array_set_size (data, 100);
    g_array_set_size (randoms, 100);
  }

  const Counts counts =
      count_bin (setup, modes[__i__].bin, data, randoms, data, randoms);
  const gdouble *sums = counts.sums;
  const gdouble hamilton =
      counts.shares[0] * counts.shares[3] / pow (counts.shares[1], 2);
  const gdouble columns[][5] = {
    { landy_szalay (&counts), sums[0], sums[1], sums[2], sums[3] },
    { hamilton - 1,
        hamilton *
            (1 / sqrt (sums[0]) + 1 / sqrt (sums[1]) + 1 / sqrt (sums[3])),
        sums[0], sums[1], sums[3] },
  };
  for (guint i = 0; i < rank + 5; i++)
    assert_cell (table, row, i,
        i < rank ? modes[__i__].centres[i] : columns[is_old][i - rank]);
  if (rank < 3)
    return;

  g_autofree gchar *again = g_strconcat (keys, "RR_filename= out.dat\n", NULL);
  g_autoptr (GBytes) counted = test_read_file ("out.dat");
  xcorr_number_rows_free (run_cute ("", again, table->n_rows, rank + 5));
  test_assert_file ("out.dat", counted);
}
GST_END_TEST

GST_START_TEST (two_samples_and_a_given_rr)
{
  g_autoptr (GArray) d1 = write_sky ("data", 1, N_DATA, 2);
  g_autoptr (GArray) r1 = write_sky ("randoms", 2, 200, 2);
  g_autoptr (GArray) d2 = write_sky ("data2", 3, 80, 2);
  g_autoptr (GArray) r2 = write_sky ("randoms2", 4, 150, 2);
  Counts counts = count_bin (&modes[2].setup, 1, d1, r1, d2, r2);

  test_write_file ("rr", "1.5E+01 0 5\n4.5E+01 nan 1.234E+03\n75 0 9\n", -1);
  g_autoptr (XcorrNumberRows) table = run_cute ("",
      MONOPOLE "data_filename_2= data2\nrandom_filename_2= randoms2\n"
               "RR_filename= rr\n",
      3, 6);
  counts.shares[3] *= 1234 / counts.sums[3];
  counts.sums[3] = 1234;
  assert_cell (table, 1, 1, landy_szalay (&counts));
  for (guint i = 0; i < 4; i++)
    assert_cell (table, 1, 2 + i, counts.sums[i]);
}
GST_END_TEST

static GArray *
slice_of (const GArray *points, gdouble lo, gdouble hi)
{
  GArray *slice = g_array_new (FALSE, FALSE, sizeof (NaivePoint));

  for (guint i = 0; i < points->len; i++) {
    const NaivePoint *point = &g_array_index (points, NaivePoint, i);

    if (point->redshift >= lo && point->redshift < hi)
      g_array_append_vals (slice, point, 1);
  }
  return slice;
}

#define SLICES \
  FILES "input_format= 2\ncorr_type= angular_cross\ndim1_max= 16\n" \
        "dim1_nbin= 2\ndim3_min= 0.05\ndim3_max= 0.11\ndim3_nbin= 2\n"

GST_START_TEST (angular_cross_pairs_the_slices)
{
  const NaivePairSetup setup = { .mode = "theta",
    .n_binnings = 1,
    .edges = { EDGES (0, 8, 16) },
    .n_bins = { 2 } };
  g_autoptr (GArray) data = write_sky ("data", 1, N_DATA, 2);
  g_autoptr (GArray) randoms = write_sky ("randoms", 2, 200, 2);
  g_autoptr (GArray) d1 = slice_of (data, 0.05, 0.08);
  g_autoptr (GArray) r1 = slice_of (randoms, 0.05, 0.08);
  g_autoptr (GArray) d2 = slice_of (data, 0.08, 0.11);
  g_autoptr (GArray) r2 = slice_of (randoms, 0.08, 0.11);
  g_autoptr (XcorrNumberRows) table = run_cute ("", SLICES, 8, 8);
  const Counts cross = count_bin (&setup, 0, d1, r1, d2, r2);
  const Counts far = count_bin (&setup, 1, d2, r2, d2, r2);

  assert_cell (table, 4, 0, 0.095);
  assert_cell (table, 4, 1, 0.065);
  assert_cell (table, 4, 2, 4);
  assert_cell (table, 4, 3, landy_szalay (&cross));
  assert_cell (table, 2, 6, cross.sums[1] + cross.sums[2]);
  assert_cell (table, 7, 3, landy_szalay (&far));
  assert_cell (table, 7, 6, far.sums[1]);

  test_write_file ("param.ini", SLICES "dim3_max= 0.17\n", -1);
  test_shell_well (
      "cute param.ini; tail -n 1 out.dat | grep -q ' nan nan 0 0 0$'"
      "; test $(grep -c nan out.dat) = 6",
      "");
}
GST_END_TEST

/* Bins that hold every pair tell how many points there were. */
GST_START_TEST (randoms_are_made_from_a_mask)
{
  static const gchar *const types[] = {
    "corr_type= monopole\ndim1_max= 900\n",
    "corr_type= angular\ndim1_max= 90\nuse_pm= 1\nn_pix_sph= 512\n",
    "corr_type= angular_cross\ndim1_max= 90\ndim3_min= 0\ndim3_max= 1\n",
  };
  const guint rank = __i__ == 2 ? 3 : 1;
  g_autofree gchar *keys = g_strconcat (MONOPOLE
      "random_filename= none\nmask_filename= mask\nz_dist_filename= nz\n"
      "np_rand_fact= 3\ndim1_nbin= 1\ndim3_nbin= 1\nnum_lines= 50\n",
      types[__i__], NULL);

  write_skies ();
  test_write_file ("mask", "0.05 0.11 0.3 0.6 0.2 0.5\n", -1);
  test_write_file ("nz", "0.04 1\n0.06 2\n0.1 2\n0.12 1\n", -1);
  g_autoptr (XcorrNumberRows) table =
      run_cute ("--weights no", keys, 1, rank + 5);
  assert_cell (table, 0, rank + 2, 50 * 49 / 2.);
  assert_cell (table, 0, rank + 3, 50 * 150);
  assert_cell (table, 0, rank + 4, 150 * 149 / 2.);
}
GST_END_TEST

static void
append_record (GByteArray *file, gconstpointer data, guint32 size)
{
  g_byte_array_append (file, (const guint8 *) &size, sizeof size);
  g_byte_array_append (file, data, size);
  g_byte_array_append (file, (const guint8 *) &size, sizeof size);
}

static void
write_gadget (const gchar *path, const GArray *points)
{
  const guint32 header[64] = { [1] = points->len,
    [25] = points->len,
    [31] = 1,
    [33] = 0x40590000 /* a box of 100 */ };
  g_autofree gfloat *positions = g_new (gfloat, 3 * points->len);
  g_autoptr (GByteArray) file = g_byte_array_new ();

  for (guint i = 0; i < 3 * points->len; i++)
    positions[i] =
        (gfloat) g_array_index (points, NaivePoint, i / 3).position[i % 3];
  append_record (file, header, sizeof header);
  append_record (file, positions, 3 * points->len * sizeof (gfloat));
  test_write_file (path, file->data, file->len);
}

GST_START_TEST (a_box_counts_each_pair_twice)
{
  const NaivePairSetup setup = { "r", NULL, 1, { EDGES (4, 40) }, { 1 },
    .box = { 100, 100, 100 } };
  g_autoptr (GArray) points = naive_write_cube ("box", 1, 300, 0);
  g_autoptr (NaivePairCounts) counts =
      naive_count_pairs (&setup, (NaivePoint *) points->data, 300, NULL, 0);
  const gdouble dd = 2 * (gdouble) counts->n_pairs[0];
  const gdouble ratio = dd / 300 / 299 * 1e6 / (4 * G_PI / 3 * (64000 - 64));
  const gchar *options = "--r-max 40 --n-bins 1 --bins-per-decade 1";

  write_gadget ("snapshot", points);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (XcorrNumberRows) table = run_cute (options,
        i == 0 ? BOX
               : BOX "data_filename= snapshot\ninput_format= 1\nbox_size= 7\n",
        1, 4);

    assert_cell (table, 0, 0, sqrt (160));
    assert_cell (table, 0, 1, ratio - 1);
    assert_cell (table, 0, 2, ratio / sqrt (dd));
    assert_cell (table, 0, 3, dd);
  }

  g_autoptr (XcorrNumberRows) gridded =
      run_cute (options, BOX "use_tree= 0\nuse_pm= 1\nn_grid_side= 32\n", 1, 4);
  fail_unless (
      gridded->numbers[3] != dd && fabs (gridded->numbers[3] / dd - 1) < 0.02);

  test_write_file ("param.ini", BOX "box_size= 200\n", -1);
  test_shell_well ("cute param.ini; test $(wc -l <out.dat) = 128; "
                   "tail -n 1 out.dat | grep -q '^9.96093.E+01 '",
      "");
}
GST_END_TEST

GST_START_TEST (files_from_other_systems_and_awkward_paths_work)
{
  write_skies ();
  test_write_file ("plain.ini", MONOPOLE, -1);
  test_shell_well (
      "cute plain.ini; mv out.dat plain.dat; mv data \"$2\"; "
      "{ printf '\\357\\273\\277'; tail -n +2 plain.ini; "
      "printf 'data_filename= %s # note\\nrandom_filename= randoms of old\\n"
      "output_filename=%s.dat' \"$2\" \"$2\"; } | sed 's/$/\\r/' >\"$2.ini\"; "
      "cute \"$2.ini\"; cmp plain.dat \"$2.dat\"; "
      "line=$(cute --print \"$2.ini\"); eval \"$line\" | grep -q '^60 90 '",
      "");
}
GST_END_TEST

GST_START_TEST (file_none_is_no_file)
{
  write_skies ();
  test_write_file ("param.ini", MONOPOLE, -1);
  test_shell_well ("cute param.ini; mv out.dat plain.dat; "
                   "printf '%s= file_none\\n' RR_filename data_filename_2 "
                   "random_filename_2 >>param.ini; "
                   "cute param.ini; cmp plain.dat out.dat",
      "");
}
GST_END_TEST

GST_START_TEST (faults_are_named_and_leave_the_old_output_whole)
{
  static const struct {
    const gchar *keys;
    gint status;
    const gchar *cause;
  } cases[] = {
    { FILES, 1, "lacks the key corr_type" },
    { MONOPOLE "dim1_max= far\n", 1, "line 14: dim1_max is 'far'" },
    { MONOPOLE "corr_type\n", 1, "line 14: 'corr_type' is not" },
    { MONOPOLE "colour= red\ndata_filename= no\n", 1, "colour is unknown" },
    { MONOPOLE "random_filename= no\n", 1, "no, which random_filename names" },
    { MONOPOLE "output_filename= data\n", 2, "also an input" },
    { MONOPOLE "input_format= 0\n", 1, "the run failed" },
    { MONOPOLE "RR_filename= rr\n", 1, "has 2 rows" },
    { MONOPOLE "RR_filename= rr\ndim1_nbin= 2\n", 1, "centred on 15, and" },
    { BOX "data_filename= data\n", 1, "--r-max" },
  };

  write_skies ();
  test_write_file ("rr", "15 0 5\n45 0 6\n", -1);
  test_write_file ("out.dat", "old", 3);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    test_write_file ("param.ini", cases[i].keys, -1);
    g_auto (TestOutcome) outcome =
        test_shell ("TMPDIR=. cute param.ini", "", cases[i].status);

    test_assert_mentions (outcome.errors, cases[i].cause);
    test_assert_holds (test_read_file ("out.dat"), "old", 3);
    test_assert_files ("data out.dat param.ini randoms rr");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, every_mode_has_the_columns_and_rows_of_cute, modes);
  tcase_add_test (cases, two_samples_and_a_given_rr);
  tcase_add_test (cases, angular_cross_pairs_the_slices);
  tcase_add_loop_test (cases, randoms_are_made_from_a_mask, 0, 3);
  tcase_add_test (cases, a_box_counts_each_pair_twice);
  tcase_add_test (cases, files_from_other_systems_and_awkward_paths_work);
  tcase_add_test (cases, file_none_is_no_file);
  tcase_add_test (cases, faults_are_named_and_leave_the_old_output_whole);
}

TEST_MAIN (add_cases)
