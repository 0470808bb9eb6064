#include <gst/video/video.h>

#include "tests/support/array-lines.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"

/* Takes @frame. */
static TestRun *
feed_frame (const gchar *fields, GstBuffer *frame, const gchar *settings)
{
  g_autoptr (GPtrArray) frames =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autofree gchar *caps =
      g_strconcat ("video/x-raw,framerate=0/1,", fields, NULL);

  g_ptr_array_add (frames, frame);
  return test_feed (
      caps, frames, "videotoarray %s ! fakesink name=out", settings);
}

/* Each frame is 2 rows of 4 bytes. */
static const struct {
  const gchar *fields;
  const gchar *settings;
  const gchar *shape;
  const gchar *bytes;
} layouts[] = {
  /* clang-format off */
  { "format=GRAY8,width=3", "", "u8 [d0=2][d1=3]", "abcefg" },
  { "format=GRAY8,width=3", "gray=false", "u8 [d0=2][d1=3]", "abcefg" },
  { "format=GRAY16_LE,width=1", "", "u16 [d0=2][d1=1]", "abef" },
  { "format=GRAY16_BE,width=2", "", "u16 [d0=2][d1=2]", "badcfehg" },
  { "format=RGB,width=1", "gray=false", "u8 [d0=2][d1=1][d2=3]", "abcefg" },
  { "format=BGRx,width=1", "gray=false", "u8 [d0=2][d1=1][d2=3]", "cbagfe" },
  { "format=ARGB,width=1", "gray=false", "u8 [d0=2][d1=1][d2=4]", "bcdafghe" },
  { "format=RGBA,width=1", "", "u8 [d0=2][d1=1]", "bf" },
  { "format=YUY2,width=2,colorimetry=1:4:0:0", "", "u8 [d0=2][d1=2]", "aceg" },
  /* clang-format on */
};

GST_START_TEST (samples_arrive_unchanged_and_without_padding)
{
  g_autofree gchar *fields =
      g_strconcat ("height=2,", layouts[__i__].fields, NULL);
  g_autoptr (TestRun) run = feed_frame (
      fields, gst_buffer_new_memdup ("abcdefgh", 8), layouts[__i__].settings);

  test_assert_plane_is (run, layouts[__i__].shape);
  test_assert_holds (test_run_plane (run, "data"), layouts[__i__].bytes,
      strlen (layouts[__i__].bytes));
}
GST_END_TEST

static TestRun *
feed_with_meta (gsize offset, gint stride)
{
  GstBuffer *frame = gst_buffer_new_memdup ("0123456789abcdef", 16);
  gsize offsets[GST_VIDEO_MAX_PLANES] = { offset };
  gint strides[GST_VIDEO_MAX_PLANES] = { stride };

  gst_buffer_add_video_meta_full (
      frame, 0, GST_VIDEO_FORMAT_GRAY8, 2, 3, 1, offsets, strides);
  return feed_frame ("format=GRAY8,width=2,height=3", frame, "");
}

GST_START_TEST (a_video_meta_says_where_the_rows_are)
{
  g_autoptr (TestRun) run = feed_with_meta (4, 5);

  test_assert_holds (test_run_plane (run, "data"), "459aef", 6);
}
GST_END_TEST

GST_START_TEST (rows_beyond_the_buffer_are_an_error)
{
  g_autoptr (TestRun) with_meta = feed_with_meta (5, 5);
  g_autoptr (TestRun) without = feed_frame ("format=GRAY8,width=4,height=3",
      gst_buffer_new_memdup ("abcdefgh", 8), "");

  test_assert_mentions (
      with_meta->error, "16 bytes, laid out as its video meta");
  test_assert_mentions (without->error,
      "8 bytes does not hold a frame of GRAY8, 4 wide and 3 high, which has "
      "12");
}
GST_END_TEST

static void
assert_colour (const gchar *format, const gchar *settings,
    const gdouble *colour, guint n_channels)
{
  g_autoptr (TestRun) run =
      test_launch ("videotestsrc num-buffers=2 pattern=solid-color "
                   "foreground-color=0xffc86432 "
                   "! video/x-raw,format=%s,width=50,height=34 ! videotoarray "
                   "%s ! fakesink name=out",
          format, settings);
  g_autoptr (GBytes) samples = test_run_plane (run, "data");
  const XcFormat type = run->stream->info.planes[0].format;
  const guint count = 2 * 50 * 34 * n_channels;

  fail_unless_equals_int (run->buffers->len, 2);
  fail_unless_equals_uint64 (
      g_bytes_get_size (samples), count * xc_format_size (type));
  for (guint i = 0; i < count; i++) {
    const gdouble level =
        (gdouble) test_get_part (type, g_bytes_get_data (samples, NULL), i) /
        (type == XC_FORMAT_U16 ? 257 : 1);

    if (ABS (level - colour[i % n_channels]) > 3)
      fail ("sample %u of %s is %g, not %g", i, format, level,
          colour[i % n_channels]);
  }
}

GST_START_TEST (every_family_of_formats_gives_its_luma_or_its_colour)
{
  static const gchar *const formats[] = { "I420", "NV12", "UYVY", "Y444",
    "I420_10LE", "P010_10LE", "v210", "NV12_64Z32", "BGR", "GBR", "GBR_12BE" };
  const gdouble colour[] = { 200, 100, 50 };
  const gdouble luma = 0.299 * 200 + 0.587 * 100 + 0.114 * 50;

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    assert_colour (formats[i], "", &luma, 1);
    assert_colour (formats[i], "gray=false", colour, 3);
  }
}
GST_END_TEST

GST_START_TEST (an_array_survives_a_png_file)
{
  const gchar *source = "arraytestsrc format=u8 shape=37x61 slab-size=5";
  g_autoptr (GBytes) expected = test_output_of ("%s", source);

  test_run_free (
      test_launch ("%s ! arraytovideo colormap=gray color-range=0:256 ! "
                   "pngenc ! filesink location=a.png",
          source));
  g_autoptr (GBytes) actual = test_output_of (
      "filesrc location=a.png ! pngdec ! videotoarray ! arrayconvert");
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

GST_START_TEST (a_new_frame_size_starts_a_new_stream)
{
  g_autoptr (TestRun) run =
      test_launch ("concat name=c ! videotoarray ! fakesink name=out "
                   "videotestsrc num-buffers=1 ! "
                   "video/x-raw,format=GRAY8,width=8,height=6 ! c.sink_0 "
                   "videotestsrc num-buffers=1 ! "
                   "video/x-raw,format=RGB,width=5,height=3 ! c.sink_1");

  fail_unless_equals_int (run->buffers->len, 2);
  fail_unless_equals_uint64 (gst_buffer_get_size (run->buffers->pdata[0]), 48);
  test_assert_plane_is (run, "u8 [d0=3][d1=5]");
}
GST_END_TEST

GST_START_TEST (bytes_without_caps_are_explained)
{
  test_launch_fails ("a parser or a decoder",
      "fakesrc num-buffers=1 sizetype=fixed ! videotoarray ! fakesink");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, samples_arrive_unchanged_and_without_padding, layouts);
  tcase_add_test (cases, a_video_meta_says_where_the_rows_are);
  tcase_add_test (cases, rows_beyond_the_buffer_are_an_error);
  tcase_add_test (cases, every_family_of_formats_gives_its_luma_or_its_colour);
  tcase_add_test (cases, an_array_survives_a_png_file);
  tcase_add_test (cases, a_new_frame_size_starts_a_new_stream);
  tcase_add_test (cases, bytes_without_caps_are_explained);
}

TEST_MAIN (add_cases)
