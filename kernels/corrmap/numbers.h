/* Reading and writing one part of a number in any float format. */
#pragma once

#include "kernels/runtime/format.h"
#include "kernels/runtime/half.h"

XC_LOOP_INLINE double
xc_load_real (XcFormat part, const void *data, size_t index)
{
  if (part == XC_FORMAT_F32)
    return ((const float *) data)[index];
  if (part == XC_FORMAT_F64)
    return ((const double *) data)[index];
  return part == XC_FORMAT_F16
      ? xc_f16_to_float (((const uint16_t *) data)[index])
      : xc_bf16_to_float (((const uint16_t *) data)[index]);
}

/* Processors disagree on the bits of a NaN, so each becomes the same one. */
XC_LOOP_INLINE void
xc_store_float (XcFormat part, void *data, size_t index, float value)
{
  if (part == XC_FORMAT_F32)
    ((uint32_t *) data)[index] =
        isnan (value) ? 0x7fc00000U : xc_float_bits (value);
  else
    ((uint16_t *) data)[index] = part == XC_FORMAT_F16
        ? xc_f16_from_float (value)
        : xc_bf16_from_float (value);
}

XC_LOOP_INLINE void
xc_store_real (XcFormat part, void *data, size_t index, double value)
{
  if (part == XC_FORMAT_F64)
    ((uint64_t *) data)[index] =
        isnan (value) ? UINT64_C (0x7ff8000000000000) : xc_double_bits (value);
  else
    xc_store_float (part, data, index, (float) value);
}
