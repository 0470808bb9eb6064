#include "kernels/catalog/catalog.h"

#include <float.h>
#include <stdlib.h>

#include "kernels/catalog/rows.h"

bool
xc_catalog_convert (XcContext *context, const XcCatalog *catalog,
    XcScratch *scratch, XcCatalogSummary *summary)
{
  XcRowTotals totals;

  if (!xc_scratch_reserve (context, scratch, sizeof totals) ||
      !xc_fill (context, scratch->data, 0, sizeof totals) ||
      !XC_ON_BACKEND (context, xc_catalog_convert) (
          context, catalog, scratch->data) ||
      !xc_download (context, &totals, scratch->data, sizeof totals))
    return false;

  *summary = (XcCatalogSummary){ .has_bad_row = totals.fault != 0,
    .bad_row = ~totals.fault / XC_FAULTS_PER_ROW,
    .bad_column = ~totals.fault % XC_FAULTS_PER_ROW,
    .checksum = totals.checksum,
    .largest_weight = xc_double_from_bits (totals.largest_weight) };
  return true;
}

static double
join_limbs (const uint64_t limbs[XC_N_LIMBS], int exponent)
{
  __extension__ __int128 sum = 0;

  for (int k = 0; k < XC_N_LIMBS; k++)
    sum = sum * ((int64_t) 1 << XC_LIMB_BITS) + (int64_t) limbs[k];
  return ldexp ((double) sum, exponent - XC_N_LIMBS * XC_LIMB_BITS);
}

static void
store_tally (
    const XcTally *tally, int exponent, const XcWeightSums *sums, size_t index)
{
  sums->n_points[index] = tally->n_points;
  sums->weights[index] = join_limbs (tally->weights, exponent);
  sums->squared_weights[index] =
      join_limbs (tally->squared_weights, 2 * exponent);
}

static void
store_tallies (const XcTally *tallies, size_t n_tallies, int exponent,
    const XcWeightSums *sums)
{
  XcTally all = { 0 };

  for (size_t i = 0; i < n_tallies; i++) {
    xc_tally_merge (&all, &tallies[i]);
    if (sums->n_regions > 0)
      store_tally (&tallies[i], exponent, sums, 1 + i);
  }
  store_tally (&all, exponent, sums, 0);
}

bool
xc_catalog_sum (XcContext *context, const XcPoints *points,
    double largest_weight, XcScratch *scratch, const XcWeightSums *sums)
{
  if (points->weight == NULL && sums->n_regions == 0) {
    sums->n_points[0] = points->count;
    sums->weights[0] = sums->squared_weights[0] = (double) points->count;
    return true;
  }

  const int exponent = ilogb (fmax (largest_weight, DBL_MIN)) + 1;
  XcTallyWork work = { .points = *points,
    .scale = ldexp (1, -exponent),
    .n_tallies = XC_MAX (sums->n_regions, 1) };
  const size_t size = work.n_tallies * sizeof (XcTally);
  if (!xc_scratch_reserve (context, scratch, size))
    return false;
  work.tallies = scratch->data;
  if (sums->n_regions == 0)
    work.points.region = NULL;

  XcTally *tallies = xc_host_alloc (size, &context->error);
  const bool succeeded = tallies != NULL &&
      xc_fill (context, work.tallies, 0, size) &&
      XC_ON_BACKEND (context, xc_catalog_tally) (context, &work) &&
      xc_download (context, tallies, work.tallies, size);
  if (succeeded)
    store_tallies (tallies, work.n_tallies, exponent, sums);
  free (tallies);
  return succeeded;
}
