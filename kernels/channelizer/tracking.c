#include "kernels/channelizer/tracking.h"

#include <math.h>

/* Over this long, a parabola follows the Earth's rotation to 2e-11 radians. */
#define TRACK_S 16.0
#define MOST_SPECTRA 0x1p40

bool
xc_track_move (XcTrack *track, const XcTracking *tracking, double spectrum_s,
    int64_t spectrum, XcError *error)
{
  const double length =
      floor (fmax (fmin (TRACK_S / spectrum_s, MOST_SPECTRA), 1));
  const int64_t first = spectrum - spectrum % (int64_t) length;
  double at[3][3];

  if (spectrum >= track->first && spectrum < track->end)
    return true;
  for (int knot = 0; knot < 3; knot++) {
    XcInstant instant = tracking->middle;
    double vectors[2][3] = { { 0 } };

    instant.seconds += ((double) first + knot * length / 2) * spectrum_s;
    if (!xc_apparent_vectors (&tracking->site, &instant, tracking->centres,
            tracking->n_centres, vectors, error))
      return false;
    for (int i = 0; i < 3; i++)
      at[i][knot] = (vectors[0][i] - vectors[1][i]) / XC_SPEED_OF_LIGHT;
  }

  track->first = first;
  track->end = first + (int64_t) length;
  for (int i = 0; i < 3; i++) {
    track->terms[0][i] = at[i][0];
    track->terms[1][i] = (4 * at[i][1] - 3 * at[i][0] - at[i][2]) / length;
    track->terms[2][i] =
        2 * (at[i][0] - 2 * at[i][1] + at[i][2]) / (length * length);
  }
  return true;
}
