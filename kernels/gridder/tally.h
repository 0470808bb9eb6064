/* Sums over rows or samples, added up in a fixed order. */
#pragma once

#include "kernels/gridder/gridder.h"
#include "kernels/runtime/each.h"

#define XC_TALLY_SUMS 9
#define XC_TALLY_PEAKS 3
/* Rows to a first tally, and tallies to a later one. */
#define XC_TALLY_ROWS 8
#define XC_TALLY_FOLD 32
/* The CPU weighs samples in fewer and longer items. */
#define XC_CPU_TALLY_ROWS 32

typedef struct {
  double sums[XC_TALLY_SUMS];
  double peaks[XC_TALLY_PEAKS];
} XcTally;

typedef struct {
  const XcTally *from; /* [count][width] */
  XcTally *to;
  size_t count;
  size_t width;
} XcFolding;

XC_INLINE XcTally
xc_tally_empty (void)
{
  const XcTally tally = { { 0 }, { -INFINITY, -INFINITY, -INFINITY } };

  return tally;
}

/* An item is one number of a tally. */
XC_INLINE void
xc_fold_tallies_item (const XcFolding *work, size_t item)
{
  const size_t number = item % (XC_TALLY_SUMS + XC_TALLY_PEAKS);
  const size_t index = item / (XC_TALLY_SUMS + XC_TALLY_PEAKS);
  const size_t first = index / work->width * XC_TALLY_FOLD;
  const size_t end = XC_MIN (first + XC_TALLY_FOLD, work->count);
  const XcTally *column = work->from + index % work->width;
  double sum = 0, peak = -INFINITY;

  if (number < XC_TALLY_SUMS) {
    for (size_t i = first; i < end; i++)
      sum += column[i * work->width].sums[number];
    work->to[index].sums[number] = sum;
  } else {
    for (size_t i = first; i < end; i++)
      peak = fmax (peak, column[i * work->width].peaks[number - XC_TALLY_SUMS]);
    work->to[index].peaks[number - XC_TALLY_SUMS] = peak;
  }
}

XC_DEFINE_EACH (xc_fold_tallies, XcFolding)
