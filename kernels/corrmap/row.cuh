/* What the fused kernels share: a warp slides along a row of moments in shared
 * memory, and stores its outputs. */
#pragma once

#include "kernels/corrmap/slide.cuh"
#include "kernels/runtime/launch.cuh"

namespace xc::corrmap {

/* The samples of a warp, and the threads of a block. */
constexpr int TILE = 32 * XC_BAND;

struct Tiling {
  XcPass pass;
  XcRange centres[XC_N_AXES];
  int tile_columns; /* of centres */
  int tile_rows;
  unsigned n_across;
  unsigned n_down;
  bool has_inner_lines;
};

/* As many blocks as the shared memory has room for, whatever the registers. */
template <class M>
constexpr int FUSED_BLOCKS = M::VECTORS == 1 ? 3
    : M::VECTORS == 2                        ? 2
                                             : 1;

/* Doubles gain little from an InnerLine. */
template <class M>
constexpr bool GAINS_INSIDE = sizeof (typename M::Real) == sizeof (float);

/* A block's tile has @n_samples columns. Its rows are left to the caller. */
template <class M>
Tiling
tile_across (const XcPass &pass, int n_samples)
{
  Tiling tiling = {};

  tiling.pass = pass;
  for (int axis = 0; axis < XC_N_AXES; axis++)
    tiling.centres[axis] = xc_pass_centres (&pass, axis);
  tiling.tile_columns =
      (n_samples + 1 - pass.window[XC_COLUMNS]) / XC_BAND * XC_BAND;
  tiling.n_across = unsigned (XC_DIV_UP (
      xc_range_length (tiling.centres[XC_COLUMNS]), tiling.tile_columns));
  tiling.has_inner_lines = (InnerLine<M>::DROPS || !pass.may_drop) &&
      XC_MAX (pass.operands[0].row_pitch, pass.operands[1].row_pitch) <=
          INT32_MAX / sizeof (typename M::Number);
  return tiling;
}

inline bool
launch_tiles (XcContext *context, const char *name, void (*kernel) (Tiling),
    const Tiling &tiling, size_t shared_bytes)
{
  const size_t n_tiles =
      tiling.pass.output.n_images * tiling.n_down * tiling.n_across;

  if (!allow_shared_bytes (
          context, kernel, int (context->device_info.max_shared_bytes)))
    return false;
  kernel<<<unsigned (n_tiles), TILE, shared_bytes, stream_of (context)>>> (
      tiling);
  return launched (context, name);
}

/* A Row has at (band, index), the first vector of a sample, and PITCH to its
 * next; group (band), the last front sum of a band; and wait (), for all that
 * read its samples. */
template <class M, class Row>
__device__ inline auto
samples_from (const Row &row, int band)
{
  return [&row, band] (
             int index) { return M::load (row.at (band, index), Row::PITCH); };
}

/* The first of @n_columns windows is centred on @first_column. */
template <class M, class Row>
__device__ inline void
finish_row (const XcPass &pass, const Row &row, size_t image,
    int64_t output_row, int64_t first_column, int n_columns)
{
  using Real = typename M::Real;
  const int window = pass.window[XC_COLUMNS];
  const int lane = threadIdx.x % 32;
  /* The lanes over the border repeat the first one's work. */
  const int band = lane * XC_BAND < n_columns ? lane : 0;
  typename M::Vector results[XC_BAND][XC_DIV_UP (M::PARTS + 1, M::PER_VECTOR)];

  slide (
      window, samples_from<M> (row, band),
      [&] (int bands_back) {
        return row.group (band + (window - 1) / XC_BAND - bands_back);
      },
      [&] (int i, const M &sum) {
        Real value[2];

        xc_finish (M::KIND, pass.normalizes, sum.values, value);
        for (int k = 0; k < M::PARTS; k++)
          results[i][0].values[k] = value[k];
        results[i][M::PARTS / M::PER_VECTOR].values[M::PARTS % M::PER_VECTOR] =
            xc_is_too_empty (M::KIND, Real (pass.min_valid), sum.values);
      },
      [] (const M &) {});

  /* Back through shared memory, so that the warp stores whole lines. */
  row.wait ();
#pragma unroll
  for (int i = 0; i < XC_BAND; i++)
    for (int k = 0; k <= M::PARTS / M::PER_VECTOR; k++)
      row.at (lane, i)[k * Row::PITCH] = results[i][k];
  __syncwarp ();

  const int stride = pass.stride[XC_COLUMNS];
  const XcRange columns = xc_pass_outputs (
      &pass, XC_COLUMNS, first_column, first_column + n_columns);
  const int first =
      int (xc_corrmap_centre (stride, columns.start) - first_column);
  const size_t index =
      xc_patch_index (&pass.output, image, output_row, columns.start);
  const int count = int (xc_range_length (columns));
  const auto read = [&] (int k, Real *value) {
    const typename M::Vector *result = row.at (0, first + k * stride);

    value[0] = result->values[0];
    value[1] = M::PARTS == 2 ? result->values[1] : 0;
    return (M::KIND & XC_MOMENTS_COUNTED) &&
        result[M::PARTS / M::PER_VECTOR * Row::PITCH]
            .values[M::PARTS % M::PER_VECTOR] != 0;
  };
  Real value[2];

  if (xc_stores_plainly (&pass)) {
    auto *to = static_cast<typename M::Number *> (pass.values) + index;
    const Real fill = Real (pass.fill);

#pragma unroll
    for (int k = 0; k < TILE; k += 32)
      if (k + lane < count) {
        const bool is_filled = read (k + lane, value);
        typename M::Number number;

        for (int part = 0; part < M::PARTS; part++)
          number.parts[part] = xc_plain_output (value, part, is_filled, fill);
        to[k + lane] = number;
      }
  } else {
#pragma unroll 1
    for (int k = lane; k < count; k += 32) {
      const bool is_filled = read (k, value);

      xc_store_output (M::KIND, &pass, index + k, value, is_filled);
    }
  }
}

} // namespace xc::corrmap
