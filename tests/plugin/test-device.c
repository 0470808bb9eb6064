/* What only a GPU shows: no hidden copies, and events that order the streams.
 */
#include <gst/app/gstappsink.h>

#include "plugin/memory/memory.h"
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/suite.h"

#define N_SLABS 40
/* By then every pool has all the blocks that it takes turns among. */
#define N_WARM_SLABS 20
#define N_COUNTED (N_SLABS - N_WARM_SLABS)

#define NOISE \
  "arraytestsrc content=voltage format=ci8 shape=16x8x0x2 slab-size=256 " \
  "length=10240"
#define RECORDING \
  "arraysrc location=in.raw content=voltage format=ci8 shape=16x8x10240x2 " \
  "slab-size=256"
#define LAST_SINK "fakesink enable-last-sample=false"

typedef struct {
  guint n_buffers;
  guint n_of_kind[GST_XCORR_MEMORY_DEVICE + 1];
  XcCounters warm;
  XcCounters last;
} Tally;

static GstPadProbeReturn
count_buffer (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  Tally *tally = user_data;
  GstMemory *memory = gst_buffer_peek_memory (probe->data, 0);

  for (guint kind = 0; kind < G_N_ELEMENTS (tally->n_of_kind); kind++)
    tally->n_of_kind[kind] += gst_xcorr_memory_is (memory, kind, 0);
  tally->last = xc_device_counters ();
  if (++tally->n_buffers == N_WARM_SLABS)
    tally->warm = tally->last;
  return GST_PAD_PROBE_OK;
}

/* Counts between the buffers that leave the element called `source`. */
static Tally
run_and_count (const gchar *line)
{
  g_autoptr (GstElement) pipeline = test_parse ("%s", line);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");
  Tally tally = { 0 };

  gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER,
      count_buffer, &tally, NULL);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_if (run->error != NULL, "%s", run->error);
  fail_unless_equals_int (tally.n_buffers, N_SLABS);
  fail_unless (tally.warm.allocations > 0);
  return tally;
}

#define ASSERT_COUNT(tally, counter, expected) \
  fail_unless_equals_uint64 ( \
      (tally).last.counter - (tally).warm.counter, expected)

static const gchar *const chains[] = {
  NOISE " name=source ! arrayconvert format=ci16 ! arrayconvert format=cf32 "
        "scale=0.5 ! " LAST_SINK,
  NOISE " name=source ! arrayconvert format=ci16 ! arrayconvert format=ci8 ! "
        "correlator integration-rate=2 ! " LAST_SINK,
  NOISE " name=source ! " GST_XCORR_MEDIA_TYPE
        " ! tee name=t ! correlator ! " LAST_SINK
        " async=false t. ! arrayconvert format=cf32 ! " LAST_SINK
        " async=false",
};

GST_START_TEST (a_running_chain_never_copies_allocates_or_waits)
{
  const Tally tally = run_and_count (chains[__i__]);

  fail_unless_equals_int (tally.n_of_kind[GST_XCORR_MEMORY_DEVICE], N_SLABS);
  ASSERT_COUNT (tally, allocations, 0);
  ASSERT_COUNT (tally, uploads, 0);
  ASSERT_COUNT (tally, downloads, 0);
  ASSERT_COUNT (tally, device_copies, 0);
  ASSERT_COUNT (tally, host_waits, 0);
}
GST_END_TEST

static GBytes *
noise_from_the_cpu (void)
{
  g_autoptr (TestRun) run =
      test_launch (NOISE " backend=cpu ! fakesink name=out");

  return test_run_plane (run, "data");
}

static void
write_recording (GBytes *samples)
{
  test_write_file ("in.raw", g_bytes_get_data (samples, NULL),
      (gssize) g_bytes_get_size (samples));
}

GST_START_TEST (a_file_is_read_into_pinned_memory_and_uploaded_once)
{
  g_autoptr (GBytes) samples = noise_from_the_cpu ();

  write_recording (samples);
  const Tally tally = run_and_count (
      RECORDING " name=source ! arrayconvert format=cf32 ! " LAST_SINK);
  fail_unless_equals_int (tally.n_of_kind[GST_XCORR_MEMORY_PINNED], N_SLABS);
  ASSERT_COUNT (tally, uploads, N_COUNTED);
  ASSERT_COUNT (tally, allocations, 0);
  ASSERT_COUNT (tally, downloads, 0);
  ASSERT_COUNT (tally, device_copies, 0);
}
GST_END_TEST

/* A slow element reads long after the host has let go of its input, and writes
 * long after the next one was launched. Only the events keep the source from
 * overwriting the first, and the next element from reading the second. HOLD
 * keeps the output until EOS, since mapping it would make the host wait. */
