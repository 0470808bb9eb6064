/* The work is done in probes on the stock elements' own pads, not on ours.
 * There it covers whatever lies between us and them, such as concat, and a
 * pipeline without GDP sees none of it. The mark is a buffer, because gdppay
 * holds back a tag until a buffer follows. */
#include "plugin/base/gdp.h"

#include "gst/xcorr/caps.h"
#include "plugin/error.h"
#include "plugin/pipeline.h"

/* A field of the stream-start event, whose value is the mark's version. */
#define PROMISE "xcorr-end-mark"
#define MARK_VERSION 1
/* Both offsets of the empty buffer that is the mark. */
#define MARK_OFFSET (G_MAXUINT64 - 1)
/* GDP sends nothing without caps, and a stream without data may have none. */
#define EMPTY_CAPS GST_XCORR_MEDIA_TYPE ",format=u8,axes=(string)d0,d0=0"

#define RUN_KEY "xcorr-gdp-run"
#define MEMBER_KEY "xcorr-gdp-member"
#define PROBE_KEY "xcorr-gdp-probe"

/* From the start of our first element in a pipeline to the stop of the last. */
typedef struct {
  GWeakRef top;
  GstXcorrErrorWatch watch;
  guint n_members;
} Run;

/* For RUN_KEY, PROBE_KEY and n_members. */
G_LOCK_DEFINE_STATIC (runs);

/* One end of a link. Only its streaming thread uses this. */
typedef struct {
  Run *run;
  gboolean has_caps;
  gboolean has_arrays;
  gboolean has_promise;
  gboolean has_data;
  gboolean has_mark;
} End;

static void
clear_run (gpointer data)
{
  Run *run = data;

  g_weak_ref_clear (&run->top);
  gst_xcorr_error_watch_stop (&run->watch);
}

static void
release_run (gpointer run, GClosure *unused)
{
  g_atomic_rc_box_release_full (run, clear_run);
}

static void
free_end (gpointer end)
{
  release_run (((End *) end)->run, NULL);
  g_free (end);
}

/* Bytes from a socket are not in device memory, whatever the sender had. */
static void
note_caps (End *end, GstPadProbeInfo *probe)
{
  GstCaps *caps;

  gst_event_parse_caps (probe->data, &caps);
  end->has_caps = TRUE;
  end->has_arrays = gst_caps_get_size (caps) == 1 &&
      gst_structure_has_name (
          gst_caps_get_structure (caps, 0), GST_XCORR_MEDIA_TYPE);
  if (!end->has_arrays ||
      !gst_caps_features_contains (
          gst_caps_get_features (caps, 0), GST_XCORR_CAPS_FEATURE_DEVICE))
    return;

  g_autoptr (GstCaps) plain = gst_caps_copy (caps);
  gst_caps_set_features (plain, 0, NULL);
  gst_event_unref (probe->data);
  probe->data = gst_event_new_caps (plain);
}

/* Before any caps, only the neighbour can tell what the stream would be. */
static gboolean
is_for_arrays (const End *end, GstPad *pad)
{
  if (end->has_caps)
    return end->has_arrays;

  g_autoptr (GstCaps) possible = gst_pad_peer_query_caps (pad, NULL);
  g_autoptr (GstCaps) arrays = gst_caps_from_string (GST_XCORR_TEMPLATE_CAPS);
  return !gst_caps_is_any (possible) &&
      gst_caps_can_intersect (possible, arrays);
}

static void
send_mark (const End *end, GstPad *pad)
{
  g_autoptr (GstEvent) last_segment =
      gst_pad_get_sticky_event (pad, GST_EVENT_SEGMENT, 0);
  GstBuffer *mark = gst_buffer_new ();
  GstSegment segment;

  if (!end->has_caps) {
    g_autoptr (GstCaps) caps = gst_caps_from_string (EMPTY_CAPS);

    gst_pad_send_event (pad, gst_event_new_caps (caps));
  }
  if (last_segment == NULL) {
    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_pad_send_event (pad, gst_event_new_segment (&segment));
  }
  GST_BUFFER_OFFSET (mark) = GST_BUFFER_OFFSET_END (mark) = MARK_OFFSET;
  /* A sink that cannot write it posts an error of its own. */
  (void) gst_pad_chain (pad, mark);
}

