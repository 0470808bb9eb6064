/* The formulas of XC_CONVERT_AS_NUMBERS, which sees both parts of a number at
 * once. They use only operations that IEEE 754 rounds correctly, so both back
 * ends give the same bits. */
#pragma once

#include "kernels/convert/convert.h"
#include "kernels/runtime/bits.h"

typedef struct {
  double real;
  double imag;
} XcNumber;

XC_LOOP_INLINE double
xc_select_double (bool condition, double if_true, double if_false)
{
  return xc_double_from_bits (xc_select_bits64 (
      condition, xc_double_bits (if_true), xc_double_bits (if_false)));
}

/* The analyser cannot see that decoding has filled the values.
 * NOLINTBEGIN(clang-analyzer-core.*) */
XC_LOOP_INLINE double
xc_number_abs (XcNumber z)
{
  /* A power of 2 keeps the squares in range, and rounds nothing. */
  const double size = fabs (z.real) + fabs (z.imag);
  const bool is_huge = size > 0x1p500;
  const bool is_tiny = size < 0x1p-500;
  const double scale = xc_select_double (
      is_huge, 0x1p-600, xc_select_double (is_tiny, 0x1p600, 1));
  const double unscale = xc_select_double (
      is_huge, 0x1p600, xc_select_double (is_tiny, 0x1p-600, 1));
  const double x = z.real * scale;
  const double y = z.imag * scale;

  return sqrt (x * x + y * y) * unscale;
}

/* For |x| <= tan (pi/8). The polynomial in x^2 equals (atan x - x) / x^3 at the
 * 11 Chebyshev nodes of that range. */
XC_LOOP_INLINE double
xc_small_atan (double x)
{
  const double terms[] = { -0.019174543572021332, 0.03922974453661223,
    -0.05085383488842831, 0.058581362519061465, -0.06664509989818045,
    0.07692183087342026, -0.0909090457366906, 0.11111111015146714,
    -0.1428571428466518, 0.19999999999995513, -0.3333333333333333 };
  const double xx = x * x;
  double sum = terms[0];

#ifdef __CUDA_ARCH__
#pragma unroll
#endif
  for (int i = 1; i < 11; i++)
    sum = sum * xx + terms[i];
  return x + x * (xx * sum);
}

/* As atan2(), for signed zeros and infinities too. */
XC_LOOP_INLINE double
xc_number_arg (XcNumber z)
{
  const double x = fabs (z.real);
  const double y = fabs (z.imag);
  const bool is_steep = y > x;
  const double quotient =
      xc_select_double (is_steep, x, y) / xc_select_double (is_steep, y, x);
  const double slope =
      xc_select_double (x == y, xc_select_double (x == 0, 0, 1), quotient);
  const bool is_far = slope > M_SQRT2 - 1;
  double angle = xc_select_double (is_far, M_PI_4, 0) +
      xc_small_atan (
          xc_select_double (is_far, (slope - 1) / (slope + 1), slope));

  angle = xc_select_double (is_steep, M_PI_2 - angle, angle);
  angle = xc_select_double (
      (int64_t) xc_double_bits (z.real) < 0, M_PI - angle, angle);
  return copysign (angle, z.imag);
}

XC_LOOP_INLINE XcNumber
xc_number_take (XcConvertTake take, XcNumber z)
{
  XcNumber result = { z.real, 0 };

  if (take == XC_TAKE_WHOLE)
    result.imag = z.imag;
  else if (take == XC_TAKE_ABS)
    result.real = xc_number_abs (z);
  else if (take == XC_TAKE_ARG)
    result.real = xc_number_arg (z);
  else if (take == XC_TAKE_IMAG)
    result.real = z.imag;
  else if (take == XC_TAKE_POWER)
    result.real = z.real * z.real + z.imag * z.imag;
  return result;
}

/* @z is the input, whose imaginary part is 0 if it is real. The result is yet
 * to be rounded to the output's format. */
XC_LOOP_INLINE XcNumber
xc_convert_number (const XcNumberPlan *plan, XcConvertTake take, XcNumber z)
{
  XcNumber result = xc_number_take (take, z);

  result.real *= plan->scale;
  result.imag =
      xc_select_double (plan->keeps_imaginary, result.imag * plan->scale, 0);

  /* A NaN has no other way into an integer, so it counts as no data too. */
  /* NOLINTBEGIN(misc-redundant-expression) */
  const bool is_missing = plan->marks_no_data &
      (((z.real == plan->old_no_data) & (z.imag == 0)) | (z.real != z.real) |
          (z.imag != z.imag) | (result.real != result.real));
  /* NOLINTEND(misc-redundant-expression) */
  const bool collides = (result.real >= plan->taken_from) &
      (result.real <= plan->taken_to) & (fabs (result.imag) <= 0.5);
  const double neighbour = xc_select_double (
      result.real < plan->new_no_data, plan->below, plan->above);

  result.real = xc_select_double (is_missing, plan->new_no_data,
      xc_select_double (collides, neighbour, result.real));
  result.imag = xc_select_double (is_missing, 0, result.imag);
  return result;
}
/* NOLINTEND(clang-analyzer-core.*) */
