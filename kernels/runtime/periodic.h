/* Positions on a periodic axis. */
#pragma once

#include <math.h>

#include "kernels/runtime/macros.h"

/* Into [0, period), unless @period is 0. */
XC_INLINE double
xc_wrap_position (double position, double period)
{
  if (period == 0 || (position >= 0 && position < period))
    return position;

  const double rest = fmod (position, period);
  const double wrapped = rest < 0 ? rest + period : rest;
  return wrapped < period ? wrapped : 0;
}
