/* Between the bits of one part of a number and its value. A part's format is a
 * real one, or XC_FORMAT_CI4 for a nibble. Given a constant format, these
 * shrink to a few instructions that vectorise.
 *
 * Encoding rounds once, to nearest even. Integers saturate and take 0 for a
 * NaN; floats overflow to infinity and take the positive quiet NaN. */
#pragma once

#include "kernels/runtime/format.h"
#include "kernels/runtime/half.h"

/* clang-format off */
/* The parts whose every value is a float, and the others. */
#define XC_NARROW_PARTS(apply) \
  apply (XC_FORMAT_CI4) apply (XC_FORMAT_U8) apply (XC_FORMAT_I8) \
  apply (XC_FORMAT_U16) apply (XC_FORMAT_I16) apply (XC_FORMAT_F16) \
  apply (XC_FORMAT_BF16) apply (XC_FORMAT_F32)
#define XC_WIDE_PARTS(apply) \
  apply (XC_FORMAT_U32) apply (XC_FORMAT_I32) apply (XC_FORMAT_U64) \
  apply (XC_FORMAT_I64) apply (XC_FORMAT_F64)
#define XC_ALL_PARTS(apply) XC_NARROW_PARTS (apply) XC_WIDE_PARTS (apply)
/* clang-format on */

/* Lets a template ask about its format. */
#ifdef __cplusplus
#define XC_CONSTEXPR constexpr
#else
#define XC_CONSTEXPR
#endif

static inline XcFormat
xc_part_of (XcFormat format)
{
  return format == XC_FORMAT_CI4 ? format : xc_format_part (format);
}

XC_LOOP_INLINE XC_CONSTEXPR unsigned
xc_part_width (XcFormat part)
{
  switch (part) {
    case XC_FORMAT_CI4:
      return 4;
    case XC_FORMAT_U8:
    case XC_FORMAT_I8:
      return 8;
    case XC_FORMAT_U32:
    case XC_FORMAT_I32:
    case XC_FORMAT_F32:
      return 32;
    case XC_FORMAT_U64:
    case XC_FORMAT_I64:
    case XC_FORMAT_F64:
      return 64;
    default:
      return 16;
  }
}

XC_LOOP_INLINE XC_CONSTEXPR bool
xc_part_is_narrow (XcFormat part)
{
  return xc_part_width (part) < 32 || part == XC_FORMAT_F32;
}

XC_LOOP_INLINE bool
xc_part_is_unsigned (XcFormat part)
{
  return part == XC_FORMAT_U8 || part == XC_FORMAT_U16 ||
      part == XC_FORMAT_U32 || part == XC_FORMAT_U64;
}

XC_LOOP_INLINE bool
xc_part_is_float (XcFormat part)
{
  return part == XC_FORMAT_F16 || part == XC_FORMAT_BF16 ||
      part == XC_FORMAT_F32 || part == XC_FORMAT_F64;
}

XC_LOOP_INLINE uint64_t
xc_part_mask (XcFormat part)
{
  return UINT64_MAX >> (64 - xc_part_width (part));
}

/* Where part @index of packed parts starts, in bits. */
XC_LOOP_INLINE unsigned
xc_part_position (XcFormat part, unsigned index)
{
  return xc_part_width (part) * (part == XC_FORMAT_CI4 ? index ^ 1 : index);
}

/* Of packed parts, in @words that were zero. @bits holds nothing else. */
XC_LOOP_INLINE void
xc_part_pack (XcFormat part, uint32_t *words, unsigned index, uint64_t bits)
{
  const unsigned position = xc_part_position (part, index);

  words[position / 32] |= (uint32_t) bits << (position % 32);
  if (xc_part_width (part) == 64)
    words[position / 32 + 1] = (uint32_t) (bits >> 32);
}

