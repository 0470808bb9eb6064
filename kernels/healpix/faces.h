/* HEALPix by its 12 faces. On each, x runs north-east and y north-west from the
 * southern corner, and equal areas of x and y are equal solid angles. */
#pragma once

#include <math.h>

#include "kernels/healpix/healpix.h"

/* The longitude of the face's centre, in eighths of a turn. */
XC_INLINE int
xc_healpix_face_middle (int face)
{
  return 2 * (face % 4) + (face / 4 != 1);
}

/* The unit vector at @x and @y, which run from 0 to 1. */
XC_INLINE void
xc_healpix_direction (int face, double x, double y, double direction[3])
{
  const int row = face / 4;
  const double north = x + y - row;
  const double width = 2 - fabs (north);
  double east = x - y;
  double radius;

  if (width >= 1) {
    direction[2] = north * (2.0 / 3);
    radius = sqrt (1 - direction[2] * direction[2]);
  } else {
    const double drop = width * width * (1.0 / 3);

    direction[2] = copysign (1 - drop, north);
    radius = sqrt (drop * (2 - drop));
    east = width > 0 ? east / width : 0;
  }

  const double longitude = (xc_healpix_face_middle (face) + east) * M_PI_4;
  direction[0] = radius * cos (longitude);
  direction[1] = radius * sin (longitude);
}

/* The number of the pixel at @x and @y, which run from 0 to nside - 1. */
static inline int64_t
xc_healpix_number (XcHealpix grid, int face, int64_t x, int64_t y)
{
  const int64_t nside = grid.nside;

  if (grid.is_nested) {
    int64_t in_face = 0;

    for (int bit = 0; nside >> bit > 1; bit++)
      in_face |= ((x >> bit & 1) | (y >> bit & 1) << 1) << 2 * bit;
    return face * nside * nside + in_face;
  }

  const int64_t ring = (face / 4 + 2) * nside - x - y - 1;
  const int64_t from_pole = XC_MIN (ring, 4 * nside - ring);
  const int64_t quarter = XC_MIN (from_pole, nside);
  const int64_t before = ring < nside ? 2 * ring * (ring - 1)
      : from_pole < nside
      ? xc_healpix_n_pixels (grid) - 2 * from_pole * (from_pole + 1)
      : 2 * nside * (2 * ring - nside - 1);
  /* Twice the centre's longitude, in pixels of this ring. */
  const int64_t east = (xc_healpix_face_middle (face) + 8) * quarter + x - y;

  return before + east / 2 % (4 * quarter);
}
