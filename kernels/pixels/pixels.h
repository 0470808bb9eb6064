/* Points summed into pixels on the sky, for approximate counts by angle. Host
 * only: the context is a CPU one, and so are the columns.
 *
 * There are n rings, equal in sin (dec), of 2n pixels, equal in RA from RA = 0.
 * A pixel's centre is the middle of both ranges.
 *
 * Pairing the centres with `weights` gives the weight sums, and pairing them
 * with `n_points` as weights gives the numbers of pairs. A cross count is then
 * complete. An auto count lacks the pairs inside each entry, at the angle 0:
 * (n_points^2 - n_points) / 2 of them, which weigh
 * (weights^2 - squared_weights) / 2. */
#pragma once

#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

#define XC_PIXELS_MAX_RINGS (1 << 24)

/* An entry for each occupied pixel, and with regions for each region in it.
 * All zeros is empty. */
typedef struct {
  size_t count;
  double *centre[3]; /* unit vectors */
  double *n_points;  /* whole numbers */
  double *weights;
  double *squared_weights;
  int32_t *region; /* NULL if the points have none */
} XcPixels;

/* Overwrites @pixels, which is left empty on failure. Only the directions of
 * @points matter. Memory is in proportion to the points, for any @n_rings. */
bool xc_pixels_sum (XcContext *context, size_t n_rings, const XcPoints *points,
    XcPixels *pixels);
void xc_pixels_clear (XcPixels *pixels);

XC_END_DECLS
