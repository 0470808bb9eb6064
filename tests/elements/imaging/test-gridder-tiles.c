/* gridder baseline-kernels=true ! imager, against direct sums and true fluxes.
 */
#include <math.h>

#include "plugin/content/beam.h"
#include "plugin/content/observation.h"
#include "plugin/content/sky-image.h"
#include "plugin/stream/planes.h"
#include "tests/support/naive-image.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define N_TILES 6
#define N_CHECKED 24
#define J2000_S 946728000
#define LATITUDE (-26.7 * TEST_DEGREE)
#define LONGITUDE (116.67 * TEST_DEGREE)

typedef struct {
  NaiveRows rows;
  XcTile tiles[N_TILES];
  XcBeam beam;
  gdouble ra, dec;
} Array;

static void
array_clear (Array *array)
{
  naive_rows_clear (&array->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Array, array_clear)

/* Tile 0 is wholly dead, and so is feed Y of tile 1. The delays are roughly a
 * slope, and switch one dipole off. */
static Array
make_array (GRand *random, gsize n_rows, gsize n_channels,
    const gchar *products, gdouble reach_m)
{
  Array array = { .rows = { .n_rows = n_rows,
                      .n_channels = n_channels,
                      .products = products,
                      .frequency = 2e8,
                      .width = -9e6 },
    .beam = { .kind = XC_BEAM_MWA, .feeds = XC_FEEDS_X_EAST } };

  array.rows.sign = g_rand_boolean (random) ? 1 : -1;
  array.ra = g_rand_double_range (random, 45, 60) * TEST_DEGREE;
  array.dec = g_rand_double_range (random, -30, -10) * TEST_DEGREE;
  for (gint k = 0; k < 16; k++) {
    array.beam.delays[k] = (guint8) (k == 6
            ? 32
            : 2 * (k % 4) + 3 - k / 4 + g_rand_int_range (random, 0, 3));
    for (gint i = 0; i < 2 * N_TILES; i++)
      array.tiles[i / 2].gains[i % 2][k] =
          (i == 2 || i > 3) && g_rand_double (random) > 0.3 ? 1 : 0;
  }
  naive_rows_fill (&array.rows, random);
  for (gsize row = 0; row < n_rows; row++) {
    const gint32 first = g_rand_int_range (random, 0, N_TILES);

    array.rows.antennas[row][0] = first;
    array.rows.antennas[row][1] =
        (first + g_rand_int_range (random, 1, N_TILES)) % N_TILES;
    for (gint axis = 0; axis < 3; axis++)
      array.rows.uvw[row][axis] =
          (axis < 2 ? reach_m : 5) * g_rand_double_range (random, -1, 1);
  }
  array.rows.antennas[1][1] = 1;
  naive_rows_spoil (&array.rows, random);
  return array;
}

static TestRun *
run_array (Array *array, gsize n_arrays, gsize slab_channels,
    const NaiveImage *image, const gchar *more)
{
  g_autoptr (GstXcorrStream) stream =
      naive_rows_stream (&array->rows, array->rows.n_rows / n_arrays);
  g_autoptr (GstXcorrObservation) observation = gst_xcorr_observation_new ();
  g_autofree gchar *settings = g_strdup_printf (
      "baseline-kernels=true size=%zu pixel-arcsec=%.17g w-correction=%s %s",
      image->size, image->pixel / GST_XCORR_ARCSEC,
      image->with_w ? "stack" : "none", more);

  observation->latitude = LATITUDE;
  observation->longitude = LONGITUDE;
  observation->has_phase_centre = TRUE;
  observation->phase_centre_ra = array->ra;
  observation->phase_centre_dec = array->dec;
  gst_xcorr_observation_add_antenna (
      observation, "a", 0, (const gdouble[3]){ 0 }, 0);
  gst_xcorr_observation_to_stream (observation, stream);
  gst_xcorr_stream_set_beam (
      stream, &(GstXcorrBeam){ array->beam, N_TILES, array->tiles });
  gst_xcorr_info_set_integer (&stream->info, GST_XCORR_EPOCH_S, J2000_S);
  return naive_rows_image (&array->rows, stream, slab_channels, settings);
}

/* The array factors toward @lmn at the middle of the rows' time, of each tile
 * and then of the mean one. */
static void
find_factors (const Array *array, const gdouble lmn[3], gdouble hz,
    double complex factors[N_TILES + 1][2])
{
  const gdouble seconds = ((gdouble) array->rows.n_rows - 1) / 2,
                d = array->dec;
  const gdouble h =
      TEST_DEGREE * (280.46061837 + 360.98564737 * seconds / 86400) +
      LONGITUDE - array->ra;
  const gdouble outward = lmn[2] * cos (d) - lmn[1] * sin (d);
  const gdouble east = lmn[0] * cos (h) - outward * sin (h);
  const gdouble north = (lmn[1] * cos (d) + lmn[2] * sin (d)) * cos (LATITUDE) -
      (outward * cos (h) + lmn[0] * sin (h)) * sin (LATITUDE);

  memset (factors, 0, (N_TILES + 1) * sizeof *factors);
  for (gint k = 0; k < 16; k++) {
    const gint column = k % 4, row = k / 4;
    const gdouble path = 1.1 * (column * east - row * north) -
        TEST_LIGHT_M_PER_S * 435e-12 * array->beam.delays[k];
    const double complex phasor =
        cexp (2 * G_PI * I * path * hz / TEST_LIGHT_M_PER_S);

    for (gint i = 0; i < 2 * N_TILES && array->beam.delays[k] != 32; i++) {
      const double complex term =
          array->tiles[i / 2].gains[i % 2][k] * phasor / 16;

      factors[i / 2][i % 2] += term;
      factors[N_TILES][i % 2] += term / (N_TILES - 1 - i % 2);
    }
  }
}

/* The least-squares sky from the product @name and its opposite, as the mean
 * tile sees it. @weighting is that of naive_image_factors(). */
static double complex
find_pixel (const Array *array, const NaiveImage *image,
    const gdouble *weighting, const gchar *name, gsize pixel)
{
  const NaiveRows *rows = &array->rows;
  const gsize n_products = gst_xcorr_count_names (rows->products);
  const gint x = (gint) (pixel % image->size) - (gint) image->size / 2;
  const gint y = (gint) (pixel / image->size) - (gint) image->size / 2;
  const gdouble l = -x * image->pixel, m = y * image->pixel;
  const gdouble lmn[] = { l, m, image->with_w ? sqrt (1 - l * l - m * m) : 1 };
  double complex factors[N_TILES + 1][2], sum = 0;
  gdouble total = 0, weight = 0;

  for (gsize channel = image->first_channel; channel < image->end_channel;
       channel++) {
    const gdouble hz = rows->frequency + (gdouble) channel * rows->width;

    find_factors (array, lmn, hz, factors);
    for (gsize i = 0; i < rows->n_rows * n_products; i++) {
      const gsize row = i / n_products,
                  sample = row * rows->n_channels + channel;
      const gsize at = sample * n_products + i % n_products;
      const gchar *feeds = rows->products + 3 * (i % n_products);
      const gboolean is_same = feeds[0] == name[0] && feeds[1] == name[1];
      const gdouble *uvw = rows->uvw[row];

      if (!(is_same || (feeds[0] == name[1] && feeds[1] == name[0])) ||
          rows->flags[at] || isnan (crealf (rows->data[at])))
        continue;

      const double complex response =
          factors[rows->antennas[row][0]][feeds[0] - 'X'] *
          conj (factors[rows->antennas[row][1]][feeds[1] - 'X']);
      const double complex term = conj (response) *
          (rows->sign > 0 ? conj (rows->data[at]) : rows->data[at]) *
          cexp (2 * G_PI * I * hz / TEST_LIGHT_M_PER_S *
              (uvw[0] * l + uvw[1] * m + uvw[2] * (lmn[2] - 1)));

      sum += weighting[sample] * rows->weights[at] *
          (is_same ? term : conj (term));
      weight += weighting[sample] * rows->weights[at];
      total += weighting[sample] * rows->weights[at] *
          creal (response * conj (response));
    }
  }
  find_factors (array, lmn,
      rows->frequency +
          (gdouble) (image->first_channel + image->end_channel - 1) / 2 *
              rows->width,
      factors);
  if (name[0] == name[1])
    sum = creal (sum);
  return sum / MAX (total, 1e-5 * weight) * factors[N_TILES][name[0] - 'X'] *
      conj (factors[N_TILES][name[1] - 'X']);
}

static void
flag_dead_feeds (NaiveRows *rows)
{
  const gsize n_products = gst_xcorr_count_names (rows->products);

  for (gsize i = 0; i < rows->n_rows * rows->n_channels * n_products; i++)
    for (gsize end = 0; end < 2; end++) {
      const gint32 tile =
          rows->antennas[i / n_products / rows->n_channels][end];

      if (tile == 0 ||
          (tile == 1 && rows->products[3 * (i % n_products) + end] == 'Y'))
        rows->flags[i] = 1;
    }
}

/* @pixels are the image's planes, and @psf may be NULL. The error is against
 * the RMS of the pixels, and is mostly that of the test's astrometry. */
static void
check_image (const Array *array, const NaiveImage *image, GStrv planes,
    const gfloat *pixels, const gfloat *psf)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree gdouble *weighting = naive_image_factors (&array->rows, image);
  const gsize n_pixels = image->size * image->size;

  for (GStrv plane = planes; *plane != NULL; plane++, pixels += n_pixels) {
    gdouble errors = 0, squares = 0;

    for (gsize i = 0; i < n_pixels; i++)
      fail_unless (isfinite (pixels[i]), "%s has %g", *plane, pixels[i]);
    for (gsize i = 0; i < N_CHECKED; i++) {
      const gsize pixel =
          i == 0 ? 0 : (gsize) g_rand_int_range (random, 0, (gint) n_pixels);
      const double complex sum = find_pixel (
          array, image, weighting, *plane + strlen (*plane) - 2, pixel);
      const gdouble expected = **plane == 'I' ? cimag (sum) : creal (sum);

      errors += pow (pixels[pixel] - expected, 2);
      squares += expected * expected;
      if (psf != NULL && plane == planes)
        test_assert_near (psf[pixel],
            naive_image_pixel (&array->rows, image, weighting, "PSF",
                pixel / image->size, pixel % image->size),
            1e-4);
    }
    test_assert_near (sqrt (errors / squares), 0, 3e-3);
  }
}

