/* corrmap's search for the best shift. */
#include <math.h>

#include "tests/support/scene.h"
#include "tests/support/suite.h"

typedef struct {
  gint low[2];
  gint high[2];
} Shifts;

static gdouble
score_at (const TestScene *scene, const Shifts *shifts, gint output,
    const gint *shift)
{
  const gint n_columns = MAX (test_scene_n_outputs (scene, 1), 1);
  const gint numbers[] = { output / n_columns %
        MAX (test_scene_n_outputs (scene, 0), 1),
    output % n_columns };
  const gint sizes[] = { scene->n_rows, scene->n_columns };

  for (gint axis = 0; axis < 2; axis++) {
    const gint lands = numbers[axis] * scene->stride[axis] +
        scene->stride[axis] / 2 + shift[axis];

    if (shift[axis] < shifts->low[axis] || shift[axis] > shifts->high[axis] ||
        lands < 0 || lands >= sizes[axis])
      return NAN;
  }

  const NaiveWindow window =
      test_scene_expect (scene, output, shift[0], shift[1]);
  if (window.count < scene->min_valid)
    return NAN;
  return xc_format_is_complex (scene->formats[0]) ? cabs (window.value)
                                                  : creal (window.value);
}

/* Gives the score, then the fitted shifts; all NaN if nothing matches. */
static void
search_naively (
    const TestScene *scene, const Shifts *shifts, gint output, gdouble *found)
{
  gint best[2] = { 0, 0 };

  found[0] = found[1] = found[2] = NAN;
  for (gint r = shifts->low[0]; r <= shifts->high[0]; r++)
    for (gint c = shifts->low[1]; c <= shifts->high[1]; c++) {
      const gdouble score =
          score_at (scene, shifts, output, (const gint[]){ r, c });

      if (!isnan (score) && !(score <= found[0])) {
        found[0] = score;
        best[0] = r;
        best[1] = c;
      }
    }

  for (gint axis = 0; axis < 2 && !isnan (found[0]); axis++) {
    const gdouble before = score_at (scene, shifts, output,
        (const gint[]){ best[0] - (axis == 0), best[1] - (axis == 1) });
    const gdouble after = score_at (scene, shifts, output,
        (const gint[]){ best[0] + (axis == 0), best[1] + (axis == 1) });
    const gdouble offset =
        (before - after) / (before - 2 * found[0] + after) / 2;

    found[1 + axis] = best[axis] + (isnan (offset) ? 0 : offset);
  }
}

static TestRun *
run_search (TestScene *scene, const Shifts *shifts, const gchar *more)
{
  g_autofree gchar *settings = g_strdup_printf ("search=%d:%dx%d:%d %s",
      shifts->low[0], shifts->high[0], shifts->low[1], shifts->high[1], more);

  return test_scene_run (scene, settings);
}

static TestScene *
random_search (GRand *random, gint number, XcFormat format, Shifts *shifts)
{
  TestScene settings = { .n_images = 2,
    .n_rows = g_rand_int_range (random, 6, 16),
    .n_columns = g_rand_int_range (random, 8, 30),
    .formats = { format, format,
        number % 3 == 0 ? XC_FORMAT_U8 : XC_FORMAT_UNKNOWN },
    .normalize = number % 4 < 2 ? "zncc" : "magnitude",
    .min_valid = 5,
    .fill = NAN };

  for (gint axis = 0; axis < 2; axis++) {
    settings.window[axis] = g_rand_int_range (random, 3, 12);
    settings.stride[axis] = g_rand_int_range (random, 1, 3);
    shifts->low[axis] = g_rand_int_range (random, -9, 5);
    shifts->high[axis] = shifts->low[axis] + g_rand_int_range (random, 0, 7);
  }
  return test_scene_new (settings, (guint32) number);
}

static const gchar *const planes[] = { "score", "row-shift", "column-shift" };

/* In double precision, so that no near tie goes the other way. */
GST_START_TEST (random_searches_match_the_definition)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint k = 0; k < 36; k++) {
    Shifts shifts;
    g_autoptr (TestScene) scene = random_search (
        random, k, k % 2 == 0 ? XC_FORMAT_F64 : XC_FORMAT_CF64, &shifts);
    g_autoptr (TestRun) run = run_search (scene, &shifts, "");
    g_autofree double complex *scores = test_scene_read (run, planes[0]);
    g_autofree double complex *rows = test_scene_read (run, planes[1]);
    g_autofree double complex *columns = test_scene_read (run, planes[2]);

    for (gint i = 0; i <
         2 * test_scene_n_outputs (scene, 0) * test_scene_n_outputs (scene, 1);
         i++) {
      const gdouble actual[] = { creal (scores[i]), creal (rows[i]),
        creal (columns[i]) };
      gdouble wanted[3];

      search_naively (scene, &shifts, i, wanted);
      for (gint plane = 0; plane < 3; plane++)
        if (isnan (wanted[plane])
                ? !isnan (actual[plane])
                : !(fabs (actual[plane] - wanted[plane]) < 1e-9))
          fail ("search %d, output %d: %s is %g, not %g", k, i, planes[plane],
              actual[plane], wanted[plane]);
    }
  }
}
GST_END_TEST

