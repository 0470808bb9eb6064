/* The HEALPix pixels that an image can reach, each cut into cells that are
 * small enough to lie on only a few of the image's pixels. */
#pragma once

#include "kernels/healpix/healpix.h"
#include "kernels/runtime/error.h"

XC_BEGIN_DECLS

/* Angles are in radians. */
typedef struct {
  XcHealpix grid; /* its nside is a power of 2 */
  size_t size;    /* of the image's side */
  double pixel;
  double ra;
  double dec;
  /* The coverage holds the image under any slant and offset up to these. */
  double max_slant;
  double max_offset;
} XcRegridField;

/* A square on a face; see kernels/healpix/faces.h. */
typedef struct {
  double x;
  double y;
  float side;
  int32_t face;
} XcRegridCell;

typedef struct {
  double axes[3][3]; /* the directions of l, m and n */
  size_t n_pixels;
  size_t n_cells;
  int64_t *numbers;      /* rising */
  uint32_t *first_cells; /* of each pixel, and then n_cells */
  XcRegridCell *cells;
  unsigned max_overlaps; /* of one cell */
} XcCoverage;

/* Free @coverage even if this fails. */
bool xc_coverage_find (
    XcCoverage *coverage, const XcRegridField *field, XcError *error);
void xc_coverage_free (XcCoverage *coverage);

XC_END_DECLS
