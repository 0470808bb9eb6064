/* gridder ! imager on a centrally condensed array. */
#include <math.h>

#include "plugin/content/sky-image.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"
#include "tests/support/naive-image.h"

#define N_BUFFERS 2
#define ROUND_BUFFERS 10
#define N_CHECKED 8
#define CORE_M 25.0
#define RADIUS_M 750.0
#define LEAST_SPACING_M 5
#define FIELD (21.4 * G_PI / 180)
#define PRODUCTS "XX:XY:YX:YY"

/* The density is flat in the core, and falls as r^-2 outside it. */
static double complex
draw_tile (GRand *random)
{
  const gdouble share =
      g_rand_double (random) * (1 + 2 * log (RADIUS_M / CORE_M));

  return CORE_M * (share < 1 ? sqrt (share) : exp ((share - 1) / 2)) *
      cexp (2 * G_PI * I * g_rand_double (random));
}

static GArray *
draw_tiles (GRand *random, gsize n_tiles)
{
  GArray *tiles = g_array_new (FALSE, FALSE, sizeof (double complex));

  while (tiles->len < n_tiles) {
    const double complex tile = draw_tile (random);
    gboolean is_free = TRUE;

    for (guint k = 0; k < tiles->len; k++)
      is_free = is_free &&
          cabs (tile - g_array_index (tiles, double complex, k)) >=
              LEAST_SPACING_M;
    if (is_free)
      g_array_append_val (tiles, tile);
  }
  return tiles;
}

/* Scaled to the size of the condensed array, so that it fits the same grid. */
static GArray *
read_tiles (const gchar *path)
{
  GArray *tiles = g_array_new (FALSE, FALSE, sizeof (double complex));
  g_autofree gchar *text = NULL;
  gdouble longest = 0;

  if (!g_file_get_contents (path, &text, NULL, NULL))
    bench_die ("'%s' is neither a number of tiles nor a file of them", path);
  for (gchar *at = text, *north;;) {
    const gdouble east = g_ascii_strtod (at, &north);
    const double complex tile = east + I * g_ascii_strtod (north, &at);

    if (at == north)
      break;
    for (guint k = 0; k < tiles->len; k++)
      longest = fmax (
          longest, cabs (tile - g_array_index (tiles, double complex, k)));
    g_array_append_val (tiles, tile);
  }
  if (!(longest > 0))
    bench_die (
        "%s needs rows of metres east and north, for two tiles or more", path);
  for (guint k = 0; k < tiles->len; k++)
    g_array_index (tiles, double complex, k) *= 2 * RADIUS_M / longest;
  return tiles;
}

static void
set_baselines (NaiveRows *rows, const GArray *tiles)
{
  const double complex *places = (const double complex *) tiles->data;

  for (gsize i = 0, row = 0; i < tiles->len; i++)
    for (gsize k = 0; k < i; k++, row++) {
      rows->uvw[row][0] = creal (places[i] - places[k]);
      rows->uvw[row][1] = cimag (places[i] - places[k]);
    }
}

/* @images is the last slab. The accuracy bounds each visibility's error, so for
 * random ones it bounds the RMS of the pixels' errors, against the image's. */
static void
check (const NaiveRows *rows, gsize size, GstBuffer *images, gsize channel)
{
  static const gchar *const planes[] = { "XX", "YY", "ReXY", "ImXY" };
  const gsize first_plane = 4 * (channel - GST_BUFFER_OFFSET (images));
  const NaiveImage image = { .size = size,
    .pixel = FIELD / (gdouble) size,
    .first_channel = channel,
    .end_channel = channel + 1,
    .uv_max = INFINITY,
    .robustness = NAN };
  g_autofree gdouble *factors = naive_image_factors (rows, &image);
  const gdouble rms = 0.5 / sqrt ((gdouble) rows->n_rows);
  gdouble squares = 0;

  for (gsize i = 0; i < N_CHECKED; i++) {
    const gsize y = i * (size - 1) / (N_CHECKED - 1),
                x = (i * i * 37 + channel * 101) % size;
    const gdouble expected =
        naive_image_pixel (rows, &image, factors, planes[i % 4], y, x);
    gfloat actual = NAN;

    gst_buffer_extract (images,
        (((first_plane + i % 4) * size + y) * size + x) * sizeof actual,
        &actual, sizeof actual);
    squares += pow (actual - expected, 2);
  }

  const gdouble error = sqrt (squares / N_CHECKED) / rms;
  if (!(error <= 1e-4))
    bench_die ("channel %zu is off by %g of its RMS", channel, error);
}

gdouble
bench_image (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, ":", 4);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  guint64 numbers[3] = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (g_strv_length (parts) < 3 ||
        (!g_ascii_string_to_unsigned (
             parts[i], 10, 2, 8192, &numbers[i], NULL) &&
            i > 0))
      bench_die ("'%s' is not TILES:CHANNELS:SIZE[:PROPERTY=VALUE]", settings);

  g_autoptr (GArray) tiles =
      numbers[0] > 0 ? draw_tiles (random, numbers[0]) : read_tiles (parts[0]);
  g_auto (NaiveRows)
      rows = { .n_rows = (gsize) tiles->len * (tiles->len - 1) / 2,
        .n_channels = numbers[1],
        .products = PRODUCTS,
        .sign = 1,
        .frequency = 200e6,
        .width = 40e3 };
  naive_rows_fill (&rows, random);
  set_baselines (&rows, tiles);

  g_autoptr (GstXcorrStream) stream = naive_rows_stream (&rows, rows.n_rows);
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_autoptr (GPtrArray) buffers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  g_autofree gchar *line =
      g_strdup_printf ("gridder size=%zu pixel-arcsec=%.17g w-correction=none "
                       "arrays-per-image=1 %s ! imager name=timed",
          numbers[2], FIELD / (gdouble) numbers[2] / GST_XCORR_ARCSEC,
          parts[3] != NULL ? parts[3] : "");
  BenchRig *rig = bench_rig_start (line, caps);

  for (gint i = 0; i < N_BUFFERS; i++)
    g_ptr_array_add (
        buffers, naive_rows_slab (&rows, stream, 0, 0, rows.n_channels));
  bench_rig_send_tag (rig, stream);
  bench_rig_move_to_device (rig, buffers);

  const gdouble time = bench_rig_time_host (
      rig, buffers, bench_rig_is_cuda (rig) ? ROUND_BUFFERS : 1);
  g_autoptr (GstBuffer) images = bench_rig_finish (rig);
  for (gsize channel = images->offset; channel < images->offset_end; channel++)
    check (&rows, numbers[2], images, channel);
  return time;
}