GST_START_TEST (strips_and_back_ends_give_the_same_bits)
{
  static const XcFormat formats[] = { XC_FORMAT_F32, XC_FORMAT_CF32,
    XC_FORMAT_F16 };
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (gint k = 0; k < 30; k++) {
    Shifts shifts;
    g_autoptr (TestScene) scene =
        random_search (random, k, formats[k / 2 % 3], &shifts);
    g_autoptr (TestRun) whole = run_search (scene, &shifts, "backend=cpu");

    scene->slab_axis = 1 + (guint) k % 2;
    scene->slab_size = (guint) g_rand_int_range (random, 1, 12);
    g_autoptr (TestRun) cut = run_search (scene, &shifts, "");

    fail_unless_equals_int (cut->stream->info.planes[0].format, XC_FORMAT_F32);
    for (gsize plane = 0; plane < G_N_ELEMENTS (planes); plane++) {
      g_autoptr (GBytes) wanted = test_run_plane (whole, planes[plane]);

      test_assert_plane (cut, planes[plane], wanted);
    }
  }
}
GST_END_TEST

static gdouble
waves (gdouble row, gdouble column)
{
  return sin (0.71 * row) + cos (0.83 * column) +
      sin (0.37 * row) * sin (0.43 * column);
}

/* The scene is too large for one tile of scratch. */
GST_START_TEST (a_known_motion_is_found_between_pixels)
{
  g_autoptr (TestScene) scene =
      test_scene_new ((TestScene){ .n_rows = 400,
                          .n_columns = 500,
                          .formats = { XC_FORMAT_F32, XC_FORMAT_F32 },
                          .window = { 25, 25 },
                          .normalize = "zncc",
                          .fill = NAN },
          3);

  for (gint row = 0; row < 400; row++)
    for (gint column = 0; column < 500; column++) {
      scene->values[SCENE_A][row * 500 + column] = waves (row, column);
      scene->values[SCENE_B][row * 500 + column] =
          50 + 2 * waves (row - 1.3, column + 2.4);
    }
  g_autoptr (TestRun) run = test_scene_run (scene, "search=-1:3x-4:1");
  g_autofree double complex *rows = test_scene_read (run, "row-shift");
  g_autofree double complex *columns = test_scene_read (run, "column-shift");

  for (gint row = 15; row < 385; row++)
    for (gint i = row * 500 + 15; i < row * 500 + 485; i++)
      if (!(cabs (rows[i] - 1.3) < 0.1 && cabs (columns[i] + 2.4) < 0.1))
        fail (
            "pixel %d moved by %g, %g", i, creal (rows[i]), creal (columns[i]));
}
GST_END_TEST

GST_START_TEST (a_flat_patch_stays_where_it_is)
{
  g_autoptr (TestScene) scene =
      test_scene_new ((TestScene){ .n_rows = 5,
                          .n_columns = 20,
                          .formats = { XC_FORMAT_F32, XC_FORMAT_F32 },
                          .window = { 3, 3 },
                          .normalize = "zncc",
                          .fill = NAN },
          4);

  for (gint i = 0; i < 100; i++)
    scene->values[SCENE_A][i] = 255;
  g_autoptr (TestRun) run = test_scene_run (scene, "search=-6:4");
  g_autofree double complex *shifts = test_scene_read (run, "column-shift");
  g_autofree double complex *scores = test_scene_read (run, "score");

  fail_unless_equals_int (run->stream->info.n_planes, 2);
  for (gint i = 0; i < 100; i++)
    fail_unless (shifts[i] == 0 && scores[i] == 0);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, random_searches_match_the_definition);
  tcase_add_test (cases, strips_and_back_ends_give_the_same_bits);
  tcase_add_test (cases, a_known_motion_is_found_between_pixels);
  tcase_add_test (cases, a_flat_patch_stays_where_it_is);
}

TEST_MAIN (add_cases)
