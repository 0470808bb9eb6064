/* The contract when an allocation, a copy or a launch fails. */
#include "kernels/runtime/injection.h"
#include "tests/support/contract-private.h"
#include "tests/support/usage.h"

#define PATIENCE (60 * GST_SECOND)
/* Between these, where buffer after buffer takes the same steps, the strides
 * grow. */
#define FIRST_STEPS (test_is_thorough () ? 150 : 12)
#define LAST_STEPS (test_is_thorough () ? 50 : 2)

static GstElement *
build (const TestContract *row)
{
  g_autoptr (GstElement) element = test_parse ("%s", row->element);

  if (row->input == NULL)
    return test_parse ("%s ! fakesink", row->element);
  if (row->second_pad != NULL)
    return test_parse (
        "%s ! tee name=t ! %s name=tested ! fakesink async=false "
        "t. ! arrayconvert scale=-3 ! tested.%s",
        row->input, row->element, row->second_pad);
  return test_parse ("%s ! %s %s %s %s", row->input,
      row->from_arrays != NULL ? row->from_arrays : "", row->element,
      row->to_arrays != NULL ? row->to_arrays : "",
      element->numsrcpads > 0 ? "! fakesink" : "");
}

/* Returns: (transfer full): the first error's text, or NULL. */
static gchar *
run (const TestContract *row, gint64 failing_step, gint64 *n_steps)
{
  g_autoptr (GstElement) pipeline = build (row);
  g_autoptr (GError) error = NULL;

  xc_injection_arm (failing_step);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (pipeline), PATIENCE,
          GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  *n_steps = failing_step - xc_injection_steps_left ();
  const gboolean has_struck = *n_steps == failing_step;
  xc_injection_arm (0);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_bus_set_flushing (GST_ELEMENT_BUS (pipeline), TRUE);

  fail_unless (message != NULL, "step %" G_GINT64_FORMAT " hung", failing_step);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, NULL);
  fail_unless (has_struck == (error != NULL),
      "step %" G_GINT64_FORMAT " %s, and the run gave %s", failing_step,
      has_struck ? "failed" : "never came",
      error != NULL ? error->message : "no error");
  return error != NULL ? g_strdup (error->message) : NULL;
}

GST_START_TEST (a_failure_at_any_step_is_an_error_that_leaves_nothing)
{
  const TestContract *row = test_contract_begin (__i__);
  const XcCounters before = xc_device_counters ();
  guint n_failures = 0;
  gint64 n_steps, n_taken;

  g_free (run (row, G_MAXINT64, &n_steps));

  g_autofree gchar *files = test_list_files ();
  for (gint64 step = 1;; n_failures++) {
    g_autofree gchar *error = run (row, step, &n_taken);

    test_usage_assert_device_flat (&before);
    if (error == NULL)
      break;
    test_assert_files (files);
    if (strstr (error, "CUDA failed") == NULL) {
      test_assert_mentions (error, "MiB");
      test_assert_mentions (error, "To need less, ");
    }
    step += 1 +
        MAX (MIN ((step - FIRST_STEPS) / 3, n_steps - LAST_STEPS - step), 0);
  }
  fail_unless (n_failures > 0);
  if (test_is_thorough ())
    g_print ("row %d had %u failures in %" G_GINT64_FORMAT " steps\n", __i__,
        n_failures, n_steps);
}
GST_END_TEST

void
test_contract_add_failures (TCase *cases, gint index)
{
  TEST_ADD_FOR_ROW (
      cases, a_failure_at_any_step_is_an_error_that_leaves_nothing, index);
}
