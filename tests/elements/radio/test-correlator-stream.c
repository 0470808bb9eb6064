/* How correlator integrates, treats lost data and describes its output. */
#include <string.h>

#include "plugin/content/visibility.h"
#include "tests/support/correlation.h"
#include "tests/support/suite.h"

#define CHECK(run, voltages, ...) \
  G_STMT_START \
  { \
    const TestIntegration wanted[] = { __VA_ARGS__ }; \
    test_check_visibilities (run, &(voltages)->shape, wanted, \
        G_N_ELEMENTS (wanted), (TestExpectation){ 0 }); \
  } \
  G_STMT_END

/* One format for each family of kernels. */
static const gchar *const formats[] = { "ci8", "ci16", "ci4" };

static TestVoltages *
small_voltages (const gchar *format, gsize n_samples)
{
  return test_voltages_new ((NaiveVoltages){ .format = format,
                                .n_antennas = 3,
                                .n_channels = 2,
                                .n_samples = n_samples,
                                .n_pols = 2 },
      1);
}

/* Tells the naive correlator, but not the element, of a loss. */
static void
expect_loss (TestVoltages *voltages, gsize start, gsize end)
{
  NaiveVoltages *shape = &voltages->shape;

  voltages->valid = g_malloc (shape->n_antennas * shape->n_samples);
  for (gsize i = 0; i < shape->n_antennas * shape->n_samples; i++)
    voltages->valid[i] =
        i % shape->n_samples < start || i % shape->n_samples >= end;
  shape->valid = voltages->valid;
  shape->n_mask_channels = 1;
}

static void
check_row_values (const TestRun *run, const gchar *plane, const gdouble *wanted,
    gsize n_integrations)
{
  const gsize n_rows = run->stream->info.axes[0].size;
  g_autoptr (GBytes) bytes = test_run_plane (run, plane);
  const gdouble *values = g_bytes_get_data (bytes, NULL);

  fail_unless_equals_uint64 (
      g_bytes_get_size (bytes), n_integrations * n_rows * sizeof *values);
  for (gsize i = 0; i < n_integrations * n_rows; i++)
    fail_unless_equals_float (values[i], wanted[i / n_rows]);
}

GST_START_TEST (each_buffer_is_an_integration_by_default)
{
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 25);
  g_autoptr (TestRun) run = test_correlate (voltages, 10, "");

  CHECK (run, voltages, { 0, 10, 10 }, { 10, 20, 10 }, { 20, 25, 5 });
}
GST_END_TEST

GST_START_TEST (a_partial_integration_is_dropped_with_a_warning)
{
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 100);
  g_autoptr (TestRun) run = test_correlate (voltages, 10, "integration-rate=4");

  CHECK (run, voltages, { 0, 40, 40 }, { 40, 80, 40 });
  test_assert_mentions (run->warnings->str, "2 of its 4 buffers");
}
GST_END_TEST

GST_START_TEST (a_partial_integration_can_be_sent)
{
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 100);
  g_autoptr (TestRun) run =
      test_correlate (voltages, 10, "integration-rate=4 partial=emit");

  CHECK (run, voltages, { 0, 40, 40 }, { 40, 80, 40 }, { 80, 100, 20 });
  check_row_values (run, "duration", (const gdouble[]){ 40, 40, 20 }, 3);
  fail_unless_equals_string (run->warnings->str, "");
}
GST_END_TEST

GST_START_TEST (a_partial_integration_can_be_an_error)
{
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 100);
  g_autoptr (GPtrArray) buffers = test_voltages_cut (voltages, 10);
  g_autoptr (TestRun) run = test_correlate_buffers (
      voltages, buffers, "integration-samples=64 partial=error");

  test_assert_mentions (run->error, "36 of its 64 samples");
}
GST_END_TEST

GST_START_TEST (integrations_by_samples_ignore_the_buffers)
{
  static const gsize slab_sizes[] = { 1, 7, 64, 701, 2103 };
  g_autoptr (TestVoltages) voltages = small_voltages (formats[__i__], 2103);

  for (gsize k = 0; k < G_N_ELEMENTS (slab_sizes); k++) {
    g_autoptr (TestRun) run =
        test_correlate (voltages, slab_sizes[k], "integration-samples=701");

    CHECK (run, voltages, { 0, 701, 701 }, { 701, 1402, 701 },
        { 1402, 2103, 701 });
  }
}
GST_END_TEST

