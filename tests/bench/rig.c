#include "tests/bench/rig.h"

#include <gst/app/gstappsink.h>
#include <stdlib.h>

#include "gst/xcorr/element.h"
#include "kernels/runtime/context.h"
#include "plugin/memory/memory.h"

#define N_ROUNDS 11
#define N_HOST_ROUNDS 3
#define GPU_ROUND_BUFFERS 12
/* A slow back end does fewer rounds. */
#define PATIENCE_MS 3000

struct BenchRig {
  GstElement *pipeline;
  GstPad *pad;
  GstPad *reference_pad; /* may be NULL */
  GPtrArray *references;
  XcContext *context;
  guint n_pushed;
};

void
bench_die (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_printerr ("xcorr-bench: %s\n", message);
  exit (EXIT_FAILURE);
}

static void
check_bus (GstElement *pipeline)
{
  g_autoptr (GstMessage) message =
      gst_bus_pop_filtered (GST_ELEMENT_BUS (pipeline), GST_MESSAGE_ERROR);
  GError *error = NULL;

  if (message == NULL)
    return;
  gst_message_parse_error (message, &error, NULL);
  bench_die ("%s", error->message);
}

static GstElement *
play (const gchar *line)
{
  GError *error = NULL;
  GstElement *pipeline = gst_parse_launch (line, &error);

  if (error != NULL)
    bench_die ("%s: %s", line, error->message);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  check_bus (pipeline);
  return gst_object_ref_sink (pipeline);
}

static void
stop (GstElement *pipeline)
{
  check_bus (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (pipeline);
}

static gdouble
time_to_the_end (GstElement *pipeline, gint64 start_us)
{
  GstBus *bus = GST_ELEMENT_BUS (pipeline);

  /* An error goes back, for stop() to tell. */
  gst_bus_post (bus,
      gst_bus_timed_pop_filtered (
          bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR));
  stop (pipeline);
  return (gdouble) (g_get_monotonic_time () - start_us) / 1000;
}

gdouble
bench_time_line (const gchar *line)
{
  const gint64 start_us = g_get_monotonic_time ();

  return time_to_the_end (play (line), start_us);
}

/* Returns: (transfer full): the buffers. */
static GPtrArray *
pull_all (const gchar *source, GstCaps **caps, GstTagList **tags)
{
  g_autofree gchar *line =
      g_strconcat (source, " ! appsink name=out sync=false", NULL);
  GstElement *pipeline = play (line);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "out");
  GPtrArray *buffers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  for (GstSample *sample;
       (sample = gst_app_sink_pull_sample (GST_APP_SINK (sink))) != NULL;) {
    gst_caps_replace (caps, gst_sample_get_caps (sample));
    g_ptr_array_add (buffers, gst_buffer_ref (gst_sample_get_buffer (sample)));
    gst_sample_unref (sample);
  }

  g_autoptr (GstEvent) event =
      gst_pad_get_sticky_event (sink->sinkpads->data, GST_EVENT_TAG, 0);
  if (tags != NULL && event != NULL) {
    gst_event_parse_tag (event, tags);
    gst_tag_list_ref (*tags);
  }
  stop (pipeline);
  return buffers;
}

GPtrArray *
bench_make_buffers (const gchar *settings, GstCaps **caps)
{
  g_autofree gchar *source =
      g_strdup_printf ("arraytestsrc slab-size=%d %s", G_MAXINT, settings);

  return pull_all (source, caps, NULL);
}

GPtrArray *
bench_run_source (const gchar *source, GstXcorrStream *stream)
{
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GstTagList) tags = NULL;
  GPtrArray *buffers = pull_all (source, &caps, &tags);

  if (tags == NULL || !gst_xcorr_info_from_caps (&stream->info, caps, NULL))
    bench_die ("%s did not describe its stream", source);
  gst_structure_free (stream->metadata);
  stream->metadata =
      g_value_dup_boxed (gst_tag_list_get_value_index (tags, GST_XCORR_TAG, 0));
  return buffers;
}

/* Returns: (transfer full): a pad of ours that feeds @peer. */
static GstPad *
start_stream (GstPad *peer, GstCaps *caps)
{
  GstPad *pad = gst_object_ref_sink (gst_pad_new ("src", GST_PAD_SRC));
  GstSegment segment;

  gst_pad_link_full (pad, peer, GST_PAD_LINK_CHECK_NOTHING);
  gst_pad_set_active (pad, TRUE);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (pad, gst_event_new_stream_start ("bench"));
  gst_pad_push_event (pad, gst_event_new_caps (caps));
  gst_pad_push_event (pad, gst_event_new_segment (&segment));
  return pad;
}

