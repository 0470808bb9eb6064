/* Sums over whole arrays and over windows, and scaling by them. All are in
 * doubles, and in a fixed order. */
#pragma once

#include "kernels/runtime/each.h"
#include "kernels/whitening/numbers.h"

/* An item adds this many terms, and a warp's items take turns along a run. */
#define XC_TERMS_IN_SUM 64
#define XC_MOST_LANES 32
/* A window whose variance is less than this part of the reference's, or of its
 * own mean square, has nothing above the rounding of the transforms. */
#define XC_FLAT_VARIANCE 1e-10

typedef struct {
  XcNumber sum;
  double squares;
} XcSums;

typedef struct {
  XcNumber mean;       /* 0 unless centred */
  double energy;       /* about the mean */
  double inverse_norm; /* 0 for no energy */
} XcLevel;

typedef struct {
  const void *data;
  XcFormat format;
  size_t count; /* of one array */
} XcArrays;

/* One round of a sum over each array. The last, with one item for an array,
 * gives the levels. */
typedef struct {
  XcArrays arrays;
  bool is_centred;
  /* If not NULL, the energy is the product with these, in the same format. */
  const void *partners;
  const XcSums *terms; /* NULL in the first round */
  size_t n_terms;
  size_t n_lanes;
  size_t n_sums;
  XcSums *sums;
  XcLevel *levels;
} XcSumWork;

typedef struct {
  XcArrays arrays;
  const XcLevel *levels;
  /* Either outliers become the mean, or the mean goes and the norm becomes
   * this, unless it is 0. */
  double clip_sigma;
  double norm;
  void *output;
  XcFormat output_format;
} XcLevelWork;

/* Sums over windows along one axis of [outer][axis][inner]. */
typedef struct {
  XcArrays data;
  const XcSums *terms; /* NULL for the first axis, which reads the data */
  XcSums *sums;
  size_t n_inner;
  size_t size;   /* of the input's axis, after which come zeros */
  size_t length; /* at which it wraps */
  size_t window;
  size_t first;
  size_t count;
} XcWindowWork;

typedef struct {
  const XcSums *sums;
  double window_count;
  size_t count; /* of one map */
  void *weights;
  XcFormat weight_format;
  void *maps;
  XcFormat map_format;
} XcWeightWork;

XC_INLINE void
xc_sums_add (XcSums *to, XcSums term)
{
  to->sum.real += term.sum.real;
  to->sum.imag += term.sum.imag;
  to->squares += term.squares;
}

XC_INLINE XcSums
xc_sums_of (const XcArrays *arrays, size_t index, XcNumber origin)
{
  XcSums term = { xc_number_load (arrays->format, arrays->data, index), 0 };

  term.sum.real -= origin.real;
  term.sum.imag -= origin.imag;
  term.squares = xc_number_power (term.sum);
  return term;
}

XC_INLINE XcLevel
xc_level_of (const XcSumWork *work, XcSums total, XcNumber origin)
{
  const double count = (double) work->arrays.count;
  XcLevel level = { origin, total.squares, 0 };

  if (work->is_centred) {
    level.mean.real += total.sum.real / count;
    level.mean.imag += total.sum.imag / count;
    level.energy -= xc_number_power (total.sum) / count;
  }
  level.inverse_norm = level.energy <= 0 ? 0 : 1 / sqrt (level.energy);
  return level;
}

XC_INLINE void
xc_sum_arrays_item (const XcSumWork *work, size_t item)
{
  const XcArrays *arrays = &work->arrays;
  const size_t array = item / work->n_sums;
  const size_t lane = item % work->n_sums % work->n_lanes;
  const size_t start = (item % work->n_sums - lane) * XC_TERMS_IN_SUM;
  const size_t end =
      XC_MIN (start + work->n_lanes * XC_TERMS_IN_SUM, work->n_terms);
  XcNumber origin = { 0, 0 };
  XcSums total = { { 0, 0 }, 0 };

  /* About its first number, a flat array has exactly no energy. */
  if (work->is_centred)
    origin =
        xc_number_load (arrays->format, arrays->data, array * arrays->count);

  for (size_t i = start + lane; i < end; i += work->n_lanes) {
    const size_t index = array * work->n_terms + i;
    XcSums term = work->terms != NULL ? work->terms[index]
                                      : xc_sums_of (arrays, index, origin);

    if (work->terms == NULL && work->partners != NULL) {
      const XcNumber z = xc_number_load (arrays->format, work->partners, index);

      term.squares = term.sum.real * z.real + term.sum.imag * z.imag;
    }
    xc_sums_add (&total, term);
  }

  if (work->n_sums > 1)
    work->sums[item] = total;
  else
    work->levels[item] = xc_level_of (work, total, origin);
}

