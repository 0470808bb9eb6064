/* The counts of infinitely many randoms that fill a periodic box. Their weights
 * add up to 1, so a count is the share of the box that its bin covers. */
#pragma once

#include "kernels/estimator/estimator.h"
#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

/* A region's pairs with both ends in it, and half of those with one, are in
 * proportion to its volume whatever its shape. So these counts hold for this
 * alpha only. */
#define XC_UNIFORM_ALPHA 0.5

/* Whether @spec has distances for bins, and a period on every axis. */
bool xc_uniform_is_possible (const XcPairSpec *spec);

/* Fills @term with the pairs between the randoms and a sample that has the
 * @shares of its weight in regions which take the @volumes of the box; each
 * array has n_regions values that add up to 1. A pair counts for the region of
 * the sample's point. RR is the case of shares that equal the volumes. */
void xc_uniform_term (const XcPairSpec *spec, size_t n_regions,
    const double *shares, const double *volumes, const XcTerm *term);

XC_END_DECLS
