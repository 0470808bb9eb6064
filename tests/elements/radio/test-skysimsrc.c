/* Simulated voltages have the sky's phases and powers, and fixed bits. */
#include <complex.h>
#include <math.h>

#include "plugin/content/observation.h"
#include "tests/support/launch.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

/* Awkward sizes, with several sources, and so slow that it lasts for minutes.
 */
#define BUSY_SKY \
  "antennas=37 channels=3 sample-period-s=0.37 seed=5 " \
  "ionosphere-rms-arcsec=9 gain-rms=0.02 " \
  "point-sources=\"140,40,30;150.5,-3,70;10:00:00,60:00:00,5\" "
#define BUSY BUSY_SKY "samples=333 "

static const gchar *const formats[] = { "ci4", "ci8", "ci16", "cf32" };

static GBytes *G_GNUC_PRINTF (1, 2) simulate (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *settings = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autoptr (TestRun) run =
      test_launch ("skysimsrc %s ! fakesink name=out", settings);
  return test_run_plane (run, "data");
}

/* The mean of conj (first) second, over @count samples a @stride apart. */
static double complex
correlate (const float complex *first, const float complex *second, gsize count,
    gsize stride)
{
  double complex sum = 0;

  for (gsize i = 0; i < count * stride; i += stride)
    sum += conj (first[i]) * second[i];
  return sum / (double) count;
}

GST_START_TEST (it_needs_no_properties)
{
  g_autoptr (TestRun) run = test_launch ("skysimsrc ! fakesink name=out");
  const GstXcorrInfo *info = &run->stream->info;
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  g_autoptr (GstXcorrObservation) observation =
      gst_xcorr_observation_from_stream (run->stream, NULL);

  test_assert_mentions (shape, "ci8 [ant=8][chan=16]");
  fail_unless_equals_int (run->buffers->len, 16);
  fail_unless_equals_int64 (
      gst_xcorr_info_get_integer (info, GST_XCORR_EPOCH_S, 0),
      TEST_START_UNIX_S);
  fail_unless (gst_xcorr_info_get_number (info, GST_XCORR_SAMPLE_PERIOD_S, 0) ==
      1 / gst_xcorr_info_get_number (info, GST_XCORR_CHANNEL_WIDTH_HZ, 1));
  fail_unless (observation->antennas->len == 8);
  fail_if (observation->has_phase_centre);
}
GST_END_TEST

static const struct {
  gdouble width_hz;
  gboolean tracks;
} views[] = { { 4e6, FALSE }, { -4e6, FALSE }, { 4e6, TRUE }, { -4e6, TRUE } };

GST_START_TEST (every_sample_has_the_phase_of_the_geometry)
{
  enum {
    N_CHANNELS = 3,
    N_TIMES = 500,
    N_POLS = 2
  };
  const gdouble width_hz = views[__i__].width_hz;

  test_copy_example_array ();

  g_autoptr (GBytes) bytes = simulate (
      "telescope=array.toml format=cf32 sefd-jy=0 point-sources=160,20,1 "
      "channels=3 samples=500 sample-period-s=7 frequency-hz=3e7 "
      "channel-width-hz=%.0f %s",
      width_hz, views[__i__].tracks ? "phase-centre=150,30" : "");
  const float complex (*voltages)[N_CHANNELS][N_TIMES][N_POLS] =
      g_bytes_get_data (bytes, NULL);

  for (guint antenna = 1; antenna < TEST_N_ANTENNAS; antenna++)
    for (guint i = 0; i < N_CHANNELS * N_TIMES * N_POLS; i++) {
      const guint channel = i % N_CHANNELS, time = i / N_CHANNELS % N_TIMES;
      const guint pol = i / N_CHANNELS / N_TIMES;
      const gdouble unix_s = TEST_START_UNIX_S + 7 * (time + 0.5);
      const gdouble radians_per_m =
          2 * G_PI * (3e7 + channel * width_hz) / TEST_LIGHT_M_PER_S;
      gdouble source[3], centre[3] = { 0, 0, 0 };

      test_naive_uvw (0, antenna, unix_s, 160, 20, source);
      if (views[__i__].tracks)
        test_naive_uvw (0, antenna, unix_s, 150, 30, centre);

      const double complex ratio = voltages[antenna][channel][time][pol] /
          voltages[0][channel][time][pol];
      const gdouble phase =
          copysign (radians_per_m, width_hz) * (source[2] - centre[2]);
      test_assert_near (cabs (ratio - cexp (I * phase)), 0,
          300 * TEST_SKY_ERROR * radians_per_m);
    }
}
GST_END_TEST

