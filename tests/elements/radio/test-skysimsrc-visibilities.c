/* Simulated visibilities against a plain sum in double, and source lists. */
#include <complex.h>
#include <math.h>

#include "plugin/content/observation.h"
#include "tests/support/launch.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define SIM "skysimsrc content=visibility "
#define OUT " ! fakesink name=out"
#define ARCSEC (TEST_DEGREE / 3600)
#define N_CHANNELS 3
#define N_ROWS (2 * 36)

typedef double complex Matrix[2][2];

static const gchar list[] = "# A comment\r\n"
                            "SOURCE pair 9.5 42\n"
                            "  FREQ 2.2e8 2 -1 0.3 0.1\n"
                            "  FREQ 1.2e8 9 1 0.7 0 # out of order\n"
                            "  FREQ 1.7e8 4 1 0.5 0.2\n"
                            "COMPONENT 9.51 42.2\n"
                            "GAUSSIAN 30 20 8\n"
                            "FREQ\t1e8 7 0 -2 1\n"
                            "ENDCOMPONENT\n"
                            "ENDSOURCE\n\n"
                            "SOURCE set 21 -40\nFREQ 1e8 50 0 0 0\nENDSOURCE";

typedef struct {
  gdouble ra, dec, east, north, angle, major, minor, stokes[N_CHANNELS][4];
} Component;

static gdouble
power_law (
    gdouble mhz, gdouble mhz_1, gdouble jy_1, gdouble mhz_2, gdouble jy_2)
{
  return jy_1 * pow (mhz / mhz_1, log (jy_2 / jy_1) / log (mhz_2 / mhz_1));
}

/* What has risen of the list and of the point source, at 100, 150, 200 MHz. */
static void
describe_sky (Component sky[3])
{
  sky[0] = (Component){ 142.5, 42, 30, -50, 0, 0, 0, { { 0 } } };
  sky[1] = (Component){ 142.65, 42.2, 30, -50, 30, 20, 8, { { 0 } } };
  sky[2] = (Component){ 135, 35, -70, 10, 0, 0, 0, { { 0 } } };
  for (gint c = 0; c < N_CHANNELS; c++) {
    const gdouble f = 100 + 50 * c, fall = pow (f / 100, -0.8);
    const gdouble low[] = { power_law (f, 120, 9, 170, 4), 1,
      power_law (f, 120, 0.7, 170, 0.5), 0.2 * (f - 120) / 50 };
    const gdouble high[] = { power_law (f, 170, 4, 220, 2), -0.2,
      power_law (f, 170, 0.5, 220, 0.3), power_law (f, 170, 0.2, 220, 0.1) };

    for (gint i = 0; i < 4; i++) {
      sky[0].stokes[c][i] = f < 170 ? low[i] : high[i];
      sky[1].stokes[c][i] = fall * (gdouble[]){ 7, 0, -2, 1 }[i];
      sky[2].stokes[c][i] = (gdouble[]){ 5, 1, -2, 0.5 }[i];
    }
  }
}

static void
unit_vectors (gdouble ra, gdouble dec, gdouble axes[3][3])
{
  const gdouble a = ra * TEST_DEGREE, d = dec * TEST_DEGREE;

  memcpy (axes,
      (gdouble[3][3]){ { -sin (a), cos (a), 0 },
          { -sin (d) * cos (a), -sin (d) * sin (a), cos (d) },
          { cos (d) * cos (a), cos (d) * sin (a), sin (d) } },
      9 * sizeof (gdouble));
}

