/* uvh5sink after a correlator: headers, series of files, and failures. */
#include <hdf5.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#include "elements/formats/hdf5/hdf5-writer.h"
#include "tests/support/arrays.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define OUT "out.uvh5"
#define SINK "uvh5sink location=" OUT " "
#define CATALOG "Header/phase_center_catalog/0/"
/* Five integrations of 36 rows and 3 channels. */
#define SKY "skysimsrc channels=3 samples=5120 "
#define CORRELATOR " ! correlator integration-rate=1 ! "
#define N_ROWS (5 * 36)
#define N_VALUES (N_ROWS * 3 * 4)
#define PLAIN "arraytestsrc format=ci8 shape=3x2x64x2 ! "
#define DESCRIBED \
  PLAIN "application/x-ndarray,frequency-hz=1.4e9,channel-width-hz=5e5," \
        "sample-period-s=2e-6,epoch-s=1707724800"

#define RUN(...) test_run_free (test_launch (__VA_ARGS__))

static void
assert_numbers (const gchar *name, const gdouble *expected, gsize count)
{
  g_autofree gdouble *values = test_hdf5_numbers (OUT, name, count);

  for (gsize i = 0; i < count; i++)
    test_assert_near (values[i], expected[i], 1e-12);
}

#define ASSERT_NUMBERS(name, ...) \
  assert_numbers (name, (const gdouble[]){ __VA_ARGS__ }, \
      sizeof ((const gdouble[]){ __VA_ARGS__ }) / sizeof (gdouble))

GST_START_TEST (the_header_describes_the_observation)
{
  test_copy_example_array ();
  RUN (SKY "telescope=array.toml channel-width-hz=-1e6 phase-centre=150,25 "
           "dut1-s=0.25" CORRELATOR SINK);
  test_hdf5_assert_text (OUT, "Header/version", "1.2");
  test_hdf5_assert_text (
      OUT, "Header/history", "Written by uvh5sink of gst-xcorr " VERSION ".");
  test_hdf5_assert_text (OUT, "Header/telescope_name", "Example array");
  test_hdf5_assert_text (
      OUT, "Header/antenna_names", "a1 a2 a3 a4 a5 a6 a7 a8");
  test_hdf5_assert_text (OUT, CATALOG "cat_type", "sidereal");
  ASSERT_NUMBERS (CATALOG "cat_lon", 150 * TEST_DEGREE);
  ASSERT_NUMBERS (CATALOG "cat_lat", 25 * TEST_DEGREE);
  ASSERT_NUMBERS ("Header/latitude", TEST_LATITUDE);
  ASSERT_NUMBERS ("Header/longitude", TEST_LONGITUDE);
  ASSERT_NUMBERS ("Header/dut1", 0.25);
  ASSERT_NUMBERS ("Header/antenna_diameters", 6, 6, 6, 6, 6, 6, 6, 6);
  ASSERT_NUMBERS ("Header/freq_array", 1400e6, 1399e6, 1398e6);
  ASSERT_NUMBERS ("Header/channel_width", 1e6, 1e6, 1e6);
  ASSERT_NUMBERS ("Header/polarization_array", -5, -7, -8, -6);
}
GST_END_TEST

GST_START_TEST (a_source_at_the_sinks_centre_has_no_phase)
{
  RUN (SKY "point-sources=151,24,1 sefd-jy=0 format=cf32 channel-width-hz=%s %s"
           " ! correlator integration-rate=1 conjugate-antenna-index=%d ! " SINK
           "phase-centre=151,24",
      __i__ & 1 ? "5e6" : "-5e6", __i__ & 2 ? "phase-centre=150,25" : "",
      __i__ / 4);

  g_autofree gdouble *data = test_hdf5_numbers (OUT, "Data/visdata", N_VALUES);
  for (gsize xx = 0; xx < N_VALUES; xx += 4)
    test_assert_near (atan2 (data[2 * xx + 1], data[2 * xx]), 0, 1e-4);
}
GST_END_TEST

