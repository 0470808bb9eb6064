/* calibrator finds what was put into a simulated sky. */
#include <math.h>

#include "kernels/healpix/healpix.h"
#include "plugin/stream/planes.h"
#include "tests/support/calibration.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

#define SMALL TEST_QUIET_ARRAY "antennas=32 channels=2 "
#define OUT " ! fakesink name=out"

static const struct {
  const gchar *list, *beam;
  gint n_cadences;
  gdouble bar;
} peelings[] = {
  { "one.txt", "none", 20, 1e-4 },
  { "one.txt", "mwa", 20, 1e-4 },
  { "five.txt", "none", 30, 3e-3 },
  { "five.txt", "mwa", 30, 3e-3 },
};

/* What is left is the data less J C J^H. */
GST_START_TEST (sources_peel_through_gain_errors)
{
  g_autofree gchar *sky = g_strdup_printf (SMALL
      "gain-rms=0.1 dump-s=8 sources=%s beam=%s dumps=%d",
      peelings[__i__].list, peelings[__i__].beam, peelings[__i__].n_cadences);

  test_write_five_sources ();
  g_autoptr (TestRun) raw = test_launch ("%s" OUT, sky);
  g_autoptr (TestRun) peeled =
      test_launch ("%s ! calibrator sources=%s restore=false" OUT, sky,
          peelings[__i__].list);
  test_assert_near (test_last_rms (peeled, NULL) / test_last_rms (raw, NULL), 0,
      peelings[__i__].bar);
  fail_unless_equals_string (peeled->warnings->str, "");
}
GST_END_TEST

static const gchar shapes[] =
    "SOURCE point 5.25 -25\nFREQ 1.5e8 20 3 -2 1\nENDSOURCE\n"
    "SOURCE double 5.5 -29\nFREQ 1.5e8 9 0 0 0\nGAUSSIAN 30 5 2\n"
    "COMPONENT 5.505 -29.1\nFREQ 1.5e8 5 0 0 0\nENDCOMPONENT\nENDSOURCE\n"
    "SOURCE shapelet 4.9 -23\nFREQ 1.5e8 12 0 0 0\nSHAPELET2 60 3 2\n"
    "COEFF 0 0 1\nCOEFF 1 0 0.3\nCOEFF 1 2 -0.2\nENDSOURCE\n";

GST_START_TEST (planted_offsets_come_back)
{
  static const gdouble planted[3][2] = { { 20, -10 }, { -15, 25 }, { 5, 60 } };

  test_write_file ("shapes.txt", shapes, -1);
  g_auto (TestCalibration) run = test_calibrate (NULL, NULL,
      SMALL "sources=shapes.txt sign=%d beam=mwa dead-dipole-fraction=0.1 "
            "ionosphere-arcsec=20,-10;-15,25;5,60 dumps=%d ! calibrator "
            "sources=shapes.txt jones-sources=0 passes=%d" OUT,
      __i__ == 0 ? 1 : -1, __i__ == 0 ? 8 : 1, __i__ == 0 ? 1 : 8);
  g_autofree gchar *ranking = test_calibration_text (&run, "sources");
  g_autoptr (GBytes) plane = test_run_plane (run.run, "ionosphere");
  const gdouble (*sent)[4] = g_bytes_get_data (plane, NULL);

  fail_unless_equals_string (ranking, "point double shapelet");
  sent += g_bytes_get_size (plane) / sizeof *sent - 3;
  test_assert_near (sent[1][0], 5.5 * 15 * TEST_DEGREE, 1e-12);
  test_assert_near (sent[1][1], -29 * TEST_DEGREE, 1e-12);
  for (guint i = 0; i < 6; i++) {
    const gdouble expected = planted[i / 2][i % 2];

    test_assert_near (test_calibration_number (&run,
                          i % 2 == 0 ? "east-arcsec" : "north-arcsec", i / 2),
        expected, 0.01 * fabs (expected));
    test_assert_near (sent[i / 2][2 + i % 2] / TEST_DEGREE * 3600, expected,
        0.01 * fabs (expected));
  }
  test_assert_near (test_calibration_number (&run, "rms-after", 0) /
          test_calibration_number (&run, "rms-before", 0),
      0, 1e-3);
}
GST_END_TEST

