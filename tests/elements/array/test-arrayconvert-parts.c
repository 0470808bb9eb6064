/* What arrayconvert does with `part`, `plane` and no-data values. */
#include <float.h>
#include <math.h>

#include "plugin/content/raster.h"
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/numbers.h"
#include "tests/support/pictures.h"
#include "tests/support/suite.h"

static const gchar *const parts[] = { "abs", "arg", "real", "imag", "power" };

static long double
naive_part (guint part, long double real, long double imag)
{
  const long double results[] = { sqrtl (real * real + imag * imag),
    atan2l (imag, real), real, imag, real * real + imag * imag };

  return results[part];
}

static void
assert_parts (guint part, XcFormat from, GBytes *input, GBytes *output)
{
  const gsize count = g_bytes_get_size (input) / xc_format_size (from);
  const gdouble *results = g_bytes_get_data (output, NULL);
  gconstpointer data = g_bytes_get_data (input, NULL);
  const guint n = test_parts_in (from);

  fail_unless_equals_uint64 (
      g_bytes_get_size (output), count * sizeof *results);
  for (gsize i = 0; i < count; i++) {
    const gdouble expected =
        (gdouble) naive_part (part, test_get_part (from, data, n * i),
            n == 2 ? test_get_part (from, data, n * i + 1) : 0);

    if (isnan (expected) ? !isnan (results[i])
                         : results[i] != expected &&
                !(fabs (results[i] - expected) <=
                    4 * DBL_EPSILON * fabs (expected) + DBL_TRUE_MIN))
      fail ("%s of %s number %zu is %.17g, not %.17g", parts[part],
          xc_format_name (from), i, results[i], expected);
  }
}

GST_START_TEST (the_part_of_every_format_is_right_to_a_few_bits)
{
  TEST_FOR_EACH_FORMAT (from)
  {
    g_autofree gchar *source =
        g_strdup_printf ("arraytestsrc format=%s shape=7x1001 slab-size=3",
            xc_format_name (from));
    g_autoptr (GBytes) input = test_output_of ("%s", source);
    g_autoptr (GBytes) output = test_output_of (
        "%s ! arrayconvert part=%s format=f64", source, parts[__i__]);

    assert_parts ((guint) __i__, from, input, output);
  }
}
GST_END_TEST

GST_START_TEST (extreme_numbers_neither_overflow_nor_vanish)
{
  static const gdouble edges[] = { 0, -0.0, 1, -1, DBL_MAX / 2, -1e200, 3e150,
    4e150, 1e-200, -3e-151, DBL_MIN, DBL_TRUE_MIN, INFINITY, -INFINITY, NAN };
  enum {
    N = G_N_ELEMENTS (edges)
  };
  gdouble pairs[N * N][2];

  for (guint i = 0; i < N * N; i++) {
    pairs[i][0] = edges[i / N];
    pairs[i][1] = edges[i % N];
  }
  test_write_file ("in", pairs, sizeof pairs);

  g_autoptr (GBytes) input = test_read_file ("in");
  g_autoptr (GBytes) output = test_output_of (
      "arraysrc location=in format=cf64 shape=%d ! arrayconvert part=%s", N * N,
      parts[__i__]);
  assert_parts ((guint) __i__, XC_FORMAT_CF64, input, output);
}
GST_END_TEST

GST_START_TEST (every_output_is_the_double_rounded_once)
{
  static const gchar *const sources[] = { "cf32", "i8" };

  for (guint k = 0; k < G_N_ELEMENTS (sources); k++) {
    g_autofree gchar *line = g_strdup_printf (
        "arraytestsrc format=%s shape=140001 ! arrayconvert part=%s scale=-2.7",
        sources[k], parts[__i__]);
    g_autoptr (GBytes) doubles =
        test_output_of ("%s backend=cpu format=f64", line);

    test_write_file ("in", g_bytes_get_data (doubles, NULL),
        (gssize) g_bytes_get_size (doubles));
    TEST_FOR_EACH_FORMAT (to)
    {
      g_autoptr (GBytes) actual =
          test_output_of ("%s format=%s", line, xc_format_name (to));
      g_autoptr (GBytes) expected =
          test_output_of ("arraysrc location=in format=f64 shape=140001 ! "
                          "arrayconvert format=%s",
              xc_format_name (to));

      test_assert_same_bytes (actual, expected);
    }
  }
}
GST_END_TEST

