/* paircount's settings, its errors, and what it says of its result. */
#include <math.h>

#include "plugin/content/notes.h"
#include "plugin/content/table.h"
#include "tests/support/count-inputs.h"
#include "tests/support/suite.h"

#define ANY_BINS "bins=0,1,2 "
#define NOISE(settings) "arraytestsrc format=f64 " settings

/* Two rows of up to five columns; the pair is 1.5 apart if it is x y z. */
static const gdouble two_points[] = { 1, 2, 3, 1, 2, 4.5, 1, 1, 1, 1 };

static TestRun *
count_two_points (const gchar *columns, const gchar *settings)
{
  g_autoptr (TestCountInput) points =
      test_count_input_new (columns, two_points, 2);

  return test_paircount (points, NULL, settings);
}

static void
assert_note (const TestRun *run, const gchar *name, const gchar *expected)
{
  fail_if (run->error != NULL, "%s", run->error);

  const gchar *note = gst_xcorr_stream_get_note (run->stream, name);
  fail_unless (g_strcmp0 (note, expected) == 0, "%s is %s, not %s", name,
      GST_STR_NULL (note), GST_STR_NULL (expected));
}

static const struct {
  const gchar *bins;
  const gchar *file;
  const gchar *note;
  guint n_bins;
  gdouble edges[5];
} binnings[] = {
  { "lin:0:1:4", NULL, "lin:0:1:4", 4, { 0, 0.25, 0.5, 0.75, 1 } },
  { "lin:0.1:0.3:3", NULL, "lin:0.1:0.3:3", 3,
      { 0.1, 0.1 + (0.3 - 0.1) / 3, 0.1 + (0.3 - 0.1) * 2 / 3, 0.3 } },
  { "log:1e-2:100:4", NULL, "log:0.01:100:4", 4, { 0.01, 0.1, 1, 10, 100 } },
  { "\"0, 0.7 ,2.5\"", NULL, "0,0.7,2.5", 2, { 0, 0.7, 2.5 } },
  { "1,2,4,8", NULL, "log:1:8:3", 3, { 1, 2, 4, 8 } },
  { "@edges", "# r\n1\n2\n3\n", "lin:1:3:2", 2, { 1, 2, 3 } },
  { "@edges", "1 2 5\n", "1,2,5", 2, { 1, 2, 5 } },
  { "@edges", "0.1 0.5\n0.5 3\n", "0.1,0.5,3", 2, { 0.1, 0.5, 3 } },
};

GST_START_TEST (bins_are_read_in_every_form)
{
  const guint n_bins = binnings[__i__].n_bins;
  g_autofree gchar *settings =
      g_strconcat ("bins=", binnings[__i__].bins, NULL);

  if (binnings[__i__].file != NULL)
    test_write_file ("edges", binnings[__i__].file, -1);

  g_autoptr (TestRun) run = count_two_points ("x y z", settings);
  test_assert_numbers (run, "r_lo", binnings[__i__].edges, n_bins, 0);
  test_assert_numbers (run, "r_hi", binnings[__i__].edges + 1, n_bins, 0);
  assert_note (run, "bins", binnings[__i__].note);
}
GST_END_TEST

