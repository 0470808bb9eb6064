/* The overlaps of each cell with an image's pixels. They are found in the plane
 * of the image, where poles and the seams of HEALPix are nothing special. */
#pragma once

#include "kernels/healpix/faces.h"
#include "kernels/regrid/clip.h"
#include "kernels/regrid/coverage.h"
#include "kernels/regrid/warp.h"

/* Only a wild slant or offset makes a cell wider than this many pixels. */
#define XC_MAX_CELL_EXTENT 64

typedef struct __attribute__ ((aligned (8))) {
  uint32_t pixel; /* of the image */
  float share;    /* of the HEALPix pixel's solid angle */
} XcOverlap;

typedef struct {
  XcWarp warp;
  double nside;
  double pixel;
  int size;
  size_t n_cells;
  unsigned max_overlaps;
  const XcRegridCell *cells;
  uint32_t *counts;
  XcOverlap *overlaps; /* [max_overlaps][cell] */
} XcOverlaps;

/* Edges bend sharply near a pole. The number depends only on the edge's middle,
 * @x and @y, so that the cells on its two sides fit together. */
XC_INLINE int
xc_overlaps_n_segments (XcRegridCell cell, double x, double y)
{
  const int row = cell.face / 4;
  const double from_pole = row == 1 ? 2 : 2 - fabs (x + y - row);

  return from_pole < 3 * cell.side ? XC_MAX_VERTICES / 4
      : from_pole < 16 * cell.side ? 6
                                   : 2;
}

/* Gives the cell's outline, in which pixel (y, x) is the unit square at x, y.
 * Returns the fraction that is above the horizon. */
XC_INLINE double
xc_overlaps_outline (
    const XcOverlaps *work, XcRegridCell cell, XcPolygon *outline)
{
  const int centre = work->size / 2;
  const double per_radian = 1 / work->pixel;
  double x = cell.x, y = cell.y, above = 0, total = 0;
  int count = 0;

  /* Clockwise, because the image has east on its left. */
  for (int edge = 0; edge < 4; edge++) {
    const double step = edge < 2 ? cell.side : -cell.side;
    const double dx = edge % 2 == 1 ? step : 0, dy = step - dx;
    const int n_segments =
        xc_overlaps_n_segments (cell, x + dx / 2, y + dy / 2);

    for (int i = 0; i < n_segments; i++, count++) {
      const double along = (double) i / n_segments;
      double direction[3], place[2];

      xc_healpix_direction (
          cell.face, x + along * dx, y + along * dy, direction);

      const double height = xc_warp_project (&work->warp, direction, place);
      outline->x[count] = centre + 0.5 - place[0] * per_radian;
      outline->y[count] = centre + 0.5 + place[1] * per_radian;
      above += fmax (height, 0.0);
      total += fabs (height);
    }
    x += dx;
    y += dy;
  }
  outline->count = count;

  /* A triangle has the area of a parabola's arch if it is 4/3 as high. */
  for (int i = 1; i < count; i += 2) {
    const int next = i + 1 < count ? i + 1 : 0;

    outline->x[i] +=
        (2 * outline->x[i] - outline->x[i - 1] - outline->x[next]) * (1.0 / 6);
    outline->y[i] +=
        (2 * outline->y[i] - outline->y[i - 1] - outline->y[next]) * (1.0 / 6);
  }
  return above / total;
}

/* The first and last pixel along one axis; false if they miss the image. */
XC_INLINE bool
xc_overlaps_range (
    const double *places, int count, int size, int *first, int *last)
{
  double low = places[0], high = places[0];

  for (int i = 1; i < count; i++) {
    low = XC_MIN (low, places[i]);
    high = XC_MAX (high, places[i]);
  }
  if (!(high > 0 && low < size && high - low < XC_MAX_CELL_EXTENT))
    return false;
  *first = (int) floor (low);
  *last = (int) floor (high);
  return true;
}

/* Of the outline's part in one pixel, on any scale. The height is taken at that
 * part's centroid. */
XC_INLINE double
xc_overlaps_solid_angle (const XcOverlaps *work, const XcPolygon *outline,
    double cell_side, int column, int row)
{
  const XcMoments part = xc_polygon_clip (outline, column, row);
  const int centre = work->size / 2;
  const double cell_area = cell_side * cell_side;

  /* Less than this is what rounding leaves of edges that cancel. */
  if (part.area * work->pixel * work->pixel <= 1e-10 * cell_area)
    return 0;

  const double per_area = 1 / part.area;
  const double l = (centre + 0.5 - column - part.x * per_area) * work->pixel;
  const double m = (row + part.y * per_area - centre - 0.5) * work->pixel;
  const double squared = xc_warp_height_squared (work->warp.state->slant, l, m);
  return part.area / sqrt (fmax (squared, cell_area / 16));
}

XC_INLINE void
xc_overlaps_find_item (const XcOverlaps *work, size_t item)
{
  if (!work->warp.state->is_stale)
    return;

  const XcRegridCell cell = work->cells[item];
  XcOverlap *overlaps = work->overlaps + item;
  XcPolygon outline;
  const double visible = xc_overlaps_outline (work, cell, &outline);
  const int size = work->size;
  int left, right, bottom, top;
  uint32_t count = 0;
  double total = 0;

  work->counts[item] = 0;
  if (!(visible > 0) ||
      !xc_overlaps_range (outline.x, outline.count, size, &left, &right) ||
      !xc_overlaps_range (outline.y, outline.count, size, &bottom, &top))
    return;
  for (int row = bottom; row <= top; row++) {
    for (int column = left; column <= right; column++) {
      const double part =
          xc_overlaps_solid_angle (work, &outline, cell.side, column, row);

      total += part;
      if (part > 0 && row >= 0 && row < size && column >= 0 && column < size &&
          count < work->max_overlaps) {
        const XcOverlap overlap = { (uint32_t) (row * size + column),
          (float) part };

        overlaps[count++ * work->n_cells] = overlap;
      }
    }
  }

  /* The whole cell's solid angle is known exactly. */
  const double side = cell.side * work->nside;
  for (uint32_t i = 0; i < count; i++)
    overlaps[i * work->n_cells].share *=
        (float) (visible * side * side / total);
  work->counts[item] = count;
}

XC_DEFINE_EACH (xc_overlaps_find, XcOverlaps)
