/* Sums of weights as integers, so that their order does not matter.
 *
 * Weights are scaled by a power of two to below 1. A product is then cut into
 * one digit of 51 bits, or two where the weights range widely. A digit is
 * stored plus 2^51, so that it is never negative, and summed in 128 bits. */
#pragma once

#include "kernels/runtime/bits.h"

#define XC_DIGIT_BITS 51
#define XC_MAX_DIGITS 2
/* One digit holds a product of at least this to 1.5e-11. */
#define XC_LEAST_FOR_ONE_DIGIT 0x1p-16

/* A slot of the histogram is a count of pairs, then the low and the high word
 * of each digit's sum. */
XC_LOOP_INLINE unsigned
xc_slot_words (unsigned n_digits)
{
  return 1 + 2 * n_digits;
}

/* Numbers from 2 to 4 are 2^-51 apart, so adding 3 rounds to a digit. */
XC_LOOP_INLINE uint64_t
xc_first_digit (double product)
{
  return xc_double_bits (product + 3.0) - xc_double_bits (2.0);
}

XC_LOOP_INLINE uint64_t
xc_second_digit (double product)
{
  const double rest = product - ((product + 3.0) - 3.0);

  return xc_double_bits (rest + 0x3p-51) - xc_double_bits (0x2p-51);
}

/* Threads may call these two on the same words at once. */
XC_INLINE uint64_t
xc_add_to_word (uint64_t *word, uint64_t value)
{
#ifdef __CUDA_ARCH__
  __builtin_assume (__isGlobal (word));
  return atomicAdd ((unsigned long long *) word, (unsigned long long) value);
#else
  return __atomic_fetch_add (word, value, __ATOMIC_RELAXED);
#endif
}

XC_INLINE void
xc_add_to_digit_sum (uint64_t *words, uint64_t low, uint64_t high)
{
  high += xc_add_to_word (&words[0], low) + low < low;
  if (high != 0)
    xc_add_to_word (&words[1], high);
}

/* Pairs go into one histogram, or into those of two regions. */
typedef struct {
  uint64_t *histograms[2]; /* the second may be NULL */
  unsigned n_digits;
} XcTotals;

XC_INLINE void
xc_totals_add_pairs (const XcTotals *totals, uint32_t slot, uint64_t n_pairs)
{
  const size_t word = (size_t) slot * xc_slot_words (totals->n_digits);

  xc_add_to_word (totals->histograms[0] + word, n_pairs);
  if (totals->histograms[1] != NULL)
    xc_add_to_word (totals->histograms[1] + word, n_pairs);
}

XC_INLINE void
xc_totals_add_digit (const XcTotals *totals, uint32_t slot, unsigned digit,
    uint64_t low, uint64_t high)
{
  const size_t word =
      (size_t) slot * xc_slot_words (totals->n_digits) + xc_slot_words (digit);

  xc_add_to_digit_sum (totals->histograms[0] + word, low, high);
  if (totals->histograms[1] != NULL)
    xc_add_to_digit_sum (totals->histograms[1] + word, low, high);
}

XC_INLINE void
xc_totals_add_pair (const XcTotals *totals, uint32_t slot, double product)
{
  xc_totals_add_pairs (totals, slot, 1);
  if (totals->n_digits > 0)
    xc_totals_add_digit (totals, slot, 0, xc_first_digit (product), 0);
  if (totals->n_digits > 1)
    xc_totals_add_digit (totals, slot, 1, xc_second_digit (product), 0);
}
