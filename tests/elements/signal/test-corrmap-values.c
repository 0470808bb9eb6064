/* The maps that corrmap gives, against the naive definition. */
#include <math.h>

#include "tests/support/scene.h"
#include "tests/support/suite.h"

static const gchar *const modes[] = { "none", "magnitude", "zncc" };
static const XcFormat full_formats[] = { XC_FORMAT_F32, XC_FORMAT_CF32,
  XC_FORMAT_F64, XC_FORMAT_CF64 };

static gdouble
tolerance_of (XcFormat format)
{
  return xc_format_part (format) == XC_FORMAT_F64 ? 1e-12 : 1e-5;
}

static gint
pick (GRand *random, gint low, gint high)
{
  return g_rand_int_range (random, low, high + 1);
}

/* Covers short and long windows, and those past the image or the GPU's tile. */
static TestScene
random_settings (GRand *random, gint number)
{
  static const gint longest[] = { 1, 8, 16, 40, 300 };
  const XcFormat format = full_formats[number % 4];
  TestScene settings = { .n_images = pick (random, 1, 2),
    .formats = { format, format },
    .window = { pick (random, 1, longest[pick (random, 0, 4)]),
        pick (random, 1, longest[pick (random, 0, 4)]) },
    .normalize = modes[number / 4 % 3] };
  const gboolean is_wide = g_rand_boolean (random);

  settings.n_rows = pick (random, 1, is_wide ? 12 : 90);
  settings.n_columns = pick (random, 1, is_wide ? 900 : 40);
  while ((gdouble) settings.n_rows * settings.n_columns *
          MIN (settings.window[0], settings.n_rows) *
          MIN (settings.window[1], settings.n_columns) >
      1e6)
    *(is_wide && settings.n_rows > 2 ? &settings.n_rows
                                     : &settings.n_columns) /= 2;
  return settings;
}

static void
add_extras (TestScene *settings, GRand *random)
{
  static const XcFormat masks[] = { XC_FORMAT_U8, XC_FORMAT_I32, XC_FORMAT_F32,
    XC_FORMAT_UNKNOWN };

  settings->formats[SCENE_MASK] = masks[pick (random, 0, 3)];
  settings->formats[SCENE_PHASE] =
      pick (random, 0, 2) == 0 ? XC_FORMAT_F32 : XC_FORMAT_UNKNOWN;
  settings->stride[0] = pick (random, 1, MIN (settings->n_rows, 5));
  settings->stride[1] = pick (random, 1, MIN (settings->n_columns, 11));
  settings->min_valid =
      pick (random, 1, MIN (settings->window[0] * settings->window[1], 12));
  settings->fill = -7;
}

GST_START_TEST (random_shapes_match_the_definition)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint k = 0; k < 120; k++) {
    g_autoptr (TestScene) scene =
        test_scene_new (random_settings (random, k), (guint32) k);

    test_scene_check (scene, tolerance_of (scene->formats[0]));
  }
}
GST_END_TEST

GST_START_TEST (masks_phases_and_strides_match_the_definition)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (gint k = 0; k < 120; k++) {
    TestScene settings = random_settings (random, k);

    add_extras (&settings, random);
    /* Two samples that nearly agree magnify the phase's rounding. */
    if (settings.formats[SCENE_PHASE] != XC_FORMAT_UNKNOWN && k / 4 % 3 == 2)
      settings.min_valid = MIN (settings.window[0] * settings.window[1], 3);
    g_autoptr (TestScene) scene = test_scene_new (settings, (guint32) k);

    test_scene_check (scene, tolerance_of (scene->formats[0]));
  }
}
GST_END_TEST

GST_START_TEST (bits_depend_on_no_cut_and_no_kernel)
{
  static const gchar *const levels[] = { "baseline", "avx2", "avx512" };
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  for (gint k = 0; k < 144; k++) {
    TestScene settings = random_settings (random, k);

    if (k % 5 < 2)
      add_extras (&settings, random);
    /* In double precision each back end has its own sine. */
    if (k % 4 >= 2)
      settings.formats[SCENE_PHASE] = XC_FORMAT_UNKNOWN;
    g_autoptr (TestScene) scene = test_scene_new (settings, (guint32) k);

    g_setenv ("XCORR_CPU_LEVEL", levels[k % 3], TRUE);
    g_autoptr (TestRun) whole = test_scene_run (scene, "backend=cpu");
    g_unsetenv ("XCORR_CPU_LEVEL");

    scene->slab_axis = (guint) pick (random, 0, 2);
    scene->slab_size =
        (guint) pick (random, 1, g_rand_boolean (random) ? 6 : 60);
    g_setenv ("XCORR_CUDA_PORTABLE", k % 7 < 2 ? "1" : "0", TRUE);
    g_autoptr (TestRun) cut = test_scene_run (scene, "");
    g_unsetenv ("XCORR_CUDA_PORTABLE");

    g_autoptr (GBytes) wanted = test_run_plane (whole, "data");
    test_assert_plane (cut, "data", wanted);
  }
}
GST_END_TEST

