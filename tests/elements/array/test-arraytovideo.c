#include <math.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/numbers.h"
#include "tests/support/pictures.h"
#include "tests/support/suite.h"

#define MISSING (-1)
#define TO_GRAY "arraytovideo colormap=gray"

/* Returns: (transfer full): RGBA pixels. */
static GBytes *
picture_of (const gdouble *values, guint count, const gchar *settings)
{
  const gdouble no_data = -9999;
  g_autoptr (TestRun) run =
      test_feed_image (XC_FORMAT_F64, 1, count, values, &no_data,
          strstr (settings, "colormap") != NULL ? "arraytovideo" : TO_GRAY,
          settings);

  return test_run_bytes (run);
}

/* Takes @picture. */
static void
assert_grays (GBytes *picture, const gint *grays, gsize count)
{
  const guint8 *pixels = g_bytes_get_data (picture, NULL);

  fail_unless_equals_uint64 (g_bytes_get_size (picture), 4 * count);
  for (gsize i = 0; i < count; i++) {
    const gint gray = pixels[4 * i + 3] == 0 ? MISSING : pixels[4 * i];

    if (gray != grays[i])
      fail ("pixel %zu is %d, not %d", i, gray, grays[i]);
  }
  g_bytes_unref (picture);
}

static const struct {
  const gchar *settings;
  gdouble values[6];
  gint grays[6];
} range_cases[] = {
  /* clang-format off */
  { "color-range=0:1", { 0, 0.5, 1, -3, 3, 0.25 }, { 0, 128, 255, 0, 255, 64 } },
  { "", { 10, NAN, 14, -9999, 11, INFINITY }, { 0, MISSING, 255, MISSING, 64, 255 } },
  { "clip-percent=20", { -1e9, 0, 1, 2, 4, 1e9 }, { 0, 0, 64, 128, 255, 255 } },
  { "color-range=0:", { 2, 4, 8, 2, 2, 2 }, { 64, 128, 255, 64, 64, 64 } },
  { "color-range=:0", { 2, 4, 8, 2, 2, 0 }, { 255, 255, 255, 255, 255, 128 } },
  { "clip-percent=20", { 0, 0, 0, 7, 0, 0 }, { 0, 0, 0, 255, 0, 0 } },
  { "", { 3, 3, 3, 3, 3, 3 }, { 128, 128, 128, 128, 128, 128 } },
  { "", { NAN, NAN, NAN, NAN, NAN, NAN }, { MISSING, MISSING, MISSING, MISSING, MISSING, MISSING } },
  { "color-scale=log", { 1, 10, 100, 1000, 0, -5 }, { 0, 85, 170, 255, 0, 0 } },
  { "color-scale=log color-range=10:1e4", { 1, 100, 1e3, 1e5, NAN, 10 }, { 0, 85, 170, 255, MISSING, 0 } },
  { "", { 1e15, 1e15 + 1, 1e15 + 4, 1e15, 1e15, 1e15 }, { 0, 64, 255, 0, 0, 0 } },
  { "", { -1e308, 0, 1e308, 0, 0, 0 }, { 0, 128, 255, 128, 128, 128 } },
  /* clang-format on */
};

GST_START_TEST (values_are_spread_over_the_range)
{
  assert_grays (
      picture_of (range_cases[__i__].values, 6, range_cases[__i__].settings),
      range_cases[__i__].grays, 6);
}
GST_END_TEST

GST_START_TEST (the_automatic_range_clips_one_percent_at_each_end)
{
  gdouble values[1000];
  gint grays[1000];

  for (gint i = 0; i < 1000; i++) {
    values[i] = i * 377 % 1000;
    grays[i] = (gint) CLAMP ((values[i] - 10) / 979 * 256, 0, 255);
  }
  assert_grays (picture_of (values, 1000, ""), grays, 1000);
}
GST_END_TEST

