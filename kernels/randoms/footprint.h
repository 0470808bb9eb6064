/* Where a survey looked. */
#pragma once

#include "kernels/healpix/healpix.h"
#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

typedef enum {
  XC_SKY_REDSHIFT,
  XC_SKY_SIN_DEC,
  XC_SKY_RA, /* degrees, from 0 to 360 */
} XcSkyAxis;

/* [lo, hi) on each XcSkyAxis. */
typedef struct {
  double lo[3];
  double hi[3];
} XcSkyBox;

typedef enum {
  XC_FRAME_EQUATORIAL,
  XC_FRAME_GALACTIC,
  XC_FRAME_ECLIPTIC, /* of J2000 */
} XcSkyFrame;

/* The union of @count boxes, or if there are none, @count distinct pixels. */
typedef struct {
  size_t count;
  XcSkyBox *boxes;
  int64_t *pixels;
  double *completeness; /* of each pixel; positive */
  XcHealpix grid;
  XcSkyFrame frame;
} XcFootprint;

/* Returns: the union of @boxes as @count boxes that do not overlap, to be
 * released with free(). */
XcSkyBox *xc_sky_boxes_separate (
    XcContext *context, const XcSkyBox *boxes, size_t *count);

XC_END_DECLS
