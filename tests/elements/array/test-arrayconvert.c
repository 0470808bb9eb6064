/* The arithmetic of every pair of formats is in tests/kernels. */
#include <math.h>

#include "tests/support/array-lines.h"
#include "tests/support/suite.h"

static GBytes *
convert (
    const gchar *from, gconstpointer data, gsize size, const gchar *properties)
{
  test_write_file ("in", data, (gssize) size);
  return test_output_of (
      "arraysrc location=in format=%s shape=%zu ! arrayconvert %s", from,
      size / xc_format_size (xc_format_from_name (from)), properties);
}

#define ASSERT_CONVERTS(from, input, properties, expected) \
  test_assert_holds (convert (from, input, sizeof (input), properties), \
      expected, sizeof (expected))

GST_START_TEST (by_default_every_bit_stays)
{
  const guint32 floats[] = { 0xffc01234, 0x7f800001, 0x80000000, 1,
    0x3f800000 };

  ASSERT_CONVERTS ("f32", floats, "", floats);
}
GST_END_TEST

GST_START_TEST (integers_round_to_even_and_saturate)
{
  const gfloat input[] = { 0.5F, 1.5F, -2.5F, 127.5F, -1e9F, INFINITY, NAN };
  const gint8 expected[] = { 0, 2, -2, 127, -128, 127, 0 };

  ASSERT_CONVERTS ("f32", input, "format=i8", expected);
}
GST_END_TEST

GST_START_TEST (long_integers_stay_exact)
{
  const gint64 input[] = { G_MAXINT64, G_MAXINT64 - 2, -1 };
  const guint64 expected[] = { G_MAXINT64, G_MAXINT64 - 2, 0 };

  ASSERT_CONVERTS ("i64", input, "format=u64", expected);
}
GST_END_TEST

GST_START_TEST (a_double_reaches_a_half_in_one_rounding)
{
  /* As a float this would be a tie, which goes down to 1. */
  const gdouble input[] = { 1 + 0x1p-11 + 0x1p-40 };
  const guint16 expected[] = { 0x3c01 };

  ASSERT_CONVERTS ("f64", input, "format=f16", expected);
}
GST_END_TEST

GST_START_TEST (real_input_gets_an_imaginary_zero)
{
  const gint16 input[] = { 3, -8 };
  const gfloat expected[] = { -1.5F, 0, 4, 0 };

  ASSERT_CONVERTS ("i16", input, "format=cf32 scale=-0.5", expected);
}
GST_END_TEST

GST_START_TEST (nibbles_are_read_as_the_properties_say)
{
  const guint8 input[] = { 0x18, 0xf0 };
  const gint8 plain[] = { 1, -8, -1, 0 };
  const gint8 swapped[] = { -8, 1, 0, -1 };
  const gint8 offset[] = { -7, 0, 7, -8 };

  ASSERT_CONVERTS ("ci4", input, "format=ci8", plain);
  ASSERT_CONVERTS (
      "ci4", input, "format=ci8 input-nibble-order=real-low", swapped);
  ASSERT_CONVERTS ("ci4", input, "format=ci8 input-offset-binary=true", offset);
}
GST_END_TEST

GST_START_TEST (a_chain_of_exact_steps_returns_its_input)
{
  const gchar *source =
      "arraytestsrc format=ci4 shape=5x0x3 length=1000 slab-size=333";
  g_autoptr (GBytes) expected = test_output_of ("%s", source);
  g_autoptr (GBytes) actual = test_output_of (
      "%s ! arrayconvert format=ci16 scale=3 ! arrayconvert format=cbf16 ! "
      "arrayconvert format=cf64 scale=0.25 ! arrayconvert format=cf16 ! "
      "arrayconvert format=ci4 scale=1.3333",
      source);

  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

GST_START_TEST (other_planes_and_fields_pass_unchanged)
{
  const gchar *caps = "application/x-ndarray,format=u8,axes=time,time=3,"
                      "frequency-hz=1e9,planes=valid/u8/time";
  const gfloat doubled[] = { 2, 4, 6 };
  g_autoptr (GBytes) bytes = g_bytes_new_static ("\1\2\3", 3);
  GBytes *planes[] = { bytes, bytes };
  g_autoptr (GPtrArray) input = test_cut_array (caps, planes, 3, 2);
  g_autoptr (TestRun) run = test_feed (
      caps, input, "arrayconvert format=f32 scale=2 ! fakesink name=out");

  test_assert_holds (test_run_plane (run, "data"), doubled, sizeof doubled);
  test_assert_holds (test_run_plane (run, "valid"), "\1\2\3", 3);
  fail_unless (gst_xcorr_info_get_number (
                   &run->stream->info, GST_XCORR_FREQUENCY_HZ, 0) == 1e9);
}
GST_END_TEST

GST_START_TEST (impossible_conversions_are_explained)
{
  static const gchar *const cases[][3] = {
    { "ci8", "format=f32", "complex (ci8), so the real format f32" },
    { "f32", "format=float", "format=float is unknown" },
    { "ci8", "input-nibble-order=real-low", "only ci4" },
    { "u8", "input-offset-binary=true", "input is u8, but offset binary" },
    { "cf32", "input-offset-binary=true", "input is cf32, but offset binary" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][2],
        "arraytestsrc format=%s ! arrayconvert %s ! fakesink", cases[i][0],
        cases[i][1]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, by_default_every_bit_stays);
  tcase_add_test (cases, integers_round_to_even_and_saturate);
  tcase_add_test (cases, long_integers_stay_exact);
  tcase_add_test (cases, a_double_reaches_a_half_in_one_rounding);
  tcase_add_test (cases, real_input_gets_an_imaginary_zero);
  tcase_add_test (cases, nibbles_are_read_as_the_properties_say);
  tcase_add_test (cases, a_chain_of_exact_steps_returns_its_input);
  tcase_add_test (cases, other_planes_and_fields_pass_unchanged);
  tcase_add_test (cases, impossible_conversions_are_explained);
}

TEST_MAIN (add_cases)
