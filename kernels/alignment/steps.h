/* Pairs are for y and x. Spectra are [kx][ky]. */
#pragma once

#include "kernels/alignment/alignment.h"
#include "kernels/runtime/each.h"
#include "kernels/runtime/trig.h"

typedef struct __attribute__ ((aligned (8))) {
  float real, imag;
} XcPhasor;

typedef struct {
  float *frame;
  const float *gain;
} XcGainWork;

typedef struct {
  uint32_t n_frames;
  int32_t sizes[2];
  const XcPhasor *spectra;
  size_t n_frequencies;

  /* The lowest frequencies, which are all that the B-factor leaves. */
  int32_t band[2];
  size_t n_in_band;
  float b_factor;
  int32_t axis_mask;
  XcPhasor *products;

  int32_t reach[2];
  const float *maps; /* of the lags from -reach to reach */
  float *steps;      /* [frame][axis] */

  XcPhasor *sum;
  XcAligned output;
} XcAlignWork;

XC_INLINE void
xc_apply_gain_item (const XcGainWork *work, size_t pixel)
{
  work->frame[pixel] *= work->gain[pixel];
}

XC_INLINE XcPhasor
xc_phasor_times (XcPhasor a, XcPhasor b)
{
  const XcPhasor product = { a.real * b.real - a.imag * b.imag,
    a.real * b.imag + a.imag * b.real };

  return product;
}

/* The signed frequencies of an item of a spectrum with @n_rows along y. */
XC_INLINE void
xc_frequencies_of (size_t item, int32_t n_rows, int32_t k[2])
{
  const int32_t row = (int32_t) (item % (size_t) n_rows);

  k[0] = row < n_rows - row ? row : row - n_rows;
  k[1] = (int32_t) (item / (size_t) n_rows);
}

XC_INLINE XcPhasor
xc_shifted_frame (const XcAlignWork *work, uint32_t frame, const int32_t k[2])
{
  const int32_t n_rows = work->sizes[0];
  XcPhasor value = work->spectra[frame * work->n_frequencies +
      (size_t) k[1] * n_rows + (size_t) (k[0] < 0 ? k[0] + n_rows : k[0])];

  for (int axis = 0; axis < 2; axis++) {
    const int32_t size = work->sizes[axis];
    XcPhasor ramp;

    xc_sincos_turns (
        -(float) k[axis] / (float) size * work->output.shifts[axis][frame],
        &ramp.imag, &ramp.real);
    /* The Nyquist frequency stands for both of its signs. */
    if (2 * k[axis] == size || 2 * k[axis] == -size)
      ramp.imag = 0;
    value = xc_phasor_times (value, ramp);
  }
  return value;
}

XC_INLINE XcPhasor
xc_shifted_sum (const XcAlignWork *work, const int32_t k[2])
{
  XcPhasor sum = { 0, 0 };

  for (uint32_t frame = 0; frame < work->n_frames; frame++) {
    const XcPhasor value = xc_shifted_frame (work, frame, k);

    sum.real += value.real;
    sum.imag += value.imag;
  }
  return sum;
}

/* A detector's stripes lie on the axes, and would hold every frame in place. */
XC_INLINE float
xc_alignment_weight (const XcAlignWork *work, const int32_t k[2])
{
  const float fy = (float) k[0] / (float) work->sizes[0];
  const float fx = (float) k[1] / (float) work->sizes[1];

  if (XC_MAX (k[0], -k[0]) < work->axis_mask || k[1] < work->axis_mask ||
      (k[0] == 0 && k[1] == 0))
    return 0;
  return expf (-work->b_factor * (fx * fx + fy * fy) / 4) /
      (float) work->n_frequencies;
}

XC_INLINE void
xc_cross_with_others_item (const XcAlignWork *work, size_t item)
{
  int32_t k[2];

  xc_frequencies_of (item, work->band[0], k);

  const float weight = xc_alignment_weight (work, k);
  const XcPhasor sum = xc_shifted_sum (work, k);
  for (uint32_t frame = 0; frame < work->n_frames; frame++) {
    const XcPhasor own = xc_shifted_frame (work, frame, k);
    const XcPhasor others_conjugate = { weight * (sum.real - own.real),
      weight * (own.imag - sum.imag) };

    work->products[frame * work->n_in_band + item] =
        xc_phasor_times (own, others_conjugate);
  }
}

/* The top of the parabola through @peak and its neighbours @step away. */
XC_INLINE float
xc_parabola_top (const float *peak, int32_t step)
{
  const float before = *peak - peak[-step], after = *peak - peak[step];

  return before + after > 0 ? (before - after) / (2 * (before + after)) : 0;
}

XC_INLINE void
xc_find_steps_item (const XcAlignWork *work, size_t frame)
{
  const int32_t width = 2 * work->reach[1] + 1;
  const int32_t n_lags = (2 * work->reach[0] + 1) * width;
  const float *map = work->maps + frame * (size_t) n_lags;
  /* The others move too. Two frames must meet half way, or they only swap. */
  const float share = 1 - 1 / (float) work->n_frames;
  int32_t best = n_lags / 2;
  float highest = map[best];

  for (int32_t i = 0; i < n_lags; i++)
    if (map[i] > highest) {
      highest = map[i];
      best = i;
    }
  for (int axis = 0; axis < 2; axis++) {
    const int32_t reach = work->reach[axis];
    const int32_t lag = (axis == 0 ? best / width : best % width) - reach;
    const float fraction = lag > -reach && lag < reach
        ? xc_parabola_top (map + best, axis == 0 ? width : 1)
        : 0;

    work->steps[2 * frame + axis] = -share * ((float) lag + fraction);
  }
}

XC_INLINE void
xc_move_frames_item (const XcAlignWork *work, size_t frame)
{
  const float *own = work->steps + 2 * frame;
  const float *middle = work->steps + 2 * (size_t) (work->n_frames / 2);
  const float down = own[0] - middle[0], across = own[1] - middle[1];

  work->output.shifts[0][frame] += down;
  work->output.shifts[1][frame] += across;
  work->output.last_steps[frame] = sqrtf (down * down + across * across);
  work->output.numbers[frame] = (uint32_t) frame;
}

XC_INLINE void
xc_sum_frames_item (const XcAlignWork *work, size_t item)
{
  int32_t k[2];

  xc_frequencies_of (item, work->sizes[0], k);
  work->sum[item] = xc_shifted_sum (work, k);
}

XC_DEFINE_EACH (xc_apply_gain, XcGainWork)
XC_DEFINE_EACH (xc_cross_with_others, XcAlignWork)
XC_DEFINE_EACH (xc_find_steps, XcAlignWork)
XC_DEFINE_EACH (xc_move_frames, XcAlignWork)
XC_DEFINE_EACH (xc_sum_frames, XcAlignWork)
