/* The six stages of calibration and imaging, on a centrally condensed array. */
#include <glib/gstdio.h>
#include <math.h>

#include "gst/xcorr/element.h"
#include "kernels/runtime/context.h"
#include "plugin/memory/memory.h"
#include "plugin/stream/planes.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"
#include "tests/support/naive-regrid.h"

#define N_DUMPS 16
#define DUMP_S 0.5
#define GROUP_CHANNELS 12
#define FIELD_DEG 21.4
#define CENTRE_RA 78.0
#define CENTRE_DEC (-26.7)
/* Off both axes, so that a mirrored map would show. */
#define BRIGHTEST_RA (CENTRE_RA + 1.5)
#define BRIGHTEST_DEC (CENTRE_DEC - 0.9)
#define BRIGHTEST_JY 100
#define LEAST_SIZE 256 /* that has room for it */
#define NSIDE 2048
#define N_WARMING 2
#define N_LEAST_ROUNDS 3
#define N_MOST_ROUNDS 11
#define PATIENCE_MS 3000
#define GIB 0x1p30

static const gchar *const stages[] = { "visintegrator", "calibrator", "gridder",
  "imager", "polconverter", "timed" };
#define N_STAGES G_N_ELEMENTS (stages)

typedef struct {
  BenchRig *rig;
  GstXcorrStream *stream;
  /* One dump stands for all. Only its first slab dates a dump, so each has its
   * own copy of that. */
  GPtrArray *slabs;
  guint n_slabs, n_cadences;
  gdouble rms_before, rms_after;
  gint64 mark_us;
  gdouble stage_ms[N_STAGES];
} Bench;

/* Returns: (transfer full): the name of a temporary list. */
static gchar *
write_sources (guint64 count)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GString) text = g_string_new (NULL);
  gchar *path = NULL;

  for (guint64 i = 0; i < count; i++) {
    const gdouble east = FIELD_DEG / 2 * g_rand_double_range (random, -1, 1);
    const gdouble north = FIELD_DEG / 2 * g_rand_double_range (random, -1, 1);
    const gdouble ra = i == 0 ? BRIGHTEST_RA : CENTRE_RA + east;
    const gdouble dec = i == 0 ? BRIGHTEST_DEC : CENTRE_DEC + north;
    const gdouble flux =
        i == 0 ? BRIGHTEST_JY : g_rand_double_range (random, 2, 9);

    g_string_append_printf (text,
        "SOURCE s%d %.9f %.9f\nFREQ 1e8 %f 0 0 0\nFREQ 3e8 %f 0 0 "
        "0\nENDSOURCE\n",
        (gint) i, ra / 15, dec, flux, flux);
  }

  const gint file = g_file_open_tmp ("xcorr-bench-XXXXXX", &path, NULL);
  if (file < 0 || !g_close (file, NULL) ||
      !g_file_set_contents (path, text->str, -1, NULL))
    bench_die ("cannot write a source list in %s", g_get_tmp_dir ());
  return path;
}

static void
place_slabs (Bench *bench, const GPtrArray *dump, gboolean on_device)
{
  const guint64 n_channels = gst_xcorr_info_length (&bench->stream->info);
  g_autoptr (GPtrArray) copies =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  bench->n_slabs = dump->len;
  for (guint i = 0; i < N_DUMPS + dump->len - 1; i++)
    g_ptr_array_add (copies,
        gst_buffer_ref (dump->pdata[i < N_DUMPS ? 0 : i - N_DUMPS + 1]));
  if (on_device)
    bench_rig_move_to_device (bench->rig, copies);
  if (!on_device || !bench_rig_is_cuda (bench->rig))
    bench_rig_move_to_offered_memory (bench->rig, copies);

  bench->slabs =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  for (guint i = 0; i < N_DUMPS * dump->len; i++) {
    const guint64 slab = i % dump->len;
    GstBuffer *buffer =
        copies->pdata[slab == 0 ? i / dump->len : N_DUMPS + slab - 1];

    GST_BUFFER_OFFSET (buffer) = slab * GROUP_CHANNELS;
    GST_BUFFER_OFFSET_END (buffer) =
        MIN ((slab + 1) * GROUP_CHANNELS, n_channels);
    g_ptr_array_add (bench->slabs, gst_buffer_ref (buffer));
  }
}

