/* How corrmap pairs its inputs, describes its output and refuses mistakes. */
#include <math.h>

#include "plugin/content/raster.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"

#define MAP(settings, a, b) \
  "corrmap name=m " settings " ! fakesink name=out async=false " a \
  " ! m.sink " b " ! m.reference "
#define NOISE(settings) "arraytestsrc format=f32 " settings
#define CONSTANT(value, settings) \
  NOISE ("pattern=constant value=" value " " settings)

static void
assert_values (const TestRun *run, const gfloat *values, gsize count)
{
  g_autoptr (GBytes) wanted = g_bytes_new (values, count * sizeof *values);

  test_assert_plane (run, "data", wanted);
}

#define ASSERT_VALUES(run, ...) \
  assert_values (run, (const gfloat[]){ __VA_ARGS__ }, \
      sizeof ((const gfloat[]){ __VA_ARGS__ }) / sizeof (gfloat))

GST_START_TEST (an_even_window_sits_half_a_sample_early)
{
  g_autoptr (TestRun) run = test_launch (MAP ("window=4 normalize=none",
      NOISE ("pattern=ramp shape=6"), CONSTANT ("1", "shape=6")));

  ASSERT_VALUES (run, 1, 3, 6, 10, 14, 12);
}
GST_END_TEST

GST_START_TEST (a_stride_of_one_window_sums_blocks)
{
  g_autoptr (TestRun) run =
      test_launch (MAP ("window=2x2 stride=2 normalize=none",
          NOISE ("pattern=ramp shape=4x5"), CONSTANT ("1", "shape=4x5")));

  ASSERT_VALUES (run, 12, 20, 52, 60);
}
GST_END_TEST

static const gchar *const fixed_settings[] = { "", "fixed-reference=true" };

/* Without the property, only a reference in one buffer is kept. */
GST_START_TEST (one_reference_and_mask_serve_a_stream)
{
  const guint slab_size = __i__ == 0 ? 0 : 4;
  g_autoptr (TestRun) images =
      test_launch (NOISE ("shape=9x7 arrays=3") " ! fakesink name=out");
  g_autoptr (TestRun) run = test_launch (
      MAP ("window=3x3 %s", NOISE ("shape=9x7 arrays=3 slab-size=5"),
          NOISE ("shape=9x7 seed=1 slab-size=%u"))
          NOISE ("pattern=ramp shape=9x7 slab-size=%u") " ! m.mask",
      fixed_settings[__i__], slab_size, slab_size);
  g_autoptr (GBytes) inputs = test_run_plane (images, "data");
  g_autoptr (GBytes) maps = test_run_plane (run, "data");
  const gsize size = 63 * sizeof (gfloat);

  fail_unless_equals_int (g_bytes_get_size (maps), 3 * size);
  for (gsize k = 0; k < 3; k++) {
    test_write_file ("one.raw",
        (const guint8 *) g_bytes_get_data (inputs, NULL) + k * size,
        (gssize) size);
    g_autoptr (TestRun) alone = test_launch (
        MAP ("window=3x3", "arraysrc location=one.raw format=f32 shape=9x7",
            NOISE ("shape=9x7 seed=1"))
            NOISE ("pattern=ramp shape=9x7") " ! m.mask");
    g_autoptr (GBytes) wanted = g_bytes_new_from_bytes (maps, k * size, size);

    test_assert_plane (alone, "data", wanted);
  }
}
GST_END_TEST

GST_START_TEST (two_streams_go_in_step)
{
  g_autoptr (TestRun) run = test_launch (
      MAP ("window=1 normalize=magnitude", NOISE ("shape=2 arrays=3"),
          NOISE ("shape=2 arrays=3") " ! arrayconvert scale=-1"));
  g_autoptr (GBytes) bytes = test_run_plane (run, "data");
  const gfloat *values = g_bytes_get_data (bytes, NULL);

  fail_unless_equals_int (g_bytes_get_size (bytes), 6 * sizeof *values);
  for (gsize i = 0; i < 6; i++)
    fail_unless (fabsf (values[i] + 1) < 1e-6F);
}
GST_END_TEST

