/* Complex voltages as ci4, ci8, ci16 or cf32. */
#pragma once

#include "kernels/runtime/format.h"
#include "kernels/runtime/trig.h"

/* Clips alike on both sides, so that the mean stays 0. */
XC_LOOP_INLINE int32_t
xc_quantise (float value, float limit)
{
  const uint32_t bits = xc_float_bits (value);
  const uint32_t size = XC_MIN (bits & ~XC_FLOAT_SIGN, xc_float_bits (limit));

  return (int32_t) xc_round_float (
      xc_float_from_bits ((bits & XC_FLOAT_SIGN) | size));
}

/* Writes complex number @index of @voltages. */
XC_LOOP_INLINE void
xc_store_voltage (
    XcFormat format, void *voltages, size_t index, float real, float imaginary)
{
  if (format == XC_FORMAT_CI4) {
    ((uint8_t *) voltages)[index] =
        (uint8_t) ((xc_quantise (real, 7) & 15) << 4 |
            (xc_quantise (imaginary, 7) & 15));
  } else if (format == XC_FORMAT_CI8) {
    int8_t *parts = (int8_t *) voltages + 2 * index;

    parts[0] = (int8_t) xc_quantise (real, INT8_MAX);
    parts[1] = (int8_t) xc_quantise (imaginary, INT8_MAX);
  } else if (format == XC_FORMAT_CI16) {
    int16_t *parts = (int16_t *) voltages + 2 * index;

    parts[0] = (int16_t) xc_quantise (real, INT16_MAX);
    parts[1] = (int16_t) xc_quantise (imaginary, INT16_MAX);
  } else {
    float *parts = (float *) voltages + 2 * index;

    parts[0] = real;
    parts[1] = imaginary;
  }
}
