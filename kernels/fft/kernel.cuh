/* What a thread does of any program of schedule.h. */
#pragma once

#include "kernels/fft/stage.cuh"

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

/* One thread's items of one phase, all of one line. */
struct Share {
  const Launch &launch;
  const XcFftPhase &phase;
  LineIndex line_index;
  float2 *cells;
  uint32_t first_item;
  /* Loaded while the thread waits for the phase before. */
  uint32_t first_entry;

  XC_DEVICE uint32_t entry_of (uint32_t item) const
  {
    return __ldg (launch.entries + (phase.first_entry + item));
  }

  XC_DEVICE float2 &operator() (uint32_t position) const
  {
    return cells[entry_of (position) & 0xffff];
  }

  template <int radix, XcPhaseKind kind> XC_DEVICE void run_butterflies () const
  {
    uint32_t entry = first_entry;

#pragma unroll 1
    for (uint32_t i = first_item;; entry = entry_of (i)) {
      Butterfly<radix>{
        unhoisted (launch), unhoisted (phase), line_index, i, {}
      }.template run<kind> (cells, entry);
      i += launch.program.line_threads;
      if (i >= phase.n_items)
        return;
    }
  }

  template <int radix> XC_DEVICE void run_stage () const
  {
    if (phase.kind == XC_PHASE_STAGE)
      run_butterflies<radix, XC_PHASE_STAGE> ();
    else if (phase.kind == XC_PHASE_LAST_STAGE)
      run_butterflies<radix, XC_PHASE_LAST_STAGE> ();
    else if (phase.kind == XC_PHASE_TURN)
      run_butterflies<radix, XC_PHASE_TURN> ();
    else if (phase.kind == XC_PHASE_FEW_INPUTS)
      run_butterflies<radix, XC_PHASE_FEW_INPUTS> ();
    else
      run_butterflies<radix, XC_PHASE_FEW_OUTPUTS> ();
  }

  /* A whole half spectrum in cf32. That of a pair lies between two passes, so
   * its two lines are adjacent and aligned. */
  XC_DEVICE bool is_plain_half (
      const Line<float> &line, const XcFftSide &side) const
  {
    return xc_fft_is_half (&line.pass, &side) &&
        side.format == XC_FORMAT_CF32 && side.indices == nullptr &&
        side.count == phase.n_items;
  }

  /* With many loads in flight, since nothing else hides their wait. Those past
   * the end repeat the last. */
  template <bool is_pair, int depth>
  XC_DEVICE void load_halves (const Line<float> &line) const
  {
    const Samples<XC_FORMAT_CF32> samples (
        line, line.pass.input, line.batch.input);
    const uint32_t step = launch.program.line_threads, count = phase.n_items;

    for (uint32_t first = first_item; first < count; first += depth * step) {
      uint32_t entries[depth];
      float4 both[depth] = {};

#pragma unroll
      for (int i = 0; i < depth; i++)
        entries[i] = entry_of (min (first + i * step, count - 1));
#pragma unroll
      for (int i = 0; i < depth; i++) {
        const char *at =
            samples.address (samples.first, min (first + i * step, count - 1));
        const float2 lone = is_pair ? float2{} : load_once (at);

        both[i] = is_pair ? load_two_once (at) : float4{ lone.x, lone.y, 0, 0 };
      }
#pragma unroll
      for (int i = 0; i < depth; i++) {
        const uint32_t cell = entries[i] & 0xffff, mirror = entries[i] >> 16;

        if (first + i * step < count)
          line.join_halves (cells[cell], cells[mirror],
              { both[i].x, both[i].y }, { both[i].z, both[i].w },
              cell == mirror);
      }
    }
  }

  XC_DEVICE void store_halves (const Line<float> &line) const
  {
    constexpr int depth = 9;
    const Samples<XC_FORMAT_CF32> samples (
        line, line.pass.output, line.batch.output);
    const uint32_t step = launch.program.line_threads, count = phase.n_items;
    const float scale = launch.output_scale.x;

    for (uint32_t first = first_item; first < count; first += depth * step) {
      uint32_t entries[depth];

#pragma unroll
      for (int i = 0; i < depth; i++)
        entries[i] = entry_of (min (first + i * step, count - 1));
#pragma unroll
      for (int i = 0; i < depth; i++) {
        char *at = samples.address (samples.first, first + i * step);
        float2 a, b;

        line.split_halves (
            cells[entries[i] & 0xffff], cells[entries[i] >> 16], a, b);
        if (first + i * step < count && line.has_second)
          *(float4 *) at = { a.x, a.y, b.x, b.y };
        else if (first + i * step < count)
          *(float2 *) at = { scale * a.x, scale * a.y };
      }
    }
  }

  template <bool is_large> XC_DEVICE void run_by_position () const
  {
    const Line<float> line (unhoisted (launch), line_index);
    /* A thread has half as many positions as values of a butterfly, and one
     * more. */
    constexpr int depth = is_large ? 17 : 9;

    if (phase.kind == XC_PHASE_LOAD && is_plain_half (line, line.pass.input))
      return line.has_second ? load_halves<true, depth> (line)
                             : load_halves<false, depth> (line);
    if (phase.kind == XC_PHASE_STORE && is_plain_half (line, line.pass.output))
      return store_halves (line);

    for (uint32_t i = first_item; i < phase.n_items;
         i += launch.program.line_threads)
      if (phase.kind == XC_PHASE_LOAD)
        line.read<const Share &> (*this, i);
      else if (phase.kind == XC_PHASE_MULTIPLY)
        line.multiply<const Share &> (*this, i);
      else
        line.write<const Share &> (*this, i);
  }

  template <bool is_large> XC_DEVICE void run () const
  {
#define XC_CASE(radix) \
  case radix: \
    return run_stage<radix> ();

    if (first_item >= phase.n_items)
      return;
    if constexpr (is_large)
      switch (phase.radix) {
        XC_FFT_LARGE_RADICES (XC_CASE)
      }
    else
      switch (phase.radix) {
        XC_FFT_RADICES (XC_CASE)
      }
    run_by_position<is_large> ();
#undef XC_CASE
  }
};

XC_DEVICE Share
take_share (const Launch &launch, const XcFftPhase &phase, LineIndex block,
    uint32_t thread, float2 *cells)
{
  uint32_t slow = thread;
  const uint32_t fast = xc_divide (&slow, phase.n_neighbours);
  const uint32_t line = phase.is_across_lines ? fast : slow;
  const uint32_t item = phase.is_across_lines ? slow : fast;
  Share share = { launch, phase,
    { block.array, block.outer, block.inner + line },
    cells + line * launch.program.line_pitch,
    block.inner + line < launch.n_inner ? item : UINT32_MAX, 0 };

  const uint32_t *entry =
      launch.entries + (phase.first_entry + min (item, phase.n_items - 1));

  /* A load that the compiler leaves before the barrier. */
  XC_PTX (volatile("ld.global.u32 %0, [%1];"
                   : "=r"(share.first_entry)
                   : "l"(entry)),
      share.first_entry = *entry);
  return share;
}

} // namespace xc::fft