static XcContext *
context_of (const Bench *bench, gsize stage)
{
  return gst_xcorr_element_get_context (
      GST_XCORR_ELEMENT (bench_rig_get_element (bench->rig, stages[stage])));
}

static void
date_dump (const Bench *bench, GstBuffer *buffer, guint dump)
{
  const GstXcorrInfo *info = &bench->stream->info;
  const gint plane = gst_xcorr_info_find_plane (info, "time");
  const gsize n_rows = info->axes[0].size;
  g_autofree gdouble *times = g_new (gdouble, n_rows);
  GstMemory *memory = gst_buffer_peek_memory (buffer, 0);
  XcContext *context = context_of (bench, 0);
  GstXcorrLayout layout;

  GST_BUFFER_DURATION (buffer) = (GstClockTime) (DUMP_S * GST_SECOND);
  GST_BUFFER_PTS (buffer) = dump * GST_BUFFER_DURATION (buffer);
  for (gsize row = 0; row < n_rows; row++)
    times[row] = (dump + 0.5) * DUMP_S;
  gst_xcorr_info_layout (info, GST_BUFFER_OFFSET_END (buffer), &layout);

  GstMapInfo map;
  if (gst_xcorr_memory_is (memory, GST_XCORR_MEMORY_DEVICE, context->device)) {
    guint8 *data =
        gst_xcorr_memory_begin (memory, context->stream, GST_MAP_WRITE, NULL);

    if (data == NULL ||
        !xc_upload (context, data + layout.offsets[plane], times,
            layout.sizes[plane]) ||
        !gst_xcorr_memory_end (memory, context->stream, GST_MAP_WRITE, NULL))
      bench_die ("a dump on the device cannot be dated");
  } else if (gst_memory_map (memory, &map, GST_MAP_READWRITE)) {
    memcpy (map.data + layout.offsets[plane], times, layout.sizes[plane]);
    gst_memory_unmap (memory, &map);
  } else {
    bench_die ("a dump cannot be dated");
  }
}

/* From the first dump until the map holds the cadence. */
static gdouble
time_cadence (Bench *bench)
{
  for (guint i = 0; i < N_DUMPS; i++)
    date_dump (bench, bench->slabs->pdata[(gsize) i * bench->n_slabs],
        bench->n_cadences * N_DUMPS + i);
  bench->n_cadences++;

  const gint64 start_us = bench->mark_us = g_get_monotonic_time ();
  bench_rig_push (bench->rig, bench->slabs, bench->slabs->len);
  bench_rig_wait (bench->rig);
  return (gdouble) (g_get_monotonic_time () - start_us) / 1000;
}

static void
charge (Bench *bench, gsize stage)
{
  const gint64 start_us = bench->mark_us;

  if (!xc_context_synchronize (context_of (bench, stage)))
    bench_die ("%s", context_of (bench, stage)->error.message);
  bench->mark_us = g_get_monotonic_time ();
  bench->stage_ms[stage] += (gdouble) (bench->mark_us - start_us) / 1000;
}

/* Each stage finishes a buffer before the next one starts on it. */
static GstPadProbeReturn
hand_on (GstPad *pad, GstPadProbeInfo *probe, gpointer user_data)
{
  Bench *bench = user_data;
  g_autoptr (GstPad) peer = gst_pad_get_peer (pad);
  gsize stage = 0;

  while (!g_str_equal (GST_OBJECT_NAME (GST_PAD_PARENT (pad)), stages[stage]))
    stage++;
  charge (bench, stage);
  GST_PAD_PROBE_INFO_FLOW_RETURN (probe) = gst_pad_chain (peer, probe->data);
  charge (bench, stage + 1);
  return GST_PAD_PROBE_HANDLED;
}

