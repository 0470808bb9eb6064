#include "kernels/fft/digits.h"

#include <limits.h>

#define LIST(radix) radix,

static const uint32_t small_radices[] = { XC_FFT_RADICES (LIST) 0 };
static const uint32_t large_radices[] = { XC_FFT_LARGE_RADICES (LIST) 0 };

typedef struct {
  uint32_t most_first, most_last;
  const uint32_t *radices;
  XcDigits trial, best;
  int least_cost;
} Search;

/* Stages count most, then ends that shrink, and then even radices, which keep
 * all threads busy. */
static int
cost_of (const Search *search)
{
  const XcDigits *digits = &search->trial;
  const uint32_t first = digits->radices[0];
  const uint32_t last = digits->radices[digits->count - 1];
  int cost = 10000 * (int) digits->count;

  for (unsigned i = 0; i < digits->count; i++)
    cost += 4 * (int) digits->radices[i];
  if (first <= search->most_first)
    cost -= 20 * (int) first;
  if (last <= search->most_last)
    cost -= 20 * (int) last;
  return cost - (int) first;
}

static void
try_factors (Search *search, uint32_t rest)
{
  XcDigits *trial = &search->trial;

  if (rest == 1 && trial->count > 0 && cost_of (search) < search->least_cost) {
    search->least_cost = cost_of (search);
    search->best = *trial;
  }
  for (const uint32_t *radix = search->radices; *radix != 0; radix++)
    if (rest % *radix == 0 && trial->count < XC_FFT_MAX_STAGES) {
      trial->radices[trial->count++] = *radix;
      try_factors (search, rest / *radix);
      trial->count--;
    }
}

XcDigits
xc_digits_factor (
    uint32_t length, uint32_t most_first, uint32_t most_last, bool is_large)
{
  Search search = { most_first, most_last,
    is_large ? large_radices : small_radices, .least_cost = INT_MAX };

  try_factors (&search, length);
  return search.best;
}

uint32_t
xc_digits_lay_out (XcDigits *digits, const uint32_t padding[2])
{
  uint32_t n_cells = 1;

  for (unsigned i = digits->count; i-- > 0;) {
    digits->pitches[i] =
        n_cells + (i < 2 && i + 1 < digits->count ? padding[i] : 0);
    n_cells = digits->pitches[i] * digits->radices[i];
  }
  return n_cells;
}

XcDigits
xc_digits_reversed (const XcDigits *digits)
{
  XcDigits reversed = { .count = digits->count };

  for (unsigned i = 0; i < digits->count; i++) {
    reversed.radices[i] = digits->radices[digits->count - 1 - i];
    reversed.pitches[i] = digits->pitches[digits->count - 1 - i];
  }
  return reversed;
}

uint32_t
xc_digits_cell (const XcDigits *digits, uint32_t position)
{
  uint32_t cell = 0;

  for (unsigned i = digits->count; i-- > 0; position /= digits->radices[i])
    cell += position % digits->radices[i] * digits->pitches[i];
  return cell;
}

uint32_t
xc_digits_rows (const XcDigits *digits, unsigned stage)
{
  uint32_t n_rows = 1;

  for (unsigned i = stage + 1; i < digits->count; i++)
    n_rows *= digits->radices[i];
  return n_rows;
}

XcButterfly
xc_digits_butterfly (
    const XcDigits *digits, unsigned stage, bool is_after, uint32_t index)
{
  XcButterfly butterfly = { 0 };

  for (unsigned k = 0; k < digits->count; k++) {
    const unsigned i = is_after ? k : digits->count - 1 - k;
    const uint32_t digit = index % digits->radices[i];

    if (i == stage)
      continue;
    index /= digits->radices[i];
    butterfly.cell += digit * digits->pitches[i];
    butterfly.row += i > stage ? digit * xc_digits_rows (digits, i) : 0;
  }
  return butterfly;
}
