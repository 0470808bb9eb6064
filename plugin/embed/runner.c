#include "gst/xcorr/runner.h"

#include "gst/xcorr/error.h"
#include "plugin/embed/collector.h"
#include "plugin/embed/feed.h"
#include "plugin/embed/launch-line.h"
#include "plugin/memory/memory.h"

/* One that the application works on, and one that is ready for it. */
#define RESULTS_AHEAD 2

typedef struct {
  const gchar *output; /* the collector's */
  GstSample *sample;
} Result;

struct GstXcorrRunner {
  GstElement *pipeline;
  GstBus *bus;
  GPtrArray *feeds;

  GMutex lock; /* for all that follows */
  GCond changed;
  GQueue results;
  GQueue warnings;
  GError *error;
  gboolean
      is_finished; /* no call of the application's runs the line any more */
  gboolean has_ended;
};

static void
free_result (gpointer result)
{
  gst_sample_unref (((Result *) result)->sample);
  g_free (result);
}

/* Takes @error. Only the first one counts. */
static void
fail (GstXcorrRunner *runner, GError *error)
{
  g_mutex_lock (&runner->lock);
  if (runner->error == NULL)
    runner->error = g_steal_pointer (&error);
  g_cond_broadcast (&runner->changed);
  g_mutex_unlock (&runner->lock);
  g_clear_error (&error);
}

static gboolean
has_failed (GstXcorrRunner *runner)
{
  g_mutex_lock (&runner->lock);
  const gboolean has_error = runner->error != NULL;
  g_mutex_unlock (&runner->lock);
  return has_error;
}

static gboolean
check (GstXcorrRunner *runner, GError **error)
{
  /* on_message() has seen them all, and nobody else takes them off the bus. */
  for (GstMessage *message; (message = gst_bus_pop (runner->bus)) != NULL;)
    gst_message_unref (message);

  g_mutex_lock (&runner->lock);
  const gboolean is_well = runner->error == NULL;
  if (!is_well)
    g_propagate_error (error, g_error_copy (runner->error));
  g_mutex_unlock (&runner->lock);
  return is_well;
}

static gboolean
take_result (const gchar *output, GstSample *sample, gpointer user_data)
{
  GstXcorrRunner *runner = user_data;
  const Result result = { output, sample };

  g_mutex_lock (&runner->lock);
  g_queue_push_tail (&runner->results, g_memdup2 (&result, sizeof result));
  g_cond_broadcast (&runner->changed);
  while (runner->is_finished && runner->error == NULL &&
      runner->results.length >= RESULTS_AHEAD)
    g_cond_wait (&runner->changed, &runner->lock);
  const gboolean wants_more = runner->error == NULL;
  g_mutex_unlock (&runner->lock);
  return wants_more;
}

static GError *
read_complaint (GstMessage *message)
{
  g_autofree gchar *details = NULL;
  GError *error = NULL;

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, &error, &details);
  else
    gst_message_parse_warning (message, &error, &details);
  g_prefix_error (&error, "%s: ", GST_MESSAGE_SRC_NAME (message));
  return error;
}

static void
on_message (GstBus *bus, GstMessage *message, gpointer user_data)
{
  GstXcorrRunner *runner = user_data;
  const GstMessageType type = GST_MESSAGE_TYPE (message);

  if (type == GST_MESSAGE_ERROR)
    fail (runner, read_complaint (message));
  if (type != GST_MESSAGE_WARNING && type != GST_MESSAGE_EOS)
    return;

  g_autoptr (GError) warning =
      type == GST_MESSAGE_WARNING ? read_complaint (message) : NULL;
  g_mutex_lock (&runner->lock);
  if (warning != NULL)
    g_queue_push_tail (&runner->warnings, g_strdup (warning->message));
  else
    runner->has_ended = TRUE;
  g_cond_broadcast (&runner->changed);
  g_mutex_unlock (&runner->lock);
}

static gboolean
add_feeds (GstXcorrRunner *runner, const gchar *const *names, GError **error)
{
  const guint32 origin = gst_util_seqnum_next ();
  g_autoptr (GPtrArray) pads =
      xcorr_launch_line_find_inputs (runner->pipeline, names, error);

  for (guint i = 0; pads != NULL && i < pads->len; i++) {
    XcorrFeed *feed = xcorr_feed_new (pads->pdata[i], origin, error);

    if (feed == NULL)
      return FALSE;
    g_ptr_array_add (runner->feeds, feed);
  }
  return pads != NULL;
}

