/* An element with three inputs. */
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

/* With one index to a buffer, that is more than a queue holds. */
#define LENGTH 500
#define STREAM TEST_CAPS ("format=i16,axes=a:n,a=3,n=0,slab-axis=n")
#define ARRAY TEST_CAPS ("format=i16,axes=a:n,a=3,n=500,slab-axis=n")
#define ARRAY_IN_ROWS TEST_CAPS ("format=i16,axes=a:n,a=3,n=500")

#define JOIN(settings) "testjoin name=j " settings " ! fakesink name=out "
#define TWO_SOURCES "appsrc name=sink ! j.sink appsrc name=second ! j.second "
#define THREE_SOURCES TWO_SOURCES "appsrc name=reference ! j.reference"

static const gchar *const pad_names[] = { "sink", "second", "reference" };

/* An input that is NULL has no source. */
static GstElement *
build (const gchar *line, const TestArray *sink, const TestArray *second,
    const TestArray *reference)
{
  const TestArray *inputs[] = { sink, second, reference };
  GstElement *pipeline = test_parse ("%s", line);

  for (gsize i = 0; i < G_N_ELEMENTS (inputs); i++)
    if (inputs[i] != NULL)
      test_array_feed (inputs[i], pipeline, pad_names[i]);
  return pipeline;
}

static TestRun *
join (const gchar *line, const TestArray *sink, const TestArray *second,
    const TestArray *reference)
{
  g_autoptr (GstElement) pipeline = build (line, sink, second, reference);

  return test_run_pipeline (pipeline, NULL);
}

GST_START_TEST (inputs_in_step_are_cut_alike)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const gchar *caps = __i__ % 2 == 0 ? STREAM : ARRAY;
  g_autoptr (TestArray) a =
      test_array_new (caps, LENGTH, g_rand_int_range (random, 1, 60));
  g_autoptr (TestArray) b =
      test_array_new (caps, LENGTH, g_rand_int_range (random, 1, 60));
  g_autoptr (TestArray) c =
      test_array_new (caps, LENGTH, g_rand_int_range (random, 1, 600));
  g_autoptr (TestRun) run =
      join (JOIN ("whole-first=0") THREE_SOURCES, a, b, c);

  test_assert_plane (run, "sink", a->planes[0]);
  test_assert_plane (run, "second", b->planes[0]);
  test_assert_plane (run, "reference", c->planes[0]);
}
GST_END_TEST

GST_START_TEST (any_inputs_can_be_read_whole_first)
{
  static const guint masks[] = { 4, 6, 5, 7 };
  g_autofree gchar *line =
      g_strdup_printf (JOIN ("whole-first=%u") THREE_SOURCES, masks[__i__]);
  g_autoptr (TestArray) a = test_array_new (ARRAY, LENGTH, 70);
  g_autoptr (TestArray) b = test_array_new (ARRAY, LENGTH, 110);
  g_autoptr (TestArray) c = test_array_new (ARRAY_IN_ROWS, 3, 1);
  g_autoptr (TestRun) run = join (line, a, b, c);

  test_assert_plane (run, "sink", a->planes[0]);
  test_assert_plane (run, "second", b->planes[0]);
  test_assert_plane (run, "reference", c->planes[0]);
}
GST_END_TEST

GST_START_TEST (inputs_cut_along_different_axes_meet_as_whole_arrays)
{
  g_autoptr (TestArray) a = test_array_new (ARRAY, LENGTH, 70);
  g_autoptr (TestArray) b = test_array_new (ARRAY_IN_ROWS, 3, 2);
  g_autoptr (TestRun) run = join (JOIN ("") TWO_SOURCES, a, b, NULL);

  test_assert_plane (run, "sink", a->planes[0]);
  test_assert_plane (run, "second", b->planes[0]);
  fail_unless_equals_int (run->buffers->len, 1);
  fail_unless (gst_xcorr_info_find_plane (&run->stream->info, "reference") < 0);
}
GST_END_TEST