static gboolean
repeats_caps (GstPad *pad, GstEvent *event)
{
  g_autoptr (GstCaps) current = gst_pad_get_current_caps (pad);
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  return current != NULL && gst_caps_is_equal (current, caps);
}

static GstPadProbeReturn
follow_sender (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  End *end = data;

  switch (GST_EVENT_TYPE (probe->data)) {
    case GST_EVENT_STREAM_START:
      probe->data = gst_event_make_writable (probe->data);
      gst_structure_set (gst_event_writable_structure (probe->data), PROMISE,
          G_TYPE_INT, MARK_VERSION, NULL);
      end->has_promise = TRUE;
      break;
    case GST_EVENT_CAPS:
      note_caps (end, probe);
      /* The gdppay of GStreamer 1.22.0 crashes on those. */
      if (repeats_caps (pad, probe->data))
        return GST_PAD_PROBE_DROP;
      break;
    case GST_EVENT_EOS:
      /* A buffer that was refused is missing, even if no error says so. */
      if (end->has_promise &&
          gst_pad_get_last_flow_return (pad) == GST_FLOW_OK &&
          !gst_xcorr_error_watch_fired (&end->run->watch) &&
          is_for_arrays (end, pad))
        send_mark (end, pad);
      break;
    default:
      break;
  }
  return GST_PAD_PROBE_OK;
}

static void
take_promise (End *end, GstPad *pad, GstPadProbeInfo *probe)
{
  const GstStructure *fields = gst_event_get_structure (probe->data);
  GError *error = NULL;
  gint version = 0;

  if (fields == NULL || !gst_structure_has_field (fields, PROMISE))
    return;
  gst_structure_get_int (fields, PROMISE, &version);
  if (version != MARK_VERSION) {
    GST_XCORR_BAD_FORMAT (&error,
        "the stream's end mark has version %d, and this release of gst-xcorr "
        "reads version %d; use the sender's release",
        version, MARK_VERSION);
    gst_xcorr_post_error (GST_PAD_PARENT (pad), error);
  }
  end->has_promise = TRUE;
  probe->data = gst_event_make_writable (probe->data);
  gst_structure_remove_field (
      gst_event_writable_structure (probe->data), PROMISE);
}

/* The receiver itself wanted no more. The source pad would not tell: an EOS
 * sets its last flow before any probe runs. */
static gboolean
was_ended_downstream (GstPad *pad)
{
  g_autoptr (GstPad) sink =
      gst_element_get_static_pad (GST_PAD_PARENT (pad), "sink");

  return gst_pad_get_last_flow_return (sink) == GST_FLOW_EOS;
}

static void
check_end (const End *end, GstPad *pad)
{
  GError *error = NULL;

  /* A sender with no element of ours promises nothing. */
  if (end->has_mark || (end->has_data && !end->has_promise) ||
      gst_xcorr_error_watch_fired (&end->run->watch) ||
      was_ended_downstream (pad) || !is_for_arrays (end, pad))
    return;
  GST_XCORR_BAD_FORMAT (&error,
      "the stream broke off %s, without its end mark: the sender failed or was "
      "killed, or the connection or the file was cut. To end a stream early, "
      "run the sender with gst-launch-1.0 -e and press Ctrl-C there",
      end->has_data ? "part way" : "before its first buffer");
  gst_xcorr_post_error (GST_PAD_PARENT (pad), error);
}

static GstPadProbeReturn
follow_receiver (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  End *end = data;

  if (probe->type & GST_PAD_PROBE_TYPE_BUFFER) {
    end->has_data = TRUE;
    end->has_mark = end->has_arrays &&
        GST_BUFFER_OFFSET (probe->data) == MARK_OFFSET &&
        gst_buffer_get_size (probe->data) == 0;
    return end->has_mark ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
  }

  switch (GST_EVENT_TYPE (probe->data)) {
    case GST_EVENT_STREAM_START:
      end->has_mark = FALSE;
      take_promise (end, pad, probe);
      break;
    case GST_EVENT_CAPS:
      note_caps (end, probe);
      break;
    case GST_EVENT_EOS:
      check_end (end, pad);
      break;
    default:
      break;
  }
  return GST_PAD_PROBE_OK;
}

