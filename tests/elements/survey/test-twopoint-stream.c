/* twopoint's streams of catalogues, saved RR, tables and refusals. */
#include <glib/gstdio.h>

#include "plugin/content/table.h"
#include "tests/support/arrays.h"
#include "tests/support/naive-xi.h"
#include "tests/support/suite.h"

#define OUT " ! fakesink name=out "
#define READ(pad) "catalogsrc location=" pad ".txt ! t." pad " "
#define BOTH READ ("data") READ ("randoms")
#define TWO_SAMPLES BOTH READ ("data2") READ ("randoms2")
#define BINS "mode=s-mu bins=log:5:40:3 bins2=lin:0:1:2 "
#define TWOPOINT "twopoint name=t " BINS
#define COUNT_RANDOMS "catalogsrc location=randoms.txt ! paircount " BINS

/* A property may stand only once in a line, so these take the place of BINS. */
static const gchar *
bins_unless_in (const gchar *settings)
{
  return g_str_has_prefix (settings, "mode=") ? "bins=log:5:40:3" : BINS;
}

static void
write_catalogs (guint n_regions)
{
  g_array_unref (naive_write_cube ("data.txt", 1, 90, n_regions));
  g_array_unref (naive_write_cube ("randoms.txt", 2, 200, n_regions));
  g_array_unref (naive_write_cube ("data2.txt", 3, 70, n_regions));
  g_array_unref (naive_write_cube ("randoms2.txt", 4, 200, n_regions));
}

static void
assert_same_result (const TestRun *actual, const TestRun *expected)
{
  const GstXcorrInfo *info = &expected->stream->info;

  fail_unless (gst_xcorr_stream_is_equal (actual->stream, expected->stream));
  for (guint i = 0; i < info->n_planes; i++) {
    g_autoptr (GBytes) plane = test_run_plane (expected, info->planes[i].name);

    test_assert_plane (actual, info->planes[i].name, plane);
  }
}

static const struct {
  const gchar *saving;
  const gchar *file;
  const gchar *rest;
} saved[] = {
  { TWOPOINT "! tablesink location=rr.txt " BOTH, "rr.txt", OUT BOTH },
  { TWOPOINT "random-splits=3 estimator=natural ! tablesink location=rr.csv "
             "catalogsrc location=data2.txt ! t.data " READ ("randoms"),
      "rr.csv", "random-splits=3" OUT BOTH },
  { TWOPOINT "regions=4 ! tablesink location=rr.h5 " TWO_SAMPLES, "rr.h5",
      "regions=4" OUT TWO_SAMPLES },
  { TWOPOINT "regions=4 ! tablesink location=rr.fits " BOTH, "rr.fits",
      "regions=4 jackknife-alpha=1" OUT BOTH },
  { TWOPOINT "regions=4 ! tablesink table=rr-regions location=rr.txt " BOTH,
      "rr.txt", "regions=4" OUT BOTH },
  { COUNT_RANDOMS "! tablesink location=rr.txt", "rr.txt", OUT BOTH },
  { COUNT_RANDOMS "regions=4 ! tablesink location=rr.h5", "rr.h5",
      "regions=4" OUT BOTH },
  { COUNT_RANDOMS "name=p ! tablesink location=rr.fits "
                  "catalogsrc location=randoms2.txt ! p.reference",
      "rr.fits", OUT TWO_SAMPLES },
};

GST_START_TEST (a_saved_rr_gives_the_bits_that_counting_does)
{
  write_catalogs (0);
  test_run_free (test_launch ("%s", saved[__i__].saving));

  g_autoptr (TestRun) counted = test_launch (TWOPOINT "%s", saved[__i__].rest);
  g_autoptr (TestRun) reused = test_launch (
      TWOPOINT "load-rr=%s %s", saved[__i__].file, saved[__i__].rest);
  assert_same_result (reused, counted);
}
GST_END_TEST

