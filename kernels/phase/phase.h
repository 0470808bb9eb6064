/* Moves the phase centre of visibilities, on the host. */
#pragma once

#include "kernels/astrometry/astrometry.h"

XC_BEGIN_DECLS

typedef struct {
  size_t n_rows;
  size_t n_channels;
  size_t n_products;
  const double *frequencies; /* Hz, of these channels */
  /* [row]: the new centre's w less the old one's, in metres. Data that is not
   * phased has an old w of 0. */
  const double *shifts_m;
  int sign; /* of the input */
} XcPhasing;

/* Both are complex [row][channel][product], and may be one array. In @to, a
 * source in direction s has the phase +2 pi f/c (uvw.s - w), whatever the sign
 * of @from. A row with a shift of 0 keeps its values exactly. */
void xc_phase_visibilities (
    const XcPhasing *phasing, const float *from, float *to);

/* The baseline that is @uvw for the pointing @from, for the pointing @to. */
XC_INLINE void
xc_uvw_turn (const XcPointing *from, const XcPointing *to, const double uvw[3],
    double turned[3])
{
  const double origin[3] = { 0, 0, 0 };
  double baseline[3];

  for (int i = 0; i < 3; i++)
    baseline[i] = from->rotation[0][i] * uvw[0] +
        from->rotation[1][i] * uvw[1] + from->rotation[2][i] * uvw[2];
  xc_pointing_uvw (to, origin, baseline, turned);
}

XC_END_DECLS
