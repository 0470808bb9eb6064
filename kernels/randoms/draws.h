/* The uniform numbers of one row of a random catalogue. */
#pragma once

#include "kernels/runtime/random.h"

/* Starts as { seed, row }. */
typedef struct {
  uint64_t seed;
  uint64_t row;
  uint64_t n_drawn;
  uint32_t words[4];
} XcDraws;

/* In [0, 1), with 53 random bits. */
static inline double
xc_draw (XcDraws *draws)
{
  const uint32_t *words = draws->words + 2 * (draws->n_drawn % 2);

  if (draws->n_drawn % 2 == 0)
    xc_random_words (draws->seed, draws->n_drawn / 2, draws->row, draws->words);
  draws->n_drawn++;
  return (double) (int64_t) (((uint64_t) words[0] << 32 | words[1]) >> 11) *
      0x1p-53;
}

/* In [lo, hi), which rounding alone would not ensure. */
static inline double
xc_draw_between (XcDraws *draws, double lo, double hi)
{
  const double value = lo + xc_draw (draws) * (hi - lo);

  return value < hi ? value : lo;
}
