/* calibrator against the loop as a textbook has it: in double precision, with
 * no averaging, and with every model made afresh. */
#include <math.h>

#include "plugin/content/sky-image.h"
#include "tests/support/calibration.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define N_CADENCES 3
#define N_PEELED 3
#define UV_MIN 40
#define UV_MAX 550
#define UV_TAPER 60
#define JONES_RMS 0.1

/* Rows are north and east, as the feeds X and Y are. */
typedef struct {
  double complex at[2][2];
} Matrix;

typedef struct {
  gdouble toward[3], east[3], north[3];
  Matrix coherency;
  gdouble amplitude, offset[2];
  gboolean was_fitted;
  Matrix *jones; /* [band][tile] */
} Source;

typedef struct {
  GRand *random;
  gint n_tiles, n_channels, band_channels, n_products, sign, n_jones;
  Source sources[N_PEELED];
  GstXcorrVisibilities input;
  Matrix *residual; /* [row][channel] */
  gdouble *weights;
  gdouble variance;
} Loop;

static Matrix
times (Matrix a, Matrix b)
{
  Matrix product = { 0 };

  for (gint i = 0; i < 8; i++)
    product.at[i / 4][i / 2 % 2] += a.at[i / 4][i % 2] * b.at[i % 2][i / 2 % 2];
  return product;
}

static Matrix
adjoint (Matrix a)
{
  return (Matrix){ { { conj (a.at[0][0]), conj (a.at[1][0]) },
      { conj (a.at[0][1]), conj (a.at[1][1]) } } };
}

static Matrix
plus (Matrix a, double complex factor, Matrix b)
{
  for (gint i = 0; i < 4; i++)
    a.at[i / 2][i % 2] += factor * b.at[i / 2][i % 2];
  return a;
}

static double complex
trace (Matrix a)
{
  return a.at[0][0] + a.at[1][1];
}

static Matrix
inverse (Matrix a)
{
  return plus ((Matrix){ 0 },
      1 / (a.at[0][0] * a.at[1][1] - a.at[0][1] * a.at[1][0]),
      (Matrix){ { { a.at[1][1], -a.at[0][1] }, { -a.at[1][0], a.at[0][0] } } });
}

static gdouble
dot (const gdouble a[3], const gdouble b[3])
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* East, north and toward, in equatorial axes. */
static void
find_axes (gdouble ra, gdouble dec, gdouble axes[3][3])
{
  const gdouble a = ra * TEST_DEGREE, d = dec * TEST_DEGREE;
  const gdouble found[3][3] = { { -sin (a), cos (a), 0 },
    { -sin (d) * cos (a), -sin (d) * sin (a), cos (d) },
    { cos (d) * cos (a), cos (d) * sin (a), sin (d) } };

  memcpy (axes, found, sizeof found);
}

static void
start_source (const Loop *loop, Source *source, const TestSource *listed)
{
  const gdouble *s = listed->stokes;
  const gint n_jones = loop->n_channels * loop->n_tiles;
  gdouble centre[3][3], own[3][3];

  find_axes (78, -26.7, centre);
  find_axes (listed->ra, listed->dec, own);
  for (gint i = 0; i < 3; i++) {
    source->east[i] = dot (centre[i], own[0]);
    source->north[i] = dot (centre[i], own[1]);
    source->toward[i] = dot (centre[i], own[2]) - (i == 2);
  }
  source->coherency = loop->n_products == 1
      ? (Matrix){ { { s[0] + s[1], 0 }, { 0, 0 } } }
      : (Matrix){ { { s[0] + s[1], s[2] + I * s[3] },
            { s[2] - I * s[3], s[0] - s[1] } } };
  source->amplitude = 1;
  source->jones = g_new (Matrix, n_jones);
  for (gint i = 0; i < n_jones; i++)
    source->jones[i] = (Matrix){ { { 1, 0 }, { 0, 1 } } };
}

static gdouble
wavelength_of (const Loop *loop, gsize sample)
{
  return TEST_LIGHT_M_PER_S /
      (2e8 + 4e4 * (gdouble) (sample % (gsize) loop->n_channels));
}

