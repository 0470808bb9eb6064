/* The whitening filter of a micrograph, as a filter of an XcProjectionSpec. */
#pragma once

#include "kernels/whitening/whitening.h"

typedef struct {
  XcRadialFilter radial; /* on the host */
  double pixel;
} XcNoiseFilter;

/* @image is on the host, and has pixels of @pixel angstroms. The caller clears
 * @filter, which starts as zeros, either way. */
bool xc_noise_filter_measure (XcContext *context, XcNoiseFilter *filter,
    const float *image, size_t n_rows, size_t n_columns, double pixel);
void xc_noise_filter_clear (XcNoiseFilter *filter);
double xc_noise_filter_gain (const void *filter, double frequency);