/* Large enough for several tiles, of the kernels and of the scratch memory. */
GST_START_TEST (a_large_scene_has_no_seams)
{
  static const gint windows[][2] = { { 3, 2 }, { 19, 17 }, { 2, 200 } };
  g_autoptr (TestScene) scene = test_scene_new (
      (TestScene){ .n_rows = 700,
          .n_columns = 1700,
          .formats = { XC_FORMAT_CF32, XC_FORMAT_F64, XC_FORMAT_U8 },
          .window = { windows[__i__][0], windows[__i__][1] },
          .stride = { 11, 7 },
          .normalize = "zncc" },
      4);

  test_scene_check (scene, 1e-12);
}
GST_END_TEST

/* On a GPU, long signals have a kernel of their own, and samples far from any
 * border have a path of their own. */
GST_START_TEST (long_signals_and_inner_tiles_have_the_bits_of_the_cpu)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);

  for (gint k = 0; k < 48; k++) {
    TestScene settings = random_settings (random, k);
    const gboolean is_signal = k % 5 < 3;

    settings.n_images = 1;
    settings.n_rows = is_signal ? pick (random, 1, 3) : pick (random, 30, 50);
    settings.n_columns =
        is_signal ? pick (random, 1000, 7000) : pick (random, 600, 800);
    settings.window[0] = is_signal ? 1 : pick (random, 1, 20);
    settings.window[1] = pick (random, 1,
        is_signal && k % 7 < 3 ? 1700
            : k % 7 < 5        ? 70
                               : 12);
    if (k % 11 < 3) {
      add_extras (&settings, random);
      settings.formats[SCENE_PHASE] = XC_FORMAT_UNKNOWN;
    }
    g_autoptr (TestScene) scene = test_scene_new (settings, (guint32) k);
    g_autoptr (TestRun) on_cpu = test_scene_run (scene, "backend=cpu");
    g_autoptr (TestRun) run = test_scene_run (scene, "");
    g_autoptr (GBytes) wanted = test_run_plane (on_cpu, "data");

    test_assert_plane (run, "data", wanted);
  }
}
GST_END_TEST

