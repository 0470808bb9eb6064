/* SPEAD packets, read and written with nothing in common with the product. */
#pragma once

#include "tests/support/arrays.h"

#define TEST_SPEAD_NONE G_MAXUINT64
/* An ID with the flag of an immediate item. */
#define TEST_IMMEDIATE(id) ((id) | 1U << 31)

enum {
  TEST_HEAP_COUNTER = 1,
  TEST_HEAP_SIZE,
  TEST_HEAP_OFFSET,
  TEST_PAYLOAD_SIZE,
  TEST_DESCRIPTOR,
  TEST_CONTROL,
};

typedef struct {
  guint id;
  guint64 value;
} TestPointer;

GPtrArray *test_packets_new (void);
/* The value or address of the first pointer to @id, or TEST_SPEAD_NONE. */
guint64 test_packet_get (GstBuffer *packet, guint id);
void test_packet_set (GstBuffer *packet, guint id, guint64 value);
GstBuffer *test_packet_new (guint address_bits, const TestPointer *pointers,
    guint n_pointers, const guint8 *payload, gsize size);

/* Runs @line, which ends with speadpay. Returns: (transfer full): packets. */
GPtrArray *test_spead_send (const gchar *line);
GPtrArray *test_spead_send_array (
    const TestArray *array, const gchar *settings);

typedef struct {
  guint64 packets, late, repeated, lost, malformed;
  guint64 lost_heaps, damaged_heaps, undescribed_heaps;
} TestCounts;

/* Feeds `speaddepay REST ! fakesink`, which may fail. @counts may be NULL. */
TestRun *test_spead_receive (
    GPtrArray *packets, const gchar *rest, TestCounts *counts);