/* Adds a conj (b), for X north and Y east on a Gaussian dish of 4 m. */
static void
add_component (const Component *c, const gdouble *uvw, gint channel, Matrix sum)
{
  const gdouble wavelength = TEST_LIGHT_M_PER_S / (1e8 + 5e7 * channel);
  const gdouble *s = c->stokes[channel], angle = c->angle * TEST_DEGREE;
  gdouble centre[3][3], own[3][3], own_uvw[3] = { 0, 0, 0 };

  unit_vectors (141, 40, centre);
  unit_vectors (c->ra, c->dec, own);
  for (gint i = 0; i < 9; i++)
    own_uvw[i / 3] +=
        uvw[i % 3] / wavelength * xc_dot3 (centre[i % 3], own[i / 3]);

  const gdouble u = own_uvw[0], v = own_uvw[1];
  const gdouble turns = own_uvw[2] - uvw[2] / wavelength +
      wavelength * wavelength * ARCSEC * (u * c->east + v * c->north);
  const gdouble size = 60 * ARCSEC *
      hypot (c->major * (u * sin (angle) + v * cos (angle)),
          c->minor * (u * cos (angle) - v * sin (angle)));
  const gdouble off_axis =
      G_PI * 4 / wavelength * sin (acos (xc_dot3 (centre[2], own[2])));
  const double complex fringe = pow (0.5, pow (off_axis / 1.61634, 2)) *
      cexp (-2 * G_PI * I * turns - pow (G_PI * size, 2) / (4 * G_LN2));
  sum[0][0] += fringe * (s[0] + s[1]);
  sum[0][1] += fringe * (s[2] + I * s[3]);
  sum[1][0] += fringe * (s[2] - I * s[3]);
  sum[1][1] += fringe * (s[0] - s[1]);
}

static void
write_gains (Matrix gains[TEST_N_ANTENNAS])
{
  g_autoptr (GRand) random = g_rand_new_with_seed (4);
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint i = 0; i < 4 * TEST_N_ANTENNAS; i++) {
    const gint real = g_rand_int_range (random, -99, 99);
    const gint imag = g_rand_int_range (random, -99, 99);

    gains[i / 4][i / 2 % 2][i % 2] =
        ((gdouble) real + I * (gdouble) imag) / 100;
    g_string_append_printf (
        text, "%de-2 %de-2%c", real, imag, i % 4 == 3 ? '\n' : ' ');
  }
  test_write_file ("gains.txt", text->str, -1);
}

/* The result lasts as long as @kept. */
static gconstpointer
plane_of (const TestRun *run, const gchar *name, GPtrArray *kept)
{
  GBytes *bytes = test_run_plane (run, name);

  g_ptr_array_add (kept, bytes);
  return g_bytes_get_data (bytes, NULL);
}

#define KEPT g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref)

GST_START_TEST (every_value_is_the_sum_over_the_sky)
{
  g_autoptr (GPtrArray) kept = KEPT;
  Matrix gains[TEST_N_ANTENNAS];
  Component sky[3];

  test_copy_example_array ();
  test_write_file ("sky.txt", list, -1);
  write_gains (gains);
  describe_sky (sky);

  g_autoptr (TestRun) run = test_launch (SIM
      "telescope=array.toml phase-centre=141,40 sources=sky.txt sefd-jy=0 "
      "point-sources=135,35,5,1,-2,0.5 antenna-gains=gains.txt beam=gaussian "
      "diameter-m=4 ionosphere-arcsec=\"30,-50;1,1;-70,10\" dumps=2 "
      "announce-ionosphere=true dump-s=600 channels=3 frequency-hz=1e8 "
      "channel-width-hz=5e7 slab-size=2 sign=%d" OUT,
      2 * __i__ - 1);
  const float complex *data = plane_of (run, "data", kept);
  const gint32 *pairs = plane_of (run, "antennas", kept);
  const gdouble *uvw = plane_of (run, "uvw", kept);
  const gdouble *time = plane_of (run, "time", kept);
  const gdouble *offsets = plane_of (run, "ionosphere", kept);

  fail_unless_equals_uint64 (
      g_bytes_get_size (kept->pdata[3]), N_ROWS * sizeof *time);
  fail_unless_equals_uint64 (
      GST_BUFFER_PTS (run->buffers->pdata[3]), 600 * GST_SECOND);
  test_assert_near (offsets[8], 135 * TEST_DEGREE, 1e-12);
  test_assert_near (offsets[10], -70 * ARCSEC, 1e-12);
  for (gint at = 0; at < N_ROWS * N_CHANNELS; at++) {
    const gint row = at / N_CHANNELS, a = pairs[2 * row],
               b = pairs[2 * row + 1];
    Matrix seen = { { 0 } };
    gdouble naive_uvw[3];

    test_assert_near (time[row], row < N_ROWS / 2 ? 300 : 900, 0);
    test_naive_uvw (a, b, TEST_START_UNIX_S + time[row], 141, 40, naive_uvw);
    for (gint i = 0; i < 3; i++) {
      test_assert_near (uvw[3 * row + i], naive_uvw[i], 500 * TEST_SKY_ERROR);
      add_component (&sky[i], &uvw[3 * row], at % N_CHANNELS, seen);
    }
    for (gint p = 0; p < 4; p++) {
      const float complex value = data[4 * at + p];
      double complex sum = 0;

      for (gint k = 0; k < 4; k++)
        sum += gains[a][p / 2][k / 2] * seen[k / 2][k % 2] *
            conj (gains[b][p % 2][k % 2]);
      test_assert_near (cabs (value - (__i__ ? conj (sum) : sum)), 0, 3e-5);
      fail_if (a == b && p % 3 == 0 && cimagf (value) != 0);
    }
  }
}
GST_END_TEST

