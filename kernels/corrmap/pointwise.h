/* The steps that treat each sample or output alone. */
#pragma once

#include "kernels/corrmap/numbers.h"
#include "kernels/corrmap/steps.h"
#include "kernels/runtime/trig.h"

#define XC_TURNS_PER_RADIAN 0.15915494309189535

XC_LOOP_INLINE bool
xc_is_no_data (XcNoData no_data, double re, double im)
{
  return no_data.is_set &&
      (isnan (no_data.value) ? isnan (re) || isnan (im)
                             : re == no_data.value && im == 0);
}

XC_LOOP_INLINE double
xc_mask_value (XcFormat format, const void *mask, size_t index)
{
  switch (format) {
    case XC_FORMAT_U8:
      return ((const uint8_t *) mask)[index];
    case XC_FORMAT_I8:
      return ((const int8_t *) mask)[index];
    case XC_FORMAT_U16:
      return ((const uint16_t *) mask)[index];
    case XC_FORMAT_I16:
      return ((const int16_t *) mask)[index];
    case XC_FORMAT_U32:
      return ((const uint32_t *) mask)[index];
    case XC_FORMAT_I32:
      return ((const int32_t *) mask)[index];
    case XC_FORMAT_U64:
      return (double) ((const uint64_t *) mask)[index];
    case XC_FORMAT_I64:
      return (double) ((const int64_t *) mask)[index];
    default:
      return xc_load_real (format, mask, index);
  }
}

XC_LOOP_INLINE bool
xc_is_masked (const XcPreparation *work, size_t index)
{
  const double value = xc_mask_value (work->mask_format, work->mask, index);

  return value == 0 || isnan (value) ||
      xc_is_no_data (work->mask_no_data, value, 0);
}

/* Multiplies @value by exp(-i @radians). */
XC_LOOP_INLINE void
xc_unwind (double radians, bool is_double, double *value)
{
  const double turns = radians * XC_TURNS_PER_RADIAN;
  const double re = value[0];
  double sine;
  double cosine;

  if (is_double) {
    sine = sin (radians);
    cosine = cos (radians);
  } else {
    float narrow[2];

    xc_sincos_turns ((float) (turns - rint (turns)), &narrow[0], &narrow[1]);
    sine = narrow[0];
    cosine = narrow[1];
  }
  value[0] = re * cosine + value[1] * sine;
  value[1] = value[1] * cosine - re * sine;
}

/* Sample @index of the input becomes sample @dense of the output. */
XC_LOOP_INLINE void
xc_prepare_one (const XcPreparation *work, size_t index, size_t dense)
{
  const size_t first = work->is_complex ? 2 * index : index;
  const size_t to = work->to_complex ? 2 * dense : dense;
  const XcFormat to_part = work->to_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  double value[2] = { xc_load_real (work->part, work->data, first),
    work->is_complex ? xc_load_real (work->part, work->data, first + 1) : 0 };
  bool is_dropped = xc_is_no_data (work->no_data, value[0], value[1]) ||
      (work->mask != NULL && xc_is_masked (work, index));

  if (work->phase != NULL) {
    const double radians =
        xc_load_real (work->phase_format, work->phase, index);

    is_dropped = is_dropped || xc_is_no_data (work->phase_no_data, radians, 0);
    xc_unwind (radians, work->to_double, value);
  }

  if (!is_dropped)
    xc_store_real (to_part, work->to, to, value[0]);
  else if (work->to_double)
    ((uint64_t *) work->to)[to] = XC_DROPPED_DOUBLE;
  else
    ((uint32_t *) work->to)[to] = XC_DROPPED_FLOAT;
  if (work->to_complex)
    xc_store_real (to_part, work->to, to + 1, value[1]);
}

XC_LOOP_INLINE int64_t
xc_shift_on (const XcSearch *search, int shift, int axis)
{
  const int n_columns = (int) xc_range_length (search->shifts[XC_COLUMNS]);

  return search->shifts[axis].start +
      (axis == XC_ROWS ? shift / n_columns : shift % n_columns);
}

XC_LOOP_INLINE int64_t
xc_shift_size (const XcSearch *search, int shift)
{
  const int64_t rows = xc_shift_on (search, shift, XC_ROWS);
  const int64_t columns = xc_shift_on (search, shift, XC_COLUMNS);

  return rows * rows + columns * columns;
}

/* What a search step needs of its shift, the same for every output. */
typedef struct {
  XcFormat part;
  int64_t offsets[XC_N_AXES];
  int earlier[XC_N_AXES]; /* the shift one step back, or -1 */
  size_t own_scores;      /* where the scores of these shifts start */
  size_t earlier_scores[XC_N_AXES];
  bool is_last;
} XcShift;

XC_LOOP_INLINE XcShift
xc_shift_of (const XcSearch *search)
{
  const int n_columns = (int) xc_range_length (search->shifts[XC_COLUMNS]);
  XcShift shift;

  shift.part = search->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  shift.own_scores =
      (size_t) (search->shift % search->n_kept) * search->n_outputs;
  shift.is_last = search->shift + 1 ==
      n_columns * xc_range_length (search->shifts[XC_ROWS]);
  for (int axis = 0; axis < XC_N_AXES; axis++) {
    shift.offsets[axis] = xc_shift_on (search, search->shift, axis);
    shift.earlier[axis] = shift.offsets[axis] == search->shifts[axis].start
        ? -1
        : search->shift - (axis == XC_ROWS ? n_columns : 1);
    shift.earlier_scores[axis] =
        (size_t) (XC_MAX (shift.earlier[axis], 0) % search->n_kept) *
        search->n_outputs;
  }
  return shift;
}

