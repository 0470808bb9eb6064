#include <math.h>

#include "kernels/runtime/random.h"
#include "tests/support/array-lines.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

GST_START_TEST (it_works_with_no_properties)
{
  g_autoptr (TestRun) run = test_launch ("arraytestsrc ! fakesink name=out");

  test_assert_plane_is (run, "f32 [d0=64][d1=64]");
  fail_unless_equals_int (run->buffers->len, 1);
}
GST_END_TEST

GST_START_TEST (an_unbounded_axis_ends_at_length)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc content=voltage format=ci8 shape=3x4x0x2 "
                   "length=25 slab-size=10 ! fakesink name=out");
  g_autoptr (GBytes) bounded =
      test_output_of ("arraytestsrc format=ci8 shape=3x4x25x2");
  g_autoptr (GBytes) joined = test_run_plane (run, "data");

  test_assert_plane_is (run, "ci8 [ant=3][chan=4][time=0][pol=2]");
  fail_unless_equals_string (run->stream->info.content, "voltage");
  fail_unless_equals_int (run->buffers->len, 3);
  test_assert_same_bytes (joined, bounded);
}
GST_END_TEST

GST_START_TEST (integer_noise_is_the_seeded_random_words)
{
  guint32 words[100][4];

  for (guint i = 0; i < 100; i++)
    xc_random_words (G_GUINT64_CONSTANT (1) << 40, 0, i, words[i]);
  test_assert_holds (
      test_output_of ("arraytestsrc format=u32 shape=400 seed=1099511627776"),
      words, sizeof words);
}
GST_END_TEST

GST_START_TEST (integer_noise_reaches_both_ends_of_its_range)
{
  static const struct {
    XcFormat format;
    gint lowest, highest;
  } ranges[] = { { XC_FORMAT_CI4, -8, 7 }, { XC_FORMAT_CI8, -128, 127 },
    { XC_FORMAT_U8, 0, 255 } };

  for (guint i = 0; i < G_N_ELEMENTS (ranges); i++) {
    g_autoptr (GBytes) noise = test_output_of (
        "arraytestsrc format=%s shape=8192", xc_format_name (ranges[i].format));
    gint lowest = G_MAXINT, highest = G_MININT;

    for (gsize k = 0; k < 8192; k++) {
      const gint part = (gint) test_get_part (
          ranges[i].format, g_bytes_get_data (noise, NULL), k);

      lowest = MIN (lowest, part);
      highest = MAX (highest, part);
    }
    fail_unless_equals_int (lowest, ranges[i].lowest);
    fail_unless_equals_int (highest, ranges[i].highest);
  }
}
GST_END_TEST

GST_START_TEST (float_noise_is_white_and_standard)
{
  const gsize count = 40000;

  TEST_FOR_EACH_FORMAT (format)
  {
    if (xc_format_is_integer (format))
      continue;

    g_autoptr (GBytes) noise = test_output_of (
        "arraytestsrc format=%s shape=%zu", xc_format_name (format), count + 8);
    gconstpointer data = g_bytes_get_data (noise, NULL);
    for (gsize lag = 0; lag <= 8; lag++) {
      long double sum = 0;

      for (gsize i = 0; i < count; i++)
        sum += test_get_part (format, data, i) *
            test_get_part (format, data, i + lag);
      g_assert_cmpfloat_with_epsilon (sum / count, lag == 0, 0.03);
    }
  }
}
GST_END_TEST

GST_START_TEST (a_constant_is_rounded_to_the_format)
{
  TEST_FOR_EACH_FORMAT (format)
  {
    const guint n_parts = test_parts_in (format);
    guint8 expected[37 * 16] = { 0 };

    for (guint i = 0; i < 37 * n_parts; i++)
      test_set_part (format, expected, i, i % n_parts == 0 ? 2.7 : -200);
    test_assert_holds (
        test_output_of ("arraytestsrc format=%s shape=37 pattern=constant "
                        "value=2.7 imaginary-value=-200",
            xc_format_name (format)),
        expected, 37 * xc_format_size (format));
  }
}
GST_END_TEST

GST_START_TEST (zeros_are_zeros)
{
  const guint8 zeros[3 * 7 * 8] = { 0 };

  test_assert_holds (
      test_output_of ("arraytestsrc format=cf32 shape=3x7 pattern=zeros"),
      zeros, sizeof zeros);
}
GST_END_TEST

static long double
ramp_at (XcFormat format, gsize index)
{
  const XcFormat part = xc_format_part (format);

  if (format == XC_FORMAT_CI4)
    return (long double) ((index + 8) % 16) - 8;
  if (part == XC_FORMAT_I8)
    return (gint8) index;
  if (part == XC_FORMAT_U8 || part == XC_FORMAT_BF16)
    return index % 256;
  return part == XC_FORMAT_F16 ? index % 2048 : index;
}