GST_START_TEST (no_data_has_its_colour_in_every_pixel_layout)
{
  static const gchar *const cases[][2] = { { "RGBA", "\2\3\4\1" },
    { "ABGR", "\1\4\3\2" }, { "BGRx", "\4\3\2\1" }, { "RGB", "\2\3\4\0" } };
  const gfloat samples[] = { 0.1F, NAN };
  const gdouble no_data = 0.1;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *caps =
        g_strconcat ("caps=video/x-raw,format=", cases[i][0], NULL);
    g_autoptr (TestRun) run = test_feed_image (XC_FORMAT_F32, 2, 1, samples,
        &no_data, "arraytovideo no-data-color=0x01020304 ! capsfilter", caps);
    guint8 expected[8];

    memcpy (expected, cases[i][1], 4);
    memcpy (expected + 4, cases[i][1], 4);
    test_assert_holds (test_run_bytes (run), expected, sizeof expected);
  }
}
GST_END_TEST

/* CIE L*, from the luminance of sRGB. */
static gdouble
lightness_of (const guint8 *pixel)
{
  static const gdouble shares[] = { 0.2126, 0.7152, 0.0722 };
  gdouble luminance = 0;

  for (guint k = 0; k < 3; k++) {
    const gdouble level = pixel[k] / 255.0;

    luminance += shares[k] *
        (level > 0.04045 ? pow ((level + 0.055) / 1.055, 2.4) : level / 12.92);
  }
  return 116 * cbrt (luminance) - 16;
}

GST_START_TEST (the_sequential_map_lightens_evenly)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc pattern=ramp format=u8 shape=1x256 ! "
                   "arraytovideo color-range=0:256 ! fakesink name=out");
  g_autoptr (GBytes) picture = test_run_bytes (run);
  const guint8 *pixels = g_bytes_get_data (picture, NULL);
  const gdouble first = lightness_of (pixels);
  const gdouble rise = lightness_of (pixels + 4 * 255) - first;

  fail_unless (rise > 70);
  for (guint i = 0; i < 256; i++)
    fail_unless (
        fabs (lightness_of (pixels + 4 * i) - first - rise * i / 255) < 0.6,
        "colour %u", i);
}
GST_END_TEST

GST_START_TEST (the_diverging_map_is_lightest_at_zero)
{
  const gdouble values[] = { -1, 0, 1, 4 };
  g_autoptr (GBytes) picture = picture_of (values, 4, "colormap=diverging");
  const guint8 *pixels = g_bytes_get_data (picture, NULL);

  fail_unless (lightness_of (pixels + 4) > 95);
  fail_unless (fabs (lightness_of (pixels) - lightness_of (pixels + 8)) < 1);
  fail_unless (pixels[2] > pixels[0] && pixels[8] > pixels[10]);
}
GST_END_TEST

GST_START_TEST (the_cyclic_map_has_no_seam)
{
  gdouble angles[600];

  for (guint i = 0; i < 600; i++)
    angles[i] = 2 * G_PI * (i + 0.5) / 256 - 7;

  g_autoptr (GBytes) picture = picture_of (angles, 600, "colormap=cyclic");
  const guint8 *bytes = g_bytes_get_data (picture, NULL);
  for (guint i = 0; i < 4 * 300; i++)
    fail_unless (
        bytes[i] == bytes[i + 4 * 256] && abs (bytes[i] - bytes[i + 4]) < 12,
        "byte %u", i);
  fail_unless (memcmp (bytes, bytes + 4 * 128, 3) != 0);
}
GST_END_TEST