/* The turns for each radian along @axis, or for its own length. */
static gdouble
waves_along (const Loop *loop, gsize sample, const gdouble axis[3])
{
  return -dot (&loop->input.uvw[sample / (gsize) loop->n_channels * 3], axis) /
      wavelength_of (loop, sample);
}

static gint
jones_index (const Loop *loop, gsize sample, gsize side)
{
  const gsize row = sample / (gsize) loop->n_channels;
  const gint channel = (gint) (sample % (gsize) loop->n_channels);

  return channel / loop->band_channels * loop->n_tiles +
      loop->input.antennas[2 * row + side];
}

/* At an amplitude of 1, without the tiles' matrices. */
static Matrix
sky_of (const Loop *loop, const Source *source, gsize sample)
{
  const gdouble turns = waves_along (loop, sample, source->toward) +
      pow (wavelength_of (loop, sample), 2) *
          (source->offset[0] * waves_along (loop, sample, source->east) +
              source->offset[1] * waves_along (loop, sample, source->north));

  return plus ((Matrix){ 0 }, cexp (2 * G_PI * I * turns), source->coherency);
}

static Matrix
model_of (const Loop *loop, const Source *source, gsize sample)
{
  return times (times (source->jones[jones_index (loop, sample, 0)],
                    sky_of (loop, source, sample)),
      adjoint (source->jones[jones_index (loop, sample, 1)]));
}

static gsize
count_samples (const Loop *loop)
{
  return loop->input.n_rows * loop->input.n_channels;
}

static void
add_source (const Loop *loop, const Source *source, gdouble sign)
{
  for (gsize i = 0; i < count_samples (loop); i++)
    loop->residual[i] = plus (loop->residual[i], sign * source->amplitude,
        model_of (loop, source, i));
}

static void
fit_offset (const Loop *loop, Source *source)
{
  gdouble power = 0, real = 0, uu = 0, uv = 0, vv = 0, a_u = 0, a_v = 0;

  for (gsize i = 0; i < count_samples (loop); i++) {
    const Matrix model = model_of (loop, source, i);
    const gdouble squared = pow (wavelength_of (loop, i), 2);
    const gdouble u = squared * waves_along (loop, i, source->east);
    const gdouble v = squared * waves_along (loop, i, source->north);
    const double complex overlap =
        loop->weights[i] * trace (times (adjoint (model), loop->residual[i]));
    const gdouble own =
        loop->weights[i] * creal (trace (times (adjoint (model), model)));

    power += own;
    real += creal (overlap);
    uu += own * u * u;
    uv += own * u * v;
    vv += own * v * v;
    a_u += cimag (overlap) * u;
    a_v += cimag (overlap) * v;
  }

  const gdouble bottom = 2 * G_PI *
      MAX (source->was_fitted ? source->amplitude : 0, real / power) *
      (uu * vv - uv * uv);
  source->offset[0] += (vv * a_u - uv * a_v) / bottom;
  source->offset[1] += (uu * a_v - uv * a_u) / bottom;
  source->amplitude = real / power;
  source->was_fitted = TRUE;
}

static void
fit_jones (const Loop *loop, Source *source)
{
  const gint count = loop->n_channels * loop->n_tiles;
  g_autofree Matrix *tops = g_new0 (Matrix, count);
  g_autofree Matrix *bottoms = g_new0 (Matrix, count);

  for (gsize i = 0; i < 2 * count_samples (loop); i++) {
    const gsize sample = i / 2, side = i % 2;
    const gint own = jones_index (loop, sample, side);
    const Matrix sky =
        plus ((Matrix){ 0 }, source->amplitude, sky_of (loop, source, sample));
    const Matrix data = loop->residual[sample];
    const Matrix z = times (side == 0 ? sky : adjoint (sky),
        adjoint (source->jones[jones_index (loop, sample, 1 - side)]));

    tops[own] = plus (tops[own], loop->weights[sample],
        times (side == 0 ? data : adjoint (data), adjoint (z)));
    bottoms[own] =
        plus (bottoms[own], loop->weights[sample], times (z, adjoint (z)));
  }
  gdouble n_solved = 0, log_power = 0;
  for (gint i = 0; i < count; i++) {
    if (trace (bottoms[i]) == 0)
      continue;
    for (gint feed = 0; feed < 2; feed++) {
      tops[i].at[feed][feed] += loop->variance / (JONES_RMS * JONES_RMS);
      bottoms[i].at[feed][feed] += loop->variance / (JONES_RMS * JONES_RMS);
    }
    source->jones[i] = plus (plus (source->jones[i], -0.5, source->jones[i]),
        0.5, times (tops[i], inverse (bottoms[i])));
    if (loop->n_products == 1)
      source->jones[i].at[1][1] = source->jones[i].at[0][0];
    log_power += log (
        creal (trace (times (source->jones[i], adjoint (source->jones[i])))) /
        2);
    n_solved++;
  }

  source->amplitude *= exp (log_power / n_solved);
  for (gint i = 0; i < count; i++)
    source->jones[i] =
        plus ((Matrix){ 0 }, exp (-log_power / n_solved / 2), source->jones[i]);
}

