/* The correlation function of a periodic box from a density grid. Host only:
 * the context is a CPU one, and so are the columns.
 *
 * Each weight is spread over 27 cells as a triangular-shaped cloud (TSC), and
 * delta = density / mean - 1. A bin's xi is the mean of delta1 (x) delta2 (x +
 * d) over all cells x and all offsets d between cells whose length is in the
 * bin, as in CUTE_box.
 *
 * The first cell spans 0 to one cell's side. An offset that is on an edge, but
 * for rounding, is in the bin above. The offset 0 is in a bin that starts at 0.
 * Shot noise is not subtracted: in an auto count each cloud overlaps itself at
 * offsets of up to 2 cells on each axis, which raises xi below 3.5 cells.
 *
 * The pair count that gives this xi again with analytic randoms is
 *
 *     (1 + xi) * norm * (volume of the bin's shell) / (volume of the box)
 *
 * where norm is (W^2 - sum of w^2) / 2 for an auto count and W1 W2 for a cross
 * count, and W is the sum of w. */
#pragma once

#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

#define XC_DENSITY_MAX_CELLS 4096

typedef struct {
  double box[3]; /* all positive; positions are wrapped */
  /* Along the longest side. The other sides get the number, at least 1, that
   * makes the cells nearest to cubes. */
  size_t n_cells;
  XcBinning binning; /* of r, up to half the shortest side */
} XcDensitySpec;

/* Correlates @first with @second, or with itself if that is NULL, and fills the
 * arrays @xi and @n_offsets, which have an item for each bin. A bin with no
 * offset has NaN. Regions are ignored. It takes 8 bytes a cell for each
 * catalogue, and 24 a point. It fails, in words meant for the user, for a
 * catalogue whose weights sum to 0. */
bool xc_density_correlate (XcContext *context, const XcDensitySpec *spec,
    const XcPoints *first, const XcPoints *second, double *xi,
    uint64_t *n_offsets);

XC_END_DECLS
