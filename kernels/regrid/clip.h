/* What a polygon has of one square of the unit grid. By Green's theorem each
 * edge adds the part of the square that lies to its left. */
#pragma once

#include <math.h>

#include "kernels/runtime/macros.h"

#define XC_MAX_VERTICES 48

typedef struct {
  int count;
  double x[XC_MAX_VERTICES];
  double y[XC_MAX_VERTICES];
} XcPolygon;

/* The integrals of 1, x and y, from the square's lowest corner. They are
 * negative for a clockwise polygon. */
typedef struct {
  double area;
  double x;
  double y;
} XcMoments;

XC_INLINE double
xc_clamp_to_unit (double value)
{
  return value < 0 ? 0 : value > 1 ? 1 : value;
}

XC_INLINE void
xc_moments_add_edge (
    XcMoments *moments, double x0, double y0, double x1, double y1)
{
  const double from_y = xc_clamp_to_unit (y0), to_y = xc_clamp_to_unit (y1);
  const double rise = to_y - from_y;

  if (rise == 0 || (x0 <= 0 && x1 <= 0))
    return;

  /* The edge within the square's row, from its left end to its right. */
  const double slope = (x1 - x0) / (y1 - y0);
  const double from_x = x0 + (from_y - y0) * slope;
  const double to_x = x0 + (to_y - y0) * slope;
  const bool is_rightward = from_x <= to_x;
  const double left_x = is_rightward ? from_x : to_x;
  const double right_x = is_rightward ? to_x : from_x;
  const double left_y = is_rightward ? from_y : to_y;
  const double right_y = is_rightward ? to_y : from_y;
  /* How far along that it enters the square, and leaves it. */
  const double per_x = 1 / XC_MAX (right_x - left_x, 1e-100);
  const double enters = xc_clamp_to_unit (-left_x * per_x);
  const double leaves = xc_clamp_to_unit ((1 - left_x) * per_x);
  const double xa = xc_clamp_to_unit (left_x), xb = xc_clamp_to_unit (right_x);
  const double ya = left_y + enters * (right_y - left_y);
  const double yb = left_y + leaves * (right_y - left_y);
  const double within = rise * (leaves - enters) * (1.0 / 6);
  const double beyond = rise * (1 - leaves) / 2;

  moments->area += 3 * within * (xa + xb) + 2 * beyond;
  moments->x += within * (xa * xa + xa * xb + xb * xb) + beyond;
  moments->y += within * (xa * (2 * ya + yb) + xb * (ya + 2 * yb)) +
      beyond * (yb + right_y);
}

XC_INLINE XcMoments
xc_polygon_clip (const XcPolygon *polygon, double column, double row)
{
  XcMoments moments = { 0, 0, 0 };

  for (int i = 0; i < polygon->count; i++) {
    const int next = i + 1 < polygon->count ? i + 1 : 0;

    xc_moments_add_edge (&moments, polygon->x[i] - column, polygon->y[i] - row,
        polygon->x[next] - column, polygon->y[next] - row);
  }
  return moments;
}
