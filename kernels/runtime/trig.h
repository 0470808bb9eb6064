/* Trigonometry without branches, with the same bits on both back ends. */
#pragma once

#include "kernels/runtime/bits.h"

/* To the nearest whole number, ties to even. From 2^23 on floats are whole, so
 * adding that much rounds. */
XC_LOOP_INLINE float
xc_round_float (float value)
{
  const uint32_t bits = xc_float_bits (value);
  const uint32_t whole = xc_float_bits (0x1p23F);
  const float shift = xc_float_from_bits ((bits & XC_FLOAT_SIGN) |
      xc_select_bits ((bits & ~XC_FLOAT_SIGN) < whole, whole, 0));

  return (value + shift) - shift;
}

/* Of 2 pi @turns, which is any finite number. Both are within 1.2e-7, and exact
 * at quarter turns. */
XC_LOOP_INLINE void
xc_sincos_turns (float turns, float *sine, float *cosine)
{
  const float quarters = 4.0F * (turns - xc_round_float (turns));
  /* The sum's lowest bits are the nearest whole number of quarters. */
  const float shifted = quarters + 0x1.8p23F;
  const uint32_t quadrant = xc_float_bits (shifted);
  const float x = quarters - (shifted - 0x1.8p23F);
  const float xx = x * x;
  /* The Taylor series of sin (x pi/2) and cos (x pi/2), for |x| <= 1/2. */
  const float sin_tail =
      0.0796926262F + xx * (-0.00468175414F + xx * 0.000160441185F);
  const float cos_tail =
      -0.0208634808F + xx * (0.000919260275F + xx * -0.0000252020424F);
  const uint32_t sin_x =
      xc_float_bits (x * (1.57079633F + xx * (-0.645964098F + xx * sin_tail)));
  const uint32_t cos_x = xc_float_bits (
      1.0F + xx * (-1.23370055F + xx * (0.253669508F + xx * cos_tail)));
  const bool odd = (quadrant & 1) != 0;

  *sine = xc_float_from_bits (
      xc_select_bits (odd, cos_x, sin_x) ^ ((quadrant & 2) << 30));
  *cosine = xc_float_from_bits (
      xc_select_bits (odd, sin_x, cos_x) ^ (((quadrant + 1) & 2) << 30));
}

/* The same for up to 2^51 turns, whose whole ones are dropped in double. */
XC_LOOP_INLINE void
xc_sincos_many_turns (double turns, float *sine, float *cosine)
{
  xc_sincos_turns (
      (float) (turns - ((turns + 0x1.8p52) - 0x1.8p52)), sine, cosine);
}
