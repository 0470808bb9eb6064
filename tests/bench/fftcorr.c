#include <math.h>

#include "elements/formats/text/sizes.h"
#include "tests/bench/rig.h"
#include "tests/bench/workloads.h"
#include "tests/support/numbers.h"

#define N_BUFFERS 2
#define N_CHECKED 24
#define RANK 3

enum {
  TEMPLATES,
  IMAGE,
  MAPS,
  N_ARRAYS
};

typedef struct {
  XcFormat format;
  gsize n_templates;
  gsize sizes[2][RANK]; /* of a template and of the image */
  gsize counts[2];
  GstMapInfo maps[N_ARRAYS];
} Result;

static gdouble
number_at (const Result *result, gint array, gsize index)
{
  return (gdouble) test_get_part (
      result->format, result->maps[array].data, index);
}

/* @index counts through all the maps. */
static void
check_one (const Result *result, gsize index)
{
  const gsize *small = result->sizes[TEMPLATES], *large = result->sizes[IMAGE];
  const gsize lag[RANK] = { index / large[2] / large[1] % large[0],
    index / large[2] % large[1], index % large[2] };
  gsize n = index / result->counts[IMAGE] * result->counts[TEMPLATES];
  gdouble sum = 0, squares = 0;

  for (gsize z = lag[0]; z < lag[0] + small[0]; z++)
    for (gsize y = lag[1]; y < lag[1] + small[1]; y++)
      for (gsize x = lag[2]; x < lag[2] + small[2]; x++) {
        const gdouble term = number_at (result, TEMPLATES, n++) *
            number_at (result, IMAGE,
                (z % large[0] * large[1] + y % large[1]) * large[2] +
                    x % large[2]);

        sum += term;
        squares += term * term;
      }

  const gdouble actual = number_at (result, MAPS, index);
  const gdouble tolerance = result->format == XC_FORMAT_F16 ? 5e-3 : 5e-6;
  if (!(fabs (actual - sum) <= tolerance * sqrt (squares)))
    bench_die ("number %zu of the maps is %g, not %g", index, actual, sum);
}

static void
check (Result *result, GstBuffer *const *buffers)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const gsize map_count = result->counts[IMAGE];

  for (gint k = 0; k < N_ARRAYS; k++)
    if (!gst_buffer_map (buffers[k], &result->maps[k], GST_MAP_READ))
      bench_die ("the arrays cannot be read back");

  /* The last slab, which may be only the end of the batch. */
  const gsize first = GST_BUFFER_OFFSET (buffers[MAPS]);
  const gsize count = (result->n_templates - first) * map_count;
  Result slab = *result;
  if (result->maps[MAPS].size != count * xc_format_size (result->format))
    bench_die ("the maps do not have the image's shape");
  slab.maps[TEMPLATES].data +=
      first * result->counts[TEMPLATES] * xc_format_size (result->format);

  check_one (&slab, 0);
  check_one (&slab, count - 1);
  for (gint n = 0; n < N_CHECKED; n++)
    check_one (&slab, (gsize) (g_rand_double (random) * (gdouble) count));
  for (gint k = 0; k < N_ARRAYS; k++)
    gst_buffer_unmap (buffers[k], &result->maps[k]);
}

static guint
read_sizes (const gchar *text, Result *result, gint array)
{
  guint64 given[RANK] = { 0 };
  GError *error = NULL;
  guint rank = 0;

  if (!xcorr_sizes_parse ("a size", text, RANK, given, &rank, &error))
    bench_die ("%s", error->message);
  result->counts[array] = 1;
  for (guint i = 0; i < RANK; i++) {
    result->sizes[array][i] = i + rank < RANK ? 1 : given[i + rank - RANK];
    result->counts[array] *= result->sizes[array][i];
  }
  return rank;
}

gdouble
bench_fftcorr (const gchar *settings)
{
  g_auto (GStrv) parts = g_strsplit (settings, ":", 5);
  g_autoptr (GstCaps) caps = NULL;
  g_autoptr (GstCaps) image_caps = NULL;

  if (g_strv_length (parts) < 4)
    bench_die ("'%s' is not FORMAT:TEMPLATE:IMAGE:BATCH", settings);

  Result result = { .format = xc_format_from_name (parts[0]),
    .n_templates = g_ascii_strtoull (parts[3], NULL, 10) };
  const guint rank = read_sizes (parts[1], &result, TEMPLATES);
  if (read_sizes (parts[2], &result, IMAGE) != rank ||
      result.n_templates == 0 || xc_format_is_complex (result.format))
    bench_die ("'%s' needs a real format, shapes of one rank and a batch of 1 "
               "or more",
        settings);

  g_autofree gchar *templates_source =
      g_strdup_printf ("arrays=%d seed=1 format=%s shape=%zux%s", N_BUFFERS,
          parts[0], result.n_templates, parts[1]);
  g_autofree gchar *image_source =
      g_strdup_printf ("seed=2 format=%s shape=%s", parts[0], parts[2]);
  g_autofree gchar *element = g_strdup_printf (
      "fftcorrelate name=timed rank=%u format=%s %s %s", rank, parts[0],
      result.format == XC_FORMAT_F16 ? "spectrum-format=cf16" : "",
      parts[4] != NULL ? g_strdelimit (parts[4], ":", ' ') : "");
  g_autoptr (GPtrArray) templates =
      bench_make_buffers (templates_source, &caps);
  g_autoptr (GPtrArray) image = bench_make_buffers (image_source, &image_caps);
  BenchRig *rig = bench_rig_start (element, caps);
  bench_rig_send_whole_reference (rig, image_caps, image->pdata[0]);

  const gdouble time = bench_rig_time_kernels (rig, templates);
  const guint last = bench_rig_last_pushed (rig, templates);
  g_autoptr (GstBuffer) maps = bench_rig_finish (rig);
  check (&result,
      (GstBuffer *const[]){ templates->pdata[last], image->pdata[0], maps });
  return time / (gdouble) result.n_templates;
}
