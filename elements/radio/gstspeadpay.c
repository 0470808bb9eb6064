/* speadpay: sends each slab of an array stream as a heap of SPEAD packets,
 * with heaps between them that describe the stream.
 *
 * In:  any array stream
 * Out: application/x-spead, a packet in each buffer
 *
 *   guppisrc location=obs.0000.raw ! speadpay rate-mbps=800 !
 *       udpsink host=127.0.0.1 port=7148 sync=false */
#include <string.h>

#include "elements/radio/spead-items.h"
#include "gst/xcorr/bridge.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "plugin/memory/memory.h"

/* Room for the pointers of a description of 32 planes, and some payload. */
#define MIN_PACKET_BYTES 640
#define MAX_UDP_BYTES 65507
/* A list leaves at once, so it must fit a receiving socket's usual buffer. */
#define BURST_BYTES 49152
/* How far a sender that was held up may run to catch up. */
#define CATCH_UP_US 1000.0
#define LONGEST_SLEEP_US 20000.0
/* Nothing can be read without the first, and nothing ends without the last. */
#define N_FIRST_DESCRIPTIONS 2
#define N_STOPS 3

GST_XCORR_DEFINE_ENUM (flavour_get_type, "GstSpeadPayFlavour",
    { 48, "Addresses of 48 bits", "64-48" },
    { 40, "Addresses of 40 bits", "64-40" })

/* What lasts from the start of the element to its stop. */
typedef struct {
  guint64 n_heaps;
  guint64 n_packets;
  guint64 array;
  guint64 end; /* of the last slab; 0 before the first */
  guint wide_numbers;
  gboolean is_open; /* a start has been sent, and no stop */
  gdouble due_us;   /* when the next packet may leave */
} Run;

struct _GstSpeadPay {
  GstXcorrBridge parent;

  gint address_bits;
  guint packet_bytes;
  gdouble rate_mbps;
  guint description_interval;

  GstCaps *caps;
  Run run;
  gchar *description;
  guint64 checksum;
  guint64 described_length; /* 0 until the stream has been described */
  guint slabs_since_description;
};

/* When a heap's packets are due on the pipeline's clock. */
typedef struct {
  GstClockTime start;
  GstClockTime duration;
} Span;

static const Span at_once = { GST_CLOCK_TIME_NONE, 0 };

GST_XCORR_DEFINE_ELEMENT (speadpay, GstSpeadPay, gst_spead_pay, SPEAD_PAY,
    GstXcorrBridge, GST_XCORR_TYPE_BRIDGE)

static void
keep_to_rate (GstSpeadPay *self, gsize n_bytes)
{
  GstPad *sink = GST_ELEMENT (self)->sinkpads->data;
  Run *run = &self->run;

  if (self->rate_mbps == 0)
    return;
  for (gboolean is_flushing = FALSE; !is_flushing;) {
    const gdouble now = (gdouble) g_get_monotonic_time ();

    run->due_us = MAX (run->due_us, now - CATCH_UP_US);
    if (run->due_us <= now)
      break;
    g_usleep ((gulong) MIN (run->due_us - now, LONGEST_SLEEP_US));
    GST_OBJECT_LOCK (sink);
    is_flushing = GST_PAD_IS_FLUSHING (sink);
    GST_OBJECT_UNLOCK (sink);
  }
  run->due_us += 8 * (gdouble) n_bytes / self->rate_mbps;
}

/* The packet shares its piece of @payload. */
static GstBuffer *
new_packet (GByteArray *header, GstMemory *payload, gsize offset, gsize size)
{
  GstBuffer *packet = gst_buffer_new_allocate (NULL, header->len, NULL);

  xcorr_spead_header_set_range (header->data, offset, size);
  gst_buffer_fill (packet, 0, header->data, header->len);
  gst_buffer_append_memory (
      packet, gst_memory_share (payload, (gssize) offset, (gssize) size));
  return packet;
}

/* Every packet has all the pointers, so that it means something alone. */
static gboolean
send_heap (GstSpeadPay *self, const GByteArray *pointers, GstMemory *payload,
    Span span, GError **error)
{
  g_autoptr (GByteArray) header = xcorr_spead_header_new (
      (guint) self->address_bits, ++self->run.n_heaps, payload->size, pointers);
  const gsize piece = (self->packet_bytes - header->len) & ~(gsize) 7;

  for (gsize offset = 0; offset < payload->size;) {
    GstBufferList *list = gst_buffer_list_new ();
    const GstClockTime time = GST_CLOCK_TIME_IS_VALID (span.start)
        ? span.start +
            gst_util_uint64_scale (span.duration, offset, payload->size)
        : GST_CLOCK_TIME_NONE;
    gsize n_bytes = 0;

    do {
      const gsize size = MIN (piece, payload->size - offset);
      GstBuffer *packet = new_packet (header, payload, offset, size);

      GST_BUFFER_PTS (packet) = time;
      gst_buffer_list_add (list, packet);
      self->run.n_packets++;
      n_bytes += header->len + size;
      offset += size;
    } while (
        offset < payload->size && n_bytes + self->packet_bytes <= BURST_BYTES);

    keep_to_rate (self, n_bytes);
    if (!gst_xcorr_bridge_push_list (
            GST_XCORR_BRIDGE (self), self->caps, list, error))
      return FALSE;
  }
  return TRUE;
}

