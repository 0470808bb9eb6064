/* What speadpay sends, and how a stream gets through speaddepay and ends. */
#include <string.h>
#include <zlib.h>

#include "tests/support/spead.h"
#include "tests/support/suite.h"

#define STREAM_ID 0x7800
#define DESCRIPTION_ID 0x7820
#define FIRST_PLANE_ID 0x7840
#define SMALL "arraytestsrc format=u16 shape=12x300 slab-size=3"

static const gchar *const sources[] = {
  "skysimsrc antennas=3 channels=5 samples=333 slab-size=100",
  ("skysimsrc content=visibility antennas=4 channels=7 dumps=3 slab-size=3 "
   "beam=mwa frequency-hz=2e8 announce-ionosphere=true"),
  "arraytestsrc format=cbf16 shape=3x50x7 slab-axis=d1 slab-size=20 arrays=2",
  "arraytestsrc format=u8 shape=0 length=5 slab-size=1 arrays=2",
  "randomcatalogsrc box=10 count=101",
};

static void
assert_same_buffers (GPtrArray *actual, GPtrArray *expected)
{
  fail_unless (expected->len > 0 && actual->len == expected->len);
  for (guint i = 0; i < expected->len; i++) {
    GstBuffer *a = actual->pdata[i], *b = expected->pdata[i];
    GstMapInfo map;

    fail_unless (a->offset == b->offset && a->offset_end == b->offset_end &&
        a->pts == b->pts && a->duration == b->duration &&
        GST_BUFFER_FLAG_IS_SET (a, GST_BUFFER_FLAG_GAP) ==
            GST_BUFFER_FLAG_IS_SET (b, GST_BUFFER_FLAG_GAP));
    fail_unless (gst_buffer_map (b, &map, GST_MAP_READ));
    gst_check_buffer_data (a, map.data, map.size);
    gst_buffer_unmap (b, &map);
  }
}

GST_START_TEST (a_stream_comes_through_whole)
{
  g_autoptr (TestRun) direct =
      test_launch ("%s ! fakesink name=out", sources[__i__]);
  g_autoptr (TestRun) carried =
      test_launch ("%s ! speadpay flavour=64-%d rate-mbps=900 ! speaddepay "
                   "mask-losses=false ! fakesink name=out",
          sources[__i__], __i__ % 2 ? 40 : 48);

  fail_unless (gst_xcorr_stream_is_equal (carried->stream, direct->stream));
  assert_same_buffers (carried->buffers, direct->buffers);
  fail_unless_equals_string (carried->warnings->str, "");
}
GST_END_TEST

GST_START_TEST (gaps_jumps_and_numbers_wider_than_an_item_come_through)
{
  g_autoptr (TestArray) array =
      test_array_new (TEST_CAPS ("format=i8,axes=y:x,y=0,x=9"), 10, 2);

  for (guint i = 0; i < array->buffers->len; i++) {
    GstBuffer *slab = array->buffers->pdata[i];

    slab->offset += i < 2 ? 7 : 1ULL << 50;
    slab->offset_end = slab->offset + 2;
    slab->pts = (guint64) i << 47;
    slab->duration = i == 1 ? 1ULL << 41 : 5;
  }
  GST_BUFFER_FLAG_SET (array->buffers->pdata[3], GST_BUFFER_FLAG_GAP);

  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers,
      "speadpay flavour=64-40 ! speaddepay ! fakesink name=out");
  assert_same_buffers (run->buffers, array->buffers);
}
GST_END_TEST

GST_START_TEST (the_packets_are_spead_and_spread_over_their_slab)
{
  g_autoptr (TestArray) array = test_array_new (
      TEST_CAPS ("format=f32,axes=y:x,y=0,x=30000,planes=w/u8/y"), 1, 1);
  GstBuffer *slab = array->buffers->pdata[0];
  guint64 offset = 0, n_heaps = 0, latest = 0;

  slab->pts = slab->duration = GST_SECOND;
  g_autoptr (GPtrArray) packets = test_spead_send_array (
      array, __i__ ? "flavour=64-40 packet-bytes=8972" : "");
  for (guint i = 0; i < packets->len; i++) {
    GstBuffer *packet = packets->pdata[i];
    const gsize size = test_packet_get (packet, TEST_PAYLOAD_SIZE);
    GstMapInfo map;

    fail_unless (gst_buffer_map (packet, &map, GST_MAP_READ));
    fail_unless (
        memcmp (map.data, __i__ ? "S\4\3\5\0\0" : "S\4\2\6\0\0", 6) == 0);
    fail_unless_equals_uint64 (map.size, 8 + 8 * map.data[7] + size);
    fail_unless (size > 0 && map.size <= (__i__ ? 8972 : 1472));
    n_heaps += offset == 0;
    fail_unless (test_packet_get (packet, TEST_HEAP_COUNTER) == n_heaps &&
        test_packet_get (packet, TEST_HEAP_OFFSET) == offset);
    fail_unless_equals_uint64 (test_packet_get (packet, TEST_CONTROL),
        n_heaps == 1      ? 0
            : n_heaps > 4 ? 2
                          : TEST_SPEAD_NONE);
    if (n_heaps == 4) {
      fail_unless (test_packet_get (packet, FIRST_PLANE_ID + 1) == 120064 &&
          !gst_buffer_memcmp (slab, offset, map.data + map.size - size, size));
      fail_unless (packet->pts >= MAX (latest, GST_SECOND) &&
          packet->pts <= GST_SECOND + GST_SECOND * offset / 120065);
      latest = packet->pts;
    }
    offset = (offset + size) % test_packet_get (packet, TEST_HEAP_SIZE);
    gst_buffer_unmap (packet, &map);
  }
  fail_unless (n_heaps == 7 && offset == 0 && latest > 1500 * GST_MSECOND);
}
GST_END_TEST

