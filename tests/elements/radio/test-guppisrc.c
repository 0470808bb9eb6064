/* Which samples guppisrc sends, and in which buffers. */
#include "kernels/runtime/format.h"
#include "tests/support/suite.h"
#include "tests/support/voltage-files.h"

#define READ "guppisrc location=a.0000.raw "
#define OUT " ! fakesink name=out"
#define FIRST "a.0000.raw"

/* A block's data is 192 bytes. */
static const TestGuppi plain = { .voltages = { 2, 3, 2, 16, FALSE },
  .n_times = 8 };

static void
write_blocks (const TestGuppi *guppi, const gchar *digits)
{
  test_guppi_write (FIRST, guppi, 0);
  for (; *digits != '\0'; digits++)
    test_guppi_append (FIRST, guppi, (guint) (*digits - '0'), "");
}

static void
assert_reads (const gchar *settings, const gchar *ranges, const gchar *warning)
{
  g_autoptr (TestRun) run = test_launch (READ "%s" OUT, settings);

  test_assert_ranges (run, ranges);
  if (warning != NULL)
    test_assert_mentions (run->warnings->str, warning);
  else
    fail_unless_equals_string (run->warnings->str, "");
}

GST_START_TEST (every_block_is_one_buffer)
{
  write_blocks (&plain, "0");
  assert_reads ("", "0-8", NULL);
  write_blocks (&plain, "012");
  assert_reads ("", "0-8 8-16 16-24", NULL);
}
GST_END_TEST

static TestGuppi
random_guppi (GRand *random, guint turn)
{
  static const guint bits[] = { 4, 8, 16, 32, 32, 64 };
  /* Some blocks are too large to be reordered in one piece. */
  const gint most_times = turn % 5 == 0 ? 3000 : 20;
  TestGuppi guppi = { .voltages = { .sample_bits = bits[turn % 6],
                          .is_half = turn % 6 == 4 } };

  guppi.voltages.n_antennas = (guint) g_rand_int_range (random, 1, 5);
  guppi.voltages.n_channels = 2 * (guint) g_rand_int_range (random, 1, 6);
  guppi.voltages.n_pols = (guint) g_rand_int_range (random, 1, 3);
  guppi.n_times = (guint) g_rand_int_range (random, 1, most_times);
  guppi.overlap = (guint) g_rand_int_range (random, 0, (gint) guppi.n_times);
  guppi.is_simple = g_rand_boolean (random);
  guppi.pads_header = g_rand_boolean (random);
  guppi.pads_data = guppi.pads_header && g_rand_boolean (random);
  return guppi;
}

GST_START_TEST (random_recordings_give_their_samples)
{
  static const XcFormat formats[] = { XC_FORMAT_CF32, XC_FORMAT_CI4,
    XC_FORMAT_CI8, XC_FORMAT_CI16, XC_FORMAT_CF32, XC_FORMAT_CF32 };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint turn = 0; turn < 120; turn++) {
    const TestGuppi guppi = random_guppi (random, turn);
    const guint n_times = 3 * guppi.n_times - 2 * guppi.overlap;
    TestSelection part;
    g_autofree gchar *settings =
        test_voltages_select (random, &guppi.voltages, n_times, &part);

    test_guppi_write (FIRST, &guppi, 3);
    g_autoptr (TestRun) whole = test_launch (READ OUT);
    g_autoptr (TestRun) selected = test_launch (READ "%s" OUT, settings);
    fail_unless_equals_int (
        whole->stream->info.planes[0].format, formats[turn % 6]);
    fail_unless_equals_string (whole->warnings->str, "");
    test_assert_voltages (whole, &guppi.voltages, n_times);
    test_assert_selection (selected, &guppi.voltages, part);
  }
}
GST_END_TEST

