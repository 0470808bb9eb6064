/* A network that loses, delays, repeats, spoils and reorders speadpay's
 * packets. */
#pragma once

#include "tests/support/spead.h"

#define TEST_JOURNEY_SEEDS 8

enum {
  TEST_ITEM_ARRAY = 0x7802,
  TEST_ITEM_START,
  TEST_ITEM_FIRST_PLANE = 0x7840,
};

/* What arrives, what never does in time, and what the receiver must count. */
typedef struct {
  GPtrArray *arrived;
  GPtrArray *missed;
  TestCounts counts;
} TestJourney;

void test_journey_clear (TestJourney *journey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (TestJourney, test_journey_clear)

gboolean test_packet_has (GstBuffer *packet, guint id);
/* Spares the first description and the stop. Heaps of data are lost whole by
 * their number, so that some seeds lose the first and some the last. */
TestJourney test_journey_make (GPtrArray *sent, guint32 seed);
/* Feeds `speaddepay REST`, and checks what it counts. */
TestRun *test_journey_arrive (const TestJourney *journey, const gchar *rest);
/* Returns: (transfer full): 1 for each byte of a slab that was missed. */
guint8 *test_journey_holes (
    const TestJourney *journey, guint64 array, guint64 start, gsize size);
