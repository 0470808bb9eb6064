/* A pattern is made in blocks of 16 bytes, each a function of its number. */
#pragma once

#include "kernels/pattern/pattern.h"
#include "kernels/runtime/part.h"
#include "kernels/runtime/random.h"

XC_BEGIN_DECLS

#define XC_BLOCK_BYTES 16

bool xc_pattern_run_cpu (XcContext *context, const XcPattern *pattern,
    const XcPatternRows *rows, void *output);
bool xc_pattern_run_cuda (XcContext *context, const XcPattern *pattern,
    const XcPatternRows *rows, void *output);

XC_LOOP_INLINE void
xc_pack_normals (XcFormat part, uint64_t seed, uint64_t counter, unsigned first,
    uint32_t words[4])
{
  float normals[4];

  xc_random_normals (seed, 0, counter, normals);
  for (unsigned i = 0; i < 4; i++)
    xc_part_pack (
        part, words, first + i, xc_part_from_float (part, normals[i]));
}

/* Random bits fill the digits that a float lacks. */
XC_LOOP_INLINE void
xc_pack_double_normals (uint64_t seed, uint64_t counter, uint32_t words[4])
{
  uint32_t random[4];
  float normals[2];

  xc_random_words (seed, 0, counter, random);
  xc_normal_pair (random[0], random[1], normals);
  for (unsigned i = 0; i < 2; i++)
    xc_part_pack (XC_FORMAT_F64, words, i,
        xc_double_bits ((double) normals[i]) | (random[2 + i] >> 3));
}

XC_LOOP_INLINE void
xc_noise_block (XcFormat part, uint64_t seed, uint64_t block, uint32_t words[4])
{
  if (!xc_part_is_float (part)) {
    xc_random_words (seed, 0, block, words);
  } else if (part == XC_FORMAT_F64) {
    xc_pack_double_normals (seed, block, words);
  } else if (part == XC_FORMAT_F32) {
    xc_pack_normals (part, seed, block, 0, words);
  } else {
    xc_pack_normals (part, seed, 2 * block, 0, words);
    xc_pack_normals (part, seed, 2 * block + 1, 4, words);
  }
}

XC_LOOP_INLINE uint64_t
xc_ramp_part (XcFormat part, uint64_t count)
{
  const uint32_t period = part == XC_FORMAT_F32 ? 1U << 24
      : part == XC_FORMAT_F16                   ? 1U << 11
                                                : 1U << 8;

  if (part == XC_FORMAT_F64)
    return xc_double_bits ((double) (int64_t) (count & (UINT64_MAX >> 11)));
  if (xc_part_is_float (part))
    return xc_part_from_float (
        part, (float) (int32_t) ((uint32_t) count % period));
  return count & xc_part_mask (part);
}

XC_LOOP_INLINE void
xc_pattern_block (const XcPattern *pattern, XcPatternKind kind, XcFormat part,
    uint64_t block, uint32_t words[4])
{
  const unsigned n_parts = 8 * XC_BLOCK_BYTES / xc_part_width (part);

  for (unsigned i = 0; i < 4; i++)
    words[i] = kind == XC_PATTERN_CONSTANT ? pattern->constant[i] : 0;
  if (kind == XC_PATTERN_NOISE)
    xc_noise_block (part, pattern->seed, block, words);
  if (kind == XC_PATTERN_RAMP)
    for (unsigned i = 0; i < n_parts; i++)
      xc_part_pack (part, words, i, xc_ramp_part (part, block * n_parts + i));
}

XC_END_DECLS