static void
check_run (const TestRun *run, Array *array, NaiveImage image)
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

  flag_dead_feeds (&array->rows);
  for (gsize i = 0; i < n_images; i++) {
    image.first_channel = i;
    image.end_channel = n_images == 1 ? array->rows.n_channels : i + 1;
    check_image (array, &image, planes,
        (const gfloat *) g_bytes_get_data (data, NULL) +
            i * g_strv_length (planes) * n_pixels,
        psf != NULL
            ? (const gfloat *) g_bytes_get_data (psf, NULL) + i * n_pixels
            : NULL);
  }
}

static const struct {
  const gchar *products, *settings;
  gdouble robustness;
  gboolean with_w;
} kinds[] = {
  { "XX:XY:YX:YY", "psf=true", NAN, TRUE },
  { "YY:YX:XX:XY", "weighting=uniform psf=true", -INFINITY, FALSE },
  { "XX:XY:YX:YY", "weighting=briggs robustness=0.5 combine-channels=true", 0.5,
      FALSE },
  { "YY:XX", "weighting=uniform combine-channels=true psf=true", -INFINITY,
      TRUE },
  { "YX:XY", "", NAN, FALSE },
  { "YY", "weighting=briggs", 0, TRUE },
};

/* Some samples are beyond the grid, and some kernels reach over its edge. */
GST_START_TEST (random_arrays_equal_direct_sums)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  const gsize size = (gsize) g_rand_int_range (random, 9, 40);
  const gsize n_arrays = 1 + g_rand_int (random) % 2,
              n_channels = 2 + g_rand_int (random) % 2;
  const NaiveImage image = { .size = size,
    .pixel = g_rand_double_range (random, 0.3, 0.9) / (gdouble) size,
    .uv_max = 1e9,
    .with_w = kinds[__i__].with_w,
    .robustness = kinds[__i__].robustness };
  const gsize n_rows = n_arrays * (30 + g_rand_int (random) % 30);
  g_auto (Array) array = make_array (
      random, n_rows, n_channels, kinds[__i__].products, 0.8 / image.pixel);
  g_autoptr (TestRun) run =
      run_array (&array, n_arrays, 2, &image, kinds[__i__].settings);

  check_run (run, &array, image);
}
GST_END_TEST

