/* gridder ! imager, against direct sums. */
#include <math.h>

#include "plugin/content/sky-image.h"
#include "tests/support/launch.h"
#include "tests/support/naive-image.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define N_CHECKED 40

/* Channel 0 has a wavelength of 1 m. */
static NaiveRows
make_rows (GRand *random, gsize n_rows, gsize n_channels, const gchar *products)
{
  NaiveRows rows = { .n_rows = n_rows,
    .n_channels = n_channels,
    .products = products,
    .sign = g_rand_boolean (random) ? 1 : -1,
    .frequency = TEST_LIGHT_M_PER_S,
    .width = -9e6 };

  naive_rows_fill (&rows, random);
  return rows;
}

/* Most rows are short, and a few go beyond @reach. */
static void
scatter (NaiveRows *rows, GRand *random, gdouble reach, gdouble w_reach)
{
  for (gsize row = 0; row < rows->n_rows; row++) {
    const gdouble length =
        row % 2 ? 1.05 * reach : reach * pow (g_rand_double (random), 3);

    for (gint axis = 0; axis < 3; axis++)
      rows->uvw[row][axis] =
          (axis < 2 ? length : w_reach) * g_rand_double_range (random, -1, 1);
  }
}

static TestRun *
run_line (const NaiveRows *rows, gsize n_arrays, gsize slab_channels,
    const gchar *settings)
{
  g_autoptr (GstXcorrStream) stream =
      naive_rows_stream (rows, rows->n_rows / n_arrays);

  return naive_rows_image (rows, stream, slab_channels, settings);
}

static void
check_plane (const NaiveRows *rows, const NaiveImage *image,
    const gdouble *factors, const gchar *plane, const gfloat *pixels,
    gdouble tolerance)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const gsize last = image->size - 1;

  /* The corners come first: the error is largest there. */
  for (gsize i = 0; i < N_CHECKED; i++) {
    const gsize y = i < 4 ? i / 2 * last : g_rand_int (random) % image->size;
    const gsize x = i < 4 ? i % 2 * last : g_rand_int (random) % image->size;
    const gdouble expected =
        naive_image_pixel (rows, image, factors, plane, y, x);
    const gdouble actual = pixels[y * image->size + x];

    fail_unless (isnan (expected) ? isnan (actual)
                                  : fabs (actual - expected) <= tolerance,
        "%s of channel %zu has %g at %zu, %zu, not %g", plane,
        image->first_channel, actual, y, x, expected);
  }
}

static void
check_run (const TestRun *run, const NaiveRows *rows, NaiveImage image,
    gdouble tolerance)
{
  fail_if (run->error != NULL, "%s", run->error);

  const GstXcorrInfo *info = &run->stream->info;
  const gsize n_images = gst_xcorr_info_length (info),
              n_pixels = image.size * image.size;
  g_auto (GStrv) planes = g_strsplit (
      gst_xcorr_info_get_text (info, GST_XCORR_PRODUCTS, ""), ":", -1);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) psf = gst_xcorr_info_find_plane (info, "psf") >= 0
      ? test_run_plane (run, "psf")
      : NULL;
  const gfloat *next = g_bytes_get_data (data, NULL);

  fail_unless_equals_uint64 (g_bytes_get_size (data),
      n_images * g_strv_length (planes) * n_pixels * sizeof *next);
  for (gsize i = 0; i < n_images; i++) {
    image.first_channel = i;
    image.end_channel = n_images == 1 ? rows->n_channels : i + 1;

    g_autofree gdouble *factors = naive_image_factors (rows, &image);
    for (GStrv plane = planes; *plane != NULL; plane++, next += n_pixels)
      check_plane (rows, &image, factors, *plane, next, tolerance);
    if (psf != NULL)
      check_plane (rows, &image, factors, "PSF",
          (const gfloat *) g_bytes_get_data (psf, NULL) + i * n_pixels,
          tolerance);
  }
}

static gchar *
settings_of (const NaiveImage *image, const gchar *more)
{
  return g_strdup_printf ("size=%zu pixel-arcsec=%.17g w-correction=%s %s",
      image->size, image->pixel / GST_XCORR_ARCSEC,
      image->with_w ? "stack" : "none", more);
}

