/* Exact sums of 4-bit and 8-bit samples on tensor cores. The input is read in
 * the order it comes and rearranged only in registers. Blocks add their sums to
 * the totals atomically, which is exact in any order. */
#pragma once

#include "kernels/correlator/bytes-loader.cuh"
#include "kernels/runtime/launch.cuh"

namespace xc::bytes {

template <class Kind, XcFormat FORMAT, int POLS, bool PORTABLE> class Block {
  using Samples = Raw<FORMAT, POLS>;
  using Rows = Loader<Kind, POLS, PORTABLE>;

  static constexpr int DEPTH = STAGES<PORTABLE>;
  static constexpr int WARP_STEPS = Kind::STEPS_PER_POL * POLS / Kind::TURNS;
  static constexpr int TRIANGLE_TILES =
      Kind::TRIANGLE * (Kind::TRIANGLE + 1) / 2;
  static constexpr int RECTANGLE_TILES =
      Kind::HAS_RECTANGLES ? WARP_ROWS * WARP_COLUMNS : 0;
  static constexpr int TILES = XC_MAX (TRIANGLE_TILES, RECTANGLE_TILES);

  /* A tile in shared memory: [duo of a][duo of b][sum], with each row padded
   * against bank conflicts. */
  static constexpr int ROW_SUMS = GROUP_DUOS * XC_SUMS_PER_PAIR;
  using Spill = int[WARPS][GROUP_DUOS][ROW_SUMS + 4];
  static constexpr int SPILLS = DEPTH * STAGE_BYTES<Kind> / sizeof (Spill);

  const Work &work;
  uint8_t *const shared;
  const Share share;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const Role role = Kind::role (warp);
  Tile tiles[TILES] = {};

  /* A triangle is its own columns; COLUMNS is 0 for one. */
  template <int GROUPS, int COLUMNS>
  __device__ void multiply_step (const uint8_t *stage, int step)
  {
    Samples samples[GROUPS + COLUMNS];

#pragma unroll
    for (int k = 0; k < GROUPS + COLUMNS; k++)
      samples[k] = Rows::template read<Samples> (stage,
          k < GROUPS ? role.first_row + k : role.first_column + k - GROUPS,
          step);

#pragma unroll
    for (int part = 0; part < Samples::OPERANDS; part++) {
      Operand operands[GROUPS + COLUMNS];

#pragma unroll
      for (int k = 0; k < GROUPS + COLUMNS; k++)
        operands[k] = samples[k].operand (part);
#pragma unroll
      for (int column = 0; column < (COLUMNS > 0 ? COLUMNS : GROUPS); column++)
        if constexpr (COLUMNS > 0)
          multiply_column<Samples, PORTABLE> (tiles + column * GROUPS, operands,
              GROUPS, operands[GROUPS + column]);
        else
          multiply_column<Samples, PORTABLE> (tiles + xc_triangle_size (column),
              operands, column + 1, operands[column]);
    }
  }

  /* With no GROUPS the warp only helps to load. */
  template <int GROUPS, int COLUMNS>
  __device__ void sum_slice (const Rows &rows)
  {
    const int lead = (DEPTH - 1) * rows.span ();

    for (int start = 0, buffer = 0; start < share.n_bytes;
         start += rows.span (), buffer = buffer == DEPTH - 1 ? 0 : buffer + 1) {
      const uint8_t *stage = shared + buffer * STAGE_BYTES<Kind>;
      uint8_t *free_stage =
          shared + (buffer == 0 ? DEPTH - 1 : buffer - 1) * STAGE_BYTES<Kind>;

      Rows::wait ();
#pragma unroll
      for (int k = 0; k < WARP_STEPS; k++) {
        if constexpr (GROUPS > 0)
          multiply_step<GROUPS, COLUMNS> (stage, role.turn * WARP_STEPS + k);
        if (k == 0)
          rows.begin (free_stage, start + lead);
      }
      rows.end (free_stage, start + lead);
    }
  }

  __device__ void sum_by_role ()
  {
    const Rows rows (work, share);

#pragma unroll 1
    for (int buffer = 0; buffer < DEPTH - 1; buffer++) {
      rows.begin (shared + buffer * STAGE_BYTES<Kind>, buffer * rows.span ());
      rows.end (shared + buffer * STAGE_BYTES<Kind>, buffer * rows.span ());
    }

    if (Kind::HAS_RECTANGLES &&
        first_duo (role.first_column) >= work.shape.n_duos)
      sum_slice<0, 0> (rows);
    else if (Kind::HAS_RECTANGLES && !role.is_triangle)
      sum_slice<Kind::HAS_RECTANGLES ? WARP_ROWS : 0, WARP_COLUMNS> (rows);
    else
      sum_slice<Kind::TRIANGLE, 0> (rows);
  }

  __device__ int first_duo (int group) const
  {
    return share.in_array (group, PANEL_GROUPS) * GROUP_DUOS;
  }

  __device__ void spill (const Tile &tile, Spill &to) const
  {
    int4 *mine = reinterpret_cast<int4 *> (to[warp][lane / 4]) + lane % 4 * 4;

    for (int k = 0; k < 4; k++) {
      const int held = k % 2 * 2 + k / 2;

      mine[k] = make_int4 (tile.values[0][0][held], tile.values[0][1][held],
          tile.values[1][0][held], tile.values[1][1][held]);
    }
  }

  /* The warps that split the time each add up some rows of their tiles. */
  __device__ void add_spill (int tile, const Spill &from) const
  {
    constexpr int WARP_DUOS = GROUP_DUOS / Kind::TURNS;
    const int n_duos = work.shape.n_duos;
    const int column = role.is_triangle
        ? (tile >= 1) + (tile >= 3) + (tile >= 6)
        : tile / WARP_ROWS;
    const int row = tile -
        (role.is_triangle ? xc_triangle_size (column) : column * WARP_ROWS);
    const int first_held = role.turn * WARP_DUOS;
    const int fold_start = Kind::GROUPS == 1
        ? first_held >> work.fold_shift << work.fold_shift
        : 0;
    int u = first_duo (role.first_row + row) + first_held - fold_start;
    const int first_v = first_duo (role.first_column + column) - fold_start;
    unsigned long long *totals = reinterpret_cast<unsigned long long *> (
        work.totals + share.channel * work.shape.sums_per_channel + lane +
        xc_triangle_index (n_duos, u, first_v) * XC_SUMS_PER_PAIR);

#pragma unroll
    for (int held = first_held; held < first_held + WARP_DUOS; held++, u++) {
      for (int half = 0; half < ROW_SUMS; half += 32) {
        const int v = first_v + (half + lane) / XC_SUMS_PER_PAIR;
        int sum = 0;

        for (int turn = 0; turn < Kind::TURNS; turn++)
          sum += from[Kind::warp_of (warp, turn)][held][half + lane];
        if (u <= v && v < n_duos)
          atomicAdd (totals + half,
              static_cast<long long> (sum >> Samples::SUM_SHIFT));
      }
      totals += (n_duos - u - 1) * XC_SUMS_PER_PAIR;
    }
  }

  /* Shared memory puts the tiles in the totals' order, a few at a time. */
  __device__ void add_to_totals () const
  {
    const int n_tiles = role.is_triangle ? TRIANGLE_TILES : RECTANGLE_TILES;
    Spill *spills = reinterpret_cast<Spill *> (shared);

#pragma unroll
    for (int first = 0; first < TILES; first += SPILLS) {
      __syncthreads ();
#pragma unroll
      for (int tile = first; tile < XC_MIN (first + SPILLS, TILES); tile++)
        spill (tiles[tile], spills[tile - first]);
      __syncthreads ();
#pragma unroll 1
      for (int tile = first; tile < min (first + SPILLS, n_tiles); tile++)
        add_spill (tile, spills[tile - first]);
    }
  }

public:
  __device__ Block (
      const Work &all, uint8_t *memory, XcPair panels, unsigned job)
      : work (all), shared (memory), share (all, panels, job)
  {
  }

  __device__ void run ()
  {
    sum_by_role ();
    add_to_totals ();
  }
};

/* GROUPS is 0 for an array of any size, in panels. */
template <XcFormat FORMAT, int POLS, int GROUPS, bool PORTABLE>
__global__ void
__launch_bounds__ (THREADS, GROUPS == 1 || GROUPS == 2 ? 2 : 1)
    sum_bytes (const __grid_constant__ Work work)
{
  extern __shared__ uint4 vectors[];
  uint8_t *shared = reinterpret_cast<uint8_t *> (vectors);

  if constexpr (!PORTABLE && XC_CUDA_ARCH < 800) {
    __trap ();
  } else if constexpr (GROUPS > 0) {
    Block<Whole<GROUPS>, FORMAT, POLS, PORTABLE> (work, shared, {}, blockIdx.x)
        .run ();
  } else if (blockIdx.x < work.n_square_blocks) {
    /* The squares of a channel run together and share its rows through L2. */
    const unsigned n_squares = xc_triangle_size (work.n_panels - 1);
    const XcPair pair =
        xc_triangle_pair (work.n_panels - 1, blockIdx.x % n_squares);

    Block<Square, FORMAT, POLS, PORTABLE> (
        work, shared, { pair.a, pair.b + 1 }, blockIdx.x / n_squares)
        .run ();
  } else {
    /* The shorter blocks come last, where they fill the gaps. */
    const unsigned index = blockIdx.x - work.n_square_blocks;
    const unsigned n_jobs = unsigned (work.shape.n_channels) * work.n_slices;
    const int panel = index / n_jobs;

    Block<Diagonal, FORMAT, POLS, PORTABLE> (
        work, shared, { panel, panel }, index % n_jobs)
        .run ();
  }
}

} // namespace xc::bytes
