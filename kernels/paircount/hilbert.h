/* A point's place along a Hilbert curve. Points that follow each other on the
 * curve are close together, however unevenly they are spread. */
#pragma once

#include "kernels/runtime/bits.h"

#define XC_HILBERT_MAX_LEVELS 21

/* Puts two zeros after each of the 21 low bits. */
XC_LOOP_INLINE uint64_t
xc_spread_bits (uint32_t value)
{
  uint64_t bits = value;

  bits = (bits | bits << 32) & 0x001f00000000ffffU;
  bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
  bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
  bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
  return (bits | bits << 2) & 0x1249249249249249U;
}

/* Turns the finer levels into the frame of the octant that @level picks: they
 * are mirrored along the first axis, or change places with those of @other. */
XC_LOOP_INLINE void
xc_hilbert_turn (uint32_t *first, uint32_t *other, int level)
{
  const uint32_t finer = (1U << level) - 1;
  const uint32_t mirrors = 0U - (*other >> level & 1);
  const uint32_t exchanged = (*first ^ *other) & finer & ~mirrors;

  *first ^= (finer & mirrors) | exchanged;
  *other ^= exchanged;
}

/* 63 bits from three coordinates of 21, by the method of Skilling (2004). */
XC_LOOP_INLINE uint64_t
xc_hilbert_index (uint32_t x, uint32_t y, uint32_t z)
{
#ifndef __CUDACC__
#pragma GCC unroll 21
#endif
  for (int level = XC_HILBERT_MAX_LEVELS - 1; level > 0; level--) {
    x ^= ((1U << level) - 1) & (0U - (x >> level & 1));
    xc_hilbert_turn (&x, &y, level);
    xc_hilbert_turn (&x, &z, level);
  }

  /* The interleaved bits are the index in Gray code. */
  uint64_t index =
      xc_spread_bits (x) << 2 | xc_spread_bits (y) << 1 | xc_spread_bits (z);
  for (int shift = 1; shift < 64; shift *= 2)
    index ^= index >> shift;
  return index;
}
