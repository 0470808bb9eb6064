/* Lists the peaks of a map in host memory. */
#pragma once

#include "kernels/runtime/error.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

#define XC_PEAKS_MAX_RANK 3

typedef struct {
  const void *scores;
  XcFormat format; /* f32 or f64 */
  unsigned rank;
  size_t sizes[XC_PEAKS_MAX_RANK]; /* slowest first */
  size_t border;                   /* pixels at each edge that hold no peak */
  double threshold;
  double exclusion_radius;
  size_t max_peaks; /* 0 for all */
} XcPeakSearch;

typedef struct {
  size_t pixel;
  double score;
  double position[XC_PEAKS_MAX_RANK]; /* slowest first, with a fraction */
} XcPeak;

/* What this many of @n_trials standard normal numbers exceed, on average. */
double xc_peaks_threshold (double false_positives, double n_trials);

/* A peak is above the threshold and beats the pixels that touch it; of equals
 * the first wins. Going from the highest down, one is dropped if it is within
 * the radius of one that was kept. Release @peaks with free(). */
bool xc_peaks_find (
    const XcPeakSearch *search, XcPeak **peaks, size_t *count, XcError *error);

XC_END_DECLS
