/* Pointings agree with pyuvdata's and with the textbook's. */
#include <math.h>

#include "kernels/astrometry/astrometry.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

static const XcSite example_site = { TEST_LATITUDE * TEST_DEGREE,
  TEST_LONGITUDE *TEST_DEGREE, 1200 };
static const double origin[3] = { 0, 0, 0 };

/* From pyuvdata 3.2.3, for the baseline (600, -480, 640), which is 1 km long.
 * The last is on a day that has a leap second. */
static const struct {
  double latitude, longitude, altitude_m;
  XcInstant instant;
  double ra, dec;
  double julian_date, sidereal_time, apparent_ra, apparent_dec, frame_angle;
  double uvw[3];
} known[] = {
  { 40.5, -120.25, 1200, { 1707724800, 0, 0.00102 }, 150, 25, 2460352.833333333,
      2.47186375, 2.62403198, 0.43429077, 0.00136202,
      { 733.6335, 486.3692, 474.5808 } },
  { -26.7, 116.67, 378, { 1730000100, -100, 0.05564 }, 20, -72,
      2460610.648148148, 3.59530427, 0.35248543, -1.25437965, 0.00232067,
      { 387.7095, 829.4277, -402.1578 } },
  { 52.9, 6.87, 15, { 1483200000, 28000, -0.40870 }, 300, 60, 2457754.490729274,
      1.82146275, 5.23714957, 1.04808259, -0.00291535,
      { 675.4159, 637.9323, 369.9403 } },
};

GST_START_TEST (pointings_are_pyuvdatas_but_for_polar_motion)
{
  const __typeof__ (known[0]) *row = &known[__i__];
  const XcSite site = { row->latitude * TEST_DEGREE,
    row->longitude * TEST_DEGREE, row->altitude_m };
  const XcDirection centre = { row->ra * TEST_DEGREE, row->dec * TEST_DEGREE };
  const double tolerance = 2.5e-6 / cos (centre.dec);
  XcPointing pointing;
  double uvw[3];

  fail_unless (xc_pointing_at (&site, &row->instant, &centre, &pointing, NULL));
  test_assert_near (pointing.julian_date, row->julian_date, 1e-9);
  test_assert_near (pointing.sidereal_time, row->sidereal_time, 3e-8);
  test_assert_near (pointing.apparent_ra, row->apparent_ra, tolerance);
  test_assert_near (pointing.apparent_dec, row->apparent_dec, 2.5e-6);
  test_assert_near (pointing.frame_angle, row->frame_angle, tolerance);
  xc_pointing_uvw (&pointing, origin, (double[]){ 600, -480, 640 }, uvw);
  for (int i = 0; i < 3; i++)
    test_assert_near (uvw[i], row->uvw[i], 0.0025);
}
GST_END_TEST

static void
assert_textbook_uvw (double unix_s, double ra, double dec, double tolerance)
{
  const XcDirection centre = { ra * TEST_DEGREE, dec * TEST_DEGREE };
  XcPointing pointing;
  double position[3], uvw[3], expected[3];

  fail_unless (xc_pointing_at (
      &example_site, &(XcInstant){ 0, unix_s, 0 }, &centre, &pointing, NULL));
  xc_site_offset (&example_site, test_antennas[7], position);
  xc_pointing_uvw (&pointing, origin, position, uvw);
  test_naive_uvw (0, 7, unix_s, ra, dec, expected);
  for (int i = 0; i < 3; i++)
    test_assert_near (uvw[i], expected[i], 300 * tolerance);
}

GST_START_TEST (uvw_is_the_textbooks_at_any_time_and_place)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 100; i++) {
    const double unix_s = g_rand_double_range (random, 3e8, 2e9);
    const double ra = g_rand_double_range (random, 0, 360);

    assert_textbook_uvw (
        unix_s, ra, g_rand_double_range (random, -50, 50), 2 * TEST_SKY_ERROR);
  }
}
GST_END_TEST

GST_START_TEST (v_still_points_north_next_to_a_pole)
{
  assert_textbook_uvw (1.7e9, 30, 89.7, 0.001);
  assert_textbook_uvw (1.7e9, 200, -89.7, 0.001);
}
GST_END_TEST

GST_START_TEST (unprojected_uvw_is_east_north_and_up)
{
  XcPointing pointing;
  double position[3], uvw[3];

  fail_unless (
      xc_pointing_at (&example_site, &known[0].instant, NULL, &pointing, NULL));
  xc_site_offset (&example_site, test_antennas[5], position);
  xc_pointing_uvw (&pointing, origin, position, uvw);
  for (int i = 0; i < 3; i++)
    test_assert_near (uvw[i], test_antennas[5][i], 1e-12);
  test_assert_near (pointing.apparent_ra, known[0].sidereal_time, 3e-8);
  test_assert_near (pointing.apparent_dec, example_site.latitude, 0);
}
GST_END_TEST

GST_START_TEST (an_absurd_time_is_an_error)
{
  const double times[] = { NAN, INFINITY, 1e13, -3e9 };
  XcPointing pointing;
  XcError error;

  for (size_t i = 0; i < G_N_ELEMENTS (times); i++) {
    fail_if (xc_pointing_at (&example_site, &(XcInstant){ 0, times[i], 0 },
        NULL, &pointing, &error));
    test_assert_mentions (error.message, "years 1900 to");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (
      cases, pointings_are_pyuvdatas_but_for_polar_motion, known);
  tcase_add_test (cases, uvw_is_the_textbooks_at_any_time_and_place);
  tcase_add_test (cases, v_still_points_north_next_to_a_pole);
  tcase_add_test (cases, unprojected_uvw_is_east_north_and_up);
  tcase_add_test (cases, an_absurd_time_is_an_error);
}

TEST_MAIN (add_cases)
