/* A file sink replaces its target only after a good run. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define STREAM TEST_CAPS ("format=u8,axes=n,n=0")

/* Writes three slabs to @location, and checks that they are in @file. */
static void
assert_written (const gchar *location, const gchar *file)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 30, 10);
  g_autoptr (TestRun) run = test_feed (
      STREAM, array->buffers, "testcopy ! testsink location=%s", location);

  fail_if (run->error != NULL, "%s", run->error);
  test_assert_file (file, array->planes[0]);
}

GST_START_TEST (a_good_run_replaces_the_target_and_keeps_its_mode)
{
  GStatBuf status;

  test_write_file ("out", TEST_OLD, -1);
  g_chmod ("out", 0640);
  assert_written ("out", "out");
  test_assert_files ("out");
  fail_unless (g_stat ("out", &status) == 0 && (status.st_mode & 0777) == 0640);
}
GST_END_TEST

GST_START_TEST (the_longest_name_can_be_written)
{
  g_autofree gchar *name = g_strnfill (255, 'n');

  assert_written (name, name);
}
GST_END_TEST

GST_START_TEST (links_are_followed_even_to_a_new_file)
{
  fail_unless (g_mkdir ("store", 0755) == 0 &&
      symlink ("store/link", "out") == 0 &&
      symlink ("file", "store/link") == 0);
  assert_written ("out", "store/file");
  assert_written ("out", "store/file");
  fail_unless (g_file_test ("out", G_FILE_TEST_IS_SYMLINK));
  fail_unless (g_file_test ("store/link", G_FILE_TEST_IS_SYMLINK));
}
GST_END_TEST

GST_START_TEST (a_pipe_is_written_in_place)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 30, 10);
  guint8 received[31];

  fail_unless (mkfifo ("out", 0600) == 0);
  const gint reader = open ("out", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  g_autoptr (TestRun) run =
      test_feed (STREAM, array->buffers, "testsink location=out");
  const gssize size = read (reader, received, sizeof received);
  close (reader);

  fail_unless (run->error == NULL && size == 30);
  fail_unless (
      memcmp (received, g_bytes_get_data (array->planes[0], NULL), 30) == 0);
  test_assert_files ("out");
}
GST_END_TEST

GST_START_TEST (a_bad_target_is_an_error_before_any_data)
{
  fail_unless (g_mkdir ("folder", 0755) == 0 && symlink ("loop", "loop") == 0);
  test_launch_fails ("location=PATH", "appsrc ! testsink");
  test_launch_fails (
      "cannot write folder", "appsrc ! testsink location=folder");
  test_launch_fails (
      "cannot write no/out", "appsrc ! testsink location=no/out");
  test_launch_fails ("cannot write loop", "appsrc ! testsink location=loop");
  test_assert_files ("folder loop");
}
GST_END_TEST

static const gchar *const failures[] = {
  "identity error-after=3 ! testsink location=out",
  "identity error-after=3 ! queue ! testcopy ! queue ! testsink location=out",
  "tee name=t ! testsink location=out t. ! identity error-after=3 ! fakesink "
  "async=false",
  "tee name=t ! testsink location=out t. ! testcopy ! " TEST_CAPS (
      "format=f32") " ! fakesink async=false",
};

GST_START_TEST (an_error_anywhere_leaves_the_target_and_nothing_else)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 30, 5);

  test_write_file ("out", TEST_OLD, -1);
  g_autoptr (TestRun) run =
      test_feed (STREAM, array->buffers, "%s", failures[__i__]);
  fail_unless (run->error != NULL);
  test_assert_old ("out");
  test_assert_files ("out");
}
GST_END_TEST

GST_START_TEST (an_array_that_ends_early_is_not_published)
{
  g_autoptr (TestArray) array =
      test_array_new (TEST_CAPS ("format=u8,axes=n,n=9"), 8, 4);
  g_autoptr (TestRun) run =
      test_feed (array->caps, array->buffers, "testsink location=out");

  test_assert_mentions (run->error, "after 8 of the 9");
  test_assert_files ("");
}
GST_END_TEST

static GstHarness *
start_writing (void)
{
  GstHarness *harness = gst_harness_new_parse ("testsink location=out");

  gst_harness_set_src_caps_str (harness, STREAM);
  gst_harness_push (harness, gst_buffer_new_memdup ("first", 5));
  return harness;
}

