/* Long streams through each family of elements, cut at random, with queues,
 * flushes and restarts. The results and the memory must stay the same. */
#include "plugin/memory/block.h"
#include "tests/support/launch.h"
#include "tests/support/suite.h"
#include "tests/support/usage.h"

#define N_BUFFERS (test_is_thorough () ? 100000 : 1500)
#define N_EPISODES (test_is_thorough () ? 10 : 3)
#define LONGEST_SLAB 7
#define N_MEASUREMENTS 64
#define N_PARTS 8
/* For a whole stream. In the long form, the smallest block would come to four
 * times as much, were it lost for each buffer. */
#define HEAP_SLACK (80 << 10)

typedef struct {
  /* Ends with the name of the property that makes the stream longer, and gives
   * at least this many buffers for each unit of that. */
  const gchar *source;
  gdouble buffers_per_unit;
  /* A ~ is a link that may get a queue. */
  const gchar *line;
  /* If the line ends in a file, this reads that again. */
  const gchar *reader;
} Family;

static const Family families[] = {
  { "arraytestsrc name=source format=ci8 shape=14x6 arrays", 3,
      "arrayconvert format=cf32 scale=0.5 ~ arrayconvert part=abs "
      "~ arraytovideo ~ videotoarray ~ arrayconvert format=f16",
      NULL },
  { "arraytestsrc name=source content=voltage format=ci8 shape=3x2x0x2 length",
      0.25,
      "channelizer channels=4 taps=2 ~ speadpay ~ speaddepay "
      "~ correlator integration-samples=8",
      NULL },
  { "skysimsrc name=source content=visibility antennas=4 channels=14 "
    "phase-centre=140,40 sources=sky.txt dumps",
      3,
      "visintegrator cadence-s=4 ~ calibrator sources=sky.txt band-channels=7 "
      "~ gridder size=8 arrays-per-image=1 ~ imager ~ polconverter beam=none "
      "~ regridder images-per-map=4 max-offset-pixels=1",
      NULL },
  { "arraytestsrc name=source format=f64 shape=28x3 arrays", 7,
      "tee name=t ~ paircount bins=lin:0:3:4 ~ fakesink name=second "
      "async=false "
      "t. ~ twopoint mode=r bins=lin:0:1:3 box=3",
      NULL },
  { "arraytestsrc name=source shape=21x6x8 arrays", 5,
      "tee name=t ~ corrmap name=m window=3x3 ~ ffttransposer rank=2 "
      "~ ffttransposer direction=inverse ~ tee name=u "
      "~ fftcorrelate name=c rank=2 ~ tee name=v "
      "~ fakesink name=second async=false "
      "t. ! arrayconvert part=abs ! m.reference "
      "u. ! arrayconvert scale=2 ! c.reference v. ~ peaktracker",
      NULL },
  { "arraytestsrc name=source format=f64 shape=0x3 length", 0.25,
      "tee ~ arraysink location=soak.npy", "catalogsrc location=soak.npy" },
  { "arraytestsrc name=source shape=0x2x3 length", 0.25,
      "tee ~ arraysink location=soak.h5", "arraysrc location=soak.h5" },
  { "arraytestsrc name=source content=voltage format=ci8 shape=3x2x0x2 length",
      0.25, "tee ~ guppisink block-samples=64 location=soak.raw",
      "guppisrc location=soak.raw" },
  { "skysimsrc name=source content=visibility antennas=2 channels=14 "
    "sources=sky.txt dumps",
      3, "tee ~ uvh5sink location=soak.uvh5", "vissrc location=soak.uvh5" },
};

/* A sum over the indices of the slab axis, so that the cuts do not matter. */
typedef struct {
  GstXcorrInfo info;
  guint64 n_arrays;
  guint64 sum;
} Digest;

static guint64
mix (guint64 value)
{
  return (value ^ value >> 29) * 0x9e3779b97f4a7c15;
}

static guint64
hash (guint64 value, const guint8 *bytes, gsize size)
{
  for (gsize i = 0; i < size; i++)
    value = (value ^ bytes[i]) * 0x100000001b3;
  return mix (value);
}

static void
add_buffer (Digest *digest, GstBuffer *buffer)
{
  const guint64 start = GST_BUFFER_OFFSET (buffer);
  const guint64 length = GST_BUFFER_OFFSET_END (buffer) - start;
  GstXcorrLayout layout;
  GstMapInfo map;

  if (!gst_buffer_map (buffer, &map, GST_MAP_READ))
    return;
  digest->n_arrays += start == 0;
  gst_xcorr_info_layout (&digest->info, length, &layout);
  for (guint plane = 0; plane < digest->info.n_planes; plane++) {
    gsize n_outer, size;
    const guint64 n_inner =
        gst_xcorr_info_split_plane (&digest->info, plane, &n_outer, &size)
        ? length
        : start == 0;

    for (guint64 i = 0; i < n_outer * n_inner; i++) {
      const guint64 array = digest->n_arrays * GST_XCORR_MAX_PLANES + plane;
      const guint64 place =
          mix (mix (mix (array) + i / n_inner) + start + i % n_inner);

      digest->sum +=
          hash (place, map.data + layout.offsets[plane] + i * size, size);
    }
  }
  gst_buffer_unmap (buffer, &map);
}