GST_START_TEST (random_images_equal_direct_sums)
{
  static const struct {
    const gchar *products, *planes;
  } kinds[] = { { "XX:XY:YX:YY", "XX:YY:ReXY:ImXY" },
    { "LL:LR:RR:RL", "RR:LL:ReRL:ImRL" }, { "YY:XX", "XX:YY" }, { "I", "I" } };
  static const struct {
    const gchar *settings;
    gdouble robustness;
  } weightings[] = { { "", NAN }, { "weighting=uniform", -INFINITY },
    { "weighting=briggs robustness=0.5", 0.5 } };
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const gsize kind = (gsize) __i__ % 4, weighting = (gsize) __i__ % 3;
  const gsize size = (gsize) g_rand_int_range (random, 5, 100),
              n_arrays = 1 + g_rand_int (random) % 3;
  const gdouble field =
      __i__ == 5 ? 1.9 : g_rand_double_range (random, 0.01, 0.8);
  const gdouble reach = 0.5 * (gdouble) size / field;
  const NaiveImage image = { .size = size,
    .pixel = field / (gdouble) size,
    .uv_min = __i__ % 5 == 1 ? reach / 50 : 0,
    .uv_max = __i__ % 5 == 2 ? reach * 0.8 : 1e9,
    .with_w = __i__ / 4 % 2,
    .robustness = weightings[weighting].robustness };
  g_auto (NaiveRows) rows =
      make_rows (random, n_arrays * (20 + g_rand_int (random) % 50),
          1 + g_rand_int (random) % 3, kinds[kind].products);

  scatter (&rows, random, reach, 4 / (field * field));
  naive_rows_spoil (&rows, random);
  g_autofree gchar *more =
      g_strdup_printf ("%s uv-min=%.17g uv-max=%.17g psf=%d "
                       "combine-channels=%d arrays-per-image=%zu accuracy=3e-5",
          weightings[weighting].settings, image.uv_min, image.uv_max,
          g_rand_boolean (random), g_rand_boolean (random),
          g_rand_boolean (random) ? n_arrays : 0);
  g_autofree gchar *settings = settings_of (&image, more);
  g_autoptr (TestRun) run = run_line (&rows, n_arrays, 2, settings);

  check_run (run, &rows, image, 1e-5);
  fail_unless_equals_string (
      gst_xcorr_info_get_text (&run->stream->info, GST_XCORR_PRODUCTS, ""),
      kinds[kind].planes);
}
GST_END_TEST

static const struct {
  const gchar *settings;
  gboolean with_w;
  gdouble error;
} kernels[] = {
  { "accuracy=0.05", FALSE, 0.05 },
  { "", FALSE, 1e-4 },
  { "", TRUE, 1e-4 },
  { "accuracy=2e-6", FALSE, 2e-6 },
  { "kernel=spheroidal", FALSE, 1e-3 },
  { "support=17", TRUE, 1e-4 },
  { "support=18", FALSE, 1e-4 },
  { "support=24", FALSE, 1e-4 },
};

/* No other samples average the error down. Some windows wrap around the grid.
 */
GST_START_TEST (one_visibility_is_within_the_accuracy)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const NaiveImage image = { .size = 64,
    .pixel = 0.002,
    .uv_max = 1e9,
    .with_w = kernels[__i__].with_w,
    .robustness = NAN };
  g_auto (NaiveRows) rows = make_rows (random, 1, 6, "XX");
  g_autofree gchar *settings = settings_of (&image, kernels[__i__].settings);

  memcpy (rows.uvw[0],
      (gdouble[]){ __i__ % 2 ? -249.9 : 3.3, __i__ % 3 ? 249.1 : -0.7, -130 },
      sizeof *rows.uvw);
  g_autoptr (TestRun) run = run_line (&rows, 1, 6, settings);
  check_run (run, &rows, image, kernels[__i__].error);
}
GST_END_TEST