GST_START_TEST (boundaries_lie_on_absolute_sample_counts)
{
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 70);

  test_voltages_describe (voltages, "first-sample=1010,sample-period-s=0.5");
  g_autoptr (TestRun) run =
      test_correlate (voltages, 16, "integration-samples=40");

  CHECK (run, voltages, { 0, 30, 40 }, { 30, 70, 40 });
  check_row_values (run, "time", (const gdouble[]){ 510, 530 }, 2);
  check_row_values (run, "duration", (const gdouble[]){ 20, 20 }, 2);
  fail_unless_equals_uint64 (
      GST_BUFFER_PTS (run->buffers->pdata[1]), 15 * GST_SECOND);
  fail_unless_equals_uint64 (
      GST_BUFFER_DURATION (run->buffers->pdata[1]), 20 * GST_SECOND);
}
GST_END_TEST

GST_START_TEST (missing_buffers_shift_no_later_integration)
{
  static const gchar *const settings[] = { "integration-rate=3",
    "integration-samples=900" };
  g_autoptr (TestVoltages) voltages = small_voltages (formats[__i__], 3600);
  g_autoptr (GPtrArray) buffers = test_voltages_cut (voltages, 300);

  g_ptr_array_remove_range (buffers, 2, 5);
  expect_loss (voltages, 600, 2100);
  for (gsize k = 0; k < G_N_ELEMENTS (settings); k++) {
    g_autoptr (TestRun) run =
        test_correlate_buffers (voltages, buffers, settings[k]);

    CHECK (run, voltages, { 0, 900, 900 }, { 900, 1800, 900 },
        { 1800, 2700, 900 }, { 2700, 3600, 900 });
    check_row_values (
        run, "time", (const gdouble[]){ 450, 1350, 2250, 3150 }, 4);
  }
}
GST_END_TEST

GST_START_TEST (a_gap_buffer_counts_as_lost)
{
  g_autoptr (TestVoltages) voltages = small_voltages (formats[__i__], 1600);
  g_autoptr (GPtrArray) buffers = test_voltages_cut (voltages, 200);

  GST_BUFFER_FLAG_SET (buffers->pdata[1], GST_BUFFER_FLAG_GAP);
  expect_loss (voltages, 200, 400);
  g_autoptr (TestRun) run =
      test_correlate_buffers (voltages, buffers, "integration-rate=4");

  CHECK (run, voltages, { 0, 800, 800 }, { 800, 1600, 800 });
}
GST_END_TEST

GST_START_TEST (one_antennas_loss_weighs_only_on_its_baselines)
{
  static const gsize antennas[] = { 2, 7, 33, 70 };

  for (gsize k = 0; k < G_N_ELEMENTS (antennas); k++) {
    g_autoptr (TestVoltages) voltages =
        test_voltages_new ((NaiveVoltages){ .format = "ci8",
                               .n_antennas = antennas[k],
                               .n_channels = 2,
                               .n_samples = 64,
                               .n_pols = 2,
                               .n_mask_channels = 1 },
            2);

    memset (voltages->valid + 64 + 20, 0, 16);
    g_autoptr (TestRun) run = test_correlate (voltages, 64, "");
    g_autoptr (GBytes) bytes = test_run_plane (run, "weights");
    const gfloat *weights = g_bytes_get_data (bytes, NULL);

    CHECK (run, voltages, { 0, 64, 64 });
    fail_unless_equals_float (weights[0], 1);
    fail_unless_equals_float (weights[8], 48.0 / 64);
  }
}
GST_END_TEST

