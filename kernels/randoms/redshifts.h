/* A distribution of redshifts, or of any other radial coordinate. The numbers
 * that make one are finite, and no count or weight is negative. Making one
 * fails if they are all 0. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

typedef struct XcRedshifts XcRedshifts;

/* Two or more rows of a rising z and dN/dz. The density is their natural cubic
 * spline where that is positive, and 0 elsewhere. */
XcRedshifts *xc_redshifts_new_spline (
    XcContext *context, const double (*rows)[2], size_t count);
/* Rising rows of z_lo, z_hi and the number spread evenly between them. */
XcRedshifts *xc_redshifts_new_bins (
    XcContext *context, const double (*rows)[3], size_t count);
/* Just these values, in proportion to @weights, which may be NULL. */
XcRedshifts *xc_redshifts_new_list (XcContext *context, const double *values,
    const double *weights, size_t count);
void xc_redshifts_free (XcRedshifts *redshifts);

/* The number with less than @z, which may be infinite. */
double xc_redshifts_number_below (const XcRedshifts *redshifts, double z);

#define XC_REDSHIFTS_BATCH 64

/* The inverse of xc_redshifts_number_below(), for up to XC_REDSHIFTS_BATCH
 * @numbers from 0 to under the total. */
void xc_redshifts_at_numbers (const XcRedshifts *redshifts,
    const double *numbers, size_t count, double *values);

XC_END_DECLS