gdouble
bench_time_fed_line (
    const gchar *line, const GstXcorrStream *stream, const GPtrArray *buffers)
{
  const gint64 start_us = g_get_monotonic_time ();
  GstElement *pipeline = play (line);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_autoptr (GstPad) first =
      gst_bin_find_unlinked_pad (GST_BIN (pipeline), GST_PAD_SINK);
  g_autoptr (GstPad) pad = start_stream (first, caps);

  gst_pad_push_event (pad, gst_xcorr_stream_tag_event (stream, NULL));
  for (guint i = 0; i < buffers->len; i++)
    gst_pad_push (pad, gst_buffer_ref (buffers->pdata[i]));
  gst_pad_push_event (pad, gst_event_new_eos ());
  return time_to_the_end (pipeline, start_us);
}

BenchRig *
bench_rig_start (const gchar *elements, GstCaps *caps)
{
  g_autofree gchar *line =
      g_strconcat (elements, " ! fakesink name=out async=false", NULL);
  BenchRig *rig = g_new0 (BenchRig, 1);

  rig->pipeline = play (line);
  g_autoptr (GstElement) timed =
      gst_bin_get_by_name (GST_BIN (rig->pipeline), "timed");
  g_autoptr (GstPad) first =
      gst_bin_find_unlinked_pad (GST_BIN (rig->pipeline), GST_PAD_SINK);
  rig->context = gst_xcorr_element_get_context (GST_XCORR_ELEMENT (timed));
  rig->pad = start_stream (first, caps);
  return rig;
}

void
bench_rig_add_reference (BenchRig *rig, GstCaps *caps, GPtrArray *buffers)
{
  g_autoptr (GstElement) timed =
      gst_bin_get_by_name (GST_BIN (rig->pipeline), "timed");
  g_autoptr (GstPad) peer = gst_element_request_pad_simple (timed, "reference");

  rig->reference_pad = start_stream (peer, caps);
  rig->references = buffers;
}

void
bench_rig_send_whole_reference (BenchRig *rig, GstCaps *caps, GstBuffer *buffer)
{
  bench_rig_add_reference (rig, caps, NULL);
  gst_pad_push (rig->reference_pad, gst_buffer_ref (buffer));
  gst_pad_push_event (rig->reference_pad, gst_event_new_eos ());
}

GstElement *
bench_rig_get_element (const BenchRig *rig, const gchar *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (rig->pipeline), name);

  gst_object_unref (element);
  return element;
}

gboolean
bench_rig_is_cuda (const BenchRig *rig)
{
  return rig->context->backend == XC_BACKEND_CUDA;
}

static void
move_buffers (GPtrArray *buffers, GstAllocator *allocator)
{
  for (guint i = 0; i < buffers->len; i++) {
    g_autoptr (GstBuffer) old = buffers->pdata[i];
    GstBuffer *copy =
        gst_buffer_new_allocate (allocator, gst_buffer_get_size (old), NULL);
    GstMapInfo map;

    if (copy == NULL || !gst_buffer_map (copy, &map, GST_MAP_WRITE))
      bench_die ("there is no room for the input");
    gst_buffer_extract (old, 0, map.data, map.size);
    gst_buffer_unmap (copy, &map);
    buffers->pdata[i] = copy;
  }
}

void
bench_rig_move_to_offered_memory (BenchRig *rig, GPtrArray *buffers)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (rig->pad);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  g_autoptr (GstAllocator) allocator = NULL;

  if (gst_pad_peer_query (rig->pad, query) &&
      gst_query_get_n_allocation_params (query) > 0)
    gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  move_buffers (buffers, allocator);
}

void
bench_rig_move_to_device (BenchRig *rig, GPtrArray *buffers)
{
  if (!bench_rig_is_cuda (rig))
    return;

  g_autoptr (GstXcorrPool) pool =
      gst_xcorr_pool_new (GST_XCORR_MEMORY_DEVICE, rig->context->device);
  move_buffers (buffers, GST_ALLOCATOR (pool));
}

void
bench_rig_send_tag (BenchRig *rig, const GstXcorrStream *stream)
{
  gst_pad_push_event (rig->pad, gst_xcorr_stream_tag_event (stream, NULL));
}

void
bench_rig_push (BenchRig *rig, GPtrArray *buffers, guint count)
{
  for (; count > 0; count--, rig->n_pushed++) {
    if (rig->references != NULL)
      gst_pad_push (rig->reference_pad,
          gst_buffer_ref (
              rig->references->pdata[rig->n_pushed % rig->references->len]));

    const GstFlowReturn flow = gst_pad_push (rig->pad,
        gst_buffer_ref (buffers->pdata[rig->n_pushed % buffers->len]));

    if (flow != GST_FLOW_OK) {
      check_bus (rig->pipeline);
      bench_die ("the pipeline stopped: %s", gst_flow_get_name (flow));
    }
  }
}

