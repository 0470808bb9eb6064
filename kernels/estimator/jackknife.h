/* The scatter of jackknife realisations. All arrays are on the host. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

/* From @realisations, [n_regions][n_values], fills @variance, [n_values], and
 * unless it is NULL @covariance, [n_values][n_values]: (K - 1) / K times the
 * sum of products about the mean. A NaN reaches its own row and column only. */
bool xc_jackknife_scatter (XcContext *context, const double *realisations,
    size_t n_regions, size_t n_values, double *variance, double *covariance);

XC_END_DECLS
