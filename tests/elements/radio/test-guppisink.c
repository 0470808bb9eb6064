#include <math.h>
#include <string.h>

#include "kernels/runtime/format.h"
#include "plugin/content/observation.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"
#include "tests/support/voltage-files.h"

#define SHAPE "axes=ant:chan:time:pol,ant=%u,chan=%u,time=0,pol=%u"
#define FIELDS \
  "frequency-hz=1.4e9,channel-width-hz=-5e5,sample-period-s=2e-6," \
  "epoch-s=1700000000,first-sample=1000"
#define PLAIN_CAPS \
  "application/" \
  "x-ndarray,format=ci8,axes=(string)d0:d1:d2:d3,d0=2,d1=3,d2=8,d3=2"
#define READ_BACK "guppisrc location=a.0000.raw ! fakesink name=out"
#define WRITE "guppisink location=a.0000.raw "
#define FIRST "a.0000.raw"

static const TestVoltages small = { 2, 3, 2, 16, FALSE };

static GBytes *
samples_of (const TestVoltages *voltages, guint first_time, guint n_times)
{
  return test_voltages_expect (voltages,
      (TestSelection){ 0, voltages->n_channels, first_time, n_times });
}

static gchar *
caps_of (const TestVoltages *voltages)
{
  static const gchar *const formats[] = {
    [1] = "ci4", [2] = "ci8", [4] = "ci16", [8] = "cf32"
  };

  return g_strdup_printf (
      "application/x-ndarray,content=voltage,format=%s," SHAPE "," FIELDS,
      formats[voltages->sample_bits / 8], voltages->n_antennas,
      voltages->n_channels, voltages->n_pols);
}

static GPtrArray *
slabs_of (const TestVoltages *voltages, guint n_times, guint slab_size)
{
  g_autofree gchar *caps = caps_of (voltages);
  g_autoptr (GBytes) samples = samples_of (voltages, 0, n_times);

  return test_cut_array (caps, &samples, n_times, slab_size);
}

/* Takes @slabs. */
static TestRun *
feed (const TestVoltages *voltages, GPtrArray *slabs, const gchar *line)
{
  g_autofree gchar *caps = caps_of (voltages);
  TestRun *run = test_feed (caps, slabs, "%s", line);

  g_ptr_array_unref (slabs);
  return run;
}

static void
assert_succeeded (TestRun *run, const gchar *warning)
{
  fail_if (run->error != NULL, "%s", run->error);
  if (warning != NULL)
    test_assert_mentions (run->warnings->str, warning);
  else
    fail_unless_equals_string (run->warnings->str, "");
  test_run_free (run);
}

static void
assert_failed (TestRun *run, const gchar *cause)
{
  fail_if (run->error == NULL);
  test_assert_mentions (run->error, cause);
  test_run_free (run);
}

/* The number on a card of the header at @header, or NAN. */
static gdouble
card (const gchar *header, const gchar *key)
{
  g_autofree gchar *start = g_strdup_printf ("%-8s= ", key);

  for (; strncmp (header, "END ", 4) != 0; header += 80)
    if (strncmp (header, start, strlen (start)) == 0)
      return g_ascii_strtod (header + strlen (start), NULL);
  return NAN;
}

/* Checks the block at @header, and gives the next. */
static const gchar *
check_block (const gchar *header, GBytes *expected, gsize alignment)
{
  const gsize header_size = (gsize) (strstr (header, "END     ") - header) + 80;
  const gchar *data = header + XC_ROUND_UP (header_size, alignment);
  const gsize size = (gsize) card (header, "BLOCSIZE");
  g_autoptr (GBytes) actual = g_bytes_new_static (data, size);

  fail_unless_equals_uint64 (header_size % 80, 0);
  test_assert_same_bytes (actual, expected);
  return data + XC_ROUND_UP (size, alignment);
}

