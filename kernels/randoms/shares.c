#include "kernels/randoms/shares.h"

#include <math.h>
#include <stdlib.h>

#define MAX_GUIDES (1 << 22)

bool
xc_shares_reserve (XcContext *context, XcShares *shares, size_t count)
{
  shares->count = count;
  shares->n_guides = XC_MIN (count, MAX_GUIDES);
  shares->starts =
      xc_host_alloc ((count + 1) * sizeof (double), &context->error);
  shares->guides =
      xc_host_alloc ((shares->n_guides + 2) * sizeof (size_t), &context->error);
  return shares->starts != NULL && shares->guides != NULL;
}

static size_t
guide_of (const XcShares *shares, double place)
{
  return (
      size_t) (place / xc_shares_total (shares) * (double) shares->n_guides);
}

bool
xc_shares_finish (XcShares *shares)
{
  double total = 0;
  size_t guide = 0;

  for (size_t i = 0; i < shares->count; i++) {
    const double weight = shares->starts[i];

    shares->starts[i] = total;
    total += weight;
  }
  shares->starts[shares->count] = total;
  if (!isnormal (total))
    return false;

  for (size_t i = 0; i < shares->count; i++)
    while (guide <= guide_of (shares, shares->starts[i + 1]))
      shares->guides[guide++] = i;
  shares->guides[shares->n_guides + 1] = shares->count - 1;
  return true;
}

void
xc_shares_clear (XcShares *shares)
{
  free (shares->starts);
  free (shares->guides);
  *shares = (XcShares){ 0 };
}

static size_t
find_item (const XcShares *shares, double place)
{
  const size_t *guide = &shares->guides[guide_of (shares, place)];
  size_t first = guide[0];

  for (size_t last = guide[1]; first < last;) {
    const size_t middle = (first + last) / 2;

    if (shares->starts[middle + 1] > place)
      last = middle;
    else
      first = middle + 1;
  }
  return first;
}

void
xc_shares_find (
    const XcShares *shares, const double *places, size_t count, size_t *items)
{
  for (size_t i = 0; i < count; i++)
    __builtin_prefetch (
        &shares->starts[shares->guides[guide_of (shares, places[i])] + 1]);
  for (size_t i = 0; i < count; i++)
    items[i] = find_item (shares, places[i]);
}
