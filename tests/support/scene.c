#include "tests/support/scene.h"

#include <math.h>

#include "tests/support/numbers.h"
#include "tests/support/suite.h"

static const gchar *const pads[] = { "sink", "reference", "mask", "phase" };

/* What the naive map needs beside the values, made by each run. */
typedef struct {
  TestScene scene;
  gboolean *drops[2];
  gdouble *phase;
} FullScene;

gint
test_scene_count (const TestScene *scene)
{
  return scene->n_images * scene->n_rows * scene->n_columns;
}

gint
test_scene_n_outputs (const TestScene *scene, guint axis)
{
  gint count = 0;

  for (gint centre = scene->stride[axis] / 2;
       centre < (axis == 0 ? scene->n_rows : scene->n_columns);
       centre += scene->stride[axis])
    count++;
  return count;
}

static double complex
noise (GRand *random)
{
  const gdouble re = g_rand_double_range (random, -1.7, 1.7);

  return CMPLX (re, g_rand_double_range (random, -1.7, 1.7));
}

TestScene *
test_scene_new (TestScene settings, guint32 seed)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  FullScene *full = g_new0 (FullScene, 1);
  TestScene *scene = &full->scene;

  *scene = settings;
  scene->n_images = MAX (scene->n_images, 1);
  scene->stride[0] = MAX (scene->stride[0], 1);
  scene->stride[1] = MAX (scene->stride[1], 1);
  scene->min_valid = MAX (scene->min_valid, 1);

  const gsize count = (gsize) test_scene_count (scene);
  for (gint input = 0; input < SCENE_N_INPUTS; input++)
    scene->values[input] = g_new0 (double complex, count);
  full->drops[0] = g_new0 (gboolean, count);
  full->drops[1] = g_new0 (gboolean, count);
  full->phase = g_new0 (gdouble, count);

  for (gsize i = 0; i < count; i++) {
    scene->values[SCENE_A][i] = noise (random);
    scene->values[SCENE_B][i] =
        0.6 * scene->values[SCENE_A][i] + 0.8 * noise (random);
    scene->values[SCENE_MASK][i] = g_rand_int_range (random, 0, 4);
    scene->values[SCENE_PHASE][i] = g_rand_double_range (random, -3000, 3000);
  }
  return scene;
}

void
test_scene_free (TestScene *scene)
{
  FullScene *full = (FullScene *) scene;

  for (gint input = 0; input < SCENE_N_INPUTS; input++)
    g_free (scene->values[input]);
  g_free (full->drops[0]);
  g_free (full->drops[1]);
  g_free (full->phase);
  g_free (full);
}

static double complex
get_number (XcFormat format, gconstpointer data, gsize index)
{
  if (test_parts_in (format) == 1)
    return (gdouble) test_get_part (format, data, index);
  return CMPLX ((gdouble) test_get_part (format, data, 2 * index),
      (gdouble) test_get_part (format, data, 2 * index + 1));
}

static GBytes *
encode (TestScene *scene, gint input)
{
  const XcFormat format = scene->formats[input];
  const gsize count = (gsize) test_scene_count (scene);
  const gsize parts = test_parts_in (format);
  gpointer data = g_malloc0 (count * xc_format_size (format));

  for (gsize i = 0; i < count; i++) {
    test_set_part (format, data, parts * i, creal (scene->values[input][i]));
    if (parts == 2)
      test_set_part (format, data, 2 * i + 1, cimag (scene->values[input][i]));
    scene->values[input][i] = get_number (format, data, i);
  }
  return g_bytes_new_take (data, count * xc_format_size (format));
}

static void
feed (TestScene *scene, gint input, GstElement *pipeline)
{
  const gint sizes[] = { scene->n_images, scene->n_rows, scene->n_columns };
  const guint64 length = (guint64) sizes[scene->slab_axis];
  g_autofree gchar *caps = g_strdup_printf (
      TEST_CAPS ("format=%s,axes=x0:x1:x2,x0=%d,x1=%d,x2=%d,slab-axis=x%u"),
      xc_format_name (scene->formats[input]), sizes[0], sizes[1], sizes[2],
      scene->slab_axis);
  g_autoptr (GBytes) data = encode (scene, input);
  g_autoptr (GPtrArray) buffers = test_cut_array (caps, &data, length,
      scene->slab_size > 0 ? scene->slab_size + (guint) input : length);

  test_set_input (pipeline, pads[input], caps, buffers);
}

static gboolean
is_no_data (const TestScene *scene, double complex value)
{
  if (scene->no_data == NULL)
    return FALSE;
  if (g_str_equal (scene->no_data, "nan"))
    return isnan (creal (value)) || isnan (cimag (value));
  return value == g_ascii_strtod (scene->no_data, NULL);
}