/* Of XX, in the last of the run's images. */
static gdouble
image_rms (const gchar *sources, const gchar *calibration)
{
  g_autoptr (TestRun) run = test_launch (TEST_ARRAY
      "frequency-hz=2e8 antennas=48 channels=4 sefd-jy=200 gain-rms=0.1 "
      "ionosphere-rms-arcsec=10 dumps=8 %s ! %s gridder size=64 "
      "pixel-arcsec=120 combine-channels=true arrays-per-image=1 ! imager" OUT,
      sources, calibration);
  const gsize n_pixels = (gsize) 64 * 64;
  g_autofree gfloat *pixels = g_new (gfloat, n_pixels);
  gdouble sum = 0;

  gst_buffer_extract (run->buffers->pdata[run->buffers->len - 1], 0, pixels,
      n_pixels * sizeof *pixels);
  for (gsize i = 0; i < n_pixels; i++)
    sum += pixels[i] * pixels[i];
  return sqrt (sum / (gdouble) n_pixels);
}

GST_START_TEST (peeling_leaves_only_the_noise)
{
  test_write_five_sources ();

  const gdouble noise = image_rms ("point-sources=none", "");
  fail_unless (image_rms ("sources=five.txt", "") >= 5 * noise);
  test_assert_near (image_rms ("sources=five.txt",
                        "calibrator sources=five.txt restore=false !"),
      noise, 0.1 * noise);
}
GST_END_TEST

#define NSIDE 4096
#define PIXEL_DEG (58.63 / NSIDE)
#define STRANGER_RA 78.3
#define STRANGER_DEC (-26.4)

/* How many pixels the centroid of the stranger's peak is from its place. */
static gdouble
find_stranger (const gchar *calibration)
{
  g_autoptr (TestRun) run = test_launch (TEST_QUIET_ARRAY
      "antennas=48 channels=1 dumps=1 sources=five.txt point-sources=%g,%g,1 "
      "ionosphere-arcsec=25,-18 ! calibrator sources=five.txt jones-sources=0 "
      "restore=false passes=6 %s ! gridder size=128 pixel-arcsec=40 "
      "arrays-per-image=1 ! imager ! polconverter beam=none ! regridder "
      "nside=%d" OUT,
      STRANGER_RA, STRANGER_DEC, calibration, NSIDE);
  g_autoptr (GBytes) data = test_run_plane (run, "data");
  g_autoptr (GBytes) numbers = test_run_plane (run, "number");
  const gfloat *values = g_bytes_get_data (data, NULL);
  const gint64 *number = g_bytes_get_data (numbers, NULL);
  gdouble total = 0, east = 0, north = 0;

  for (gsize i = 0; i < g_bytes_get_size (numbers) / sizeof *number; i++) {
    gdouble ra, dec;

    if (!(values[i] > 0.3F))
      continue;
    xc_healpix_locate (
        (XcHealpix){ NSIDE, false }, number[i], 0.5, 0.5, &ra, &dec);
    total += values[i] - 0.3;
    east += (values[i] - 0.3) * (ra / TEST_DEGREE - STRANGER_RA) * cos (dec);
    north += (values[i] - 0.3) * (dec / TEST_DEGREE - STRANGER_DEC);
  }
  return hypot (east, north) / total / PIXEL_DEG;
}

GST_START_TEST (an_uncatalogued_source_lands_in_its_place)
{
  test_write_five_sources ();
  test_assert_near (find_stranger (""), 0, 0.1);
  fail_unless (find_stranger ("max-offset-arcsec=0") > 1);
}
GST_END_TEST

static const struct {
  const gchar *settings, *downstream, *expected_sky;
} restorings[] = {
  { "", "", "" },
  { "restore-at=apparent", "", "ionosphere-arcsec=20,-10" },
  { "",
      "t. ! ( gridder size=16 arrays-per-image=1 ! imager ! regridder ) ! "
      "fakesink async=false",
      "ionosphere-arcsec=20,-10" },
  { "restore-at=catalogue",
      "t. ! gridder size=16 arrays-per-image=1 ! imager ! regridder ! "
      "fakesink async=false",
      "" },
};