GST_START_TEST (dut1_turns_the_earth)
{
  RUN (SKY "phase-centre=150,25" CORRELATOR SINK "dut1-s=-0.9");

  g_autofree gdouble *ours =
      test_hdf5_numbers (OUT, "Header/uvw_array", 3 * N_ROWS);
  RUN (SKY
      "phase-centre=150,25 start-time=2024-02-12T07:59:59.1" CORRELATOR SINK);

  g_autofree gdouble *earlier =
      test_hdf5_numbers (OUT, "Header/uvw_array", 3 * N_ROWS);
  for (gsize i = 0; i < 3 * N_ROWS; i++)
    test_assert_near (ours[i], earlier[i], 1e-6);
}
GST_END_TEST

GST_START_TEST (an_observation_file_names_antennas_and_products)
{
  test_copy_example_array ();
  test_write_file ("o.toml",
      "input_map = [['a7', 'l'], ['a7', 'r'], ['a2', 'l'], ['a2', 'r'], "
      "['a4', 'l'], ['a4', 'r']]",
      -1);

  g_autoptr (TestRun) run = test_launch (
      DESCRIBED CORRELATOR SINK "telescope=array.toml observation=o.toml");
  fail_unless_equals_string (run->warnings->str, "");
  ASSERT_NUMBERS ("Header/ant_1_array", 7, 7, 7, 2, 2, 4);
  ASSERT_NUMBERS ("Header/ant_2_array", 7, 2, 4, 2, 4, 4);
  ASSERT_NUMBERS ("Header/polarization_array", -2, -4, -3, -1);
}
GST_END_TEST

GST_START_TEST (guessing_the_antennas_draws_a_warning)
{
  test_copy_example_array ();

  g_autoptr (TestRun) run =
      test_launch (DESCRIBED CORRELATOR SINK "telescope=array.toml");
  test_assert_mentions (run->warnings->str, "the first of the 8");
  ASSERT_NUMBERS ("Header/ant_2_array", 1, 2, 3, 2, 3, 3);
}
GST_END_TEST

GST_START_TEST (times_too_close_for_the_format_draw_a_warning)
{
  g_autoptr (TestRun) run =
      test_launch ("skysimsrc samples=64 slab-size=8" CORRELATOR SINK);

  test_assert_mentions (run->warnings->str, "lasts 1.6e-05 s");
}
GST_END_TEST