/* Without precession, at an hour angle of 10 degrees. The sources outnumber a
 * batch. */
GST_START_TEST (a_tile_sees_an_unphased_source_through_its_beam)
{
  const gdouble beam[2][2] = { { 0.717785, -0.043288 },
    { 0.056875, 0.722174 } };
  const gdouble h = 10 * TEST_DEGREE, d = -20 * TEST_DEGREE;
  const gdouble site = -26.70331941 * TEST_DEGREE;
  const gdouble toward[3] = { -cos (d) * sin (h),
    sin (d) * cos (site) - cos (d) * sin (site) * cos (h), 0 };
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GPtrArray) kept = KEPT;

  for (gint i = 0; i < 500; i++)
    g_string_append (
        text, "SOURCE a 1.808762 -20\nFREQ 1.5e8 .002 0 0 0\nENDSOURCE\n");
  test_write_file ("sky.txt", text->str, -1);

  g_autoptr (TestRun) run = test_launch (SIM
      "site=mwa beam=mwa start-time=2000-01-01T12:00:00Z sources=sky.txt "
      "antennas=2 array-radius-m=5 autocorrelations=false sefd-jy=0 dumps=1 "
      "dump-s=0.001 channels=1 frequency-hz=1.5e8 sign=1" OUT);
  const float complex *data = plane_of (run, "data", kept);
  const double complex fringe = cexp (2 * G_PI * I * 1.5e8 /
      TEST_LIGHT_M_PER_S * xc_dot3 (plane_of (run, "uvw", kept), toward));

  for (gint p = 0; p < 4; p++)
    test_assert_near (cabs (data[p] -
                          fringe *
                              (beam[p / 2][0] * beam[p % 2][0] +
                                  beam[p / 2][1] * beam[p % 2][1])),
        0, 3e-3);
}
GST_END_TEST

static const struct {
  const gchar *settings;
  gdouble mean, rms; /* of XX and YY */
} scatters[] = {
  { "point-sources=none sefd-jy=1000 dump-s=2", 0, 1 },
  { "sefd-jy=0 gain-rms=0.01", 10, 0.1 * G_SQRT2 },
  /* Each feed keeps a binomial share of its 16 dipoles. */
  { "sefd-jy=0 beam=mwa frequency-hz=1e8 dead-dipole-fraction=0.2", 6.4,
      1.136 },
};

GST_START_TEST (seeded_faults_have_their_size)
{
  const gsize count = 300 * 299 / 2;
  g_autoptr (GPtrArray) kept = KEPT;
  g_autoptr (TestRun) run = test_launch (SIM
      "antennas=300 autocorrelations=false phase-centre=zenith "
      "channels=1 dumps=1 %s" OUT,
      scatters[__i__].settings);
  const float complex *data = plane_of (run, "data", kept);
  gdouble power = 0;

  for (gsize i = 0; i < 4 * count; i += 4)
    power += pow (cabs (data[i] - scatters[__i__].mean), 2) +
        pow (cabs (data[i + 3] - scatters[__i__].mean), 2);
  test_assert_near (sqrt (power / 2 / count) / scatters[__i__].rms, 1,
      __i__ == 0 ? 0.01 : 0.1);
}
GST_END_TEST