static XcorrSpeadDraft
begin_heap (GstSpeadPay *self, XcorrSpeadLabel label)
{
  XcorrSpeadDraft draft = xcorr_spead_draft_new ((guint) self->address_bits);

  label.stream = self->checksum;
  label.packets = self->run.n_packets;
  label.array = self->run.array;
  xcorr_spead_label_write (&label, &draft, &self->run.wide_numbers);
  return draft;
}

static gboolean
send_draft (GstSpeadPay *self, const XcorrSpeadDraft *draft, GError **error)
{
  const gsize size = draft->payload->len;
  g_autoptr (GstMemory) payload = gst_memory_new_wrapped (
      GST_MEMORY_FLAG_READONLY, draft->payload->data, size, 0, size,
      g_byte_array_ref (draft->payload), (GDestroyNotify) g_byte_array_unref);

  return send_heap (self, draft->pointers, payload, at_once, error);
}

static gboolean
send_control (GstSpeadPay *self, guint control, GError **error)
{
  g_auto (XcorrSpeadDraft) draft = begin_heap (self,
      (XcorrSpeadLabel){ .start = self->run.end,
          .lost = gst_xcorr_bridge_has_failed (GST_XCORR_BRIDGE (self)),
          .pts = GST_CLOCK_TIME_NONE,
          .duration = GST_CLOCK_TIME_NONE });

  xcorr_spead_draft_add_value (&draft, XCORR_SPEAD_CONTROL, control);
  /* Receivers tell a repeated packet by its payload, so there must be some. */
  xcorr_spead_draft_add_item (&draft, XCORR_SPEAD_PADDING, "", 1);
  self->run.is_open = control == XCORR_SPEAD_START;
  return send_draft (self, &draft, error);
}

static gboolean
send_description (GstSpeadPay *self, const GstXcorrInfo *info,
    XcorrSpeadLabel label, GError **error)
{
  g_auto (XcorrSpeadDraft) draft = begin_heap (self, label);

  xcorr_spead_describe_items (&draft, info, label.length);
  xcorr_spead_draft_add_item (&draft, XCORR_SPEAD_TEXT_ID, self->description,
      strlen (self->description));
  self->described_length = label.length;
  self->slabs_since_description = 0;
  return send_draft (self, &draft, error);
}

/* A descriptor has a slab's shape, so another length needs a new one. */
static guint
count_due_descriptions (const GstSpeadPay *self, guint64 length)
{
  if (self->described_length == 0)
    return N_FIRST_DESCRIPTIONS;
  return length != self->described_length ||
      (self->description_interval > 0 &&
          self->slabs_since_description >= self->description_interval);
}

typedef struct {
  GstMemory *memory;
  GstMapInfo map;
} Mapping;

static void
free_mapping (gpointer data)
{
  Mapping *mapping = data;

  gst_memory_unmap (mapping->memory, &mapping->map);
  gst_memory_unref (mapping->memory);
  g_free (mapping);
}

/* Mapped once for all packets, since mapping device memory is costly. */
static GstMemory *
host_view_of (GstBuffer *buffer, GError **error)
{
  Mapping mapping = { .memory = gst_buffer_peek_memory (buffer, 0) };

  if (!gst_xcorr_memory_map (mapping.memory, &mapping.map, GST_MAP_READ, error))
    return NULL;
  gst_memory_ref (mapping.memory);
  return gst_memory_new_wrapped (GST_MEMORY_FLAG_READONLY, mapping.map.data,
      mapping.map.size, 0, mapping.map.size,
      g_memdup2 (&mapping, sizeof mapping), free_mapping);
}

/* Slabs that are not cut along time all have the timestamps of their array. */
static Span
span_of (const GstXcorrSlab *slab)
{
  const GstXcorrInfo *info = slab->info;
  const guint64 bound = gst_xcorr_info_length (info);
  const Span span = { GST_BUFFER_PTS (slab->buffer),
    GST_BUFFER_DURATION (slab->buffer) };

  if (!GST_CLOCK_TIME_IS_VALID (span.start) ||
      !GST_CLOCK_TIME_IS_VALID (span.duration))
    return (Span){ span.start, 0 };
  if (bound == 0 || g_str_equal (info->axes[info->slab_axis].name, "time"))
    return span;
  return (Span){ span.start +
        gst_util_uint64_scale (span.duration, slab->start, bound),
    gst_util_uint64_scale (span.duration, slab->end - slab->start, bound) };
}

