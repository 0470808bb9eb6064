/* Items laid end to end on a line, each as long as its weight, so that a
 * uniform place on the line picks an item in proportion. */
#pragma once

#include "kernels/runtime/context.h"

/* All zeros is empty. */
typedef struct {
  size_t count;
  double *starts; /* count + 1 */
  size_t n_guides;
  size_t *guides; /* the first item in each equal part of the line */
} XcShares;

/* Makes room; the caller then sets starts[i] to the weight of item i. */
bool xc_shares_reserve (XcContext *context, XcShares *shares, size_t count);
/* Turns the weights, none of which is negative, into starts. False if their
 * sum is 0 or overflows. */
bool xc_shares_finish (XcShares *shares);
void xc_shares_clear (XcShares *shares);

static inline double
xc_shares_total (const XcShares *shares)
{
  return shares->starts[shares->count];
}

/* Gives the item at each of @places, which are from 0 to under the total. It
 * takes many so that their cache misses overlap. */
void xc_shares_find (
    const XcShares *shares, const double *places, size_t count, size_t *items);
