/* speaddepay: puts SPEAD packets together as an array stream. It counts late,
 * repeated, lost and malformed packets, and marks what was lost in the stream.
 *
 * In:  application/x-spead, a packet in each buffer
 * Out: the stream that speadpay took, or an item of another sender
 *
 * The element message `xcorr-spead` has a guint64 field for each count.
 *
 *   udpsrc address=127.0.0.1 port=7148 ! speaddepay ! correlator !
 *       uvh5sink location=obs.uvh5 */
#include <string.h>

#include "elements/radio/spead-reader.h"
#include "gst/xcorr/bridge.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"

#define TICKS_PER_S 20

struct _GstSpeadDepay {
  GstXcorrBridge parent;

  XcorrSpeadSettings settings;
  guint window_heaps;
  guint64 heap_step;
  guint64 max_heap_bytes;
  gboolean mask;
  gdouble patience_s;
  gdouble timeout_s;
  XcorrSpeadCounts shown; /* a copy, under the object lock */

  XcorrSpeadWindow window;
  XcorrSpeadTimeline timeline;
  XcorrSpeadReader reader;
  gboolean has_our_sender;
  XcorrSpeadCounts posted;
  guint64 n_ticks;
  guint64 n_quiet_ticks;

  /* Nothing comes to wake the element when packets stop, so this does. */
  GThread *ticker;
  GAsyncQueue *ticker_stop;
};

GST_XCORR_DEFINE_ELEMENT (speaddepay, GstSpeadDepay, gst_spead_depay,
    SPEAD_DEPAY, GstXcorrBridge, GST_XCORR_TYPE_BRIDGE)

static const struct {
  const gchar *name;
  gsize offset;
  const gchar *blurb;
} counters[] = {
#define COUNTER(name, member, blurb) \
  { \
    name, offsetof (XcorrSpeadCounts, member), blurb \
  }
  COUNTER ("packets", packets, "Packets that came, good or bad"),
  COUNTER ("late-packets", late_packets,
      "Packets that came after their heap was given up"),
  COUNTER ("repeated-packets", repeated_packets, "Packets that came again"),
  COUNTER ("lost-packets", lost_packets,
      "Packets that did not come in time and intact"),
  COUNTER ("malformed-packets", malformed_packets,
      "Packets that are not SPEAD, or do not fit their heap or the stream"),
  COUNTER ("lost-heaps", lost_heaps, "Heaps of which no packet came"),
  COUNTER ("damaged-heaps", damaged_heaps, "Heaps that lack some packets"),
  COUNTER ("undescribed-heaps", undescribed_heaps,
      "Heaps that were dropped because no description had come"),
};

static void
show_counts (GstSpeadDepay *self)
{
  GST_OBJECT_LOCK (self);
  self->shown = self->window.counts;
  GST_OBJECT_UNLOCK (self);
}

static void
post_counts (GstSpeadDepay *self)
{
  GstStructure *fields = gst_structure_new_empty ("xcorr-spead");

  show_counts (self);
  self->posted = self->window.counts;
  for (gsize i = 0; i < G_N_ELEMENTS (counters); i++)
    gst_structure_set (fields, counters[i].name, G_TYPE_UINT64,
        G_STRUCT_MEMBER (guint64, &self->posted, counters[i].offset), NULL);
  gst_element_post_message (
      GST_ELEMENT (self), gst_message_new_element (GST_OBJECT (self), fields));
}

static gboolean
has_new_faults (GstSpeadDepay *self)
{
  self->posted.packets = self->window.counts.packets;
  return memcmp (&self->posted, &self->window.counts, sizeof self->posted) != 0;
}

static gboolean
explain_emptiness (GstSpeadDepay *self, GError **error)
{
  const XcorrSpeadCounts *counts = &self->window.counts;
  g_autofree gchar *items = xcorr_spead_reader_list_items (&self->reader);

  if (self->window.refused_bytes > 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "the heaps have %" G_GUINT64_FORMAT
        " bytes, and max-heap-bytes is %" G_GUINT64_FORMAT "; raise that",
        self->window.refused_bytes, self->max_heap_bytes);
  if (items[0] != '\0' &&
      (self->settings.item != NULL || counts->undescribed_heaps > 0))
    return GST_XCORR_BAD_SETTINGS (error,
        "no heap had an array%s%s; set item to one of: %s",
        self->settings.item != NULL ? " called " : "",
        self->settings.item != NULL ? self->settings.item : "", items);
  if (counts->undescribed_heaps > 0)
    return GST_XCORR_BAD_FORMAT (error,
        "%" G_GUINT64_FORMAT
        " heaps came, but no description of them; start the receiver first, "
        "lower speadpay's description-interval-slabs, or for another sender "
        "set caps, and item to an ID",
        counts->undescribed_heaps);
  return counts->malformed_packets == 0 ||
      GST_XCORR_BAD_FORMAT (error,
          "%" G_GUINT64_FORMAT
          " packets were malformed and no array came; each buffer must be one "
          "packet of SPEAD version 4",
          counts->malformed_packets);
}

