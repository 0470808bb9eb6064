/* The stages of schedule.h: butterflies in registers, between shared memory and
 * the lines in global memory. */
#pragma once

#include "kernels/fft/line.cuh"
#include "kernels/fft/schedule.h"

namespace xc::fft {

struct Launch : Lines {
  XcFftProgram program;
  const uint32_t *entries;
  const float4 *twiddles;
  /* Blocks that run together share a reference's lines, and then neighbours. */
  XcDivisor n_sharing, n_groups, n_outer;
};

/* A line's samples in one format, with no choice left to make for each. */
template <XcFormat format> struct Samples {
  char *first;
  uint32_t step_bytes;
  /* To the other part of a pair of real lines. A lone line stands in for it. */
  size_t second_bytes;

  XC_DEVICE Samples (
      const Line<float> &line, const XcFftSide &side, const void *data)
      : first ((char *) data + line.start (side) * bytes_of (format)),
        step_bytes (uint32_t (side.step) * bytes_of (format)),
        second_bytes (line.has_second
                ? side.line_steps[XC_LINE_INNER] * bytes_of (format)
                : 0)
  {
  }

  using Part = std::conditional_t<format == XC_FORMAT_F16, __half, float>;

  XC_DEVICE float2 load (uint32_t index) const
  {
    const char *at = first + size_t (index) * step_bytes;

    if constexpr (format == XC_FORMAT_CF32)
      return __ldg ((const float2 *) at);
    else if constexpr (format == XC_FORMAT_CF16)
      return __half22float2 (__ldg ((const __half2 *) at));
    else
      return { float (__ldg ((const Part *) at)),
        float (__ldg ((const Part *) (at + second_bytes))) };
  }

  XC_DEVICE void store (uint32_t index, float2 value) const
  {
    char *at = first + size_t (index) * step_bytes;

    __builtin_assume (__isGlobal (at));
    if constexpr (format == XC_FORMAT_CF32) {
      *(float2 *) at = value;
    } else if constexpr (format == XC_FORMAT_CF16) {
      *(__half2 *) at = __float22half2_rn (value);
    } else {
      *(Part *) (at + second_bytes) = Part (value.y);
      *(Part *) at = Part (value.x);
    }
  }
};

template <int radix> struct Butterfly {
  const Launch &launch;
  const XcFftPhase &phase;
  const LineIndex line_index;
  const uint32_t index;
  float2 v[radix];

  XC_DEVICE Line<float> line () const
  {
    return { launch, line_index };
  }

  /* Calls visit (value, sample) for each value that @side has a sample for. */
  template <bool is_whole, typename Visit>
  XC_DEVICE void for_samples (const XcFftSide &side, Visit visit)
  {
    const uint32_t first = is_whole ? index : index - side.first;

#pragma unroll
    for (int i = 0; i < radix; i++) {
      const uint32_t sample = first + i * phase.n_butterflies;
      const uint32_t wrapped = min (sample, sample + launch.pass.length);

      if (is_whole || wrapped < side.count)
        visit (v[i], is_whole ? sample : wrapped);
    }
  }

  template <XcFormat format, bool is_whole> XC_DEVICE void load_as ()
  {
    const Samples<format> samples (
        line (), launch.pass.input, launch.batch.input);

#pragma unroll
    for (int i = 0; i < radix; i++)
      v[i] = { 0, 0 };
    for_samples<is_whole> (launch.pass.input,
        [&] (float2 &value, uint32_t at) { value = samples.load (at); });
  }

  template <XcFormat format, bool is_whole> XC_DEVICE void store_as ()
  {
    const Samples<format> samples (
        line (), launch.pass.output, launch.batch.output);

    for_samples<is_whole> (launch.pass.output,
        [&] (float2 value, uint32_t at) { samples.store (at, value); });
  }

  XC_DEVICE void scale (float real, float imaginary)
  {
#pragma unroll
    for (int i = 0; i < radix; i++)
      v[i] = { v[i].x * real, v[i].y * imaginary };
  }

  XC_DEVICE void load ()
  {
    const XcFormat format = launch.pass.input.format;

    if (format == XC_FORMAT_CF32 && phase.source == XC_END_WHOLE)
      load_as<XC_FORMAT_CF32, true> ();
    else if (format == XC_FORMAT_CF32)
      load_as<XC_FORMAT_CF32, false> ();
    else if (format == XC_FORMAT_CF16)
      load_as<XC_FORMAT_CF16, false> ();
    else if (format == XC_FORMAT_F32)
      load_as<XC_FORMAT_F32, false> ();
    else
      load_as<XC_FORMAT_F16, false> ();
    if (launch.pass.operation == XC_FFT_INVERSE)
      scale (1, -1);
    else if (xc_fft_is_real (&launch.pass.input) && !line ().has_second)
      scale (1, 0);
  }

  XC_DEVICE void store ()
  {
    const XcFormat format = launch.pass.output.format;
    const bool is_whole = phase.sink == XC_END_WHOLE;
    const float factor = float (launch.pass.scale);

    scale (factor, launch.pass.operation == XC_FFT_FORWARD ? factor : -factor);
    if (format == XC_FORMAT_CF32 && is_whole)
      store_as<XC_FORMAT_CF32, true> ();
    else if (format == XC_FORMAT_F32 && is_whole)
      store_as<XC_FORMAT_F32, true> ();
    else if (format == XC_FORMAT_CF32)
      store_as<XC_FORMAT_CF32, false> ();
    else if (format == XC_FORMAT_CF16)
      store_as<XC_FORMAT_CF16, false> ();
    else if (format == XC_FORMAT_F32)
      store_as<XC_FORMAT_F32, false> ();
    else
      store_as<XC_FORMAT_F16, false> ();
  }

  template <XcFormat format> XC_DEVICE void multiply_as ()
  {
    const XcFftSide &side = launch.pass.reference;
    const Samples<format> samples (line (), side, launch.batch.reference);

    for_samples<true> (side, [&] (float2 &value, uint32_t at) {
      const float2 reference = samples.load (at);

      value = value * float2{ reference.x, -reference.y };
    });
  }

  XC_DEVICE void turn ()
  {
    if (launch.pass.operation == XC_FFT_CONVOLVE)
      scale (1, -1);
    if (launch.pass.reference.format == XC_FORMAT_CF32)
      multiply_as<XC_FORMAT_CF32> ();
    else
      multiply_as<XC_FORMAT_CF16> ();
    transform (v);
  }

  /* The first sample of a run that this butterfly has, if the run is so long.
   */
  XC_DEVICE uint32_t first_sample () const
  {
    const uint32_t sample = phase.first_sample + index;

    return min (sample, sample - phase.n_butterflies);
  }

  XC_DEVICE void load_few ()
  {
    const uint32_t count = launch.pass.input.count;
    const uint32_t first = first_sample ();
    const uint32_t second = first + phase.n_butterflies;

    spread_two (v, line ().read_sample (first < count ? first : XC_FFT_ABSENT),
        line ().read_sample (second < count ? second : XC_FFT_ABSENT));
  }

  XC_DEVICE void store_few ()
  {
    const uint32_t sample = first_sample ();

#pragma unroll
    for (int i = 1; i < radix; i++)
      v[0] = v[0] + v[i];
    if (sample < launch.pass.output.count)
      line ().write_sample (sample, v[0]);
  }

  XC_DEVICE void apply_twiddles (uint32_t row)
  {
    const float4 *first = launch.twiddles + (phase.first_twiddles + row);
    const float4 pairs[] = { __ldg (first),
      radix > 4 ? __ldg (first + phase.n_rows) : float4{},
      radix > 16 ? __ldg (first + 2 * phase.n_rows) : float4{} };

    twiddle (v, pairs);
  }

  XC_DEVICE void run (float2 *line_cells)
  {
    const uint32_t entry = __ldg (launch.entries + (phase.first_entry + index));
    float2 *cells = line_cells + (entry & 0xffff);
    const uint32_t pitch = phase.pitch;

    if (phase.source == XC_END_SHARED) {
#pragma unroll
      for (int i = 0; i < radix; i++)
        v[i] = cells[i * pitch];
    } else if (phase.source == XC_END_FEW) {
      load_few ();
    } else {
      load ();
    }

    if (phase.source != XC_END_FEW && phase.sink != XC_END_FEW)
      transform (v);
    if (phase.turns)
      turn ();
    if (phase.n_rows > 1)
      apply_twiddles (entry >> 16);

    if (phase.sink == XC_END_SHARED) {
#pragma unroll
      for (int i = 0; i < radix; i++)
        cells[i * pitch] = v[i];
    } else if (phase.sink == XC_END_FEW) {
      store_few ();
    } else {
      store ();
    }
  }
};

} // namespace xc::fft