static GstPadProbeReturn
digest_data (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  Digest *digest = user_data;
  GstCaps *caps;

  if (GST_IS_BUFFER (probe->data)) {
    add_buffer (digest, probe->data);
  } else if (GST_EVENT_TYPE (probe->data) == GST_EVENT_CAPS) {
    gst_event_parse_caps (probe->data, &caps);
    gst_xcorr_info_from_caps (&digest->info, caps, NULL);
  } else if (GST_EVENT_TYPE (probe->data) == GST_EVENT_FLUSH_STOP) {
    digest->n_arrays = digest->sum = 0;
  }
  return GST_PAD_PROBE_OK;
}

static gulong
add_probe (GstElement *pipeline, const gchar *name, GstPadProbeType type,
    GstPadProbeCallback callback, gpointer user_data)
{
  g_autoptr (GstElement) element =
      gst_bin_get_by_name (GST_BIN (pipeline), name);

  if (element == NULL)
    return 0;
  return gst_pad_add_probe (
      (element->srcpads != NULL ? element->srcpads : element->sinkpads)->data,
      type, callback, user_data, NULL);
}

static GstPadProbeReturn
cut_anew (GstPad *pad, GstPadProbeInfo *probe, gpointer random)
{
  g_object_set (GST_PAD_PARENT (pad), "slab-size",
      (guint64) g_rand_int_range (random, 1, LONGEST_SLAB + 1), NULL);
  return GST_PAD_PROBE_OK;
}

/* Without @random, the source cuts as it likes. */
static TestRun *
record (const Family *family, GRand *random)
{
  const guint n_buffers = N_BUFFERS / N_EPISODES;
  g_autoptr (GstElement) pipeline =
      test_parse ("%s=%u %s ! fakesink name=out", family->source,
          (guint) (1.05 * n_buffers / family->buffers_per_unit) / 32 * 32 + 32,
          random != NULL ? "slab-size=1" : "");

  if (random != NULL)
    add_probe (pipeline, "source", GST_PAD_PROBE_TYPE_BUFFER, cut_anew, random);

  TestRun *input = test_run_pipeline (pipeline, NULL);
  fail_if (input->error != NULL, "%s", input->error);
  return input;
}

static void
add_buffers (GPtrArray *script, const TestRun *input, guint count)
{
  GstSegment segment;

  gst_segment_init (&segment, GST_FORMAT_TIME);
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (input->stream, NULL));
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (script, gst_buffer_ref (input->buffers->pdata[i]));
}

/* With @random, some false starts are flushed first. */
static GPtrArray *
write_script (const TestRun *input, GRand *random)
{
  GPtrArray *script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&input->stream->info);

  g_ptr_array_add (script, gst_event_new_stream_start ("soak"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  for (guint i = 0; random != NULL && i < (test_is_thorough () ? 20 : 4); i++) {
    add_buffers (script, input, (guint) g_rand_int_range (random, 0, 60));
    g_ptr_array_add (script, gst_event_new_flush_start ());
    g_ptr_array_add (script, gst_event_new_flush_stop (TRUE));
  }
  add_buffers (script, input, input->buffers->len);
  return script;
}

/* The least heap in each part of a stream, which leaves out what happens to
 * wait in the queues. */
typedef struct {
  guint n_buffers, n_seen;
  gint64 heaps[N_PARTS];
  gint64 n_allocations[N_PARTS];
} Growth;

static GstPadProbeReturn
watch_growth (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  Growth *growth = user_data;

  if (!GST_IS_BUFFER (probe->data)) {
    if (GST_EVENT_TYPE (probe->data) == GST_EVENT_SEGMENT)
      *growth = (Growth){ .n_buffers = growth->n_buffers };
  } else if (growth->n_seen++ % (growth->n_buffers / N_MEASUREMENTS + 1) == 0) {
    const guint part =
        MIN (N_PARTS * (growth->n_seen - 1) / growth->n_buffers, N_PARTS - 1);
    /* Pools may take all of a short stream to fill. A lost buffer still shows,
     * by the structures that describe it. */
    const gint64 heap =
        test_heap_in_use () - (gint64) gst_xcorr_blocks_host_bytes ();

    if (growth->heaps[part] == 0 || heap < growth->heaps[part])
      growth->heaps[part] = heap;
    growth->n_allocations[part] = xc_device_counters ().live_allocations;
  }
  return GST_PAD_PROBE_OK;
}

/* A leak shows in every part, but a pool grows only until its queue is full. */
static gint64
steady_growth_of (const gint64 *values)
{
  gint64 least = G_MAXINT64;

  for (gint part = 1; part < N_PARTS; part++)
    least = MIN (least, values[part] - values[part - 1]);
  return least * N_PARTS;
}

typedef struct {
  GstElement *pipeline, *reading;
  Digest digests[2];
  Growth growth, reading_growth;
} Rig;

/* Nobody reads the bus while a script plays. */
static GstBusSyncReply
drop_reports (GstBus *bus, GstMessage *message, gpointer unused)
{
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_EOS ||
      GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    return GST_BUS_PASS;
  gst_message_unref (message);
  return GST_BUS_DROP;
}

static void
build (Rig *rig, const Family *family, GRand *random)
{
  const GstPadProbeType data = GST_PAD_PROBE_TYPE_BUFFER |
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM | GST_PAD_PROBE_TYPE_EVENT_FLUSH;
  g_autoptr (GString) line = g_string_new ("identity name=in ! ");

  for (const gchar *letter = family->line; *letter != '\0'; letter++)
    if (*letter != '~')
      g_string_append_c (line, *letter);
    else if (random != NULL && g_rand_int_range (random, 0, 3) > 0)
      g_string_append_printf (line, "! queue max-size-buffers=%d !",
          g_rand_int_range (random, 1, 4));
    else
      g_string_append_c (line, '!');

  if (family->reader != NULL) {
    rig->reading =
        test_parse ("%s name=source slab-size=%d "
                    "! queue max-size-buffers=2 ! fakesink name=first",
            family->reader, random != NULL);
    if (random != NULL)
      add_probe (
          rig->reading, "source", GST_PAD_PROBE_TYPE_BUFFER, cut_anew, random);
    add_probe (rig->reading, "first", data, digest_data, &rig->digests[0]);
    add_probe (rig->reading, "first", data, watch_growth, &rig->reading_growth);
  } else {
    g_string_append (line, " ! fakesink name=first async=false");
  }
  rig->pipeline = test_parse ("%s", line->str);
  gst_bus_set_sync_handler (
      GST_ELEMENT_BUS (rig->pipeline), drop_reports, NULL, NULL);
  add_probe (rig->pipeline, "first", data, digest_data, &rig->digests[0]);
  add_probe (rig->pipeline, "second", data, digest_data, &rig->digests[1]);
  add_probe (rig->pipeline, "in", data, watch_growth, &rig->growth);
}

static void
dismantle (Rig *rig)
{
  gst_clear_object (&rig->pipeline);
  gst_clear_object (&rig->reading);
}

static void
run_well (GstElement *pipeline)
{
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);

  fail_if (run->error != NULL, "%s", run->error);
}