GST_START_TEST (an_rr_of_other_settings_is_refused)
{
  static const gchar *const cases[][2] = {
    { "mode=rp-pi bins2=0,1" OUT BOTH, "mode is s-mu there, and rp-pi here" },
    { "mode=s-mu bins2=0,0.4,1" OUT BOTH, "there, and 0,0.4,1 here" },
    { "los=x" OUT BOTH, "there, and x here" },
    { "box=100" OUT BOTH, "box is none there, and 100 here" },
    { "random-splits=2" OUT BOTH, "random-splits is 1 there, and 2 here" },
    { "regions=4" OUT BOTH, "regions is unset there, and 4 here" },
    { OUT TWO_SAMPLES, "randoms2-points is unset there, and 200 here" },
    { OUT READ (
          "data") "catalogsrc location=randoms.txt max-rows=99 ! t.randoms",
        "randoms-points is 200 there, and 99 here" },
    { OUT READ ("data") "catalogsrc location=randoms.txt "
                        "columns=y,x,z,w ! t.randoms",
        "randoms-checksum is " },
  };

  write_catalogs (0);
  test_run_free (test_launch ("%s", saved[0].saving));
  test_run_free (test_launch (COUNT_RANDOMS "! tablesink location=rr.h5"));
  for (guint i = 0; i < 2 * G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i / 2][1], "twopoint name=t load-rr=rr.%s %s %s",
        i % 2 == 0 ? "txt" : "h5", bins_unless_in (cases[i / 2][0]),
        cases[i / 2][0]);

  test_run_free (
      test_launch (TWOPOINT "! tablesink location=rr.txt " TWO_SAMPLES));
  test_launch_fails (
      "there, and unset here", TWOPOINT "load-rr=rr.txt" OUT BOTH);
  test_run_free (
      test_launch (TWOPOINT "regions=4 ! tablesink location=rr.txt " BOTH));
  test_launch_fails (
      "table=rr-regions", TWOPOINT "regions=4 load-rr=rr.txt" OUT BOTH);
  test_run_free (test_launch (
      TWOPOINT "! tablesink table=multipoles location=rr.txt " BOTH));
  test_launch_fails (
      "neither the column rr", TWOPOINT "load-rr=rr.txt" OUT BOTH);
}
GST_END_TEST

GST_START_TEST (an_rr_of_another_cosmology_is_refused)
{
  test_write_file (
      "data.txt", "ra dec redshift\n1 2 0.01\n3 4 0.02\n5 1 0.015\n", -1);
  test_run_free (test_launch ("catalogsrc location=data.txt ! paircount " BINS
                              "omega-m=0.25 ! tablesink location=rr.txt"));
  test_launch_fails ("omega-m is 0.25 there, and 0.3 here",
      TWOPOINT "omega-m=0.3 load-rr=rr.txt" OUT READ (
          "data") "catalogsrc location=data.txt ! t.randoms");
}
GST_END_TEST

GST_START_TEST (an_unchecked_rr_is_the_last_column_and_vouches_for_nothing)
{
  static const gdouble rr[] = { 1, 2, 3, 4, 5, 6.5 };
  const gchar *line = TWOPOINT "load-rr=rr.dat rr-unchecked=true ! tee "
                               "name=both ! tablesink location=xi.txt both. "
                               "! fakesink name=out async=false " BOTH;

  write_catalogs (0);
  test_write_file ("rr.dat", "9 1\n9 2\n9 3\n9 4\n9 5\n9 6.5\n", -1);
  g_autoptr (TestRun) run = test_launch ("%s", line);
  naive_assert_plane (run, "rr", rr, G_N_ELEMENTS (rr));
  test_launch_fails (
      "rr-unchecked is true there", TWOPOINT "load-rr=xi.txt" OUT BOTH);
  test_write_file ("rr.dat", "9 1\n9 2\n", -1);
  test_launch_fails ("has 2 rows", "%s", line);
}
GST_END_TEST

static void
remove_rr (GstElement *identity, GstBuffer *buffer, gpointer unused)
{
  g_unlink ("rr.h5");
}