GST_START_TEST (blocks_are_the_same_however_slabs_are_cut)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);

  for (guint turn = 0; turn < 24; turn++) {
    const TestVoltages voltages = { 1 + turn % 3, 1 + turn % 5,
      1 + turn / 4 % 2, 8U << turn % 4, FALSE };
    const guint n_times = (guint) g_rand_int_range (random, 1, 50);
    const guint slab_size = (guint) g_rand_int_range (random, 1, 120);
    const gboolean directio = g_rand_boolean (random);
    g_autofree gchar *line = g_strdup_printf (
        WRITE "block-samples=%u directio=%d", n_times, directio);

    assert_succeeded (
        feed (&voltages, slabs_of (&voltages, 3 * n_times, slab_size), line),
        NULL);

    g_autoptr (GBytes) file = test_read_file (FIRST);
    const gchar *start = g_bytes_get_data (file, NULL);
    const gchar *header = start;
    for (guint first = 0; first < 3 * n_times; first += n_times) {
      g_autoptr (GBytes) expected = samples_of (&voltages, first, n_times);

      fail_unless (card (header, "PKTIDX") == 1000 + first);
      fail_unless_equals_float (card (header, "DIRECTIO"), directio);
      header = check_block (header, expected, directio ? 512 : 1);
    }
    fail_unless_equals_uint64 (header - start, g_bytes_get_size (file));

    g_autoptr (TestRun) run = test_launch (READ_BACK);
    test_assert_voltages (run, &voltages, 3 * n_times);
  }
}
GST_END_TEST

GST_START_TEST (the_header_describes_the_stream)
{
  static const struct {
    const gchar *key;
    gdouble value;
  } cards[] = { { "NANTS", 2 }, { "OBSNCHAN", 6 }, { "NPOL", 2 },
    { "NBITS", 8 }, { "OBSFREQ", 1399.5 }, { "CHAN_BW", -0.5 },
    { "OBSBW", -1.5 }, { "TBIN", 2e-6 }, { "SYNCTIME", 1700000000 },
    { "STT_IMJD", 60262 }, { "STT_SMJD", 80000 }, { "PIPERBLK", 8 },
    { "PKTSIZE", 24 }, { "NDROP", 0 } };

  assert_succeeded (feed (&small, slabs_of (&small, 8, 8), WRITE), NULL);

  g_autoptr (GBytes) file = test_read_file (FIRST);
  const gchar *header = g_bytes_get_data (file, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cards); i++)
    fail_unless (card (header, cards[i].key) == cards[i].value, "%s is %g",
        cards[i].key, card (header, cards[i].key));
  fail_unless (isnan (card (header, "RA_STR")));
}
GST_END_TEST

static void
assert_same_observation (const TestRun *a, const TestRun *b)
{
  g_autoptr (GstXcorrObservation) before =
      gst_xcorr_observation_from_stream (a->stream, NULL);
  g_autoptr (GstXcorrObservation) after =
      gst_xcorr_observation_from_stream (b->stream, NULL);

  fail_unless_equals_string (after->telescope_name, before->telescope_name);
  fail_unless_equals_string (after->source_name, before->source_name);
  fail_unless_equals_int (after->has_phase_centre, before->has_phase_centre);
  fail_unless (fabs (after->phase_centre_ra - before->phase_centre_ra) < 1e-13);
  fail_unless (
      fabs (after->phase_centre_dec - before->phase_centre_dec) < 1e-13);
}

/* Writes what @source gives and reads it back; @back keeps that. */
static void
assert_round_trip (const gchar *source, TestRun **back)
{
  g_autoptr (TestRun) sent = test_launch ("%s ! " WRITE "name=out", source);

  *back = test_launch (READ_BACK);

  g_autoptr (GBytes) expected = test_run_plane (sent, "data");
  g_autoptr (GBytes) actual = test_run_plane (*back, "data");
  g_autoptr (GstCaps) before = gst_xcorr_info_to_caps (&sent->stream->info);
  g_autoptr (GstCaps) after = gst_xcorr_info_to_caps (&(*back)->stream->info);
  test_assert_same_bytes (actual, expected);
  fail_unless (gst_caps_is_subset (after, before), "%s came back as %s",
      gst_caps_to_string (before), gst_caps_to_string (after));
  assert_same_observation (sent, *back);
}

GST_START_TEST (a_recording_comes_back_the_same)
{
  const TestGuppi guppi = { .voltages = small,
    .n_times = 8,
    .cards = "OBSFREQ=1420.40575177;CHAN_BW=0.1220703125;STT_IMJD=60000;"
             "TBIN=3.41333333333333E-07;STT_SMJD=7;STT_OFFS=0.123456789012;"
             "FD_POLN='CIRC';FD_HAND=-1;RA_STR='23:59:59.123456';DUT1=0.125;"
             "DEC_STR='-00:00:01.5';SRC_NAME='it''s';ANTNMS00='1cB,2aB'" };
  g_autoptr (TestRun) back = NULL;

  test_guppi_write ("in.raw", &guppi, 3);
  assert_round_trip ("guppisrc location=in.raw skip-samples=3", &back);

  g_autoptr (GstXcorrObservation) seen =
      gst_xcorr_observation_from_stream (back->stream, NULL);
  fail_unless_equals_string (seen->input_names[1], "2aB");
  fail_unless_equals_float (seen->dut1_s, 0.125);
}
GST_END_TEST

