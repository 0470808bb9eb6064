/* The life of an element: back end, cancelling, draining and queries. */
#include <gst/app/gstappsrc.h>

#include "plugin/content/notes.h"
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define STREAM TEST_CAPS ("format=i16,axes=n,n=0")

/* Returns a playing pipeline whose element `copy` is in its endless call. */
static GstElement *
start_endless_call (const TestArray *array)
{
  GstElement *pipeline = test_parse (
      "appsrc name=in format=time caps=" STREAM
      " ! testcopy name=copy endless=true ! fakesink name=out async=false");
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "in");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_app_src_push_buffer (
      GST_APP_SRC (source), gst_buffer_ref (array->buffers->pdata[0]));
  test_copy_wait_until_busy (pipeline, "copy");
  return pipeline;
}

static void
assert_no_error (GstElement *pipeline)
{
  g_autoptr (GstMessage) error =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);

  fail_unless (error == NULL);
}

GST_START_TEST (stopping_ends_a_long_call)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 4, 4);
  g_autoptr (GstElement) pipeline = start_endless_call (array);

  gst_element_set_state (pipeline, GST_STATE_READY);
  assert_no_error (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  const TestCalls calls = test_copy_calls (pipeline, "copy");
  fail_unless (calls.cancelled == 1 && calls.drain == 0 && calls.release == 1);
}
GST_END_TEST

GST_START_TEST (a_flush_ends_a_long_call_and_work_goes_on)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 4, 4);
  g_autoptr (GstElement) pipeline = start_endless_call (array);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "in");

  gst_element_send_event (source, gst_event_new_flush_start ());
  gst_element_send_event (source, gst_event_new_flush_stop (TRUE));
  fail_unless_equals_int (test_copy_calls (pipeline, "copy").cancelled, 1);
  fail_unless_equals_int (test_copy_calls (pipeline, "copy").drain, 0);

  g_autoptr (TestRun) run = test_run_pipeline (pipeline, array->buffers);
  test_assert_array (run, array);
}
GST_END_TEST

GST_START_TEST (a_long_call_reports_its_progress)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 4, 4);
  g_autoptr (GstElement) pipeline = start_endless_call (array);
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), 60 * GST_SECOND, GST_MESSAGE_ELEMENT);
  gdouble fraction = 0;
  gdouble seconds_left = 0;

  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless (
      message != NULL && gst_message_has_name (message, "xcorr-progress"));
  gst_structure_get (gst_message_get_structure (message), "fraction",
      G_TYPE_DOUBLE, &fraction, "seconds-left", G_TYPE_DOUBLE, &seconds_left,
      NULL);
  fail_unless (fraction == 0.25);
  /* The first quarter took a second or more. */
  fail_unless (seconds_left >= 3);
}
GST_END_TEST

#define NARROW TEST_CAPS ("format=u8,axes=n,n=4")
#define WIDE TEST_CAPS ("format=u8,axes=n:k,n=4,k=5")
#define DESCRIBED_TWICE \
  "arraytestsrc shape=4 arrays=3 ! testcopy output=" NARROW \
  " later-output=" WIDE

GST_START_TEST (process_may_describe_the_output_again)
{
  g_autoptr (TestRun) run =
      test_launch (DESCRIBED_TWICE " ! fakesink name=out");

  fail_unless_equals_int (run->buffers->len, 3);
  for (guint i = 0; i < 3; i++)
    fail_unless_equals_int (
        gst_buffer_get_size (run->buffers->pdata[i]), i == 0 ? 4 : 20);
  fail_unless_equals_int (run->stream->info.n_axes, 2);
  fail_unless_equals_string (
      gst_xcorr_stream_get_note (run->stream, "described"), "again");
  test_launch_fails (
      "axes is", DESCRIBED_TWICE " ! " TEST_CAPS ("axes=n") " ! fakesink");
}
GST_END_TEST

static GstHarness *
new_copy (const gchar *property, guint value)
{
  GstElement *element = gst_element_factory_make ("testcopy", NULL);

  g_object_set (element, property, value, NULL);
  GstHarness *harness = gst_harness_new_with_element (element, "sink", "src");
  gst_object_unref (element);
  gst_harness_set_src_caps_str (harness, STREAM);
  return harness;
}

