/* speaddepay reads senders that are not speadpay. */
#include <string.h>

#include "tests/support/spead.h"
#include "tests/support/suite.h"

#define DATA_ID 0x1000
#define TIME_ID 0x1001
#define N_HEAPS 12
/* Each is [chan=2][time=10][re, im] of 16 bits, in 4 packets. */
#define HEAP_BYTES 80
#define PIECE_BYTES 20
#define VOLTAGES \
  "caps=\"" TEST_CAPS ("content=voltage,format=ci16,axes=ant:chan:time:pol," \
                       "ant=1,chan=2,time=0,pol=1") "\""

typedef struct {
  guint address_bits;
  guint step; /* of the heap counter */
  gboolean gives_size;
  gboolean describes; /* the data as big-endian */
  gboolean is_timed;
  const gchar *settings;
} Sender;

static const Sender senders[] = {
  { 48, 1, TRUE, FALSE, FALSE, "item=0x1000 " VOLTAGES },
  { 40, 1, TRUE, TRUE, FALSE, VOLTAGES },
  { 40, 7, TRUE, TRUE, FALSE, "item=volts heap-step=7 " VOLTAGES },
  { 48, 1, FALSE, FALSE, FALSE, "item=4096 " VOLTAGES },
  { 48, 1, TRUE, TRUE, TRUE,
      "timestamp-item=0x1001 timestamp-step=3 " VOLTAGES },
};

/* The standard pointers come last, and the others in the first packet alone. */
static void
add_heap (GPtrArray *packets, const Sender *sender, guint64 counter,
    const TestPointer *items, guint n_items, const guint8 *payload, gsize size)
{
  gsize offset = 0;

  do {
    const gsize piece = MIN (size - offset, PIECE_BYTES);
    guint count = offset == 0 ? n_items : 0;
    TestPointer pointers[8];

    memcpy (pointers, items, count * sizeof *items);
    pointers[count++] = (TestPointer){ TEST_IMMEDIATE (TEST_HEAP_COUNTER),
      counter * sender->step };
    pointers[count++] =
        (TestPointer){ TEST_IMMEDIATE (TEST_HEAP_OFFSET), offset };
    pointers[count++] =
        (TestPointer){ TEST_IMMEDIATE (TEST_PAYLOAD_SIZE), piece };
    if (sender->gives_size)
      pointers[count++] =
          (TestPointer){ TEST_IMMEDIATE (TEST_HEAP_SIZE), size };
    g_ptr_array_add (packets,
        test_packet_new (
            sender->address_bits, pointers, count, payload + offset, piece));
    offset += piece;
  } while (offset < size);
}

/* Of `volts`: the type i16, and the shape [varies][10][2]. */
static void
add_descriptor (GPtrArray *packets, const Sender *sender)
{
  const gsize width = sender->address_bits / 8 + 1;
  const gsize shape = 5 + 10 - width, size = shape + 3 * width;
  const TestPointer parts[] = { { TEST_IMMEDIATE (TEST_HEAP_COUNTER), 1 },
    { TEST_IMMEDIATE (TEST_HEAP_OFFSET), 0 },
    { TEST_IMMEDIATE (TEST_PAYLOAD_SIZE), size },
    { TEST_IMMEDIATE (0x14), DATA_ID }, { 0x10, 0 }, { 0x11, 5 }, { 0x13, 5 },
    { 0x12, shape } };
  guint8 payload[40] = "voltsi", bytes[128];

  payload[shape - 1] = 16;
  payload[shape] = 1;
  payload[shape + 2 * width - 1] = 10;
  payload[shape + 3 * width - 1] = 2;

  g_autoptr (GstBuffer) descriptor = test_packet_new (
      sender->address_bits, parts, G_N_ELEMENTS (parts), payload, size);
  add_heap (packets, sender, 1, &(TestPointer){ TEST_DESCRIPTOR, 0 }, 1, bytes,
      gst_buffer_extract (descriptor, 0, bytes, sizeof bytes));
}

static guint8
byte_at (guint heap, gsize offset)
{
  return (guint8) (1 + (heap * 83 + offset) % 251);
}

/* With timestamps, the counter does not tell of the lost heaps. */
static GPtrArray *
send_heaps (const Sender *sender, guint lost_heaps)
{
  GPtrArray *packets = test_packets_new ();
  guint8 payload[HEAP_BYTES];
  guint64 counter = 2;

  if (sender->describes)
    add_descriptor (packets, sender);
  for (guint heap = 0; heap < N_HEAPS; heap++) {
    const TestPointer items[] = { { DATA_ID, 0 },
      { TEST_IMMEDIATE (TIME_ID), 3 * (500 + 10 * heap) } };

    for (gsize i = 0; i < HEAP_BYTES; i++)
      payload[i ^ (gsize) sender->describes] = byte_at (heap, i);
    if (lost_heaps >> heap & 1)
      counter += !sender->is_timed;
    else
      add_heap (packets, sender, counter++, items, 2, payload, HEAP_BYTES);
  }
  add_heap (packets, sender, counter,
      &(TestPointer){ TEST_IMMEDIATE (TEST_CONTROL), 2 }, 1, payload, 0);
  return packets;
}