GST_START_TEST (the_streams_own_uvw_is_kept)
{
  g_autoptr (TestRun) made =
      test_launch ("skysimsrc samples=1024 phase-centre=150,25" CORRELATOR
                   "fakesink name=out");
  const GstXcorrInfo *info = &made->stream->info;
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (info);
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in format=time ! " SINK);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "in");
  gdouble uvw[36 * 3];
  GstXcorrLayout layout;

  for (gsize i = 0; i < G_N_ELEMENTS (uvw); i++)
    uvw[i] = (gdouble) i;
  gst_xcorr_info_layout (info, gst_xcorr_info_length (info), &layout);
  gst_buffer_fill (made->buffers->pdata[0],
      layout.offsets[gst_xcorr_info_find_plane (info, "uvw")], uvw, sizeof uvw);
  g_object_set (source, "caps", caps, NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  gst_element_send_event (
      source, gst_xcorr_stream_tag_event (made->stream, NULL));
  test_run_free (test_run_pipeline (pipeline, made->buffers));
  assert_numbers ("Header/uvw_array", uvw, G_N_ELEMENTS (uvw));
}
GST_END_TEST

static const struct {
  const gchar *line;
  const gchar *cause;
} mistakes[] = {
  { "skysimsrc ! " SINK, "correlator makes them" },
  { PLAIN "correlator ! " SINK, "! application/x-ndarray,frequency-hz=" },
  { DESCRIBED CORRELATOR SINK, "set `telescope`" },
  { DESCRIBED ",feeds=(string)H:V" CORRELATOR SINK "telescope=array.toml",
      "the products are 'HH:HV:VH:VV'" },
  { SKY "antennas=9" CORRELATOR SINK "telescope=array.toml", "has only 8" },
  { "concat name=c ! " SINK "keep-unfinished=false " SKY CORRELATOR "c. " SKY
    "phase-centre=1,2" CORRELATOR "c.",
      "phase centre changed" },
  { "fakesrc num-buffers=0 ! " SINK "telescope=absent.toml", "absent.toml" },
  { "fakesrc num-buffers=0 ! " SINK "phase-centre=1", "is not RA,DEC" },
  { SKY CORRELATOR "uvh5sink location=/dev/null integrations-per-file=1",
      "cannot be numbered" },
  { SKY CORRELATOR "uvh5sink location=/dev/full",
      "cannot write /dev/full: No space left on device" },
  { "skysimsrc samples=0 slab-size=8" CORRELATOR
    "identity error-after=50 ! " SINK "keep-unfinished=false",
      "Failed after" },
};

GST_START_TEST (a_failure_names_its_cause_and_spares_the_old_file)
{
  test_copy_example_array ();
  test_write_file (OUT, TEST_OLD, -1);
  test_launch_fails (mistakes[__i__].cause, "%s", mistakes[__i__].line);
  test_assert_files ("array.toml " OUT);
  test_assert_old (OUT);
  fail_unless_equals_int (test_hdf5_count_open (), 0);
}
GST_END_TEST

static TestRun *
run_within (const gchar *line, rlim_t bytes)
{
  g_autoptr (GstElement) pipeline = test_parse ("%s", line);
  void (*old_handler) (int) = signal (SIGXFSZ, SIG_IGN);
  struct rlimit old;

  getrlimit (RLIMIT_FSIZE, &old);
  setrlimit (RLIMIT_FSIZE, &(struct rlimit){ bytes, old.rlim_max });

  TestRun *run = test_run_pipeline (pipeline, NULL);
  setrlimit (RLIMIT_FSIZE, &old);
  signal (SIGXFSZ, old_handler);
  return run;
}

GST_START_TEST (a_disk_that_fills_at_any_point_is_a_clean_error)
{
  /* It is larger than HDF5's caches, so writes fail before the end too. */
  const gchar *line =
      "skysimsrc channels=512 samples=40 slab-size=8" CORRELATOR SINK
      "keep-unfinished=false";

  RUN ("%s", line);

  g_autoptr (GBytes) whole = test_read_file (OUT);
  const gsize size = g_bytes_get_size (whole);
  const gsize limits[] = { 0, 100, 5000, size / 7, size / 2, size - 1 };
  for (gsize i = 0; i < G_N_ELEMENTS (limits); i++) {
    g_autoptr (TestRun) run = run_within (line, limits[i]);

    test_assert_mentions (run->error, "cannot write " OUT ": File too large");
    test_assert_files (OUT);
    test_assert_file (OUT, whole);
    fail_unless_equals_int (test_hdf5_count_open (), 0);
  }
}
GST_END_TEST

static herr_t
count_error (hid_t stack, void *count)
{
  ++*(gint *) count;
  return 0;
}

GST_START_TEST (the_applications_error_handler_is_left_alone)
{
  H5E_auto2_t old, now;
  void *old_data, *data;
  gint count = 0;

  H5Eget_auto2 (H5E_DEFAULT, &old, &old_data);
  H5Eset_auto2 (H5E_DEFAULT, count_error, &count);

  g_autoptr (XcorrHdf5Writer) writer = xcorr_hdf5_writer_new ("twice.h5");
  g_autoptr (GError) error = NULL;
  for (gint i = 0; i < 2; i++)
    xcorr_hdf5_put (writer, "a", XCORR_HDF5_I32, (XcorrHdf5Shape){ 0 }, &i);
  xcorr_hdf5_writer_finish (writer, &error);
  H5Eget_auto2 (H5E_DEFAULT, &now, &data);
  H5Eset_auto2 (H5E_DEFAULT, old, old_data);

  fail_unless (now == count_error && data == &count && count == 0);
  test_assert_mentions (error->message, "already exists");
  fail_unless_equals_int (test_hdf5_count_open (), 0);
}
GST_END_TEST

GST_START_TEST (a_series_is_numbered_and_splits_the_rows)
{
  static const gchar *const names[] = { "100%s.0000.uvh5", "100%s.0001.uvh5",
    "100%s.0002.uvh5" };

  RUN (SKY CORRELATOR "tee name=t ! " SINK "t. ! uvh5sink location=100%%s.uvh5 "
                      "integrations-per-file=2");
  test_assert_files ("100%s.0000.uvh5 100%s.0001.uvh5 100%s.0002.uvh5 " OUT);

  g_autofree gdouble *whole = test_hdf5_numbers (OUT, "Data/visdata", N_VALUES);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    const gsize n_times = i < 2 ? 2 : 1, count = n_times * N_VALUES / 5;
    g_autofree gdouble *part =
        test_hdf5_numbers (names[i], "Data/visdata", count);

    fail_unless (test_hdf5_number (names[i], "Header/Ntimes") == n_times);
    for (gsize k = 0; k < 2 * count; k++)
      fail_unless (part[k] == whole[4 * i * N_VALUES / 5 + k]);
  }
}
GST_END_TEST