static const struct {
  const gchar *columns;
  const gchar *settings;
  const gchar *cause;
} mistakes[] = {
  { "x y z", "", "mode=r needs bins, the edges of r" },
  { "x y z", ANY_BINS "mode=s-mu", "needs bins2, the edges of mu" },
  { "x y z", ANY_BINS "bins2=0,1", "no use for bins2=0,1" },
  { "x y z", "bins=20", "bins=20: a bin needs two edges" },
  { "x y z", "bins=lin:0:5", "write lin:LO:HI:N" },
  { "x y z", "bins=lin:0:5:2.5", "write lin:LO:HI:N" },
  { "x y z", "bins=lin:5:0:2", "above the first" },
  { "x y z", "bins=log:0:5:2", "start above 0" },
  { "x y z", "bins=0,1,nan", "'nan' is not a finite number" },
  { "x y z", "bins=0,2,2", "2 follows 2" },
  { "x y z", ANY_BINS "mode=s-mu bins2=lin:-1:1:4", "absolute values" },
  { "x y z", ANY_BINS "mode=s-mu bins2=0,2", "mu" },
  { "x y z", "bins=@missing", "missing" },
  { "x y z", "bins=@gap", "line 2 starts at 2.5" },
  { "x y z", "bins=@wide", "3 columns" },
  { "x y z", ANY_BINS "box=3", "half the box" },
  { "x y z", ANY_BINS "box=10x10", "box=10x10 is not a box" },
  { "x y z", ANY_BINS "box=-10", "box=-10 is not a box" },
  { "x y z", ANY_BINS "box=10 mode=theta", "cannot be periodic" },
  { "ra dec cz", ANY_BINS "box=10", "needs x y z" },
  { "x y z", ANY_BINS "mode=rp-pi bins2=0,1 box=10 los=midpoint", "observer" },
  { "x y z", ANY_BINS "aperture-deg=1", "mode=r has no aperture" },
  { "ra dec cz", ANY_BINS "mode=radial", "aperture-deg, which is 0" },
  { "ra dec", ANY_BINS "mode=radial aperture-deg=1", "needs redshift or cz" },
  { "ra dec", ANY_BINS, "but 'sink' has ra dec" },
  { "x y w", ANY_BINS, "needs x y z, or ra and dec" },
  { "ra dec redshift", ANY_BINS, "set omega-m" },
  { "ra dec redshift", ANY_BINS "omega-m=-1", "omega-m must be 0 or more" },
  { "ra dec redshift", ANY_BINS "omega-m=0 omega-lambda=2", "E^2 falls to 0" },
  { "ra dec cz", ANY_BINS "omega-m=0.3", "are cz / 100" },
  { "ra dec cz", ANY_BINS "w=-0.9", "without omega-m" },
  { "x y z", ANY_BINS "pixels=8", "unless method=pixels" },
  { "x y z", ANY_BINS "method=pixels pixels=8", "only for mode=theta" },
  { "x y z", ANY_BINS "method=grid box=10", "as in grid=256" },
  { "x y z", ANY_BINS "method=grid grid=8 box=10x10x0", "all three axes" },
  { "x y z region", ANY_BINS "method=grid grid=8 box=10", "by region" },
  { "x y z", ANY_BINS "regions=5000", "regions=5000 is too many" },
  { "x y z", ANY_BINS "regions=3", "regions" },
  { "f64x5", ANY_BINS, "[N][3] (x y z)" },
  { "f16x3", ANY_BINS, "arrayconvert" },
};

GST_START_TEST (a_mistake_is_explained)
{
  test_write_file ("gap", "1 2\n2.5 3\n", -1);
  test_write_file ("wide", "1 2 3\n2 3 4\n", -1);

  g_autoptr (TestRun) run =
      count_two_points (mistakes[__i__].columns, mistakes[__i__].settings);
  test_assert_mentions (run->error, mistakes[__i__].cause);
}
GST_END_TEST

static const struct {
  const gchar *columns;
  const gchar *settings;
  gdouble row[3];
  const gchar *cause;
} bad_rows[] = {
  { "x y z", "", { 1, NAN, 1 }, "nan in the column y" },
  { "f32x3", "", { 1, 1, -INFINITY }, "-inf in the column z" },
  { "ra dec w", "mode=theta", { 1, 1, NAN }, "nan in the column w" },
  { "ra dec cz", "", { 1, 90.5, 1 }, "90.5 in the column dec" },
  { "ra dec cz", "", { 1, 1, -3 }, "-3 in the column cz" },
  { "ra dec distance", "", { 1, 1, -3 }, "-3 in the column distance" },
  { "ra dec redshift", "mode=theta-z bins2=0,1", { 1, 1, -0.1 },
      "-0.1 in the column redshift" },
  { "ra dec redshift", "omega-m=0.3", { 1, 1, 2e5 }, "the role cz" },
  { "x y z", "mode=theta", { 0, 0, 0 }, "no direction" },
};

GST_START_TEST (a_bad_value_is_named_with_its_pad_row_and_column)
{
  const gdouble *bad = bad_rows[__i__].row;
  const gdouble rows[] = { 1, 2, 3, bad[0], bad[1], bad[2], NAN, NAN, NAN };
  const gchar *columns = bad_rows[__i__].columns;
  g_autoptr (TestCountInput) good = test_count_input_new (columns, rows, 1);
  g_autoptr (TestCountInput) faulty = test_count_input_new (columns, rows, 3);
  g_autofree gchar *settings =
      g_strconcat (ANY_BINS, bad_rows[__i__].settings, NULL);
  g_autoptr (TestRun) run = test_paircount (good, faulty, settings);

  test_assert_mentions (run->error, "row 2 of 'reference'");
  test_assert_mentions (run->error, bad_rows[__i__].cause);
}
GST_END_TEST

GST_START_TEST (a_lost_catalogue_is_not_counted_as_zeros)
{
  g_autoptr (TestCountInput) points =
      test_count_input_new ("x y z", two_points, 2);

  GST_BUFFER_FLAG_SET (points->buffers->pdata[0], GST_BUFFER_FLAG_GAP);
  g_autoptr (TestRun) run = test_paircount (points, NULL, ANY_BINS);
  test_assert_mentions (run->error, "was lost");
}
GST_END_TEST

