#include <math.h>
#include <stdio.h>

#include "kernels/runtime/format.h"
#include "plugin/content/observation.h"
#include "tests/support/suite.h"
#include "tests/support/voltage-files.h"

#define LINE "dadasrc location=a.dada %s ! fakesink name=out"

typedef struct {
  TestVoltages voltages;
  gboolean is_real;
  const gchar *order;
  guint group_times;
  guint n_groups;
  guint header_size;
} Dada;

static const Dada plain = { { 1, 1, 2, 16, FALSE }, FALSE, "ATFP", 10, 1,
  4096 };
static const Dada wide = { { 1, 3, 2, 16, FALSE }, FALSE, "ATPF", 10, 1, 4096 };

/* The first line with a key wins, so @lines replace the usual ones. */
static void
write_dada (const Dada *dada, const gchar *lines)
{
  const TestVoltages *voltages = &dada->voltages;
  const guint n_parts = dada->is_real ? 1 : 2;
  g_autoptr (GByteArray) file =
      g_byte_array_new_take (g_malloc0 (dada->header_size), dada->header_size);

  g_snprintf ((gchar *) file->data, file->len,
      "HDR_SIZE %u # bytes\n%s\nNBIT\t%u\r\n  NDIM   %u\nNPOL %u\nNCHAN %u\n",
      dada->header_size, lines, voltages->sample_bits / n_parts, n_parts,
      voltages->n_pols, voltages->n_channels);
  for (guint group = 0; group < dada->n_groups; group++)
    test_voltages_store (file, voltages, dada->order, group * dada->group_times,
        dada->group_times, 0);
  (void) remove ("a.dada");
  test_write_file ("a.dada", file->data, file->len);
}

static TestRun *
read_dada (const Dada *dada, const gchar *lines, const gchar *settings)
{
  write_dada (dada, lines);
  return test_launch (LINE, settings);
}

static Dada
random_dada (GRand *random, guint turn, gchar *order)
{
  Dada dada = { .is_real = turn % 6 < 3, .order = order, .header_size = 4096 };

  for (gint i = 3; i > 0; i--) {
    const gint other = g_rand_int_range (random, 0, i + 1);
    const gchar letter = order[i];

    order[i] = order[other];
    order[other] = letter;
  }
  dada.voltages.sample_bits = (dada.is_real ? 8U : 16U) << turn % 3;
  dada.voltages.n_antennas = (guint) g_rand_int_range (random, 1, 4);
  dada.voltages.n_channels = (guint) g_rand_int_range (random, 1, 8);
  dada.voltages.n_pols = (guint) g_rand_int_range (random, 1, 3);
  dada.group_times =
      (guint) g_rand_int_range (random, 2, turn % 5 == 0 ? 3000 : 12);
  dada.n_groups = (guint) g_rand_int_range (random, 1, turn % 5 == 1 ? 500 : 6);
  return dada;
}

GST_START_TEST (random_files_give_their_samples)
{
  static const XcFormat formats[] = { XC_FORMAT_I8, XC_FORMAT_I16,
    XC_FORMAT_F32, XC_FORMAT_CI8, XC_FORMAT_CI16, XC_FORMAT_CF32 };
  g_autoptr (GRand) random = g_rand_new_with_seed (3);
  gchar order[] = "AFTP";

  for (guint turn = 0; turn < 120; turn++) {
    const Dada dada = random_dada (random, turn, order);
    const TestVoltages *voltages = &dada.voltages;
    const guint n_times = dada.n_groups * dada.group_times;
    g_autofree gchar *lines = g_strdup_printf (
        "ORDER %s\nNANT %u\nRESOLUTION %u", order, voltages->n_antennas,
        dada.group_times * voltages->n_antennas * voltages->n_channels *
            voltages->n_pols * voltages->sample_bits / 8);
    TestSelection part;
    g_autofree gchar *settings =
        test_voltages_select (random, voltages, n_times, &part);
    g_autoptr (TestRun) whole = read_dada (&dada, lines, "");
    g_autoptr (TestRun) selected = test_launch (LINE, settings);

    fail_unless_equals_int (
        whole->stream->info.planes[0].format, formats[turn % 6]);
    fail_unless_equals_string (whole->warnings->str, "");
    test_assert_voltages (whole, voltages, n_times);
    test_assert_selection (selected, voltages, part);
  }
}
GST_END_TEST

GST_START_TEST (an_axis_of_one_has_no_place_in_the_order)
{
  g_autoptr (TestRun) run = read_dada (&plain, "ORDER FTP\nRESOLUTION 1", "");

  test_assert_voltages (run, &plain.voltages, 10);
}
GST_END_TEST