GST_START_TEST (a_simulation_comes_back_the_same)
{
  static const gchar *const sources[] = { "skysimsrc num-buffers=2",
    "skysimsrc num-buffers=2 phase-centre=141.5,-40.123456789" };

  for (gsize i = 0; i < G_N_ELEMENTS (sources); i++) {
    g_autoptr (TestRun) back = NULL;

    assert_round_trip (sources[i], &back);
  }
}
GST_END_TEST

GST_START_TEST (the_names_of_1024_antennas_come_back)
{
  const TestGuppi guppi = { .voltages = { 1024, 1, 1, 8, FALSE },
    .n_times = 2 };
  g_autoptr (GString) map = g_string_new ("input_map = [");
  g_autoptr (TestRun) back = NULL;

  for (guint ant = 0; ant < 1024; ant++)
    g_string_append_printf (map, "['antenna%u', 'x'],", ant);
  test_write_file ("map.toml", g_string_append (map, "]\n")->str, -1);
  test_guppi_write ("in.raw", &guppi, 1);
  assert_round_trip ("guppisrc location=in.raw observation=map.toml", &back);

  g_autoptr (GstXcorrObservation) seen =
      gst_xcorr_observation_from_stream (back->stream, NULL);
  fail_unless_equals_string (seen->input_names[1023], "antenna1023");
}
GST_END_TEST

GST_START_TEST (a_name_that_no_card_can_hold_is_not_changed_silently)
{
  const TestGuppi guppi = {
    .voltages = { 1, 1, 1, 8, FALSE }, .n_times = 2, .cards = "SRC_NAME='η Car'"
  };

  test_guppi_write ("in.raw", &guppi, 1);
  test_write_file ("map.toml", "input_map = [['a,b', 'x']]\n", -1);
  assert_succeeded (
      test_launch ("guppisrc location=in.raw ! " WRITE), "as '?? Car");
  test_launch_fails (
      "named 'a,b'", "guppisrc location=in.raw observation=map.toml ! " WRITE);
}
GST_END_TEST

static void
assert_read_back (const gchar *ranges)
{
  g_autoptr (TestRun) run = test_launch (READ_BACK);

  test_assert_ranges (run, ranges);
}

GST_START_TEST (a_last_partial_block_is_padded_and_comes_back_short)
{
  assert_succeeded (
      feed (&small, slabs_of (&small, 19, 5), WRITE "block-samples=8"), NULL);

  g_autoptr (GBytes) file = test_read_file (FIRST);
  g_autoptr (TestRun) run = test_launch (READ_BACK);
  const gsize size = g_bytes_get_size (file);
  const gchar *bytes = g_bytes_get_data (file, NULL);
  fail_unless_equals_float (card (bytes + size / 3 * 2, "BLOCSIZE"), 192);
  for (gsize i = size - 5 * 4; i < size; i++)
    fail_unless (bytes[i] == 0);
  test_assert_ranges (run, "0-8 8-16 16-19");
  test_assert_voltages (run, &small, 19);
}
GST_END_TEST

GST_START_TEST (by_default_a_short_stream_is_one_block)
{
  assert_succeeded (feed (&small, slabs_of (&small, 19, 5), WRITE), NULL);

  g_autoptr (GBytes) file = test_read_file (FIRST);
  g_autoptr (GBytes) expected = samples_of (&small, 0, 19);
  check_block (g_bytes_get_data (file, NULL), expected, 1);
}
GST_END_TEST

GST_START_TEST (a_sequence_has_a_file_for_every_few_blocks)
{
  assert_succeeded (feed (&small, slabs_of (&small, 24, 7),
                        WRITE "block-samples=4 blocks-per-file=2"),
      NULL);
  test_assert_files ("a.0000.raw a.0001.raw a.0002.raw");

  g_autoptr (TestRun) run = test_launch (READ_BACK);
  test_assert_voltages (run, &small, 24);
  test_launch_fails ("a.0001.raw is both an input",
      "guppisrc location=a.0000.raw samples=1 "
      "! arraysink location=a.0001.raw");
}
GST_END_TEST

GST_START_TEST (a_sequence_needs_a_numbered_name)
{
  assert_failed (feed (&small, slabs_of (&small, 8, 8),
                     "guppisink location=a.raw blocks-per-file=1"),
      "like obs.0000.raw");
}
GST_END_TEST