GST_START_TEST (angles_shrink_to_their_mean_direction)
{
  const gdouble either_side[] = { 351, 11 };
  const gdouble between = 1;
  g_autoptr (GBytes) actual = picture_of (
      either_side, 2, "colormap=cyclic color-range=0:360 max-size=1");
  g_autoptr (GBytes) expected =
      picture_of (&between, 1, "colormap=cyclic color-range=0:360");

  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

GST_START_TEST (shrinking_leaves_no_data_out)
{
  const gdouble values[] = { 8, NAN, -9999, NAN, 2, 6, 9 };
  const gint grays[] = { 8, MISSING, 4, 9 };

  assert_grays (
      picture_of (values, 7, "color-range=0:256 max-size=4"), grays, 4);
}
GST_END_TEST

static gdouble
naive_mean (XcFormat format, gconstpointer frame, const guint *sizes,
    guint step, guint row, guint column)
{
  long double sum = 0;
  guint count = 0;

  for (guint r = row; r < MIN (row + step, sizes[0]); r++)
    for (guint c = column; c < MIN (column + step, sizes[1]); c++, count++)
      sum += test_get_part (format, frame, r * sizes[1] + c);
  return (gdouble) (sum / count);
}

GST_START_TEST (frames_are_block_means_however_the_array_is_cut)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const XcFormat format =
      XC_FORMAT_U8 + __i__ % (XC_FORMAT_F64 - XC_FORMAT_U8 + 1);
  const guint largest = __i__ < 4 ? 700 : 40;
  const guint sizes[] = { (guint) g_rand_int_range (random, 1, (gint) largest),
    (guint) g_rand_int_range (random, 1, (gint) largest) };
  const guint max_size = (guint) g_rand_int_range (random, 1, 50);
  const guint step = (MAX (sizes[0], sizes[1]) + max_size - 1) / max_size;
  const gsize frame_bytes = xc_format_size (format) * sizes[0] * sizes[1];
  g_autofree guint8 *samples = g_malloc (12 * frame_bytes);
  g_autofree gint *grays = g_new (gint, 12 * max_size * max_size);
  gsize count = 0;

  for (guint i = 0; i < 12 * sizes[0] * sizes[1]; i++)
    test_set_part (format, samples, i, g_rand_int_range (random, 0, 128));
  test_write_file ("in", samples, (gssize) (12 * frame_bytes));
  for (guint frame = 0; frame < 12; frame++)
    for (guint row = 0; row < sizes[0]; row += step)
      for (guint column = 0; column < sizes[1]; column += step)
        grays[count++] = (gint) (2 *
            naive_mean (format, samples + frame * frame_bytes, sizes, step, row,
                column));

  /* On CUDA the converter puts the slabs into device memory. */
  g_autoptr (TestRun) run =
      test_launch ("arraysrc location=in format=%s shape=2x2x3x%ux%u "
                   "split=true slab-axis=d%d slab-size=%d "
                   "! arrayconvert ! " TO_GRAY
                   " color-range=0:128 max-size=%u ! fakesink name=out",
          xc_format_name (format), sizes[0], sizes[1], (__i__ + __i__ / 12) % 4,
          g_rand_int_range (random, 1, (gint) largest / 10), max_size);
  fail_unless_equals_int (run->buffers->len, 12);
  assert_grays (test_run_bytes (run), grays, count);
}
GST_END_TEST

GST_START_TEST (a_named_plane_is_shown_once_for_each_array)
{
  const gchar *caps =
      TEST_CAPS ("format=cf32,axes=time,time=5,y=2,x=3,planes=image/u8/y:x");
  g_autoptr (TestArray) array = test_array_new (caps, 5, 2);
  g_autoptr (TestRun) run = test_feed (caps, array->buffers,
      TO_GRAY " plane=image color-range=0:256 ! fakesink name=out");
  gint grays[6];

  for (guint i = 0; i < 6; i++)
    grays[i] = ((const guint8 *) g_bytes_get_data (array->planes[1], NULL))[i];
  assert_grays (test_run_bytes (run), grays, 6);
}
GST_END_TEST

GST_START_TEST (a_lost_slab_is_no_data)
{
  const gchar *caps = TEST_CAPS ("format=u8,axes=y:x,y=3,x=1");
  const gint grays[] = { 5, MISSING, 7 };
  g_autoptr (GBytes) samples = g_bytes_new_static ("\5\0\7", 3);
  g_autoptr (GPtrArray) slabs = test_cut_array (caps, &samples, 3, 1);

  GST_BUFFER_FLAG_SET (slabs->pdata[1], GST_BUFFER_FLAG_GAP);
  g_autoptr (TestRun) run =
      test_feed (caps, slabs, TO_GRAY " color-range=0:256 ! fakesink name=out");
  assert_grays (test_run_bytes (run), grays, 3);
}
GST_END_TEST