/* Returns: (transfer full) (nullable): the side of a GDP element that is not
 * GDP. */
static GstPad *
get_plain_pad (GstElement *element)
{
  const GstElementFactory *factory = gst_element_get_factory (element);
  const gchar *name = factory != NULL ? GST_OBJECT_NAME (factory) : "";

  if (g_str_equal (name, "gdppay"))
    return gst_element_get_static_pad (element, "sink");
  return g_str_equal (name, "gdpdepay")
      ? gst_element_get_static_pad (element, "src")
      : NULL;
}

/* With the lock held. Without a @run, it only removes the probe. */
static void
set_probe (GstElement *element, Run *run)
{
  g_autoptr (GstPad) pad = get_plain_pad (element);

  if (pad == NULL)
    return;

  gulong id =
      GPOINTER_TO_SIZE (g_object_steal_data (G_OBJECT (pad), PROBE_KEY));
  if (id != 0)
    gst_pad_remove_probe (pad, id);
  if (run == NULL || run->n_members == 0)
    return;

  End *end = g_new0 (End, 1);
  end->run = g_atomic_rc_box_acquire (run);
  id = GST_PAD_IS_SINK (pad)
      ? gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
            follow_sender, end, free_end)
      : gst_pad_add_probe (pad,
            GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_BUFFER,
            follow_receiver, end, free_end);
  g_object_set_data (G_OBJECT (pad), PROBE_KEY, GSIZE_TO_POINTER (id));
}

static void
set_probe_of_item (const GValue *item, gpointer run)
{
  set_probe (g_value_get_object (item), run);
}

static void
set_probes (GstBin *top, Run *run)
{
  GstIterator *elements = gst_bin_iterate_recurse (top);

  while (gst_iterator_foreach (elements, set_probe_of_item, run) ==
      GST_ITERATOR_RESYNC)
    gst_iterator_resync (elements);
  gst_iterator_free (elements);
}

static void
on_added (GstBin *top, GstBin *bin, GstElement *element, gpointer run)
{
  G_LOCK (runs);
  set_probe (element, run);
  G_UNLOCK (runs);
}

static Run *
begin_run (GstElement *top)
{
  Run *run = g_atomic_rc_box_new0 (Run);

  run->n_members = 1;
  g_weak_ref_init (&run->top, top);
  gst_xcorr_error_watch_start (&run->watch, top);
  g_object_set_data (G_OBJECT (top), RUN_KEY, run);
  g_signal_connect_data (top, "deep-element-added", G_CALLBACK (on_added),
      g_atomic_rc_box_acquire (run), release_run, 0);
  set_probes (GST_BIN (top), run);
  return run;
}

void
xcorr_gdp_join (GstElement *element)
{
  g_autoptr (GstElement) top = xcorr_top_of (element);

  xcorr_gdp_leave (element);
  if (!GST_IS_BIN (top))
    return;

  G_LOCK (runs);
  Run *run = g_object_get_data (G_OBJECT (top), RUN_KEY);
  if (run == NULL)
    run = begin_run (top);
  else
    ((Run *) g_atomic_rc_box_acquire (run))->n_members++;
  g_object_set_data (G_OBJECT (element), MEMBER_KEY, run);
  G_UNLOCK (runs);
}

void
xcorr_gdp_leave (GstElement *element)
{
  Run *run = g_object_steal_data (G_OBJECT (element), MEMBER_KEY);

  if (run == NULL)
    return;

  g_autoptr (GstBin) top = g_weak_ref_get (&run->top);
  G_LOCK (runs);
  if (--run->n_members == 0 && top != NULL) {
    g_object_set_data (G_OBJECT (top), RUN_KEY, NULL);
    g_signal_handlers_disconnect_by_data (top, run);
    set_probes (top, NULL);
  }
  G_UNLOCK (runs);
  release_run (run, NULL);
}
