/* What a window keeps of its samples, and how two parts of one are merged.
 * In C++ these are templates; a C file first defines the type `Real`.
 *
 * With P parts to a number, the moments are: the sum of a conj(b) [P], the sums
 * of |a|^2 and |b|^2, the count if COUNTED, and if CENTRED an anchor [2P] and
 * an offset [2P] for a and b. All zeros is an empty window.
 *
 * CENTRED sums are taken about the means, and merged by Chan's formula. A mean
 * is held as one of the samples plus an offset, because a mean rounded to the
 * samples' own precision would cost most digits of a small variation. */
#pragma once

#include "kernels/corrmap/numbers.h"
#include "kernels/corrmap/steps.h"

#ifdef __cplusplus
#define XC_GENERIC template <typename Real> XC_LOOP_INLINE
#else
#define XC_GENERIC XC_LOOP_INLINE
#endif

#if defined(__CUDA_ARCH__)
#define XC_UNROLL _Pragma ("unroll")
#elif defined(__CUDACC__)
#define XC_UNROLL
#else
#define XC_UNROLL _Pragma ("GCC unroll 16")
#endif

#define XC_IS_DOUBLE (sizeof (Real) == sizeof (double))

XC_GENERIC Real
xc_fused (Real x, Real y, Real z)
{
  return XC_IS_DOUBLE ? (Real) fma ((double) x, (double) y, (double) z)
                      : (Real) fmaf ((float) x, (float) y, (float) z);
}

XC_GENERIC Real
xc_root (Real x)
{
  return XC_IS_DOUBLE ? (Real) sqrt ((double) x) : (Real) sqrtf ((float) x);
}

/* 1 / @count for a whole number from 1 to 2^24. On CUDA this is the division's
 * own fast path, without the branch that would keep loads from overlapping. */
XC_GENERIC Real
xc_reciprocal (Real count)
{
#ifdef __CUDA_ARCH__
  if (!XC_IS_DOUBLE) {
    float guess;

    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"((float) count));
    return fmaf (guess, fmaf (-(float) count, guess, 1), guess);
  }
#endif
  return 1 / count;
}

/* Without a branch, so that loops of it become vectors. */
XC_GENERIC bool
xc_is_dropped (Real re, Real im, const XcDropTest *test)
{
  const Real no_data =
      XC_IS_DOUBLE ? (Real) test->value : (Real) test->float_value;
  const bool is_marked = XC_IS_DOUBLE
      ? xc_double_bits ((double) re) == XC_DROPPED_DOUBLE
      : xc_float_bits ((float) re) == XC_DROPPED_FLOAT;

  return is_marked | ((re == no_data) & (im == 0)) |
      (test->drops_nan & ((re != re) | (im != im)));
}

/* The moments of one pair of samples, each (re, im). Absent ones are zeros. */
XC_GENERIC void
xc_moments_of (
    int kind, const Real *a, const Real *b, bool is_present, Real *to)
{
  const int parts = XC_N_PARTS (kind);

  XC_UNROLL
  for (int k = 0, count = XC_N_MOMENTS (kind); k < count; k++)
    to[k] = 0;
  if (kind & XC_MOMENTS_COUNTED)
    to[parts + 2] = is_present ? 1 : 0;

  if (kind & XC_MOMENTS_CENTRED) {
    XC_UNROLL
    for (int part = 0; part < parts; part++) {
      to[parts + 3 + part] = a[part];
      to[2 * parts + 3 + part] = b[part];
    }
  } else if (parts == 1) {
    to[0] = a[0] * b[0];
    to[1] = a[0] * a[0];
    to[2] = b[0] * b[0];
  } else {
    to[0] = xc_fused (a[0], b[0], a[1] * b[1]);
    /* Not fused, so that an image with itself has no imaginary part. */
    to[1] = a[1] * b[0] - a[0] * b[1];
    to[2] = xc_fused (a[0], a[0], a[1] * a[1]);
    to[3] = xc_fused (b[0], b[0], b[1] * b[1]);
  }
}

/* Moves the means of @x to those of both, and adds the spread between them. */
XC_GENERIC void
xc_merge_means (int parts, Real *x, const Real *y)
{
  const Real x_count = x[parts + 2];
  const Real count = x_count + y[parts + 2];
  const Real share = y[parts + 2] * xc_reciprocal (count > 1 ? count : 1);
  const Real weight = x_count * share;
  Real step[4];
  Real weighted[4];

  XC_UNROLL
  for (int k = 0; k < 2 * parts; k++) {
    const int anchor = parts + 3 + k;
    const int offset = anchor + 2 * parts;

    x[anchor] = x_count == 0 ? y[anchor] : x[anchor];
    step[k] = (y[anchor] - x[anchor]) + (y[offset] - x[offset]);
    x[offset] = xc_fused (share, step[k], x[offset]);
    weighted[k] = weight * step[k];
  }

  XC_UNROLL
  for (int a = 0; a < parts; a++) {
    const int b = parts + a;

    x[0] = xc_fused (weighted[a], step[b], x[0]);
    x[parts] = xc_fused (weighted[a], step[a], x[parts]);
    x[parts + 1] = xc_fused (weighted[b], step[b], x[parts + 1]);
  }
  if (parts == 2)
    x[1] = xc_fused (weight, step[1] * step[2] - step[0] * step[3], x[1]);
}

