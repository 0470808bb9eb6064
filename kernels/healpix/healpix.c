/* In the HEALPix projection, which keeps areas, every pixel is the same square
 * standing on a corner. Its half diagonal is the unit here, so x runs from 0 to
 * 8 nside round the equator, and y is 2 nside at the north pole. */
#include "kernels/healpix/healpix.h"

#include <math.h>

typedef struct {
  int64_t x;
  int64_t y;
} Centre;

static int64_t
even_bits (uint64_t bits)
{
  bits &= 0x5555555555555555U;
  bits = (bits | bits >> 1) & 0x3333333333333333U;
  bits = (bits | bits >> 2) & 0x0f0f0f0f0f0f0f0fU;
  bits = (bits | bits >> 4) & 0x00ff00ff00ff00ffU;
  bits = (bits | bits >> 8) & 0x0000ffff0000ffffU;
  return (int64_t) ((bits | bits >> 16) & UINT32_MAX);
}

static Centre
nested_centre (int64_t nside, int64_t pixel)
{
  const int64_t face = pixel / (nside * nside);
  const uint64_t in_face = (uint64_t) (pixel % (nside * nside));
  const int64_t north_east = even_bits (in_face);
  const int64_t north_west = even_bits (in_face >> 1);
  const int64_t row = face / 4;

  return (Centre){
    (2 * (face % 4) + (row != 1)) * nside + north_east - north_west,
    north_east + north_west + 1 - row * nside,
  };
}

/* Ring i from the pole has 4 i pixels, and 2 i (i - 1) come before it. */
static Centre
north_cap_centre (int64_t nside, int64_t pixel)
{
  int64_t ring = (int64_t) ((1 + sqrt (1 + 2 * (double) pixel)) / 2);

  /* A double cannot hold the largest pixel numbers. */
  ring -= 2 * ring * (ring - 1) > pixel;
  ring += 2 * ring * (ring + 1) <= pixel;

  const int64_t in_ring = pixel - 2 * ring * (ring - 1);
  return (Centre){
    (2 * (in_ring / ring) + 1) * nside + 2 * (in_ring % ring) + 1 - ring,
    2 * nside - ring,
  };
}

static Centre
ring_centre (int64_t nside, int64_t pixel)
{
  const int64_t n_in_cap = 2 * nside * (nside - 1);
  const int64_t from_end = 12 * nside * nside - 1 - pixel;

  if (pixel < n_in_cap)
    return north_cap_centre (nside, pixel);
  if (from_end < n_in_cap) {
    const Centre opposite = north_cap_centre (nside, from_end);

    return (Centre){ 8 * nside - opposite.x, -opposite.y };
  }

  const int64_t ring = (pixel - n_in_cap) / (4 * nside);
  const int64_t in_ring = (pixel - n_in_cap) % (4 * nside);
  return (Centre){ 2 * in_ring + (ring % 2 == 0), nside - ring };
}

void
xc_healpix_locate (XcHealpix grid, int64_t pixel, double north_east,
    double north_west, double *longitude, double *latitude)
{
  const Centre centre = grid.is_nested ? nested_centre (grid.nside, pixel)
                                       : ring_centre (grid.nside, pixel);
  const double nside = (double) grid.nside;
  const double y = ((double) centre.y + (north_east + north_west - 1)) / nside;
  double x = ((double) centre.x + (north_east - north_west)) / nside;

  if (fabs (y) <= 1) {
    *latitude = asin (2 * y / 3);
  } else {
    /* A cap is four triangles, which narrow towards the pole. */
    const int64_t triangle = centre.x / (2 * grid.nside);
    const double middle = (double) (2 * triangle + 1);
    const double width = 2 - fabs (y);

    x = width > 0 ? middle + (x - middle) / width : middle;
    *latitude = copysign (M_PI_2 - 2 * asin (width / sqrt (6)), y);
  }
  *longitude = (x < 0 ? x + 8 : x) * M_PI_4;
}