/* By the middle of these rows the sky has turned by 9 degrees. */
GST_START_TEST (several_batches_are_right_however_the_stream_is_cut)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  const NaiveImage image = {
    .size = 16, .pixel = 0.03, .uv_max = 1e9, .robustness = NAN
  };
  g_auto (Array) array = make_array (random, 4400, 2, "YY", 45);
  g_autoptr (TestRun) whole =
      run_array (&array, 1, 2, &image, "arrays-per-image=1");
  g_autoptr (TestRun) cut =
      run_array (&array, 1, 1, &image, "arrays-per-image=1");

  check_run (whole, &array, image);

  g_autoptr (GBytes) expected = test_run_plane (whole, "data");
  g_autoptr (GBytes) actual = test_run_plane (cut, "data");
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

#define SIZE 48
#define JOURNEY \
  "skysimsrc content=visibility site=mwa antennas=16 array-radius-m=12 " \
  "beam=mwa " \
  "frequency-hz=150e6 channels=1 dumps=1 sefd-jy=0 seed=%d " \
  "phase-centre=%d,%d " \
  "point-sources=\"%s\" %s size=48 pixel-arcsec=3600 baseline-kernels=%d " \
  "! imager ! polconverter beam=mwa ! fakesink name=out"
#define DEAD "dead-dipole-fraction=0.2 "

