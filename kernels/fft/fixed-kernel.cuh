/* A kernel for one power of two, whose indices are all constants.
 *
 * This is Stockham's algorithm. A line's thread t of T has the positions
 * t + T i in registers, before a transform and after it. Between stages they
 * pass through shared memory, where the threads may also change lines. */
#pragma once

#include "kernels/fft/blocks.cuh"
#include "kernels/fft/halves.cuh"
#include "kernels/fft/samples.cuh"

namespace xc::fft {

enum class Job {
  complex,
  product, /* there, times the reference, and back */
  from_real,
  to_real,
};

struct FixedLaunch : Blocks {
  /* For each stage but the first: [pair of factors][butterfly]. */
  const float4 *twiddles;
  uint32_t line_pitch;
  uint32_t line_bits; /* of block_lines */
  bool is_input_across, is_output_across;
};

/* @held is the values of a thread, and the radix of all stages but the last. */
template <int length, int held> struct FixedLine {
  static constexpr int threads = length / held;

  /* The padding keeps a stage's stores in different banks. */
  static __host__ __device__ constexpr uint32_t cell_of (uint32_t position)
  {
    return position + position / held;
  }

  /* Of the stage after those whose radices multiply to @span. */
  static __host__ __device__ constexpr int radix_after (int span)
  {
    return XC_MIN (held, length / span);
  }

  static __host__ __device__ constexpr int n_pairs_after (int span)
  {
    return XC_DIV_UP (radix_after (span), 4);
  }

  const FixedLaunch &launch;
  float2 *const all_cells;
  const LineIndex block;
  uint32_t thread, line_index;
  float2 v[held];

  XC_DEVICE void take_line (bool is_across)
  {
    thread =
        is_across ? threadIdx.x >> launch.line_bits : threadIdx.x % threads;
    line_index = is_across ? threadIdx.x & (launch.block_lines - 1)
                           : threadIdx.x / threads;
  }

  XC_DEVICE bool has_line () const
  {
    return block.inner + line_index < launch.n_inner;
  }

  /* Threads without a line read the last, and write nothing. */
  XC_DEVICE Line<float> line () const
  {
    return { launch,
      { block.array, block.outer,
          min (block.inner + line_index, launch.n_inner - 1) } };
  }

  /* Of the position @start plus the constant @offset. */
  XC_DEVICE float2 &cell (uint32_t start, uint32_t offset) const
  {
    return (all_cells + line_index * launch.line_pitch +
        cell_of (start + offset % held))[cell_of (offset - offset % held)];
  }

  XC_DEVICE float2 &own_cell (int i) const
  {
    return cell (thread, threads * i);
  }

  XC_DEVICE float2 &mirror_cell (int i) const
  {
    return cell (threads - thread, threads * (held - 1 - i));
  }

  XC_DEVICE void scale (float real, float imaginary)
  {
#pragma unroll
    for (int i = 0; i < held; i++)
      v[i] = { v[i].x * real, v[i].y * imaginary };
  }

  /* Calls visit (value, index) for the first @count values, if @side has them.
   */
  template <int count, XcFormat format, typename Visit>
  XC_DEVICE void for_samples (
      const XcFftSide &side, Samples<format> &samples, Visit visit)
  {
    if (count == held && side.count == length && side.first == 0) {
      samples.pick (thread, threads);
#pragma unroll
      for (int i = 0; i < held; i++)
        visit (v[i], i);
      return;
    }
#pragma unroll
    for (int i = 0; i < count; i++) {
      const uint32_t index = (thread - side.first + threads * i) % length;

      if (index < side.count)
        visit (v[i], index);
    }
  }

  template <XcFormat format, int count> XC_DEVICE void load (bool conjugates)
  {
    Samples<format> samples (line (), launch.pass.input, launch.batch.input);

#pragma unroll
    for (int i = 0; i < held; i++)
      v[i] = {};
    for_samples<count> (launch.pass.input, samples,
        [&] (float2 &value, uint32_t index) { value = samples.load (index); });
#pragma unroll
    for (int i = 0; conjugates && i < count; i++)
      v[i].y = -v[i].y;
  }

  template <XcFormat format> XC_DEVICE void load_and_begin (bool conjugates)
  {
    const XcFftSide &side = launch.pass.input;

    if (side.first + side.count <= length / 4) {
      load<format, held / 4> (conjugates);
      transform_first<held / 4> (v);
    } else {
      load<format, held> (conjugates);
      transform (v);
    }
  }

  template <XcFormat format> XC_DEVICE void store ()
  {
    Samples<format> samples (
        line (), launch.pass.output, launch.batch.output, true);

    if (has_line ())
      for_samples<held> (launch.pass.output, samples,
          [&] (float2 value, uint32_t index) { samples.store (index, value); });
  }

  /* The half spectra of a pair lie between passes, adjacent and aligned. */
  XC_DEVICE void load_halves ()
  {
    const Line<float> pair = line ();
    Samples<XC_FORMAT_CF32> samples (
        pair, launch.pass.input, launch.batch.input);
    float4 both[held / 2 + 1] = {};

    samples.pick (thread, threads);
#pragma unroll
    for (int i = 0; i <= held / 2; i++)
      if (i < held / 2 || thread == 0)
        both[i] = load_two_once (samples.address (samples.first, i));
#pragma unroll
    for (int i = 0; i <= held / 2; i++)
      if (i < held / 2 || thread == 0)
        pair.join_halves (v[i], mirror_cell (i), { both[i].x, both[i].y },
            pair.has_second ? float2{ both[i].z, both[i].w } : float2{},
            i % (held / 2) == 0 && thread == 0);
    __syncthreads ();
#pragma unroll
    for (int i = held / 2; i < held; i++)
      v[i] = own_cell (i);
  }

  XC_DEVICE void store_halves ()
  {
    Samples<XC_FORMAT_CF32> samples (
        line (), launch.pass.output, launch.batch.output);

    __syncthreads ();
#pragma unroll
    for (int i = held / 2; i < held; i++)
      own_cell (i) = v[i];
    if (thread == 0)
      mirror_cell (0) = v[0];
    __syncthreads ();

    samples.pick (thread, threads);
#pragma unroll
    for (int i = 0; i <= held / 2; i++)
      if (has_line () && (i < held / 2 || thread == 0)) {
        float2 a, b;

        Line<float>::split_halves (v[i], mirror_cell (i), a, b);
        *reinterpret_cast<float4 *> (
            samples.address (samples.first, i)) = { a.x, a.y, b.x, b.y };
      }
  }

  /* Leaves the product with its parts swapped, which makes a forward transform
   * the inverse, with its parts swapped too. */
  XC_DEVICE void multiply ()
  {
    const float2 *reference =
        static_cast<const float2 *> (launch.batch.reference) +
        line ().start (launch.pass.reference) + thread;

    if (launch.pass.operation == XC_FFT_CONVOLVE)
      scale (1, -1);
#pragma unroll
    for (int i = 0; i < held; i++) {
      const float2 s =
          load_once (reinterpret_cast<const char *> (reference + threads * i));

      v[i] = v[i] * float2{ s.y, s.x };
    }
  }

  template <int span> XC_DEVICE void run_stage (const float4 *twiddles)
  {
    constexpr int radix = radix_after (span), count = held / radix;

#pragma unroll
    for (int k = 0; k < count; k++) {
      const float4 *row = twiddles + thread % span + threads * k;
      float2 values[radix], factors[2 * n_pairs_after (span)];

#pragma unroll
      for (int i = 0; i < n_pairs_after (span); i++) {
        const float4 pair = __ldg (row + span * i);

        factors[2 * i] = { pair.x, pair.y };
        factors[2 * i + 1] = { pair.z, pair.w };
      }
#pragma unroll
      for (int i = 0; i < radix; i++)
        values[i] = own_cell (k + count * i);
      transform_twiddled (values, factors);
#pragma unroll
      for (int i = 0; i < radix; i++)
        v[k + count * i] = values[i];
    }
  }

  /* The stages after those whose radices multiply to @span. */
  template <int span>
  XC_DEVICE void finish (const float4 *twiddles, bool are_cells_free)
  {
    constexpr int step = span / held;
    float2 *cells = &cell (thread / step * span + thread % step, 0);

    if (!are_cells_free)
      __syncthreads ();
#pragma unroll
    for (int i = 0; i < held; i++)
      cells[cell_of (step * i)] = v[i];
    take_line (launch.is_output_across);
    __syncthreads ();

    run_stage<span> (twiddles);
    if constexpr (span * held < length)
      finish<span * held> (twiddles + span * n_pairs_after (span), false);
  }

  template <Job job> XC_DEVICE void run ()
  {
    take_line (launch.is_input_across);
    if constexpr (job == Job::to_real) {
      load_halves ();
      transform (v);
    } else {
      load_and_begin<job == Job::from_real ? XC_FORMAT_F32 : XC_FORMAT_CF32> (
          job == Job::complex && launch.pass.operation == XC_FFT_INVERSE);
    }
    finish<held> (launch.twiddles, job != Job::to_real);

    if constexpr (job == Job::from_real) {
      store_halves ();
    } else if constexpr (job == Job::product) {
      multiply ();
      transform (v);
      finish<held> (launch.twiddles, false);
#pragma unroll
      for (int i = 0; i < held; i++)
        v[i] = { v[i].y, v[i].x };
      if (launch.output_scale.x != 1)
        scale (launch.output_scale.x, launch.output_scale.x);
      store<XC_FORMAT_CF32> ();
    } else {
      scale (launch.output_scale.x, launch.output_scale.y);
      store<job == Job::to_real ? XC_FORMAT_F32 : XC_FORMAT_CF32> ();
    }
  }
};

} // namespace xc::fft
