/* How an antenna responds to a direction: a Jones matrix whose rows are its two
 * feeds, and whose columns are east and north on the sky. */
#pragma once

#include "kernels/astrometry/astrometry.h"
#include "kernels/beam/jones.h"
#include "kernels/runtime/trig.h"

XC_BEGIN_DECLS

#define XC_TILE_DIPOLES 16
/* The delay that switches a dipole off. */
#define XC_TILE_DEAD_DELAY 32
#define XC_TILE_DELAY_STEP_M 0.130409719F /* 435 ps */
#define XC_TILE_SPACING_M 1.1F
#define XC_TILE_HEIGHT_M 0.278F
#define XC_EARTH_RADIANS_PER_S 7.292115e-5

typedef enum {
  XC_BEAM_NONE,
  XC_BEAM_MWA, /* 4x4 short dipoles over a ground screen; 1 at the zenith */
  XC_BEAM_GAUSSIAN, /* as wide at half power as the Airy pattern */
  XC_BEAM_AIRY,     /* an evenly lit dish */
} XcBeamKind;

/* Except in a tile, feeds keep their angle on the sky, as on an equatorial
 * mount or after a correction for parallactic angle. */
typedef enum {
  XC_FEEDS_X_NORTH,  /* and Y east, as the IAU has it */
  XC_FEEDS_X_EAST,   /* and Y north, as in the MWA */
  XC_FEEDS_CIRCULAR, /* R and L */
} XcFeeds;

/* Where a dish points. */
typedef enum {
  XC_AIM_PHASE_CENTRE,
  XC_AIM_SKY,    /* ICRS RA and Dec */
  XC_AIM_GROUND, /* azimuth, from north through east, and elevation */
} XcAim;

/* All zeros is no beam. */
typedef struct {
  XcBeamKind kind;
  XcFeeds feeds;
  /* Of a tile, in steps: rows from north to south, each from west to east. */
  uint8_t delays[XC_TILE_DIPOLES];
  double diameter_m;
  XcAim aim;
  double aim_angles[2];
} XcBeam;

/* [feed][dipole]: 1 for a sound dipole, and 0 for a dead one. */
typedef struct {
  float gains[2][XC_TILE_DIPOLES];
} XcTile;

/* Unit vectors at one instant, in the u, v and w axes of a phase centre. */
typedef struct {
  double east[3], north[3], up[3]; /* of the site */
  double boresight[3];             /* of a dish */
} XcBeamFrame;

bool xc_beam_frame_at (const XcBeam *beam, const XcSite *site,
    const XcInstant *instant, const XcDirection *centre, XcBeamFrame *frame,
    XcError *error);
/* The delays that point a tile nearest to an azimuth and elevation. Fails if
 * that needs longer ones than a tile has. */
bool xc_tile_delays_toward (double azimuth, double elevation,
    uint8_t delays[XC_TILE_DIPOLES], XcError *error);

XC_INLINE void
xc_cross3 (const double a[3], const double b[3], double product[3])
{
  product[0] = a[1] * b[2] - a[2] * b[1];
  product[1] = a[2] * b[0] - a[0] * b[2];
  product[2] = a[0] * b[1] - a[1] * b[0];
}

XC_INLINE void
xc_turn_about (const double axis[3], double angle, double vector[3])
{
  const double along = xc_dot3 (axis, vector) * (1 - cos (angle));
  double across[3];

  xc_cross3 (axis, vector, across);
  for (int i = 0; i < 3; i++)
    vector[i] =
        vector[i] * cos (angle) + across[i] * sin (angle) + axis[i] * along;
}

/* Turns @frame with the Earth. */
XC_INLINE void
xc_beam_frame_advance (
    const XcBeam *beam, double latitude, double seconds, XcBeamFrame *frame)
{
  const double angle = XC_EARTH_RADIANS_PER_S * seconds;
  double pole[3];

  for (int i = 0; i < 3; i++)
    pole[i] = frame->north[i] * cos (latitude) + frame->up[i] * sin (latitude);
  xc_turn_about (pole, angle, frame->east);
  xc_turn_about (pole, angle, frame->north);
  xc_turn_about (pole, angle, frame->up);
  if (beam->aim == XC_AIM_GROUND)
    xc_turn_about (pole, angle, frame->boresight);
}