/* Only a lower bound, which no load on the machine can break. */
GST_START_TEST (a_sender_keeps_under_its_rate)
{
  const gint64 start = g_get_monotonic_time ();

  test_run_free (test_launch ("arraytestsrc format=u8 shape=1000x1000 ! "
                              "speadpay rate-mbps=40 ! fakesink"));
  fail_unless (g_get_monotonic_time () - start >= 8 * 1000 * 1000 / 40);
}
GST_END_TEST

static void
assert_description_fails (const gchar *text, const gchar *cause)
{
  const gsize size = strlen (text);
  const TestPointer pointers[] = { { TEST_IMMEDIATE (TEST_HEAP_COUNTER), 1 },
    { TEST_IMMEDIATE (TEST_HEAP_OFFSET), 0 },
    { TEST_IMMEDIATE (TEST_PAYLOAD_SIZE), size }, { DESCRIPTION_ID, 0 },
    { TEST_IMMEDIATE (STREAM_ID), crc32_z (0, (const guint8 *) text, size) } };
  g_autoptr (GPtrArray) packets = test_packets_new ();

  g_ptr_array_add (packets,
      test_packet_new (
          48, pointers, G_N_ELEMENTS (pointers), (const guint8 *) text, size));
  g_autoptr (TestRun) run = test_spead_receive (packets, "", NULL);
  test_assert_mentions (run->error, cause);
}

#define SIX_TIMES(text) text text text text text text

GST_START_TEST (a_description_that_cannot_be_read_is_an_error)
{
  static const gchar *const cases[][2] = {
    { "xcorr-spead-2\n\n", "'xcorr-spead-2', and this release" },
    { "xcorr-spead-1\n", "not a line of caps" },
    { "xcorr-spead-1\n" TEST_CAPS ("format=u9,axes=x,x=1\nxcorr-metadata-1"),
        "'u9'" },
    { "xcorr-spead-1\na,b=" SIX_TIMES (SIX_TIMES ("[a,c=\"]\",b=")) "\na",
        "too many brackets" },
    { "xcorr-spead-1\na\na,b=" SIX_TIMES (SIX_TIMES ("<{")),
        "too many brackets" },
  };

  assert_description_fails (cases[__i__][0], cases[__i__][1]);
}
GST_END_TEST

/* Each would overflow the stack of GStreamer's parser. */
GST_START_TEST (brackets_do_not_hide_in_quotes_or_escapes)
{
  static const gchar *const cases[][3] = {
    { "", "<\">\",", "1" },
    { "(structure)\"c,d=", "\\074", "\"" },
    { "(structure)\"c,d=(structure)\\\"e,f=", "\\134173", "\\\"\"" },
  };
  g_autoptr (GString) text = g_string_new ("xcorr-spead-1\na\na,b=");

  g_string_append (text, cases[__i__][0]);
  for (gint i = 0; i < 100000; i++)
    g_string_append (text, cases[__i__][1]);
  g_string_append (text, cases[__i__][2]);
  assert_description_fails (text->str, "too many brackets");
}
GST_END_TEST

GST_START_TEST (what_gives_no_stream_is_an_error)
{
  test_launch_fails ("slabs have 18000 bytes, and max-heap-bytes is 9000",
      "arraytestsrc format=u8 shape=18000 ! speadpay ! speaddepay "
      "max-heap-bytes=9000 ! fakesink");
  test_launch_fails ("max-heap-bytes is 100; raise",
      SMALL " ! speadpay ! speaddepay max-heap-bytes=100 ! fakesink");
  test_launch_fails ("3 packets were malformed",
      "fakesrc num-buffers=3 sizetype=fixed filltype=pattern ! speaddepay ! "
      "fakesink");
}
GST_END_TEST

GST_START_TEST (a_senders_failure_fails_the_receiver)
{
  g_autoptr (TestArray) array =
      test_array_new (TEST_CAPS ("format=i8,axes=y:x,y=9,x=9"), 8, 2);
  g_autoptr (TestRun) sender = test_feed (array->caps, array->buffers,
      "speadpay ! identity ! fakesink name=out async=false");

  test_assert_mentions (sender->error, "an array ended after");
  g_autoptr (TestRun) run = test_spead_receive (sender->buffers,
      "! tee name=t ! arraysink location=out.npy t. ! queue", NULL);
  test_assert_mentions (run->error, "the sender's pipeline failed");
  test_assert_files ("");
}
GST_END_TEST