/* Gain errors leave a little in the amplitudes and offsets. */
GST_START_TEST (sources_are_restored_without_their_errors)
{
  test_write_five_sources ();
  g_autoptr (TestRun) clean = test_launch (
      SMALL "sources=five.txt dumps=1 %s" OUT, restorings[__i__].expected_sky);
  g_autoptr (TestRun) restored = test_launch (SMALL
      "sources=five.txt dumps=1 gain-rms=0.1 ionosphere-arcsec=20,-10 ! "
      "calibrator sources=five.txt passes=20 %s ! tee name=t" OUT
      " async=false %s",
      restorings[__i__].settings, restorings[__i__].downstream);

  test_assert_near (
      test_last_rms (restored, clean) / test_last_rms (clean, NULL), 0, 0.06);
}
GST_END_TEST

GST_START_TEST (jones_matrices_take_up_neither_offset_nor_flux)
{
  test_write_five_sources ();
  g_auto (TestCalibration) run = test_calibrate (NULL, NULL,
      TEST_ARRAY "frequency-hz=2e8 antennas=16 channels=1 sources=one.txt "
                 "ionosphere-arcsec=50,-20 sefd-jy=%d dumps=%d ! calibrator "
                 "sources=one.txt" OUT,
      __i__ == 0 ? 0 : 2000, __i__ == 0 ? 10 : 400);

  test_assert_near (test_calibration_number (&run, "east-arcsec", 0), 50,
      __i__ == 0 ? 0.5 : 10);
  test_assert_near (test_calibration_number (&run, "amplitudes", 0), 1,
      __i__ == 0 ? 0.01 : 0.15);
}
GST_END_TEST

GST_START_TEST (a_long_noisy_run_keeps_its_solutions_in_place)
{
  test_write_five_sources ();
  g_auto (TestCalibration) run = test_calibrate (NULL, NULL,
      TEST_ARRAY "frequency-hz=2e8 antennas=16 channels=1 sources=five.txt "
                 "autocorrelations=false sefd-jy=1000 dumps=500 ! calibrator "
                 "sources=five.txt gains=%d "
                 "gain-steps=2 ! fakesink",
      __i__);

  for (guint i = 0; i < TEST_N_SOURCES; i++) {
    test_assert_near (test_calibration_number (&run, "amplitudes", i), 1, 0.5);
    test_assert_near (test_calibration_number (&run, "east-arcsec", i), 0, 20);
    test_assert_near (test_calibration_number (&run, "north-arcsec", i), 0, 20);
  }
}
GST_END_TEST

static void
write_long_list (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GString) text = g_string_new (NULL);

  for (gint i = 0; i < 70; i++) {
    g_string_append_printf (text, "SOURCE s%d", i);
    for (gint k = 0; k < (i == 3 ? 260 : 1); k++)
      g_string_append_printf (text, "%s %g %g\nFREQ 2e8 %g 0 0 0\n%s",
          k > 0 ? "COMPONENT" : "", g_rand_double_range (random, 5, 5.4),
          g_rand_double_range (random, -30, -24), i == 3 ? 0.1 : 10.0 / (i + 1),
          k > 0 ? "ENDCOMPONENT\n" : "");
    g_string_append (text, "ENDSOURCE\n");
  }
  test_write_file ("long.txt", text->str, -1);
}

static const struct {
  const gchar *sky, *settings;
} gain_runs[] = {
  { "sources=long.txt", "sources=long.txt peel-sources=0" },
  { "sources=five.txt polarisations=1 sign=1",
      "sources=five.txt gain-channels=2 max-offset-arcsec=0" },
  { "sources=five.txt beam=mwa dead-dipole-fraction=0.1",
      "sources=five.txt peel-sources=0 leakage=false gain-steps=3000" },
};