GST_START_TEST (the_box_comes_with_the_stream)
{
  static const gdouble rows[] = { 0.25, 0, 0, 9.75, 0, 0 };
  g_autoptr (TestCountInput) ten = test_count_input_new ("x y z", rows, 2);
  g_autoptr (TestCountInput) twelve = test_count_input_new ("x y z", rows, 2);

  g_string_append (ten->caps, ",box-size=10.0");
  g_string_append (twelve->caps, ",box-size=12.0");
  g_autoptr (TestRun) periodic = test_paircount (ten, NULL, "bins=0,1");
  g_autoptr (TestRun) open = test_paircount (ten, NULL, "bins=0,1 box=none");
  g_autoptr (TestRun) mixed = test_paircount (ten, twelve, "bins=0,1");

  test_assert_numbers (periodic, "npairs", (gdouble[]){ 1 }, 1, 0);
  assert_note (periodic, "box", "10");
  test_assert_numbers (open, "npairs", (gdouble[]){ 0 }, 1, 0);
  assert_note (open, "box", "none");
  test_assert_mentions (mixed->error, "box of 10 and 'reference' one of 12");
}
GST_END_TEST

GST_START_TEST (regions_are_those_of_both_catalogues)
{
  static const gdouble rows[][4] = { { 0, 0, 0, 7 }, { 0, 0, 1, -2 } };
  enum {
    TOO_MANY = 4097
  };
  g_autofree gdouble *many = g_new (gdouble, 4 * TOO_MANY);

  for (gint i = 0; i < 4 * TOO_MANY; i++)
    many[i] = i;

  g_autoptr (TestCountInput) a =
      test_count_input_new ("x y z region", rows[0], 1);
  g_autoptr (TestCountInput) b =
      test_count_input_new ("x y z region", rows[1], 1);
  g_autoptr (TestCountInput) bare = test_count_input_new ("x y z", rows[1], 1);
  g_autoptr (TestCountInput) crowd =
      test_count_input_new ("x y z region", many, TOO_MANY);
  g_autoptr (TestRun) both = test_paircount (a, b, "bins=0,2");
  g_autoptr (TestRun) one = test_paircount (a, bare, "bins=0,2");
  g_autoptr (TestRun) crowded = test_paircount (crowd, NULL, "bins=0,2");

  test_assert_numbers (both, "region", (gdouble[]){ -2, 7 }, 2, 0);
  test_assert_numbers (both, "npairs_across", (gdouble[]){ 1, 1 }, 2, 0);
  test_assert_mentions (one->error, "but 'reference' has not");
  test_assert_mentions (crowded->error, "over 4096 different regions");
}
GST_END_TEST

GST_START_TEST (the_result_describes_itself)
{
  g_autoptr (TestCountInput) points =
      test_count_input_new ("ra dec redshift region", two_points, 1);

  g_string_append (points->caps, ",x-mock=7");
  g_autoptr (TestRun) run = test_paircount (
      points, NULL, ANY_BINS "mode=s-mu bins2=0,0.3,1 omega-m=0.25 w=-0.9");
  assert_note (run, "mode", "s-mu");
  assert_note (run, "bins2", "0,0.3,1");
  assert_note (run, "los", "midpoint");
  assert_note (run, "omega-m", "0.25");
  assert_note (run, "omega-lambda", "0.75");
  assert_note (run, "w", "-0.9");
  assert_note (run, "method", "exact");
  assert_note (run, "aperture-deg", NULL);

  const GstXcorrInfo *info = &run->stream->info;
  g_auto (GStrv) columns = gst_xcorr_stream_get_table (run->stream, "counts");
  g_autofree gchar *names = g_strjoinv (" ", columns);
  fail_unless_equals_string (names, "s_lo s_hi mu_lo mu_hi npairs wsum");
  fail_unless_equals_string (
      gst_xcorr_stream_get_unit (run->stream, "s"), "Mpc/h");
  fail_unless (gst_xcorr_info_has_field (info, "x-mock"));
  for (guint i = 0; i < info->n_planes; i++)
    fail_unless ((info->planes[i].merge == GST_XCORR_MERGE_SUM) ==
        g_regex_match_simple ("^(npairs|wsum)", info->planes[i].name, 0, 0));
}
GST_END_TEST

static gchar *
checksum_of (const gchar *columns, const gdouble rows[2][5])
{
  g_autoptr (TestCountInput) points =
      test_count_input_new (columns, rows[0], 2);
  g_autoptr (TestRun) run = test_paircount (points, NULL, ANY_BINS);

  fail_if (run->error != NULL, "%s", run->error);
  return g_strdup (gst_xcorr_stream_get_note (run->stream, "sink-checksum"));
}

