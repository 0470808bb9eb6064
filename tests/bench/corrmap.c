#include "elements/formats/text/sizes.h"
#include "gst/xcorr/caps.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"
#include "tests/support/naive-corrmap.h"
#include "tests/support/numbers.h"

#define N_BUFFERS 2
#define N_CHECKED 200

typedef struct {
  XcFormat format;
  gint sizes[2];
  gint window[2];
  const gchar *normalize;
  GstMapInfo maps[3]; /* a, b and the result */
} Result;

static double complex
number_at (const Result *result, gint which, gint row, gint column)
{
  const gsize index = (gsize) row * (gsize) result->sizes[1] + (gsize) column;
  const guint8 *data = result->maps[which].data;

  if (test_parts_in (result->format) == 1)
    return (gdouble) test_get_part (result->format, data, index);
  return CMPLX ((gdouble) test_get_part (result->format, data, 2 * index),
      (gdouble) test_get_part (result->format, data, 2 * index + 1));
}

/* Cuts the window out, and gives that to the naive map. */
static void
check_one (const Result *result, gint row, gint column)
{
  const gint *window = result->window;
  const gint top = MAX (row - window[0] / 2, 0);
  const gint left = MAX (column - window[1] / 2, 0);
  const gint n_rows = MIN (window[0], result->sizes[0] - top);
  const gint n_columns = MIN (window[1], result->sizes[1] - left);
  const gint count = n_rows * n_columns;
  g_autofree double complex *cut = g_new (double complex, 2 * (gsize) count);
  const NaiveMap map = { .n_rows = n_rows,
    .n_columns = n_columns,
    .a = cut,
    .b = cut + count,
    .window = { window[0], window[1] },
    .normalize = result->normalize };

  for (gint k = 0; k < 2 * count; k++)
    cut[k] = number_at (
        result, k / count, top + k % count / n_columns, left + k % n_columns);

  const NaiveWindow wanted =
      naive_corrmap (&map, row - top, column - left, 0, 0);
  const double complex actual = number_at (result, 2, row, column);
  const gboolean is_half =
      xc_format_size (xc_format_part (result->format)) == 2;
  if (!(cabs (actual - wanted.value) <= wanted.scale * (is_half ? 4e-3 : 1e-5)))
    bench_die ("pixel %d, %d is %g%+gi, not %g%+gi", row, column,
        creal (actual), cimag (actual), creal (wanted.value),
        cimag (wanted.value));
}

static void
check (Result *result, GstBuffer *const *buffers)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint k = 0; k < 3; k++)
    if (!gst_buffer_map (buffers[k], &result->maps[k], GST_MAP_READ) ||
        result->maps[k].size != result->maps[0].size)
      bench_die ("the map cannot be read back in the shape of its input");
  check_one (result, 0, 0);
  check_one (result, result->sizes[0] - 1, result->sizes[1] - 1);
  for (gint n = 0; n < N_CHECKED; n++) {
    const gint row = g_rand_int_range (random, 0, result->sizes[0]);

    check_one (result, row, g_rand_int_range (random, 0, result->sizes[1]));
  }
  for (gint k = 0; k < 3; k++)
    gst_buffer_unmap (buffers[k], &result->maps[k]);
}

static void
read_sizes (const gchar *text, gint *sizes)
{
  guint64 given[2] = { 0 };
  GError *error = NULL;
  guint rank = 1;

  if (!xcorr_sizes_parse ("a size", text, 2, given, &rank, &error))
    bench_die ("%s", error->message);
  sizes[0] = rank == 2 ? (gint) given[0] : 1;
  sizes[1] = (gint) given[rank - 1];
}

static GPtrArray *
make_images (GStrv parts, gint seed, GstCaps **caps)
{
  g_autofree gchar *source =
      g_strdup_printf ("arrays=%d seed=%d format=%s shape=%s", N_BUFFERS, seed,
          parts[0], parts[1]);

  return bench_make_buffers (source, caps);
}

gdouble
bench_corrmap (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, ":", 5);
  g_autoptr (GstCaps) caps = NULL;

  if (g_strv_length (parts) < 4)
    bench_die ("'%s' is not FORMAT:ROWSxCOLUMNS:WINDOW:NORMALIZE", settings);

  Result result = { .format = xc_format_from_name (parts[0]),
    .normalize = parts[3] };
  read_sizes (parts[1], result.sizes);
  read_sizes (parts[2], result.window);

  g_autoptr (GPtrArray) a = make_images (parts, 1, &caps);
  g_autoptr (GPtrArray) b = make_images (parts, 2, &caps);
  g_autofree gchar *element =
      g_strdup_printf ("corrmap name=timed window=%s normalize=%s %s", parts[2],
          parts[3], parts[4] != NULL ? g_strdelimit (parts[4], ":", ' ') : "");
  BenchRig *rig = bench_rig_start (element, caps);
  bench_rig_add_reference (rig, caps, b);

  const gdouble time = bench_rig_time_kernels (rig, a);
  const guint last = bench_rig_last_pushed (rig, a);
  g_autoptr (GstBuffer) map = bench_rig_finish (rig);
  check (&result, (GstBuffer *const[]){ a->pdata[last], b->pdata[last], map });
  return time;
}