GST_START_TEST (the_default_format_suits_the_input)
{
  static const gchar *const cases[][3] = {
    { "cf16", "part=power", "f32 [d0=2]" },
    { "ci8", "part=abs", "f32 [d0=2]" },
    { "cf64", "part=arg", "f64 [d0=2]" },
    { "i32", "part=abs", "f64 [d0=2]" },
    { "ci4", "part=imag", "i8 [d0=2]" },
    { "cf16", "part=real", "f16 [d0=2]" },
    { "u16", "format=floating", "f32 [d0=2]" },
    { "ci16", "format=floating", "cf32 [d0=2]" },
    { "ci32", "format=floating", "cf64 [d0=2]" },
    { "cf16", "format=floating", "cf16 [d0=2]" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_launch (
        "arraytestsrc shape=2 format=%s ! arrayconvert %s ! fakesink name=out",
        cases[i][0], cases[i][1]);

    test_assert_plane_is (run, cases[i][2]);
  }
}
GST_END_TEST

/* Parts are listed in order, so a complex row has half as many numbers. */
static const struct {
  XcFormat from;
  gdouble no_data;
  gdouble input[6];
  const gchar *settings;
  gdouble new_no_data;
  gdouble output[6];
} no_data_cases[] = {
  /* clang-format off */
  { XC_FORMAT_I16, -9999, { -9999, 1, 2, 3, 4, 5 }, "format=f32", -9999, { -9999, 1, 2, 3, 4, 5 } },
  { XC_FORMAT_CI16, 0, { 0, 0, 0, 1, 1, 0 }, "format=cf32", 0, { 0, 0, 0, 1, 1, 0 } },
  { XC_FORMAT_I16, -8, { -8, -4, 2, 3, 4, 5 }, "format=f32 scale=2", NAN, { NAN, -8, 4, 6, 8, 10 } },
  { XC_FORMAT_F32, 0.1, { 0.1, 1, 2, 3, 4, 5 }, "format=f64", (gdouble) 0.1F, { (gdouble) 0.1F, 1, 2, 3, 4, 5 } },
  { XC_FORMAT_F32, -1e30, { -1e30, -2e30, 2, 3, 4, 5 }, "format=f16", NAN, { NAN, -INFINITY, 2, 3, 4, 5 } },
  { XC_FORMAT_CF32, 0, { 0, 0, 0, 5, 2, 0 }, "part=real", NAN, { NAN, 0, 2 } },
  { XC_FORMAT_CI8, 0, { 0, 0, 3, 0, 2, 0 }, "part=arg", NAN, { NAN, 0, 0 } },
  { XC_FORMAT_CF32, -3, { -3, 0, -3, 4, 3, 0 }, "part=abs", NAN, { NAN, 5, 3 } },
  { XC_FORMAT_CF32, NAN, { 1, NAN, NAN, 1, 2, 3 }, "part=real", NAN, { NAN, NAN, 2 } },
  { XC_FORMAT_F32, NAN, { NAN, 0, 254.6, 1e9, -7, 9 }, "format=u8", 255, { 255, 0, 254, 254, 0, 9 } },
  { XC_FORMAT_F32, -9999, { -9999, -200, -128, 0, NAN, 127 }, "format=i8", -128, { -128, -127, -127, 0, -128, 127 } },
  { XC_FORMAT_F32, 0, { 0, 0.2, -0.2, -5, 2, 0.5 }, "format=u8", 0, { 0, 1, 1, 1, 2, 1 } },
  { XC_FORMAT_F64, 0, { 0, 0.2, -0.2, -5, 2, 0.5 }, "format=i32", 0, { 0, 1, -1, -5, 2, 1 } },
  { XC_FORMAT_CF32, 0, { 0, 0, 0.1, 0.1, 0, 3 }, "format=ci4", 0, { 0, 0, 1, 0, 0, 3 } },
  { XC_FORMAT_U8, 255, { 255, 254, 0, 1, 2, 3 }, "format=i8", -128, { -128, 127, 0, 1, 2, 3 } },
  /* clang-format on */
};

static gboolean
is_same (gdouble a, gdouble b)
{
  return a == b || (isnan (a) && isnan (b));
}

GST_START_TEST (no_data_stays_no_data_and_data_stays_data)
{
  const XcFormat from = no_data_cases[__i__].from;
  gdouble input[6] = { 0 };
  gdouble new_no_data = 1;

  for (guint i = 0; i < 6; i++)
    test_set_part (from, input, i, no_data_cases[__i__].input[i]);

  g_autoptr (TestRun) run = test_feed_image (from, 1, 6 / test_parts_in (from),
      input, &no_data_cases[__i__].no_data, "arrayconvert",
      no_data_cases[__i__].settings);
  g_autoptr (GBytes) output = test_run_plane (run, "data");
  const XcFormat to = run->stream->info.planes[0].format;

  fail_unless (gst_xcorr_stream_get_no_data (run->stream, &new_no_data));
  fail_unless (is_same (new_no_data, no_data_cases[__i__].new_no_data),
      "the tag says %g", new_no_data);
  for (guint i = 0; i < 6 / test_parts_in (from) * test_parts_in (to); i++) {
    const gdouble actual =
        (gdouble) test_get_part (to, g_bytes_get_data (output, NULL), i);

    fail_unless (is_same (actual, no_data_cases[__i__].output[i]),
        "part %u is %g", i, actual);
  }
}
GST_END_TEST

#define PLANES_CAPS \
  TEST_CAPS ("content=things,format=f32,axes=y:x,y=7,x=3,z=2," \
             "planes=cut/i16/z:y+whole/u8/x:z+one/u32/")

GST_START_TEST (a_named_plane_becomes_a_plain_array)
{
  static const gchar *const cases[][2] = { { "cut", "i16 [z=2][y=7]" },
    { "whole", "u8 [x=3][z=2]" }, { "one", "u32 [d0=1]" } };
  g_autoptr (TestArray) array = test_array_new (PLANES_CAPS, 7, 2);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run = test_feed (PLANES_CAPS, array->buffers,
        "arrayconvert plane=%s ! fakesink name=out", cases[i][0]);

    test_assert_plane (run, "data", array->planes[i + 1]);
    test_assert_plane_is (run, cases[i][1]);
    fail_unless_equals_int (run->stream->info.n_planes, 1);
    fail_unless_equals_string (run->stream->info.content, "");
  }
}
GST_END_TEST

GST_START_TEST (an_unknown_plane_is_named_with_the_known_ones)
{
  g_autoptr (TestArray) array = test_array_new (PLANES_CAPS, 7, 7);
  g_autoptr (TestRun) run = test_feed (
      PLANES_CAPS, array->buffers, "arrayconvert plane=score ! fakesink");

  test_assert_mentions (run->error,
      "plane=score is not in the stream, which has: data, cut, whole, one");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, the_part_of_every_format_is_right_to_a_few_bits, parts);
  TEST_ADD_FOR_EACH (cases, extreme_numbers_neither_overflow_nor_vanish, parts);
  TEST_ADD_FOR_EACH (cases, every_output_is_the_double_rounded_once, parts);
  tcase_add_test (cases, the_default_format_suits_the_input);
  TEST_ADD_FOR_EACH (
      cases, no_data_stays_no_data_and_data_stays_data, no_data_cases);
  tcase_add_test (cases, a_named_plane_becomes_a_plain_array);
  tcase_add_test (cases, an_unknown_plane_is_named_with_the_known_ones);
}

TEST_MAIN (add_cases)