GST_START_TEST (a_condensed_array_thins_outward_and_keeps_its_spacing)
{
  g_autoptr (GPtrArray) kept = KEPT;
  g_autoptr (TestRun) run = test_launch (
      SIM "antennas=512 layout=condensed array-radius-m=750 channels=1 dumps=1 "
          "polarisations=1 autocorrelations=false" OUT);
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (run->stream, NULL);
  const gdouble *uvw = plane_of (run, "uvw", kept);
  gint counts[3] = { 0 };

  for (gsize row = 0; row < 130816; row++)
    if (xc_dot3 (&uvw[3 * row], &uvw[3 * row]) < 25)
      ck_abort_msg ("row %zu is under 5 m", row);
  for (guint i = 0; i < 512; i++) {
    const gdouble *at =
        g_array_index (observation->antennas, GstXcorrAntenna, i).position;
    const gdouble radius = sqrt (xc_dot3 (at, at));

    fail_unless (radius <= 750);
    counts[(radius > 750.0 / 9) + (radius > 750.0 / 3)]++;
  }
  /* Rings of one ratio hold as many antennas. */
  test_assert_near (counts[1], 165, 35);
  test_assert_near (counts[2], 165, 35);
}
GST_END_TEST

#define SOURCE "SOURCE a 9.4 40\n"
#define FREQ "FREQ 1e8 1 0 0 0\n"

GST_START_TEST (what_is_left_out_is_reported)
{
  test_write_file (
      "sky.txt", SOURCE FREQ "SHAPELET 0 1 1\nCOEFF 0 0 1\nENDSOURCE\n", -1);

  g_autoptr (TestRun) run =
      test_launch (SIM "sources=sky.txt site=mwa "
                       "start-time=2024-02-12T04:00:00Z" OUT);
  test_assert_mentions (run->warnings->str, "SHAPELET are left out");
  test_assert_mentions (run->warnings->str, "below the horizon");
}
GST_END_TEST

static const struct {
  const gchar *settings;
  const gchar *file;
  const gchar *cause;
} mistakes[] = {
  { "sources=in", "", "without a SOURCE" },
  { "sources=in", "a,1,2\n", "in, line 1: the line starts with 'a'," },
  { "sources=in", SOURCE FREQ, "before ENDSOURCE" },
  { "sources=in", SOURCE FREQ SOURCE, "line 3: the line starts with 'SOURCE'" },
  { "sources=in", SOURCE "ENDSOURCE", "line 2: a component of 'a' ends" },
  { "sources=in", SOURCE "FREQ 1e8 1", "line 2: the line has 2 numbers" },
  { "sources=in", SOURCE "FREQ 1e8 nan 0 0 0", "'nan' is not a finite" },
  { "sources=in", SOURCE "FREQ 0 1 0 0 0", "the frequency is 0" },
  { "sources=in", SOURCE FREQ FREQ, "line 3: the component already has" },
  { "sources=in", SOURCE "GAUSSIAN 0 -1 1", "the axes are -1" },
  { "sources=in", SOURCE "COEFF 0 0 1", "must follow a SHAPELET2" },
  { "sources=in", "SOURCE a 141 40", "at most 24 hours" },
  { "antenna-gains=in", "1 0 1 0\n", "gains need 8 rows" },
  { "sign=0", "", "sign is 0" },
  { "site=moon", "", "site is 'moon'" },
  { "site=100,0", "", "latitude is 100" },
  { "antennas=3000", "", "from 1 to 2047" },
  { "layout=condensed array-radius-m=3", "", "raise array-radius-m" },
  { "beam=airy", "", "set diameter-m" },
  { "beam=mwa phase-centre=0,-80", "", "the tiles cannot point" },
  { "ionosphere-arcsec=\"1,2;3,4\"", "", "has 2 pairs" },
  { "ionosphere-arcsec=1", "", "EAST,NORTH" },
  { "samples=5", "", "only with content=voltage" },
};

GST_START_TEST (a_bad_setting_or_line_is_named)
{
  test_write_file ("in", mistakes[__i__].file, -1);
  test_launch_fails (
      mistakes[__i__].cause, SIM "%s ! fakesink", mistakes[__i__].settings);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_loop_test (cases, every_value_is_the_sum_over_the_sky, 0, 2);
  tcase_add_test (cases, a_tile_sees_an_unphased_source_through_its_beam);
  TEST_ADD_FOR_EACH (cases, seeded_faults_have_their_size, scatters);
  tcase_add_test (cases, a_condensed_array_thins_outward_and_keeps_its_spacing);
  tcase_add_test (cases, what_is_left_out_is_reported);
  TEST_ADD_FOR_EACH (cases, a_bad_setting_or_line_is_named, mistakes);
}

TEST_MAIN (add_cases)