static gboolean
add_collectors (
    GstXcorrRunner *runner, gboolean joins_unbounded, GError **error)
{
  g_autoptr (GPtrArray) pads =
      xcorr_launch_line_list_outputs (runner->pipeline);

  for (guint i = 0; i < pads->len; i++) {
    GstPad *pad = pads->pdata[i];
    const gchar *name = GST_ELEMENT_NAME (GST_PAD_PARENT (pad));
    GstElement *collector =
        xcorr_collector_new (name, joins_unbounded, take_result, runner);

    if (!gst_bin_add (GST_BIN (runner->pipeline), collector) ||
        gst_pad_link (pad, collector->sinkpads->data) != GST_PAD_LINK_OK)
      return GST_XCORR_BAD_SETTINGS (error,
          "a branch of the line ends with %s, which gives no arrays; add a "
          "sink or videotoarray",
          name);
  }
  return GST_OBJECT_FLAG_IS_SET (runner->pipeline, GST_ELEMENT_FLAG_SINK) ||
      GST_XCORR_BAD_SETTINGS (
          error, "the line has neither a sink nor an unlinked source pad");
}

static gboolean
start (GstXcorrRunner *runner, GError **error)
{
  /* After the handlers that give files their names, which may yet fail. */
  gst_bus_enable_sync_message_emission (runner->bus);
  g_signal_connect_after (
      runner->bus, "sync-message", G_CALLBACK (on_message), runner);

  if (gst_element_set_state (runner->pipeline, GST_STATE_PLAYING) ==
      GST_STATE_CHANGE_FAILURE)
    fail (runner,
        g_error_new (GST_CORE_ERROR, GST_CORE_ERROR_STATE_CHANGE,
            "the line did not start, and gave no reason"));
  if (!check (runner, error))
    return FALSE;
  for (guint i = 0; i < runner->feeds->len; i++)
    xcorr_feed_start (runner->feeds->pdata[i]);
  return TRUE;
}

GstXcorrRunner *
gst_xcorr_runner_new (const gchar *line, const gchar *const *inputs,
    gint device, GstXcorrRunnerFlags flags, GError **error)
{
  g_return_val_if_fail (line != NULL && inputs != NULL, NULL);

  GstElement *pipeline = xcorr_launch_line_parse (line, error);
  if (pipeline == NULL)
    return NULL;

  g_autoptr (GstXcorrRunner) runner = g_new0 (GstXcorrRunner, 1);
  g_mutex_init (&runner->lock);
  g_cond_init (&runner->changed);
  runner->pipeline = pipeline;
  runner->bus = gst_element_get_bus (pipeline);
  runner->feeds =
      g_ptr_array_new_with_free_func ((GDestroyNotify) xcorr_feed_free);
  runner->is_finished = inputs[0] == NULL;
  gst_xcorr_pipeline_set_device (pipeline, device);
  return add_feeds (runner, inputs, error) &&
          add_collectors (
              runner, (flags & GST_XCORR_RUNNER_JOIN_UNBOUNDED) != 0, error) &&
          start (runner, error)
      ? g_steal_pointer (&runner)
      : NULL;
}

static void
push_one (GstXcorrRunner *runner, guint input, GstSample *sample)
{
  XcorrFeed *feed = runner->feeds->pdata[input];

  if (xcorr_feed_has_ended (feed) || gst_sample_get_buffer (sample) == NULL ||
      gst_sample_get_caps (sample) == NULL) {
    fail (runner,
        g_error_new (GST_XCORR_ERROR, GST_XCORR_ERROR_SETTINGS, "input %u %s",
            input,
            xcorr_feed_has_ended (feed) ? "has ended"
                                        : "lacks a buffer or its caps"));
    return;
  }

  /* An element that wants no more has ended the stream itself. */
  const GstFlowReturn flow = xcorr_feed_push (feed, sample);
  if (flow != GST_FLOW_OK && flow != GST_FLOW_EOS)
    /* On the bus, so that no sink takes what follows for a good end. */
    gst_xcorr_post_error (runner->pipeline,
        g_error_new (GST_XCORR_ERROR, GST_XCORR_ERROR_FORMAT,
            "the line did not take input %u: %s", input,
            gst_flow_get_name (flow)));
}

/* Memory that the line still holds will be released at a time when its stream
 * may be gone. */
static void
let_go (GstSample *sample)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);

  if (buffer != NULL && gst_buffer_n_memory (buffer) == 1) {
    GstMemory *memory = gst_buffer_peek_memory (buffer, 0);

    if (GST_MINI_OBJECT_REFCOUNT_VALUE (sample) > 1 ||
        GST_MINI_OBJECT_REFCOUNT_VALUE (buffer) > 1 ||
        GST_MINI_OBJECT_REFCOUNT_VALUE (memory) > 1)
      xcorr_memory_forget_stream (memory);
  }
  gst_sample_unref (sample);
}

