/* Planes and the tag, through stock elements and through ours. */
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define FIRST_PLANE \
  "format=cf32,axes=row:chan:pol,row=3,chan=11,pol=2,slab-axis=chan"
#define THREE_PLANES \
  TEST_CAPS (FIRST_PLANE ",xyz=3,planes=gain/u8/chan+uvw/f64/row:xyz")
#define SAMPLES "format=i8,axes=time,time=0"
#define VALID_SAMPLES \
  TEST_CAPS (SAMPLES ",sample-period-s=1.0,planes=valid/u8/time")

static GstStructure *
new_metadata (void)
{
  return gst_structure_new_from_string (GST_XCORR_TAG_STRUCTURE
      ",table=(structure)\"array,x=(double)<0.1,-2e-300>;\",name=\"a, b\"");
}

static GstPadProbeReturn
send_tag (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();

  gst_structure_free (stream->metadata);
  stream->metadata = new_metadata ();
  gst_pad_push_event (pad, gst_xcorr_stream_tag_event (stream, NULL));
  return GST_PAD_PROBE_REMOVE;
}

static const gchar *const routes[] = {
  "testcopy",
  "testcopy whole=true",
  "testcopy ! queue ! testcopy",
  "testcopy ! tee name=t ! queue ! testcopy ! fakesink t. ! queue ! testcopy",
  "testcopy ! application/x-ndarray ! gdppay ! gdpdepay ! testcopy",
  "testcopy ! tee ! queue ! gdppay ! queue ! gdpdepay ! testcopy",
  "testcopy ! testcopy backend=cpu ! testcopy",
};

GST_START_TEST (three_planes_and_the_tag_arrive)
{
  g_autoptr (TestArray) array = test_array_new (THREE_PLANES, 11, 4);
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in ! %s ! fakesink name=out", routes[__i__]);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "in");
  g_autoptr (GstStructure) metadata = new_metadata ();

  gst_pad_add_probe (
      source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, send_tag, NULL, NULL);
  test_array_feed (array, pipeline, "in");
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  test_assert_array (run, array);
  fail_unless (gst_xcorr_info_is_equal (&run->stream->info, &array->info));
  fail_unless (gst_structure_is_equal (run->stream->metadata, metadata));
}
GST_END_TEST

/* The last slab is shorter, and lands in storage that held a longer one. */
GST_START_TEST (padding_is_zero_in_recycled_memory)
{
  g_autoptr (TestArray) array = test_array_new (THREE_PLANES, 11, 2);
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers,
      "testcopy ! fakesink name=out enable-last-sample=false");

  fail_unless_equals_int (run->buffers->len, array->buffers->len);
  for (guint i = 0; i < run->buffers->len; i++) {
    GstMapInfo sent;

    fail_unless (
        gst_buffer_map (array->buffers->pdata[i], &sent, GST_MAP_READ));
    gst_check_buffer_data (run->buffers->pdata[i], sent.data, sent.size);
    gst_buffer_unmap (array->buffers->pdata[i], &sent);
  }
}
GST_END_TEST

static const struct {
  const gchar *input;
  const gchar *output;
  const gchar *survivor;
} changes[] = {
  { THREE_PLANES, "format=u8,axes=row:chan,row=4,chan=11,slab-axis=chan",
      "gain" },
  { THREE_PLANES, "format=u8,axes=chan:pol,chan=11,pol=2", "gain" },
  { THREE_PLANES, "format=u8,axes=row:lag,row=3,lag=11,slab-axis=lag", "uvw" },
  { THREE_PLANES, FIRST_PLANE ",plane=gain", "uvw" },
  { VALID_SAMPLES, SAMPLES ",sample-period-s=1.0", "valid" },
  { VALID_SAMPLES, SAMPLES ",sample-period-s=2.0", NULL },
};

GST_START_TEST (only_planes_that_an_element_leaves_alone_pass)
{
  const gchar *survivor = changes[__i__].survivor;
  g_autoptr (TestArray) array = test_array_new (changes[__i__].input, 11, 4);
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers,
      "testcopy output=\"" TEST_CAPS ("%s") "\" ! fakesink name=out",
      changes[__i__].output);

  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_int (run->stream->info.n_planes, survivor != NULL ? 2 : 1);
  if (survivor != NULL)
    test_assert_plane (run, survivor,
        array->planes[gst_xcorr_info_find_plane (&array->info, survivor)]);
}
GST_END_TEST

GST_START_TEST (a_plane_is_never_passed_on_half_written)
{
  g_autoptr (TestArray) array = test_array_new (VALID_SAMPLES, 8, 4);
  g_autoptr (TestRun) run = test_feed (
      array->caps, array->buffers, "testcopy shift=1 ! fakesink name=out");

  test_assert_mentions (run->error, "'valid' cannot be passed on");
  fail_unless_equals_int (run->buffers->len, 0);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  TEST_ADD_FOR_EACH (cases, three_planes_and_the_tag_arrive, routes);
  tcase_add_test (cases, padding_is_zero_in_recycled_memory);
  TEST_ADD_FOR_EACH (
      cases, only_planes_that_an_element_leaves_alone_pass, changes);
  tcase_add_test (cases, a_plane_is_never_passed_on_half_written);
}

TEST_MAIN (add_cases)