GST_START_TEST (the_phase_is_smooth_on_a_long_baseline)
{
  /* The fringe turns many times in a sample, yet its third difference is tiny
   * unless the geometry jumps. */
  g_autoptr (GBytes) bytes = simulate (
      "antennas=2 array-radius-m=1e5 format=cf32 sefd-jy=0 polarisations=1 "
      "point-sources=180,10,1 channels=1 samples=1000 sample-period-s=0.1");
  const float complex *first = g_bytes_get_data (bytes, NULL);
  const float complex *second = first + 1000;

  for (gsize i = 0; i + 3 < 1000; i++) {
    gdouble phases[4];

    for (gsize k = 0; k < 4; k++)
      phases[k] = carg (second[i + k] / first[i + k]);
    test_assert_near (
        remainder (
            phases[3] - 3 * phases[2] + 3 * phases[1] - phases[0], 2 * G_PI),
        0, 1e-4);
  }
}
GST_END_TEST

GST_START_TEST (only_the_sources_are_shared_and_only_by_like_feeds)
{
  const gsize count = 100000;
  g_autoptr (GBytes) bytes = simulate (
      "antennas=2 channels=2 samples=%zu format=cf32 scale=2 sefd-jy=5 "
      "phase-centre=140,40 point-sources=\"140,40,1;140,40,2\"",
      count);
  const float complex *x = g_bytes_get_data (bytes, NULL);
  const float complex *other = x + 4 * count;
  const gdouble noise = 5 * 32 / sqrt ((gdouble) count);

  for (gsize pol = 0; pol < 2; pol++) {
    test_assert_near (
        creal (correlate (x + pol, x + pol, count, 2)), 32, noise);
    test_assert_near (
        cabs (correlate (x + pol, other + pol, count, 2) - 12), 0, noise);
  }
  test_assert_near (cabs (correlate (x, x + 1, count, 2)), 0, noise);
  test_assert_near (cabs (correlate (x, other + 1, count, 2)), 0, noise);
  test_assert_near (cabs (correlate (x, x + 2 * count, count, 2)), 0, noise);
  test_assert_near (cabs (correlate (x, x + 2, count, 2)), 0, noise);
}
GST_END_TEST

#define FAULTY \
  "antennas=3 channels=2 frequency-hz=1e8 channel-width-hz=-2e7 sefd-jy=0 " \
  "phase-centre=140,40 " \
  "sources=sky.txt antenna-gains=gains.txt gain-rms=0.2 " \
  "ionosphere-arcsec=60,-30 " \
  "ionosphere-rms-arcsec=20 seed=3"