/* Such a tile is cut into parts. */
GST_START_TEST (a_crowded_tile_is_right_however_the_stream_is_cut)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const NaiveImage image = { .size = 75,
    .pixel = 0.001,
    .uv_max = 1e9,
    .with_w = __i__,
    .robustness = NAN };
  g_auto (NaiveRows) rows = make_rows (random, 9000, 2, "XX:YY");
  g_autofree gchar *settings = settings_of (&image, "arrays-per-image=1");

  scatter (&rows, random, 60, 100);
  g_autoptr (TestRun) whole = run_line (&rows, 1, 2, settings);
  g_autoptr (TestRun) cut = run_line (&rows, 1, 1, settings);
  check_run (whole, &rows, image, 2e-6);

  g_autoptr (GBytes) expected = test_run_plane (whole, "data");
  g_autoptr (GBytes) actual = test_run_plane (cut, "data");
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

/* The CPU has a loop for every 4 cells of support, and keeps a row's channels
 * together. */
GST_START_TEST (the_instruction_set_changes_no_bit)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const NaiveImage image = { .size = 40,
    .pixel = 0.002,
    .uv_max = 1e9,
    .with_w = __i__ % 2,
    .robustness = NAN };
  g_auto (NaiveRows) rows = make_rows (random, 700, 37, "XX:YY");
  g_autofree gchar *more =
      g_strdup_printf ("combine-channels=true support=%d accuracy=%g",
          4 * __i__ + 4 - __i__ % 4, __i__ == 0 ? 0.05 : 1e-4);
  g_autofree gchar *settings = settings_of (&image, more);

  rows.width = -1e5;
  scatter (&rows, random, 250, 100);
  g_autoptr (TestRun) best = run_line (&rows, 1, 37, settings);
  g_setenv ("XCORR_CPU_LEVEL", "baseline", TRUE);
  g_autoptr (TestRun) plain = run_line (&rows, 1, 5, settings);
  g_unsetenv ("XCORR_CPU_LEVEL");
  check_run (best, &rows, image, __i__ == 0 ? 1e-3 : 1e-5);

  g_autoptr (GBytes) expected = test_run_plane (best, "data");
  g_autoptr (GBytes) actual = test_run_plane (plain, "data");
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

GST_START_TEST (a_snapshot_has_the_slant_and_span_of_its_rows)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (NaiveRows) rows = make_rows (random, 600, 1, "XX");

  scatter (&rows, random, 200, 0);
  for (gsize row = 0; row < rows.n_rows; row++)
    rows.uvw[row][2] =
        (row < 300 ? 0.4 : -0.1) * rows.uvw[row][0] - 0.2 * rows.uvw[row][1];

  g_autoptr (TestRun) run =
      run_line (&rows, 2, 1, "size=200 pixel-arcsec=400 arrays-per-image=1");
  g_autoptr (GBytes) slants = test_run_plane (run, "slant");
  g_autoptr (GBytes) spans = test_run_plane (run, "span");
  for (gint i = 0; i < 4; i++) {
    assert_equals_float (((const gdouble *) g_bytes_get_data (slants, NULL))[i],
        ((gdouble[]){ 0.4, -0.2, -0.1, -0.2 })[i]);
    assert_equals_float (((const gdouble *) g_bytes_get_data (spans, NULL))[i],
        ((gdouble[]){ -0.5, 299.5, 299.5, 599.5 })[i]);
  }
  fail_unless_equals_string (run->warnings->str, "");

  g_autoptr (TestRun) joined =
      run_line (&rows, 2, 1, "size=200 pixel-arcsec=400");
  test_assert_mentions (joined->warnings->str, "w-correction=stack");
}
GST_END_TEST

GST_START_TEST (samples_that_are_lost_are_reported)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (NaiveRows) rows = make_rows (random, 4, 2, "XX");

  rows.uvw[0][1] = 2000;
  for (gsize row = 0; row < rows.n_rows; row++)
    rows.flags[2 * row + 1] = 1;
  g_autoptr (TestRun) partly =
      run_line (&rows, 1, 2, "size=8 pixel-arcsec=100");
  test_assert_mentions (partly->warnings->str, "1 of 4 samples lie beyond");
  check_run (partly, &rows,
      (NaiveImage){ .size = 8,
          .pixel = 100 * GST_XCORR_ARCSEC,
          .uv_max = 1e9,
          .robustness = NAN },
      1e-4);

  g_autoptr (TestRun) wholly =
      run_line (&rows, 1, 2, "size=8 pixel-arcsec=100 uv-min=1");
  test_assert_mentions (wholly->error,
      "4 are flagged or have no weight, 3 lie outside uv-min and uv-max, and 1 "
      "beyond");
}
GST_END_TEST