GST_START_TEST (two_bit_codes_are_read_from_the_top)
{
  static const gfloat levels[] = { 3.335875f, 1, -1, -3.335875f };
  const TestGuppi guppi = { .voltages = { 1, 1, 2, 4, FALSE }, .n_times = 1 };

  test_guppi_write (FIRST, &guppi, 1);
  test_resize_file (FIRST, -1);
  test_append_file (FIRST, "\x1b", 1);

  g_autoptr (TestRun) run = test_launch (READ OUT);
  g_autoptr (GBytes) actual = test_run_plane (run, "data");
  g_autoptr (GBytes) expected = g_bytes_new_static (levels, sizeof levels);
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

GST_START_TEST (directio_headers_may_have_any_length)
{
  g_autoptr (GString) cards = g_string_new (NULL);
  TestGuppi guppi = plain;

  /* 32 cards need no padding. */
  guppi.pads_header = guppi.pads_data = TRUE;
  for (guint index = 0; index < 140; index++) {
    g_string_append_printf (cards, "~X%u=1;", index);
    test_guppi_append (FIRST, &guppi, index, cards->str);
  }

  g_autoptr (TestRun) run = test_launch (READ OUT);
  test_assert_voltages (run, &guppi.voltages, 140 * 8);
  fail_unless_equals_int64 (
      test_query_duration (READ, GST_FORMAT_DEFAULT), 140 * 8);
}
GST_END_TEST

static void
write_sequence (void)
{
  write_blocks (&plain, "01");
  test_guppi_append ("a.0001.raw", &plain, 2, "");
  test_guppi_append ("a.0002.raw", &plain, 3, "");
}

GST_START_TEST (a_sequence_is_read_to_its_end)
{
  write_sequence ();

  g_autoptr (TestRun) run = test_launch (READ OUT);
  test_assert_voltages (run, &plain.voltages, 32);
  assert_reads ("follow-sequence=false", "0-8 8-16", NULL);
}
GST_END_TEST

GST_START_TEST (a_sequence_may_start_at_a_later_file)
{
  write_sequence ();

  g_autoptr (TestRun) run = test_launch ("guppisrc location=a.0001.raw" OUT);
  test_assert_ranges (run, "0-8 8-16");
  test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 16);
  test_assert_selection (run, &plain.voltages, (TestSelection){ 0, 3, 16, 16 });
}
GST_END_TEST

GST_START_TEST (a_hole_in_a_sequence_ends_it_with_a_warning)
{
  write_blocks (&plain, "0");
  test_guppi_append ("a.0002.raw", &plain, 2, "");
  assert_reads ("", "0-8", "a.0002.raw is not read");
}
GST_END_TEST

GST_START_TEST (a_path_is_not_a_pattern)
{
  test_guppi_append ("%s%n.9999.raw", &plain, 0, "");
  test_guppi_append ("%s%n.10000.raw", &plain, 1, "");

  g_autoptr (TestRun) run =
      test_launch ("guppisrc location=%s" OUT, "%s%n.9999.raw");
  test_assert_voltages (run, &plain.voltages, 16);
}
GST_END_TEST

GST_START_TEST (each_lost_block_is_one_buffer_of_zeros)
{
  static const guint8 zeros[192];

  write_blocks (&plain, "034");

  g_autoptr (TestRun) run = test_launch (READ OUT);
  g_autoptr (TestRun) after = test_launch (READ "skip-samples=24" OUT);
  test_assert_ranges (run, "0-8 lost:8-16 lost:16-24 24-32 32-40");
  test_assert_mentions (run->warnings->str, "2 blocks are lost");
  gst_check_buffer_data (run->buffers->pdata[1], zeros, sizeof zeros);
  test_assert_selection (
      after, &plain.voltages, (TestSelection){ 0, 3, 24, 16 });
}
GST_END_TEST

GST_START_TEST (a_gap_with_overlap_shifts_no_buffer)
{
  TestGuppi guppi = plain;

  guppi.overlap = 3;
  write_blocks (&guppi, "0123");
  assert_reads ("", "0-8 8-13 13-18 18-23", NULL);
  write_blocks (&guppi, "03");
  assert_reads ("", "0-8 lost:8-13 lost:13-18 18-23", "lost");

  g_autoptr (TestRun) run = test_launch (READ "skip-samples=18" OUT);
  test_assert_selection (run, &guppi.voltages, (TestSelection){ 0, 3, 18, 5 });
}
GST_END_TEST

GST_START_TEST (a_selection_may_start_and_end_in_a_gap)
{
  write_blocks (&plain, "024");
  assert_reads (
      "skip-samples=10 samples=16", "lost:0-6 6-14 lost:14-16", "lost");
}
GST_END_TEST