#define SLOW "testcopy spin-ms=5"
#define HOLD \
  "queue max-size-buffers=0 max-size-bytes=0 max-size-time=0 " \
  "min-threshold-buffers=1000 ! fakesink name=out async=false"
#define SHORT_QUEUE "queue max-size-buffers=1"

static const gchar *const races[] = {
  NOISE " ! " SLOW " ! testcopy ! " HOLD,
  NOISE " ! tee name=t ! " SHORT_QUEUE " ! testcopy ! " LAST_SINK
        " async=false t. ! " SHORT_QUEUE " ! " SLOW " ! " HOLD,
  NOISE " ! tee name=t ! " SHORT_QUEUE " ! " SLOW " ! " LAST_SINK
        " async=false t. ! " SHORT_QUEUE " ! testcopy ! " HOLD,
  RECORDING " ! " SLOW " ! " HOLD,
  NOISE " backend=cpu ! tee ! " SLOW " ! " HOLD,
  NOISE " ! " SLOW " ! testcopy backend=cpu ! fakesink name=out",
};

GST_START_TEST (a_slow_kernel_changes_no_bit)
{
  g_autoptr (GBytes) samples = noise_from_the_cpu ();

  write_recording (samples);
  g_autoptr (TestRun) run = test_launch ("%s", races[__i__]);
  test_assert_plane (run, "data", samples);
}
GST_END_TEST

#define FLAT_NOISE "arraytestsrc format=f32 shape=100x50 slab-size=10"

static GBytes *
flat_noise_from_the_cpu (void)
{
  g_autoptr (TestRun) run =
      test_launch (FLAT_NOISE " backend=cpu ! fakesink name=out");

  return test_run_plane (run, "data");
}

GST_START_TEST (filesink_maps_device_buffers)
{
  g_autoptr (GBytes) expected = flat_noise_from_the_cpu ();

  test_run_free (
      test_launch (FLAT_NOISE " ! " SLOW " ! filesink location=out"));
  test_assert_file ("out", expected);
}
GST_END_TEST

GST_START_TEST (appsink_maps_device_buffers_even_after_the_pipeline_is_gone)
{
  g_autoptr (GBytes) expected = flat_noise_from_the_cpu ();
  GstElement *pipeline =
      test_parse (FLAT_NOISE " ! " SLOW " ! appsink name=app sync=false");
  GstElement *sink = gst_bin_get_by_name (GST_BIN (pipeline), "app");
  g_autoptr (GstBufferList) slabs = gst_buffer_list_new ();

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (GstSample *sample;
       (sample = gst_app_sink_try_pull_sample (
            GST_APP_SINK (sink), 60 * GST_SECOND)) != NULL;) {
    fail_unless (gst_caps_features_contains (
        gst_caps_get_features (gst_sample_get_caps (sample), 0),
        GST_XCORR_CAPS_FEATURE_DEVICE));
    gst_buffer_list_add (
        slabs, gst_buffer_ref (gst_sample_get_buffer (sample)));
    gst_sample_unref (sample);
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (sink);
  gst_object_unref (pipeline);

  const gsize size = g_bytes_get_size (expected) / 10;
  fail_unless_equals_int (gst_buffer_list_length (slabs), 10);
  for (guint i = 0; i < 10; i++) {
    GstBuffer *slab = gst_buffer_list_get (slabs, i);

    fail_unless (gst_xcorr_memory_is (
        gst_buffer_peek_memory (slab, 0), GST_XCORR_MEMORY_DEVICE, 0));
    gst_check_buffer_data (slab,
        (const guint8 *) g_bytes_get_data (expected, NULL) + i * size, size);
  }
}
GST_END_TEST

GST_START_TEST (a_lack_of_memory_tells_how_much_and_what_to_change)
{
  const gchar *line = "arraytestsrc format=u8 shape=1048576x1048576 "
                      "slab-size=1048576 ! fakesink";

  test_launch_fails ("1048576 MiB more of device memory", "%s", line);
  test_launch_fails ("To need less, lower the source's slab-size", "%s", line);
  test_run_free (test_launch (NOISE " ! correlator ! fakesink"));
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_lack_of_memory_tells_how_much_and_what_to_change);
  test_register_elements ();
  TEST_ADD_FOR_EACH (
      cases, a_running_chain_never_copies_allocates_or_waits, chains);
  tcase_add_test (cases, a_file_is_read_into_pinned_memory_and_uploaded_once);
  TEST_ADD_FOR_EACH (cases, a_slow_kernel_changes_no_bit, races);
  tcase_add_test (cases, filesink_maps_device_buffers);
  tcase_add_test (
      cases, appsink_maps_device_buffers_even_after_the_pipeline_is_gone);
}

TEST_MAIN_CUDA (add_cases)