/* The zenith is near 19, -27. A source is so many pixels east and north. */
static const struct {
  gint ra, dec, east, north;
  const gchar *settings;
} journeys[] = {
  { 19, -27, 10, 3, DEAD "! gridder" },
  { 19, -27, -7, -14, DEAD "sign=1 ! gridder weighting=uniform" },
  { 0, -20, 8, -6, DEAD "! gridder w-correction=stack" },
  { 0, -20, -12, 9, DEAD "! gridder" },
  { 45, -45, 4, 15, DEAD "! gridder weighting=briggs" },
  { 40, -5, -13, -5,
      DEAD "sign=1 ! gridder w-correction=stack weighting=uniform" },
  { 19, -27, 10, 3, "! gridder" },
  { 45, -45, -12, 9, "! gridder w-correction=stack" },
};
static const gdouble stokes[] = { 10, 2, -3, 1.5 };

/* Returns: (transfer full): a source that lands on the centre of its pixel. */
static gchar *
place_source (gint journey)
{
  const __typeof__ (journeys[0]) *row = &journeys[journey];
  g_autoptr (TestRun) trial = test_launch (
      JOURNEY, journey, row->ra, row->dec, "none", row->settings, FALSE);
  g_autoptr (GBytes) slants = test_run_plane (trial, "slant");
  const gdouble *slant = g_bytes_get_data (slants, NULL),
                d = row->dec * TEST_DEGREE;
  gdouble l = 0, m = 0, n = 1;

  for (gint turn = 0; turn < 20; turn++) {
    l = row->east * TEST_DEGREE + slant[0] * (1 - n);
    m = row->north * TEST_DEGREE + slant[1] * (1 - n);
    n = sqrt (1 - l * l - m * m);
  }
  return g_strdup_printf ("%.9f,%.9f,%g,%g,%g,%g",
      fmod (360 + row->ra + atan2 (l, n * cos (d) - m * sin (d)) / TEST_DEGREE,
          360),
      asin (m * cos (d) + n * sin (d)) / TEST_DEGREE, stokes[0], stokes[1],
      stokes[2], stokes[3]);
}

