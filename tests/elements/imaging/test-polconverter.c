/* polconverter, against the textbook's formulas in hour angle and declination.
 */
#include <complex.h>
#include <math.h>

#include "gst/xcorr/fields.h"
#include "tests/support/array-lines.h"
#include "tests/support/elements.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define SIZE 17
#define N_PIXELS (SIZE * SIZE)
#define N_CHANNELS 3
#define NOISE "arraytestsrc shape=3x%ux17x17 arrays=2 slab-size=2"

static const struct {
  const gchar *products, *settings, *stokes;
  gdouble terms[4][4];
} plain[] = {
  { "XX:YY:ReXY:ImXY", "", "I:Q:U:V",
      { { 0.5, 0.5 }, { 0.5, -0.5 }, { 0, 0, 1 }, { 0, 0, 0, 1 } } },
  { "XX:YY:ReXY:ImXY tiles=true", "beam=none", "I:Q:U:V",
      { { 0.5, 0.5 }, { -0.5, 0.5 }, { 0, 0, 1 }, { 0, 0, 0, -1 } } },
  { "RR:LL:ReRL:ImRL", "", "I:Q:U:V",
      { { 0.5, 0.5 }, { 0, 0, 1 }, { 0, 0, 0, 1 }, { 0.5, -0.5 } } },
  { "XX:YY", "x-feed=east", "I:Q", { { 0.5, 0.5 }, { -0.5, 0.5 } } },
  { "RR:LL", "", "I:V", { { 0.5, 0.5 }, { 0.5, -0.5 } } },
  { "YY", "", "I", { { 1 } } },
  { "V:I", "", "I:V", { { 0, 1 }, { 1, 0 } } },
};

static guint
count_names (const gchar *names)
{
  g_auto (GStrv) each = g_strsplit (names, ":", -1);

  return g_strv_length (each);
}

GST_START_TEST (without_a_beam_the_feeds_give_their_stokes_parameters)
{
  const __typeof__ (plain[0]) *row = &plain[__i__];
  const guint n = count_names (row->products);
  g_autoptr (GBytes) input = test_output_of (NOISE, n);
  g_autoptr (TestRun) run = test_launch (NOISE
      " ! testimages products=%s ! polconverter %s ! fakesink name=out",
      n, row->products, row->settings);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) weight = test_run_plane (run, "weight");
  const gfloat *from = g_bytes_get_data (input, NULL);
  const gfloat *to = g_bytes_get_data (data, NULL);
  const gdouble *weights = g_bytes_get_data (weight, NULL);

  fail_unless_equals_string (
      gst_xcorr_info_get_text (&run->stream->info, GST_XCORR_PRODUCTS, ""),
      row->stokes);
  for (gsize i = 0; i < 2 * N_CHANNELS * n * N_PIXELS; i++) {
    const gsize plane = i / N_PIXELS, image = plane / n / N_CHANNELS;
    const gdouble *terms = row->terms[plane % n];
    gdouble sum = 0, variance = 0;

    for (gsize k = 0; k < n; k++) {
      sum += terms[k] * from[(plane / n * n + k) * N_PIXELS + i % N_PIXELS];
      variance += terms[k] * terms[k] / (gdouble) ((image + 1) * (k + 1));
    }
    test_assert_near (to[i], sum, 1e-6);
    test_assert_near (weights[plane], 1 / variance, 1e-9);
  }
}
GST_END_TEST

static const struct {
  guint n_products;
  const gchar *images, *settings;
  gdouble diameter_m; /* of an Airy dish; 0 for tiles */
  gboolean shares, is_stale;
} beams[] = {
  { 4, "tiles=true", "", 0, FALSE, FALSE },
  { 4, "tiles=true", "group-channels=2", 0, TRUE, FALSE },
  { 4, "tiles=true", "refresh-interval-s=700", 0, FALSE, TRUE },
  { 2, "tiles=true products=XX:YY", "", 0, FALSE, FALSE },
  { 4, "", "beam=airy diameter-m=5 x-feed=east", 5, FALSE, FALSE },
};

