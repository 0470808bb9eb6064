/* What calibration finds for a source, and for a tile. */
#pragma once

#include "kernels/runtime/macros.h"

/* Files hold these numbers. What a fit cannot find keeps its earlier value. */
typedef enum {
  XC_FIT_GOOD = 0,
  XC_FIT_UNSOLVED = 1, /* no fit was tried */
  XC_FIT_SINGULAR = 2, /* the data does not fix the values, or there is none */
  XC_FIT_UNDER_HORIZON = 3,
  XC_FIT_UNDETECTED = 4, /* the amplitude is new, but within the noise */
  XC_FIT_TOO_FAR = 5,    /* the offset passed its limit; the amplitude is new */
  XC_FIT_DEAD = 6,       /* a tile's gain is under a tenth of the typical one */
  XC_N_FIT_STATES,
} XcFitState;

typedef struct {
  uint32_t source; /* its index in the list */
  uint32_t state;  /* an XcFitState */
  double apparent_jy;
  double amplitude; /* relative to the list's flux */
  double offset[2]; /* east and north, in radians at a wavelength of 1 m */
} XcSourceFit;

static inline XcSourceFit
xc_source_fit_start (size_t source)
{
  const XcSourceFit fit = { (uint32_t) source, XC_FIT_UNSOLVED, 0, 1,
    { 0, 0 } };

  return fit;
}

static inline const char *
xc_fit_state_name (uint32_t state)
{
  static const char *const names[XC_N_FIT_STATES] = { "good", "unsolved",
    "singular", "under-horizon", "undetected", "too-far", "dead" };

  return state < XC_N_FIT_STATES ? names[state] : "unknown";
}
