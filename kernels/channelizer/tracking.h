/* The direction that delays follow, as a parabola in time. */
#pragma once

#include "kernels/astrometry/astrometry.h"

XC_BEGIN_DECLS

typedef struct {
  XcSite site;
  XcInstant middle; /* of spectrum 0 */
  /* The new phase centre, then any that the input is phased to. */
  XcDirection centres[2];
  size_t n_centres;
} XcTracking;

/* For the spectra from @first to before @end: the new centre's unit vector less
 * the old one's, over the speed of light. */
typedef struct {
  int64_t first, end;
  double terms[3][3]; /* [power][axis] */
} XcTrack;

/* Makes @track hold @spectrum. Tracks begin at fixed spectra, so a spectrum's
 * delay does not depend on what was asked before. */
bool xc_track_move (XcTrack *track, const XcTracking *tracking,
    double spectrum_s, int64_t spectrum, XcError *error);

XC_END_DECLS

/* How many seconds early an antenna at @position is. */
XC_INLINE double
xc_track_lead (const XcTrack *track, const double position[3], int64_t spectrum)
{
  const double x = (double) (spectrum - track->first);

  return xc_dot3 (position, track->terms[0]) +
      x *
      (xc_dot3 (position, track->terms[1]) +
          x * xc_dot3 (position, track->terms[2]));
}
