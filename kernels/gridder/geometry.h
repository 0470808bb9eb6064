/* What the gridder and the imager agree on.
 *
 * A grid is the half spectrum [u][v] of a real image, padded to `length`. An
 * image has one layer of grids, a grid for each of its planes. With w-stacking
 * it has two for each plane of w: the real and the imaginary part of its image.
 */
#pragma once

#include "kernels/gridder/window.h"

#define XC_GRID_MAX_PRODUCTS 4
#define XC_GRID_MAX_PLANES (XC_GRID_MAX_PRODUCTS + 1)
/* The length is a multiple of this, and at least the second. */
#define XC_GRID_TILE 16
#define XC_GRID_LEAST_LENGTH 96

typedef struct {
  int32_t size;
  double pixel; /* radians */
  int32_t length;
  XcWindow window;
  int32_t n_planes;
  bool has_psf; /* as the last plane */
  int32_t n_w;  /* 0 without w-stacking */
} XcGridGeometry;

XC_INLINE size_t
xc_grid_cells (const XcGridGeometry *grid)
{
  return (size_t) (grid->length / 2 + 1) * (size_t) grid->length;
}

XC_INLINE int32_t
xc_grid_layers (const XcGridGeometry *grid)
{
  return grid->n_w > 0 ? 2 * grid->n_w : 1;
}

/* 1 - n for l^2 + m^2 = @squared; NaN beyond the sky. */
XC_INLINE double
xc_sky_depth (double squared)
{
  return squared / (1 + sqrt (1 - squared));
}

/* Half the depth of the image's corner. Stacking counts depths from there,
 * which halves the number of planes. */
XC_INLINE double
xc_grid_middle_depth (const XcGridGeometry *grid)
{
  const double edge = 0.5 * grid->size * grid->pixel;

  return 0.5 * xc_sky_depth (fmin (2 * edge * edge, 1.0));
}

/* In wavelengths. Plane i is at w = (i - support / 2) steps. */
XC_INLINE double
xc_grid_w_step (const XcGridGeometry *grid)
{
  return 0.5 * grid->size / grid->length / xc_grid_middle_depth (grid);
}