GST_START_TEST (latency_adds_to_that_upstream)
{
  GstHarness *harness = new_copy ("latency-ms", 30);

  gst_harness_set_upstream_latency (harness, 12 * GST_MSECOND);
  gst_harness_push (harness, gst_buffer_new_allocate (NULL, 8, NULL));
  fail_unless_equals_uint64 (
      gst_harness_query_latency (harness), 42 * GST_MSECOND);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (a_running_element_keeps_its_settings)
{
  GstHarness *harness = new_copy ("shift", 3);
  guint shift = 0;

  g_object_set (harness->element, "shift", 5, NULL);
  g_object_get (harness->element, "shift", &shift, NULL);
  fail_unless_equals_int (shift, 3);
  gst_harness_teardown (harness);
}
GST_END_TEST

#define ARRAY "arraytestsrc shape=4 "

static const struct {
  const gchar *line, *cause;
} strays[] = {
  { ARRAY "! ffttransposer rank=7",
      "rank=7 is out of range; it must be from 0 to 3" },
  { ARRAY "! correlator integration-rate=-2", "integration-rate=-2 " },
  { ARRAY "! arrayconvert scale=nan", "scale=nan is out of range" },
  { ARRAY "! arrayconvert device-id=-2", "device-id=-2 is out of range" },
  { ARRAY "slab-size=-1", "slab-size=-1 is out of range" },
  { ARRAY "! arraytovideo clip-percent=500", "clip-percent=500 is out" },
  { ARRAY "! paircount regions=-1", "regions=-1 " },
};

GST_START_TEST (a_number_out_of_range_keeps_the_element_from_starting)
{
  test_launch_fails (strays[__i__].cause, "%s ! fakesink", strays[__i__].line);
}
GST_END_TEST

GST_START_TEST (a_number_out_of_range_can_be_set_again)
{
  g_autoptr (GstElement) pipeline =
      test_parse (ARRAY "! ffttransposer name=f rank=1 ! fakesink");
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), "f");
  const GParamSpec *spec =
      g_object_class_find_property (G_OBJECT_GET_CLASS (element), "rank");

  fail_unless_equals_int (G_PARAM_SPEC_UINT (spec)->maximum, 3);
  g_object_set (element, "rank", 4, NULL);
  g_autoptr (TestRun) refused = test_run_pipeline (pipeline, NULL);
  test_assert_mentions (refused->error, "rank=4 is out of range");
  g_object_set (element, "rank", 1, NULL);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_unless (run->error == NULL, "%s", run->error);
}
GST_END_TEST

GST_START_TEST (work_goes_on_once_the_output_is_linked_again)
{
  GstHarness *harness = new_copy ("shift", 0);
  g_autoptr (GstPad) pad = gst_pad_get_peer (harness->sinkpad);

  gst_pad_unlink (pad, harness->sinkpad);
  fail_unless_equals_int (
      gst_harness_push (harness, gst_buffer_new_allocate (NULL, 8, NULL)),
      GST_FLOW_NOT_LINKED);
  gst_pad_link (pad, harness->sinkpad);
  g_autoptr (GstBuffer) output = gst_harness_push_and_pull (
      harness, gst_buffer_new_allocate (NULL, 8, NULL));
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (output), 4);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (a_new_stream_may_follow_the_end)
{
  GstHarness *harness = new_copy ("shift", 0);

  gst_harness_push (harness, gst_buffer_new_memdup ("before", 6));
  gst_buffer_unref (gst_harness_pull (harness));
  gst_harness_push_event (harness, gst_event_new_eos ());
  gst_harness_push_event (harness, gst_event_new_stream_start ("next"));
  gst_harness_set_src_caps_str (harness, STREAM);

  fail_unless_equals_int (
      gst_harness_push (harness, gst_buffer_new_memdup ("next", 4)),
      GST_FLOW_OK);
  g_autoptr (GstBuffer) output = gst_harness_pull (harness);
  gst_check_buffer_data (output, "next", 4);
  fail_unless_equals_uint64 (GST_BUFFER_OFFSET (output), 0);
  gst_harness_teardown (harness);
}
GST_END_TEST

static const struct {
  const gchar *before;
  const gchar *after;
  gint n_drains;
} endings[] = {
  { "identity", "identity", 1 },
  { "identity error-after=3", "identity", 0 },
  { "identity error-after=3 ! queue", "identity", 0 },
  { "identity", "identity error-after=3", 0 },
};

GST_START_TEST (only_a_good_end_drains)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 8, 1);
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in ! %s ! testcopy name=copy ! %s ! fakesink",
          endings[__i__].before, endings[__i__].after);

  test_array_feed (array, pipeline, "in");
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  const TestCalls calls = test_copy_calls (pipeline, "copy");
  fail_unless_equals_int (run->error == NULL, endings[__i__].n_drains);
  fail_unless_equals_int (calls.drain, endings[__i__].n_drains);
  fail_unless_equals_int (calls.release, calls.configure);
}
GST_END_TEST