static const gchar *const tees[] = {
  "t. ! j.sink t. ! j.second t. ! j.reference",
  "t. ! j.reference t. ! j.second t. ! j.sink",
  "t. ! queue ! j.sink t. ! queue ! j.second t. ! queue ! j.reference",
  ("t. ! j.sink t. ! testcopy whole=true ! j.second t. ! queue ! testcopy ! "
   "j.reference"),
};

GST_START_TEST (one_tee_feeds_every_pad)
{
  g_autoptr (TestArray) array = test_array_new (ARRAY, LENGTH, 1);
  g_autoptr (TestRun) run = test_feed (
      ARRAY, array->buffers, "tee name=t " JOIN ("") "%s", tees[__i__]);

  for (gsize i = 0; i < G_N_ELEMENTS (pad_names); i++)
    test_assert_plane (run, pad_names[i], array->planes[0]);
}
GST_END_TEST

GST_START_TEST (a_required_pad_must_be_linked)
{
  g_autoptr (TestArray) a = test_array_new (STREAM, 8, 2);
  g_autoptr (TestRun) no_second =
      join (JOIN ("") "appsrc name=sink ! j.sink", a, NULL, NULL);
  g_autoptr (TestRun) no_sink =
      join (JOIN ("") "appsrc name=second ! j.second", NULL, a, NULL);

  test_assert_mentions (no_second->error, "'second' is not linked");
  test_assert_mentions (no_sink->error, "'sink' is not linked");
}
GST_END_TEST

GST_START_TEST (an_optional_pad_that_was_requested_must_be_linked)
{
  g_autoptr (TestArray) a = test_array_new (STREAM, 8, 2);
  g_autoptr (GstElement) pipeline = build (JOIN ("") TWO_SOURCES, a, a, NULL);
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), "j");
  g_autoptr (GstPad) pad =
      gst_element_request_pad_simple (element, "reference");
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);

  test_assert_mentions (run->error, "'reference' is not linked");
  gst_element_release_request_pad (element, pad);
  g_autoptr (TestRun) without = test_run_pipeline (pipeline, NULL);
  test_assert_plane (without, "second", a->planes[0]);
}
GST_END_TEST

static const struct {
  guint64 lengths[3];
  const gchar *cause;
} endings[] = {
  { { 8, 6, 3 }, "'sink' has more data, but the pad 'second' has ended" },
  { { 5, 8, 3 }, "'second' has more data, but the pad 'sink' has ended" },
  { { 8, 0, 3 }, "the pad 'second' has ended" },
  { { 8, 8, 0 }, "the pad 'reference' has ended" },
  { { 8, 8, 2 }, "after 2 of the 3" },
  { { 0, 0, 3 }, NULL },
  { { 0, 0, 0 }, NULL },
};

GST_START_TEST (inputs_must_end_together)
{
  const guint64 *lengths = endings[__i__].lengths;
  g_autoptr (TestArray) a = test_array_new (STREAM, lengths[0], 2);
  g_autoptr (TestArray) b = test_array_new (STREAM, lengths[1], 3);
  g_autoptr (TestArray) c = test_array_new (ARRAY_IN_ROWS, lengths[2], 1);
  g_autoptr (TestRun) run = join (JOIN ("") THREE_SOURCES, a, b, c);

  if (endings[__i__].cause != NULL)
    test_assert_mentions (run->error, endings[__i__].cause);
  else
    fail_unless (run->error == NULL && run->buffers->len == 0);
}
GST_END_TEST

GST_START_TEST (a_gap_in_one_input_is_an_error)
{
  g_autoptr (TestArray) a = test_array_new (STREAM, 8, 2);
  g_autoptr (TestArray) b = test_array_new (STREAM, 8, 2);

  g_ptr_array_remove_index (b->buffers, 1);
  g_autoptr (TestRun) run = join (JOIN ("") TWO_SOURCES, a, b, NULL);
  test_assert_mentions (run->error, "'sink' is at index 2 and 'second' at 4");
}
GST_END_TEST