/* The top of the parabola through three scores, from the middle one. */
XC_LOOP_INLINE double
xc_peak_offset (double before, double best, double after)
{
  const double bend = (before - best) + (after - best);

  return bend < 0 && isfinite (bend) ? (before - after) / (2 * bend) : 0;
}

XC_LOOP_INLINE void
xc_store_peak (
    const XcSearch *search, XcFormat part, size_t dense, size_t index)
{
  const XcCorrmapOutput *output = &search->output;
  const int best = search->best_shifts[dense];
  const XcPeak *peak = &search->peaks[dense];

  xc_store_real (part, output->values, index,
      best < 0 ? search->fill : search->best_scores[dense]);
  for (int axis = 0; axis < XC_N_AXES; axis++)
    if (output->shifts[axis] != NULL)
      xc_store_real (part, output->shifts[axis], index,
          best < 0 ? search->fill
                   : (double) xc_shift_on (search, best, axis) +
                  xc_peak_offset (peak->before[axis],
                      search->best_scores[dense], peak->after[axis]));
}

/* A window that has left the image but for a few samples matches anything. */
XC_LOOP_INLINE bool
xc_lands_inside (
    const XcSearch *search, const XcShift *shift, int axis, int64_t output)
{
  const int64_t centre =
      xc_corrmap_centre (search->stride[axis], output) + shift->offsets[axis];

  return centre >= search->samples[axis].start &&
      centre < search->samples[axis].end;
}

/* Of equal scores the smaller shift wins, so a flat patch does not move. */
XC_LOOP_INLINE void
xc_take_score (const XcSearch *search, const XcShift *shift, size_t dense,
    size_t image, int64_t row, int64_t column)
{
  XcPeak *peak = &search->peaks[dense];
  int best = search->shift == 0 ? -1 : search->best_shifts[dense];

  if (!xc_lands_inside (search, shift, XC_ROWS, row) ||
      !xc_lands_inside (search, shift, XC_COLUMNS, column))
    xc_store_real (shift->part, search->scores, shift->own_scores + dense, NAN);

  const double score =
      xc_load_real (shift->part, search->scores, shift->own_scores + dense);
  const bool wins = best < 0 ? !isnan (score)
                             : score > search->best_scores[dense] ||
          (score == search->best_scores[dense] &&
              xc_shift_size (search, search->shift) <
                  xc_shift_size (search, best));

  for (int axis = 0; axis < XC_N_AXES; axis++)
    if (wins) {
      peak->before[axis] = shift->earlier[axis] < 0
          ? NAN
          : xc_load_real (shift->part, search->scores,
                shift->earlier_scores[axis] + dense);
      peak->after[axis] = NAN;
    } else if (best >= 0 && best == shift->earlier[axis]) {
      peak->after[axis] = score;
    }
  if (wins) {
    best = search->shift;
    search->best_scores[dense] = score;
  }
  if (wins || search->shift == 0)
    search->best_shifts[dense] = best;
  if (shift->is_last)
    xc_store_peak (search, shift->part, dense,
        xc_patch_index (&search->output.patch, image, row, column));
}

/* A stretch of one row of a patch: the unit of these steps on both back ends.
 */
#define XC_STRETCH 1024

typedef struct {
  size_t image;
  int64_t row;
  XcRange columns;
  size_t dense; /* of its first column, were the patch dense */
} XcStretch;

XC_LOOP_INLINE size_t
xc_n_stretches (const XcPatch *patch)
{
  return patch->n_images * (size_t) xc_range_length (patch->ranges[XC_ROWS]) *
      (size_t) XC_DIV_UP (
          xc_range_length (patch->ranges[XC_COLUMNS]), XC_STRETCH);
}

XC_LOOP_INLINE XcStretch
xc_stretch_of (const XcPatch *patch, size_t number)
{
  const XcRange columns = patch->ranges[XC_COLUMNS];
  const size_t n_rows = (size_t) xc_range_length (patch->ranges[XC_ROWS]);
  const size_t per_row =
      (size_t) XC_DIV_UP (xc_range_length (columns), XC_STRETCH);
  const size_t line = number / per_row;
  const size_t skipped = number % per_row * XC_STRETCH;
  const int64_t first = columns.start + (int64_t) skipped;
  const XcStretch stretch = { line / n_rows,
    patch->ranges[XC_ROWS].start + (int64_t) (line % n_rows),
    { first, XC_MIN (first + XC_STRETCH, columns.end) },
    line * (size_t) xc_range_length (columns) + skipped };

  return stretch;
}

/* These take every @step-th column of a stretch, from its column @first. */
XC_LOOP_INLINE void
xc_prepare_stretch (
    const XcPreparation *work, size_t number, int first, int step)
{
  const XcStretch stretch = xc_stretch_of (&work->patch, number);
  const size_t index = xc_patch_index (
      &work->patch, stretch.image, stretch.row, stretch.columns.start);

  for (int k = first; k < xc_range_length (stretch.columns); k += step)
    xc_prepare_one (work, index + (size_t) k, stretch.dense + (size_t) k);
}

XC_LOOP_INLINE void
xc_search_stretch (const XcSearch *search, size_t number, int first, int step)
{
  const XcStretch stretch = xc_stretch_of (&search->output.patch, number);
  const XcShift shift = xc_shift_of (search);

  for (int k = first; k < xc_range_length (stretch.columns); k += step)
    xc_take_score (search, &shift, stretch.dense + (size_t) k, stretch.image,
        stretch.row, stretch.columns.start + k);
}
