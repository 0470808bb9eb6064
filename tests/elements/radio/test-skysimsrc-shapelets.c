/* Shapelets' visibilities against a Fourier sum over their pictures. */
#include <complex.h>
#include <math.h>

#include "tests/support/launch.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define N_TERMS 12
#define N_ROWS 28
#define FREQUENCY_HZ 1.5e8

static const struct {
  gint top_order;
  gdouble arcmin; /* so that the baselines reach past the top order's peak */
} shapelets[] = { { 3, 10 }, { 20, 40 }, { 100, 110 } };

/* The transform of one axis of a picture, whose order 0 is a Gaussian of unit
 * area. A double holds the plain polynomials of these orders. */
static double complex
transform (gint order, gdouble fwhm, gdouble wavelengths)
{
  const gdouble step = 0.05, sigma = fwhm / sqrt (8 * G_LN2);
  double complex sum = 0;

  for (gint i = -400; i <= 400; i++) {
    const gdouble x = i * step;
    gdouble hermite = 1, below = 0;

    for (gint n = 0; n < order; n++) {
      const gdouble next = 2 * x * hermite - 2 * n * below;

      below = hermite;
      hermite = next;
    }
    sum += hermite * cexp (-x * x / 2 + 2 * G_PI * I * wavelengths * x * sigma);
  }
  return sum * step / sqrt (2 * G_PI * pow (2, order) * tgamma (order + 1));
}

GST_START_TEST (a_shapelet_is_the_transform_of_its_picture)
{
  const gint top = shapelets[__i__].top_order, sign = __i__ % 2 ? 1 : -1;
  const gdouble arcmin = shapelets[__i__].arcmin, angle = 25 * TEST_DEGREE;
  const gdouble major = arcmin / 60 * TEST_DEGREE;
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  g_autoptr (GString) text = g_string_new (NULL);
  gint terms[N_TERMS][3];
  gdouble power = 0;

  /* The dark one moves the other's coefficients from the start. */
  g_string_printf (text,
      "SOURCE a 2 -30\nFREQ 1e8 0 0 0 0\nSHAPELET2 0 1 1\nCOEFF 1 1 1\n"
      "COMPONENT 2 -30\nFREQ 1.5e8 1 0 0 0\nSHAPELET2 25 %g %g\n",
      arcmin, arcmin / 2);
  for (gint t = 0; t < N_TERMS; t++) {
    terms[t][0] = t == 0 ? top : g_rand_int_range (random, 0, top + 1);
    terms[t][1] = t == 1 ? top : g_rand_int_range (random, 0, top + 1);
    terms[t][2] = g_rand_int_range (random, -9, 10);
    g_string_append_printf (
        text, "COEFF %d %d %d\n", terms[t][0], terms[t][1], terms[t][2]);
  }
  g_string_append (text, "ENDCOMPONENT\nENDSOURCE\n");
  test_write_file ("sky.txt", text->str, -1);

  g_autoptr (TestRun) run = test_launch (
      "skysimsrc content=visibility site=mwa start-time=2000-01-01T12:00:00Z "
      "phase-centre=30,-30 sources=sky.txt antennas=8 array-radius-m=350 "
      "autocorrelations=false polarisations=1 sefd-jy=0 dumps=1 channels=1 "
      "frequency-hz=1.5e8 sign=%d ! fakesink name=out",
      sign);
  g_autoptr (GBytes) data_bytes = test_run_plane (run, "data");
  g_autoptr (GBytes) uvw_bytes = test_run_plane (run, "uvw");
  const float complex *data = g_bytes_get_data (data_bytes, NULL);
  const gdouble *uvw = g_bytes_get_data (uvw_bytes, NULL);

  for (gsize row = 0; row < N_ROWS; row++) {
    const gdouble u = sign * uvw[3 * row] * FREQUENCY_HZ / TEST_LIGHT_M_PER_S;
    const gdouble v =
        sign * uvw[3 * row + 1] * FREQUENCY_HZ / TEST_LIGHT_M_PER_S;
    double complex sum = 0;

    /* The second axis is a quarter turn back from the first. */
    for (gint t = 0; t < N_TERMS; t++)
      sum += terms[t][2] *
          transform (terms[t][0], major, u * sin (angle) + v * cos (angle)) *
          transform (terms[t][1], major / 2,
              u * sin (angle - G_PI / 2) + v * cos (angle - G_PI / 2));
    test_assert_near (cabs (data[row] - sum), 0, 1e-4);
    power += pow (cimag (sum), 2);
  }
  fail_unless (power > 1);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, a_shapelet_is_the_transform_of_its_picture, shapelets);
}

TEST_MAIN (add_cases)
