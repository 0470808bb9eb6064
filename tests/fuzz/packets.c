/* Targets for what comes from a network. None of them opens a socket. */
#include <string.h>

#include "elements/formats/spead/spead-descriptor.h"
#include "elements/formats/spead/spead-packet.h"
#include "elements/radio/spead-items.h"
#include "plugin/stream/nesting.h"
#include "tests/fuzz/fuzz.h"

static gboolean
read_descriptor (XcorrSpeadItem item)
{
  /* A copy, so that the sanitizer sees the item's bounds. */
  g_autofree guint8 *bytes = g_memdup2 (item.data, item.size);
  XcorrSpeadDescriptor descriptor;

  if (!xcorr_spead_descriptor_parse (&descriptor, bytes, item.size))
    return FALSE;
  FUZZ_REQUIRE (memchr (descriptor.name, 0, sizeof descriptor.name) != NULL);
  FUZZ_REQUIRE (descriptor.shape.rank <= XCORR_FILE_MAX_RANK);
  g_free (xcorr_shape_describe (&descriptor.shape));
  return TRUE;
}

gboolean
fuzz_spead_packet (FuzzInput input)
{
  XcorrSpeadPacket packet;
  gboolean is_good = TRUE;

  if (!xcorr_spead_packet_parse (&packet, input.data, input.size))
    return FALSE;
  FUZZ_REQUIRE (packet.header_size <= input.size &&
      packet.payload_size <= input.size - packet.header_size);
  (void) xcorr_spead_label_read (&packet);
  if (packet.heap_offset != 0 || packet.heap_size != packet.payload_size)
    return TRUE;

  for (guint i = 0; i < packet.n_pointers; i++) {
    const XcorrSpeadItem item =
        xcorr_spead_item_at (&packet, input.data + packet.header_size, i);

    FUZZ_REQUIRE (item.size == 0 ||
        (item.data >= input.data && item.size <= input.size &&
            (gsize) (item.data - input.data) <= input.size - item.size));
    if (xcorr_spead_pointer_at (packet.pointers, i, packet.address_bits).id ==
        XCORR_SPEAD_DESCRIPTOR)
      is_good &= read_descriptor (item);
  }
  return is_good;
}

/* Settings, then packets with a line `--` between them. */
gboolean
fuzz_spead_stream (FuzzInput input)
{
  g_autofree gchar *settings = fuzz_take_line (&input);
  FuzzRig *rig = fuzz_rig_new ("speaddepay", "max-heap-bytes=65536", settings,
      "window-heaps mask-losses item caps timestamp-item timestamp-step "
      "heap-step");
  FuzzInput packet;

  fuzz_rig_begin_stream (
      rig, gst_caps_new_empty_simple (XCORR_SPEAD_MEDIA_TYPE), NULL);
  do
    packet = fuzz_take_part (&input, "\n--\n", 4);
  while (packet.size > 0 &&
      fuzz_rig_push (rig, gst_buffer_new_memdup (packet.data, packet.size)));
  return fuzz_rig_finish (rig);
}

/* Sends what gdpdepay would have unpacked. Tells whether that was the mark. */
static gboolean
send_unpacked (GstPad *pad, const gchar *line)
{
  if (g_str_equal (line, "mark") || g_str_equal (line, "data")) {
    GstBuffer *buffer =
        line[0] == 'd' ? gst_buffer_new_memdup (line, 1) : gst_buffer_new ();

    buffer->offset = buffer->offset_end = G_MAXUINT64 - 1;
    (void) gst_pad_push (pad, buffer);
    return line[0] == 'm';
  }

  /* This parsing is gdpdepay's, and not ours. */
  GstStructure *fields = gst_xcorr_text_is_shallow (line)
      ? gst_structure_from_string (line, NULL)
      : NULL;
  if (fields == NULL)
    return FALSE;
  if (gst_structure_has_name (fields, "start")) {
    gst_structure_set (fields, "stream-id", G_TYPE_STRING, "fuzz", NULL);
    gst_pad_push_event (
        pad, gst_event_new_custom (GST_EVENT_STREAM_START, fields));
    return FALSE;
  }

  g_autoptr (GstCaps) caps = gst_caps_new_full (fields, NULL);
  if (gst_caps_is_fixed (caps))
    gst_pad_push_event (pad, gst_event_new_caps (caps));
  return FALSE;
}

/* A line for each event or buffer. Once the mark is promised, a stream of
 * arrays must not pass for whole without it. */
gboolean
fuzz_gdp_mark (FuzzInput input)
{
  g_autoptr (GstElement) pipeline =
      gst_object_ref_sink (gst_pipeline_new ("p"));
  GstElement *depay = gst_element_factory_make ("gdpdepay", "depay");
  GstElement *sink = gst_element_factory_make ("fakesink", "sink");
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  gboolean has_mark = FALSE;
  GstSegment segment;

  FUZZ_REQUIRE (depay != NULL);
  g_object_set (sink, "async", FALSE, NULL);
  /* Any element of ours has the mark looked for. */
  gst_bin_add_many (GST_BIN (pipeline), depay, sink,
      gst_element_factory_make ("speadpay", "ours"), NULL);
  gst_element_link (depay, sink);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);

  GstPad *pad = depay->srcpads->data;
  send_unpacked (pad, "start,xcorr-end-mark=1");
  send_unpacked (pad, GST_XCORR_MEDIA_TYPE);
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_pad_push_event (pad, gst_event_new_segment (&segment));
  while (input.size > 0) {
    g_autofree gchar *line = fuzz_take_line (&input);

    has_mark =
        send_unpacked (pad, line) || (has_mark && !g_str_equal (line, "data"));
  }
  send_unpacked (pad, GST_XCORR_MEDIA_TYPE);
  gst_pad_push_event (pad, gst_event_new_eos ());

  g_autoptr (GstMessage) error = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  FUZZ_REQUIRE (has_mark || error != NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return error == NULL;
}