guint
bench_rig_last_pushed (const BenchRig *rig, GPtrArray *buffers)
{
  return (rig->n_pushed - 1) % buffers->len;
}

guint
bench_rig_times_pushed (const BenchRig *rig, GPtrArray *buffers, guint index)
{
  return (rig->n_pushed + buffers->len - 1 - index) / buffers->len;
}

static int
compare_times (const void *a, const void *b)
{
  return (*(const gdouble *) a > *(const gdouble *) b) -
      (*(const gdouble *) a < *(const gdouble *) b);
}

gdouble
bench_median (gdouble *times, gsize count)
{
  qsort (times, count, sizeof *times, compare_times);
  return times[count / 2];
}

static void
require (const BenchRig *rig, gboolean succeeded)
{
  if (!succeeded)
    bench_die ("%s", rig->context->error.message);
}

void
bench_rig_wait (BenchRig *rig)
{
  require (rig, xc_context_synchronize (rig->context));
}

gdouble
bench_rig_time_host (BenchRig *rig, GPtrArray *buffers, guint count)
{
  gdouble times[N_ROUNDS];
  gdouble spent = 0;
  gsize n_rounds = 0;

  bench_rig_push (rig, buffers, buffers->len);
  while (n_rounds < N_HOST_ROUNDS ||
      (n_rounds < N_ROUNDS && spent < PATIENCE_MS)) {
    bench_rig_wait (rig);
    const gint64 start = g_get_monotonic_time ();

    bench_rig_push (rig, buffers, count);
    bench_rig_wait (rig);
    const gdouble elapsed = (gdouble) (g_get_monotonic_time () - start) / 1000;
    times[n_rounds++] = elapsed / count;
    spent += elapsed;
  }
  return bench_median (times, n_rounds);
}

gdouble
bench_rig_time_kernels (BenchRig *rig, GPtrArray *buffers)
{
  XcContext *context = rig->context;
  XcEvent *marks[N_ROUNDS + 1];
  gdouble times[N_ROUNDS];

  if (!bench_rig_is_cuda (rig))
    return bench_rig_time_host (rig, buffers, 1);

  for (gsize i = 0; i <= N_ROUNDS; i++) {
    marks[i] = xc_event_new (context->device, true, &context->error);
    require (rig, marks[i] != NULL);
  }
  /* The round before the first mark is the warm-up. */
  for (gsize i = 0; i <= N_ROUNDS; i++) {
    bench_rig_push (rig, buffers, GPU_ROUND_BUFFERS);
    require (rig, xc_event_record (marks[i], context->stream, &context->error));
  }
  for (gsize i = 0; i < N_ROUNDS; i++)
    require (rig,
        xc_event_elapsed_ms (
            marks[i], marks[i + 1], &times[i], &context->error));
  for (gsize i = 0; i <= N_ROUNDS; i++)
    xc_event_free (marks[i]);
  return bench_median (times, N_ROUNDS) / GPU_ROUND_BUFFERS;
}

gsize
bench_rig_plane_offset (BenchRig *rig, const gchar *name)
{
  g_autoptr (GstElement) sink =
      gst_bin_get_by_name (GST_BIN (rig->pipeline), "out");
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (sink->sinkpads->data);
  GstXcorrInfo info;
  GstXcorrLayout layout;

  if (caps == NULL || !gst_xcorr_info_from_caps (&info, caps, NULL) ||
      gst_xcorr_info_find_plane (&info, name) < 0 ||
      !gst_xcorr_info_layout (&info, gst_xcorr_info_length (&info), &layout))
    bench_die ("the output has no plane '%s'", name);
  return layout.offsets[gst_xcorr_info_find_plane (&info, name)];
}

GstBuffer *
bench_rig_finish (BenchRig *rig)
{
  g_autoptr (GstElement) sink =
      gst_bin_get_by_name (GST_BIN (rig->pipeline), "out");
  g_autoptr (GstSample) sample = NULL;

  if (rig->references != NULL)
    gst_pad_push_event (rig->reference_pad, gst_event_new_eos ());
  gst_pad_push_event (rig->pad, gst_event_new_eos ());
  g_object_get (sink, "last-sample", &sample, NULL);
  stop (rig->pipeline);
  gst_object_unref (rig->pad);
  gst_clear_object (&rig->reference_pad);
  g_free (rig);
  if (sample == NULL)
    bench_die ("the pipeline gave no result");
  return gst_buffer_ref (gst_sample_get_buffer (sample));
}
