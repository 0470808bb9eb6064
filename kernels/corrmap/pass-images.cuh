/* A map in one pass over the input. A block walks down a tile of columns a band
 * at a time. Each thread sums its column's windows into shared memory, and then
 * each warp slides along one of those rows. */
#pragma once

#include "kernels/corrmap/row.cuh"

namespace xc::corrmap {

/* Each lane keeps the group of its band. */
template <class M> struct ImageRow {
  static constexpr int PITCH = XC_BAND * TILE;

  typename M::Vector *places;
  M own_group;

  /* Each band has its own order, which keeps the lanes in different banks with
   * no padding. */
  __device__ typename M::Vector *at (int band, int index) const
  {
    const unsigned column = XC_BAND * band + index;

    return places + (column ^ (column / XC_BAND % XC_BAND));
  }

  __device__ M group (int band) const
  {
    M moments;

#pragma unroll
    for (int k = 0; k < M::COUNT; k++)
      moments.values[k] = __shfl_sync (0xffffffff, own_group.values[k], band);
    return moments;
  }

  __device__ void wait () const
  {
    __syncwarp ();
  }
};

template <class M>
size_t
image_shared_bytes (const XcPass &pass)
{
  return 16 * M::VECTORS *
      (ImageRow<M>::PITCH + size_t (xc_n_groups (pass.window[XC_ROWS])) * TILE);
}

template <class M>
__device__ inline void
finish_image_row (const Tiling &tiling, ImageRow<M> row, size_t image,
    int64_t centre_row, int64_t first_column)
{
  const XcPass &pass = tiling.pass;
  const XcRange rows =
      xc_pass_outputs (&pass, XC_ROWS, centre_row, centre_row + 1);
  const int window = pass.window[XC_COLUMNS];

  if (xc_range_length (rows) == 0)
    return;
  if (xc_n_groups (window) > 0)
    row.own_group =
        sum_group (samples_from<M> (row, min (threadIdx.x % 32, 30)),
            (window - 1) % XC_BAND);
  finish_row<M> (
      pass, row, image, rows.start, first_column, tiling.tile_columns);
}

template <class M>
__global__ void
__launch_bounds__ (TILE, FUSED_BLOCKS<M>)
    map_images (const __grid_constant__ Tiling tiling)
{
  extern __shared__ uint4 memory[];
  const XcPass &pass = tiling.pass;
  auto *rows = reinterpret_cast<typename M::Vector *> (memory);
  auto *ring = rows + M::VECTORS * ImageRow<M>::PITCH + threadIdx.x;
  const int window = pass.window[XC_ROWS];
  const int n_groups = xc_n_groups (window);
  const int warp = threadIdx.x / 32;
  const unsigned line = blockIdx.x / tiling.n_across;
  const size_t image = line / tiling.n_down;
  const int64_t first_row = tiling.centres[XC_ROWS].start +
      int64_t (line % tiling.n_down) * tiling.tile_rows;
  const int64_t first_column = tiling.centres[XC_COLUMNS].start +
      int64_t (blockIdx.x % tiling.n_across) * tiling.tile_columns;
  const int n_rows =
      int (XC_MIN (tiling.centres[XC_ROWS].end - first_row, tiling.tile_rows));
  Line<M> column (pass, XC_ROWS, image, first_row - window / 2,
      first_column - pass.window[XC_COLUMNS] / 2 + threadIdx.x);
  /* The oldest group's slot, which the band's own then takes. */
  int oldest = 0;

#pragma unroll 1
  for (int slot = 0; slot < n_groups; slot++)
    sum_group (column, window - 1 - XC_BAND * (n_groups - slot))
        .store (ring + slot * M::VECTORS * TILE, TILE);

  const bool is_inner_tile =
      __syncthreads_and (tiling.has_inner_lines && column.has_samples ());
  const auto slide_down = [&] (const auto &samples) {
    slide (
        window, samples,
        [&] (int bands_back) {
          const int slot =
              oldest - bands_back + (oldest < bands_back ? n_groups : 0);

          return M::load (ring + slot * M::VECTORS * TILE, TILE);
        },
        [&] (int i, const M &sum) {
          /* Other warps may still be reading the band before. */
          if (i == 0)
            __syncthreads ();
          sum.store (ImageRow<M>{ rows + i * TILE, {} }.at (0, threadIdx.x),
              ImageRow<M>::PITCH);
        },
        [&] (const M &group) {
          if (n_groups > 0)
            group.store (ring + oldest * M::VECTORS * TILE, TILE);
        });
  };

  for (int row = 0; row < n_rows; row += XC_BAND) {
    if (GAINS_INSIDE<M> && is_inner_tile &&
        column.covers (window + XC_BAND - 1))
      slide_down (column.inner ());
    else
      slide_down (column);
    oldest = oldest + 1 < n_groups ? oldest + 1 : 0;
    column.advance (XC_BAND);

    __syncthreads ();
    finish_image_row<M> (tiling, { rows + warp * TILE, {} }, image,
        first_row + row + warp, first_column);
  }
}

template <class M>
bool
fits_images (const XcContext *context, const XcPass &pass)
{
  return pass.window[XC_COLUMNS] <= TILE * 3 / 4 &&
      image_shared_bytes<M> (pass) <= context->device_info.max_shared_bytes;
}

template <class M>
bool
run_images (XcContext *context, const XcPass &pass)
{
  Tiling tiling = tile_across<M> (pass, TILE);

  /* Tall tiles waste less on their first groups, if enough of them are left. */
  const size_t n_strips = pass.output.n_images * tiling.n_across;
  const int64_t n_rows = xc_range_length (tiling.centres[XC_ROWS]);
  const size_t enough =
      4 * FUSED_BLOCKS<M> * context->device_info.n_multiprocessors;
  tiling.tile_rows = XC_BAND * (8 + 2 * xc_n_groups (pass.window[XC_ROWS]));
  while (tiling.tile_rows > XC_BAND &&
      n_strips * XC_DIV_UP (n_rows, tiling.tile_rows) < enough)
    tiling.tile_rows = tiling.tile_rows / (2 * XC_BAND) * XC_BAND;
  tiling.n_down = unsigned (XC_DIV_UP (n_rows, tiling.tile_rows));
  return launch_tiles (context, "map_images", map_images<M>, tiling,
      image_shared_bytes<M> (pass));
}

} // namespace xc::corrmap