GST_START_TEST (a_ramp_counts_parts_through_all_arrays)
{
  const gsize count = 2 * 3 * 401;

  TEST_FOR_EACH_FORMAT (format)
  {
    g_autofree guint8 *expected = g_malloc0_n (count, xc_format_size (format));

    for (gsize i = 0; i < count * test_parts_in (format); i++)
      test_set_part (format, expected, i, ramp_at (format, i));
    test_assert_holds (
        test_output_of (
            "arraytestsrc format=%s shape=3x401 arrays=2 pattern=ramp",
            xc_format_name (format)),
        expected, count * xc_format_size (format));
  }
}
GST_END_TEST

GST_START_TEST (the_cut_does_not_change_the_data)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 100; i++) {
    const TestShape shape = test_random_shape (random);
    g_autofree gchar *line =
        g_strdup_printf ("arraytestsrc format=%s shape=%s arrays=2 pattern=%s",
            xc_format_name (shape.format), shape.text,
            i % 4 == 0 ? "ramp" : "noise");
    g_autoptr (GBytes) whole = test_output_of ("%s backend=cpu", line);
    g_autoptr (GBytes) cut = test_output_of ("%s slab-axis=d%u slab-size=%u",
        line, shape.slab_axis, shape.slab_size);

    fail_unless_equals_uint64 (g_bytes_get_size (whole), 2 * shape.n_bytes);
    test_assert_same_bytes (cut, whole);
  }
}
GST_END_TEST

GST_START_TEST (every_back_end_gives_the_bits_of_the_plainest_cpu)
{
  TEST_FOR_EACH_FORMAT (format)
  {
    g_autofree gchar *line = g_strdup_printf (
        "arraytestsrc format=%s shape=3x100003", xc_format_name (format));
    g_autoptr (GBytes) actual =
        test_output_of ("%s slab-axis=d1 slab-size=90001", line);

    g_setenv ("XCORR_CPU_LEVEL", "baseline", TRUE);
    g_autoptr (GBytes) plain = test_output_of ("%s backend=cpu", line);
    g_unsetenv ("XCORR_CPU_LEVEL");
    test_assert_same_bytes (actual, plain);
  }
}
GST_END_TEST

GST_START_TEST (an_endless_axis_has_distinct_rows_for_any_cut)
{
  const gchar *line = "arraytestsrc format=u64 shape=2x0";
  g_autoptr (GBytes) coarse =
      test_output_of ("%s slab-size=15 num-buffers=2", line);
  g_autoptr (GBytes) fine =
      test_output_of ("%s slab-size=3 num-buffers=10", line);
  const guint64 *numbers = g_bytes_get_data (fine, NULL);

  fail_unless_equals_uint64 (g_bytes_get_size (fine), 60 * 8);
  test_assert_same_bytes (fine, coarse);
  for (guint i = 0; i < 60; i++)
    for (guint k = 0; k < i; k++)
      fail_if (numbers[i] == numbers[k]);
}
GST_END_TEST

GST_START_TEST (zero_arrays_is_no_end)
{
  g_autoptr (TestRun) run = test_launch (
      "arraytestsrc shape=4 arrays=0 num-buffers=70 ! fakesink name=out");

  fail_unless_equals_int (run->buffers->len, 70);
}
GST_END_TEST

GST_START_TEST (bad_settings_are_explained)
{
  static const gchar *const cases[][2] = {
    { "format=f33", "format=f33 is unknown; the formats are u8 i8" },
    { "shape=4x", "shape=4x is not a list of sizes" },
    { "shape=4x-1", "as in 84x338" },
    { "shape=\"\"", "is not a list of sizes" },
    { "shape=99999999999999999999", "below 2^63" },
    { "shape=1x1x1x1x1x1x1x1x1", "has 9 axes, and at most 8" },
    { "shape=4000000000x4000000000", "too large" },
    { "shape=0x0", "only the slab axis" },
    { "shape=4x0 slab-axis=d0", "only the slab axis" },
    { "slab-axis=time", "slab-axis=time is not one of the axes" },
    { "axes=a:b:c", "names 3 axes, but the array has 2" },
    { "length=5", "length=5 is for an unbounded axis" },
    { "shape=0 arrays=2", "never ends" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][1], "arraytestsrc %s ! fakesink", cases[i][0]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, it_works_with_no_properties);
  tcase_add_test (cases, an_unbounded_axis_ends_at_length);
  tcase_add_test (cases, integer_noise_is_the_seeded_random_words);
  tcase_add_test (cases, integer_noise_reaches_both_ends_of_its_range);
  tcase_add_test (cases, float_noise_is_white_and_standard);
  tcase_add_test (cases, a_constant_is_rounded_to_the_format);
  tcase_add_test (cases, zeros_are_zeros);
  tcase_add_test (cases, a_ramp_counts_parts_through_all_arrays);
  tcase_add_test (cases, the_cut_does_not_change_the_data);
  tcase_add_test (cases, every_back_end_gives_the_bits_of_the_plainest_cpu);
  tcase_add_test (cases, an_endless_axis_has_distinct_rows_for_any_cut);
  tcase_add_test (cases, zero_arrays_is_no_end);
  tcase_add_test (cases, bad_settings_are_explained);
}

TEST_MAIN (add_cases)