GST_START_TEST (heaps_keep_their_places_and_holes_are_marked)
{
  const Sender *sender = &senders[__i__];
  g_autoptr (GPtrArray) packets = send_heaps (sender, 1 << 3 | 1 << 4);
  guint8 data[2][N_HEAPS][40], valid[2][N_HEAPS][10];
  TestCounts counts;

  /* The third packet of heap 11, and the first of heap 9 with its pointers. */
  g_ptr_array_remove_index (packets, packets->len - 3);
  g_ptr_array_remove_index (packets, packets->len - 12);
  for (guint heap = 0; heap < N_HEAPS; heap++)
    for (gsize i = 0; i < HEAP_BYTES; i++) {
      const gboolean is_lost = heap == 3 || heap == 4 ||
          (heap == 9 && i / PIECE_BYTES == 0) ||
          (heap == 11 && i / PIECE_BYTES == 2);

      data[i / 40][heap][i % 40] = is_lost ? 0 : byte_at (heap, i);
      valid[i / 40][heap][i % 40 / 4] = !is_lost;
    }

  g_autoptr (TestRun) run =
      test_spead_receive (packets, sender->settings, &counts);
  g_autoptr (GBytes) all_data = g_bytes_new (data, sizeof data);
  g_autoptr (GBytes) all_valid = g_bytes_new (valid, sizeof valid);
  test_assert_plane (run, "data", all_data);
  test_assert_plane (run, "valid", all_valid);
  fail_unless_equals_uint64 (counts.lost, sender->is_timed ? 2 : 10);
  fail_unless_equals_int64 (
      gst_xcorr_info_get_integer (&run->stream->info, "first-sample", 0),
      sender->is_timed ? 500 : 0);
}
GST_END_TEST

GST_START_TEST (without_settings_each_heap_is_an_array)
{
  g_autoptr (GPtrArray) packets = send_heaps (&senders[1], 1 << 11);
  g_autoptr (TestRun) run = test_spead_receive (packets, "", NULL);
  g_autofree gchar *shape = gst_xcorr_info_describe (&run->stream->info, 0);
  guint8 data[N_HEAPS][HEAP_BYTES] = { 0 };

  for (guint i = 0; i < 11 * HEAP_BYTES; i++)
    data[i / HEAP_BYTES][i % HEAP_BYTES] =
        byte_at (i / HEAP_BYTES, i % HEAP_BYTES);
  g_autoptr (GBytes) expected = g_bytes_new (data, sizeof data);
  test_assert_plane (run, "data", expected);
  fail_unless_equals_string (shape, "i16 [d0=2][d1=10][d2=2]");
}
GST_END_TEST

static const struct {
  guint sender;
  const gchar *settings;
  const gchar *cause;
} mistakes[] = {
  { 0, "", "12 heaps came, but no description" },
  { 1, "item=bolts", "called bolts; set item to one of: volts (0x1000)" },
  { 1, "caps=\"" TEST_CAPS ("format=f32,axes=x,x=20") "\"",
      "80 bytes of i16 numbers, which are not a slab of f32 [x=20]" },
  { 1, "caps=\"" TEST_CAPS ("format=i16,axes=y:x,y=0,x=7") "\"", "[x=7]" },
  { 1, "caps=\"" TEST_CAPS ("format=i16,axes=x,x=30") "\"", "past its end" },
  { 1, "caps=\"" TEST_CAPS ("format=i16,axes=x,x=0,planes=w/u8/x") "\"",
      "the plane 'w'" },
  { 1, "caps=\"" TEST_CAPS ("format=i16") "\"", "no field 'axes'" },
  { 1, "timestamp-item=clock", "timestamp-item is 'clock'" },
};

GST_START_TEST (settings_that_do_not_fit_are_explained)
{
  g_autoptr (GPtrArray) packets =
      send_heaps (&senders[mistakes[__i__].sender], 0);
  g_autoptr (TestRun) run =
      test_spead_receive (packets, mistakes[__i__].settings, NULL);

  test_assert_mentions (run->error, mistakes[__i__].cause);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, heaps_keep_their_places_and_holes_are_marked, senders);
  tcase_add_test (cases, without_settings_each_heap_is_an_array);
  TEST_ADD_FOR_EACH (cases, settings_that_do_not_fit_are_explained, mistakes);
}

TEST_MAIN (add_cases)