/* Of each Stokes parameter, against I. */
static void
find_errors (
    gint journey, const gchar *source, gboolean with_kernels, gdouble errors[4])
{
  const __typeof__ (journeys[0]) *row = &journeys[journey];
  g_autoptr (TestRun) run = test_launch (
      JOURNEY, journey, row->ra, row->dec, source, row->settings, with_kernels);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  const gfloat *pixels = g_bytes_get_data (data, NULL);

  for (gint k = 0; k < 4; k++)
    errors[k] = fabs (pixels[(k * SIZE + SIZE / 2 + row->north) * SIZE +
                          SIZE / 2 - row->east] -
                    stokes[k]) /
        stokes[0];
}

GST_START_TEST (an_off_centre_flux_is_closer_to_the_truth)
{
  g_autofree gchar *source = place_source (__i__);
  gdouble with[4], without[4];

  find_errors (__i__, source, TRUE, with);
  find_errors (__i__, source, FALSE, without);
  g_print ("journey %d: I is off by %.1e with kernels, and %.1e without\n",
      __i__, with[0], without[0]);
  for (gint k = 0; k < 4; k++)
    test_assert_near (with[k], 0, 1e-4);
  if (g_str_has_prefix (journeys[__i__].settings, DEAD))
    fail_unless (with[0] < without[0] / 10, "%g, %g", with[0], without[0]);
}
GST_END_TEST

/* Sound tiles all have the same nulls, and this image reaches beyond the sky.
 */
GST_START_TEST (sound_tiles_give_the_plain_image_and_finite_nulls)
{
  g_autoptr (GBytes) plain = NULL;
  g_autoptr (GBytes) data = NULL;

  for (gint i = 0; i < 2; i++) {
    g_autoptr (TestRun) run = test_launch (
        "skysimsrc content=visibility site=mwa array-radius-m=8 beam=mwa "
        "phase-centre=0,-20 "
        "frequency-hz=150e6 channels=1 dumps=1 sefd-jy=0 point-sources=0,-20,1 "
        "! gridder size=128 "
        "pixel-arcsec=3600 baseline-kernels=%d ! imager ! fakesink name=out",
        i);

    *(i == 0 ? &plain : &data) = test_run_plane (run, "data");
  }

  const gfloat *expected = g_bytes_get_data (plain, NULL),
               *actual = g_bytes_get_data (data, NULL);
  guint n_faded = 0;
  for (gint i = 0; i < 128 * 128; i++) {
    if (hypot (i % 128 - 64, (i >> 7) - 64) < 16)
      test_assert_near (actual[i], expected[i], 1e-4);
    fail_unless (fabsf (actual[i]) < fabsf (expected[i]) + 0.01,
        "%g at %d, not %g", actual[i], i, expected[i]);
    n_faded += fabsf (actual[i]) < fabsf (expected[i]) / 2;
  }
  fail_unless (n_faded > 100, "%u", n_faded);
}
GST_END_TEST

static const struct {
  const gchar *settings, *cause;
} mistakes[] = {
  { "", "give vissrc a metafits" },
  { "beam=airy diameter-m=5", "beam is 'airy'" },
  { "beam=mwa dead-dipole-fraction=1", "28 are flagged" },
};

GST_START_TEST (a_stream_without_live_tiles_is_an_error)
{
  test_launch_fails (mistakes[__i__].cause,
      "skysimsrc content=visibility phase-centre=zenith channels=1 dumps=1 %s "
      "! gridder size=8 baseline-kernels=true ! fakesink",
      mistakes[__i__].settings);
}
GST_END_TEST

GST_START_TEST (products_of_other_feeds_are_an_error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (Array) array = make_array (random, 2, 1, "XX:I", 1);
  g_autoptr (TestRun) run =
      run_array (&array, 1, 1, &(NaiveImage){ .size = 8, .pixel = 0.01 }, "");

  test_assert_mentions (run->error, "the products are XX:I, but");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, random_arrays_equal_direct_sums, kinds);
  tcase_add_test (cases, several_batches_are_right_however_the_stream_is_cut);
  TEST_ADD_FOR_EACH (
      cases, an_off_centre_flux_is_closer_to_the_truth, journeys);
  tcase_add_test (cases, sound_tiles_give_the_plain_image_and_finite_nulls);
  TEST_ADD_FOR_EACH (cases, a_stream_without_live_tiles_is_an_error, mistakes);
  tcase_add_test (cases, products_of_other_feeds_are_an_error);
}

TEST_MAIN (add_cases)