GST_START_TEST (an_older_file_that_would_follow_gives_a_warning)
{
  test_write_file ("a.0001.raw", "old", -1);
  assert_succeeded (feed (&small, slabs_of (&small, 8, 8), WRITE),
      "a.0001.raw is not part of this recording");
}
GST_END_TEST

GST_START_TEST (whole_lost_blocks_become_jumps)
{
  GPtrArray *slabs = slabs_of (&small, 40, 4);

  GST_BUFFER_FLAG_SET (slabs->pdata[2], GST_BUFFER_FLAG_GAP);
  g_ptr_array_remove_range (slabs, 3, 3);
  assert_succeeded (feed (&small, slabs, WRITE "block-samples=8"), NULL);
  assert_read_back ("0-8 lost:8-16 lost:16-24 24-32 32-40");
}
GST_END_TEST

GST_START_TEST (a_late_start_keeps_its_time)
{
  GPtrArray *slabs = slabs_of (&small, 20, 4);

  g_ptr_array_remove_index (slabs, 0);
  assert_succeeded (feed (&small, slabs, WRITE "block-samples=8"), NULL);

  g_autoptr (TestRun) run = test_launch (READ_BACK);
  test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 1004);
  test_assert_selection (run, &small, (TestSelection){ 0, 3, 4, 16 });
}
GST_END_TEST

/* @valid is [ant][chan][time] for 8 times. */
static void
assert_zeroed (const guint8 *valid, guint n_dropped)
{
  g_autoptr (GByteArray) samples =
      g_bytes_unref_to_array (samples_of (&small, 0, 8));
  g_autoptr (GBytes) file = test_read_file (FIRST);
  const gchar *header = g_bytes_get_data (file, NULL);

  for (guint i = 0; i < samples->len; i++)
    samples->data[i] *= valid[i / 4];

  g_autoptr (GBytes) expected = g_bytes_new (samples->data, samples->len);
  check_block (header, expected, 1);
  fail_unless_equals_float (card (header, "NDROP"), n_dropped);
}

GST_START_TEST (loss_within_a_block_is_zeros_and_ndrop)
{
  GPtrArray *slabs = slabs_of (&small, 8, 3);
  guint8 valid[48];

  for (guint i = 0; i < sizeof valid; i++)
    valid[i] = i % 8 / 3 != 1;
  g_ptr_array_remove_index (slabs, 1);
  assert_succeeded (feed (&small, slabs, WRITE), "lost at 3 times");
  assert_zeroed (valid, 3);
}
GST_END_TEST

GST_START_TEST (invalid_samples_are_zeros_and_ndrop)
{
  static const guint8 by_antenna[16] = { 1, 0, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1,
    1, 0, 1 };
  g_autofree gchar *plain_caps = caps_of (&small);
  guint8 by_channel[48];

  for (guint i = 0; i < sizeof by_channel; i++)
    by_channel[i] = by_antenna[i / 24 * 8 + i % 8];
  for (guint turn = 0; turn < 2; turn++) {
    g_autoptr (GstCaps) parsed = gst_caps_from_string (plain_caps);
    g_autoptr (GBytes) samples = samples_of (&small, 0, 8);
    g_autoptr (GBytes) valid =
        turn == 0 ? g_bytes_new (by_antenna, 16) : g_bytes_new (by_channel, 48);
    GstXcorrInfo info;

    fail_unless (gst_xcorr_info_from_caps (&info, parsed, NULL));
    fail_unless (gst_xcorr_info_add_plane (&info, "valid", XC_FORMAT_U8,
        turn == 0 ? "ant:time" : "ant:chan:time", GST_XCORR_MERGE_JOIN, NULL));

    g_autoptr (GstCaps) with_valid = gst_xcorr_info_to_caps (&info);
    g_autofree gchar *caps = gst_caps_to_string (with_valid);
    g_autofree gchar *escaped = g_strescape (caps, NULL);
    g_autoptr (GPtrArray) slabs =
        test_cut_array (caps, (GBytes *[]){ samples, valid }, 8, 5);
    assert_succeeded (test_feed (escaped, slabs, WRITE), "lost at 2 times");
    assert_zeroed (by_channel, 2);
  }
}
GST_END_TEST