GST_START_TEST (the_step_of_pktidx_has_three_sources)
{
  /* A time is 24 bytes, so a block is 2 packets of 96. */
  static const gchar *const cases[][2] = {
    { "PIPERBLK=;PKTSIZE=96", "" },
    { "PIPERBLK=", "" },
    { "PIPERBLK=1", "pktidx-step=2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    TestGuppi guppi = plain;

    guppi.cards = cases[i][0];
    test_guppi_write (FIRST, &guppi, 0);
    test_guppi_append (FIRST, &guppi, 0, "PKTIDX=4");
    test_guppi_append (FIRST, &guppi, 1, "PKTIDX=6");
    test_guppi_append (FIRST, &guppi, 3, "PKTIDX=10");
    assert_reads (cases[i][1], "0-8 8-16 lost:16-24 24-32", "1 block is lost");
  }
}
GST_END_TEST

GST_START_TEST (without_pktidx_blocks_follow_each_other)
{
  TestGuppi guppi = plain;

  guppi.cards = "PKTIDX=";
  write_blocks (&guppi, "05");
  assert_reads ("", "0-8 8-16", NULL);
  fail_unless_equals_int64 (test_query_duration (READ, GST_FORMAT_DEFAULT), 16);
}
GST_END_TEST

GST_START_TEST (a_pktidx_that_does_not_rise_is_refused)
{
  write_blocks (&plain, "021");
  test_launch_fails ("PKTIDX goes from 20 to 10", READ OUT);
  write_blocks (&plain, "00");
  test_launch_fails ("PKTIDX goes from 0 to 0", READ OUT);
  assert_reads ("pktidx-step=-1", "0-8 8-16", NULL);
}
GST_END_TEST

GST_START_TEST (a_fractional_jump_is_refused)
{
  write_blocks (&plain, "0");
  test_guppi_append (FIRST, &plain, 1, "PKTIDX=15");
  test_launch_fails ("whole blocks of 10", READ OUT);
}
GST_END_TEST

GST_START_TEST (an_absurd_jump_is_refused)
{
  write_blocks (&plain, "03");
  test_launch_fails ("2 lost blocks", READ "max-gap-blocks=1" OUT);
  assert_reads ("max-gap-blocks=2", "0-8 lost:8-16 lost:16-24 24-32", "lost");
  test_guppi_append (FIRST, &plain, 4, "PKTIDX=1000000000000");
  test_launch_fails ("raise max-gap-blocks", READ OUT);
}
GST_END_TEST

GST_START_TEST (a_cut_off_block_is_left_out_with_a_warning)
{
  write_blocks (&plain, "012");
  test_resize_file (FIRST, -1);
  assert_reads ("", "0-8 8-16", "BLOCSIZE is 192, but only 191 bytes");
  test_resize_file (FIRST, -300);
  assert_reads ("", "0-8 8-16", "no whole header");
}
GST_END_TEST

GST_START_TEST (junk_is_left_out_with_a_warning)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (GBytes) junk = test_random_bytes (random, 5000);

  write_blocks (&plain, "01");
  test_append_file (FIRST, g_bytes_get_data (junk, NULL), 5000);
  assert_reads ("", "0-8 8-16", "last 5000 bytes");
}
GST_END_TEST

GST_START_TEST (a_block_cut_off_inside_a_sequence_is_lost)
{
  write_sequence ();
  test_resize_file ("a.0001.raw", -10);
  assert_reads ("", "0-8 8-16 lost:16-24 24-32", "a.0001.raw is cut off");
}
GST_END_TEST

GST_START_TEST (missing_padding_after_the_last_block_loses_nothing)
{
  TestGuppi guppi = plain;

  guppi.pads_header = guppi.pads_data = TRUE;
  write_blocks (&guppi, "01");
  test_resize_file (FIRST, 192 - 512);
  assert_reads ("", "0-8 8-16", NULL);
}
GST_END_TEST

GST_START_TEST (no_whole_block_is_an_error)
{
  write_blocks (&plain, "0");
  test_resize_file (FIRST, -92);
  test_launch_fails ("BLOCSIZE is 192, but only 100 bytes", READ OUT);
}
GST_END_TEST

