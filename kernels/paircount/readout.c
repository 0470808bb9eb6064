#include "kernels/paircount/readout.h"

#include <stdlib.h>

#include "kernels/paircount/transfer.h"

__extension__ typedef __int128 Wide;

typedef struct {
  Wide n_pairs;
  Wide digits[XC_MAX_DIGITS];
} Sum;

typedef struct {
  const XcPairCounts *counts;
  unsigned n_digits;
  int weight_exponent;
} Readout;

static Sum
read_sum (const uint64_t *words, unsigned n_digits)
{
  Sum sum = { words[0], { 0 } };

  for (unsigned digit = 0; digit < n_digits; digit++)
    sum.digits[digit] =
        ((Wide) words[2 + 2 * digit] << 64 | words[1 + 2 * digit]) -
        (sum.n_pairs << XC_DIGIT_BITS);
  return sum;
}

static void
store (const Readout *readout, size_t index, const Sum *sum)
{
  const Wide base = (Wide) 1 << XC_DIGIT_BITS;
  const Wide whole = sum->digits[0] + sum->digits[1] / base;
  const double rest = (double) (sum->digits[1] % base) / (double) base;

  readout->counts->n_pairs[index] = (uint64_t) sum->n_pairs;
  readout->counts->weight_sums[index] = readout->n_digits == 0
      ? (double) sum->n_pairs
      : ldexp ((double) whole + rest, readout->weight_exponent - XC_DIGIT_BITS);
}

static size_t
count_histograms (const XcPairWork *work)
{
  return work->n_regions > 0 ? 2 * (size_t) work->n_regions : 1;
}

size_t
xc_pair_histogram_bytes (const XcPairWork *work)
{
  return count_histograms (work) * work->binner.n_slots *
      xc_slot_words (work->n_digits) * sizeof (uint64_t);
}

/* A pair across two regions is in the histograms of both. */
static void
read_slot (const Readout *readout, const XcPairWork *work,
    const uint64_t *histograms, size_t slot)
{
  const size_t n_slots = work->binner.n_slots;
  Sum twice_all = { 0 };

  for (size_t i = 0; i < count_histograms (work); i++) {
    const size_t index = i * n_slots + slot;
    const Sum sum = read_sum (
        histograms + index * xc_slot_words (work->n_digits), work->n_digits);
    const int factor = i < XC_MAX (work->n_regions, 1) ? 2 : 1;

    if (work->n_regions > 0)
      store (readout, n_slots + index, &sum);
    twice_all.n_pairs += factor * sum.n_pairs;
    for (unsigned digit = 0; digit < XC_MAX_DIGITS; digit++)
      twice_all.digits[digit] += factor * sum.digits[digit];
  }

  const Sum all = { twice_all.n_pairs / 2,
    { twice_all.digits[0] / 2, twice_all.digits[1] / 2 } };
  store (readout, slot, &all);
}

bool
xc_pair_read_out (XcContext *context, const XcPairWork *work,
    int weight_exponent, const XcPairCounts *counts)
{
  const Readout readout = { counts, work->n_digits, weight_exponent };
  const size_t size = xc_pair_histogram_bytes (work);
  uint64_t *histograms = xc_host_alloc (size, &context->error);
  const bool arrived = histograms != NULL &&
      xc_transfer (
          context, XC_COPY_DOWNLOAD, histograms, work->histograms, size);

  for (size_t slot = 0; arrived && slot < work->binner.n_slots; slot++)
    read_slot (&readout, work, histograms, slot);
  free (histograms);
  return arrived;
}