gboolean
gst_xcorr_runner_push (
    GstXcorrRunner *runner, GstSample *const *samples, GError **error)
{
  g_return_val_if_fail (runner != NULL && samples != NULL, FALSE);

  xc_thread_borrow ();
  for (guint i = 0; i < runner->feeds->len; i++)
    if (samples[i] != NULL && !has_failed (runner))
      push_one (runner, i, samples[i]);
  for (guint i = 0; i < runner->feeds->len; i++)
    if (samples[i] != NULL)
      let_go (samples[i]);
  xc_thread_return ();
  return check (runner, error);
}

void
gst_xcorr_runner_end_input (GstXcorrRunner *runner, guint input)
{
  g_return_if_fail (runner != NULL && input < runner->feeds->len);

  /* An end after a failure could make a part pass for the whole. */
  xc_thread_borrow ();
  if (!has_failed (runner))
    xcorr_feed_end (runner->feeds->pdata[input]);
  xc_thread_return ();
}

void
gst_xcorr_runner_finish (GstXcorrRunner *runner)
{
  g_return_if_fail (runner != NULL);

  for (guint i = 0; i < runner->feeds->len; i++)
    gst_xcorr_runner_end_input (runner, i);
  g_mutex_lock (&runner->lock);
  runner->is_finished = TRUE;
  g_mutex_unlock (&runner->lock);
}

GstSample *
gst_xcorr_runner_pull (GstXcorrRunner *runner, GstClockTime timeout,
    const gchar **output, GError **error)
{
  g_return_val_if_fail (runner != NULL, NULL);

  const gint64 deadline = GST_CLOCK_TIME_IS_VALID (timeout)
      ? g_get_monotonic_time () + (gint64) GST_TIME_AS_USECONDS (timeout)
      : G_MAXINT64;
  g_mutex_lock (&runner->lock);
  for (gboolean has_time = timeout > 0; has_time &&
       runner->results.length == 0 && runner->error == NULL &&
       !runner->has_ended;)
    has_time = g_cond_wait_until (&runner->changed, &runner->lock, deadline);
  Result *result =
      runner->error == NULL ? g_queue_pop_head (&runner->results) : NULL;
  g_cond_broadcast (&runner->changed);
  g_mutex_unlock (&runner->lock);

  if (!check (runner, error) || result == NULL) {
    g_clear_pointer (&result, free_result);
    return NULL;
  }

  GstSample *sample = result->sample;
  if (output != NULL)
    *output = result->output;
  g_free (result);
  return sample;
}

gboolean
gst_xcorr_runner_is_done (GstXcorrRunner *runner)
{
  g_return_val_if_fail (runner != NULL, FALSE);

  g_mutex_lock (&runner->lock);
  const gboolean is_done =
      runner->has_ended && runner->error == NULL && runner->results.length == 0;
  g_mutex_unlock (&runner->lock);
  return is_done;
}

gchar *
gst_xcorr_runner_pop_warning (GstXcorrRunner *runner)
{
  g_return_val_if_fail (runner != NULL, NULL);

  g_mutex_lock (&runner->lock);
  gchar *warning = g_queue_pop_head (&runner->warnings);
  g_mutex_unlock (&runner->lock);
  return warning;
}

void
gst_xcorr_runner_cancel (GstXcorrRunner *runner)
{
  g_return_if_fail (runner != NULL);

  fail (runner,
      g_error_new (
          GST_XCORR_ERROR, GST_XCORR_ERROR_STOPPED, "the line was cancelled"));
  gst_element_set_state (runner->pipeline, GST_STATE_NULL);
}

void
gst_xcorr_runner_free (GstXcorrRunner *runner)
{
  g_return_if_fail (runner != NULL);

  xc_thread_borrow ();
  gst_xcorr_runner_cancel (runner);
  g_signal_handlers_disconnect_by_data (runner->bus, runner);
  gst_bus_set_flushing (runner->bus, TRUE);
  gst_object_unref (runner->bus);
  g_ptr_array_unref (runner->feeds);
  gst_object_unref (runner->pipeline);
  g_queue_clear_full (&runner->results, free_result);
  xc_thread_return ();

  g_queue_clear_full (&runner->warnings, g_free);
  g_clear_error (&runner->error);
  g_mutex_clear (&runner->lock);
  g_cond_clear (&runner->changed);
  g_free (runner);
}
