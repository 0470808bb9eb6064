/* Random catalogues. Row i depends only on the settings, the seed and i. Host
 * only: the context is a CPU one, and so are the columns. */
#pragma once

#include "kernels/randoms/footprint.h"
#include "kernels/randoms/redshifts.h"

XC_BEGIN_DECLS

typedef struct {
  uint64_t seed;
  uint64_t first;
  size_t count;
  double *columns[3]; /* each starts with the row @first */
} XcRandomRows;

/* The columns are x, y and z, each from 0 up to its side. */
bool xc_randoms_in_box (
    XcContext *context, const double sides[3], const XcRandomRows *rows);

typedef struct XcSurvey XcSurvey;

/* The density is the product of @footprint and @redshifts, which must outlast
 * the result. Without @redshifts it is even over all that the footprint covers
 * at any redshift. It fails if that leaves no place for a point. */
XcSurvey *xc_survey_new (XcContext *context, const XcFootprint *footprint,
    const XcRedshifts *redshifts);
void xc_survey_free (XcSurvey *survey);

/* The columns are RA and dec in degrees, and the redshift if there is one. No
 * draw is rejected, so a tiny footprint is as fast as any. */
bool xc_randoms_in_survey (
    XcContext *context, const XcSurvey *survey, const XcRandomRows *rows);

XC_END_DECLS