GST_START_TEST (a_list_gains_and_the_ionosphere_act_as_on_visibilities)
{
  test_write_file ("sky.txt",
      "SOURCE near 9.4 41\nFREQ 1e8 2 0 0 0\nFREQ 2e8 0.5 0 0 0\nENDSOURCE\n"
      "SOURCE set 21.4 -41\nFREQ 1e8 9 0 0 0\nENDSOURCE\n"
      "SOURCE far 9.2 38\nFREQ 1e8 1 0 0 0\nENDSOURCE\n",
      -1);
  test_write_file ("gains.txt",
      "1 0 .2 .1 0 -.3 1 0\n0 1 0 0 .4 0 .5 .5\n.7 0 0 .3 0 0 -1 0\n", -1);
  g_autoptr (TestRun) run = test_launch (
      "skysimsrc " FAULTY " format=cf32 samples=100000 sample-period-s=1e-5 ! "
      "correlator integration-rate=0 conjugate-antenna-index=0 ! fakesink "
      "name=out");
  g_autoptr (GBytes) measured = test_run_plane (run, "data");
  g_autoptr (GBytes) modelled =
      simulate (FAULTY " content=visibility dumps=1 dump-s=1");
  const float complex *sums = g_bytes_get_data (measured, NULL);
  const float complex *means = g_bytes_get_data (modelled, NULL);

  fail_unless_equals_string (run->warnings->str, "");
  for (gsize i = 0; i < 6 * 2 * 4; i++)
    test_assert_near (cabs (sums[i] / 1e5 - means[i]), 0, 0.06);
}
GST_END_TEST

GST_START_TEST (what_voltages_cannot_hold_is_left_out_with_a_warning)
{
  test_write_file ("sky.txt",
      "SOURCE wide 9.4 41\nGAUSSIAN 0 2 1\nFREQ 1e8 2 0 0 0\nENDSOURCE\n"
      "SOURCE negative 9.4 42\nFREQ 1e8 -9 0 0 0\nENDSOURCE\n"
      "SOURCE polarised 10 38\nFREQ 1e8 5 1 0 0\nFREQ 2e9 5 1 0 0\nENDSOURCE\n",
      -1);
  g_autoptr (TestRun) run =
      test_launch ("skysimsrc samples=64 sources=sky.txt ! fakesink name=out");
  g_autoptr (GBytes) actual = test_run_plane (run, "data");
  g_autoptr (GBytes) expected = simulate ("samples=64 point-sources=150,38,5");

  test_assert_mentions (
      run->warnings->str, "2 components are left out and 1 lose");
  test_assert_same_bytes (actual, expected);
}
GST_END_TEST

/* Part @index of data in formats[@format]. */
static gint
integer_at (gint format, GBytes *bytes, gsize index)
{
  const gint8 *data = g_bytes_get_data (bytes, NULL);

  if (format == 0)
    return (((data[index / 2] >> (index % 2 ? 0 : 4)) & 15) ^ 8) - 8;
  return format == 1 ? data[index] : ((const gint16 *) data)[index];
}

GST_START_TEST (integers_are_the_floats_rounded_and_clipped)
{
  static const gint limits[] = { 7, 127, 32767 };
  const gint limit = limits[__i__];
  g_autoptr (GBytes) floats =
      simulate (BUSY "format=cf32 scale=%d", limit / 16 + 1);
  g_autoptr (GBytes) integers =
      simulate (BUSY "format=%s scale=%d", formats[__i__], limit / 16 + 1);
  const gfloat *parts = g_bytes_get_data (floats, NULL);
  gsize n_clipped = 0;

  for (gsize i = 0; i < g_bytes_get_size (floats) / sizeof *parts; i++) {
    const gint rounded = (gint) rintf (parts[i]);

    n_clipped += ABS (rounded) > limit;
    if (integer_at (__i__, integers, i) != CLAMP (rounded, -limit, limit))
      fail ("%g became %d", parts[i], integer_at (__i__, integers, i));
  }
  fail_unless (n_clipped > 0);
}
GST_END_TEST

GST_START_TEST (the_usual_scale_fills_the_format)
{
  static const gdouble deviations[] = { 2.5, 20, 4096 };
  g_autoptr (GBytes) bytes =
      simulate (BUSY "format=%s sefd-jy=1234", formats[__i__]);
  const gsize count = 37 * 3 * 333 * 4;
  gdouble power = 0;

  for (gsize i = 0; i < count; i++)
    power += pow (integer_at (__i__, bytes, i), 2) / (gdouble) count;
  test_assert_near (sqrt (power) / deviations[__i__], 1, 0.02);
}
GST_END_TEST