/* The response of feeds with no beam, times @gain. */
XC_INLINE XcJones
xc_feeds_jones (XcFeeds feeds, float gain)
{
  const float half = gain * 0.707106781F;
  XcJones jones = { { { 0, 0 }, { 0, 0 } }, { { 0, 0 }, { 0, 0 } } };

  if (feeds == XC_FEEDS_CIRCULAR) {
    jones.real[0][1] = jones.real[1][1] = jones.imag[0][0] = half;
    jones.imag[1][0] = -half;
  } else if (feeds == XC_FEEDS_X_EAST) {
    jones.real[0][0] = jones.real[1][1] = gain;
  } else {
    jones.real[0][1] = jones.real[1][0] = gain;
  }
  return jones;
}

/* A diagonal matrix: for each feed, the sum over the dipoles and their images
 * in the ground screen, toward the unit vector (@east, @north, @up). */
XC_INLINE XcJones
xc_tile_array_factor (const XcBeam *beam, const XcTile *tile, float east,
    float north, float up, float waves_per_m)
{
  XcJones factor = xc_feeds_jones (XC_FEEDS_X_EAST, 0);
  float sum = 0, n_live = 0, sine, cosine, at_zenith;

  for (int k = 0; k < XC_TILE_DIPOLES; k++)
    if (beam->delays[k] != XC_TILE_DEAD_DELAY) {
      sum += (float) beam->delays[k];
      n_live++;
    }
  xc_sincos_turns (XC_TILE_HEIGHT_M * waves_per_m, &at_zenith, &cosine);
  xc_sincos_turns (XC_TILE_HEIGHT_M * waves_per_m * up, &sine, &cosine);

  const float screen = sine / (at_zenith * XC_TILE_DIPOLES);
  const float mean_delay = sum / n_live;
  for (int k = 0; k < XC_TILE_DIPOLES; k++) {
    const float path_m = XC_TILE_SPACING_M *
            (((float) (k & 3) - 1.5F) * east +
                (1.5F - (float) (k >> 2)) * north) -
        XC_TILE_DELAY_STEP_M * ((float) beam->delays[k] - mean_delay);

    if (beam->delays[k] == XC_TILE_DEAD_DELAY)
      continue;
    xc_sincos_turns (path_m * waves_per_m, &sine, &cosine);
    for (int feed = 0; feed < 2; feed++) {
      const float gain = tile != NULL ? screen * tile->gains[feed][k] : screen;

      factor.real[feed][feed] += gain * cosine;
      factor.imag[feed][feed] += gain * sine;
    }
  }
  return factor;
}

/* The voltage pattern. It is 0 behind the dish. */
XC_INLINE float
xc_dish_gain (const XcBeam *beam, const XcBeamFrame *frame,
    const double toward[3], float waves_per_m)
{
  const double cosine = xc_dot3 (frame->boresight, toward);
  const float x = 3.14159265F * (float) beam->diameter_m * waves_per_m *
      sqrtf (fmaxf (0, (float) (1 - cosine * cosine)));

  if (cosine <= 0)
    return 0;
  /* The Airy pattern has half its power at x = 1.61634. */
  if (beam->kind == XC_BEAM_GAUSSIAN)
    return expf (-0.132656947F * x * x);
  return x > 1e-4F ? 2 * j1f (x) / x : 1;
}

/* @toward is a direction, and @east and @north are the sky's axes there, all in
 * the axes of @frame. A @tile of NULL is a sound one. With a beam, the response
 * is 0 below the horizon. */
XC_INLINE XcJones
xc_beam_jones (const XcBeam *beam, const XcBeamFrame *frame, const XcTile *tile,
    const double east[3], const double north[3], const double toward[3],
    double frequency_hz)
{
  if (beam->kind == XC_BEAM_NONE)
    return xc_feeds_jones (beam->feeds, 1);

  const float waves_per_m = (float) (frequency_hz * (1 / XC_SPEED_OF_LIGHT));
  const float up = (float) xc_dot3 (frame->up, toward);
  if (up <= 0)
    return xc_feeds_jones (beam->feeds, 0);
  if (beam->kind != XC_BEAM_MWA)
    return xc_feeds_jones (
        beam->feeds, xc_dish_gain (beam, frame, toward, waves_per_m));

  const XcJones dipoles = { { { (float) xc_dot3 (frame->east, east),
                                  (float) xc_dot3 (frame->east, north) },
                                { (float) xc_dot3 (frame->north, east),
                                    (float) xc_dot3 (frame->north, north) } },
    { { 0, 0 }, { 0, 0 } } };
  return xc_jones_multiply (
      xc_tile_array_factor (beam, tile, (float) xc_dot3 (frame->east, toward),
          (float) xc_dot3 (frame->north, toward), up, waves_per_m),
      xc_jones_multiply (xc_feeds_jones (beam->feeds, 1), dipoles));
}

XC_END_DECLS