static void
spoil (const Loop *loop, const GstXcorrVisibilities *of)
{
  const gsize length = of->n_channels * of->n_products;
  float complex *data = (float complex *) of->data;

  for (gsize i = 0; i < of->n_rows * length; i++) {
    const gint fate = g_rand_int_range (loop->random, 0, 60);

    of->weights[i] = (gfloat) g_rand_double_range (loop->random, 0.5, 1);
    of->flags[i] = fate == 0;
    data[i] = fate == 1 ? NAN : data[i];
  }
  /* Every third row has its antennas the other way round. */
  for (gsize row = 0; row < of->n_rows; row += 3) {
    const gint32 first = of->antennas[2 * row];

    of->antennas[2 * row] = of->antennas[2 * row + 1];
    of->antennas[2 * row + 1] = first;
    for (gsize i = 0; i < 3; i++)
      of->uvw[3 * row + i] *= -1;
    for (gsize i = row * length; i < (row + 1) * length; i++) {
      const float complex value = data[i] = conjf (data[i]);

      if (of->n_products == 4 && i % 4 == 2) {
        data[i] = data[i - 1];
        data[i - 1] = value;
      }
    }
  }
}

static void
read_input (Loop *loop)
{
  const GstXcorrVisibilities *of = &loop->input;

  loop->residual = g_renew (Matrix, loop->residual, count_samples (loop));
  loop->weights = g_renew (gdouble, loop->weights, count_samples (loop));
  for (gsize i = 0; i < count_samples (loop); i++) {
    const gdouble length =
        hypot (waves_along (loop, i, (const gdouble[]){ 1, 0, 0 }),
            waves_along (loop, i, (const gdouble[]){ 0, 1, 0 }));
    gdouble weight = length >= UV_MIN && length <= UV_MAX ? 1 : 0;

    loop->residual[i] = (Matrix){ 0 };
    for (gsize k = 0, at = i * of->n_products; k < of->n_products; k++, at++) {
      const gboolean is_good = !of->flags[at] && isfinite (of->data[2 * at]);

      weight = MIN (weight, is_good ? of->weights[at] : 0);
      if (is_good)
        loop->residual[i].at[k / 2][k % 2] =
            of->data[2 * at] - I * (gfloat) loop->sign * of->data[2 * at + 1];
    }
    loop->weights[i] = weight * (1 - exp (-pow (length / UV_TAPER, 2) / 2));
  }
}

static gdouble
find_variance (const Loop *loop)
{
  gdouble sum = 0, count = 0;

  for (gsize i = 0; i < count_samples (loop); i++) {
    sum += loop->weights[i] *
        creal (trace (times (loop->residual[i], adjoint (loop->residual[i]))));
    count += loop->weights[i] > 0 ? loop->n_products : 0;
  }
  return sum / count;
}

