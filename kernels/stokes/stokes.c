#include "kernels/stokes/steps.h"

#define STATE_BYTES XC_ROUND_UP (sizeof (XcStokesState), 256)

XcMueller
xc_stokes_of_feeds (XcFeeds feeds)
{
  XcMueller mueller = xc_stokes_invert (xc_feeds_jones (feeds, 1));

  /* The terms are whole halves, but for rounding. */
  for (int i = 0; i < 16; i++)
    mueller.terms[i / 4][i % 4] = roundf (2 * mueller.terms[i / 4][i % 4]) / 2;
  return mueller;
}

size_t
xc_stokes_set_bytes (const XcStokesSetup *setup)
{
  return STATE_BYTES +
      XC_ROUND_UP (
          XC_STOKES_SET_PLANES * setup->size * setup->size * sizeof (float),
          256);
}

bool
xc_stokes_convert (XcContext *context, const XcStokesSetup *setup, void *set,
    double frequency_hz, const XcStokesImages *images)
{
  const size_t n_pixels = setup->size * setup->size;
  const XcStokesWork work = { *setup, *images, frequency_hz, set,
    set != NULL ? (float *) ((char *) set + STATE_BYTES) : NULL };

  if (set != NULL &&
      !(xc_stokes_check (context, &work, 1, 100) &&
          xc_stokes_prepare (context, &work, n_pixels, 100)))
    return false;
  return xc_stokes_weigh (context, &work,
             images->n_channels * (size_t) setup->n_outputs, 4) &&
      xc_stokes_apply (context, &work, images->n_channels * n_pixels, 24);
}
