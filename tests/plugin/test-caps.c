/* Caps, the info that they become, and their negotiation. */
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define SQUARE TEST_CAPS ("format=f32,axes=(string)d0:d1,d0=4,d1=4")
#define LINE(fields) TEST_CAPS ("format=u8,axes=n,n=4," fields)

static void
parse (const gchar *text, GstXcorrInfo *info)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (text);
  g_autoptr (GError) error = NULL;

  if (!gst_xcorr_info_from_caps (info, caps, &error))
    fail ("%s: %s", text, error->message);
}

static const gchar *const good_caps[] = {
  SQUARE,
  TEST_CAPS ("content=voltage,format=ci8,axes=ant:chan:time:pol,ant=3,chan=2,"
             "time=0,pol=2,frequency-hz=1.4e9,channel-width-hz=-0.1,"
             "epoch-s=(gint64)4000000000,feeds=R:L"),
  TEST_CAPS (
      "format=cf64,axes=(string)a:b,a=2,b=(gint64)5000000000,slab-axis=b,"
      "plane=score,merge=best,xyz=3,x-note=(string)t,x-gain=0.3,x-n=-7,"
      "planes=(string)\"w/f16/b:a/sum+uvw/f64/a:xyz+total/u64/\""),
  TEST_CAPS ("format=u8,axes=(string)t,t=1"),
};

GST_START_TEST (caps_survive_a_round_trip_through_text)
{
  g_autoptr (GstCaps) original = gst_caps_from_string (good_caps[__i__]);
  GstXcorrInfo info;
  GstXcorrInfo again;

  parse (good_caps[__i__], &info);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&info);
  fail_unless (gst_caps_is_subset (caps, original));

  g_autofree gchar *text = gst_caps_to_string (caps);
  parse (text, &again);
  fail_unless (gst_xcorr_info_is_equal (&info, &again));
  again.axes[0].size++;
  fail_if (gst_xcorr_info_is_equal (&info, &again));
}
GST_END_TEST

GST_START_TEST (planes_lie_at_aligned_offsets)
{
  GstXcorrLayout layout;
  GstXcorrInfo info;

  parse (TEST_CAPS ("format=ci16,axes=(string)a:b,a=7,b=100,slab-axis=b,xyz=3,"
                    "planes=(string)\"w/u8/b+uvw/f64/a:xyz\""),
      &info);
  fail_unless (gst_xcorr_info_layout (&info, 10, &layout));
  fail_unless_equals_uint64 (layout.sizes[0], 280);
  fail_unless_equals_uint64 (layout.offsets[1], 512);
  fail_unless_equals_uint64 (layout.offsets[2], 768);
  fail_unless_equals_uint64 (layout.size, 768 + 168);
  fail_unless_equals_uint64 (gst_xcorr_info_length_within (&info, 936), 18);
  fail_if (gst_xcorr_info_layout (&info, G_MAXUINT64 / 4, &layout));
}
GST_END_TEST

GST_START_TEST (a_number_is_read_whatever_its_spelling)
{
  GstXcorrInfo info;

  parse (TEST_CAPS ("format=u8,axes=n,n=4.0,frequency-hz=1000000,"
                    "channel-width-hz=5000000000"),
      &info);
  fail_unless_equals_uint64 (info.axes[0].size, 4);
  fail_unless (
      gst_xcorr_info_get_number (&info, GST_XCORR_FREQUENCY_HZ, 0) == 1e6);
  fail_unless (
      gst_xcorr_info_get_number (&info, GST_XCORR_CHANNEL_WIDTH_HZ, 0) == 5e9);
}
GST_END_TEST

static const struct {
  const gchar *caps;
  const gchar *cause;
} bad_caps[] = {
  { "video/x-raw", GST_XCORR_MEDIA_TYPE },
  { TEST_CAPS ("format=u8,axes=n,n=[1,4]"), "fixed" },
  { TEST_CAPS ("axes=n,n=4"), "'format'" },
  { TEST_CAPS ("format=float,axes=n,n=4"), "'float'" },
  { TEST_CAPS ("format=u8,axes=(string)a:b,a=4"), "b=SIZE" },
  { TEST_CAPS ("format=u8,axes=(string)a:a,a=4"), "two axes" },
  { TEST_CAPS ("format=u8,axes=(string)\"\""), "0 axes" },
  { TEST_CAPS ("format=u8,axes=a:b:c:d:e:g:h:i:j"), "9 axes" },
  { TEST_CAPS ("format=u8,axes=sign,sign=1"), "cannot name an axis" },
  { TEST_CAPS ("format=u8,axes=(string)a:b,a=4,b=0"), "'b' has size 0" },
  { TEST_CAPS ("format=u8,axes=n,n=4.5"), "whole number" },
  /* The parser makes flags and a boolean of two, and wraps the other two. */
  { TEST_CAPS ("format=u8,axes=d0:d1,d0=4,d1=4"), "axes=(string)d0:d1" },
  { TEST_CAPS ("format=u8,axes=t,t=4"), "(string)" },
  { TEST_CAPS ("format=u8,axes=n,n=4000000000"), "(gint64)" },
  { LINE ("frequency-hz=4000000000"), "decimal point" },
  { TEST_CAPS ("format=f64,axes=a:b:c,a=2147483647,b=2147483647,c=2147483647"),
      "too large" },
  { TEST_CAPS (
        "format=u8,axes=(string)a:b,a=(gint64)4294967296,b=(gint64)4294967296"),
      "too large" },
  { LINE ("frequncy-hz=1.0"), "'frequncy-hz'" },
  { LINE ("sample-period-s=0.0"), "above 0" },
  { LINE ("sample-period-s=(double)nan"), "above 0" },
  { LINE ("sign=2"), "1 or -1" },
  { LINE ("slab-axis=m"), "slab-axis=m" },
  { LINE ("merge=mean"), "'mean'" },
  { LINE ("planes=w"), "NAME/FORMAT/AXES" },
  { LINE ("planes=w/f32/m"), "m=SIZE" },
  { LINE ("planes=w/f32/n:n"), "twice" },
  { LINE ("planes=data/f32/n"), "two planes" },
  { LINE ("x-a=1,x-b=1,x-c=1,x-d=1,x-e=1,x-f=1,x-g=1,x-h=1,x-i=1"),
      "more than 8" },
};