static void
print_stages (Bench *bench)
{
  for (gsize i = 0; i + 1 < N_STAGES; i++)
    gst_pad_add_probe (
        bench_rig_get_element (bench->rig, stages[i])->srcpads->data,
        GST_PAD_PROBE_TYPE_BUFFER, hand_on, bench, NULL);
  time_cadence (bench);
  g_printerr ("  each stage alone, in ms:");
  for (gsize i = 0; i < N_STAGES; i++)
    g_printerr (" %s %.4g%s", i + 1 < N_STAGES ? stages[i] : "regridder",
        bench->stage_ms[i], i + 1 < N_STAGES ? "," : "\n");
}

static void
note_residual (GstBus *bus, GstMessage *message, gpointer user_data)
{
  Bench *bench = user_data;

  if (gst_message_has_name (message, "xcorr-calibration"))
    gst_structure_get (gst_message_get_structure (message), "rms-before",
        G_TYPE_DOUBLE, &bench->rms_before, "rms-after", G_TYPE_DOUBLE,
        &bench->rms_after, NULL);
}

static gsize
find_brightest (const gint64 *numbers, gsize n_pixels)
{
  const NaiveField field = { .nside = NSIDE };
  gdouble direction[3] = { 0 };

  naive_add_local (direction, BRIGHTEST_RA * G_PI / 180,
      BRIGHTEST_DEC * G_PI / 180, 0, 0, 1);

  const gint64 number = naive_map_pixel_at (&field, direction);
  for (gsize i = 0; i < n_pixels; i++)
    if (numbers[i] == number)
      return i;
  bench_die ("the maps do not reach the brightest source");
}

/* @maps is the last slab. Each of its channels starts with Stokes I. */
static void
check (const Bench *bench, const GstXcorrInfo *info, GstBuffer *maps)
{
  const gsize n_pixels = gst_xcorr_info_size_of (info, "pixel");
  const gsize pitch = n_pixels * gst_xcorr_info_size_of (info, "pol");
  const guint64 n_channels = maps->offset_end - maps->offset;
  g_autofree gint64 *numbers = g_new0 (gint64, n_pixels);
  GstXcorrLayout layout;
  gfloat flux = NAN;

  if (!gst_xcorr_info_layout (info, n_channels, &layout))
    bench_die ("the maps have no layout");
  gst_buffer_extract (maps,
      layout.offsets[gst_xcorr_info_find_plane (info, "number")], numbers,
      n_pixels * sizeof *numbers);

  const gsize pixel = find_brightest (numbers, n_pixels);
  for (guint64 channel = 0; channel < n_channels; channel++) {
    gst_buffer_extract (
        maps, (channel * pitch + pixel) * sizeof flux, &flux, sizeof flux);
    /* The map's pixels, being means, lower the peak. */
    if (!(fabsf (flux - BRIGHTEST_JY) < 0.15 * BRIGHTEST_JY))
      bench_die ("the brightest source has %g of %d Jy", flux, BRIGHTEST_JY);
  }
  g_printerr ("  peeling took the RMS from %.3g to %.3g Jy; the brightest "
              "source has %.4g of %d Jy in the map\n",
      bench->rms_before, bench->rms_after, flux, BRIGHTEST_JY);
  /* Unpeeled gain errors would leave a seventh. */
  if (!(bench->rms_after < 0.05 * bench->rms_before))
    bench_die ("peeling left too much");
}

static GstXcorrInfo
describe_maps (const Bench *bench)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (
      bench_rig_get_element (bench->rig, "timed")->srcpads->data);
  GstXcorrInfo info;

  if (caps == NULL || !gst_xcorr_info_from_caps (&info, caps, NULL))
    bench_die ("the maps have no caps");
  return info;
}