GST_START_TEST (a_stream_that_is_all_lost_is_an_error)
{
  GPtrArray *slabs = slabs_of (&small, 8, 8);

  GST_BUFFER_FLAG_SET (slabs->pdata[0], GST_BUFFER_FLAG_GAP);
  assert_failed (feed (&small, slabs, WRITE), "every sample was lost");
  test_assert_files ("");
}
GST_END_TEST

static TestRun *
feed_plain (const gchar *caps, guint length, guint slab_size)
{
  g_autoptr (GBytes) samples = samples_of (&small, 0, 8);
  g_autoptr (GPtrArray) slabs =
      test_cut_array (caps, &samples, length, slab_size);

  return test_feed (caps, slabs, WRITE);
}

GST_START_TEST (a_plain_array_comes_back_without_made_up_fields)
{
  for (guint is_whole = 0; is_whole < 2; is_whole++) {
    assert_succeeded (is_whole ? feed_plain (PLAIN_CAPS, 2, 2)
                               : feed_plain (PLAIN_CAPS ",slab-axis=d2", 8, 3),
        "placeholders");

    g_autoptr (TestRun) run = test_launch (READ_BACK);
    test_assert_voltages (run, &small, 8);
    test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 0);
    fail_unless_equals_int (run->stream->info.n_fields, 1);
  }
}
GST_END_TEST

GST_START_TEST (what_the_format_cannot_hold_is_refused)
{
  assert_failed (feed_plain (PLAIN_CAPS, 2, 1), "cut it along time");
  assert_failed (feed_plain (PLAIN_CAPS ",format=i16", 2, 2), "input is i16");
  assert_failed (feed_plain (PLAIN_CAPS ",d2=4,d3=4", 2, 2), "polarisations");
  assert_failed (feed (&small, slabs_of (&small, 8, 8),
                     WRITE "block-samples=9000000000000000000"),
      "lower block-samples");
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (a_full_disk_is_an_error)
{
  assert_failed (
      feed (&small, slabs_of (&small, 8, 8), "guppisink location=/dev/full"),
      "cannot write /dev/full: No space left");
}
GST_END_TEST

GST_START_TEST (an_error_after_50_buffers_leaves_the_old_file)
{
  static const gchar *const links[] = { "", "! queue",
    "samples=220 ! identity error-after=50",
    "samples=220 ! identity error-after=50 ! queue" };
  const TestGuppi guppi = { .voltages = small, .n_times = 4 };
  g_autoptr (GBytes) old = g_bytes_new_static ("old", 3);

  test_write_file (FIRST, "old", 3);
  for (gsize i = 0; i < G_N_ELEMENTS (links); i++) {
    test_guppi_write ("in.raw", &guppi, i < 2 ? 50 : 55);
    test_guppi_append ("in.raw", &guppi, 0, "");
    test_launch_fails (i < 2 ? "PKTIDX" : "Failed after iterations",
        "guppisrc location=in.raw %s ! " WRITE "block-samples=4", links[i]);
    test_assert_file (FIRST, old);
    test_assert_files ("a.0000.raw in.raw");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, blocks_are_the_same_however_slabs_are_cut);
  tcase_add_test (cases, the_header_describes_the_stream);
  tcase_add_test (cases, a_recording_comes_back_the_same);
  tcase_add_test (cases, a_simulation_comes_back_the_same);
  tcase_add_test (cases, the_names_of_1024_antennas_come_back);
  tcase_add_test (cases, a_name_that_no_card_can_hold_is_not_changed_silently);
  tcase_add_test (cases, a_last_partial_block_is_padded_and_comes_back_short);
  tcase_add_test (cases, by_default_a_short_stream_is_one_block);
  tcase_add_test (cases, a_sequence_has_a_file_for_every_few_blocks);
  tcase_add_test (cases, a_sequence_needs_a_numbered_name);
  tcase_add_test (cases, an_older_file_that_would_follow_gives_a_warning);
  tcase_add_test (cases, whole_lost_blocks_become_jumps);
  tcase_add_test (cases, a_late_start_keeps_its_time);
  tcase_add_test (cases, loss_within_a_block_is_zeros_and_ndrop);
  tcase_add_test (cases, invalid_samples_are_zeros_and_ndrop);
  tcase_add_test (cases, a_stream_that_is_all_lost_is_an_error);
  tcase_add_test (cases, a_plain_array_comes_back_without_made_up_fields);
  tcase_add_test (cases, what_the_format_cannot_hold_is_refused);
  tcase_add_test (cases, a_full_disk_is_an_error);
  tcase_add_test (cases, an_error_after_50_buffers_leaves_the_old_file);
}

TEST_MAIN (add_cases)