GST_START_TEST (a_whole_first_input_is_one_array)
{
  g_autoptr (TestArray) a = test_array_new (STREAM, 8, 2);
  g_autoptr (TestArray) c = test_array_new (ARRAY_IN_ROWS, 3, 3);

  g_ptr_array_add (c->buffers, gst_buffer_ref (c->buffers->pdata[0]));
  g_autoptr (TestRun) run = join (JOIN ("") THREE_SOURCES, a, a, c);
  test_assert_mentions (run->error, "'reference' takes one array");
}
GST_END_TEST

/* No buffer is left then to take the bad flow back to a source. */
GST_START_TEST (a_refusal_after_the_last_input_is_still_an_error)
{
  g_autoptr (TestArray) a = test_array_new (ARRAY, LENGTH, 100);
  g_autoptr (TestRun) run =
      join ("testjoin name=j whole-first=7 ! tee " TWO_SOURCES, a, a, NULL);

  test_assert_mentions (run->error, "stream error");
}
GST_END_TEST

GST_START_TEST (a_restart_gives_the_same_again)
{
  g_autoptr (TestArray) a = test_array_new (STREAM, LENGTH, 70);
  g_autoptr (TestArray) b = test_array_new (STREAM, LENGTH, 110);
  g_autoptr (GstElement) pipeline = build (JOIN ("") THREE_SOURCES, a, b, NULL);

  for (guint i = 0; i < 3; i++) {
    g_autoptr (TestArray) c = test_array_new (ARRAY_IN_ROWS, 3, 2);

    test_array_feed (c, pipeline, "reference");
    g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
    test_assert_plane (run, "second", b->planes[0]);
    test_assert_plane (run, "reference", c->planes[0]);
  }
}
GST_END_TEST

static GstHarness *
attach (GstHarness *lead, const gchar *pad, const gchar *caps)
{
  GstHarness *harness = gst_harness_new_with_element (lead->element, pad, NULL);

  gst_harness_set_src_caps_str (harness, caps);
  return harness;
}

static void
push_first (GstHarness *harness, const TestArray *array)
{
  fail_unless_equals_int (
      gst_harness_push (harness, gst_buffer_ref (array->buffers->pdata[0])),
      GST_FLOW_OK);
}

GST_START_TEST (a_flush_drops_what_waits_and_keeps_the_reference)
{
  g_autoptr (TestArray) stale = test_array_new (STREAM, 6, 6);
  g_autoptr (TestArray) a = test_array_new (STREAM, 4, 4);
  g_autoptr (TestArray) b = test_array_new (STREAM, 4, 4);
  g_autoptr (TestArray) c = test_array_new (ARRAY_IN_ROWS, 3, 3);
  GstHarness *sink = gst_harness_new ("testjoin");
  GstHarness *second = attach (sink, "second", STREAM);
  GstHarness *reference = attach (sink, "reference", ARRAY_IN_ROWS);

  gst_harness_set_src_caps_str (sink, STREAM);
  push_first (reference, c);
  gst_harness_push_event (reference, gst_event_new_eos ());
  push_first (sink, stale);
  push_first (second, b);
  gst_buffer_unref (gst_harness_pull (sink));

  test_flush (sink->srcpad);
  test_flush (second->srcpad);
  push_first (sink, a);
  push_first (second, b);
  g_autoptr (GstBuffer) output = gst_harness_try_pull (sink);
  fail_unless (output != NULL);
  fail_unless (gst_buffer_memcmp (
                   output, 0, g_bytes_get_data (a->planes[0], NULL), 24) == 0);
  fail_unless (gst_buffer_memcmp (output, 3 * GST_XCORR_PLANE_ALIGNMENT,
                   g_bytes_get_data (c->planes[0], NULL),
                   g_bytes_get_size (c->planes[0])) == 0);

  gst_harness_teardown (reference);
  gst_harness_teardown (second);
  gst_harness_teardown (sink);
}
GST_END_TEST

