/* A block's own histogram, in shared memory.
 *
 * It holds the last slots, which are the fullest, and pairs in the others go
 * straight to the totals. Where there is room it has a copy for each lane, so
 * that no two lanes meet in a bank. Shared memory adds only 32 bits at a time,
 * so a digit's sum is two words, and what leaves the second goes to the totals.
 */
#pragma once

#include "kernels/paircount/sums.h"
#include "kernels/paircount/tiles.h"

namespace xc::pairs {

struct HistogramShape {
  uint32_t first_slot;
  uint32_t n_slots;
  uint32_t copy_bits;
  uint32_t slot_bytes;
  uint32_t plane_bytes;

  /* A spare slot takes the pairs outside, which saves a branch. */
  __host__ __device__ uint32_t n_cells () const
  {
    return (n_slots + 1) << copy_bits;
  }
};

inline HistogramShape
fit_histogram (uint32_t n_slots, unsigned n_digits, size_t bytes)
{
  const size_t n_cells = bytes / (xc_slot_words (n_digits) * sizeof (uint32_t));
  const uint32_t n_own = uint32_t (XC_MIN (size_t (n_slots), n_cells - 1));
  HistogramShape shape = { n_slots - n_own, n_own, 0, 0, 0 };

  while (1 << shape.copy_bits < XC_TILE_POINTS &&
      2 * size_t (shape.n_cells ()) <= n_cells)
    shape.copy_bits++;
  shape.slot_bytes = sizeof (uint32_t) << shape.copy_bits;
  shape.plane_bytes = shape.n_cells () * sizeof (uint32_t);
  return shape;
}

struct Histogram {
  const HistogramShape &shape;
  uint32_t *words; /* [word of a slot][slot][copy] */
  const XcTotals &totals;
  uint32_t lane_address; /* of the first count of this lane's copy */

  __device__ Histogram (
      const HistogramShape &shape, uint32_t *words, const XcTotals &totals)
      : shape (shape), words (words), totals (totals),
        lane_address (
            __cvta_generic_to_shared (words + cell_of (0, threadIdx.x)))
  {
    /* Or the compiler works it out again for every pair. */
    asm("" : "+r"(lane_address));
  }

  __device__ uint32_t *plane (unsigned word) const
  {
    return words + word * shape.n_cells ();
  }

  __device__ void clear () const
  {
    const uint32_t n_words = shape.n_cells () * xc_slot_words (totals.n_digits);

    for (uint32_t i = threadIdx.x; i < n_words; i += blockDim.x)
      words[i] = 0;
  }

  __device__ uint32_t cell_of (uint32_t own_slot, uint32_t turn) const
  {
    return own_slot << shape.copy_bits | (turn & ((1U << shape.copy_bits) - 1));
  }

  __device__ uint32_t add_word (
      uint32_t address, unsigned word, uint32_t value) const
  {
    return atomicAdd (static_cast<uint32_t *> (__cvta_shared_to_generic (
                          address + word * shape.plane_bytes)),
        value);
  }

  /* Says whether the sum overflowed. */
  __device__ bool add_digit (
      uint32_t address, unsigned digit, uint64_t value) const
  {
    const uint32_t low = uint32_t (value);
    const uint32_t carry = add_word (address, 1 + 2 * digit, low) > ~low;
    const uint32_t high = uint32_t (value >> 32) + carry;

    return add_word (address, 2 + 2 * digit, high) > ~high;
  }

  static __device__ __noinline__ void carry_out (
      const XcTotals *totals, uint32_t slot, unsigned digit)
  {
    xc_totals_add_digit (totals, slot, digit, 0, 1);
  }

  /* It ignores a slot that is not its own. */
  template <bool is_weighted>
  __device__ void add (uint32_t slot, double product, bool has_two_digits) const
  {
    const uint32_t own_slot = slot - shape.first_slot;
    const uint32_t address =
        lane_address + min (own_slot, shape.n_slots) * shape.slot_bytes;

    if (is_weighted && own_slot >= shape.n_slots)
      return;
    add_word (address, 0, 1);
    if (is_weighted && add_digit (address, 0, xc_first_digit (product)))
      carry_out (&totals, slot, 0);
    if (is_weighted && has_two_digits &&
        add_digit (address, 1, xc_second_digit (product)))
      carry_out (&totals, slot, 1);
  }

  /* Each thread starts at another copy, and so in another bank. */
  __device__ uint64_t take (unsigned word, uint32_t own_slot) const
  {
    uint64_t sum = 0;

    for (uint32_t copy = 0; copy < 1U << shape.copy_bits; copy++)
      sum +=
          atomicExch (plane (word) + cell_of (own_slot, threadIdx.x + copy), 0);
    return sum;
  }
};

/* Moves the sums to the totals. Other threads may go on adding. */
__device__ __noinline__ inline void
flush (Histogram histogram, uint32_t first, uint32_t step, unsigned n_digits)
{
  for (uint32_t own = first; own < histogram.shape.n_slots; own += step) {
    const uint32_t slot = histogram.shape.first_slot + own;
    const uint64_t n_pairs = histogram.take (0, own);

    if (n_pairs != 0)
      xc_totals_add_pairs (&histogram.totals, slot, n_pairs);
    for (unsigned digit = 0; digit < n_digits; digit++) {
      const unsigned __int128 sum = histogram.take (1 + 2 * digit, own) +
          ((unsigned __int128) histogram.take (2 + 2 * digit, own) << 32);

      if (sum != 0)
        xc_totals_add_digit (&histogram.totals, slot, digit, uint64_t (sum),
            uint64_t (sum >> 64));
    }
  }
}

} // namespace xc::pairs