TestRun *
test_scene_run (TestScene *scene, const gchar *more_settings)
{
  FullScene *full = (FullScene *) scene;
  g_autoptr (GString) line = g_string_new (NULL);

  g_string_printf (line,
      "corrmap name=m window=%dx%d stride=%dx%d normalize=%s "
      "min-valid=%d fill=%g %s%s %s ! fakesink name=out",
      scene->window[0], scene->window[1], scene->stride[0], scene->stride[1],
      scene->normalize, scene->min_valid, scene->fill,
      scene->no_data != NULL ? "no-data=" : "",
      scene->no_data != NULL ? scene->no_data : "", more_settings);
  for (gint input = 0; input < SCENE_N_INPUTS; input++)
    if (scene->formats[input] != XC_FORMAT_UNKNOWN)
      g_string_append_printf (
          line, " appsrc name=%s ! m.%s", pads[input], pads[input]);

  g_autoptr (GstElement) pipeline = test_parse ("%s", line->str);
  for (gint input = 0; input < SCENE_N_INPUTS; input++)
    if (scene->formats[input] != XC_FORMAT_UNKNOWN)
      feed (scene, input, pipeline);

  for (gint i = 0; i < test_scene_count (scene); i++) {
    full->drops[0][i] = is_no_data (scene, scene->values[SCENE_A][i]) ||
        (scene->formats[SCENE_MASK] != XC_FORMAT_UNKNOWN &&
            scene->values[SCENE_MASK][i] == 0);
    full->drops[1][i] = is_no_data (scene, scene->values[SCENE_B][i]);
    full->phase[i] = creal (scene->values[SCENE_PHASE][i]);
  }

  TestRun *run = test_run_pipeline (pipeline, NULL);
  fail_if (run->error != NULL, "%s: %s", line->str, run->error);
  fail_unless_equals_int (
      run->stream->info.axes[1].size, test_scene_n_outputs (scene, 0));
  fail_unless_equals_int (
      run->stream->info.axes[2].size, test_scene_n_outputs (scene, 1));
  return run;
}

double complex *
test_scene_read (const TestRun *run, const gchar *plane)
{
  const GstXcorrInfo *info = &run->stream->info;
  const XcFormat format = info->planes[0].format;
  g_autoptr (GBytes) bytes = test_run_plane (run, plane);
  const gsize count = g_bytes_get_size (bytes) / xc_format_size (format);
  double complex *values = g_new (double complex, count);

  fail_unless_equals_uint64 (
      count, info->axes[0].size * info->axes[1].size * info->axes[2].size);
  for (gsize i = 0; i < count; i++)
    values[i] = get_number (format, g_bytes_get_data (bytes, NULL), i);
  return values;
}

NaiveWindow
test_scene_expect (
    const TestScene *scene, gint output, gint row_shift, gint column_shift)
{
  const FullScene *full = (const FullScene *) scene;
  const gint n_rows = MAX (test_scene_n_outputs (scene, 0), 1);
  const gint n_columns = MAX (test_scene_n_outputs (scene, 1), 1);
  const gint first =
      output / n_columns / n_rows * scene->n_rows * scene->n_columns;
  const NaiveMap map = { scene->n_rows, scene->n_columns,
    scene->values[SCENE_A] + first, scene->values[SCENE_B] + first,
    full->drops[0] + first, full->drops[1] + first,
    scene->formats[SCENE_PHASE] != XC_FORMAT_UNKNOWN ? full->phase + first
                                                     : NULL,
    { scene->window[0], scene->window[1] }, scene->normalize };

  return naive_corrmap (&map,
      output / n_columns % n_rows * scene->stride[0] + scene->stride[0] / 2,
      output % n_columns * scene->stride[1] + scene->stride[1] / 2, row_shift,
      column_shift);
}

static gboolean
is_nan (double complex value)
{
  return isnan (creal (value)) || isnan (cimag (value));
}

gdouble
test_scene_check (TestScene *scene, gdouble tolerance)
{
  g_autoptr (TestRun) run = test_scene_run (scene, "");
  g_autofree double complex *actual = test_scene_read (run, "data");
  const gint count = scene->n_images * test_scene_n_outputs (scene, 0) *
      test_scene_n_outputs (scene, 1);
  gdouble worst = 0;

  for (gint k = 0; k < count; k++) {
    NaiveWindow wanted = test_scene_expect (scene, k, 0, 0);

    if (wanted.count < scene->min_valid)
      wanted = (NaiveWindow){ .value = scene->fill };

    const gdouble error = cabs (actual[k] - wanted.value);
    if (is_nan (wanted.value) ? !is_nan (actual[k])
                              : !(error <= tolerance * wanted.scale))
      fail ("%s %s [%d][%d][%d], %s %dx%d by %dx%d: output %d is %g%+gi, not "
            "%g%+gi",
          xc_format_name (scene->formats[0]),
          xc_format_name (scene->formats[1]), scene->n_images, scene->n_rows,
          scene->n_columns, scene->normalize, scene->window[0],
          scene->window[1], scene->stride[0], scene->stride[1], k,
          creal (actual[k]), cimag (actual[k]), creal (wanted.value),
          cimag (wanted.value));
    if (wanted.scale > 0)
      worst = fmax (worst, error / wanted.scale);
  }
  return worst;
}