/* Rows are the dipoles east and north, and columns the sky's east and north. */
static void
find_response (gsize pixel, gint image, gdouble hz, gdouble diameter_m,
    double complex response[2][2])
{
  const gdouble step = TEST_IMAGES_PIXEL * TEST_DEGREE,
                d0 = TEST_IMAGES_DEC * TEST_DEGREE;
  const gdouble phi = TEST_IMAGES_LATITUDE * TEST_DEGREE,
                k = 2 * G_PI * hz / TEST_LIGHT_M_PER_S;
  const gint x = (gint) pixel % SIZE - SIZE / 2,
             y = (gint) pixel / SIZE - SIZE / 2;
  gdouble l = 0, m = 0, n = 1;

  for (gint turn = 0; turn < 60; turn++) {
    l = -x * step + (0.15 + 0.02 * image) * (1 - n);
    m = y * step - 0.075 * (1 - n);
    n = sqrt (MAX (1 - l * l - m * m, 0));
  }

  const gdouble seconds = image * TEST_IMAGES_STEP_S + 4;
  const gdouble d = asin (m * cos (d0) + n * sin (d0));
  const gdouble h = TEST_DEGREE *
          (280.46061837 + 360.98564737 * seconds / 86400 +
              TEST_IMAGES_LONGITUDE - TEST_IMAGES_RA) -
      atan2 (l, n * cos (d0) - m * sin (d0));
  const gdouble east = -cos (d) * sin (h);
  const gdouble north = sin (d) * cos (phi) - cos (d) * cos (h) * sin (phi);
  const gdouble up = sin (d) * sin (phi) + cos (d) * cos (h) * cos (phi);
  const gdouble dipoles[2][2] = { { cos (h), sin (d) * sin (h) },
    { -sin (phi) * sin (h),
        cos (phi) * cos (d) + sin (phi) * sin (d) * cos (h) } };
  const gdouble airy = k * diameter_m / 2 * MAX (hypot (l, m), 1e-9);

  for (gint feed = 0; feed < 2; feed++) {
    double complex sum = 0;

    for (gint row = 0; row < 4; row++)
      for (gint column = 0; column < 4; column++)
        sum += (feed == 1 && 4 * row + column == 5 ? 0.5 : 1) *
            cexp (I * k *
                (1.1 * (column - 1.5) * east + 1.1 * (1.5 - row) * north -
                    TEST_LIGHT_M_PER_S * 435e-12 * (2 * column - 3)));
    for (gint axis = 0; axis < 2; axis++)
      response[feed][axis] = diameter_m > 0
          ? (feed == axis) * 2 * j1 (airy) / airy
          : sum / 16 * sin (k * 0.278 * up) / sin (k * 0.278) *
              dipoles[feed][axis];
  }
}

/* XX, YY, ReXY and ImXY. */
static void
observe (double complex response[2][2], const gdouble s[4], gdouble products[4])
{
  const double complex sky[2][2] = { { s[0] - s[1], s[2] - I * s[3] },
    { s[2] + I * s[3], s[0] + s[1] } };
  double complex seen[2][2] = { { 0 } };

  for (gint i = 0; i < 16; i++)
    seen[i / 8][i / 4 % 2] += response[i / 8][i / 2 % 2] *
        sky[i / 2 % 2][i % 2] * conj (response[i / 4 % 2][i % 2]);
  products[0] = creal (seen[0][0]);
  products[1] = creal (seen[1][1]);
  products[2] = creal (seen[0][1]);
  products[3] = cimag (seen[0][1]);
}

GST_START_TEST (the_result_seen_through_the_beam_is_the_input)
{
  const __typeof__ (beams[0]) *row = &beams[__i__];
  const gsize n_in = row->n_products, n_out = n_in == 4 ? 4 : 1;
  g_autoptr (GBytes) input = test_output_of (NOISE, row->n_products);
  g_autoptr (TestRun) run =
      test_launch (NOISE " ! testimages slant=0.15 slant-step=0.02 %s ! "
                         "polconverter %s ! fakesink name=out",
          row->n_products, row->images, row->settings);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) sensitivity = test_run_plane (run, "sensitivity");
  const gfloat *from = g_bytes_get_data (input, NULL);
  const gfloat *to = g_bytes_get_data (data, NULL);
  const gfloat *sensitivities = g_bytes_get_data (sensitivity, NULL);
  guint n_blank = 0, n_bright = 0;

  for (gsize i = 0; i < 2 * N_CHANNELS * N_PIXELS; i++) {
    const gsize plane = i / N_PIXELS, pixel = i % N_PIXELS;
    const gdouble channel = row->shares && plane % N_CHANNELS < 2
        ? 0.5
        : (gdouble) (plane % N_CHANNELS);
    const gfloat *in = from + plane * n_in * N_PIXELS + pixel;
    gdouble stokes[4] = { 0 }, products[4];
    double complex response[2][2];

    find_response (pixel, row->is_stale ? 0 : (gint) plane / N_CHANNELS,
        TEST_IMAGES_HZ + channel * TEST_IMAGES_WIDTH_HZ, row->diameter_m,
        response);
    observe (response, (const gdouble[4]){ 1 }, products);

    const gdouble gain = (products[0] + products[1]) / 2;
    for (gsize k = 0; k < n_out; k++)
      stokes[k] = to[(plane * n_out + k) * N_PIXELS + pixel];
    if (gain < 0.009) {
      fail_unless (isnan (stokes[0]) && sensitivities[i] == 0);
      n_blank++;
    } else if (gain > 0.05) {
      observe (response, stokes, products);
      if (n_in == 2)
        test_assert_near (
            products[0] + products[1], in[0] + in[N_PIXELS], 0.02);
      for (gsize k = 0; n_in == 4 && k < 4; k++)
        test_assert_near (products[k], in[k * N_PIXELS], 0.02);
      test_assert_near (
          sqrt (sensitivities[i]) / gain, 1, gain > 0.5 ? 0.03 : 0.5);
      n_bright++;
    }
  }
  fail_unless (n_blank > 100 && n_bright > 300, "%u, %u", n_blank, n_bright);
}
GST_END_TEST

