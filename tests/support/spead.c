#include "tests/support/spead.h"

#include "tests/support/suite.h"

GPtrArray *
test_packets_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
}

static guint64
word_at (GstBuffer *packet, guint index)
{
  guint64 word = 0;

  gst_buffer_extract (packet, 8 * index, &word, 8);
  return GUINT64_FROM_BE (word);
}

static void
put_word (GstBuffer *packet, guint index, guint64 word)
{
  word = GUINT64_TO_BE (word);
  gst_buffer_fill (packet, 8 * index, &word, 8);
}

static guint
bits_of (GstBuffer *packet)
{
  return 8 * (word_at (packet, 0) >> 32 & 0xff);
}

/* 0 if there is none. */
static guint
find (GstBuffer *packet, guint id)
{
  for (guint i = 1; i <= (word_at (packet, 0) & 0xffff); i++)
    if ((word_at (packet, i) & G_MAXINT64) >> bits_of (packet) == id)
      return i;
  return 0;
}

guint64
test_packet_get (GstBuffer *packet, guint id)
{
  const guint index = find (packet, id);

  return index > 0 ? word_at (packet, index) % (1ULL << bits_of (packet))
                   : TEST_SPEAD_NONE;
}

void
test_packet_set (GstBuffer *packet, guint id, guint64 value)
{
  const guint index = find (packet, id);

  fail_unless (index > 0);
  put_word (packet, index,
      word_at (packet, index) - test_packet_get (packet, id) + value);
}

GstBuffer *
test_packet_new (guint address_bits, const TestPointer *pointers,
    guint n_pointers, const guint8 *payload, gsize size)
{
  const guint64 width = address_bits / 8;
  GstBuffer *packet =
      gst_buffer_new_allocate (NULL, 8 * (n_pointers + 1) + size, NULL);

  put_word (packet, 0,
      0x5304ULL << 48 | (8 - width) << 40 | width << 32 | n_pointers);
  for (guint i = 0; i < n_pointers; i++)
    put_word (packet, i + 1,
        (guint64) (pointers[i].id >> 31) << 63 |
            (guint64) (pointers[i].id & G_MAXINT32) << address_bits |
            pointers[i].value);
  if (size > 0)
    gst_buffer_fill (packet, 8 * (n_pointers + 1), payload, size);
  return packet;
}

/* identity takes the lists apart. */
GPtrArray *
test_spead_send (const gchar *line)
{
  g_autoptr (TestRun) run =
      test_launch ("%s ! identity ! fakesink name=out", line);

  return g_ptr_array_ref (run->buffers);
}

GPtrArray *
test_spead_send_array (const TestArray *array, const gchar *settings)
{
  g_autoptr (TestRun) run = test_feed (array->caps, array->buffers,
      "speadpay %s ! identity ! fakesink name=out", settings);

  fail_if (run->error != NULL, "%s", run->error);
  return g_ptr_array_ref (run->buffers);
}

TestRun *
test_spead_receive (GPtrArray *packets, const gchar *rest, TestCounts *counts)
{
  /* With this patience, a pause of the test's thread changes nothing. */
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=in ! speaddepay name=depay patience-s=1e6 %s ! "
                  "fakesink name=out async=false",
          rest);
  g_autoptr (GstElement) depay =
      gst_bin_get_by_name (GST_BIN (pipeline), "depay");
  TestRun *run = test_run_pipeline (pipeline, packets);

  if (counts != NULL)
    g_object_get (depay, "packets", &counts->packets, "late-packets",
        &counts->late, "repeated-packets", &counts->repeated, "lost-packets",
        &counts->lost, "malformed-packets", &counts->malformed, "lost-heaps",
        &counts->lost_heaps, "damaged-heaps", &counts->damaged_heaps,
        "undescribed-heaps", &counts->undescribed_heaps, NULL);
  return run;
}