GST_START_TEST (bad_caps_are_refused_with_their_cause)
{
  g_autoptr (GstCaps) caps = gst_caps_from_string (bad_caps[__i__].caps);
  g_autoptr (GError) error = NULL;
  GstXcorrInfo info;

  fail_if (gst_xcorr_info_from_caps (&info, caps, &error), "%s",
      bad_caps[__i__].caps);
  test_assert_mentions (error->message, bad_caps[__i__].cause);
}
GST_END_TEST

static const struct {
  const gchar *filter;
  const gchar *cause;
} lies[] = {
  { TEST_CAPS ("format=i32,d0=5,d1=4"),
      "format is f32, not i32; d0 is 4, not 5" },
  { TEST_CAPS ("axes=d0:d1"), "write (string) before it" },
  { TEST_CAPS ("d2=4"), "'d2'" },
  { TEST_CAPS ("planes=w/f32/d0"), "plane 'w'" },
  { TEST_CAPS ("slab-axis=d1"), "slab-axis is d0, not d1" },
};

GST_START_TEST (caps_that_lie_let_no_buffer_through)
{
  g_autoptr (TestArray) array = test_array_new (SQUARE, 4, 4);
  g_autoptr (TestRun) run = test_feed (SQUARE, array->buffers,
      "testcopy ! %s ! fakesink name=out", lies[__i__].filter);

  test_assert_mentions (run->error, lies[__i__].cause);
  fail_unless_equals_int (run->buffers->len, 0);
}
GST_END_TEST

static const gchar *const spellings[] = {
  TEST_CAPS ("d1=4,d0=4,axes=(string)d0:d1,format=f32"),
  TEST_CAPS ("format=(string)f32,d0=(int)4,axes=(string)d0:d1,d1=(int)4"),
  TEST_CAPS ("slab-axis=d0,d1=4,format=f32,d0=4,axes=(string)d0:d1"),
};

GST_START_TEST (equal_caps_link_however_they_are_written)
{
  g_autoptr (TestArray) array = test_array_new (SQUARE, 4, 3);

  for (gsize i = 0; i < G_N_ELEMENTS (spellings); i++) {
    g_autoptr (TestRun) run = test_feed (spellings[__i__], array->buffers,
        "testcopy ! %s ! testcopy ! fakesink name=out", spellings[i]);

    test_assert_array (run, array);
  }
}
GST_END_TEST

GST_START_TEST (a_caps_filter_adds_known_fields)
{
  g_autoptr (TestArray) array = test_array_new (SQUARE, 4, 2);
  g_autoptr (TestRun) run = test_feed (SQUARE, array->buffers,
      "testcopy ! %s ! testcopy ! fakesink name=out",
      TEST_CAPS ("frequency-hz=1.5e9,x-site=hat-creek"));
  const GstXcorrInfo *info = &run->stream->info;

  test_assert_array (run, array);
  fail_unless (
      gst_xcorr_info_get_number (info, GST_XCORR_FREQUENCY_HZ, 0) == 1.5e9);
  fail_unless_equals_string (
      gst_xcorr_info_get_text (info, "x-site", ""), "hat-creek");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  TEST_ADD_FOR_EACH (cases, caps_survive_a_round_trip_through_text, good_caps);
  tcase_add_test (cases, planes_lie_at_aligned_offsets);
  tcase_add_test (cases, a_number_is_read_whatever_its_spelling);
  TEST_ADD_FOR_EACH (cases, bad_caps_are_refused_with_their_cause, bad_caps);
  TEST_ADD_FOR_EACH (cases, caps_that_lie_let_no_buffer_through, lies);
  TEST_ADD_FOR_EACH (
      cases, equal_caps_link_however_they_are_written, spellings);
  tcase_add_test (cases, a_caps_filter_adds_known_fields);
}

TEST_MAIN (add_cases)