static void
spoil_and_calibrate (const GstXcorrVisibilities *of, gpointer data)
{
  Loop *loop = data;

  spoil (loop, of);
  loop->input = *of;
  read_input (loop);
  for (gint i = 0; i < N_PEELED; i++)
    add_source (loop, &loop->sources[i], -1);
  loop->variance = find_variance (loop);
  for (gint i = 0; i < N_PEELED; i++) {
    add_source (loop, &loop->sources[i], 1);
    fit_offset (loop, &loop->sources[i]);
    if (i < loop->n_jones) {
      fit_offset (loop, &loop->sources[i]);
      fit_offset (loop, &loop->sources[i]);
      fit_jones (loop, &loop->sources[i]);
    }
    add_source (loop, &loop->sources[i], -1);
  }
  /* What the output must flag. */
  for (gsize i = 0; i < count_samples (loop) * of->n_products; i++)
    if (of->flags[i] || !isfinite (of->data[2 * i]))
      loop->residual[i / of->n_products]
          .at[i % of->n_products / 2][i % of->n_products % 2] = NAN;
}

static void
compare (const Loop *loop, const TestCalibration *calibration)
{
  const GstXcorrVisibilities out = test_last_visibilities (calibration->run);

  for (gsize i = 0; i < count_samples (loop) * out.n_products; i++) {
    const gsize k = i % out.n_products;
    const double complex expected =
        loop->residual[i / out.n_products].at[k / 2][k % 2];
    const double complex actual =
        out.data[2 * i] - I * (gfloat) loop->sign * out.data[2 * i + 1];
    const gboolean is_flagged = isnan (creal (expected));

    if (out.flags[i] != is_flagged ||
        !(cabs (actual - (is_flagged ? 0 : expected)) < 2e-3))
      fail ("value %zu is %g%+gi with the flag %d, not %g%+gi", i,
          creal (actual), cimag (actual), out.flags[i], creal (expected),
          cimag (expected));
  }
  for (guint i = 0; i < N_PEELED; i++) {
    const Source *source = &loop->sources[i];

    test_assert_near (test_calibration_number (calibration, "amplitudes", i),
        source->amplitude, 2e-5);
    test_assert_near (test_calibration_number (calibration, "east-arcsec", i),
        source->offset[0] / GST_XCORR_ARCSEC, 2e-3);
    test_assert_near (test_calibration_number (calibration, "north-arcsec", i),
        source->offset[1] / GST_XCORR_ARCSEC, 2e-3);
  }
}

GST_START_TEST (each_pass_is_that_of_the_textbook)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  /* The first has more baselines for a tile than a GPU adds at once. */
  Loop loop = { .random = random,
    .n_tiles = __i__ == 0 ? 135 : g_rand_int_range (random, 16, 26),
    .n_channels = __i__ == 0 ? 1 : g_rand_int_range (random, 1, 8),
    .band_channels = g_rand_int_range (random, 1, 4),
    .n_products = __i__ % 3 == 1 ? 1 : 4,
    .sign = g_rand_boolean (random) ? 1 : -1,
    .n_jones = N_PEELED - __i__ % (N_PEELED + 1) };

  test_write_five_sources ();
  for (gint i = 0; i < N_PEELED; i++)
    start_source (&loop, &loop.sources[i], &test_five_sources[i]);

  g_auto (TestCalibration) calibration = test_calibrate (spoil_and_calibrate,
      &loop,
      TEST_ARRAY "backend=cpu frequency-hz=2e8 sources=five.txt seed=%d "
                 "antennas=%d channels=%d polarisations=%d sign=%d dumps=%d "
                 "gain-rms=0.1 ionosphere-rms-arcsec=8 ! identity name=spoil "
                 "! calibrator sources=five.txt restore=false "
                 "peel-sources=%d jones-sources=%d band-channels=%d "
                 "uv-min=%d uv-max=%d uv-taper=%d ! fakesink name=out",
      __i__, loop.n_tiles, loop.n_channels, loop.n_products == 1 ? 1 : 2,
      loop.sign, N_CADENCES, N_PEELED, loop.n_jones, loop.band_channels, UV_MIN,
      UV_MAX, UV_TAPER);
  fail_unless_equals_int (calibration.messages->len, N_CADENCES);
  compare (&loop, &calibration);

  for (gint i = 0; i < N_PEELED; i++)
    g_free (loop.sources[i].jones);
  g_free (loop.residual);
  g_free (loop.weights);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases, each_pass_is_that_of_the_textbook, 0, 9);
}

TEST_MAIN (add_cases)
