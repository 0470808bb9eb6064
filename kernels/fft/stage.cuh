/* The stages of schedule.h: butterflies in registers, between shared memory and
 * the lines in global memory. */
#pragma once

#include "kernels/fft/blocks.cuh"
#include "kernels/fft/samples.cuh"

namespace xc::fft {

struct Launch : Blocks {
  XcFftProgram program;
  const uint32_t *entries;
  const float4 *twiddles;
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

  /* Calls visit (value, samples, index) for each value that @side has. */
  template <XcFormat format, bool is_whole, bool is_output = false,
      typename Visit>
  XC_DEVICE void for_samples (
      const XcFftSide &side, const void *data, Visit visit)
  {
    Samples<format> samples (line (), side, data, is_output);

    if (is_whole)
      samples.pick (index, phase.n_items);
#pragma unroll
    for (uint32_t i = 0; i < radix; i++) {
      const uint32_t sample = index - side.first + i * phase.n_items;
      const uint32_t wrapped = min (sample, sample + launch.pass.length);

      if (is_whole || wrapped < side.count)
        visit (v[i], samples, is_whole ? i : wrapped);
    }
  }

  template <XcFormat format, bool is_whole> XC_DEVICE void load_as ()
  {
#pragma unroll
    for (int i = 0; i < radix; i++)
      v[i] = { 0, 0 };
    for_samples<format, is_whole> (launch.pass.input, launch.batch.input,
        [] (float2 &value, auto &samples, uint32_t at) {
          value = samples.load (at);
        });
  }

  template <XcFormat format, bool is_whole> XC_DEVICE void store_as ()
  {
    for_samples<format, is_whole, true> (launch.pass.output,
        launch.batch.output, [] (float2 value, auto &samples, uint32_t at) {
          samples.store (at, value);
        });
  }

  XC_DEVICE void scale (float real, float imaginary)
  {
#pragma unroll
    for (int i = 0; i < radix; i++)
      v[i] = { v[i].x * real, v[i].y * imaginary };
  }

  /* Of the imaginary parts; a lone real line has none. */
  XC_DEVICE float input_sign () const
  {
    if (launch.pass.operation == XC_FFT_INVERSE)
      return -1;
    return xc_fft_is_real (&launch.pass.input) && !line ().has_second ? 0 : 1;
  }

  XC_DEVICE void load ()
  {
    const XcFormat format = launch.pass.input.format;

    if (format == XC_FORMAT_CF32 && phase.access == XC_ACCESS_WHOLE)
      load_as<XC_FORMAT_CF32, true> ();
    else if (format == XC_FORMAT_CF32)
      load_as<XC_FORMAT_CF32, false> ();
    else if (format == XC_FORMAT_CF16)
      load_as<XC_FORMAT_CF16, false> ();
    else if (format == XC_FORMAT_F32)
      load_as<XC_FORMAT_F32, false> ();
    else
      load_as<XC_FORMAT_F16, false> ();
    if (input_sign () != 1)
      scale (1, input_sign ());
  }

  XC_DEVICE void store ()
  {
    const XcFormat format = launch.pass.output.format;
    const bool is_whole = phase.access == XC_ACCESS_WHOLE;
    if (launch.output_scale.x != 1 || launch.output_scale.y != 1)
      scale (launch.output_scale.x, launch.output_scale.y);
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
    for_samples<format, true> (launch.pass.reference, launch.batch.reference,
        [] (float2 &value, auto &samples, uint32_t at) {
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

    return min (sample, sample - phase.n_items);
  }

  template <XcFormat format> XC_DEVICE void load_two_as ()
  {
    const Samples<format> samples (
        line (), launch.pass.input, launch.batch.input);

#pragma unroll
    for (int i = 0; i < 2; i++) {
      const uint32_t sample = first_sample () + i * phase.n_items;

      v[i] =
          sample < launch.pass.input.count ? samples.load (sample) : float2{};
    }
  }

  XC_DEVICE void load_few ()
  {
    const XcFormat format = launch.pass.input.format;

    if (format == XC_FORMAT_CF32)
      load_two_as<XC_FORMAT_CF32> ();
    else if (format == XC_FORMAT_CF16)
      load_two_as<XC_FORMAT_CF16> ();
    else if (format == XC_FORMAT_F32)
      load_two_as<XC_FORMAT_F32> ();
    else
      load_two_as<XC_FORMAT_F16> ();

    const float sign = input_sign ();
    spread_two (v, { v[0].x, sign * v[0].y }, { v[1].x, sign * v[1].y });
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

  template <XcPhaseKind kind>
  XC_DEVICE void run (float2 *line_cells, uint32_t entry)
  {
    const float4 *row =
        launch.twiddles + (phase.first_twiddles + (entry >> 16));
    const bool needs_twiddles = kind != XC_PHASE_LAST_STAGE;
    const float4 twiddles[] = { needs_twiddles ? __ldg (row) : float4{},
      needs_twiddles && radix > 4 ? __ldg (row + phase.n_rows) : float4{},
      needs_twiddles && radix > 16 ? __ldg (row + 2 * phase.n_rows)
                                   : float4{} };
    float2 *cells = line_cells + (entry & 0xffff);
    const uint32_t pitch = phase.pitch;

    if (kind == XC_PHASE_FEW_INPUTS) {
      load_few ();
    } else if (kind == XC_PHASE_STAGE && phase.access != XC_ACCESS_SHARED) {
      load ();
    } else {
#pragma unroll
      for (int i = 0; i < radix; i++)
        v[i] = cells[i * pitch];
    }

    if (kind != XC_PHASE_FEW_INPUTS && kind != XC_PHASE_FEW_OUTPUTS)
      transform (v);
    if (kind == XC_PHASE_TURN)
      turn ();
    if (needs_twiddles)
      twiddle (v, twiddles);

    if (kind == XC_PHASE_FEW_OUTPUTS) {
      store_few ();
    } else if (kind == XC_PHASE_LAST_STAGE &&
        phase.access != XC_ACCESS_SHARED) {
      store ();
    } else {
#pragma unroll
      for (int i = 0; i < radix; i++)
        cells[i * pitch] = v[i];
    }
  }
};

} // namespace xc::fft
