/* The geometry of HEALPix pixels (Gorski and others, 2005; Calabretta and
 * Roukema, 2007). */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

#define XC_HEALPIX_MAX_NSIDE (1 << 29)

typedef struct {
  int64_t nside; /* a power of 2 if the order is nested */
  bool is_nested;
} XcHealpix;

static inline int64_t
xc_healpix_n_pixels (XcHealpix grid)
{
  return 12 * grid.nside * grid.nside;
}

/* A place in a pixel, in radians, with a longitude from 0 to 2 pi. @north_east
 * and @north_west run from 0 to 1 along the edges that leave the southern
 * corner, and keep areas: 0.5, 0.5 is the centre. */
void xc_healpix_locate (XcHealpix grid, int64_t pixel, double north_east,
    double north_west, double *longitude, double *latitude);

XC_END_DECLS