/* As on a network, no EOS comes: a stop waits behind a heap with a hole, or the
 * stop is lost too. The packets are one list, so no silence comes between them.
 */
GST_START_TEST (silence_ends_a_stream_and_the_counts_are_posted)
{
  g_autoptr (GPtrArray) packets = test_spead_send (SMALL " ! speadpay");
  g_autoptr (GstElement) pipeline =
      test_parse ("identity name=in ! speaddepay %s ! fakesink async=false",
          __i__ ? "timeout-s=0.05" : "patience-s=0.05");
  g_autoptr (GstElement) in = gst_bin_get_by_name (GST_BIN (pipeline), "in");
  GstPad *pad = in->srcpads->data;
  GstBufferList *list = gst_buffer_list_new ();
  GstSegment segment;
  guint64 n_lost = 0;

  g_ptr_array_set_size (packets, (gint) packets->len - (__i__ ? 3 : 2));
  g_ptr_array_remove_index (packets, packets->len - 2);
  for (guint i = 0; i < packets->len; i++)
    gst_buffer_list_add (list, gst_buffer_ref (packets->pdata[i]));
  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_pad_push_event (pad, gst_event_new_stream_start ("spead"));
  gst_pad_push_event (pad, gst_event_new_segment (&segment));
  fail_unless (gst_pad_push_list (pad, list) == GST_FLOW_OK);

  g_autoptr (GstMessage) counts = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), 120 * GST_SECOND, GST_MESSAGE_ELEMENT);
  g_autoptr (GstMessage) end = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (pipeline), 120 * GST_SECOND, GST_MESSAGE_EOS);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  fail_unless (counts != NULL && end != NULL &&
      gst_message_has_name (counts, "xcorr-spead"));
  gst_structure_get_uint64 (
      gst_message_get_structure (counts), "lost-packets", &n_lost);
  fail_unless_equals_uint64 (n_lost, 1);
}
GST_END_TEST

/* The socket takes all packets before the receiver reads any, so what it keeps
 * does not depend on the machine's load. It need keep only the first slab. */
GST_START_TEST (voltages_cross_the_loopback)
{
  static const gchar source[] =
      "skysimsrc antennas=3 channels=4 samples=600 slab-size=100";
  g_autoptr (GstElementFactory) udp = gst_element_factory_find ("udpsrc");
  gint port = 0;

  if (udp == NULL) {
    g_print ("without GStreamer's udp plugin, the loopback case is skipped\n");
    return;
  }

  g_autoptr (TestRun) direct = test_launch ("%s ! fakesink name=out", source);
  g_autoptr (GstElement) receiver = test_parse (
      "udpsrc name=udp address=127.0.0.1 port=0 reuse=false ! "
      "speaddepay mask-losses=false timeout-s=30 ! fakesink name=out");
  g_autoptr (GstElement) socket =
      gst_bin_get_by_name (GST_BIN (receiver), "udp");
  gst_element_set_state (receiver, GST_STATE_PAUSED);
  g_object_get (socket, "port", &port, NULL);
  fail_unless (port > 0);
  test_run_free (test_launch ("%s ! speadpay ! udpsink host=127.0.0.1 port=%d "
                              "bind-address=127.0.0.1",
      source, port));

  g_autoptr (TestRun) run = test_run_pipeline (receiver, NULL);
  fail_if (run->error != NULL, "%s", run->error);
  fail_unless (gst_xcorr_stream_is_equal (run->stream, direct->stream));
  if (run->warnings->len > 0) {
    g_print ("only the first slab is compared: %s", run->warnings->str);
    g_ptr_array_set_size (direct->buffers, 1);
    g_ptr_array_set_size (run->buffers, MIN ((gint) run->buffers->len, 1));
  }
  assert_same_buffers (run->buffers, direct->buffers);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, a_stream_comes_through_whole, sources);
  tcase_add_test (
      cases, gaps_jumps_and_numbers_wider_than_an_item_come_through);
  tcase_add_loop_test (
      cases, the_packets_are_spead_and_spread_over_their_slab, 0, 2);
  tcase_add_test (cases, a_sender_keeps_under_its_rate);
  tcase_add_loop_test (
      cases, a_description_that_cannot_be_read_is_an_error, 0, 5);
  tcase_add_loop_test (cases, brackets_do_not_hide_in_quotes_or_escapes, 0, 3);
  tcase_add_test (cases, what_gives_no_stream_is_an_error);
  tcase_add_test (cases, a_senders_failure_fails_the_receiver);
  tcase_add_loop_test (
      cases, silence_ends_a_stream_and_the_counts_are_posted, 0, 2);
  tcase_add_test (cases, voltages_cross_the_loopback);
}

TEST_MAIN (add_cases)