GST_START_TEST (stopping_before_the_end_leaves_nothing)
{
  GstHarness *harness = start_writing ();
  g_autofree gchar *names = test_list_files ();

  test_assert_mentions (names, ".partial");
  gst_harness_teardown (harness);
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (only_leftovers_of_processes_known_dead_are_removed)
{
  GstHarness *harness = start_writing ();
  g_autofree gchar *live = test_list_files ();
  const gint realm_end = (gint) strcspn (live, "-");
  /* No process has such a number. */
  g_autofree gchar *dead =
      g_strdup_printf ("%.*s-99999999-abcdef.partial", realm_end, live);
  g_autofree gchar *foreign =
      g_strdup_printf ("%.*s0-99999999-abcdef.partial", realm_end, live);
  g_autofree gchar *expected = g_strdup_printf ("%s %s own", live, foreign);

  test_write_file (dead, TEST_OLD, -1);
  test_write_file (foreign, TEST_OLD, -1);
  assert_written ("own", "own");
  test_assert_files (expected);
  gst_harness_teardown (harness);
}
GST_END_TEST

GST_START_TEST (a_flush_starts_the_file_again)
{
  GstHarness *harness = start_writing ();
  g_autoptr (GBytes) expected = g_bytes_new_static ("second", 6);

  test_flush (harness->srcpad);
  gst_harness_push (harness, gst_buffer_new_wrapped_bytes (expected));
  gst_harness_push_event (harness, gst_event_new_eos ());
  gst_harness_teardown (harness);
  test_assert_file ("out", expected);
  test_assert_files ("out");
}
GST_END_TEST

GST_START_TEST (a_failed_series_keeps_new_files_and_replaces_none)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 50, 10);
  g_autoptr (GBytes) second = g_bytes_new_from_bytes (array->planes[0], 10, 10);

  test_write_file ("out.1", TEST_OLD, -1);
  g_autoptr (TestRun) failed = test_feed (STREAM, array->buffers,
      "identity error-after=4 ! testsink series=true location=out");
  fail_unless (failed->error != NULL);
  test_assert_files ("out.0 out.1 out.2");
  test_assert_old ("out.1");

  g_autoptr (TestRun) good =
      test_feed (STREAM, array->buffers, "testsink series=true location=out");
  fail_unless (good->error == NULL);
  test_assert_files ("out.0 out.1 out.2 out.3 out.4");
  test_assert_file ("out.1", second);
}
GST_END_TEST

GST_START_TEST (an_earlier_failure_does_not_spoil_the_next_run)
{
  g_autoptr (TestArray) array = test_array_new (STREAM, 30, 10);
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in ! identity name=fault error-after=2 ! "
                  "testcopy ! testsink location=out");
  g_autoptr (GstElement) fault =
      gst_bin_get_by_name (GST_BIN (pipeline), "fault");

  test_array_feed (array, pipeline, "in");
  g_autoptr (TestRun) failed = test_run_pipeline (pipeline, NULL);
  fail_unless (failed->error != NULL);

  g_object_set (fault, "error-after", -1, NULL);
  g_autoptr (TestRun) good = test_run_pipeline (pipeline, NULL);
  fail_if (good->error != NULL, "%s", good->error);
  test_assert_file ("out", array->planes[0]);
}
GST_END_TEST

/* The first branch has ended by the time the second one fails. */
GST_START_TEST (an_error_in_another_branch_leaves_the_target)
{
  test_write_file ("out", TEST_OLD, -1);
  test_launch_fails ("partial=error",
      "arraytestsrc format=ci8 shape=2x2x8x2 ! tee name=t "
      "t. ! arraysink file-type=raw location=out "
      "t. ! correlator integration-rate=2 partial=error ! fakesink "
      "async=false");
  test_assert_old ("out");
  test_assert_files ("out");
}
GST_END_TEST

GST_START_TEST (the_files_of_all_branches_are_there_at_the_pipelines_end)
{
  g_autoptr (GstElement) pipeline = test_parse (
      "arraytestsrc ! tee name=t t. ! queue ! arraysink location=a.npy "
      "t. ! queue ! arraysink location=b.npy");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_autoptr (GstMessage) end =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (pipeline),
          GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  g_autofree gchar *files = test_list_files ();
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless_equals_int (GST_MESSAGE_TYPE (end), GST_MESSAGE_EOS);
  fail_unless_equals_string (files, "a.npy b.npy");
}
GST_END_TEST

GST_START_TEST (stopping_early_warns_that_nothing_was_kept)
{
  GstHarness *harness = gst_harness_new_parse ("testsink location=out");
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (harness->element, bus);
  gst_harness_set_src_caps_str (harness, STREAM);
  /* During a long count, no data has come yet. */
  if (__i__ == 0)
    gst_harness_push (harness, gst_buffer_new_memdup ("data", 4));
  gst_element_set_state (harness->element, GST_STATE_READY);

  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (bus, GST_MESSAGE_WARNING);
  g_autoptr (GError) warning = NULL;
  gst_bus_set_flushing (bus, TRUE);
  gst_element_set_state (harness->element, GST_STATE_PLAYING);
  fail_unless (message != NULL);
  gst_message_parse_warning (message, &warning, NULL);
  test_assert_mentions (warning->message, "out was not completed");
  test_assert_files ("");
  gst_harness_teardown (harness);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, an_error_in_another_branch_leaves_the_target);
  tcase_add_test (
      cases, the_files_of_all_branches_are_there_at_the_pipelines_end);
  tcase_add_loop_test (cases, stopping_early_warns_that_nothing_was_kept, 0, 2);
  test_register_elements ();
  tcase_add_test (cases, a_good_run_replaces_the_target_and_keeps_its_mode);
  tcase_add_test (cases, the_longest_name_can_be_written);
  tcase_add_test (cases, links_are_followed_even_to_a_new_file);
  tcase_add_test (cases, a_pipe_is_written_in_place);
  tcase_add_test (cases, a_bad_target_is_an_error_before_any_data);
  TEST_ADD_FOR_EACH (
      cases, an_error_anywhere_leaves_the_target_and_nothing_else, failures);
  tcase_add_test (cases, an_array_that_ends_early_is_not_published);
  tcase_add_test (cases, stopping_before_the_end_leaves_nothing);
  tcase_add_test (cases, only_leftovers_of_processes_known_dead_are_removed);
  tcase_add_test (cases, a_flush_starts_the_file_again);
  tcase_add_test (cases, a_failed_series_keeps_new_files_and_replaces_none);
  tcase_add_test (cases, an_earlier_failure_does_not_spoil_the_next_run);
}

TEST_MAIN (add_cases)
