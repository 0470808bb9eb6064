/* A density grid, laid out for FFTs in place. */
#pragma once

#include "kernels/density/density.h"
#include "kernels/runtime/span.h"

/* Planes are padded to whole blocks of this many complex numbers, which also
 * gives them all the alignment that FFTW planned for. */
#define XC_GRID_BLOCK 16

/* Cell (x, y, z) is the double at x * plane_size + y * row_size + z. */
typedef struct {
  double box[3];
  size_t n_cells[3];
  size_t row_size;
  size_t plane_size;
} XcGrid;

/* Overwrites @cells with the clouds of @points, scaled so that they sum to 1.
 */
bool xc_grid_assign (XcContext *context, XcSpan span, const XcGrid *grid,
    const XcPoints *points, double *cells);
/* Replaces the first @n_planes planes of @first, and the last @n_planes - 1,
 * with the mean of delta1 (x) delta2 (x + offset). @second is used up, and may
 * be @first. */
bool xc_grid_correlate (XcContext *context, XcSpan span, const XcGrid *grid,
    double *first, double *second, size_t n_planes);