GST_START_TEST (a_header_that_changes_the_stream_is_refused)
{
  static const gchar *const changes[][2] = {
    { "NANTS=1", "NANTS is 1" },
    { "NBITS=4", "NBITS is 4" },
    { "BLOCSIZE=96", "BLOCSIZE is 96" },
    { "OBSFREQ=1400", "OBSFREQ is 1400" },
    { "PKTFMT='SIMPLE'", "PKTFMT is SIMPLE" },
    { "DATATYPE='FLOAT'", "DATATYPE is FLOAT" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++) {
    write_blocks (&plain, "0");
    test_guppi_append (FIRST, &plain, 1, changes[i][0]);
    test_launch_fails (changes[i][1], READ OUT);
    assert_reads ("samples=8", "0-8", NULL);
  }
}
GST_END_TEST

GST_START_TEST (a_selection_outside_the_recording_is_refused)
{
  write_blocks (&plain, "01");
  test_launch_fails ("channels are 0 to 2", READ "skip-channels=3" OUT);
  test_launch_fails (
      "channels are 0 to 2", READ "skip-channels=1 channels=3" OUT);
  test_launch_fails ("has only 16 samples", READ "skip-samples=16" OUT);
}
GST_END_TEST

GST_START_TEST (the_duration_counts_lost_blocks_and_no_cut_off_one)
{
  TestGuppi guppi = plain;

  guppi.overlap = 2;
  guppi.cards = "TBIN=0.5";
  write_blocks (&guppi, "01");
  for (guint index = 4; index < 7; index++)
    test_guppi_append ("a.0001.raw", &guppi, index, "");
  test_resize_file ("a.0001.raw", -1);
  test_write_file ("a.0002.raw", "", 0);
  fail_unless_equals_int64 (
      test_query_duration (READ, GST_FORMAT_TIME), 19 * GST_SECOND);
  fail_unless_equals_int64 (
      test_query_duration (
          READ "skip-samples=30 samples=20", GST_FORMAT_DEFAULT),
      8);
}
GST_END_TEST

GST_START_TEST (blocks_past_4_gib_are_read)
{
  /* The first block is a hole in the file, which takes no room. */
  const TestGuppi guppi = { .voltages = { 1, 1, 1, 16, FALSE },
    .n_times = 4,
    .cards = "BLOCSIZE=4294967304" };

  for (guint index = 0; index < 2; index++) {
    test_guppi_append (FIRST, &guppi, index, "");
    test_resize_file (FIRST, G_GINT64_CONSTANT (1) << 32);
  }

  g_autoptr (TestRun) run =
      test_launch (READ "skip-samples=2147483652 samples=4" OUT);
  test_assert_selection (run, &guppi.voltages, (TestSelection){ 0, 1, 4, 4 });
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, every_block_is_one_buffer);
  tcase_add_test (cases, random_recordings_give_their_samples);
  tcase_add_test (cases, two_bit_codes_are_read_from_the_top);
  tcase_add_test (cases, directio_headers_may_have_any_length);
  tcase_add_test (cases, a_sequence_is_read_to_its_end);
  tcase_add_test (cases, a_sequence_may_start_at_a_later_file);
  tcase_add_test (cases, a_hole_in_a_sequence_ends_it_with_a_warning);
  tcase_add_test (cases, a_path_is_not_a_pattern);
  tcase_add_test (cases, each_lost_block_is_one_buffer_of_zeros);
  tcase_add_test (cases, a_gap_with_overlap_shifts_no_buffer);
  tcase_add_test (cases, a_selection_may_start_and_end_in_a_gap);
  tcase_add_test (cases, the_step_of_pktidx_has_three_sources);
  tcase_add_test (cases, without_pktidx_blocks_follow_each_other);
  tcase_add_test (cases, a_pktidx_that_does_not_rise_is_refused);
  tcase_add_test (cases, a_fractional_jump_is_refused);
  tcase_add_test (cases, an_absurd_jump_is_refused);
  tcase_add_test (cases, a_cut_off_block_is_left_out_with_a_warning);
  tcase_add_test (cases, junk_is_left_out_with_a_warning);
  tcase_add_test (cases, a_block_cut_off_inside_a_sequence_is_lost);
  tcase_add_test (cases, missing_padding_after_the_last_block_loses_nothing);
  tcase_add_test (cases, no_whole_block_is_an_error);
  tcase_add_test (cases, a_header_that_changes_the_stream_is_refused);
  tcase_add_test (cases, a_selection_outside_the_recording_is_refused);
  tcase_add_test (cases, the_duration_counts_lost_blocks_and_no_cut_off_one);
  tcase_add_test (cases, blocks_past_4_gib_are_read);
}

TEST_MAIN (add_cases)