/* Adds the window @y to @x. */
XC_GENERIC void
xc_merge (int kind, Real *x, const Real *y)
{
  const int parts = XC_N_PARTS (kind);

  if (kind & XC_MOMENTS_CENTRED)
    xc_merge_means (parts, x, y);
  XC_UNROLL
  for (int k = 0, count = XC_N_SUMS (kind); k < count; k++)
    x[k] += y[k];
}

/* Two roots, since the product of the sums overflows much sooner. */
XC_GENERIC void
xc_normalize (int kind, const Real *moments, Real *result)
{
  const int parts = XC_N_PARTS (kind);
  Real norm = xc_root (moments[parts]) * xc_root (moments[parts + 1]);

  /* An energy that overflowed gives a NaN rather than a plausible 0. */
  norm = xc_fused (norm, (Real) 0, norm);
  /* A lone sample has met no other, so a NaN is still only in its anchor. */
  if (kind & XC_MOMENTS_CENTRED) {
    XC_UNROLL
    for (int k = 0; k < 2 * parts; k++)
      norm = xc_fused (moments[parts + 3 + k], (Real) 0, norm);
  }

  const Real scale = 1 / (norm == 0 ? 1 : norm);
  XC_UNROLL
  for (int part = 0; part < parts; part++)
    result[part] = norm == 0 ? 0 : result[part] * scale;
}

XC_GENERIC Real
xc_magnitude (const Real *value)
{
  const Real re = value[0] < 0 ? -value[0] : value[0];
  const Real im = value[1] < 0 ? -value[1] : value[1];
  const Real larger = re > im ? re : im;
  const Real ratio = (re > im ? im : re) / (larger == 0 ? 1 : larger);

  return larger * xc_root (xc_fused (ratio, ratio, (Real) 1));
}

/* A complex value ends just inside the circle, so that no rounding of its
 * magnitude takes it outside again. */
XC_GENERIC void
xc_clamp (int parts, XcFormat output_part, Real *value)
{
  const Real margin = (Real) (output_part == XC_FORMAT_F64 ? 0x1p-51
          : output_part == XC_FORMAT_F32                   ? 0x1p-22
          : output_part == XC_FORMAT_F16                   ? 0x1p-10
                                                           : 0x1p-7);

  if (parts == 1) {
    value[0] = value[0] > 1 ? 1 : value[0] < -1 ? -1 : value[0];
    return;
  }

  const Real size =
      xc_root (xc_fused (value[0], value[0], value[1] * value[1]));
  const Real scale = size > 1 - margin ? (1 - margin) / size : 1;
  value[0] *= scale;
  value[1] *= scale;
}

/* The output (re, im) of a window, but for the clamp and the magnitude. */
XC_GENERIC void
xc_finish (int kind, bool normalizes, const Real *moments, Real *result)
{
  result[0] = moments[0];
  result[1] = kind & XC_MOMENTS_COMPLEX ? moments[1] : 0;
  if (normalizes)
    xc_normalize (kind, moments, result);
}

/* Whether outputs are stored in the working format, just as they come. */
XC_LOOP_INLINE bool
xc_stores_plainly (const XcPass *pass)
{
  return !pass->clamps && !pass->takes_magnitude &&
      (pass->is_double || pass->output_part == XC_FORMAT_F32);
}

/* Part @part of such an output. */
XC_GENERIC Real
xc_plain_output (const Real *value, int part, bool is_filled, Real fill)
{
  const Real chosen = !is_filled  ? value[part]
      : part == 0 || fill != fill ? fill
                                  : 0;

  return chosen != chosen ? (Real) NAN : chosen;
}

/* Stores output number @index, or the fill value in its place. */
XC_GENERIC void
xc_store_output (
    int kind, const XcPass *pass, size_t index, Real *value, bool is_filled)
{
  const bool is_complex = (kind & XC_MOMENTS_COMPLEX) && !pass->takes_magnitude;

  if ((kind & XC_MOMENTS_COMPLEX) && pass->takes_magnitude)
    value[0] = xc_magnitude (value);
  if (pass->clamps)
    xc_clamp (is_complex ? 2 : 1, pass->output_part, value);

  XC_UNROLL
  for (int part = 0, count = XC_N_PARTS (kind); part < count; part++) {
    const size_t at = is_complex ? 2 * index + (size_t) part : index;

    if (part == 1 && !is_complex)
      break;

    const Real stored =
        xc_plain_output (value, part, is_filled, (Real) pass->fill);
    if (XC_IS_DOUBLE)
      ((Real *) pass->values)[at] = stored;
    else
      xc_store_float (pass->output_part, pass->values, at, (float) stored);
  }
}

XC_GENERIC bool
xc_is_too_empty (int kind, Real min_valid, const Real *moments)
{
  return (kind & XC_MOMENTS_COUNTED) &&
      moments[XC_N_PARTS (kind) + 2] < min_valid;
}
