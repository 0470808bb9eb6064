/* What the back ends of the conversion share. They count in input parts. */
#pragma once

#include "kernels/convert/convert.h"
#include "kernels/runtime/part.h"

XC_BEGIN_DECLS

bool xc_convert_run_cpu (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t n_parts);
bool xc_convert_run_cuda (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t n_parts);
bool xc_convert_numbers_cuda (XcContext *context, const XcConvert *plan,
    const void *input, void *output, size_t count);

XC_LOOP_INLINE size_t
xc_convert_bytes (XcFormat part, size_t n_parts)
{
  return n_parts * xc_part_width (part) / 8;
}

/* Brings input of the format @part, up to 8 bytes of it, into that format's own
 * nibble order and two's complement. */
XC_LOOP_INLINE uint64_t
xc_convert_recode (const XcConvert *plan, XcFormat part, uint64_t word)
{
  const uint64_t low = 0x0f0f0f0f0f0f0f0fU;

  if (part == XC_FORMAT_CI4)
    word = xc_select_bits64 (
        plan->swaps_nibbles, ((word & low) << 4) | ((word >> 4) & low), word);
  return xc_part_is_float (part) ? word : word ^ plan->flipped_bits;
}

/* All of XC_CONVERT_AS_WORDS. Formats differ only between u64 and i64. */
XC_LOOP_INLINE uint64_t
xc_convert_word (const XcConvert *plan, uint64_t word)
{
  const uint64_t recoded = xc_convert_recode (plan, XC_FORMAT_CI4, word);
  const bool changes_sign = plan->from_part != plan->to_part;

  return xc_select_bits64 (changes_sign & ((int64_t) recoded < 0),
      plan->to_part == XC_FORMAT_I64 ? INT64_MAX : 0, recoded);
}

/* The same for the last @size bytes, which may be fewer than 8. */
XC_LOOP_INLINE void
xc_convert_bytes_as_word (
    const XcConvert *plan, const uint8_t *input, uint8_t *output, size_t size)
{
  uint64_t word = 0;

  for (size_t i = 0; i < size; i++)
    word |= (uint64_t) input[i] << (8 * i);
  word = xc_convert_word (plan, word);
  for (size_t i = 0; i < size; i++)
    output[i] = (uint8_t) (word >> (8 * i));
}

/* The scaled value of a recoded part. */
XC_LOOP_INLINE float
xc_convert_to_float (const XcConvert *plan, XcFormat part, uint32_t bits)
{
  return xc_part_to_float (part, bits) * (float) plan->scale;
}

XC_LOOP_INLINE double
xc_convert_to_double (const XcConvert *plan, XcFormat part, uint64_t bits)
{
  if (part == XC_FORMAT_U64 || part == XC_FORMAT_I64) {
    const uint64_t exact = (uint64_t) 1 << 53;
    const uint64_t spare = 0x7ff;
    const bool is_long =
        part == XC_FORMAT_U64 ? bits > exact : bits + exact > 2 * exact;

    if (plan->rounds_to_odd && is_long)
      bits = (bits | ((bits & spare) + spare)) & ~spare;
  }
  return xc_part_to_double (part, bits) * plan->scale;
}

XC_END_DECLS
