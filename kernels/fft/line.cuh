/* One complex line of a pass in global memory, value by value and in any
 * format.
 *
 * The GPU only transforms forward, so an inverse is conjugated on its way in
 * and on its way out. Two real lines are the two parts of one complex line. */
#pragma once

#include <cuda_fp16.h>

#include "kernels/fft/butterfly.cuh"
#include "kernels/fft/pass.h"

namespace xc::fft {

__host__ __device__ constexpr uint32_t
bytes_of (XcFormat format)
{
  return format == XC_FORMAT_F16                            ? 2
      : format == XC_FORMAT_F32 || format == XC_FORMAT_CF16 ? 4
      : format == XC_FORMAT_CF64                            ? 16
                                                            : 8;
}

struct Lines {
  XcFftPass pass;
  XcFftBatch batch;
  uint32_t pairing; /* inner lines to a complex one */
  uint32_t n_inner; /* complex ones */
};

inline Lines
lines_of (const XcFftPass &pass, const XcFftBatch &batch)
{
  const uint32_t pairing = xc_fft_pairs_lines (&pass) ? 2 : 1;

  return { pass, batch, pairing,
    uint32_t (XC_DIV_UP (batch.n_lines[XC_LINE_INNER], pairing)) };
}

struct LineIndex {
  uint32_t array, outer, inner;
};

template <typename Real> struct Line {
  static constexpr bool is_double = std::is_same_v<Real, double>;
  using Complex = std::conditional_t<is_double, double2, float2>;

  const XcFftPass &pass;
  const XcFftBatch &batch;
  uint32_t array, outer, inner;
  bool has_second; /* the next inner line is paired with this one */

  XC_DEVICE Line (const Lines &lines, LineIndex index)
      : pass (lines.pass), batch (lines.batch), array (index.array),
        outer (index.outer), inner (index.inner * lines.pairing),
        has_second ((lines.pairing == 2) &
            (inner + 1 < uint32_t (batch.n_lines[XC_LINE_INNER])))
  {
  }

  /* In numbers. */
  XC_DEVICE size_t start (const XcFftSide &side) const
  {
    return array * side.line_steps[XC_LINE_ARRAY] +
        outer * side.line_steps[XC_LINE_OUTER] +
        inner * side.line_steps[XC_LINE_INNER];
  }

  static XC_DEVICE Complex load (const void *data, XcFormat format, size_t at)
  {
    if (format == XC_FORMAT_CF32) {
      const float2 value = static_cast<const float2 *> (data)[at];
      return { value.x, value.y };
    }
    if (format == XC_FORMAT_CF16) {
      const float2 value =
          __half22float2 (static_cast<const __half2 *> (data)[at]);
      return { value.x, value.y };
    }
    if constexpr (is_double) {
      if (format == XC_FORMAT_CF64)
        return static_cast<const double2 *> (data)[at];
      if (format == XC_FORMAT_F64)
        return { static_cast<const double *> (data)[at], 0 };
    }
    return { format == XC_FORMAT_F32
          ? static_cast<const float *> (data)[at]
          : __half2float (static_cast<const __half *> (data)[at]),
      0 };
  }

  XC_DEVICE void store (size_t at, Real real, Real imaginary) const
  {
    const XcFormat format = pass.output.format;
    const Real x = real * Real (pass.scale), y = imaginary * Real (pass.scale);

    if (format == XC_FORMAT_CF32)
      static_cast<float2 *> (batch.output)[at] = { float (x), float (y) };
    else if (format == XC_FORMAT_F32)
      static_cast<float *> (batch.output)[at] = float (x);
    else if (format == XC_FORMAT_CF16)
      static_cast<__half2 *> (batch.output)[at] =
          __half2 (__half (x), __half (y));
    else if (!is_double || format == XC_FORMAT_F16)
      static_cast<__half *> (batch.output)[at] = __half (x);
    else if (format == XC_FORMAT_CF64)
      static_cast<double2 *> (batch.output)[at] = { x, y };
    else
      static_cast<double *> (batch.output)[at] = x;
  }

  /* Of this line, or with @which = 1 of the second. */
  XC_DEVICE Complex sample (uint32_t index, int which) const
  {
    const XcFftSide &side = pass.input;

    if (index == XC_FFT_ABSENT || (which == 1 && !has_second))
      return { 0, 0 };

    const Real weight = index & XC_FFT_HALVED ? 0.5 : 1;
    const Complex value = load (batch.input, side.format,
        start (side) + which * side.line_steps[XC_LINE_INNER] +
            (index & ~XC_FFT_HALVED) * side.step);
    return { weight * value.x, weight * value.y };
  }

  /* From any input but a half spectrum. */
  XC_DEVICE Complex read_sample (uint32_t index) const
  {
    const Complex value = sample (index, 0);

    if (xc_fft_is_real (&pass.input))
      return { value.x, sample (index, 1).x };
    return { value.x, pass.operation == XC_FFT_INVERSE ? -value.y : value.y };
  }

  /* To any output but a half spectrum. */
  XC_DEVICE void write_sample (uint32_t index, Complex value) const
  {
    const XcFftSide &side = pass.output;
    const size_t at = start (side) + (index >> side.group_bits) * side.step +
        (index & ((1U << side.group_bits) - 1));
    const Real second = pass.operation == XC_FFT_FORWARD ? value.y : -value.y;

    store (at, value.x, second);
    if (has_second)
      store (at + side.line_steps[XC_LINE_INNER], second, 0);
  }

  XC_DEVICE uint32_t mirror (uint32_t position) const
  {
    return position == 0 ? 0 : pass.length - position;
  }

  /* The line's values at a position and at its mirror, from the half spectra @a
   * and @b of its two parts. */
  static XC_DEVICE void join_halves (Complex &value, Complex &mirrored,
      Complex a, Complex b, bool is_own_mirror)
  {
    if (is_own_mirror)
      a.y = b.y = 0;
    value = { a.x - b.y, -a.y - b.x };
    mirrored = { a.x + b.y, a.y - b.x };
  }

  static XC_DEVICE void split_halves (
      Complex value, Complex mirrored, Complex &a, Complex &b)
  {
    const Real half = 0.5;

    a = { half * (value.x + mirrored.x), half * (value.y - mirrored.y) };
    b = { half * (value.y + mirrored.y), half * (mirrored.x - value.x) };
  }

  /* In these three, values (position) is a reference to the line's value. */
  template <typename Values>
  XC_DEVICE void read (Values values, uint32_t position) const
  {
    const uint32_t index = xc_fft_index_at (&pass.input, pass.length, position);

    if (xc_fft_is_half (&pass, &pass.input))
      join_halves (values (position), values (mirror (position)),
          sample (index, 0), sample (index, 1), mirror (position) == position);
    else
      values (position) = read_sample (index);
  }

  template <typename Values>
  XC_DEVICE void write (Values values, uint32_t position) const
  {
    const XcFftSide &side = pass.output;
    const uint32_t index = xc_fft_index_at (&side, pass.length, position);

    if (index == XC_FFT_ABSENT)
      return;
    if (!xc_fft_is_half (&pass, &side))
      return write_sample (index, values (position));

    const size_t at = start (side) + index * side.step;
    Complex a, b;

    split_halves (values (position), values (mirror (position)), a, b);
    store (at, a.x, a.y);
    if (has_second)
      store (at + side.line_steps[XC_LINE_INNER], b.x, b.y);
  }

  /* Leaves the product conjugated, for the way back. */
  template <typename Values>
  XC_DEVICE void multiply (Values values, uint32_t position) const
  {
    const bool is_mirrored =
        xc_fft_is_half (&pass, &pass.reference) && 2 * position > pass.length;
    Complex s = load (batch.reference, pass.reference.format,
        start (pass.reference) + (is_mirrored ? mirror (position) : position));
    Complex t = values (position);

    s.y = is_mirrored ? s.y : -s.y;
    t.y = pass.operation == XC_FFT_CONVOLVE ? -t.y : t.y;
    if (pass.operation == XC_FFT_PHASE_CORRELATE) {
      s = direction_of (s);
      t = direction_of (t);
    }
    values (position) = { s.x * t.x - s.y * t.y, s.x * t.y + s.y * t.x };
  }

  static XC_DEVICE Complex direction_of (Complex value)
  {
    const Real magnitude = hypot (value.x, value.y);

    if (magnitude == 0)
      return value;
    return { value.x / magnitude, value.y / magnitude };
  }
};

} // namespace xc::fft
