#include "tests/support/spead-journey.h"

#include <string.h>

#include "tests/support/suite.h"

static TestJourney
journey_new (void)
{
  return (TestJourney){ .arrived = test_packets_new (),
    .missed = test_packets_new () };
}

void
test_journey_clear (TestJourney *journey)
{
  g_ptr_array_unref (journey->arrived);
  g_ptr_array_unref (journey->missed);
}

gboolean
test_packet_has (GstBuffer *packet, guint id)
{
  return test_packet_get (packet, id) != TEST_SPEAD_NONE;
}

static GstBuffer *
spoil (GstBuffer *packet, GRand *random)
{
  GstBuffer *copy = gst_buffer_copy_deep (packet);
  const gint kind = g_rand_int_range (random, 0, 6);

  if (kind < 3) /* the magic number, the version or the flavour */
    gst_buffer_memset (copy, kind, 0x77, 1);
  else if (kind == 3)
    gst_buffer_set_size (
        copy, g_rand_int_range (random, 0, (gint) gst_buffer_get_size (copy)));
  else
    test_packet_set (
        copy, kind == 4 ? TEST_HEAP_OFFSET : TEST_HEAP_SIZE, 1ULL << 39);
  return copy;
}

static void
jostle (GPtrArray *packets, GRand *random)
{
  for (guint first = 0; first + 6 < packets->len; first += 6)
    for (guint i = first; i < first + 6; i++) {
      const guint k = first + g_rand_int_range (random, 0, 6);
      gpointer packet = packets->pdata[i];

      packets->pdata[i] = packets->pdata[k];
      packets->pdata[k] = packet;
    }
}

static void
count_heaps (TestJourney *journey, GPtrArray *sent)
{
  for (guint i = 0, end = 0; i < sent->len; i = end) {
    guint n_missed = 0;

    do
      n_missed += g_ptr_array_find (journey->missed, sent->pdata[end++], NULL);
    while (end < sent->len &&
        test_packet_get (sent->pdata[end], TEST_HEAP_OFFSET) > 0);
    journey->counts.lost_heaps += n_missed == end - i;
    journey->counts.damaged_heaps += n_missed > 0 && n_missed < end - i;
  }
}

TestJourney
test_journey_make (GPtrArray *sent, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  g_autoptr (GPtrArray) late = test_packets_new ();
  TestJourney journey = journey_new ();
  const guint n_before_stops = sent->len - 3;

  for (guint i = 0; i < n_before_stops; i++) {
    GstBuffer *packet = sent->pdata[i];
    const guint64 heap = test_packet_get (packet, TEST_HEAP_COUNTER);
    const gint fate = heap <= 2 ? 9 : g_rand_int_range (random, 0, 30);

    if (test_packet_has (packet, TEST_ITEM_FIRST_PLANE) &&
        (heap + seed) % TEST_JOURNEY_SEEDS == 0) {
      g_ptr_array_add (journey.missed, gst_buffer_ref (packet));
      continue;
    }
    g_ptr_array_add (
        fate < 3 ? journey.missed : journey.arrived, gst_buffer_ref (packet));
    if (fate == 1 && heap < 8)
      g_ptr_array_add (late, gst_buffer_ref (packet));
    if (fate == 2)
      g_ptr_array_add (journey.arrived, spoil (packet, random));
    if (fate == 3)
      g_ptr_array_add (journey.arrived, gst_buffer_ref (packet));
    journey.counts.malformed += fate == 2;
    journey.counts.repeated += fate == 3;
  }
  jostle (journey.arrived, random);
  journey.counts.late = late->len;
  g_ptr_array_extend_and_steal (journey.arrived, g_steal_pointer (&late));
  g_ptr_array_add (
      journey.arrived, gst_buffer_ref (sent->pdata[n_before_stops]));
  journey.counts.packets = journey.arrived->len;
  journey.counts.lost = journey.missed->len;
  count_heaps (&journey, sent);
  return journey;
}

TestRun *
test_journey_arrive (const TestJourney *journey, const gchar *rest)
{
  TestCounts counts;
  TestRun *run = test_spead_receive (journey->arrived, rest, &counts);

  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_uint64 (counts.packets, journey->counts.packets);
  fail_unless_equals_uint64 (counts.lost, journey->counts.lost);
  fail_unless_equals_uint64 (counts.late, journey->counts.late);
  fail_unless_equals_uint64 (counts.repeated, journey->counts.repeated);
  fail_unless_equals_uint64 (counts.malformed, journey->counts.malformed);
  fail_unless_equals_uint64 (counts.lost_heaps, journey->counts.lost_heaps);
  fail_unless_equals_uint64 (
      counts.damaged_heaps, journey->counts.damaged_heaps);
  test_assert_mentions (run->warnings->str, "were lost");
  return run;
}

guint8 *
test_journey_holes (
    const TestJourney *journey, guint64 array, guint64 start, gsize size)
{
  guint8 *holes = g_malloc0 (size);

  for (guint i = 0; i < journey->missed->len; i++) {
    GstBuffer *packet = journey->missed->pdata[i];

    if (test_packet_has (packet, TEST_ITEM_FIRST_PLANE) &&
        test_packet_get (packet, TEST_ITEM_ARRAY) == array &&
        test_packet_get (packet, TEST_ITEM_START) == start)
      memset (holes + test_packet_get (packet, TEST_HEAP_OFFSET), 1,
          test_packet_get (packet, TEST_PAYLOAD_SIZE));
  }
  return holes;
}
