/* What guppisrc makes of a header. */
#include <math.h>
#include <string.h>

#include "plugin/content/observation.h"
#include "tests/support/suite.h"
#include "tests/support/voltage-files.h"

#define LINE "guppisrc location=a.raw %s ! fakesink name=out"

static void
write_with (const gchar *cards, guint n_blocks)
{
  const TestGuppi guppi = {
    .voltages = { 2, 4, 2, 16, FALSE }, .n_times = 20, .cards = cards
  };

  test_guppi_write ("a.raw", &guppi, n_blocks);
}

static TestRun *
read_with (const gchar *cards, const gchar *settings)
{
  write_with (cards, 1);
  return test_launch (LINE, settings);
}

static GstXcorrObservation *
observe_with (const gchar *cards, const gchar *settings)
{
  g_autoptr (TestRun) run = read_with (cards, settings);

  return gst_xcorr_observation_from_stream (run->stream, NULL);
}

GST_START_TEST (the_frequency_is_that_of_the_first_selected_channel)
{
  g_autoptr (TestRun) run = read_with (
      "OBSFREQ='1500.5  ';CHAN_BW=-2.5D-1 / MHz;OBSBW=-1", "skip-channels=1");

  test_assert_number (run, GST_XCORR_FREQUENCY_HZ, 1500.625e6);
  test_assert_number (run, GST_XCORR_CHANNEL_WIDTH_HZ, -0.25e6);
  fail_unless_equals_string (run->warnings->str, "");
}
GST_END_TEST

GST_START_TEST (obsbw_serves_without_chan_bw)
{
  g_autoptr (TestRun) run = read_with ("OBSFREQ=100;OBSBW=8", "");

  test_assert_number (run, GST_XCORR_FREQUENCY_HZ, 97e6);
  test_assert_number (run, GST_XCORR_CHANNEL_WIDTH_HZ, 2e6);
}
GST_END_TEST

GST_START_TEST (chan_bw_wins_over_obsbw_with_a_warning)
{
  g_autoptr (TestRun) run = read_with ("OBSFREQ=100;OBSBW=-8;CHAN_BW=2", "");

  test_assert_number (run, GST_XCORR_CHANNEL_WIDTH_HZ, 2e6);
  test_assert_mentions (run->warnings->str, "OBSBW is -8");
}
GST_END_TEST

GST_START_TEST (synctime_keeps_nanoseconds_and_pktidx_64_bits)
{
  g_autoptr (TestRun) run =
      read_with ("SYNCTIME=1700000000.000000001;STT_IMJD=50000;TBIN=2e-6;"
                 "PKTSTART=50;PKTIDX=9007199254740993",
          "skip-samples=3");

  test_assert_integer (run, GST_XCORR_EPOCH_S, 1700000000);
  test_assert_number (run, GST_XCORR_EPOCH_FRACTION_S, 1e-9);
  test_assert_number (run, GST_XCORR_SAMPLE_PERIOD_S, 2e-6);
  test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 18014398509481989);
  test_assert_ranges (run, "0-17");
}
GST_END_TEST

GST_START_TEST (the_scan_start_is_the_epoch_without_synctime)
{
  /* A time is 32 bytes, so a packet is 5 samples. */
  g_autoptr (TestRun) run =
      read_with ("STT_IMJD=40588;STT_SMJD=10;STT_OFFS=-0.25;TBIN=1;"
                 "PIPERBLK=;PKTSIZE=160;PKTSTART=100;PKTIDX=108",
          "");

  test_assert_integer (run, GST_XCORR_EPOCH_S, 86409);
  test_assert_number (run, GST_XCORR_EPOCH_FRACTION_S, 0.75);
  test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 40);
}
GST_END_TEST

GST_START_TEST (a_block_before_the_scan_start_keeps_its_time)
{
  g_autoptr (TestRun) run = read_with (
      "STT_IMJD=40587;STT_SMJD=100;TBIN=0.25;PKTSTART=7;PKTIDX=0", "");

  test_assert_integer (run, GST_XCORR_EPOCH_S, 96);
  test_assert_number (run, GST_XCORR_EPOCH_FRACTION_S, 0.5);
  test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 0);
}
GST_END_TEST

