/* Boxes around points, and which of them can hold a pair that counts.
 *
 * These repeat the operations of separation.h on the boxes' faces. Rounding
 * never reverses an order, so they need no margin. */
#pragma once

#include "kernels/paircount/separation.h"

typedef struct {
  double low[3];
  double high[3];
} XcBounds;

XC_INLINE XcBounds
xc_bounds_empty (void)
{
  const XcBounds bounds = { { INFINITY, INFINITY, INFINITY },
    { -INFINITY, -INFINITY, -INFINITY } };

  return bounds;
}

XC_LOOP_INLINE XcBounds
xc_bounds_of_point (double x, double y, double z)
{
  const XcBounds bounds = { { x, y, z }, { x, y, z } };

  return bounds;
}

/* NaNs in @other change nothing. */
XC_INLINE void
xc_bounds_include (XcBounds *bounds, const XcBounds *other)
{
  for (int axis = 0; axis < 3; axis++) {
    bounds->low[axis] = XC_MIN (other->low[axis], bounds->low[axis]);
    bounds->high[axis] = XC_MAX (other->high[axis], bounds->high[axis]);
  }
}

/* The largest difference on an axis, without wrapping. */
XC_LOOP_INLINE double
xc_bounds_span (const XcBounds *a, const XcBounds *b, int axis)
{
  const double forward = b->high[axis] - a->low[axis];
  const double backward = a->high[axis] - b->low[axis];

  return XC_MAX (forward, backward);
}

/* The least difference on an axis. */
XC_LOOP_INLINE double
xc_bounds_gap (const XcPairGeometry *geometry, bool may_wrap, const XcBounds *a,
    const XcBounds *b, int axis)
{
  const double forward = b->low[axis] - a->high[axis];
  const double backward = a->low[axis] - b->high[axis];
  const double overlap_or_gap = XC_MAX (forward, backward);
  const double direct = overlap_or_gap < 0 ? 0 : overlap_or_gap;

  if (!may_wrap)
    return direct;

  const double around = geometry->period[axis] - xc_bounds_span (a, b, axis);
  return around < direct ? around : direct;
}

/* False for a point of NaNs. The arguments are as for xc_separation(). */
XC_LOOP_INLINE bool
xc_bounds_are_near (const XcPairGeometry *geometry, XcPairFormula formula,
    bool may_wrap, const XcBounds *a, const XcBounds *b)
{
  const double x = xc_bounds_gap (geometry, may_wrap, a, b, 0);
  const double y = xc_bounds_gap (geometry, may_wrap, a, b, 1);
  const double z = xc_bounds_gap (geometry, may_wrap, a, b, 2);

  if (formula != XC_FORMULA_RP_PI_AXIS)
    return xc_length_squared (x, y, z) < geometry->reach;

  const double along = xc_along_axis (geometry->axis, x, y, z);
  return (xc_across_axis_squared (geometry->axis, x, y, z) < geometry->reach) &
      (along * along < geometry->reach_along);
}

/* Neither too far apart, nor so close that every pair is below the bins. */
XC_LOOP_INLINE bool
xc_bounds_may_pair (const XcPairGeometry *geometry, XcPairFormula formula,
    const XcBounds *a, const XcBounds *b)
{
  return xc_bounds_are_near (geometry, formula, geometry->is_periodic, a, b) &&
      xc_length_squared (xc_bounds_span (a, b, 0), xc_bounds_span (a, b, 1),
          xc_bounds_span (a, b, 2)) >= geometry->least;
}

XC_LOOP_INLINE bool
xc_bounds_may_wrap (
    const XcPairGeometry *geometry, const XcBounds *a, const XcBounds *b)
{
  return geometry->is_periodic &&
      (2 * xc_bounds_span (a, b, 0) > geometry->period[0] ||
          2 * xc_bounds_span (a, b, 1) > geometry->period[1] ||
          2 * xc_bounds_span (a, b, 2) > geometry->period[2]);
}