static gboolean
process (GstXcorrBridge *bridge, const GstXcorrSlab *slab, GError **error)
{
  GstSpeadPay *self = GST_SPEAD_PAY (bridge);
  Run *run = &self->run;
  const XcorrSpeadLabel label = { .start = slab->start,
    .length = slab->end - slab->start,
    .lost = slab->lost,
    .pts = GST_BUFFER_PTS (slab->buffer),
    .duration = GST_BUFFER_DURATION (slab->buffer) };

  if (!run->is_open && !send_control (self, XCORR_SPEAD_START, error))
    return FALSE;
  if (run->end > 0 && (slab->start < run->end || self->described_length == 0))
    run->array++;
  run->end = slab->end;

  for (guint n = count_due_descriptions (self, label.length); n > 0; n--)
    if (!send_description (self, slab->info, label, error))
      return FALSE;
  self->slabs_since_description++;

  g_auto (XcorrSpeadDraft) draft = begin_heap (self, label);
  g_autoptr (GstMemory) payload = host_view_of (slab->buffer, error);
  for (guint i = 0; i < slab->info->n_planes; i++)
    xcorr_spead_append_pointer (draft.pointers, draft.address_bits,
        (XcorrSpeadPointer){
            XCORR_SPEAD_FIRST_PLANE_ID + i, FALSE, slab->layout.offsets[i] });
  return payload != NULL &&
      send_heap (self, draft.pointers, payload, span_of (slab), error);
}

static gboolean
configure (GstXcorrBridge *bridge, const GstXcorrStream *input, GError **error)
{
  GstSpeadPay *self = GST_SPEAD_PAY (bridge);

  self->description = xcorr_spead_description_new (input);
  self->checksum =
      xcorr_spead_checksum (self->description, strlen (self->description));
  return TRUE;
}

static gboolean
finish (GstXcorrBridge *bridge, GError **error)
{
  for (guint i = 0; i < N_STOPS; i++)
    if (!send_control (GST_SPEAD_PAY (bridge), XCORR_SPEAD_STOP, error))
      return FALSE;
  return TRUE;
}

static void
release (GstXcorrBridge *bridge)
{
  GstSpeadPay *self = GST_SPEAD_PAY (bridge);

  g_clear_pointer (&self->description, g_free);
  self->checksum = self->described_length = 0;
  self->run.due_us = 0;
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  if (transition == GST_STATE_CHANGE_READY_TO_PAUSED)
    GST_SPEAD_PAY (element)->run = (Run){ 0 };
  return GST_ELEMENT_CLASS (gst_spead_pay_parent_class)
      ->change_state (element, transition);
}

static void
finalize (GObject *object)
{
  gst_caps_unref (GST_SPEAD_PAY (object)->caps);
  G_OBJECT_CLASS (gst_spead_pay_parent_class)->finalize (object);
}

static void
gst_spead_pay_class_init (GstSpeadPayClass *klass)
{
  static GstStaticPadTemplate source = GST_STATIC_PAD_TEMPLATE ("src",
      GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (XCORR_SPEAD_MEDIA_TYPE));
  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  GstXcorrBridgeClass *bridge_class = GST_XCORR_BRIDGE_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = finalize;
  element_class->change_state = change_state;
  bridge_class->configure = configure;
  bridge_class->process = process;
  bridge_class->finish = finish;
  bridge_class->release = release;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadPay, address_bits), enum,
      "flavour", "Flavour", "The bits in an item pointer, and in its address",
      flavour_get_type (), 48);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadPay, packet_bytes), uint,
      "packet-bytes", "Packet bytes",
      "The largest packet, without the headers of UDP and IP", MIN_PACKET_BYTES,
      MAX_UDP_BYTES, 1472);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadPay, rate_mbps), double,
      "rate-mbps", "Rate",
      "The most megabits of packets to send in a second; 0 sets no limit", 0,
      1e6, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSpeadPay, description_interval),
      uint, "description-interval-slabs", "Description interval",
      "Slabs after which the description is repeated; 0 never repeats it", 0,
      G_MAXINT, 16);

  gst_xcorr_add_pad_template (
      element_class, "sink", GST_PAD_SINK, GST_PAD_ALWAYS);
  gst_element_class_add_static_pad_template (element_class, &source);
  gst_element_class_set_static_metadata (element_class, "SPEAD payloader",
      "Codec/Payloader/Network/Array", "Cuts arrays into SPEAD packets",
      "The gst-xcorr authors");
}

static void
gst_spead_pay_init (GstSpeadPay *self)
{
  self->caps = gst_caps_new_empty_simple (XCORR_SPEAD_MEDIA_TYPE);
}