GST_START_TEST (wild_gains_are_taken_out_in_one_cadence)
{
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  g_autoptr (GString) gains = g_string_new (NULL);

  for (gint i = 0; i < 2 * 16; i++) {
    const double complex gain = g_rand_double_range (random, 500, 2000) *
        cexp (I * g_rand_double_range (random, -3, 3));

    g_string_append_printf (
        gains, "%g %g%c", creal (gain), cimag (gain), i % 2 == 0 ? ' ' : '\n');
  }
  test_write_file ("gains.txt", gains->str, -1);
  test_write_five_sources ();
  write_long_list ();

  g_autofree gchar *sky =
      g_strconcat (TEST_QUIET_ARRAY "antennas=16 channels=3 dumps=1 ",
          gain_runs[__i__].sky, NULL);
  g_autoptr (TestRun) clean = test_launch ("%s" OUT, sky);
  g_autoptr (TestRun) calibrated =
      test_launch ("%s antenna-gains=gains.txt ! calibrator gains=true %s" OUT,
          sky, gain_runs[__i__].settings);
  test_assert_near (
      test_last_rms (calibrated, clean) / test_last_rms (clean, NULL), 0, 1e-3);
  fail_unless_equals_string (
      gst_xcorr_visibility_get_units (calibrated->stream), "Jy");
}
GST_END_TEST

GST_START_TEST (a_correlators_sums_become_janskys)
{
  test_write_five_sources ();
  g_auto (TestCalibration) run = test_calibrate (NULL, NULL,
      "skysimsrc site=mwa start-time=2024-02-12T12:00:00Z antennas=12 "
      "phase-centre=78.75,-25 frequency-hz=2e8 channels=2 samples=8192 "
      "sources=one.txt sefd-jy=5 gain-rms=0.2 ! correlator integration-rate=0 "
      "! "
      "calibrator sources=one.txt gains=true leakage=false peel-sources=0" OUT);
  const GstXcorrVisibilities of = test_last_visibilities (run.run);

  /* The list's XX is I + Q. */
  for (gsize row = 0; row < of.n_rows; row++)
    if (of.antennas[2 * row] != of.antennas[2 * row + 1]) {
      test_assert_near (of.data[row * 16], 21, 0.5);
      test_assert_near (of.data[row * 16 + 1], 0, 0.5);
    }
}
GST_END_TEST

GST_START_TEST (solutions_follow_a_source_that_changes_its_rank)
{
  test_write_file ("two.txt",
      "SOURCE rising 5.65 -26.7\nFREQ 2e8 10 0 0 0\nENDSOURCE\n"
      "SOURCE setting 5.1 -26.7\nFREQ 2e8 10 0 0 0\nENDSOURCE\n",
      -1);
  g_auto (TestCalibration) run = test_calibrate (NULL, NULL,
      SMALL "sources=two.txt beam=%s dead-dipole-fraction=%g gain-rms=0.1 "
            "ionosphere-arcsec=20,0;0,-20 dump-s=30 dumps=30 ! "
            "calibrator sources=two.txt" OUT,
      __i__ == 0 ? "mwa" : "none", __i__ == 0 ? 0.1 : 0);
  g_autofree gchar *last = test_calibration_text (&run, "sources");
  const GValue *early =
      gst_structure_get_value (run.messages->pdata[10], "sources");

  fail_unless_equals_string (last, "rising setting");
  fail_unless_equals_string (
      g_value_get_string (gst_value_array_get_value (early, 0)),
      __i__ == 0 ? "setting" : "rising");
  for (guint i = 10; i < run.messages->len; i++) {
    gdouble rms = NAN;

    gst_structure_get_double (run.messages->pdata[i], "rms-after", &rms);
    test_assert_near (rms, 0, 0.03);
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, sources_peel_through_gain_errors, peelings);
  tcase_add_loop_test (cases, planted_offsets_come_back, 0, 2);
  tcase_add_loop_test (
      cases, jones_matrices_take_up_neither_offset_nor_flux, 0, 2);
  tcase_add_loop_test (
      cases, a_long_noisy_run_keeps_its_solutions_in_place, 0, 2);
  tcase_add_test (cases, peeling_leaves_only_the_noise);
  tcase_add_test (cases, an_uncatalogued_source_lands_in_its_place);
  TEST_ADD_FOR_EACH (
      cases, sources_are_restored_without_their_errors, restorings);
  TEST_ADD_FOR_EACH (cases, wild_gains_are_taken_out_in_one_cadence, gain_runs);
  tcase_add_test (cases, a_correlators_sums_become_janskys);
  tcase_add_loop_test (
      cases, solutions_follow_a_source_that_changes_its_rank, 0, 2);
}

TEST_MAIN (add_cases)
