/* Number formats. All are little-endian, and a complex number is its real part
 * followed by its imaginary part. A ci4 is one byte: the real part in the high
 * nibble and the imaginary part in the low one, each two's complement. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

typedef enum {
  XC_FORMAT_UNKNOWN,
  XC_FORMAT_U8,
  XC_FORMAT_I8,
  XC_FORMAT_U16,
  XC_FORMAT_I16,
  XC_FORMAT_U32,
  XC_FORMAT_I32,
  XC_FORMAT_U64,
  XC_FORMAT_I64,
  XC_FORMAT_F16,
  XC_FORMAT_BF16,
  XC_FORMAT_F32,
  XC_FORMAT_F64,
  XC_FORMAT_CI4,
  XC_FORMAT_CI8,
  XC_FORMAT_CI16,
  XC_FORMAT_CI32,
  XC_FORMAT_CF16,
  XC_FORMAT_CBF16,
  XC_FORMAT_CF32,
  XC_FORMAT_CF64,
  XC_N_FORMATS
} XcFormat;

const char *xc_format_name (XcFormat format);
/* XC_FORMAT_UNKNOWN when no format has this name. */
XcFormat xc_format_from_name (const char *name);
/* Bytes in one number, both parts counted. */
size_t xc_format_size (XcFormat format);
bool xc_format_is_complex (XcFormat format);
bool xc_format_is_integer (XcFormat format);
/* The format of one part; a real format's is itself, and ci4 has none. */
XcFormat xc_format_part (XcFormat format);
/* The complex format made of two of @part, or XC_FORMAT_UNKNOWN. */
XcFormat xc_format_complex_of (XcFormat part);

XC_INLINE int
xc_ci4_real (uint8_t sample)
{
  return ((sample >> 4) ^ 8) - 8;
}

XC_INLINE int
xc_ci4_imag (uint8_t sample)
{
  return ((sample & 15) ^ 8) - 8;
}

XC_END_DECLS
