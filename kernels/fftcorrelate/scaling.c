#include "kernels/fftcorrelate/scaling.h"

#define POINTWISE_COST 4

bool
xc_scaling_level (XcContext *context, XcScaling *scaling, XcLevelWork leveling,
    size_t n_arrays, bool is_centred, const void *partners)
{
  if (!xc_scratch_reserve (
          context, &scaling->levels, n_arrays * sizeof (XcLevel)))
    return false;

  XcSumWork work = { .arrays = leveling.arrays,
    .is_centred = is_centred,
    .partners = partners,
    .n_sums = leveling.arrays.count,
    .levels = scaling->levels.data };
  for (unsigned round = 0; round == 0 || work.n_sums > 1; round++) {
    XcScratch *sums = &scaling->sums[round % 2];
    const size_t n_items = XC_DIV_UP (work.n_sums, XC_TERMS_IN_SUM);

    work.terms = work.sums;
    work.n_terms = work.n_sums;
    work.n_lanes = XC_MIN (n_items, XC_MOST_LANES);
    work.n_sums = XC_ROUND_UP (n_items, work.n_lanes);
    if (!xc_scratch_reserve (
            context, sums, n_arrays * work.n_sums * sizeof (XcSums)))
      return false;
    work.sums = sums->data;
    if (!xc_sum_arrays (
            context, &work, n_arrays * work.n_sums, XC_TERMS_IN_SUM))
      return false;
  }

  leveling.levels = work.levels;
  return xc_level_arrays (
      context, &leveling, n_arrays * leveling.arrays.count, POINTWISE_COST);
}

static XcWeightWork
weight_work (const XcScaling *scaling, const XcCorrelationSetup *setup)
{
  XcWeightWork work = { .window_count = 1,
    .count = 1,
    .weights = scaling->weights.data,
    .weight_format = setup->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32,
    .map_format = setup->output_format };

  for (unsigned i = 0; i < setup->rank; i++) {
    work.window_count *= (double) setup->axes[i].template_size;
    work.count *= setup->axes[i].n_lags;
  }
  return work;
}

bool
xc_scaling_measure_windows (XcContext *context, XcScaling *scaling,
    const XcCorrelationSetup *setup, XcArrays reference)
{
  XcWeightWork weighing = weight_work (scaling, setup);
  size_t n_outer = reference.count, n_inner = 1;

  for (unsigned i = setup->rank; i-- > 0;) {
    const XcCorrelationAxis *axis = &setup->axes[i];
    XcScratch *sums = &scaling->sums[i % 2];

    n_outer /= axis->reference_size;
    if (!xc_scratch_reserve (
            context, sums, n_outer * axis->n_lags * n_inner * sizeof (XcSums)))
      return false;

    const XcWindowWork work = { .data = reference,
      .terms = weighing.sums,
      .sums = sums->data,
      .n_inner = n_inner,
      .size = axis->reference_size,
      .length = axis->length,
      .window = axis->template_size,
      .first = axis->first_lag + axis->length - axis->origin,
      .count = axis->n_lags };
    if (!xc_sum_windows (context, &work,
            n_outer * XC_DIV_UP (work.count, work.window) * n_inner,
            POINTWISE_COST * work.window))
      return false;
    weighing.sums = work.sums;
    n_inner *= axis->n_lags;
  }

  if (!xc_scratch_reserve (context, &scaling->weights,
          weighing.count * xc_format_size (weighing.weight_format)))
    return false;
  weighing.weights = scaling->weights.data;
  return xc_find_weights (context, &weighing, weighing.count, POINTWISE_COST);
}

bool
xc_scaling_weigh (XcContext *context, XcScaling *scaling,
    const XcCorrelationSetup *setup, void *maps, size_t n_maps)
{
  XcWeightWork work = weight_work (scaling, setup);

  work.maps = maps;
  return xc_weigh_maps (context, &work, n_maps * work.count, POINTWISE_COST);
}

void
xc_scaling_clear (XcContext *context, XcScaling *scaling)
{
  xc_scratch_free (context, &scaling->sums[0]);
  xc_scratch_free (context, &scaling->sums[1]);
  xc_scratch_free (context, &scaling->levels);
  xc_scratch_free (context, &scaling->weights);
}
