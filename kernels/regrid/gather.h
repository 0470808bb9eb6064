/* Each HEALPix pixel gathers its overlaps, and joins its running mean. */
#pragma once

#include "kernels/regrid/overlaps.h"
#include "kernels/regrid/regrid.h"

/* The products that one item takes, reading the overlaps once for all. */
#define XC_GATHER_PRODUCTS 4

typedef struct {
  XcRegridImages images;
  XcRegridMaps maps;
  size_t n_image_pixels;
  size_t n_products;
  size_t n_pixels;
  size_t n_cells;
  const uint32_t *first_cells;
  const uint32_t *counts;
  const XcOverlap *overlaps;
} XcGather;

typedef struct {
  double flux[XC_GATHER_PRODUCTS];
  double cover[XC_GATHER_PRODUCTS];
  double weight[XC_GATHER_PRODUCTS];
} XcGathered;

XC_INLINE void
xc_gather_cell (const XcGather *work, size_t cell, const float *const *planes,
    const float *sensitivities, XcGathered *sums)
{
  const uint32_t count = work->counts[cell];
  float flux[XC_GATHER_PRODUCTS] = { 0 };
  float cover[XC_GATHER_PRODUCTS] = { 0 };
  float weight[XC_GATHER_PRODUCTS] = { 0 };

  for (uint32_t i = 0; i < count; i++) {
    const XcOverlap overlap = work->overlaps[i * work->n_cells + cell];
    const float sensitivity =
        sensitivities != NULL ? sensitivities[overlap.pixel] : 1;

    for (int p = 0; p < XC_GATHER_PRODUCTS; p++) {
      const float value = planes[p][overlap.pixel];
      const bool is_good =
          fabsf (value) < INFINITY && sensitivity > 0 && sensitivity < INFINITY;

      flux[p] += is_good ? overlap.share * value : 0;
      cover[p] += is_good ? overlap.share : 0;
      weight[p] += is_good ? overlap.share * sensitivity : 0;
    }
  }
  for (int p = 0; p < XC_GATHER_PRODUCTS; p++) {
    sums->flux[p] += flux[p];
    sums->cover[p] += cover[p];
    sums->weight[p] += weight[p];
  }
}

XC_INLINE void
xc_gather_store (const XcRegridMaps *maps, size_t at, float value, float weight)
{
  const bool has_data = weight > 0;

  if (!has_data && !maps->are_empty)
    return;

  const float before = maps->are_empty ? 0 : maps->weight[at];
  if (before > 0) {
    const float mean = maps->data[at];

    value = mean + (value - mean) * (weight / (before + weight));
  }
  maps->data[at] = has_data ? value : NAN;
  maps->weight[at] = has_data ? before + weight : 0;
}

/* Items are [channel][group of products][pixel]. */
XC_INLINE void
xc_gather_item (const XcGather *work, size_t item)
{
  const XcRegridImages *images = &work->images;
  const size_t n_groups = XC_DIV_UP (work->n_products, XC_GATHER_PRODUCTS);
  const size_t pixel = item % work->n_pixels, group = item / work->n_pixels;
  const size_t channel = group / n_groups;
  const size_t first =
      channel * work->n_products + group % n_groups * XC_GATHER_PRODUCTS;
  const size_t last = (channel + 1) * work->n_products - 1;
  const float *sensitivities = images->sensitivity != NULL
      ? images->sensitivity + channel * images->sensitivity_step
      : NULL;
  const float *planes[XC_GATHER_PRODUCTS];
  XcGathered sums = { { 0 }, { 0 }, { 0 } };

  for (size_t p = 0; p < XC_GATHER_PRODUCTS; p++)
    planes[p] = images->data + XC_MIN (first + p, last) * work->n_image_pixels;
  for (size_t cell = work->first_cells[pixel];
       cell < work->first_cells[pixel + 1]; cell++)
    xc_gather_cell (work, cell, planes, sensitivities, &sums);
  for (size_t p = 0; p < XC_GATHER_PRODUCTS; p++)
    if (first + p <= last)
      xc_gather_store (&work->maps, (first + p) * work->n_pixels + pixel,
          sums.cover[p] > 0 ? (float) sums.flux[p] / (float) sums.cover[p] : 0,
          (float) (sums.weight[p] * images->weight[first + p]));
}

XC_DEFINE_EACH (xc_gather, XcGather)

typedef struct {
  double *span;
  const double *other;
} XcSpans;

/* One item. NaN is an empty span. */
XC_INLINE void
xc_join_spans_item (const XcSpans *work, size_t item)
{
  work->span[0] = fmin (work->span[0], work->other[0]);
  work->span[1] = fmax (work->span[1], work->other[1]);
}

XC_DEFINE_EACH (xc_join_spans, XcSpans)