/* Sends EOS, unless the stream gave nothing that it should have. */
static gboolean
conclude (GstSpeadDepay *self, GError **error)
{
  const XcorrSpeadCounts *counts = &self->window.counts;

  post_counts (self);
  if (self->timeline.n_slabs == 0 && !explain_emptiness (self, error))
    return FALSE;
  if (counts->lost_packets > 0 || counts->malformed_packets > 0 ||
      counts->undescribed_heaps > 0)
    GST_ELEMENT_WARNING (self, STREAM, DECODE,
        ("%" G_GUINT64_FORMAT " packets came, %" G_GUINT64_FORMAT
         " were lost, %" G_GUINT64_FORMAT " late and %" G_GUINT64_FORMAT
         " malformed, and %" G_GUINT64_FORMAT " heaps had no description%s",
            counts->packets, counts->lost_packets, counts->late_packets,
            counts->malformed_packets, counts->undescribed_heaps,
            self->window.refused_bytes > 0
                ? "; some heaps were larger than max-heap-bytes"
                : ""),
        (NULL));
  gst_xcorr_bridge_end (GST_XCORR_BRIDGE (self));
  return TRUE;
}

static gboolean
read_heap (
    GstSpeadDepay *self, XcorrSpeadHeap *heap, guint64 n_lost, GError **error)
{
  const XcorrSpeadLabel label = xcorr_spead_label_read (&heap->header);
  const gboolean is_ours = label.stream != XCORR_SPEAD_ABSENT &&
      self->settings.caps == NULL && self->settings.item == NULL;

  self->has_our_sender |= is_ours;
  if (is_ours)
    return xcorr_spead_read_ours (&self->reader, heap, &label, error);
  if (!self->has_our_sender)
    return xcorr_spead_read_plain (&self->reader, heap, n_lost, error);
  if (xcorr_spead_heap_is_stop (heap))
    return xcorr_spead_timeline_end (&self->timeline, NULL, error);
  self->window.counts.malformed_packets += heap->n_packets;
  return TRUE;
}

static gboolean
read_heaps (GstSpeadDepay *self, XcorrSpeadWhen when, GError **error)
{
  XcorrSpeadHeap *heap;
  guint64 n_lost = 0;

  while ((heap = xcorr_spead_window_pop (&self->window, when, &n_lost))) {
    if (gst_xcorr_bridge_has_failed (GST_XCORR_BRIDGE (self)))
      return gst_xcorr_fail (
          error, GST_XCORR_ERROR_STOPPED, "the pipeline has failed");
    if (!read_heap (self, heap, n_lost, error))
      return FALSE;
    if (xcorr_spead_heap_is_stop (heap))
      return conclude (self, error);
  }
  show_counts (self);
  if (when != XCORR_SPEAD_WHEN_ENDED)
    return TRUE;

  if (self->has_our_sender)
    GST_ELEMENT_WARNING (self, STREAM, DECODE,
        ("no stop came from the sender, so the end of the stream may be "
         "missing"),
        (NULL));
  return xcorr_spead_timeline_end (&self->timeline, NULL, error) &&
      conclude (self, error);
}

static gboolean
receive (GstXcorrBridge *bridge, GstBuffer *packet, GError **error)
{
  GstSpeadDepay *self = GST_SPEAD_DEPAY (bridge);

  self->n_quiet_ticks = 0;
  xcorr_spead_window_add (&self->window, packet);
  if (self->window.store.error != NULL) {
    g_propagate_error (error, g_steal_pointer (&self->window.store.error));
    return FALSE;
  }
  return read_heaps (self, XCORR_SPEAD_WHEN_DUE, error);
}

static gboolean
finish (GstXcorrBridge *bridge, GError **error)
{
  return gst_xcorr_bridge_has_failed (bridge) ||
      read_heaps (GST_SPEAD_DEPAY (bridge), XCORR_SPEAD_WHEN_ENDED, error);
}

/* Silence is counted in ticks, so time that we spent held up is none. */
static gboolean
tick (GstXcorrBridge *bridge, GError **error)
{
  GstSpeadDepay *self = GST_SPEAD_DEPAY (bridge);

  GST_OBJECT_LOCK (self);
  const gboolean is_playing = GST_STATE (self) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK (self);
  if (!is_playing || self->window.counts.packets == 0 ||
      gst_xcorr_bridge_has_failed (bridge))
    return TRUE;

  if (++self->n_ticks % TICKS_PER_S == 0 && has_new_faults (self))
    post_counts (self);

  const gdouble quiet_s = (gdouble) self->n_quiet_ticks++ / TICKS_PER_S;
  if (self->timeout_s > 0 && quiet_s >= self->timeout_s)
    return read_heaps (self, XCORR_SPEAD_WHEN_ENDED, error);
  return quiet_s < self->patience_s ||
      read_heaps (self, XCORR_SPEAD_WHEN_QUIET, error);
}

static gpointer
run_ticker (gpointer element)
{
  while (g_async_queue_timeout_pop (GST_SPEAD_DEPAY (element)->ticker_stop,
             G_USEC_PER_SEC / TICKS_PER_S) == NULL)
    gst_xcorr_bridge_call (element, tick);
  return NULL;
}

