/* f16 and bf16, held as their bits. Narrowing rounds to nearest even, overflows
 * to infinity, and makes every NaN the positive quiet one, so both back ends
 * give the same bits. Widening is exact. */
#pragma once

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

#include "kernels/runtime/bits.h"

XC_LOOP_INLINE float
xc_f16_to_float (uint16_t half)
{
#ifdef __CUDA_ARCH__
  return __half2float (__ushort_as_half (half));
#else
  const uint32_t magnitude = half & 0x7fffU;
  const uint32_t normal = (magnitude << 13) + ((127U - 15U) << 23);
  const uint32_t subnormal =
      xc_float_bits ((float) (int32_t) magnitude * 0x1p-24F);
  const uint32_t finite = xc_select_bits (magnitude < 0x400, subnormal, normal);

  return xc_float_from_bits (((half & 0x8000U) << 16) | finite |
      xc_select_bits (magnitude >= 0x7c00, XC_FLOAT_INFINITY, 0));
#endif
}

XC_LOOP_INLINE uint16_t
xc_f16_from_float (float value)
{
#ifdef __CUDA_ARCH__
  const uint32_t half = __half_as_ushort (__float2half_rn (value));
#else
  const uint32_t bits = xc_float_bits (value);
  const uint32_t magnitude = bits & ~XC_FLOAT_SIGN;
  /* Floats next to 1/2 lie as far apart as subnormal halves. */
  const uint32_t subnormal =
      xc_float_bits (xc_float_from_bits (magnitude) + 0.5F) -
      xc_float_bits (0.5F);
  const uint32_t normal =
      (magnitude - ((127U - 15U) << 23) + 0xfff + ((bits >> 13) & 1)) >> 13;
  const uint32_t half = ((bits & XC_FLOAT_SIGN) >> 16) |
      xc_select_bits (magnitude < xc_float_bits (0x1p-14F), subnormal,
          XC_MIN (normal, 0x7c00U));
#endif

  return (uint16_t) xc_select_bits (isnan (value), 0x7e00, half);
}

XC_LOOP_INLINE float
xc_bf16_to_float (uint16_t half)
{
  return xc_float_from_bits ((uint32_t) half << 16);
}

XC_LOOP_INLINE uint16_t
xc_bf16_from_float (float value)
{
  const uint32_t bits = xc_float_bits (value);

  return (uint16_t) xc_select_bits (
      isnan (value), 0x7fc0, (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

/* Cuts @value short and sets the last bit if anything was lost. Rounding the
 * result to 22 bits or fewer equals rounding @value itself, so this is the way
 * from a double to a half. */
XC_LOOP_INLINE float
xc_float_rounded_to_odd (double value)
{
  const float nearest = (float) value;
  const uint32_t went_up = fabs ((double) nearest) > fabs (value);
  const uint32_t is_inexact = (double) nearest != value;

  return xc_float_from_bits ((xc_float_bits (nearest) - went_up) | is_inexact);
}