GST_START_TEST (the_checksum_covers_every_column_and_the_order)
{
  static const gdouble variants[][2][5] = {
    { { 1, 2, 3, 4, 0 }, { 5, 6, 7, 8, 0 } },
    { { 5, 6, 7, 8, 0 }, { 1, 2, 3, 4, 0 } },
    { { 2, 1, 3, 4, 0 }, { 5, 6, 7, 8, 0 } },
    { { 1, 2, 3, 4, 0 }, { 5, 6, 7 + 0x1p-50, 8, 0 } },
    { { 1, 2, 3, 8, 0 }, { 5, 6, 7, 4, 0 } },
    { { 1, 2, 3, 4, 0 }, { 5, 6, 7, 8, 1 } },
  };
  g_autofree gchar *first = checksum_of ("x y z w region", variants[0]);

  for (gsize i = 0; i < G_N_ELEMENTS (variants); i++) {
    g_autofree gchar *other = checksum_of ("x y z w region", variants[i]);

    fail_unless (g_str_equal (first, other) == (i == 0));
  }
}
GST_END_TEST

GST_START_TEST (each_catalogue_of_a_stream_meets_the_one_reference)
{
  static const gchar line[] =
      "paircount name=p bins=0,0.5,1 ! %s  arraysrc location=mocks.npy %s ! "
      "p.sink  " NOISE ("shape=70x4 slab-size=9 seed=5") " ! p.reference";
  gdouble expected[3][2];

  test_run_free (
      test_launch (NOISE ("shape=3x50x3") " ! arraysink location=mocks.npy"));
  for (gint i = 0; i < 3; i++) {
    g_autofree gchar *region = g_strdup_printf ("region=%d,:,:", i);
    g_autoptr (TestRun) run = test_launch (line, "fakesink name=out", region);
    g_autofree gdouble *sums = test_run_numbers (run, "wsum", 2);

    memcpy (expected[i], sums, sizeof expected[i]);
  }

  test_run_free (test_launch (line,
      "tee name=t ! arraysink location=all.npy plane=wsum "
      "t. ! tablesink location=all.txt",
      "split=true"));
  g_autoptr (TestRun) all =
      test_launch ("arraysrc location=all.npy ! fakesink name=out");
  test_assert_numbers (all, "data", expected[0], 6, 0);
  fail_unless (expected[0][1] != expected[1][1]);
  test_launch_fails (
      "tablesink", line, "arraysink location=all.fits", "split=true");
}
GST_END_TEST

/* Earlier messages are of the sorting, which says nothing of the pace. */
static gboolean
wait_for_time_left (GstBus *bus)
{
  for (;;) {
    g_autoptr (GstMessage) message =
        gst_bus_timed_pop_filtered (bus, 60 * GST_SECOND, GST_MESSAGE_ELEMENT);

    if (message == NULL)
      return FALSE;
    if (gst_structure_has_field (
            gst_message_get_structure (message), "seconds-left"))
      return TRUE;
  }
}

/* Left alone, the count would outlast the time that a test is given. */
GST_START_TEST (a_change_of_state_cancels_a_long_count)
{
  g_autoptr (GstElement) pipeline = test_parse (
      NOISE ("shape=%dx3") " ! paircount bins=lin:0:9:5000 ! fakesink",
      test_backend () == XC_BACKEND_CUDA ? 20000000 : 1000000);
  GstBus *bus = GST_ELEMENT_BUS (pipeline);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  const gboolean was_counting = wait_for_time_left (bus);
  gst_element_set_state (pipeline, GST_STATE_READY);
  g_autoptr (GstMessage) error = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  fail_unless (was_counting && error == NULL);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, bins_are_read_in_every_form, binnings);
  TEST_ADD_FOR_EACH (cases, a_mistake_is_explained, mistakes);
  TEST_ADD_FOR_EACH (
      cases, a_bad_value_is_named_with_its_pad_row_and_column, bad_rows);
  tcase_add_test (cases, a_lost_catalogue_is_not_counted_as_zeros);
  tcase_add_test (cases, the_box_comes_with_the_stream);
  tcase_add_test (cases, regions_are_those_of_both_catalogues);
  tcase_add_test (cases, the_result_describes_itself);
  tcase_add_test (cases, the_checksum_covers_every_column_and_the_order);
  tcase_add_test (cases, each_catalogue_of_a_stream_meets_the_one_reference);
  tcase_add_test (cases, a_change_of_state_cancels_a_long_count);
}

TEST_MAIN (add_cases)