/* Returns: the number of buffers that went in after the last flush. */
static guint
play (Rig *rig, const Family *family, GRand *random)
{
  g_autoptr (TestRun) input = record (family, random);
  g_autoptr (GPtrArray) script = write_script (input, random);
  g_autoptr (GPtrArray) nothing = g_ptr_array_new ();

  memset (rig->digests, 0, sizeof rig->digests);
  rig->growth.n_buffers = input->buffers->len;
  test_set_script (rig->pipeline, script);
  run_well (rig->pipeline);
  if (rig->reading != NULL) {
    rig->reading_growth.n_buffers = input->buffers->len;
    run_well (rig->reading);
  }
  fail_unless (rig->digests[0].n_arrays > 0);
  test_set_script (rig->pipeline, nothing);
  return input->buffers->len;
}

/* Returns: the bytes by which the heap grew steadily. */
static gint64
check_growth (const Growth *growth)
{
  fail_unless (growth->heaps[0] > 0 && growth->heaps[N_PARTS - 1] > 0);
  fail_unless (steady_growth_of (growth->n_allocations) <= 0);
  return steady_growth_of (growth->heaps);
}

GST_START_TEST (results_and_memory_stay_the_same)
{
  const Family *family = &families[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__ + 1);
  Rig plain = { 0 }, rig = { 0 };
  TestUsage before = { 0 };
  gint64 most_growth = 0;
  guint n_buffers = 0;

  test_write_file (
      "sky.txt", "SOURCE a 9.35 40.1\nFREQ 1.4e9 9 1 0 0\nENDSOURCE\n", -1);
  build (&plain, family, NULL);
  play (&plain, family, NULL);
  dismantle (&plain);

  build (&rig, family, random);
  for (gint episode = 0; episode < N_EPISODES; episode++) {
    n_buffers += play (&rig, family, random);
    for (guint i = 0; i < G_N_ELEMENTS (rig.digests); i++) {
      fail_unless_equals_uint64 (
          rig.digests[i].n_arrays, plain.digests[i].n_arrays);
      fail_unless_equals_uint64 (rig.digests[i].sum, plain.digests[i].sum);
    }
    most_growth = MAX (most_growth, check_growth (&rig.growth));
    if (rig.reading != NULL)
      most_growth = MAX (most_growth, check_growth (&rig.reading_growth));
    if (episode == 0)
      before = test_usage_at_rest ();
  }

  g_print ("family %d: %u buffers; within a stream the heap grew steadily by "
           "%" G_GINT64_FORMAT " bytes\n",
      __i__, n_buffers, most_growth);
  fail_unless (n_buffers >= N_BUFFERS && most_growth < HEAP_SLACK);
  test_usage_assert_flat (&before, HEAP_SLACK);
  dismantle (&rig);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, results_and_memory_stay_the_same, families);
}

int
main (int argc, char **argv)
{
  test_usage_prepare (argv);
  return test_main (argc, argv, add_cases);
}