GST_START_TEST (a_time_that_cannot_be_known_is_not_made_up)
{
  g_autoptr (TestRun) run = read_with ("SYNCTIME=5;PIPERBLK=;PKTIDX=70", "");

  fail_if (gst_xcorr_info_has_field (&run->stream->info, GST_XCORR_EPOCH_S));
  test_assert_mentions (run->warnings->str, "set pktidx-step");
}
GST_END_TEST

GST_START_TEST (feeds_follow_fd_poln_and_fd_hand)
{
  static const gchar *const cases[][2] = {
    { "", "none" },
    { "FD_POLN='LIN'", "X:Y" },
    { "FD_POLN='CIRC'", "L:R" },
    { "FD_POLN='CIRC';FD_HAND=-1", "R:L" },
    { "FD_POLN='LIN';NPOL=1", "X" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = read_with (cases[i][0], "");

    fail_unless_equals_string (
        gst_xcorr_info_get_text (&run->stream->info, GST_XCORR_FEEDS, "none"),
        cases[i][1]);
  }
}
GST_END_TEST

GST_START_TEST (names_go_into_the_tag)
{
  g_autoptr (GstXcorrObservation) seen =
      observe_with ("TELESCOP='ATA     ';SRC_NAME='Barnard''s a/b';DUT1=-0.25;"
                    "BACKEND='HPGUPPI';ANTNMS00='1cB,';ANTNMS01='2aB'",
          "");
  g_autofree gchar *inputs = g_strjoinv (" ", seen->input_names);

  fail_unless_equals_string (seen->telescope_name, "ATA");
  fail_unless_equals_string (seen->instrument, "HPGUPPI");
  fail_unless_equals_string (seen->source_name, "Barnard's a/b");
  fail_unless_equals_string (inputs, "1cB 2aB");
  fail_unless_equals_float (seen->dut1_s, -0.25);
  fail_if (seen->has_phase_centre);
}
GST_END_TEST

GST_START_TEST (the_direction_is_the_phase_centre_if_tracking)
{
  const gchar *cards = "RA_STR=6.0;DEC_STR='-00:30:00.0'";
  g_autoptr (GstXcorrObservation) tracked = observe_with (cards, "");
  g_autoptr (GstXcorrObservation) fixed =
      observe_with (cards, "tracking=false");

  fail_unless (tracked->has_phase_centre);
  fail_unless (fabs (tracked->phase_centre_ra - G_PI / 2) < 1e-15);
  fail_unless (fabs (tracked->phase_centre_dec + G_PI / 360) < 1e-15);
  fail_if (fixed->has_phase_centre);
}
GST_END_TEST

GST_START_TEST (files_supply_the_array)
{
  test_write_file ("array.toml",
      "telescope_name = 'T'\nlatitude = 40.0\nlongitude = 10.0\n"
      "altitude = 0.0\nantennas = [\n"
      "{ name = 'a', number = 1, position = [0.0, 0.0, 0.0] },\n"
      "{ name = 'b', number = 2, position = [9.0, 0.0, 0.0] }]\n",
      -1);
  test_write_file ("inputs.toml",
      "input_map = [['b', 'x'], ['b', 'y'], ['a', 'x'], ['a', 'y']]\n", -1);

  g_autoptr (GstXcorrObservation) seen = observe_with (
      "SRC_NAME='3C286'", "telescope=array.toml observation=inputs.toml");
  fail_unless_equals_int (seen->antennas->len, 2);
  fail_unless_equals_string (seen->input_names[0], "b");
  fail_unless_equals_string (seen->source_name, "3C286");
  test_launch_fails ("none.toml", LINE, "telescope=none.toml");
}
GST_END_TEST

GST_START_TEST (each_doubt_gives_one_warning)
{
  static const gchar *const cases[][2] = {
    { "NDROP=3", "NDROP is 3" },
    { "NBITS=", "no NBITS" },
    { "ANTNMS00='a,b,c'", "names 3 antennas" },
    { "RA_STR='north';DEC_STR=0", "RA_STR 'north'" },
    { "RA_STR=200;DEC_STR=0", "RA_STR '200'" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_with (cases[i][0], 3);

    g_autoptr (TestRun) run = test_launch (LINE, "");
    test_assert_mentions (run->warnings->str, cases[i][1]);
    fail_unless_equals_string (strchr (run->warnings->str, '\n'), "\n");
    test_assert_ranges (run, "0-20 20-40 40-60");
  }
}
GST_END_TEST

GST_START_TEST (a_bad_value_is_named)
{
  static const gchar *const cases[][2] = {
    { "BLOCSIZE=", "has no BLOCSIZE" },
    { "BLOCSIZE=-640", "BLOCSIZE is '-640'" },
    { "BLOCSIZE=99999999999999999999", "BLOCSIZE is '9999" },
    { "BLOCSIZE=9999999999999", "only 640 bytes" },
    { "BLOCSIZE=639", "each takes 256 bits" },
    { "OBSNCHAN=0", "OBSNCHAN is '0'" },
    { "OBSNCHAN=4294967304", "OBSNCHAN is '4294967304'" },
    { "NANTS=3", "multiple of NANTS, 3" },
    { "NANTS=1.5", "NANTS is '1.5'" },
    { "NPOL=3", "NPOL is 3" },
    { "NBITS=32", "NBITS is 32" },
    { "DATATYPE='FLOAT'", "NBITS is 8" },
    { "OVERLAP=20", "from 0 to 19" },
    { "PKTIDX=-1", "PKTIDX is '-1'" },
    { "PKTIDX=9223372036854775807", "over 2^61 samples" },
    { "OBSFREQ=1,5", "OBSFREQ is '1,5'" },
    { "TBIN=nan", "TBIN is 'nan'" },
    { "TBIN=-1", "TBIN is '-1'" },
    { "SYNCTIME=1e300", "SYNCTIME is '1e300'" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_with (cases[i][0], 1);
    test_launch_fails (cases[i][1], LINE, "");
  }
}
GST_END_TEST

GST_START_TEST (what_is_no_recording_is_refused)
{
  g_autofree gchar *text = g_strnfill (4000, 'x');

  test_launch_fails ("No such file", LINE, "");
  test_launch_fails ("not a regular file", LINE, "location=.");
  test_write_file ("a.raw", "", 0);
  test_launch_fails ("(0 bytes) does not start with a GUPPI", LINE, "");
  test_write_file ("a.raw", text, -1);
  test_launch_fails ("(4000 bytes) does not start with a GUPPI", LINE, "");
}
GST_END_TEST

GST_START_TEST (damaged_headers_are_read_or_refused)
{
  write_with ("OBSFREQ=1e3;CHAN_BW=1;TBIN=1e-6;STT_IMJD=60000;STT_SMJD=1.5;"
              "STT_OFFS=0.5;PKTSTART=20;PKTSIZE=64;RA_STR='1:2:3';DEC_STR=4;"
              "ANTNMS00='a,b';XC_NTIME=20",
      2);
  test_survives_damage ("guppisrc", "a.raw");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, the_frequency_is_that_of_the_first_selected_channel);
  tcase_add_test (cases, obsbw_serves_without_chan_bw);
  tcase_add_test (cases, chan_bw_wins_over_obsbw_with_a_warning);
  tcase_add_test (cases, synctime_keeps_nanoseconds_and_pktidx_64_bits);
  tcase_add_test (cases, the_scan_start_is_the_epoch_without_synctime);
  tcase_add_test (cases, a_block_before_the_scan_start_keeps_its_time);
  tcase_add_test (cases, a_time_that_cannot_be_known_is_not_made_up);
  tcase_add_test (cases, feeds_follow_fd_poln_and_fd_hand);
  tcase_add_test (cases, names_go_into_the_tag);
  tcase_add_test (cases, the_direction_is_the_phase_centre_if_tracking);
  tcase_add_test (cases, files_supply_the_array);
  tcase_add_test (cases, each_doubt_gives_one_warning);
  tcase_add_test (cases, a_bad_value_is_named);
  tcase_add_test (cases, damaged_headers_are_read_or_refused);
  tcase_add_test (cases, what_is_no_recording_is_refused);
}

TEST_MAIN (add_cases)