/* The file goes after the first result, so the second needs the RR kept. */
GST_START_TEST (catalogues_of_any_length_share_one_rr)
{
  g_autoptr (GByteArray) expected = g_byte_array_new ();

  write_catalogs (0);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (TestRun) alone = test_launch (TWOPOINT
        "regions=3" OUT "catalogsrc location=%s ! t.data " READ ("randoms"),
        i == 0 ? "data.txt" : "data2.txt");
    g_autoptr (GBytes) plane = test_run_plane (alone, "xi_jackknife");

    g_byte_array_append (expected, g_bytes_get_data (plane, NULL),
        (guint) g_bytes_get_size (plane));
  }
  test_run_free (
      test_launch (COUNT_RANDOMS "regions=3 ! tablesink location=rr.h5"));

  for (guint is_saved = 0; is_saved < 2; is_saved++) {
    g_autoptr (GstElement) pipeline = test_parse (TWOPOINT
        "regions=3 %s ! identity name=watch" OUT "concat name=c ! t.data "
        "catalogsrc location=data.txt ! c.sink_0 "
        "catalogsrc location=data2.txt ! c.sink_1 " READ ("randoms"),
        is_saved ? "load-rr=rr.h5" : "");
    g_autoptr (GstElement) watch =
        gst_bin_get_by_name (GST_BIN (pipeline), "watch");
    g_autoptr (GBytes) bytes = g_bytes_new (expected->data, expected->len);

    if (is_saved)
      g_signal_connect (watch, "handoff", G_CALLBACK (remove_rr), NULL);
    g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
    test_assert_plane (run, "xi_jackknife", bytes);
  }
  fail_if (g_file_test ("rr.h5", G_FILE_TEST_EXISTS));
}
GST_END_TEST

GST_START_TEST (the_tables_follow_the_settings)
{
  static const gchar *const cases[][2] = {
    { OUT BOTH, "xi multipoles" },
    { "mode=s-mu bins2=0,0.5" OUT BOTH, "xi" },
    { "mode=rp-pi bins2=0,9,30 regions=3" OUT BOTH,
        "xi wp-covariance wp-jackknife wp covariance jackknife rr-regions" },
    { "regions=3 max-ell=0 max-covariance-bins=5 box=100" OUT READ ("data"),
        "xi multipoles-covariance multipoles-jackknife multipoles jackknife" },
    /* The most planes that a result can have. */
    { "regions=3 max-ell=8" OUT TWO_SAMPLES
      "catalogsrc location=randoms2.txt ! t.shifted",
        "xi multipoles-covariance multipoles-jackknife multipoles covariance "
        "jackknife rr-regions" },
  };

  write_catalogs (0);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_launch (
        "twopoint name=t %s %s", bins_unless_in (cases[i][0]), cases[i][0]);
    g_auto (GStrv) tables = gst_xcorr_stream_list_tables (run->stream);
    g_autofree gchar *names = g_strjoinv (" ", tables);

    fail_unless_equals_string (names, cases[i][1]);
  }
}
GST_END_TEST

GST_START_TEST (what_cannot_be_estimated_is_refused)
{
  static const gchar *const cases[][2] = {
    { OUT READ ("data"), "the pad 'randoms' is not linked" },
    { "box=100x100x0" OUT READ ("data"), "periodic on every axis" },
    { "box=100 jackknife-alpha=1" OUT READ ("data"), "but 0.5" },
    { "box=100 load-rr=rr.txt" OUT READ ("data"), "link the randoms" },
    { OUT BOTH READ ("randoms2"), "'data2' must be too" },
    { "estimator=hewett" OUT BOTH "catalogsrc location=data2.txt ! t.shifted",
        "only estimator=landy-szalay" },
    { "estimator=davis-peebles load-rr=rr.txt" OUT BOTH, "uses no RR" },
    { "load-rr=missing.txt" OUT BOTH, "missing.txt" },
    { "rr-unchecked=true" OUT BOTH, "names no file" },
    { "max-ell=3" OUT BOTH, "max-ell is 3" },
    { "random-splits=200" OUT BOTH, "lower random-splits" },
    { OUT "catalogsrc location=data.txt max-rows=1 ! t.data " READ ("randoms"),
        "dd cannot be normalised" },
  };

  write_catalogs (0);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][1], TWOPOINT "%s", cases[i][0]);
  write_catalogs (1);
  test_launch_fails ("one region", TWOPOINT OUT BOTH);
}
GST_END_TEST

#define SKY_LINE(depth) \
  TWOPOINT "omega-m=0.3" OUT \
           "catalogsrc location=data.txt columns=ra=ra,dec=dec," depth \
           " ! t.data " READ ("randoms")