static void
release (GstXcorrBridge *bridge)
{
  GstSpeadDepay *self = GST_SPEAD_DEPAY (bridge);

  xcorr_spead_window_clear (&self->window);
  xcorr_spead_timeline_clear (&self->timeline);
  xcorr_spead_reader_clear (&self->reader);
  self->has_our_sender = FALSE;
  self->n_quiet_ticks = 0;
}

static void
start (GstSpeadDepay *self)
{
  self->window = (XcorrSpeadWindow){ .store = { .pool = gst_xcorr_pool_new (
                                                    GST_XCORR_MEMORY_HOST, 0),
                                         .max_bytes = self->max_heap_bytes },
    .size = self->window_heaps,
    .step = self->heap_step };
  self->timeline = (XcorrSpeadTimeline){ .bridge = GST_XCORR_BRIDGE (self),
    .store = &self->window.store,
    .with_mask = self->mask };
  self->reader = (XcorrSpeadReader){ .settings = &self->settings,
    .timeline = &self->timeline,
    .counts = &self->window.counts };
  self->posted = self->window.counts;
  show_counts (self);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstSpeadDepay *self = GST_SPEAD_DEPAY (element);
  const gboolean is_starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  const gboolean is_stopping = transition == GST_STATE_CHANGE_PAUSED_TO_READY;
  GError *error = NULL;

  if (is_starting && !xcorr_spead_settings_check (&self->settings, &error)) {
    gst_xcorr_post_error (element, error);
    return GST_STATE_CHANGE_FAILURE;
  }
  if (is_starting)
    start (self);
  if (is_stopping && self->ticker != NULL) {
    g_async_queue_push (self->ticker_stop, self);
    g_thread_join (g_steal_pointer (&self->ticker));
    g_async_queue_unref (self->ticker_stop);
  }

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_spead_depay_parent_class)
          ->change_state (element, transition);
  if (is_starting && result != GST_STATE_CHANGE_FAILURE) {
    self->ticker_stop = g_async_queue_new ();
    self->ticker = g_thread_new ("speaddepay", run_ticker, self);
  } else if (is_starting || is_stopping) {
    g_clear_pointer (&self->window.store.pool, gst_object_unref);
  }
  return result;
}

static void
add_properties (GstSpeadDepayClass *klass)
{
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, window_heaps), uint,
      "window-heaps", "Window",
      "Heaps that may wait for packets, or for an earlier heap", 1, 4096, 8);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, max_heap_bytes),
      uint64, "max-heap-bytes", "Largest heap",
      "Packets of a larger heap count as malformed", 1,
      G_GUINT64_CONSTANT (1) << 38, 2 * GST_XCORR_SLAB_BYTES);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, mask), boolean,
      "mask-losses", "Mask losses",
      "Mark lost voltages in the plane valid, rather than lose their slab",
      TRUE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, patience_s), double,
      "patience-s", "Patience",
      "Seconds of silence after which whole heaps stop waiting for earlier "
      "ones",
      0, 1e6, 0.5);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, timeout_s), double,
      "timeout-s", "Timeout",
      "Seconds of silence that end a stream which has begun; 0 waits for ever",
      0, 1e6, 0);

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, settings.item),
      string, "item", "Item",
      "For other senders: the name or ID of the item with the data", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, settings.caps),
      string, "caps", "Caps",
      "For other senders: the caps of the stream whose slabs the heaps are",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstSpeadDepay, settings.timestamp_item), string,
      "timestamp-item", "Timestamp item",
      "For other senders: the name or ID of the item that places each heap",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstSpeadDepay, settings.timestamp_step), uint64,
      "timestamp-step", "Timestamp step",
      "What timestamp-item gains with each sample", 1, G_MAXINT64, 1);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadDepay, heap_step), uint64,
      "heap-step", "Heap step",
      "For other senders: what the heap counter gains with each heap", 1,
      G_MAXINT64, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (counters); i++)
    gst_xcorr_class_add_property (klass,
        offsetof (GstSpeadDepay, shown) + counters[i].offset,
        g_param_spec_uint64 (counters[i].name, NULL, counters[i].blurb, 0,
            G_MAXUINT64, 0, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void
gst_spead_depay_class_init (GstSpeadDepayClass *klass)
{
  static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE ("sink",
      GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (XCORR_SPEAD_MEDIA_TYPE));
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstXcorrBridgeClass *bridge_class = GST_XCORR_BRIDGE_CLASS (klass);

  element_class->change_state = change_state;
  bridge_class->receive = receive;
  bridge_class->finish = finish;
  bridge_class->release = release;
  add_properties (klass);

  gst_element_class_add_static_pad_template (element_class, &sink);
  gst_xcorr_add_pad_template (
      element_class, "src", GST_PAD_SRC, GST_PAD_ALWAYS);
  gst_element_class_set_static_metadata (element_class, "SPEAD depayloader",
      "Codec/Depayloader/Network/Array",
      "Puts SPEAD packets together as arrays, and marks what was lost",
      "The gst-xcorr authors");
}

static void
gst_spead_depay_init (GstSpeadDepay *self)
{
}
