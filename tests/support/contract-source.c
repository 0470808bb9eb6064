/* The contract of sources. */
#include <glib/gstdio.h>

#include "tests/support/contract-private.h"

static GBytes *
digest_with (const TestContract *row, const gchar *settings)
{
  g_autoptr (TestRun) run =
      test_launch ("%s %s ! fakesink name=out", row->element, settings);

  return test_contract_digest (run);
}

static void
assert_same_with (const TestContract *row, const gchar *settings)
{
  g_autoptr (GBytes) expected = digest_with (row, "");
  g_autoptr (GBytes) actual = digest_with (row, settings);

  test_assert_same_bytes (actual, expected);
}

GST_START_TEST (a_source_gives_the_same_in_slabs_of_any_size)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) run =
      test_launch ("%s slab-size=3 ! fakesink name=out", row->element);

  for (guint i = 0; i < run->buffers->len; i++)
    fail_unless (GST_BUFFER_OFFSET_END (run->buffers->pdata[i]) <=
        GST_BUFFER_OFFSET (run->buffers->pdata[i]) + 3);
  assert_same_with (row, "slab-size=1");
  assert_same_with (row, "slab-size=7");
}
GST_END_TEST

GST_START_TEST (a_source_gives_the_same_on_both_back_ends)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (TestRun) on_cuda =
      test_launch ("%s ! fakesink name=out", row->element);
  g_autoptr (TestRun) on_cpu =
      test_launch ("%s backend=cpu ! fakesink name=out", row->element);

  test_contract_compare_back_ends (row, on_cuda, on_cpu);
}
GST_END_TEST

GST_START_TEST (a_source_starts_afresh_after_a_stop_half_way)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (GBytes) expected = digest_with (row, "");
  g_autoptr (GstElement) pipeline =
      test_parse ("%s slab-size=2 ! fakesink name=out", row->element);

  /* The sink holds the first slab until it plays. */
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  fail_unless_equals_int (
      gst_element_get_state (pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
      GST_STATE_CHANGE_SUCCESS);
  gst_element_set_state (pipeline, GST_STATE_READY);
  for (guint i = 0; i < 2; i++) {
    g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
    g_autoptr (GBytes) actual = test_contract_digest (run);

    test_assert_same_bytes (actual, expected);
  }
}
GST_END_TEST

typedef struct {
  gint64 n_sent;
  gint64 duration;
  guint n_wrong;
} Progress;

static GstPadProbeReturn
follow_position (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  Progress *progress = user_data;
  gint64 position = -1;

  progress->n_sent += (gint64) (GST_BUFFER_OFFSET_END (probe->data) -
      GST_BUFFER_OFFSET (probe->data));
  gst_pad_query_position (pad, GST_FORMAT_DEFAULT, &position);
  gst_pad_query_duration (pad, GST_FORMAT_DEFAULT, &progress->duration);
  progress->n_wrong += position != progress->n_sent;
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (a_source_knows_its_position_and_duration)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (GstElement) pipeline =
      test_parse ("%s name=source slab-size=5 ! fakesink", row->element);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");
  Progress progress = { 0 };

  gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      follow_position, &progress, NULL);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_unless (run->error == NULL && progress.n_sent > 0);
  fail_unless_equals_int (progress.n_wrong, 0);
  fail_unless_equals_int64 (progress.duration, progress.n_sent);
}
GST_END_TEST

static void
note_percent (GstBus *bus, GstMessage *message, gpointer percent)
{
  if (gst_message_has_name (message, "progress"))
    gst_structure_get_int (
        gst_message_get_structure (message), "percent", percent);
}

GST_START_TEST (progressreport_reaches_the_end)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autoptr (GstElement) pipeline =
      test_parse ("%s ! progressreport silent=true format=percent ! fakesink",
          row->element);
  gint percent = -1;

  gst_bus_enable_sync_message_emission (GST_ELEMENT_BUS (pipeline));
  g_signal_connect (GST_ELEMENT_BUS (pipeline), "sync-message::element",
      G_CALLBACK (note_percent), &percent);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_unless (run->error == NULL);
  fail_unless_equals_int (percent, 100);
}
GST_END_TEST

GST_START_TEST (a_missing_or_empty_file_is_named_in_the_error)
{
  const TestContract *row = test_contract_begin (__i__);
  g_autofree gchar *location = test_contract_location (row);

  test_write_file (location, "", 0);
  test_launch_fails (location, "%s ! fakesink", row->element);
  fail_unless (g_unlink (location) == 0);
  test_launch_fails (location, "%s ! fakesink", row->element);
}
GST_END_TEST

void
test_contract_add_source (TCase *cases, gint index, GstElement *element)
{
  GObjectClass *klass = G_OBJECT_GET_CLASS (element);

  TEST_ADD_FOR_ROW (cases, a_source_gives_the_same_in_slabs_of_any_size, index);
  TEST_ADD_FOR_ROW (cases, a_source_starts_afresh_after_a_stop_half_way, index);
  TEST_ADD_FOR_ROW (cases, a_source_knows_its_position_and_duration, index);
  TEST_ADD_FOR_ROW (cases, progressreport_reaches_the_end, index);
  if (g_object_class_find_property (klass, "location") != NULL)
    TEST_ADD_FOR_ROW (
        cases, a_missing_or_empty_file_is_named_in_the_error, index);
  if (g_object_class_find_property (klass, "backend") != NULL &&
      test_backend () == XC_BACKEND_CUDA)
    TEST_ADD_FOR_ROW (cases, a_source_gives_the_same_on_both_back_ends, index);
}
