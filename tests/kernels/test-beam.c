/* Beams have their known values, and survive a stream's tag. */
#include "plugin/content/beam.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

static const double u[] = { 1, 0, 0 }, v[] = { 0, 1, 0 }, w[] = { 0, 0, 1 };
static const XcSite mwa = { -26.70331941 * XC_DEGREE, 116.6708152 * XC_DEGREE,
  377.827 };
/* Precession is nothing in the year 2000. */
static const XcInstant j2000 = { 946728000, 0, 0 };

static XcBeamFrame
frame_toward (const XcBeam *beam, double hour_angle_deg, double dec_deg)
{
  const XcDirection centre = { (280.46061837 - hour_angle_deg) * XC_DEGREE +
        mwa.longitude,
    dec_deg * XC_DEGREE };
  XcBeamFrame frame;

  fail_unless (xc_beam_frame_at (beam, &mwa, &j2000, &centre, &frame, NULL));
  return frame;
}

GST_START_TEST (a_tile_has_its_known_response)
{
  const double known[2][2] = { { 0.717785, -0.043288 },
    { 0.056875, 0.722174 } };
  const XcBeam beam = { .kind = XC_BEAM_MWA, .feeds = XC_FEEDS_X_EAST };
  const XcBeamFrame frame = frame_toward (&beam, 10, -20);
  const XcJones jones = xc_beam_jones (&beam, &frame, NULL, u, v, w, 150e6);

  /* Aberration and nutation move the direction by 1e-4. */
  for (int i = 0; i < 4; i++) {
    test_assert_near (jones.real[i / 2][i % 2], known[i / 2][i % 2], 5e-4);
    test_assert_near (jones.imag[i / 2][i % 2], 0, 1e-6);
  }
}
GST_END_TEST

GST_START_TEST (delays_point_a_tile_and_a_dead_dipole_takes_its_share)
{
  const float step = XC_TILE_DELAY_STEP_M / XC_TILE_SPACING_M;
  const uint8_t north_east[] = { 6, 7, 8, 9, 4, 5, 6, 7, 2, 3, 4, 5, 0, 1, 2,
    3 };
  const float up = sqrtf (1 - 5 * step * step);
  const double screen = sin (G_PI * 0.278 * up) / sin (G_PI * 0.278);
  XcBeam beam = { .kind = XC_BEAM_MWA, .feeds = XC_FEEDS_X_EAST };
  XcTile tile;

  fail_unless (
      xc_tile_delays_toward (atan2 (1, 2), asinf (up), beam.delays, NULL));
  fail_unless (memcmp (beam.delays, north_east, sizeof north_east) == 0);
  for (int i = 0; i < 32; i++)
    tile.gains[i / 16][i % 16] = i == 21 ? 0 : 1;

  const XcJones factor =
      xc_tile_array_factor (&beam, &tile, step, 2 * step, up, 0.5F);
  test_assert_near (factor.real[0][0], screen, 1e-6);
  test_assert_near (factor.real[1][1], screen * 15 / 16, 1e-6);
  fail_if (xc_tile_delays_toward (G_PI / 4, 0.1, beam.delays, NULL));
}
GST_END_TEST

GST_START_TEST (a_dish_has_half_its_power_at_its_known_width)
{
  const double off_deg = asin (0.5145 * 2 / 14) / XC_DEGREE;

  for (XcBeamKind kind = XC_BEAM_GAUSSIAN; kind <= XC_BEAM_AIRY; kind++)
    for (XcAim aim = XC_AIM_SKY; aim <= XC_AIM_GROUND; aim++) {
      const gboolean tracks = aim == XC_AIM_SKY;
      const XcBeam beam = { kind, .diameter_m = 14, .aim = aim,
        .aim_angles = { tracks ? 280.46061837 * XC_DEGREE + mwa.longitude : 0,
            tracks ? mwa.latitude : G_PI / 2 } };
      const XcBeamFrame frame =
          frame_toward (&beam, 0, mwa.latitude / XC_DEGREE + off_deg);

      test_assert_near (
          xc_dish_gain (&beam, &frame, w, 0.5F), sqrt (0.5), 1e-3);
    }
}
GST_END_TEST

GST_START_TEST (a_beam_survives_the_tag)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  XcTile tiles[3];
  const GstXcorrBeam sent = { { XC_BEAM_MWA, XC_FEEDS_X_EAST, { 1, 32, 7 }, 4.5,
                                  XC_AIM_GROUND, { 0.1, 1.2 } },
    3, tiles };
  g_auto (GstXcorrBeam) beam = { 0 };

  for (int i = 0; i < 96; i++)
    tiles[i / 32].gains[i / 16 % 2][i % 16] = i % 7 == 3 ? 0 : 1;
  gst_xcorr_stream_set_beam (stream, &sent);
  fail_unless (gst_xcorr_stream_get_beam (stream, &beam, NULL));
  fail_unless (beam.model.kind == XC_BEAM_MWA && beam.n_tiles == 3 &&
      beam.model.feeds == XC_FEEDS_X_EAST && beam.model.aim == XC_AIM_GROUND &&
      beam.model.aim_angles[1] == 1.2 && beam.model.diameter_m == 4.5 &&
      memcmp (beam.model.delays, sent.model.delays, XC_TILE_DIPOLES) == 0);
  for (int i = 0; i < 96; i++)
    fail_unless (
        (beam.tiles[i / 32].gains[i / 16 % 2][i % 16] == 0) == (i % 7 == 3));
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, a_tile_has_its_known_response);
  tcase_add_test (cases, delays_point_a_tile_and_a_dead_dipole_takes_its_share);
  tcase_add_test (cases, a_dish_has_half_its_power_at_its_known_width);
  tcase_add_test (cases, a_beam_survives_the_tag);
}

TEST_MAIN (add_cases)