/* A stop holds that lock while it waits for the source's thread. */
GST_START_TEST (a_source_streams_without_its_state_lock)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("arraytestsrc name=source shape=4x4 ! fakesink");
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");

  GST_STATE_LOCK (source);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  const GstStateChangeReturn result =
      gst_element_get_state (pipeline, NULL, NULL, 60 * GST_SECOND);
  GST_STATE_UNLOCK (source);

  gst_element_get_state (pipeline, NULL, NULL, 60 * GST_SECOND);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_int (result, GST_STATE_CHANGE_SUCCESS);
}
GST_END_TEST

GST_START_TEST (a_gpu_that_is_not_there_is_an_error)
{
  const gint n_devices = xc_device_count (NULL);

  test_launch_fails (n_devices == 0 ? "backend=cuda needs a GPU" : "device-id",
      "appsrc ! testcopy backend=cuda device-id=%d ! fakesink", n_devices);
}
GST_END_TEST

GST_START_TEST (auto_reports_its_choice)
{
  g_autoptr (GstElement) element = gst_element_factory_make ("testcopy", NULL);
  g_auto (GValue) active = G_VALUE_INIT;

  gst_util_set_object_arg (G_OBJECT (element), "backend", "auto");
  gst_element_set_state (element, GST_STATE_PAUSED);
  g_object_get_property (G_OBJECT (element), "active-backend", &active);
  gst_element_set_state (element, GST_STATE_NULL);

  g_autofree gchar *name = gst_value_serialize (&active);
  fail_unless_equals_string (name, xc_device_count (NULL) > 0 ? "cuda" : "cpu");
}
GST_END_TEST

GST_START_TEST (a_misspelt_default_is_an_error_unless_overridden)
{
  g_autofree gchar *backend = g_strdup (g_getenv ("XCORR_BACKEND"));

  g_setenv ("XCORR_BACKEND", "gpu", TRUE);
  g_autoptr (TestRun) plain = test_feed (STREAM, NULL, "testcopy ! fakesink");
  g_autoptr (TestRun) set =
      test_feed (STREAM, NULL, "testcopy backend=cpu ! fakesink");
  g_setenv ("XCORR_BACKEND", backend, TRUE);

  test_assert_mentions (plain->error, "XCORR_BACKEND is 'gpu'");
  fail_unless (set->error == NULL);
}
GST_END_TEST

/* On CUDA it passes through pinned memory in several pieces. */
GST_START_TEST (a_large_buffer_of_several_memories_arrives_whole)
{
  static const gsize cuts[] = { 0, 1001, 9 << 20, (26 << 20) + 6 };
  g_autoptr (TestArray) array = test_array_new (STREAM, cuts[3] / 2, cuts[3]);
  g_autoptr (GstBuffer) whole = array->buffers->pdata[0];
  GstBuffer *parts = gst_buffer_new ();

  for (gsize i = 0; i < 3; i++)
    gst_buffer_copy_into (
        parts, whole, GST_BUFFER_COPY_MEMORY, cuts[i], cuts[i + 1] - cuts[i]);
  array->buffers->pdata[0] = parts;

  g_autoptr (TestRun) run =
      test_feed (STREAM, array->buffers, "testcopy ! fakesink name=out");
  test_assert_array (run, array);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  tcase_add_test (cases, stopping_ends_a_long_call);
  tcase_add_test (cases, a_flush_ends_a_long_call_and_work_goes_on);
  tcase_add_test (cases, a_long_call_reports_its_progress);
  tcase_add_test (cases, process_may_describe_the_output_again);
  tcase_add_test (cases, latency_adds_to_that_upstream);
  tcase_add_test (cases, a_running_element_keeps_its_settings);
  TEST_ADD_FOR_EACH (
      cases, a_number_out_of_range_keeps_the_element_from_starting, strays);
  tcase_add_test (cases, a_number_out_of_range_can_be_set_again);
  tcase_add_test (cases, work_goes_on_once_the_output_is_linked_again);
  tcase_add_test (cases, a_new_stream_may_follow_the_end);
  TEST_ADD_FOR_EACH (cases, only_a_good_end_drains, endings);
  tcase_add_test (cases, a_source_streams_without_its_state_lock);
  tcase_add_test (cases, a_gpu_that_is_not_there_is_an_error);
  tcase_add_test (cases, a_large_buffer_of_several_memories_arrives_whole);
  tcase_add_test (cases, auto_reports_its_choice);
  tcase_add_test (cases, a_misspelt_default_is_an_error_unless_overridden);
}

TEST_MAIN (add_cases)
