/* Resamples snapshots onto HEALPix by the solid angles of their overlaps. The
 * arrays are those of sky-image.h and sky-map.h in plugin/content. */
#pragma once

#include "kernels/regrid/coverage.h"
#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

typedef struct {
  XcRegridField field;
  size_t n_products;
  size_t n_sources;
  /* Overlaps serve until the image has moved by this many radians. */
  double tolerance;
} XcRegridSetup;

/* Channels that share their overlaps. */
typedef struct {
  size_t n_channels;
  const float *data;
  const double *weight;
  const float *sensitivity; /* may be NULL */
  size_t sensitivity_step;  /* from one channel to the next */
  const double *slant;
  const double *ionosphere;
  double wavelength_squared;
} XcRegridImages;

typedef struct {
  float *data;
  float *weight;
  bool are_empty; /* they are overwritten, not added to */
} XcRegridMaps;

/* All zeros is empty. */
typedef struct {
  XcRegridSetup setup;
  double axes[3][3];
  size_t n_pixels;
  size_t n_cells;
  unsigned max_overlaps;
  XcScratch numbers; /* of the pixels, as int64_t */
  XcScratch first_cells;
  XcScratch cells;
  XcScratch counts;
  XcScratch overlaps;
  XcScratch warp; /* its state, then two lists of sources */
} XcRegrid;

bool xc_regrid_plan (
    XcContext *context, XcRegrid *plan, const XcRegridSetup *setup);
bool xc_regrid_add (XcContext *context, const XcRegrid *plan,
    const XcRegridImages *images, XcRegridMaps maps);
/* Widens @span, which starts as NaN, to hold @other. */
bool xc_regrid_join_spans (
    XcContext *context, double *span, const double *other);
/* The largest that any image had. It waits for the device. */
bool xc_regrid_get_extremes (
    XcContext *context, const XcRegrid *plan, double *slant, double *offset);
/* 1 - n at the image's corner: how far a unit of slant moves it. */
double xc_regrid_depth (const XcRegridField *field);
void xc_regrid_free (XcContext *context, XcRegrid *plan);

XC_END_DECLS