GST_START_TEST (random_masks_give_exact_sums_and_weights)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  for (gsize k = 0; k < 8; k++) {
    const NaiveVoltages shape = { .format = formats[__i__],
      .n_antennas = (gsize) g_rand_int_range (random, 2, 20),
      .n_channels = 3,
      .n_samples = 2222,
      .n_pols = 1 + k % 2,
      .n_mask_channels = k < 4 ? 1 : 3 };
    g_autoptr (TestVoltages) voltages = test_voltages_new (shape, (guint32) k);

    for (gsize i = 0; i < shape.n_antennas * shape.n_mask_channels * 2222; i++)
      voltages->valid[i] =
          i < 1111 ? 0 : (guint8) g_rand_int_range (random, 0, 4);
    g_autoptr (TestRun) run =
        test_correlate (voltages, (gsize) g_rand_int_range (random, 30, 2222),
            "integration-samples=1111");

    CHECK (run, voltages, { 0, 1111, 1111 }, { 1111, 2222, 1111 });
  }
}
GST_END_TEST

GST_START_TEST (light_visibilities_can_be_flagged)
{
  g_autoptr (TestVoltages) voltages =
      test_voltages_new ((NaiveVoltages){ .format = "cf32",
                             .n_antennas = 2,
                             .n_channels = 1,
                             .n_samples = 8,
                             .n_pols = 1,
                             .n_mask_channels = 1 },
          4);

  voltages->valid[0] = voltages->valid[15] = 0;
  g_autoptr (TestRun) run = test_correlate (voltages, 8, "min-weight=0.875");
  g_autoptr (GBytes) flags = test_run_plane (run, "flags");
  g_autoptr (GBytes) wanted = g_bytes_new ((const guint8[]){ 0, 1, 0 }, 3);

  test_assert_same_bytes (flags, wanted);
}
GST_END_TEST

GST_START_TEST (a_plain_array_cut_along_antennas_is_one_buffer)
{
  const gchar *caps =
      "application/x-ndarray,format=ci8,axes=d0:d1:d2:d3,d0=3,d1=2,d2=50,d3=2";
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 50);
  g_autoptr (GBytes) data = g_bytes_new_static (voltages->data, 1200);
  g_autoptr (GPtrArray) buffers = test_cut_array (caps, &data, 3, 2);
  g_autoptr (TestRun) run =
      test_feed (caps, buffers, "correlator ! fakesink name=out");

  CHECK (run, voltages, { 0, 50, 50 });
}
GST_END_TEST

GST_START_TEST (an_integration_runs_on_through_several_arrays)
{
  g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 60);
  g_autoptr (GPtrArray) buffers = test_voltages_cut (voltages, 20);

  for (guint i = 0; i < buffers->len; i++) {
    GST_BUFFER_OFFSET (buffers->pdata[i]) = 0;
    GST_BUFFER_OFFSET_END (buffers->pdata[i]) = 20;
  }
  g_autoptr (TestRun) run =
      test_correlate_buffers (voltages, buffers, "integration-samples=30");

  CHECK (run, voltages, { 0, 30, 30 }, { 30, 60, 30 });
}
GST_END_TEST

GST_START_TEST (caps_state_the_products_and_the_sign)
{
  static const struct {
    const gchar *fields;
    const gchar *settings;
    const gchar *products;
    gint sign;
  } rows[] = {
    { "channel-width-hz=1e3", "", "XX:XY:YX:YY", -1 },
    { "feeds=R:L", "conjugate-antenna-index=0", "RR:RL:LR:LL", 1 },
    { "feeds=Y:X,channel-width-hz=-1e3", "", "YY:YX:XY:XX", 1 },
    { "channel-width-hz=-1e3", "conjugate-antenna-index=0", "XX:XY:YX:YY", -1 },
  };

  for (gsize k = 0; k < G_N_ELEMENTS (rows); k++) {
    g_autoptr (TestVoltages) voltages = small_voltages ("ci8", 4);

    test_voltages_describe (voltages, rows[k].fields);
    g_autoptr (TestRun) run = test_correlate (voltages, 4, rows[k].settings);
    const GstXcorrInfo *info = &run->stream->info;
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

    fail_unless (gst_xcorr_visibility_info_check (info, NULL));
    fail_unless_equals_string (shape, "cf32 [row=6][chan=2][time=1][pol=4]");
    fail_unless_equals_string (
        gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""),
        rows[k].products);
    fail_unless_equals_int64 (
        gst_xcorr_info_get_integer (info, GST_XCORR_SIGN, 0), rows[k].sign);
  }
}
GST_END_TEST

