/* skymapsink's files, as CFITSIO reads them. */
#include <fitsio.h>
#include <math.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/elements.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define N_PIXELS 25
#define N_VALUES (3 * 2 * N_PIXELS)
#define NOISE "arraytestsrc shape=3x2x5x5 arrays=2 slab-size=2"
#define IMAGES NOISE " ! testimages products=I:V slant=0.2"

static fitsfile *
open_hdu (const gchar *name)
{
  fitsfile *file = NULL;
  int status = 0;

  fail_if (fits_open_file (&file, name, READONLY, &status), "%s", name);
  return file;
}

static void
close_hdu (fitsfile *file)
{
  int status = 0;

  fail_if (fits_close_file (file, &status));
}

static gdouble
card (const gchar *name, const gchar *key)
{
  fitsfile *file = open_hdu (name);
  gdouble value = 0;
  int status = 0;

  fail_if (
      fits_read_key (file, TDOUBLE, key, &value, NULL, &status), "%s", key);
  close_hdu (file);
  return value;
}

/* Returns: (transfer full): the first @count pixels. */
static gdouble *
read_pixels (const gchar *name, gsize count)
{
  fitsfile *file = open_hdu (name);
  gdouble *pixels = g_new (gdouble, count);
  int status = 0;

  fail_if (fits_read_img (
      file, TDOUBLE, 1, (LONGLONG) count, NULL, pixels, NULL, &status));
  close_hdu (file);
  return pixels;
}

/* The file must be this mixture of NOISE's two arrays, with STOKES slowest. */
static void
assert_mixture (const gchar *name, gdouble first, gdouble second)
{
  g_autoptr (GBytes) input = test_output_of (NOISE);
  const gfloat *noise = g_bytes_get_data (input, NULL);
  g_autofree gdouble *pixels = read_pixels (name, N_VALUES);

  for (gsize i = 0; i < N_VALUES; i++) {
    const gsize plane = i / N_PIXELS;
    const gsize at = (plane % 3 * 2 + plane / 3) * N_PIXELS + i % N_PIXELS;

    test_assert_near (
        pixels[i], first * noise[at] + second * noise[N_VALUES + at], 1e-6);
  }
}

GST_START_TEST (one_file_is_the_weighted_mean_with_its_coordinates)
{
  const struct {
    const gchar *key;
    gdouble value;
  } cards[] = { { "NAXIS3", 3 }, { "NAXIS4", 2 }, { "CRPIX1", 3 },
    { "CRVAL1", TEST_IMAGES_RA }, { "CDELT1", -TEST_IMAGES_PIXEL },
    { "CRVAL2", TEST_IMAGES_DEC }, { "CDELT2", TEST_IMAGES_PIXEL },
    { "CRVAL3", TEST_IMAGES_HZ }, { "CDELT3", TEST_IMAGES_WIDTH_HZ },
    { "CRVAL4", 1 }, { "CDELT4", 3 }, { "PV2_1", -0.2 }, { "PV2_2", 0.1 },
    { "MJD-OBS", 51544.5 }, { "MJD-END", 51544.5 + 608 / 86400.0 } };

  test_run_free (test_launch (IMAGES " ! skymapsink location=sky.fits"));
  test_assert_files ("sky.fits");
  assert_mixture ("sky.fits", 1 / 3.0, 2 / 3.0);
  for (gsize i = 0; i < G_N_ELEMENTS (cards); i++)
    test_assert_near (card ("sky.fits", cards[i].key), cards[i].value, 1e-9);
}
GST_END_TEST

GST_START_TEST (the_mean_follows_the_beams_sensitivity)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc shape=1x1x17x17 arrays=2 ! testimages "
                   "products=XX tiles=true "
                   "! polconverter ! tee name=t ! skymapsink location=sky.fits "
                   "t. ! fakesink name=out async=false");
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) sensitivity = test_run_plane (run, "sensitivity");
  const gfloat *values = g_bytes_get_data (data, NULL);
  const gfloat *factors = g_bytes_get_data (sensitivity, NULL);
  const gsize count = 17 * 17;
  g_autofree gdouble *pixels = read_pixels ("sky.fits", count);

  for (gsize i = 0; i < count; i++) {
    const gdouble a = factors[i], b = 2 * factors[count + i];
    const gdouble sum =
        (a > 0 ? a * values[i] : 0) + (b > 0 ? b * values[count + i] : 0);

    fail_unless (a + b > 0 ? fabs (pixels[i] - sum / (a + b)) < 1e-4
                           : isnan (pixels[i]));
  }
}
GST_END_TEST

GST_START_TEST (differing_slants_need_a_series)
{
  test_launch_fails (
      "regridder", IMAGES " slant-step=0.5 ! skymapsink location=sky.fits");
  test_run_free (test_launch (
      IMAGES " slant-step=0.5 ! skymapsink location=sky.fits series=true"));
  test_assert_files (
      "sky.20000101T120000.000.fits sky.20000101T121000.000.fits");
  assert_mixture ("sky.20000101T120000.000.fits", 1, 0);
  assert_mixture ("sky.20000101T121000.000.fits", 0, 1);
  test_assert_near (
      card ("sky.20000101T121000.000.fits", "PV2_1"), -0.7, 1e-12);
}
GST_END_TEST

