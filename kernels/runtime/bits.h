/* The bits of floating-point numbers. */
#pragma once

#include <math.h>
#include <string.h>

#include "kernels/runtime/macros.h"

/* A formula that is always inlined, so that a loop around it is vectorised. */
#define XC_LOOP_INLINE XC_INLINE __attribute__ ((always_inline))

#define XC_FLOAT_SIGN 0x80000000U
#define XC_FLOAT_INFINITY 0x7f800000U

XC_LOOP_INLINE uint32_t
xc_float_bits (float value)
{
  uint32_t bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

XC_LOOP_INLINE float
xc_float_from_bits (uint32_t bits)
{
  float value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

XC_LOOP_INLINE uint64_t
xc_double_bits (double value)
{
  uint64_t bits;

  memcpy (&bits, &value, sizeof bits);
  return bits;
}

XC_LOOP_INLINE double
xc_double_from_bits (uint64_t bits)
{
  double value;

  memcpy (&value, &bits, sizeof value);
  return value;
}

/* A choice that no compiler turns into a branch. */
XC_LOOP_INLINE uint32_t
xc_select_bits (bool condition, uint32_t if_true, uint32_t if_false)
{
  const uint32_t mask = 0U - (uint32_t) condition;

  return (if_true & mask) | (if_false & ~mask);
}

XC_LOOP_INLINE uint64_t
xc_select_bits64 (bool condition, uint64_t if_true, uint64_t if_false)
{
  return if_false ^ ((if_true ^ if_false) & (0U - (uint64_t) condition));
}