/* The geometry is worked out anew every 43 samples, which every run passes. */
GST_START_TEST (the_bits_depend_on_neither_slabs_nor_back_end)
{
  static const struct {
    guint n_samples, slab_size;
  } cuts[] = { { 47, 1 }, { 133, 50 } };

  for (guint i = 0; i < 2 * G_N_ELEMENTS (cuts); i++) {
    g_autofree gchar *settings =
        g_strdup_printf (BUSY_SKY "samples=%u format=%s %s",
            cuts[i / 2].n_samples, formats[__i__],
            i % 2 == 0 ? "polarisations=1 channel-width-hz=-1e6"
                       : "channel-width-hz=1e6");

    g_setenv ("XCORR_CPU_LEVEL", "baseline", TRUE);
    g_autoptr (GBytes) expected = simulate ("%s backend=cpu", settings);
    g_unsetenv ("XCORR_CPU_LEVEL");
    g_autoptr (GBytes) whole = simulate ("%s", settings);
    g_autoptr (GBytes) cut =
        simulate ("%s slab-size=%u", settings, cuts[i / 2].slab_size);

    test_assert_same_bytes (whole, expected);
    test_assert_same_bytes (cut, expected);
  }
}
GST_END_TEST

GST_START_TEST (another_seed_gives_other_samples)
{
  g_autoptr (GBytes) first = simulate ("samples=8 point-sources=none seed=1");
  g_autoptr (GBytes) second = simulate ("samples=8 point-sources=none seed=2");

  fail_if (g_bytes_equal (first, second));
}
GST_END_TEST

static const struct {
  const gchar *settings;
  const gchar *cause;
} mistakes[] = {
  { "point-sources=10,20", "point source '10,20': it must be RA,DEC,FLUX" },
  { "point-sources=10,20,-1", "the flux is '-1'" },
  { "point-sources=10,20,1Jy", "the flux is '1Jy'" },
  { "point-sources=10,95,1", "the declination is '95'" },
  { "phase-centre=up", "phase-centre: 'up' is not RA,DEC" },
  { "beam=mwa", "only with content=visibility" },
  { "point-sources=1,2,3,1,0,0", "has Q, U or V" },
  { "start-time=noon", "start-time is 'noon'" },
  { "start-time=3000-01-01T00:00:00", "years 1900 to" },
  { "channel-width-hz=0", "channel-width-hz is 0" },
  { "frequency-hz=1e6 channel-width-hz=-1e6", "the lowest channel is at" },
  { "telescope=array.toml antennas=9", "the telescope has only 8" },
};

GST_START_TEST (a_bad_setting_is_named)
{
  test_copy_example_array ();
  test_launch_fails (mistakes[__i__].cause, "skysimsrc %s ! fakesink",
      mistakes[__i__].settings);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, it_needs_no_properties);
  TEST_ADD_FOR_EACH (cases, every_sample_has_the_phase_of_the_geometry, views);
  tcase_add_test (cases, the_phase_is_smooth_on_a_long_baseline);
  tcase_add_test (cases, only_the_sources_are_shared_and_only_by_like_feeds);
  tcase_add_test (
      cases, a_list_gains_and_the_ionosphere_act_as_on_visibilities);
  tcase_add_test (cases, what_voltages_cannot_hold_is_left_out_with_a_warning);
  tcase_add_loop_test (
      cases, integers_are_the_floats_rounded_and_clipped, 0, 3);
  tcase_add_loop_test (cases, the_usual_scale_fills_the_format, 0, 3);
  TEST_ADD_FOR_EACH (
      cases, the_bits_depend_on_neither_slabs_nor_back_end, formats);
  tcase_add_test (cases, another_seed_gives_other_samples);
  TEST_ADD_FOR_EACH (cases, a_bad_setting_is_named, mistakes);
}

TEST_MAIN (add_cases)