GST_START_TEST (a_blank_image_is_an_error)
{
  test_launch_fails ("no pixel has data",
      IMAGES
      " tiles=true ! polconverter min-gain=1 ! skymapsink location=sky.fits");
  test_assert_files ("");
}
GST_END_TEST

static const struct {
  gfloat values[4]; /* I and V of two channels */
  const gchar *warning;
} gaps[] = {
  { { 1, 0, 0, 0 }, NULL },
  { { 0, 0, 0, NAN }, "every pixel with data is 0" },
  { { NAN, 1, NAN, 1 }, "blank: I in 2 of 2 channels" },
  { { 1, 1, NAN, NAN }, "blank: I in 1, V in 1 of 2 channels" },
};

GST_START_TEST (blank_planes_and_zeros_draw_a_warning)
{
  test_write_file ("in.raw", gaps[__i__].values, sizeof gaps[__i__].values);

  g_autoptr (TestRun) run =
      test_launch ("arraysrc location=in.raw format=f32 shape=2x2x1x1 ! "
                   "testimages products=I:V ! skymapsink location=sky.fits");
  if (gaps[__i__].warning != NULL)
    test_assert_mentions (run->warnings->str, gaps[__i__].warning);
  else
    fail_unless_equals_string (run->warnings->str, "");
  test_assert_files ("in.raw sky.fits");
}
GST_END_TEST

GST_START_TEST (a_map_has_a_table_for_each_channel)
{
  g_autoptr (TestRun) run = test_launch (IMAGES
      " ! regridder nside=16 ! tee name=t "
      "! skymapsink location=sky.fits t. ! fakesink name=out async=false");
  g_autoptr (GBytes) number = test_run_plane (run, "number");
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) weight = test_run_plane (run, "weight");
  const gsize count = g_bytes_get_size (data) / 6 / sizeof (gfloat);
  const gint64 *numbers = g_bytes_get_data (number, NULL);
  /* The last plane is V of the last channel. */
  const gfloat *values =
      (const gfloat *) g_bytes_get_data (data, NULL) + 5 * count;
  const gfloat *weights =
      (const gfloat *) g_bytes_get_data (weight, NULL) + 5 * count;
  fitsfile *file = open_hdu ("sky.fits[3]");
  int status = 0;

  for (gsize i = 0; i < count; i++) {
    gdouble row[5];

    for (int column = 0; column < 5; column++)
      fail_if (fits_read_col (file, TDOUBLE, column + 1, (LONGLONG) i + 1, 1, 1,
          NULL, &row[column], NULL, &status));
    fail_unless (row[0] == (gdouble) numbers[i] && row[4] == weights[i] &&
        row[2] == (weights[i] > 0 ? values[i] : -1.6375e30F));
  }
  close_hdu (file);
  fail_unless (count > 20 && card ("sky.fits[3]", "NSIDE") == 16 &&
      card ("sky.fits[3]", "FREQ") ==
          TEST_IMAGES_HZ + 2 * TEST_IMAGES_WIDTH_HZ);
}
GST_END_TEST

GST_START_TEST (a_source_in_voltages_lands_in_its_pixel)
{
  /* 9 pixels east and 5 south of the centre, at 20 arcseconds each. */
  const gdouble step = 20 / 3600.0, dec = 30 - 5 * step;
  gchar ra_text[G_ASCII_DTOSTR_BUF_SIZE], dec_text[G_ASCII_DTOSTR_BUF_SIZE];
  gsize peak = 0;

  test_run_free (test_launch ("skysimsrc antennas=12 channels=2 samples=256 "
                              "sefd-jy=5 phase-centre=140,30 "
                              "point-sources=\"%s,%s,10\" ! correlator ! "
                              "gridder size=32 pixel-arcsec=20 "
                              "combine-channels=true psf=true ! imager ! "
                              "polconverter ! skymapsink location=sky.fits",
      g_ascii_dtostr (
          ra_text, sizeof ra_text, 140 + 9 * step / cos (dec * G_PI / 180)),
      g_ascii_dtostr (dec_text, sizeof dec_text, dec)));
  test_assert_files ("sky.fits sky.psf.fits");

  g_autofree gdouble *pixels = read_pixels ("sky.fits", 1024);
  g_autofree gdouble *psf = read_pixels ("sky.psf.fits", 1024);
  for (gsize i = 0; i < 1024; i++)
    peak = pixels[i] > pixels[peak] ? i : peak;
  fail_unless_equals_uint64 (peak, (16 - 5) * 32 + 16 - 9);
  test_assert_near (psf[16 * 32 + 16], 1, 1e-3);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  tcase_add_test (cases, one_file_is_the_weighted_mean_with_its_coordinates);
  tcase_add_test (cases, the_mean_follows_the_beams_sensitivity);
  tcase_add_test (cases, differing_slants_need_a_series);
  tcase_add_test (cases, a_blank_image_is_an_error);
  TEST_ADD_FOR_EACH (cases, blank_planes_and_zeros_draw_a_warning, gaps);
  tcase_add_test (cases, a_map_has_a_table_for_each_channel);
  tcase_add_test (cases, a_source_in_voltages_lands_in_its_pixel);
}

TEST_MAIN (add_cases)
