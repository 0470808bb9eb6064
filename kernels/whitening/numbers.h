/* Numbers of the formats that transforms take, as pairs of doubles. */
#pragma once

#include "kernels/convert/numbers.h"
#include "kernels/runtime/half.h"

XC_LOOP_INLINE XcNumber
xc_number_load (XcFormat format, const void *data, size_t index)
{
  const uint16_t *halves = (const uint16_t *) data;
  const float *floats = (const float *) data;
  const double *doubles = (const double *) data;
  XcNumber z = { 0, 0 };

  if (format == XC_FORMAT_F32) {
    z.real = floats[index];
  } else if (format == XC_FORMAT_CF32) {
    z.real = floats[2 * index];
    z.imag = floats[2 * index + 1];
  } else if (format == XC_FORMAT_F64) {
    z.real = doubles[index];
  } else if (format == XC_FORMAT_CF64) {
    z.real = doubles[2 * index];
    z.imag = doubles[2 * index + 1];
  } else if (format == XC_FORMAT_F16) {
    z.real = xc_f16_to_float (halves[index]);
  } else {
    z.real = xc_f16_to_float (halves[2 * index]);
    z.imag = xc_f16_to_float (halves[2 * index + 1]);
  }
  return z;
}

/* Stores @z times @scale. */
XC_LOOP_INLINE void
xc_number_store (
    XcFormat format, void *data, size_t index, XcNumber z, double scale)
{
  uint16_t *halves = (uint16_t *) data;
  float *floats = (float *) data;
  double *doubles = (double *) data;
  const double real = z.real * scale, imag = z.imag * scale;

  if (format == XC_FORMAT_F32) {
    floats[index] = (float) real;
  } else if (format == XC_FORMAT_CF32) {
    floats[2 * index] = (float) real;
    floats[2 * index + 1] = (float) imag;
  } else if (format == XC_FORMAT_F64) {
    doubles[index] = real;
  } else if (format == XC_FORMAT_CF64) {
    doubles[2 * index] = real;
    doubles[2 * index + 1] = imag;
  } else if (format == XC_FORMAT_F16) {
    halves[index] = xc_f16_from_float ((float) real);
  } else {
    halves[2 * index] = xc_f16_from_float ((float) real);
    halves[2 * index + 1] = xc_f16_from_float ((float) imag);
  }
}

XC_LOOP_INLINE double
xc_number_power (XcNumber z)
{
  return z.real * z.real + z.imag * z.imag;
}
