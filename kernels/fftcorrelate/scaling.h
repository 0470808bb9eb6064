/* Scales arrays by their own statistics, which never leave the back end. */
#pragma once

#include "kernels/fftcorrelate/fftcorrelate.h"
#include "kernels/fftcorrelate/steps.h"

/* All zeros is empty. */
typedef struct {
  XcScratch sums[2];
  XcScratch levels;
  XcScratch weights;
} XcScaling;

/* Finds the levels of @n_arrays arrays, and applies them as @leveling says. For
 * @is_centred and @partners, see XcSumWork. */
bool xc_scaling_level (XcContext *context, XcScaling *scaling,
    XcLevelWork leveling, size_t n_arrays, bool is_centred,
    const void *partners);

/* Finds the norm about its mean of the window of @reference at each lag. The
 * reference has a variance of 1. */
bool xc_scaling_measure_windows (XcContext *context, XcScaling *scaling,
    const XcCorrelationSetup *setup, XcArrays reference);
/* Divides maps by those norms. */
bool xc_scaling_weigh (XcContext *context, XcScaling *scaling,
    const XcCorrelationSetup *setup, void *maps, size_t n_maps);

void xc_scaling_clear (XcContext *context, XcScaling *scaling);