GST_START_TEST (releasing_the_pad_that_all_wait_for_lets_work_go_on)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 4, 4);
  GstHarness *sink = gst_harness_new ("testjoin");
  GstHarness *second = attach (sink, "second", STREAM);
  GstHarness *reference = attach (sink, "reference", ARRAY_IN_ROWS);

  gst_harness_set_src_caps_str (sink, STREAM);
  push_first (sink, array);
  push_first (second, array);
  fail_unless_equals_int (gst_harness_buffers_received (sink), 0);
  gst_harness_teardown (reference);
  fail_unless_equals_int (gst_harness_buffers_received (sink), 1);

  gst_harness_teardown (second);
  gst_harness_teardown (sink);
}
GST_END_TEST

typedef struct {
  GstHarness *harness;
  const TestArray *array;
  gint n_pushed; /* atomic */
} Pusher;

static gpointer
push_until_refused (gpointer user_data)
{
  Pusher *pusher = user_data;
  GstFlowReturn flow = GST_FLOW_OK;

  for (guint i = 0; flow == GST_FLOW_OK && i < pusher->array->buffers->len;
       i++) {
    flow = gst_harness_push (
        pusher->harness, gst_buffer_ref (pusher->array->buffers->pdata[i]));
    g_atomic_int_add (&pusher->n_pushed, flow == GST_FLOW_OK);
  }
  return GINT_TO_POINTER (flow);
}

GST_START_TEST (an_input_that_runs_ahead_is_held_until_a_flush)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, LENGTH, 1);
  GstHarness *sink = gst_harness_new ("testjoin");
  GstHarness *second = attach (sink, "second", STREAM);
  Pusher pusher = { .harness = second, .array = array };

  gst_harness_set_src_caps_str (sink, STREAM);
  GThread *thread = g_thread_new ("pusher", push_until_refused, &pusher);
  for (guint i = 0; i < 3; i++) {
    gst_harness_push (sink, gst_buffer_ref (array->buffers->pdata[i]));
    gst_buffer_unref (gst_harness_pull (sink));
  }
  gst_harness_push_event (second, gst_event_new_flush_start ());
  fail_unless_equals_int (
      GPOINTER_TO_INT (g_thread_join (thread)), GST_FLOW_FLUSHING);
  fail_unless (pusher.n_pushed <= 4);

  gst_harness_teardown (second);
  gst_harness_teardown (sink);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  tcase_add_loop_test (cases, inputs_in_step_are_cut_alike, 0, 12);
  tcase_add_loop_test (cases, any_inputs_can_be_read_whole_first, 0, 4);
  tcase_add_test (cases, inputs_cut_along_different_axes_meet_as_whole_arrays);
  TEST_ADD_FOR_EACH (cases, one_tee_feeds_every_pad, tees);
  tcase_add_test (cases, a_required_pad_must_be_linked);
  tcase_add_test (cases, an_optional_pad_that_was_requested_must_be_linked);
  TEST_ADD_FOR_EACH (cases, inputs_must_end_together, endings);
  tcase_add_test (cases, a_gap_in_one_input_is_an_error);
  tcase_add_test (cases, a_whole_first_input_is_one_array);
  tcase_add_test (cases, a_refusal_after_the_last_input_is_still_an_error);
  tcase_add_test (cases, releasing_the_pad_that_all_wait_for_lets_work_go_on);
  tcase_add_test (cases, an_input_that_runs_ahead_is_held_until_a_flush);
  tcase_add_test (cases, a_restart_gives_the_same_again);
  tcase_add_test (cases, a_flush_drops_what_waits_and_keeps_the_reference);
}

TEST_MAIN (add_cases)
