/* Turns raw samples of at most 8 bits into the operands of integer tensor-core
 * instructions, and multiplies them.
 *
 * A group is 8 duos. As the first operand its 16 inputs are the 16 rows; as
 * the second, its 8 first or 8 second inputs are the columns. Real and
 * imaginary parts both lie along the summed axis, in whatever order is cheap,
 * since only their agreement matters. Against (re, im) that gives the real
 * part of a conj(b), and against (-im, re) the imaginary part.
 *
 * -128 has no negative, so we use ~im = -im - 1. That lowers every imaginary
 * sum by the sum of a's real parts. The same error is all there is in the
 * imaginary sum of a with itself, so the readout subtracts that one. */
#pragma once

#include "kernels/runtime/format.h"

namespace xc::bytes {

constexpr int GROUP_DUOS = 8;
/* Four lanes read 16 bytes each of a row. */
constexpr int STEP_BYTES = 64;

/* Four samples of one input. */
struct Quad {
  uint32_t word[2];
};

/* What a lane holds of its duo. */
struct Operand {
  Quad x;
  Quad y;
};

/* A lane's share of the sums of two groups: [b's input][re, im][4]. */
struct Tile {
  int values[2][2][4];
};

/* A lane's 16 bytes of each row of its duo. */
template <XcFormat FORMAT, int POLS> struct Raw {
  static constexpr int NUMBER_BYTES = FORMAT == XC_FORMAT_CI8 ? 2 : 1;
  static constexpr int ROWS = 2 / POLS;
  static constexpr int OPERANDS = 4 / (NUMBER_BYTES * POLS);
  /* ci4 parts stay in the high nibble, so products are 256 times too large. */
  static constexpr int SUM_SHIFT = FORMAT == XC_FORMAT_CI4 ? 8 : 0;
  static constexpr uint32_t HIGH_NIBBLES = 0xf0f0f0f0;

  alignas (16) uint32_t words[ROWS][4];

  /* One-byte numbers become a word of real parts and one of imaginary parts. */
  static __device__ Quad split (uint32_t numbers)
  {
    if (FORMAT == XC_FORMAT_I8)
      return { { numbers, 0 } };
    return { { numbers & HIGH_NIBBLES, (numbers << 4) & HIGH_NIBBLES } };
  }

  __device__ Operand operand (int k) const
  {
    const uint32_t *x = words[0];
    const uint32_t *y = words[ROWS - 1];

    if constexpr (NUMBER_BYTES == 2 && POLS == 2)
      return { { { __byte_perm (x[0], x[1], 0x5410),
                   __byte_perm (x[2], x[3], 0x5410) } },
        { { __byte_perm (x[0], x[1], 0x7632),
            __byte_perm (x[2], x[3], 0x7632) } } };
    else if constexpr (NUMBER_BYTES == 2)
      return { { { x[2 * k], x[2 * k + 1] } }, { { y[2 * k], y[2 * k + 1] } } };
    else if constexpr (POLS == 2)
      return { split (__byte_perm (x[2 * k], x[2 * k + 1], 0x6420)),
        split (__byte_perm (x[2 * k], x[2 * k + 1], 0x7531)) };
    else
      return { split (x[k]), split (y[k]) };
  }

  /* (re, im) to (~im, re). */
  static __device__ Quad turn (Quad quad)
  {
    if (NUMBER_BYTES == 2)
      return { { __byte_perm (quad.word[0], 0, 0x2301) ^ 0x00ff00ff,
          __byte_perm (quad.word[1], 0, 0x2301) ^ 0x00ff00ff } };
    return { { quad.word[1] ^ (FORMAT == XC_FORMAT_CI4 ? HIGH_NIBBLES : ~0u),
        quad.word[0] } };
  }
};

__device__ inline void
multiply_8x8x16 (int *sums, uint32_t a, uint32_t b)
{
  asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 "
      "{%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+r"(sums[0]), "+r"(sums[1])
      : "r"(a), "r"(b));
}

/* Turing has only the small instruction. */
template <bool PORTABLE>
__device__ inline void
multiply (int (&sums)[4], const Operand &a, const Quad &b)
{
  if constexpr (PORTABLE) {
    for (int k = 0; k < 2; k++) {
      multiply_8x8x16 (sums, a.x.word[k], b.word[k]);
      multiply_8x8x16 (sums + 2, a.y.word[k], b.word[k]);
    }
  } else {
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a.x.word[0]), "r"(a.y.word[0]), "r"(a.x.word[1]),
        "r"(a.y.word[1]), "r"(b.word[0]), "r"(b.word[1]));
  }
}

/* Multiplies groups a[0] to a[@n_groups - 1] with the group @b. */
template <class Samples, bool PORTABLE>
__device__ inline void
multiply_column (Tile *tiles, const Operand *a, int n_groups, const Operand &b)
{
#pragma unroll
  for (int input = 0; input < 2; input++) {
    const Quad plain = input == 0 ? b.x : b.y;
    const Quad turned = Samples::turn (plain);

#pragma unroll
    for (int group = 0; group < n_groups; group++)
      multiply<PORTABLE> (tiles[group].values[input][0], a[group], plain);
#pragma unroll
    for (int group = 0; group < n_groups; group++)
      multiply<PORTABLE> (tiles[group].values[input][1], a[group], turned);
  }
}

} // namespace xc::bytes