/* For a narrow part; bits above its width do not matter. */
XC_LOOP_INLINE float
xc_part_to_float (XcFormat part, uint32_t bits)
{
  const uint32_t mask = (uint32_t) xc_part_mask (part);
  const uint32_t sign = xc_part_is_unsigned (part) ? 0 : mask / 2 + 1;

  switch (part) {
    case XC_FORMAT_F16:
      return xc_f16_to_float ((uint16_t) bits);
    case XC_FORMAT_BF16:
      return xc_bf16_to_float ((uint16_t) bits);
    case XC_FORMAT_F32:
      return xc_float_from_bits (bits);
    default:
      return (float) (int32_t) (((bits & mask) ^ sign) - sign);
  }
}

XC_LOOP_INLINE double
xc_part_to_double (XcFormat part, uint64_t bits)
{
  switch (part) {
    case XC_FORMAT_U32:
      return (double) (uint32_t) bits;
    case XC_FORMAT_I32:
      return (double) (int32_t) (uint32_t) bits;
    case XC_FORMAT_U64:
      return (double) bits;
    case XC_FORMAT_I64:
      return (double) (int64_t) bits;
    case XC_FORMAT_F64:
      return xc_double_from_bits (bits);
    default:
      return (double) xc_part_to_float (part, (uint32_t) bits);
  }
}

XC_LOOP_INLINE uint32_t
xc_small_integer_from_float (XcFormat part, float value)
{
  const uint32_t mask = (uint32_t) xc_part_mask (part);
  const uint32_t largest = xc_part_is_unsigned (part) ? mask : mask / 2;
  const float high = (float) largest;
  const float low = high - (float) mask;
  /* The sum's lowest bits are the nearest integer, in two's complement. */
  uint32_t bits = xc_float_bits (value + 0x1.8p23F);

  bits = xc_select_bits (value > high, largest, bits);
  bits = xc_select_bits (value < low, largest + 1, bits);
  return xc_select_bits (isnan (value), 0, bits) & mask;
}

/* For a narrow part. */
XC_LOOP_INLINE uint32_t
xc_part_from_float (XcFormat part, float value)
{
  switch (part) {
    case XC_FORMAT_F16:
      return xc_f16_from_float (value);
    case XC_FORMAT_BF16:
      return xc_bf16_from_float (value);
    case XC_FORMAT_F32:
      return xc_select_bits (isnan (value), 0x7fc00000, xc_float_bits (value));
    default:
      return xc_small_integer_from_float (part, value);
  }
}

XC_LOOP_INLINE uint64_t
xc_large_integer_from_double (XcFormat part, double value)
{
  const bool is_unsigned = xc_part_is_unsigned (part);
  const uint64_t mask = xc_part_mask (part);
  const uint64_t largest = is_unsigned ? mask : mask / 2;
  /* With 64 bits this rounds up, to the first value that is too large. */
  const double high = (double) largest;
  const double low = is_unsigned ? 0.0 : -(double) (largest + 1);
  uint64_t bits = xc_double_bits (value + 0x1.8p52);

  if (xc_part_width (part) == 64 && value > low && value < high)
    bits = is_unsigned ? (uint64_t) rint (value)
                       : (uint64_t) (int64_t) rint (value);
  bits = xc_select_bits64 (value >= high, largest, bits);
  bits = xc_select_bits64 (value <= low, largest + 1, bits);
  return xc_select_bits64 (isnan (value), 0, bits) & mask;
}

XC_LOOP_INLINE uint64_t
xc_part_from_double (XcFormat part, double value)
{
  if (part == XC_FORMAT_F64)
    return xc_select_bits64 (
        isnan (value), 0x7ff8000000000000U, xc_double_bits (value));
  if (part == XC_FORMAT_F32)
    return xc_part_from_float (part, (float) value);
  if (xc_part_is_narrow (part))
    return xc_part_from_float (part, xc_float_rounded_to_odd (value));
  return xc_large_integer_from_double (part, value);
}
