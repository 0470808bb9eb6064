/* Sums of xi over its second binning: multipoles and wp. On the host. */
#pragma once

#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

/* Each gives a factor for every bin. For the even multipole @ell it is 2 ell +
 * 1 times the integral of the Legendre polynomial over the bin of |mu|. */
void xc_multipole_factors (const XcBinning *mu, unsigned ell, double *factors);
void xc_wp_factors (const XcBinning *pi, double *factors);

typedef struct {
  size_t n_outer; /* bins of the first binning */
  size_t n_inner;
  size_t n_sums;
  const double *factors; /* [n_sums][n_inner] */
} XcProjection;

/* From @xi, [n_outer][n_inner], to @sums, [n_sums][n_outer]. */
void xc_project (
    const XcProjection *projection, const double *xi, double *sums);
/* The same for the variances of independent bins. */
void xc_project_variance (
    const XcProjection *projection, const double *variance, double *sums);

XC_END_DECLS