GST_START_TEST (a_gap_and_the_end_of_an_unbounded_signal_are_edges)
{
  const gchar *caps = TEST_CAPS ("format=f32,axes=n,n=0");
  const gfloat ones[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };
  g_autoptr (GBytes) data = g_bytes_new_static (ones, sizeof ones);
  g_autoptr (GPtrArray) buffers = test_cut_array (caps, &data, 10, 2);

  g_ptr_array_remove_index (buffers, 2);
  g_autoptr (TestRun) run = test_feed (
      caps, buffers, "tee name=t " MAP ("window=3 normalize=none", "t.", "t."));

  ASSERT_VALUES (run, 2, 3, 3, 2, 0, 0, 2, 3, 3, 2);
}
GST_END_TEST

static const gfloat gappy[] = { 1, 2, -9999.9F, -9999.9F, -9999.9F, 3 };

/* Plays @gappy, with its no-data value in the tag, into `identity name=in`. */
static TestRun *
run_with_no_data (const gchar *line)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  g_autoptr (GstCaps) caps =
      gst_caps_from_string (TEST_CAPS ("format=f32,axes=n,n=6"));
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstElement) pipeline = test_parse ("%s", line);
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_xcorr_stream_set_no_data (stream, -9999.9);
  g_ptr_array_add (script, gst_event_new_stream_start ("image"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
  g_ptr_array_add (script, gst_buffer_new_memdup (gappy, sizeof gappy));
  test_set_script (pipeline, script);
  return test_run_pipeline (pipeline, NULL);
}

#define ONES CONSTANT ("1", "shape=6")
#define SUM_OF_THREE(settings) \
  MAP ("window=3 normalize=none " settings, "identity name=in", ONES)

static gdouble
no_data_of (const TestRun *run)
{
  gdouble value = 0;

  fail_unless (gst_xcorr_stream_get_no_data (run->stream, &value));
  return value;
}

GST_START_TEST (the_streams_no_data_value_is_obeyed_and_passed_on)
{
  g_autoptr (TestRun) run = run_with_no_data (SUM_OF_THREE (""));
  g_autoptr (TestRun) repeated =
      run_with_no_data (SUM_OF_THREE ("no-data=-9999.9"));
  g_autoptr (TestRun) filled =
      run_with_no_data (SUM_OF_THREE ("fill=-1 min-valid=2"));
  g_autoptr (TestRun) ignored =
      run_with_no_data (SUM_OF_THREE ("no-data=none stride=6"));
  gdouble value = 0;

  ASSERT_VALUES (run, 3, 3, 2, -9999.9F, 3, 3);
  fail_unless (no_data_of (run) == -9999.9F);
  ASSERT_VALUES (repeated, 3, 3, 2, -9999.9F, 3, 3);
  ASSERT_VALUES (filled, 3, 3, -1, -1, -1, -1);
  fail_unless (no_data_of (filled) == -1);
  ASSERT_VALUES (ignored, 3 * -9999.9F);
  fail_if (gst_xcorr_stream_get_no_data (ignored->stream, &value));
}
GST_END_TEST

GST_START_TEST (a_masks_own_no_data_is_masked)
{
  g_autoptr (TestRun) run = run_with_no_data (
      MAP ("window=3 normalize=none", ONES, ONES) "identity name=in ! m.mask");

  ASSERT_VALUES (run, 2, 2, 1, 0, 1, 1);
}
GST_END_TEST

#define HALVES "arraytestsrc format=f16 shape=6x6"

GST_START_TEST (the_declared_no_data_value_is_the_one_that_is_stored)
{
  g_autoptr (TestRun) run = test_launch (MAP ("fill=-9999", HALVES, HALVES));

  fail_unless (no_data_of (run) == -10000);
}
GST_END_TEST

GST_START_TEST (an_energy_that_overflows_gives_no_number)
{
  g_autoptr (TestRun) run = test_launch (MAP (
      "window=1", CONSTANT ("1e20", "shape=1"), CONSTANT ("1", "shape=1")));

  ASSERT_VALUES (run, NAN);
}
GST_END_TEST

GST_START_TEST (colours_on_the_last_axis_draw_a_warning)
{
  g_autoptr (TestRun) run =
      test_launch (MAP ("", NOISE ("shape=9x9x3"), NOISE ("shape=9x9x3")));

  test_assert_mentions (run->warnings->str, "colours or bands");
}
GST_END_TEST

#define SQUARE NOISE ("shape=6x6")

static const struct {
  const gchar *line;
  const gchar *cause;
} mistakes[] = {
  { MAP ("", SQUARE, NOISE ("shape=6x7")),
      "f32 [d0=6][d1=6] and the pad 'reference' has f32 [d0=6][d1=7]" },
  { MAP ("", SQUARE, NOISE ("shape=6")),
      "the pad 'reference' has f32 [d0=6]," },
  { MAP ("", SQUARE, SQUARE) NOISE ("shape=5x6") " ! m.mask",
      "the pad 'mask' has" },
  { MAP ("", SQUARE, "arraytestsrc format=ci16 shape=6x6"),
      "arrayconvert format=cf32" },
  { MAP ("", SQUARE, SQUARE) "arraytestsrc format=cf32 shape=6x6 ! m.phase",
      "part=arg" },
  { MAP ("", SQUARE " arrays=2", SQUARE " slab-size=2"),
      "fixed-reference=true" },
  { MAP ("", NOISE ("shape=2x6x6"), SQUARE), "split=true" },
  { MAP ("window=0x3", SQUARE, SQUARE), "window is 0x3" },
  { MAP ("window=5000x5000", SQUARE, SQUARE), "1 to 16777216 samples" },
  { MAP ("window=3x3x3", SQUARE, SQUARE), "window" },
  { MAP ("", NOISE ("shape=9"), NOISE ("shape=9")), "such as window=64" },
  { MAP ("stride=20", SQUARE, SQUARE), "leaves nothing" },
  { MAP ("min-valid=26", SQUARE, SQUARE), "more than window=5x5 holds" },
  { MAP ("search=4:1", SQUARE, SQUARE), "search is '4:1'" },
  { MAP ("search=-2000:2000x-2000:2000", SQUARE, SQUARE),
      "more than 1048576 shifts" },
  { MAP ("no-data=blank", SQUARE, SQUARE), "no-data is 'blank'" },
  { MAP ("normalize=none clamp=true", SQUARE, SQUARE), "clamp=true needs" },
  { MAP ("", SQUARE " arrays=3", SQUARE " arrays=2"),
      "the pad 'reference' has ended" },
  { MAP ("fixed-reference=true", SQUARE " arrays=2", SQUARE " arrays=2"),
      "takes one array" },
  { SQUARE " ! corrmap ! fakesink async=false",
      "the pad 'reference' is not linked" },
};

GST_START_TEST (a_mistake_is_named_in_the_error)
{
  test_launch_fails (mistakes[__i__].cause, "%s", mistakes[__i__].line);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, an_even_window_sits_half_a_sample_early);
  tcase_add_test (cases, a_stride_of_one_window_sums_blocks);
  TEST_ADD_FOR_EACH (
      cases, one_reference_and_mask_serve_a_stream, fixed_settings);
  tcase_add_test (cases, two_streams_go_in_step);
  tcase_add_test (cases, a_gap_and_the_end_of_an_unbounded_signal_are_edges);
  tcase_add_test (cases, the_streams_no_data_value_is_obeyed_and_passed_on);
  tcase_add_test (cases, a_masks_own_no_data_is_masked);
  tcase_add_test (cases, the_declared_no_data_value_is_the_one_that_is_stored);
  tcase_add_test (cases, an_energy_that_overflows_gives_no_number);
  tcase_add_test (cases, colours_on_the_last_axis_draw_a_warning);
  TEST_ADD_FOR_EACH (cases, a_mistake_is_named_in_the_error, mistakes);
}

TEST_MAIN (add_cases)