XC_INLINE void
xc_level_arrays_item (const XcLevelWork *work, size_t item)
{
  const XcArrays *arrays = &work->arrays;
  const XcLevel level = work->levels[item / arrays->count];
  const XcSums about_mean = xc_sums_of (arrays, item, level.mean);
  XcNumber z = about_mean.sum;

  if (work->clip_sigma > 0)
    z = about_mean.squares * (double) arrays->count >
            work->clip_sigma * work->clip_sigma * level.energy
        ? level.mean
        : xc_number_load (arrays->format, arrays->data, item);
  xc_number_store (work->output_format, work->output, item, z,
      work->norm > 0 ? work->norm * level.inverse_norm : 1);
}

XC_INLINE void
xc_window_add (const XcWindowWork *work, size_t line, size_t i, XcSums *total)
{
  const size_t position = (work->first + i) % work->length;
  const size_t index = line + position * work->n_inner;
  const XcNumber zero = { 0, 0 };

  if (position < work->size)
    xc_sums_add (total,
        work->terms != NULL ? work->terms[index]
                            : xc_sums_of (&work->data, index, zero));
}

/* An item makes a window's worth of sums, each from the end of one block and
 * the start of the next. Nothing is subtracted, so a bright sample leaves no
 * error in the windows after it. */
XC_INLINE void
xc_sum_windows_item (const XcWindowWork *work, size_t item)
{
  const size_t n_blocks = XC_DIV_UP (work->count, work->window);
  const size_t inner = item % work->n_inner;
  const size_t start = item / work->n_inner % n_blocks * work->window;
  const size_t outer = item / work->n_inner / n_blocks;
  const size_t line = outer * work->size * work->n_inner + inner;
  const size_t end = XC_MIN (start + work->window, work->count);
  XcSums *sums = work->sums + outer * work->count * work->n_inner + inner;
  XcSums before = { { 0, 0 }, 0 }, after = before;

  for (size_t i = start + work->window; i-- > start;) {
    xc_window_add (work, line, i, &before);
    if (i < end)
      sums[i * work->n_inner] = before;
  }
  for (size_t i = start + 1; i < end; i++) {
    xc_window_add (work, line, i + work->window - 1, &after);
    xc_sums_add (&sums[i * work->n_inner], after);
  }
}

/* The reference has a variance of 1. */
XC_INLINE void
xc_find_weights_item (const XcWeightWork *work, size_t item)
{
  const XcSums sums = work->sums[item];
  const double energy =
      sums.squares - xc_number_power (sums.sum) / work->window_count;
  const XcNumber one = { 1, 0 };

  xc_number_store (work->weight_format, work->weights, item, one,
      energy <= XC_FLAT_VARIANCE * (work->window_count + sums.squares)
          ? 0
          : 1 / sqrt (energy));
}

XC_INLINE void
xc_weigh_maps_item (const XcWeightWork *work, size_t item)
{
  const XcNumber z = xc_number_load (work->map_format, work->maps, item);
  const double power = xc_number_power (z);
  const double weight =
      xc_number_load (work->weight_format, work->weights, item % work->count)
          .real;

  /* Rounding must not take a score past 1. */
  xc_number_store (work->map_format, work->maps, item, z,
      power * weight * weight > 1 ? 1 / sqrt (power) : weight);
}

XC_DEFINE_EACH (xc_sum_arrays, XcSumWork)
XC_DEFINE_EACH (xc_level_arrays, XcLevelWork)
XC_DEFINE_EACH (xc_sum_windows, XcWindowWork)
XC_DEFINE_EACH (xc_find_weights, XcWeightWork)
XC_DEFINE_EACH (xc_weigh_maps, XcWeightWork)
