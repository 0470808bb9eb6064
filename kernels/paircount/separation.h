/* The float64 formulas that define a pair's bin. Each gives the same bits when
 * the two points change places. */
#pragma once

#include "kernels/runtime/bits.h"

/* The modes, by what they compute. An angle is the distance of unit vectors. */
typedef enum {
  XC_FORMULA_DISTANCE,       /* s^2 */
  XC_FORMULA_REDSHIFTS,      /* s^2, |z1 - z2|, (z1 + z2) / 2 */
  XC_FORMULA_RP_PI_AXIS,     /* rp^2, pi^2 */
  XC_FORMULA_RP_PI_MIDPOINT, /* rp^2, pi^2 */
  XC_FORMULA_S_MU_AXIS,      /* s^2, and the two parts of mu */
  XC_FORMULA_S_MU_MIDPOINT,  /* s^2, and the two parts of mu */
} XcPairFormula;

typedef struct {
  XcPairFormula formula;
  int axis; /* the line of sight of the formulas that have a fixed one */
  bool is_periodic;
  double period[3]; /* infinite on an open axis */
  /* No pair counts whose s^2 is under the first, or is the second or more. For
   * RP_PI_AXIS the second bounds rp^2 instead, and the third pi^2. */
  double least;
  double reach;
  double reach_along;
} XcPairGeometry;

typedef struct {
  double x, y, z;
  double redshift;
} XcPairPoint;

typedef struct {
  double first, second, third;
} XcSeparation;

XC_LOOP_INLINE bool
xc_formula_has_mu (XcPairFormula formula)
{
  return formula == XC_FORMULA_S_MU_AXIS || formula == XC_FORMULA_S_MU_MIDPOINT;
}

XC_LOOP_INLINE bool
xc_formula_has_midpoint (XcPairFormula formula)
{
  return formula == XC_FORMULA_RP_PI_MIDPOINT ||
      formula == XC_FORMULA_S_MU_MIDPOINT;
}

XC_LOOP_INLINE double
xc_length_squared (double x, double y, double z)
{
  return x * x + y * y + z * z;
}

XC_LOOP_INLINE double
xc_along_axis (int axis, double x, double y, double z)
{
  return axis == 2 ? z : axis == 1 ? y : x;
}

XC_LOOP_INLINE double
xc_across_axis_squared (int axis, double x, double y, double z)
{
  const double first = axis == 0 ? z : x;
  const double second = axis == 1 ? z : y;

  return first * first + second * second;
}

XC_INLINE double
xc_wrap_position (double position, double period)
{
  if (isinf (period) || (position >= 0 && position < period))
    return position;

  const double rest = fmod (position, period);
  const double wrapped = rest < 0 ? rest + period : rest;
  return wrapped < period ? wrapped : 0;
}

XC_LOOP_INLINE double
xc_nearest_image (double difference, double period)
{
  const double direct = fabs (difference);
  const double around = period - direct;

  return around < direct ? around : direct;
}

/* @formula repeats the geometry's, so that it can be a constant. Without
 * @may_wrap the points must be within half a period of each other. */
XC_LOOP_INLINE XcSeparation
xc_separation (const XcPairGeometry *geometry, XcPairFormula formula,
    bool may_wrap, XcPairPoint a, XcPairPoint b)
{
  double dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z;

  if (may_wrap && !xc_formula_has_midpoint (formula)) {
    dx = xc_nearest_image (dx, geometry->period[0]);
    dy = xc_nearest_image (dy, geometry->period[1]);
    dz = xc_nearest_image (dz, geometry->period[2]);
  }

  const double along = xc_along_axis (geometry->axis, dx, dy, dz);
  const double lx = a.x + b.x, ly = a.y + b.y, lz = a.z + b.z;
  const double dot = dx * lx + dy * ly + dz * lz;
  const double sight_squared = xc_length_squared (lx, ly, lz);
  XcSeparation result = { xc_length_squared (dx, dy, dz), 0, 0 };

  if (formula == XC_FORMULA_REDSHIFTS) {
    result.second = fabs (b.redshift - a.redshift);
    result.third = 0.5 * (a.redshift + b.redshift);
  } else if (formula == XC_FORMULA_RP_PI_AXIS) {
    result.first = xc_across_axis_squared (geometry->axis, dx, dy, dz);
    result.second = along * along;
  } else if (formula == XC_FORMULA_RP_PI_MIDPOINT) {
    /* A midpoint at the observer gives no direction, so pi is 0. */
    result.second = dot * dot / (sight_squared == 0 ? 1 : sight_squared);
    result.first -= result.second;
    result.first = result.first < 0 ? 0 : result.first;
  } else if (formula == XC_FORMULA_S_MU_AXIS) {
    result.second = fabs (along);
    result.third = 1;
  } else if (formula == XC_FORMULA_S_MU_MIDPOINT) {
    result.second = fabs (dot);
    result.third = sight_squared;
  }
  return result;
}

XC_INLINE double
xc_separation_mu (XcSeparation separation)
{
  if (separation.first == 0 || separation.third == 0)
    return 0;
  return separation.second / sqrt (separation.third) / sqrt (separation.first);
}
