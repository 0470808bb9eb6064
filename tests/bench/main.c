/* xcorr-bench [ID...]: times the shipped elements. See docs/performance.md. */
#include <stdlib.h>
#include <string.h>

#include "kernels/runtime/device.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"

/* Peers and floors are milliseconds on an H200; 0 where there is none. */
typedef struct {
  const gchar *id;
  gdouble (*run) (const gchar *settings);
  const gchar *settings;
  gdouble peer_ms;
  gdouble floor_ms;
} Row;

static const Row rows[] = {
  { "correlate-28", bench_correlate, "ci8:28x192x8192x2", 0.187, 0.044 },
  { "correlate-64", bench_correlate, "ci8:64x128x4096x2", 0.123, 0.037 },
  { "correlate-128", bench_correlate, "ci8:128x128x4096x2", 0.329, 0.081 },
  { "correlate-256", bench_correlate, "ci8:256x64x4096x2", 0.607, 0.14 },
  { "correlate-512", bench_correlate, "ci8:512x32x4096x2", 1.068, 0.28 },
  { "correlate-28-cf32", bench_correlate,
      "cf32:28x192x8192x2:calculation-mode=single-precision-fp", 1.484, 0.30 },
  { "correlate-28-cf32-double", bench_correlate, "cf32:28x192x8192x2", 2.497,
      0.30 },
  { "corrmap-5", bench_corrmap, "cf32:8192x8192:5x5:magnitude", 2.58, 0.39 },
  { "corrmap-11", bench_corrmap, "cf32:8192x8192:11x11:magnitude", 3.54, 0.39 },
  { "corrmap-31", bench_corrmap, "cf32:8192x8192:31x31:magnitude", 18.63,
      0.39 },
  { "corrmap-zncc-9", bench_corrmap, "f32:8192x8192:9x9:zncc", 7.55, 0.19 },
  { "corrmap-zncc-31", bench_corrmap, "f32:8192x8192:31x31:zncc", 22.66, 0.19 },
  { "corrmap-1d", bench_corrmap, "f32:64x1048576:64:magnitude", 2.62, 0.19 },
  { "fft-512-4096", bench_fft, "f32:512x512:4096x4096:7", 0.0702, 0.016 },
  { "fft-128-512-3d", bench_fft, "f32:128x128x128:512x512x512:1", 0.5566,
      0.13 },
  { "pairs-r", bench_pairs, "wedge-a/3e5,3e5/r/lin:0:100:256", 76.8, 0 },
  { "pairs-theta", bench_pairs, "wedge-a/3e5,3e5/theta/lin:0:30:256", 657.6,
      0 },
  { "pairs-box", bench_pairs, "box/1e7/r/log:0.1:25:20", 2606, 0 },
  { "pairs-smu", bench_pairs,
      "wedge-b/2e6/s-mu/lin:0:200:200/lin:0:1:100/weights=0.5,1.5", 4875, 0 },
  { "fftcorr-512-4096", bench_fftcorr, "f32:512x512:4096x4096:8", 0.2221,
      0.033 },
  { "fftcorr-256-2048", bench_fftcorr, "f32:256x256:2048x2048:32", 0.0514,
      0.0082 },
  { "fftcorr-64-1024", bench_fftcorr, "f32:64x64:1024x1024:128", 0.01, 0.002 },
  { "fftcorr-384-k3", bench_fftcorr, "f32:384x384:5760x4096:5", 0.378, 0.046 },
  { "fftcorr-128-512-3d", bench_fftcorr, "f32:128x128x128:512x512x512:1",
      2.0174, 0.26 },
  /* The peer is the rate published for Leopard-EM, which is on an H100. */
  { "search-4096", bench_search, "512:4096x4096", 1000.0 / 1651, 0 },
  { "image-12ch", bench_image, "512:12:1125", 9.69, 0 },
  /* The peers are the MWA's published time on a Tesla C1060, and the deadline.
   */
  { "cadence-12ch", bench_cadence, "512:12:1125:50:device", 7370, 0 },
  { "cadence-768ch", bench_cadence, "512:768:1125:50:pinned", 8000, 1060 },
  { "stream-upload", bench_upload, "ci8:28x192x8192x2", 0, 3.64 },
  { "stream-element", bench_chain, NULL, 0, 0 },
};

/* Ids that end in a shape of the user's choice. */
static const Row families[] = {
  { "cadence:", bench_cadence, "TILES:CHANNELS:SIZE:SOURCES:MEMORY", 0, 0 },
  { "correlate:", bench_correlate, "FORMAT:ANTxCHANxTIMExPOL", 0, 0 },
  { "correlate-each:", bench_correlate_each, "FORMAT:ANTxCHANxTIMExPOL", 0, 0 },
  { "corrmap:", bench_corrmap, "FORMAT:ROWSxCOLUMNS:WINDOW:NORMALIZE", 0, 0 },
  { "fftcorr:", bench_fftcorr, "FORMAT:TEMPLATE:IMAGE:BATCH", 0, 0 },
  { "fft:", bench_fft, "FORMAT:SHAPE:SIZE:BATCH", 0, 0 },
  { "image:", bench_image, "TILES:CHANNELS:SIZE", 0, 0 },
  { "pairs:", bench_pairs, "VOLUME/COUNT[,COUNT]/MODE/BINS[/BINS]", 0, 0 },
  { "pipeline:", bench_pipeline, "correlator|corrmap|fft:GIB", 0, 0 },
  { "search:", bench_search,
      "SIDE:ROWSxCOLUMNS[:COUNT][:ELEMENT.PROPERTY=VALUE]", 0, 0 },
};

static Row
find_row (const gchar *id)
{
  g_autoptr (GString) known = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++) {
    if (g_str_equal (id, rows[i].id))
      return rows[i];
    g_string_append_printf (known, "\n  %s", rows[i].id);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++) {
    if (g_str_has_prefix (id, families[i].id))
      return (Row){ id, families[i].run, id + strlen (families[i].id), 0, 0 };
    g_string_append_printf (
        known, "\n  %s%s", families[i].id, families[i].settings);
  }
  bench_die ("there is no benchmark '%s'. The ids are:%s", id, known->str);
}

static void
print_ratio (gdouble time, gdouble other)
{
  if (other > 0)
    g_print ("\t%.2f", time / other);
  else
    g_print ("\t-");
}

static void
run_row (Row row)
{
  const gdouble time = row.run (row.settings);

  g_print ("%s\t%.4g", row.id, time);
  print_ratio (time, row.peer_ms);
  print_ratio (time, row.floor_ms);
  g_print ("\n");
}

int
main (int argc, char **argv)
{
  XcDeviceInfo device = { .name = "the CPU" };

  gst_init (&argc, &argv);
  for (int i = 1; i < argc; i++)
    find_row (argv[i]);

  if (g_strcmp0 (g_getenv ("XCORR_BACKEND"), "cpu") != 0 &&
      xc_device_count (NULL) > 0)
    xc_device_describe (0, &device, NULL);
  g_printerr ("On %s: id, ms, and that as a multiple of the best peer's time "
              "and of the floor, both on an H200\n",
      device.name);

  for (int i = 1; i < argc; i++)
    run_row (find_row (argv[i]));
  for (gsize i = 0; argc == 1 && i < G_N_ELEMENTS (rows); i++)
    run_row (rows[i]);
  return EXIT_SUCCESS;
}
