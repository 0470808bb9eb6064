/* The one kernel that runs any program of schedule.h. */
#pragma once

#include "kernels/fft/stage.cuh"
#ifndef DEPTH
#define DEPTH 9
#endif
#ifndef HINT
#define HINT ".L2::128B"
#endif

namespace xc::fft {

/* Or the compiler works out what every radix and format needs before the loops,
 * and runs out of registers. */
template <typename Settings>
XC_DEVICE const Settings &
unhoisted (const Settings &settings)
{
  int zero = 0;

  asm volatile("" : "+r"(zero));
  return (&settings)[zero];
}

/* What one thread does of one phase. */
struct Share {
  const Launch &launch;
  const XcFftPhase &phase;
  const LineIndex line_index;
  float2 *cells;
  uint32_t first_item;

  XC_DEVICE float2 &operator() (uint32_t position) const
  {
    return cells[__ldg (launch.entries + (phase.first_entry + position))];
  }

  template <int radix> XC_DEVICE void run_stage () const
  {
#pragma unroll 1
    for (uint32_t i = first_item; i < phase.n_butterflies;
         i += launch.program.line_threads)
      Butterfly<radix>{
        unhoisted (launch), unhoisted (phase), line_index, i, {}
      }.run (cells);
  }

  /* As a pass leaves them for the next: whole, and aligned in twos. */
  XC_DEVICE bool has_adjacent_halves (const Line<float> &line) const
  {
    const XcFftSide &side = line.pass.input;

    return line.is_half (side) && line.has_second && side.indices == nullptr &&
        side.count == line.count_visits (side);
  }

  /* With many loads in flight, since nothing else hides their wait. */
  XC_DEVICE void load_adjacent_halves (const Line<float> &line) const
  {
    constexpr int depth = DEPTH;
    const XcFftSide &side = line.pass.input;
    const Samples<XC_FORMAT_CF32> samples (line, side, line.batch.input);
    const uint32_t step = launch.program.line_threads;

    for (uint32_t first = first_item; first < side.count;
         first += depth * step) {
      float4 both[depth] = {};

#pragma unroll
      for (int i = 0; i < depth; i++)
        if (first + i * step < side.count)
          both[i] = load_with_neighbours (
              samples.first + size_t (first + i * step) * samples.step_bytes);
#pragma unroll
      for (int i = 0; i < depth; i++)
        if (first + i * step < side.count)
          line.join_halves<const Share &> (*this, first + i * step,
              { both[i].x, both[i].y }, { both[i].z, both[i].w });
    }
  }

  /* The next blocks need the rest of its line of the cache. */
  static XC_DEVICE float4 load_with_neighbours (const char *at)
  {
    float4 value;

#ifdef __CUDA_ARCH__
    asm("ld.global.nc" HINT ".v4.f32 {%0, %1, %2, %3}, [%4];"
        : "=f"(value.x), "=f"(value.y), "=f"(value.z), "=f"(value.w)
        : "l"(at));
#else
    value = *(const float4 *) at;
#endif
    return value;
  }

  XC_DEVICE void run_by_position () const
  {
    const Line<float> line (unhoisted (launch), line_index);
    const XcFftPass &pass = line.pass;
    const uint32_t step = launch.program.line_threads;

    if (phase.kind == XC_PHASE_LOAD && has_adjacent_halves (line))
      load_adjacent_halves (line);
    else if (phase.kind == XC_PHASE_LOAD)
      for (uint32_t i = first_item; i < line.count_visits (pass.input);
           i += step)
        line.read<const Share &> (*this, i);
    else if (phase.kind == XC_PHASE_MULTIPLY)
      for (uint32_t i = first_item; i < pass.length; i += step)
        line.multiply<const Share &> (*this, i);
    else
      for (uint32_t i = first_item; i < line.count_visits (pass.output);
           i += step)
        line.write<const Share &> (*this, i);
  }

  template <bool is_large> XC_DEVICE void run () const
  {
#define XC_CASE(radix) \
  case radix: \
    return run_stage<radix> ();

    if constexpr (is_large)
      switch (phase.radix) {
        XC_FFT_LARGE_RADICES (XC_CASE)
      }
    switch (phase.radix) {
      XC_FFT_RADICES (XC_CASE)
      default:
        return run_by_position ();
    }
#undef XC_CASE
  }
};

/* The first of its lines. */
XC_DEVICE LineIndex
locate_block (const Launch &launch, uint32_t index)
{
  const uint32_t sharing = xc_divide (&index, launch.n_sharing);
  const uint32_t group = xc_divide (&index, launch.n_groups);
  const uint32_t outer = xc_divide (&index, launch.n_outer);

  return { sharing + index, outer, group * launch.program.n_lines };
}

template <bool is_large>
XC_DEVICE void
run_phase (const Launch &launch, const XcFftPhase &phase, LineIndex block,
    uint32_t thread, float2 *cells)
{
  const XcFftProgram &program = launch.program;
  uint32_t slow = thread;
  const uint32_t fast = xc_divide (&slow, phase.n_neighbours);
  const uint32_t line = phase.is_across_lines ? fast : slow;
  const Share share = { launch, phase,
    { block.array, block.outer, block.inner + line },
    cells + line * program.line_pitch, phase.is_across_lines ? slow : fast };

  if (block.inner + line < launch.n_inner)
    share.run<is_large> ();
}

} // namespace xc::fft