static void
check_jump_fails (const gchar *format, guint64 jump, const gchar *settings,
    const gchar *cause)
{
  g_autoptr (TestVoltages) voltages = small_voltages (format, 20);
  g_autoptr (GPtrArray) buffers = test_voltages_cut (voltages, 10);

  GST_BUFFER_OFFSET (buffers->pdata[1]) += jump;
  GST_BUFFER_OFFSET_END (buffers->pdata[1]) += jump;
  g_autoptr (TestRun) run =
      test_correlate_buffers (voltages, buffers, settings);

  test_assert_mentions (run->error, cause);
}

GST_START_TEST (a_sum_that_could_overflow_is_an_error)
{
  check_jump_fails ("ci16", (G_GUINT64_CONSTANT (1) << 32) - 20,
      "integration-rate=0", "overflow 64 bits past 4294967295");
  check_jump_fails ("ci16", 0, "integration-samples=4294967296",
      "overflow 64 bits past 4294967295");
}
GST_END_TEST

GST_START_TEST (an_absurd_gap_is_an_error)
{
  check_jump_fails (
      "ci8", G_GUINT64_CONSTANT (1) << 40, "", "skips 1099511627776");
}
GST_END_TEST

GST_START_TEST (bad_input_is_named_in_the_error)
{
  static const struct {
    const gchar *source;
    const gchar *settings;
    const gchar *cause;
  } rows[] = {
    { "format=ci8 shape=4x4", "", "the 4 axes [ant][chan][time][pol]" },
    { "format=i8 shape=2x2x4x2x2", "", "complex=true" },
    { "format=ci8 shape=2x2x4x3", "", "1 or 2 polarisations" },
    { "format=ci8 shape=2x2x4x2 axes=chan:ant:time:pol", "",
        "[chan=2][ant=2]" },
    { "format=ci8 shape=2x2x4x2 content=image", "", "content=image" },
    { "format=ci8 shape=1025x1x1x1", "", "1025 antennas" },
    { "format=cf64 shape=2x2x4x2", "", "arrayconvert format=cf32" },
    { "format=cf32 shape=2x2x4x2", "calculation-mode=integer",
        "cannot sum cf32" },
    { "format=ci8 shape=2x2x4x2 ! application/x-ndarray,feeds=X", "",
        "feeds is 'X'" },
  };

  for (gsize k = 0; k < G_N_ELEMENTS (rows); k++)
    test_launch_fails (rows[k].cause,
        "arraytestsrc %s ! correlator %s ! fakesink", rows[k].source,
        rows[k].settings);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  const gint n_formats = G_N_ELEMENTS (formats);

  tcase_add_test (cases, each_buffer_is_an_integration_by_default);
  tcase_add_test (cases, a_partial_integration_is_dropped_with_a_warning);
  tcase_add_test (cases, a_partial_integration_can_be_sent);
  tcase_add_test (cases, a_partial_integration_can_be_an_error);
  tcase_add_loop_test (
      cases, integrations_by_samples_ignore_the_buffers, 0, n_formats);
  tcase_add_test (cases, boundaries_lie_on_absolute_sample_counts);
  tcase_add_loop_test (
      cases, missing_buffers_shift_no_later_integration, 0, n_formats);
  tcase_add_loop_test (cases, a_gap_buffer_counts_as_lost, 0, n_formats);
  tcase_add_test (cases, one_antennas_loss_weighs_only_on_its_baselines);
  tcase_add_loop_test (
      cases, random_masks_give_exact_sums_and_weights, 0, n_formats);
  tcase_add_test (cases, light_visibilities_can_be_flagged);
  tcase_add_test (cases, a_plain_array_cut_along_antennas_is_one_buffer);
  tcase_add_test (cases, an_integration_runs_on_through_several_arrays);
  tcase_add_test (cases, caps_state_the_products_and_the_sign);
  tcase_add_test (cases, a_sum_that_could_overflow_is_an_error);
  tcase_add_test (cases, an_absurd_gap_is_an_error);
  tcase_add_test (cases, bad_input_is_named_in_the_error);
}

TEST_MAIN (add_cases)
