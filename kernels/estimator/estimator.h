/* Correlation functions from pair counts. Everything is on the host. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

typedef enum {
  XC_LANDY_SZALAY,  /* (dd - dr - rd + ss) / rr */
  XC_NATURAL,       /* dd / rr - 1 */
  XC_DAVIS_PEEBLES, /* dd / dr - 1 */
  XC_HAMILTON,      /* dd rr / (dr rd) - 1 */
  XC_HEWETT,        /* (dd - dr) / rr */
} XcEstimator;

/* For one sample RD is DR. Without shifted randoms SS is RR; with them, they
 * also take the randoms' place in DR and RD. */
typedef enum {
  XC_TERM_DD,
  XC_TERM_DR,
  XC_TERM_RD,
  XC_TERM_SS,
  XC_TERM_RR,
  XC_N_TERMS
} XcTermKind;

/* Both have the parts of an XcPairCounts: all pairs, then those with both ends
 * in each region, then those with one end in it. */
typedef struct {
  double *sums;  /* [1 + 2 * n_regions][bins] */
  double *norms; /* [1 + 2 * n_regions]: the same at any separation */
} XcTerm;

/* Arrays of [1 + n_regions]: all of a sample, then each region. */
typedef struct {
  const double *weights;
  const double *squared_weights;
} XcSampleWeights;

typedef struct {
  XcEstimator estimator;
  size_t n_bins;
  size_t n_regions;
  /* The share of its pairs with other regions that a region takes away. */
  double alpha;
  XcTerm terms[XC_N_TERMS]; /* only those that the estimator uses are read */
} XcEstimate;

bool xc_estimator_uses (XcEstimator estimator, XcTermKind term);

/* Adds to @norms the weight of the distinct pairs of @first if @second is NULL,
 * and otherwise of the pairs with one point from either. */
void xc_add_norms (const XcSampleWeights *first, const XcSampleWeights *second,
    size_t n_regions, double *norms);

/* Mohammad and Percival (2021), equation 27. */
double xc_jackknife_alpha (size_t n_regions);

/* Fills @xi, [1 + n_regions][bins]: from all pairs, then without each region.
 * It is NaN where a count of randoms that sets the scale is 0. */
void xc_estimate_xi (const XcEstimate *estimate, double *xi);

/* The variance of xi if the @n_pairs data pairs of each bin were a Poisson
 * count and nothing else varied. It is 0 where there are none. */
void xc_estimate_poisson_variance (
    const XcEstimate *estimate, const uint64_t *n_pairs, double *variance);

XC_END_DECLS