GST_START_TEST (frames_follow_at_the_frame_rate_or_keep_their_times)
{
  static const struct {
    const gchar *line;
    GstClockTime period;
  } cases[] = {
    { "arraytestsrc shape=4x4 arrays=3 ! arraytovideo", 40 * GST_MSECOND },
    { "arraytestsrc shape=0x4x4 length=3 ! arraytovideo frame-rate=0.5",
        2 * GST_SECOND },
    { "videotestsrc num-buffers=3 ! video/x-raw,framerate=10/1 ! videotoarray "
      "! arraytovideo",
        100 * GST_MSECOND },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run =
        test_launch ("%s ! fakesink name=out", cases[i].line);

    fail_unless_equals_int (run->buffers->len, 3);
    fail_unless_equals_uint64 (
        GST_BUFFER_PTS (run->buffers->pdata[2]), 2 * cases[i].period);
    fail_unless_equals_uint64 (
        GST_BUFFER_DURATION (run->buffers->pdata[2]), cases[i].period);
  }
}
GST_END_TEST

static GstPadProbeReturn
fail_elsewhere (GstPad *pad, GstPadProbeInfo *probe, gpointer pipeline)
{
  GST_ELEMENT_ERROR (pipeline, RESOURCE, FAILED, ("elsewhere"), (NULL));
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (no_frame_follows_an_error)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("arraytestsrc shape=5x4x4 arrays=2 ! arraytovideo name=video "
                  "! fakesink name=out async=false");
  g_autoptr (GstElement) video =
      gst_bin_get_by_name (GST_BIN (pipeline), "video");

  gst_pad_add_probe (video->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      fail_elsewhere, pipeline, NULL);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  test_assert_mentions (run->error, "elsewhere");
  fail_unless_equals_int (run->buffers->len, 1);
}
GST_END_TEST

GST_START_TEST (what_cannot_be_shown_is_explained)
{
  static const gchar *const cases[][3] = {
    { "format=cf32", "", "arrayconvert part=" },
    { "shape=9", "", "f32 [d0=9], and a picture needs two axes" },
    { "shape=0x4", "", "unbounded axis must be the first" },
    { "shape=2x0x4x4", "", "unbounded axis must be the first" },
    { "", "plane=score", "plane=score is not in the stream" },
    { "", "color-range=1:1", "color-range=1:1 must be LOW:HIGH" },
    { "", "color-range=5", "color-range=5 must be LOW:HIGH" },
    { "", "color-range=0:nan", "color-range=0:nan must be LOW:HIGH" },
    { "", "color-range=0:1 color-scale=log", "above 0" },
    { "", "colormap=cyclic color-range=0:", "both ends" },
    { "", "colormap=cyclic color-scale=log", "no log scale" },
    { "", "! video/x-raw,width=5", "64 wide and 64 high" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][2],
        "arraytestsrc %s ! arraytovideo %s ! fakesink", cases[i][0],
        cases[i][1]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, values_are_spread_over_the_range, range_cases);
  tcase_add_test (cases, the_automatic_range_clips_one_percent_at_each_end);
  tcase_add_test (cases, no_data_has_its_colour_in_every_pixel_layout);
  tcase_add_test (cases, the_sequential_map_lightens_evenly);
  tcase_add_test (cases, the_diverging_map_is_lightest_at_zero);
  tcase_add_test (cases, the_cyclic_map_has_no_seam);
  tcase_add_test (cases, angles_shrink_to_their_mean_direction);
  tcase_add_test (cases, shrinking_leaves_no_data_out);
  tcase_add_loop_test (
      cases, frames_are_block_means_however_the_array_is_cut, 0, 48);
  tcase_add_test (cases, a_named_plane_is_shown_once_for_each_array);
  tcase_add_test (cases, a_lost_slab_is_no_data);
  tcase_add_test (cases, frames_follow_at_the_frame_rate_or_keep_their_times);
  tcase_add_test (cases, no_frame_follows_an_error);
  tcase_add_test (cases, what_cannot_be_shown_is_explained);
}

TEST_MAIN (add_cases)
