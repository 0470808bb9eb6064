#include "kernels/runtime/format.h"

#include <string.h>

static const struct {
  const char *name;
  size_t size;
  XcFormat part;
  bool integer;
} formats[XC_N_FORMATS] = {
  [XC_FORMAT_UNKNOWN] = { "unknown", 0, XC_FORMAT_UNKNOWN, false },
  [XC_FORMAT_U8] = { "u8", 1, XC_FORMAT_U8, true },
  [XC_FORMAT_I8] = { "i8", 1, XC_FORMAT_I8, true },
  [XC_FORMAT_U16] = { "u16", 2, XC_FORMAT_U16, true },
  [XC_FORMAT_I16] = { "i16", 2, XC_FORMAT_I16, true },
  [XC_FORMAT_U32] = { "u32", 4, XC_FORMAT_U32, true },
  [XC_FORMAT_I32] = { "i32", 4, XC_FORMAT_I32, true },
  [XC_FORMAT_U64] = { "u64", 8, XC_FORMAT_U64, true },
  [XC_FORMAT_I64] = { "i64", 8, XC_FORMAT_I64, true },
  [XC_FORMAT_F16] = { "f16", 2, XC_FORMAT_F16, false },
  [XC_FORMAT_BF16] = { "bf16", 2, XC_FORMAT_BF16, false },
  [XC_FORMAT_F32] = { "f32", 4, XC_FORMAT_F32, false },
  [XC_FORMAT_F64] = { "f64", 8, XC_FORMAT_F64, false },
  [XC_FORMAT_CI4] = { "ci4", 1, XC_FORMAT_UNKNOWN, true },
  [XC_FORMAT_CI8] = { "ci8", 2, XC_FORMAT_I8, true },
  [XC_FORMAT_CI16] = { "ci16", 4, XC_FORMAT_I16, true },
  [XC_FORMAT_CI32] = { "ci32", 8, XC_FORMAT_I32, true },
  [XC_FORMAT_CF16] = { "cf16", 4, XC_FORMAT_F16, false },
  [XC_FORMAT_CBF16] = { "cbf16", 4, XC_FORMAT_BF16, false },
  [XC_FORMAT_CF32] = { "cf32", 8, XC_FORMAT_F32, false },
  [XC_FORMAT_CF64] = { "cf64", 16, XC_FORMAT_F64, false },
};

const char *
xc_format_name (XcFormat format)
{
  return formats[format].name;
}

XcFormat
xc_format_from_name (const char *name)
{
  for (XcFormat format = XC_FORMAT_U8; format < XC_N_FORMATS; format++)
    if (strcmp (name, formats[format].name) == 0)
      return format;
  return XC_FORMAT_UNKNOWN;
}

size_t
xc_format_size (XcFormat format)
{
  return formats[format].size;
}

bool
xc_format_is_complex (XcFormat format)
{
  return formats[format].part != format;
}

bool
xc_format_is_integer (XcFormat format)
{
  return formats[format].integer;
}

XcFormat
xc_format_part (XcFormat format)
{
  return formats[format].part;
}

XcFormat
xc_format_complex_of (XcFormat part)
{
  if (part == XC_FORMAT_UNKNOWN)
    return XC_FORMAT_UNKNOWN;
  for (XcFormat format = XC_FORMAT_U8; format < XC_N_FORMATS; format++)
    if (format != part && formats[format].part == part)
      return format;
  return XC_FORMAT_UNKNOWN;
}