/* Wide and tall enough for a GPU's tiles that touch no border. */
GST_START_TEST (samples_far_from_a_border_are_dropped_too)
{
  static const gchar *const no_data[] = { "-3", "nan", NULL };
  g_autoptr (GRand) random = g_rand_new_with_seed (8);

  for (gint k = 0; k < 12; k++) {
    const gboolean is_signal = k / 2 % 2 == 1;
    const gchar *dropped = no_data[k / 4];
    g_autoptr (TestScene) scene = test_scene_new (
        (TestScene){ .n_rows = is_signal ? 1 : 30,
            .n_columns = is_signal ? 6200 : 540,
            .formats = { full_formats[k % 2], full_formats[k % 2],
                dropped == NULL ? XC_FORMAT_U8 : XC_FORMAT_UNKNOWN },
            .window = { is_signal ? 1 : pick (random, 3, 11),
                pick (random, 3, 6) },
            .normalize = modes[__i__],
            .no_data = dropped,
            .min_valid = 3,
            .fill = -7 },
        (guint32) k);

    for (gint n = 0; dropped != NULL && n < test_scene_count (scene) / 5; n++)
      scene->values[n % 2][pick (random, 0, test_scene_count (scene) - 1)] =
          g_ascii_strtod (dropped, NULL);
    test_scene_check (scene, 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (mixed_formats_give_the_wider_one)
{
  static const struct {
    XcFormat a, b, output;
    gdouble tolerance;
  } rows[] = {
    { XC_FORMAT_F16, XC_FORMAT_F16, XC_FORMAT_F16, 5e-4 },
    { XC_FORMAT_BF16, XC_FORMAT_CBF16, XC_FORMAT_CBF16, 4e-3 },
    { XC_FORMAT_CF16, XC_FORMAT_F16, XC_FORMAT_CF16, 5e-4 },
    { XC_FORMAT_F16, XC_FORMAT_BF16, XC_FORMAT_F32, 1e-5 },
    { XC_FORMAT_F32, XC_FORMAT_CF16, XC_FORMAT_CF32, 1e-5 },
    { XC_FORMAT_F32, XC_FORMAT_F64, XC_FORMAT_F64, 1e-12 },
    { XC_FORMAT_CF32, XC_FORMAT_F64, XC_FORMAT_CF64, 1e-12 },
  };

  for (gsize k = 0; k < G_N_ELEMENTS (rows); k++) {
    g_autoptr (TestScene) scene =
        test_scene_new ((TestScene){ .n_rows = 12,
                            .n_columns = 14,
                            .formats = { rows[k].a, rows[k].b },
                            .window = { 4, 6 },
                            .normalize = modes[__i__] },
            5);

    /* Squares of these are past the range of a half. */
    for (gint i = 0; __i__ > 0 && i < test_scene_count (scene); i++)
      scene->values[SCENE_A][i] *= 1000;
    g_autoptr (TestRun) run = test_scene_run (scene, "");

    fail_unless_equals_int (run->stream->info.planes[0].format, rows[k].output);
    test_scene_check (scene, rows[k].tolerance);
  }
}
GST_END_TEST

static void
add_targets (TestScene *scene, gint i, gint row, gint column)
{
  if (row % 24 == 23 && column % 32 == 7)
    scene->values[SCENE_A][i] *= 1e4 / cabs (scene->values[SCENE_A][i]);
  if (row == 31 && column == 40)
    scene->values[SCENE_A][i] = scene->values[SCENE_B][i] = 1e4;
}

static void
add_offset (TestScene *scene, gint i, gint row, gint column)
{
  scene->values[SCENE_A][i] += CMPLX (1e4, -1e4);
  scene->values[SCENE_B][i] -= 2e4;
}

static void
add_step (TestScene *scene, gint i, gint row, gint column)
{
  scene->values[SCENE_A][i] += column > 35 ? 1e4 : 0;
  scene->values[SCENE_B][i] += row + column > 60 ? -1e4 : 1e4;
}

static void
add_no_data (TestScene *scene, gint i, gint row, gint column)
{
  add_offset (scene, i, row, column);
  if (column < row / 2 + 8 || i % 13 == 0)
    scene->values[SCENE_A][i] = 0;
  if (row > 38)
    scene->values[SCENE_B][i] = 0;
}

static void (*const hardships[]) (TestScene *, gint, gint,
    gint) = { add_targets, add_offset, add_step, add_no_data };

GST_START_TEST (hard_scenes_keep_their_accuracy)
{
  static const gint windows[][2] = { { 5, 5 }, { 9, 9 }, { 1, 64 }, { 31, 31 },
    { 63, 63 } };
  gdouble worst[2] = { 0, 0 };

  for (gsize k = 0; k < G_N_ELEMENTS (windows) * 8; k++) {
    const gint *window = windows[k / 8];
    const gint stride = 1 + window[0] / 12;
    g_autoptr (TestScene) scene = test_scene_new (
        (TestScene){ .n_rows = 50,
            .n_columns = 72,
            .formats = { full_formats[k % 4], full_formats[k % 4] },
            .window = { window[0], window[1] },
            .stride = { stride, stride },
            .normalize = modes[1 + k / 4 % 2],
            .no_data = "0" },
        (guint32) k);

    for (gint i = 0; i < test_scene_count (scene); i++)
      hardships[__i__](scene, i, i / scene->n_columns, i % scene->n_columns);
    worst[k % 4 / 2] = fmax (worst[k % 4 / 2],
        test_scene_check (scene, tolerance_of (scene->formats[0])));
  }
  g_print ("hard scene %d: errors up to %.2g in f32 and %.2g in f64\n", __i__,
      worst[0], worst[1]);
}
GST_END_TEST

GST_START_TEST (a_nan_reaches_only_the_windows_that_hold_it)
{
  static const gint sides[] = { 1, 5, 18 };

  for (gsize k = 0; k < G_N_ELEMENTS (sides); k++) {
    g_autoptr (TestScene) scene =
        test_scene_new ((TestScene){ .n_rows = 32,
                            .n_columns = 32,
                            .formats = { XC_FORMAT_F32, XC_FORMAT_F32 },
                            .window = { sides[k], sides[k] },
                            .normalize = modes[__i__] },
            6);
    g_autoptr (TestRun) clean_run = test_scene_run (scene, "");
    g_autofree double complex *clean = test_scene_read (clean_run, "data");
    gint n_nans = 0;

    scene->values[SCENE_B][16 * 32 + 16] = NAN;
    g_autoptr (TestRun) run = test_scene_run (scene, "");
    g_autofree double complex *values = test_scene_read (run, "data");

    for (gint i = 0; i < 32 * 32; i++) {
      n_nans += isnan (creal (values[i])) ? 1 : 0;
      fail_unless (isnan (creal (values[i])) || values[i] == clean[i]);
    }
    fail_unless_equals_int (n_nans, sides[k] * sides[k]);
    test_scene_check (scene, 1e-5);

    scene->no_data = "nan";
    test_scene_check (scene, 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (flat_and_empty_windows_give_exactly_0)
{
  for (gint k = 0; k < 16; k++) {
    const gboolean is_zncc = k / 4 % 2 == 1;
    const gint side = k < 8 ? 7 : 21;
    g_autoptr (TestScene) scene = test_scene_new (
        (TestScene){ .n_rows = 30,
            .n_columns = 70,
            .formats = { full_formats[k % 4], full_formats[k % 4] },
            .window = { side, side },
            .normalize = is_zncc ? "zncc" : "magnitude" },
        7);

    for (gint i = 0; i < test_scene_count (scene); i++)
      scene->values[SCENE_A][i] = i % 70 < 30 ? 1e4 * scene->values[SCENE_A][i]
          : is_zncc                           ? CMPLX (1234.567, 0.1)
                                              : 0;
    g_autoptr (TestRun) run = test_scene_run (scene, "");
    g_autofree double complex *values = test_scene_read (run, "data");

    for (gint i = 0; i < test_scene_count (scene); i++)
      fail_unless_equals_int (values[i] == 0, i % 70 >= 30 + side / 2);
  }
}
GST_END_TEST

GST_START_TEST (amplitudes_far_from_1_do_not_overflow)
{
  static const gdouble amplitudes[] = { 1e-15, 1e15 };

  for (gsize k = 0; k < 4; k++) {
    g_autoptr (TestScene) scene =
        test_scene_new ((TestScene){ .n_rows = 9,
                            .n_columns = 9,
                            .formats = { XC_FORMAT_CF32, XC_FORMAT_CF32 },
                            .window = { 5, 5 },
                            .normalize = modes[1 + k / 2] },
            8);

    for (gint i = 0; i < 2 * 81; i++)
      scene->values[i / 81][i % 81] *= amplitudes[k % 2];
    test_scene_check (scene, 1e-5);
  }
}
GST_END_TEST

GST_START_TEST (the_clamp_keeps_magnitudes_within_1)
{
  static const XcFormat formats[] = { XC_FORMAT_F32, XC_FORMAT_CF32,
    XC_FORMAT_CF64, XC_FORMAT_CF16, XC_FORMAT_CBF16 };

  for (gsize k = 0; k < G_N_ELEMENTS (formats); k++) {
    g_autoptr (TestScene) scene =
        test_scene_new ((TestScene){ .n_rows = 40,
                            .n_columns = 40,
                            .formats = { formats[k], formats[k] },
                            .window = { 3, 3 },
                            .normalize = "magnitude" },
            9);
    gint n_over = 0;

    for (gint i = 0; i < 1600; i++)
      scene->values[SCENE_B][i] = scene->values[SCENE_A][i] *
          (k == 0 ? -3 : CMPLX (cos (0.7), sin (0.7)));
    g_autoptr (TestRun) loose_run = test_scene_run (scene, "");
    g_autoptr (TestRun) run = test_scene_run (scene, "clamp=true");
    g_autofree double complex *loose = test_scene_read (loose_run, "data");
    g_autofree double complex *values = test_scene_read (run, "data");

    for (gint i = 0; i < 1600; i++) {
      n_over += cabs (loose[i]) > 1 ? 1 : 0;
      fail_unless (cabs (values[i]) <= 1 &&
          cabs (values[i] - loose[i]) < (k < 3 ? 1e-6 : 2e-2));
    }
    fail_unless (n_over > 0, "nothing needed the clamp");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, random_shapes_match_the_definition);
  tcase_add_test (cases, masks_phases_and_strides_match_the_definition);
  tcase_add_test (cases, bits_depend_on_no_cut_and_no_kernel);
  if (test_backend () == XC_BACKEND_CUDA)
    tcase_add_test (
        cases, long_signals_and_inner_tiles_have_the_bits_of_the_cpu);
  tcase_add_loop_test (cases, a_large_scene_has_no_seams, 0, 3);
  TEST_ADD_FOR_EACH (cases, samples_far_from_a_border_are_dropped_too, modes);
  TEST_ADD_FOR_EACH (cases, mixed_formats_give_the_wider_one, modes);
  TEST_ADD_FOR_EACH (cases, hard_scenes_keep_their_accuracy, hardships);
  TEST_ADD_FOR_EACH (cases, a_nan_reaches_only_the_windows_that_hold_it, modes);
  tcase_add_test (cases, flat_and_empty_windows_give_exactly_0);
  tcase_add_test (cases, amplitudes_far_from_1_do_not_overflow);
  tcase_add_test (cases, the_clamp_keeps_magnitudes_within_1);
}

TEST_MAIN (add_cases)