#define JOURNEY \
  "skysimsrc content=visibility site=mwa antennas=24 array-radius-m=12 " \
  "beam=mwa frequency-hz=150e6 channels=1 dumps=1 sefd-jy=0 " \
  "start-time=2024-02-12T08:00:00Z phase-centre=0,-20 point-sources=\"%s\" " \
  "%s " \
  "size=32 pixel-arcsec=3600 ! imager ! polconverter ! fakesink name=out"

static const gchar *const journeys[] = {
  "sign=-1 ! gridder w-correction=snapshot",
  "sign=1 dead-dipole-fraction=0.1 ! gridder w-correction=stack",
};

/* The source is 10 degrees from the centre, which is 18 from the zenith. */
GST_START_TEST (a_polarised_source_comes_back_through_the_tiles_beam)
{
  const gdouble stokes[] = { 10, 2, -3, 1.5 }, d0 = -20 * TEST_DEGREE;
  g_autoptr (TestRun) trial = test_launch (JOURNEY, "0,-20,1", journeys[__i__]);
  g_autoptr (GBytes) slants = test_run_plane (trial, "slant");
  const gdouble *slant = g_bytes_get_data (slants, NULL);
  gdouble l = 0, m = 0, n = 1;
  gchar ra[G_ASCII_DTOSTR_BUF_SIZE], dec[G_ASCII_DTOSTR_BUF_SIZE];

  for (gint turn = 0; turn < 20; turn++) {
    l = 8 * TEST_DEGREE + slant[0] * (1 - n);
    m = -6 * TEST_DEGREE + slant[1] * (1 - n);
    n = sqrt (1 - l * l - m * m);
  }

  g_autofree gchar *source = g_strdup_printf ("%s,%s,10,2,-3,1.5",
      g_ascii_dtostr (
          ra, sizeof ra, atan2 (l, n * cos (d0) - m * sin (d0)) / TEST_DEGREE),
      g_ascii_dtostr (
          dec, sizeof dec, asin (m * cos (d0) + n * sin (d0)) / TEST_DEGREE));
  g_autoptr (TestRun) run = test_launch (JOURNEY, source, journeys[__i__]);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  const gfloat *pixels = g_bytes_get_data (data, NULL);

  for (gsize k = 0; k < 4; k++)
    test_assert_near (pixels[(k * 32 + 16 - 6) * 32 + 16 - 8], stokes[k], 0.01);
}
GST_END_TEST

GST_START_TEST (a_product_without_data_spoils_only_what_needs_it)
{
  const gfloat products[] = { 3, 1, NAN, NAN }, stokes[] = { 2, 1, NAN, NAN };

  test_write_file ("in.raw", products, sizeof products);
  test_assert_holds (
      test_output_of ("arraysrc location=in.raw format=f32 "
                      "shape=1x4x1x1 ! testimages ! polconverter"),
      stokes, sizeof stokes);
}
GST_END_TEST

GST_START_TEST (tiles_without_delays_point_at_the_centre_with_a_warning)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc shape=1x4x1x1 ! testimages "
                   "! polconverter beam=mwa ! fakesink name=out");
  g_autoptr (GBytes) sensitivity = test_run_plane (run, "sensitivity");

  test_assert_mentions (run->warnings->str, "metafits");
  /* Pointed at the zenith, they would give 0.2 there. */
  fail_unless (*(const gfloat *) g_bytes_get_data (sensitivity, NULL) > 0.75);
}
GST_END_TEST

static const struct {
  const gchar *rest, *cause;
} mistakes[] = {
  { "! polconverter beam=gaussian", "set diameter-m" },
  { "! polconverter beam=mwa delays=1,2,3", "16 whole numbers" },
  { "! polconverter diameter-m=25", "without beam=gaussian" },
  { "! polconverter delays=0", "without beam=mwa" },
  { "products=XX:LL:I:V ! polconverter", "XX:LL:I:V, but" },
  { "tiles=true ! polconverter ! polconverter", "already been corrected" },
};

GST_START_TEST (mistakes_are_explained)
{
  test_launch_fails (mistakes[__i__].cause,
      "arraytestsrc shape=1x4x2x2 ! testimages %s ! fakesink",
      mistakes[__i__].rest);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  test_register_elements ();
  TEST_ADD_FOR_EACH (
      cases, without_a_beam_the_feeds_give_their_stokes_parameters, plain);
  TEST_ADD_FOR_EACH (
      cases, the_result_seen_through_the_beam_is_the_input, beams);
  TEST_ADD_FOR_EACH (
      cases, a_polarised_source_comes_back_through_the_tiles_beam, journeys);
  tcase_add_test (cases, a_product_without_data_spoils_only_what_needs_it);
  tcase_add_test (
      cases, tiles_without_delays_point_at_the_centre_with_a_warning);
  TEST_ADD_FOR_EACH (cases, mistakes_are_explained, mistakes);
}

TEST_MAIN (add_cases)