static gdouble
time_cadences (Bench *bench)
{
  const guint64 before = xc_device_counters ().device_bytes;
  gdouble times[N_MOST_ROUNDS], spent = 0;
  gsize n_rounds = 0;

  for (gint i = 0; i < N_WARMING; i++)
    time_cadence (bench);

  const guint64 warm = xc_device_counters ().device_bytes;
  while (n_rounds < N_LEAST_ROUNDS ||
      (n_rounds < N_MOST_ROUNDS && spent < PATIENCE_MS))
    spent += times[n_rounds++] = time_cadence (bench);
  if (bench_rig_is_cuda (bench->rig))
    g_printerr ("  device memory: %.2f GiB, and %" G_GUINT64_FORMAT
                " bytes more in %zu later cadences\n",
        (gdouble) (warm - before) / GIB,
        xc_device_counters ().device_bytes - warm, n_rounds);
  return bench_median (times, n_rounds);
}

gdouble
bench_cadence (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, ":", -1);
  guint64 numbers[4] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (g_strv_length (parts) != 5 ||
        !g_ascii_string_to_unsigned (
            parts[i], 10, 1, 8192, &numbers[i], NULL) ||
        !(g_str_equal (parts[4], "device") || g_str_equal (parts[4], "pinned")))
      bench_die ("'%s' is not TILES:CHANNELS:SIZE:SOURCES:device, or :pinned",
          settings);

  if (numbers[2] < LEAST_SIZE)
    bench_die ("a cadence needs a size of at least %d", LEAST_SIZE);

  g_autofree gchar *list = write_sources (numbers[3]);
  g_autofree gchar *source = g_strdup_printf (
      "skysimsrc content=visibility antennas=%s layout=condensed "
      "array-radius-m=750 site=mwa start-time=2024-02-12T12:00:00Z "
      "phase-centre=%g,%g autocorrelations=false frequency-hz=2e8 "
      "channel-width-hz=4e4 channels=%s slab-size=%d dumps=1 dump-s=%g "
      "beam=mwa "
      "sources=\"%s\" gain-rms=0.1 ionosphere-rms-arcsec=5",
      parts[0], CENTRE_RA, CENTRE_DEC, parts[1], GROUP_CHANNELS, DUMP_S, list);
  g_autofree gchar *line = g_strdup_printf (
      "visintegrator name=visintegrator cadence-s=%g ! calibrator "
      "name=calibrator sources=\"%s\" jones-sources=%s peel-sources=%s "
      "band-channels=%d ! gridder name=gridder size=%s pixel-arcsec=%.17g "
      "support=24 ! imager name=imager ! polconverter name=polconverter "
      "beam=mwa "
      "group-channels=%d refresh-interval-s=3600 ! regridder name=timed "
      "nside=%d group-channels=%d",
      N_DUMPS * DUMP_S, list, parts[3], parts[3], GROUP_CHANNELS, parts[2],
      FIELD_DEG * 3600 / 1125, GROUP_CHANNELS, NSIDE, GROUP_CHANNELS);
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  GPtrArray *dump = bench_run_source (source, stream);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  Bench bench = { .rig = bench_rig_start (line, caps), .stream = stream };
  GstBus *bus = GST_ELEMENT_BUS (
      GST_ELEMENT_PARENT (bench_rig_get_element (bench.rig, "timed")));

  (void) g_unlink (list);
  gst_bus_enable_sync_message_emission (bus);
  g_signal_connect (
      bus, "sync-message::element", G_CALLBACK (note_residual), &bench);
  bench_rig_send_tag (bench.rig, stream);
  place_slabs (&bench, dump, g_str_equal (parts[4], "device"));
  g_ptr_array_unref (dump);

  const gdouble time = time_cadences (&bench);
  print_stages (&bench);

  const GstXcorrInfo info = describe_maps (&bench);
  g_autoptr (GstBuffer) maps = bench_rig_finish (bench.rig);
  check (&bench, &info, maps);
  g_ptr_array_unref (bench.slabs);
  return time;
}