GST_START_TEST (ionospheric_offsets_pass_on_or_are_missed_aloud)
{
  g_autoptr (TestRun) run =
      test_launch ("skysimsrc content=visibility phase-centre=zenith "
                   "channels=1 dumps=1 announce-ionosphere=true ! gridder "
                   "size=16 arrays-per-image=%d ! imager ! tee name=t ! "
                   "fakesink name=out async=false %s",
          __i__ == 1, __i__ < 2 ? "t. ! regridder ! fakesink async=false" : "");

  fail_unless ((gst_xcorr_info_find_plane (&run->stream->info,
                    GST_XCORR_PLANE_IONOSPHERE) >= 0) == (__i__ == 1));
  fail_unless ((strstr (run->warnings->str, "offsets end here") != NULL) ==
      (__i__ == 0));
}
GST_END_TEST

static const struct {
  const gchar *products, *settings, *cause;
} mistakes[] = {
  { "XX", "", "set pixel-arcsec" },
  { "XX:XY", "pixel-arcsec=1", "only together with YX" },
  { "XX", "pixel-arcsec=1 uv-min=5 uv-max=4", "less than uv-max=4" },
  { "XX", "pixel-arcsec=1 robustness=1", "weighting=briggs" },
  { "XX", "pixel-arcsec=1 accuracy=1e-9", "the least error is" },
  { "XX", "pixel-arcsec=1 support=3", "with this support" },
  { "XX", "pixel-arcsec=1 kernel=spheroidal support=8", "has 6" },
  { "XX", "size=16 pixel-arcsec=9000 w-correction=stack", "the most is 4096" },
};

GST_START_TEST (a_mistake_is_explained)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (NaiveRows) rows = make_rows (random, 1, 1, mistakes[__i__].products);

  rows.uvw[0][2] = 1e6;
  g_autoptr (TestRun) run = run_line (&rows, 1, 1, mistakes[__i__].settings);
  test_assert_mentions (run->error, mistakes[__i__].cause);
}
GST_END_TEST

GST_START_TEST (a_band_that_reaches_0_hz_is_refused)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (NaiveRows) rows = make_rows (random, 1, 3, "XX");

  rows.frequency = -2 * rows.width - 1e6 * __i__;
  g_autoptr (TestRun) run = run_line (&rows, 1, 3, "pixel-arcsec=1");
  test_assert_mentions (run->error, "channel 2 is at");
}
GST_END_TEST

GST_START_TEST (one_antenna_gives_no_image)
{
  test_launch_fails ("has no cross-correlations",
      "skysimsrc content=visibility antennas=1 phase-centre=zenith channels=1 "
      "dumps=1 ! gridder size=8 pixel-arcsec=100 ! fakesink");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases, random_images_equal_direct_sums, 0, 16);
  TEST_ADD_FOR_EACH (cases, one_visibility_is_within_the_accuracy, kernels);
  tcase_add_loop_test (
      cases, a_crowded_tile_is_right_however_the_stream_is_cut, 0, 2);
  if (test_backend () == XC_BACKEND_CPU)
    tcase_add_loop_test (cases, the_instruction_set_changes_no_bit, 0, 6);
  tcase_add_test (cases, a_snapshot_has_the_slant_and_span_of_its_rows);
  tcase_add_test (cases, samples_that_are_lost_are_reported);
  tcase_add_loop_test (
      cases, ionospheric_offsets_pass_on_or_are_missed_aloud, 0, 3);
  TEST_ADD_FOR_EACH (cases, a_mistake_is_explained, mistakes);
  tcase_add_loop_test (cases, a_band_that_reaches_0_hz_is_refused, 0, 2);
  tcase_add_test (cases, one_antenna_gives_no_image);
}

TEST_MAIN (add_cases)