GST_START_TEST (a_failed_series_keeps_its_whole_new_files)
{
  test_write_file ("out.0000.uvh5", TEST_OLD, -1);
  test_launch_fails ("Failed after",
      "skysimsrc" CORRELATOR "identity error-after=6 ! " SINK
      "integrations-per-file=2");
  test_assert_files ("out.0000.unfinished.uvh5 out.0000.uvh5 out.0001.uvh5 "
                     "out.0002.unfinished.uvh5");
  test_assert_old ("out.0000.uvh5");
  fail_unless (test_hdf5_number ("out.0001.uvh5", "Header/Ntimes") == 2);
}
GST_END_TEST

GST_START_TEST (sinks_on_several_threads_write_the_same_bytes)
{
  RUN ("skysimsrc samples=3200 slab-size=32" CORRELATOR
       "tee name=t ! queue ! " SINK "t. ! queue ! uvh5sink location=other.uvh5 "
       "t. ! queue ! uvh5sink location=/dev/null");

  g_autoptr (GBytes) first = test_read_file (OUT);
  test_assert_file ("other.uvh5", first);
  fail_unless (test_hdf5_number (OUT, "Header/Ntimes") == 100);
}
GST_END_TEST

GST_START_TEST (what_describes_voltages_cannot_follow_the_correlator)
{
  static const gchar *const fields[] = { "sample-period-s=2e-6",
    "channel-width-hz=-5e5", "feeds=R:L", "first-sample=8" };

  for (gsize i = 0; i < G_N_ELEMENTS (fields); i++)
    test_launch_fails ("put the filter before the correlator",
        "arraytestsrc format=ci8 shape=2x2x8x2 ! correlator "
        "! application/x-ndarray,%s ! uvh5sink location=out.uvh5",
        fields[i]);
}
GST_END_TEST

GST_START_TEST (a_negative_frequency_is_refused)
{
  test_launch_fails ("lowest channel is at -400000 Hz",
      "arraytestsrc format=ci8 shape=2x2x8x2 ! application/x-ndarray,"
      "frequency-hz=1e5,channel-width-hz=-5e5,sample-period-s=1.0,epoch-s=0 "
      "! correlator ! uvh5sink location=out.uvh5");
}
GST_END_TEST

GST_START_TEST (a_longer_series_from_another_run_is_pointed_out)
{
  test_write_file ("s.0002.uvh5", "old", -1);
  g_autoptr (TestRun) run =
      test_launch ("skysimsrc samples=300 slab-size=100 ! correlator "
                   "! uvh5sink location=s.uvh5 integrations-per-file=2");

  test_assert_mentions (
      run->warnings->str, "s.0002.uvh5 is left from another run");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, what_describes_voltages_cannot_follow_the_correlator);
  tcase_add_test (cases, a_negative_frequency_is_refused);
  tcase_add_test (cases, a_longer_series_from_another_run_is_pointed_out);
  tcase_add_test (cases, the_header_describes_the_observation);
  tcase_add_loop_test (cases, a_source_at_the_sinks_centre_has_no_phase, 0, 8);
  tcase_add_test (cases, dut1_turns_the_earth);
  tcase_add_test (cases, an_observation_file_names_antennas_and_products);
  tcase_add_test (cases, guessing_the_antennas_draws_a_warning);
  tcase_add_test (cases, times_too_close_for_the_format_draw_a_warning);
  tcase_add_test (cases, the_streams_own_uvw_is_kept);
  TEST_ADD_FOR_EACH (
      cases, a_failure_names_its_cause_and_spares_the_old_file, mistakes);
  tcase_add_test (cases, a_disk_that_fills_at_any_point_is_a_clean_error);
  tcase_add_test (cases, the_applications_error_handler_is_left_alone);
  tcase_add_test (cases, a_series_is_numbered_and_splits_the_rows);
  tcase_add_test (cases, a_failed_series_keeps_its_whole_new_files);
  tcase_add_test (cases, sinks_on_several_threads_write_the_same_bytes);
}

TEST_MAIN (add_cases)
