/* The sine and cosine of degrees, with the same bits on both back ends. */
#pragma once

#include "kernels/runtime/bits.h"

/* Of the angle @x + @tail, which is at most about pi / 4; Taylor's series. */
XC_INLINE void
xc_sincos_small (double x, double tail, double *sine, double *cosine)
{
  const double xx = x * x;
  const double half = xx / 2;
  const double leading = 1 - half;
  double odd = 1.0 / 355687428096000;
  double even = 1.0 / 20922789888000;

  odd = odd * xx - 1.0 / 1307674368000;
  odd = odd * xx + 1.0 / 6227020800;
  odd = odd * xx - 1.0 / 39916800;
  odd = odd * xx + 1.0 / 362880;
  odd = odd * xx - 1.0 / 5040;
  odd = odd * xx + 1.0 / 120;
  odd = odd * xx - 1.0 / 6;
  *sine = x + (x * xx * odd + tail * leading);

  even = even * xx - 1.0 / 87178291200;
  even = even * xx + 1.0 / 479001600;
  even = even * xx - 1.0 / 3628800;
  even = even * xx + 1.0 / 40320;
  even = even * xx - 1.0 / 720;
  even = even * xx + 1.0 / 24;
  /* The first term is what rounding took from `leading`. */
  *cosine = leading + (((1 - leading) - half) + (xx * xx * even - x * tail));
}

/* For any finite angle. Both are within 1 ulp, and exact at multiples of 90. */
XC_INLINE void
xc_sincos_degrees (double degrees, double *sine, double *cosine)
{
  /* pi / 180 in two parts. The first has 25 bits, so its product with a float
   * is exact. */
  const double degree_head = 0x1.1df46ap-6;
  const double degree_tail = 0x1.294e9c8ae0ec6p-33;
  /* Neither step of the reduction rounds. */
  const double turn = fabs (degrees) <= 360 ? degrees : fmod (degrees, 360.0);
  const double quarters = rint (turn * (1.0 / 90));
  const double rest = turn - 90 * quarters;
  const double rest_head = (float) rest;
  const double head = rest_head * degree_head;
  const double tail = (rest - rest_head) * degree_head + rest * degree_tail;
  const double radians = head + tail;
  const int quadrant = ((int) quarters + 4) % 4;
  double sin_rest, cos_rest;

  xc_sincos_small (radians, (head - radians) + tail, &sin_rest, &cos_rest);
  *sine = (quadrant % 2 == 1 ? cos_rest : sin_rest) * (quadrant < 2 ? 1 : -1);
  *cosine = (quadrant % 2 == 1 ? sin_rest : cos_rest) *
      (quadrant == 0 || quadrant == 3 ? 1 : -1);
}
