/* A map whose window has one row. A block takes a long stretch of a signal, so
 * that little of it is overlap. */
#pragma once

#include "kernels/corrmap/row.cuh"

namespace xc::corrmap {

constexpr int SIGNAL_TILE = XC_BAND * TILE;

/* A band has its samples and then its group. That also keeps the lanes in
 * different banks. */
template <class M> struct SignalRow {
  static constexpr int BAND_PLACES = XC_BAND + 1;
  static constexpr int PITCH = BAND_PLACES * TILE;
  static constexpr size_t BYTES = 16 * M::VECTORS * PITCH;

  typename M::Vector *places;

  __device__ typename M::Vector *at (int band, unsigned index) const
  {
    return places + BAND_PLACES * band + (index + index / XC_BAND);
  }

  __device__ typename M::Vector *group_at (int band) const
  {
    return at (band, 0) + XC_BAND;
  }

  __device__ M group (int band) const
  {
    return M::load (group_at (band), PITCH);
  }

  __device__ void wait () const
  {
    __syncthreads ();
  }
};

template <class M>
__global__ void
__launch_bounds__ (TILE, FUSED_BLOCKS<M> + (M::VECTORS == 1))
    map_signals (const __grid_constant__ Tiling tiling)
{
  extern __shared__ uint4 memory[];
  const XcPass &pass = tiling.pass;
  const SignalRow<M> whole = { reinterpret_cast<typename M::Vector *> (
      memory) };
  const int window = pass.window[XC_COLUMNS];
  const unsigned line = blockIdx.x / tiling.n_across;
  const size_t image = line / tiling.n_down;
  const int64_t output_row =
      pass.output.ranges[XC_ROWS].start + line % tiling.n_down;
  const int64_t first_column = tiling.centres[XC_COLUMNS].start +
      int64_t (blockIdx.x % tiling.n_across) * tiling.tile_columns;
  const Line<M> signal (pass, XC_COLUMNS, image,
      xc_corrmap_centre (pass.stride[XC_ROWS], output_row),
      first_column - window / 2 + threadIdx.x);
  const auto fill = [&] (const auto &samples) {
#pragma unroll
    for (int k = 0; k < SIGNAL_TILE; k += TILE)
      samples (k).store (whole.at (k / XC_BAND, threadIdx.x), whole.PITCH);
  };

  if (GAINS_INSIDE<M> && tiling.has_inner_lines &&
      signal.covers (SIGNAL_TILE - TILE + 1))
    fill (signal.inner ());
  else
    fill (signal);
  whole.wait ();

  if (xc_n_groups (window) > 0) {
    if (threadIdx.x < TILE - 1)
      sum_group (samples_from<M> (whole, threadIdx.x), (window - 1) % XC_BAND)
          .store (whole.group_at (threadIdx.x), whole.PITCH);
    whole.wait ();
  }

  const int offset = threadIdx.x / 32 * TILE;
  /* A warp that has ended is not waited for. */
  if (offset < tiling.tile_columns)
    finish_row<M> (pass, SignalRow<M>{ whole.at (offset / XC_BAND, 0) }, image,
        output_row, first_column + offset,
        min (tiling.tile_columns - offset, TILE));
}

/* No GPU has the shared memory for more. */
template <class M> constexpr bool HAS_SIGNAL_KERNEL = M::VECTORS <= 4;

/* Shorter signals would leave most of a block idle. */
template <class M>
bool
fits_signals (const XcContext *context, const XcPass &pass)
{
  return HAS_SIGNAL_KERNEL<M> && pass.window[XC_ROWS] == 1 &&
      pass.window[XC_COLUMNS] <= SIGNAL_TILE * 3 / 4 &&
      (xc_range_length (xc_pass_centres (&pass, XC_COLUMNS)) >=
              SIGNAL_TILE / 2 ||
          pass.window[XC_COLUMNS] > TILE / 2) &&
      SignalRow<M>::BYTES <= context->device_info.max_shared_bytes;
}

template <class M>
bool
run_signals (XcContext *context, const XcPass &pass)
{
  Tiling tiling = tile_across<M> (pass, SIGNAL_TILE);

  tiling.n_down = unsigned (xc_range_length (pass.output.ranges[XC_ROWS]));
  return launch_tiles (
      context, "map_signals", map_signals<M>, tiling, SignalRow<M>::BYTES);
}

} // namespace xc::corrmap