GST_START_TEST (distances_from_cz_do_not_meet_those_of_a_cosmology)
{
  test_write_file ("data.txt", "ra dec cz\n1 2 3000\n3 4 6000\n", -1);
  test_write_file ("randoms.txt", "ra dec z\n1 3 0.01\n3 2 0.02\n", -1);
  test_launch_fails (
      "'data' are cz / 100 and those of 'randoms'", SKY_LINE ("cz=cz"));
  test_run_free (test_launch (SKY_LINE ("redshift=cz/299792.458")));
}
GST_END_TEST

#define FILL(side, count, pad) \
  "randomcatalogsrc box=" #side " count=" #count " seed=" #count " ! t." pad " "

GST_START_TEST (randoms_of_another_volume_give_a_warning)
{
  static const gchar *const cases[][2] = {
    { OUT FILL (100, 300, "data"), NULL },
    { OUT FILL (200, 300, "data"), "the volume of 'data'" },
    { OUT FILL (200, 20, "data"), NULL },
    { "estimator=natural" OUT FILL (200, 300, "data"), NULL },
    { "estimator=davis-peebles" OUT FILL (200, 300, "data"), NULL },
    { "box=100" OUT FILL (200, 300, "data"), NULL },
    { OUT FILL (100, 300, "data") FILL (200, 400, "data2"), "of 'data2'" },
    { OUT FILL (100, 300, "data") FILL (50, 400, "shifted"), "ds is " },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run =
        test_launch (TWOPOINT "%s" FILL (100, 600, "randoms"), cases[i][0]);

    if (cases[i][1] != NULL)
      test_assert_mentions (run->warnings->str, cases[i][1]);
    else
      fail_unless_equals_string (run->warnings->str, "");
  }
}
GST_END_TEST

#define POINTS "randomcatalogsrc box=10 count=60 "
#define JACKKNIFE(settings) \
  POINTS "! t.data " POINTS \
         "seed=1 ! t.randoms twopoint name=t bins=1,2,4 regions=8 " settings

static const gchar *const counters[] = { POINTS
  "! paircount bins=1,2,4 regions=8",
  JACKKNIFE ("mode=s-mu bins2=0,0.5,1 all-counts=true"),
  JACKKNIFE ("mode=rp-pi bins2=0,1,2") };

GST_START_TEST (a_mistyped_table_shows_before_the_count)
{
  g_autoptr (TestRun) run =
      test_launch ("%s ! fakesink name=out", counters[__i__]);
  g_auto (GStrv) tables = gst_xcorr_stream_list_tables (run->stream);
  g_autoptr (GString) sinks = g_string_new ("tee name=all");
  const gchar *sink = " all. ! tablesink location=/dev/null table=";

  for (GStrv table = tables; *table != NULL; table++)
    g_string_append_printf (sinks, "%s%s", sink, *table);
  for (guint i = 0; i < run->stream->info.n_planes; i++)
    g_string_append_printf (
        sinks, "%s%s", sink, run->stream->info.planes[i].name);
  test_run_free (test_launch ("%s ! %s", counters[__i__], sinks->str));
  test_launch_fails ("table=xii, but the result will have no",
      "%s ! %s all. ! queue ! plotsink location=a.png table=xii",
      counters[__i__], sinks->str);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, a_mistyped_table_shows_before_the_count, counters);
  TEST_ADD_FOR_EACH (
      cases, a_saved_rr_gives_the_bits_that_counting_does, saved);
  tcase_add_test (cases, an_rr_of_other_settings_is_refused);
  tcase_add_test (cases, an_rr_of_another_cosmology_is_refused);
  tcase_add_test (
      cases, an_unchecked_rr_is_the_last_column_and_vouches_for_nothing);
  tcase_add_test (cases, catalogues_of_any_length_share_one_rr);
  tcase_add_test (cases, the_tables_follow_the_settings);
  tcase_add_test (cases, what_cannot_be_estimated_is_refused);
  tcase_add_test (cases, distances_from_cz_do_not_meet_those_of_a_cosmology);
  tcase_add_test (cases, randoms_of_another_volume_give_a_warning);
}

TEST_MAIN (add_cases)