GST_START_TEST (mkbf_has_groups_of_256_times)
{
  const Dada dada = { { 1, 4, 2, 16, FALSE }, FALSE, "APFT", 256, 3, 4096 };
  g_autoptr (TestRun) run = read_dada (&dada, "INSTRUMENT MKBF\nNANT 64", "");

  test_assert_voltages (run, &dada.voltages, 768);
  fail_unless_equals_string (run->warnings->str, "");
}
GST_END_TEST

GST_START_TEST (an_unknown_order_must_be_given)
{
  static const gchar *const cases[][2] = {
    { "", "set order=TFP" },
    { "ORDER SFT", "is 'SFT'" },
    { "ORDER TF", "is 'TF'" },
    { "ORDER TFFP", "is 'TFFP'" },
    { "ORDER FPT\nRESOLUTION 1", "set group-samples" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_dada (&wide, cases[i][0]);
    test_launch_fails (cases[i][1], LINE, "");

    g_autoptr (TestRun) run = test_launch (LINE, "order=tpf");
    test_assert_voltages (run, &wide.voltages, 10);
  }
}
GST_END_TEST

GST_START_TEST (the_length_of_a_group_may_be_given)
{
  const Dada dada = { wide.voltages, FALSE, "AFPT", 5, 4, 4096 };
  g_autoptr (TestRun) run = read_dada (&dada, "ORDER TFPT", "group-samples=5");

  test_assert_voltages (run, &dada.voltages, 20);
}
GST_END_TEST

GST_START_TEST (a_header_may_be_longer_or_shorter_than_4096)
{
  g_autofree gchar *comment = g_strnfill (5000, '#');
  Dada dada = plain;

  dada.header_size = 8192;
  g_autoptr (TestRun) longer = read_dada (&dada, comment, "");
  dada.header_size = 100;
  g_autoptr (TestRun) shorter = read_dada (&dada, "", "");
  test_assert_voltages (longer, &dada.voltages, 10);
  test_assert_voltages (shorter, &dada.voltages, 10);
}
GST_END_TEST

GST_START_TEST (the_band_is_that_of_the_selected_channels)
{
  g_autoptr (TestRun) run =
      read_dada (&wide, "FREQ 320.0\nBW -6", "order=TPF skip-channels=2");

  test_assert_number (run, GST_XCORR_FREQUENCY_HZ, 318e6);
  test_assert_number (run, GST_XCORR_CHANNEL_WIDTH_HZ, -2e6);
}
GST_END_TEST

GST_START_TEST (obs_offset_counts_bytes_from_the_epoch)
{
  g_autoptr (TestRun) run = read_dada (&plain,
      "UTC_START 2001-09-09-01:46:40\nTSAMP 0.0625\nOBS_OFFSET 6400000000",
      "skip-samples=4");

  test_assert_integer (run, GST_XCORR_EPOCH_S, 1000000000);
  test_assert_integer (run, GST_XCORR_FIRST_SAMPLE, 1600000004);
  test_assert_number (run, GST_XCORR_SAMPLE_PERIOD_S, 62.5e-9);
  test_assert_ranges (run, "0-6");
}
GST_END_TEST

GST_START_TEST (the_epoch_keeps_every_digit)
{
  /* 2^-17 of a day is 0.6591796875 s. */
  static const struct {
    const gchar *lines;
    gdouble fraction;
  } cases[] = {
    { "UTC_START 2000-01-01-00:00:00.000000001", 1e-9 },
    { "UTC_START 2000-01-01-00:00:00\nPICOSECONDS 250", 250e-12 },
    { "UTC_START unset\nMJD_START 51544.00000762939453125", 0.6591796875 },
    { "UTC_START 2000-01-01-00:00:00\nMJD_START 51544.00000762939453125",
        0.6591796875 },
    { "UTC_START 2000-01-01-00:00:00.5\nMJD_START 51544.00001", 0.5 },
    { "UTC_START 2000-01-01-00:00:00\nMJD_START 51544.000000000007", 0 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = read_dada (&plain, cases[i].lines, "");

    test_assert_integer (run, GST_XCORR_EPOCH_S, 946684800);
    test_assert_number (run, GST_XCORR_EPOCH_FRACTION_S, cases[i].fraction);
  }
}
GST_END_TEST

GST_START_TEST (the_source_goes_into_the_tag)
{
  g_autoptr (TestRun) run = read_dada (&plain,
      "SOURCE Crab pulsar # name\nTELESCOPE PKS\nRA 12:00:00\nDEC -45:00:00",
      "");
  g_autoptr (GstXcorrObservation) seen =
      gst_xcorr_observation_from_stream (run->stream, NULL);

  fail_unless_equals_string (seen->source_name, "Crab pulsar");
  fail_unless_equals_string (seen->telescope_name, "PKS");
  fail_unless (fabs (seen->phase_centre_ra - G_PI) < 1e-15);
  fail_unless (fabs (seen->phase_centre_dec + G_PI / 4) < 1e-15);
}
GST_END_TEST

GST_START_TEST (a_doubtful_header_gives_a_warning)
{
  g_autoptr (TestRun) run = read_dada (&plain,
      "NANT 4\nUTC_START 2000-01-01-00:00:00\nMJD_START 51544.5000", "");

  test_assert_mentions (run->warnings->str, "NANT is 4");
  test_assert_mentions (run->warnings->str, "MJD_START is 43200 s from");
}
GST_END_TEST

GST_START_TEST (a_partial_last_sample_is_left_out_with_a_warning)
{
  write_dada (&plain, "FILE_SIZE 640000");
  test_resize_file ("a.dada", -1);

  g_autoptr (TestRun) run = test_launch (LINE, "");
  test_assert_voltages (run, &plain.voltages, 9);
  test_assert_mentions (run->warnings->str, "last 3 bytes");
}
GST_END_TEST

GST_START_TEST (a_long_file_comes_in_slabs_of_16_mib)
{
  write_dada (&plain, "");
  test_resize_file ("a.dada", G_GINT64_CONSTANT (20) << 30);

  g_autoptr (TestRun) run = test_launch (LINE, "skip-samples=5364514816");
  test_assert_ranges (run, "0-4194304 4194304-4194314");
  fail_unless_equals_int64 (
      test_query_duration ("dadasrc location=a.dada", GST_FORMAT_DEFAULT),
      5368709130);
}
GST_END_TEST

GST_START_TEST (a_bad_value_is_named)
{
  static const gchar *const cases[][2] = {
    { "NBIT 2", "NBIT is 2" },
    { "NDIM 4", "NDIM is '4'" },
    { "NPOL 4", "NPOL is '4'" },
    { "NCHAN 0", "NCHAN is '0'" },
    { "NCHAN 1000\nORDER TFP", "takes 4000 bytes, but only 40" },
    { "ORDER TAFP", "has no NANT" },
    { "OBS_OFFSET 6", "OBS_OFFSET is 6" },
    { "TSAMP fast", "TSAMP is 'fast'" },
    { "TSAMP -1", "TSAMP is '-1'" },
    { "UTC_START 2013-02-30-01:37:40", "UTC_START is '2013-02-30" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_dada (&plain, cases[i][0]);
    test_launch_fails (cases[i][1], LINE, "");
  }
}
GST_END_TEST

GST_START_TEST (a_file_without_samples_to_send_is_refused)
{
  write_dada (&plain, "");
  test_launch_fails ("has only 10 samples", LINE, "skip-samples=10");
  test_resize_file ("a.dada", -40);
  test_launch_fails ("holds no whole sample", LINE, "");
  test_resize_file ("a.dada", -96);
  test_launch_fails ("HDR_SIZE is 4096, but a.dada has only 4000", LINE, "");
  test_write_file ("b.txt", "some other text", -1);
  test_launch_fails (
      "does not start with a PSRDADA header", LINE, "location=b.txt");
}
GST_END_TEST

GST_START_TEST (damaged_headers_are_read_or_refused)
{
  write_dada (&wide,
      "ORDER FPT\nRESOLUTION 60\nOBS_OFFSET 120\nTSAMP 1e3\nBW 2\n"
      "UTC_START 2000-01-01-00:00:00.5\nMJD_START 51544.00001\nRA 1:2\nDEC 3");
  test_survives_damage ("dadasrc", "a.dada");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, random_files_give_their_samples);
  tcase_add_test (cases, an_axis_of_one_has_no_place_in_the_order);
  tcase_add_test (cases, mkbf_has_groups_of_256_times);
  tcase_add_test (cases, an_unknown_order_must_be_given);
  tcase_add_test (cases, the_length_of_a_group_may_be_given);
  tcase_add_test (cases, a_header_may_be_longer_or_shorter_than_4096);
  tcase_add_test (cases, the_band_is_that_of_the_selected_channels);
  tcase_add_test (cases, obs_offset_counts_bytes_from_the_epoch);
  tcase_add_test (cases, the_epoch_keeps_every_digit);
  tcase_add_test (cases, the_source_goes_into_the_tag);
  tcase_add_test (cases, a_doubtful_header_gives_a_warning);
  tcase_add_test (cases, a_partial_last_sample_is_left_out_with_a_warning);
  tcase_add_test (cases, a_long_file_comes_in_slabs_of_16_mib);
  tcase_add_test (cases, a_bad_value_is_named);
  tcase_add_test (cases, damaged_headers_are_read_or_refused);
  tcase_add_test (cases, a_file_without_samples_to_send_is_refused);
}

TEST_MAIN (add_cases)
