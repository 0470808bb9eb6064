/* Exact sums of 4-bit and 8-bit samples on tensor cores.
 *
 * Rows are copied to shared memory as they are, and rearranged only in
 * registers. A block takes one slice of time of one channel, and one of:
 *   Whole     all of an array of up to 32 duos; the 8 warps split the time
 *   Diagonal  a panel of 64 duos with itself; pairs of warps split the time
 *   Square    two different panels
 * Blocks add their sums to the totals atomically, which is exact in any order.
 */
#pragma once

#include <type_traits>

#include "kernels/correlator/bytes-operands.cuh"
#include "kernels/correlator/formulas.h"
#include "kernels/runtime/launch.cuh"

namespace xc::bytes {

constexpr int WARPS = 8;
constexpr int THREADS = 32 * WARPS;
constexpr int PANEL_GROUPS = 8;
constexpr int PANEL_DUOS = PANEL_GROUPS * GROUP_DUOS;
/* A warp has a triangle of up to 4 groups, or 4 groups against 2. */
constexpr int WARP_ROWS = 4;
constexpr int WARP_COLUMNS = 2;

struct Work {
  XcCorrelatorShape shape;
  XcSampleRows rows;
  int64_t *totals;
  size_t row_bytes;
  int slice_bytes;
  int n_slices;
  int n_panels;
  /* Up to 4 duos would leave most of a group idle, so its other rows hold later
   * times: the group is folded every 1 << fold_shift duos. */
  int fold_shift;
  bool is_aligned; /* to 16 bytes rather than 4 */
};

/* One warp's part of a block. Groups count from the first in shared memory. */
struct Role {
  bool is_triangle;
  int first_row;
  int first_column;
  int turn; /* among the warps that split the time */
};

template <int N> struct Whole {
  static constexpr int GROUPS = N;
  static constexpr int TRIANGLE = N;
  static constexpr bool HAS_RECTANGLES = false;
  static constexpr int TURNS = WARPS;
  static constexpr int STEPS_PER_POL = 8;

  static __device__ Role role (int warp)
  {
    return { true, 0, 0, warp };
  }

  static __device__ int warp_of (int warp, int turn)
  {
    return turn;
  }
};

/* Warps w and w + 4 share a tensor core: one has a triangle, one a rectangle.
 */
struct Diagonal {
  static constexpr int GROUPS = PANEL_GROUPS;
  static constexpr int TRIANGLE = WARP_ROWS;
  static constexpr bool HAS_RECTANGLES = true;
  static constexpr int TURNS = 2;
  static constexpr int STEPS_PER_POL = 4;

  static __device__ Role role (int warp)
  {
    const int half = warp / 2 % 2;

    if (warp < 4)
      return { true, half * WARP_ROWS, half * WARP_ROWS, warp % 2 };
    return { false, 0, WARP_ROWS + half * WARP_COLUMNS, warp % 2 };
  }

  static __device__ int warp_of (int warp, int turn)
  {
    return warp / 2 * 2 + turn;
  }
};

struct Square {
  static constexpr int GROUPS = 2 * PANEL_GROUPS;
  static constexpr int TRIANGLE = 0;
  static constexpr bool HAS_RECTANGLES = true;
  static constexpr int TURNS = 1;
  static constexpr int STEPS_PER_POL = 2;

  static __device__ Role role (int warp)
  {
    return { false, warp % 2 * WARP_ROWS,
      PANEL_GROUPS + warp / 2 * WARP_COLUMNS, 0 };
  }

  static __device__ int warp_of (int warp, int turn)
  {
    return warp;
  }
};

/* A stage is the same size for one polarisation and for two. */
template <class Kind>
constexpr int STAGE_BYTES =
    Kind::GROUPS *GROUP_DUOS * 2 * Kind::STEPS_PER_POL *STEP_BYTES;
/* Three stages fit every GPU from Ampere on, and two fit Turing. */
template <bool PORTABLE> constexpr int STAGES = PORTABLE ? 2 : 3;

/* Copies @size of BYTES bytes to shared memory, and zeros the rest. */
template <int BYTES, bool PORTABLE>
__device__ inline void
copy_in (uint8_t *to, const uint8_t *from, int size)
{
  if constexpr (PORTABLE) {
    using Vector = std::conditional_t<BYTES == 16, uint4, uint32_t>;

    *reinterpret_cast<Vector *> (to) = size == BYTES
        ? __ldg (reinterpret_cast<const Vector *> (from))
        : Vector{};
#pragma unroll 1
    for (int k = 0; k < size % BYTES; k++)
      to[k] = from[k];
  } else if constexpr (BYTES == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(
                     uint32_t (__cvta_generic_to_shared (to))),
        "l"(from), "r"(size));
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(
                     uint32_t (__cvta_generic_to_shared (to))),
        "l"(from), "r"(size));
  }
}

template <class Kind, XcFormat FORMAT, int POLS, bool PORTABLE> class Block {
  using Samples = Raw<FORMAT, POLS>;

  static constexpr int GROUP_ROWS = GROUP_DUOS * Samples::ROWS;
  static constexpr int PANEL_ROWS = PANEL_GROUPS * GROUP_ROWS;
  static constexpr int ROWS = Kind::GROUPS * GROUP_ROWS;
  static constexpr int STEPS = Kind::STEPS_PER_POL * POLS;
  static constexpr int ROW_BYTES = STEPS * STEP_BYTES;
  static constexpr bool FOLDS = Kind::GROUPS == 1;
  static constexpr int TRIANGLE_TILES =
      Kind::TRIANGLE * (Kind::TRIANGLE + 1) / 2;
  static constexpr int RECTANGLE_TILES =
      Kind::HAS_RECTANGLES ? WARP_ROWS * WARP_COLUMNS : 0;
  static constexpr int TILES = XC_MAX (TRIANGLE_TILES, RECTANGLE_TILES);

  const Work &work;
  uint8_t *const shared;
  const XcPair panels;
  const size_t channel;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;
  const Role role = Kind::role (warp);
  const uint8_t *slice; /* of antenna 0 */
  int slice_bytes;
  Tile tiles[TILES] = {};

  /* The array's number for a row, duo or group, from its number in the block.
   */
  __device__ int in_array (int in_block, int panel_size) const
  {
    return in_block < panel_size ? panels.a * panel_size + in_block
                                 : (panels.b - 1) * panel_size + in_block;
  }

  __device__ int stage_span () const
  {
    return FOLDS ? ROW_BYTES * (GROUP_DUOS >> work.fold_shift) : ROW_BYTES;
  }

  /* Odd duos swap the halves of each 128 bytes, against bank conflicts. */
  static __device__ int swizzle (int duo, int offset)
  {
    return offset ^ (duo % 2 * STEP_BYTES);
  }

  template <int BYTES>
  __device__ void load_stage_by (uint8_t *stage, int start) const
  {
    constexpr int ROW_THREADS = XC_MIN (ROW_BYTES / BYTES, THREADS);
    constexpr int PASS_ROWS = THREADS / ROW_THREADS;
    constexpr int UNROLL = BYTES == 16 ? 8 : 2;
    static_assert (ROW_THREADS * BYTES == ROW_BYTES && ROWS % PASS_ROWS == 0);
    const size_t antenna_pitch = work.shape.n_channels * work.rows.row_pitch;
    const int offset = threadIdx.x % ROW_THREADS * BYTES;

#pragma unroll UNROLL
    for (int pass = 0; pass < ROWS / PASS_ROWS; pass++) {
      const int row = pass * PASS_ROWS + threadIdx.x / ROW_THREADS;
      int antenna = in_array (row, PANEL_ROWS);
      int at = start + offset;

      if (FOLDS) {
        const int fold = row / Samples::ROWS >> work.fold_shift;

        antenna -= (fold << work.fold_shift) * Samples::ROWS;
        at += fold * ROW_BYTES;
      }
      const int size = antenna < work.shape.n_antennas
          ? min (max (slice_bytes - at, 0), BYTES)
          : 0;
      copy_in<BYTES, PORTABLE> (
          stage + row * ROW_BYTES + swizzle (row / Samples::ROWS, offset),
          slice + antenna * antenna_pitch + at, size);
    }
  }

  __device__ void load_stage (int buffer, int start) const
  {
    uint8_t *stage = shared + buffer * STAGE_BYTES<Kind>;

    if (start < slice_bytes && work.is_aligned)
      load_stage_by<16> (stage, start);
    else if (start < slice_bytes)
      load_stage_by<4> (stage, start);
    if constexpr (!PORTABLE)
      asm volatile("cp.async.commit_group;");
  }

  __device__ Samples read_group (
      const uint8_t *stage, int group, int step) const
  {
    const int duo = lane / 4;
    const uint8_t *first = stage +
        (group * GROUP_ROWS + duo * Samples::ROWS) * ROW_BYTES +
        swizzle (duo, step * STEP_BYTES + lane % 4 * 16);
    Samples samples;

    for (int row = 0; row < Samples::ROWS; row++)
      *reinterpret_cast<uint4 *> (samples.words[row]) =
          *reinterpret_cast<const uint4 *> (first + row * ROW_BYTES);
    return samples;
  }

  /* A triangle is its own columns; COLUMNS is 0 for one. */
  template <int GROUPS, int COLUMNS>
  __device__ void multiply_step (const uint8_t *stage, int step)
  {
    Samples samples[GROUPS + COLUMNS];

#pragma unroll
    for (int k = 0; k < GROUPS + COLUMNS; k++)
      samples[k] = read_group (stage,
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
        if (COLUMNS > 0)
          multiply_column<Samples, PORTABLE> (tiles + column * GROUPS, operands,
              GROUPS, operands[GROUPS + column]);
        else
          multiply_column<Samples, PORTABLE> (tiles + xc_triangle_size (column),
              operands, column + 1, operands[column]);
    }
  }

  template <int GROUPS, int COLUMNS>
  __device__ void multiply_stage (const uint8_t *stage)
  {
    constexpr int WARP_STEPS = STEPS / Kind::TURNS;

#pragma unroll
    for (int k = 0; k < WARP_STEPS; k++)
      multiply_step<GROUPS, COLUMNS> (stage, role.turn * WARP_STEPS + k);
  }

  __device__ void sum_slice ()
  {
    constexpr int DEPTH = STAGES<PORTABLE>;
    const bool has_duos =
        in_array (role.first_column, PANEL_GROUPS) * GROUP_DUOS <
        work.shape.n_duos;
    const int span = stage_span ();

#pragma unroll 1
    for (int buffer = 0; buffer < DEPTH - 1; buffer++)
      load_stage (buffer, buffer * span);

    for (int start = 0, buffer = 0; start < slice_bytes;
         start += span, buffer = buffer == DEPTH - 1 ? 0 : buffer + 1) {
      const uint8_t *stage = shared + buffer * STAGE_BYTES<Kind>;

      if constexpr (!PORTABLE)
        asm volatile("cp.async.wait_group %0;" ::"n"(DEPTH - 2));
      __syncthreads ();
      load_stage (
          buffer == 0 ? DEPTH - 1 : buffer - 1, start + (DEPTH - 1) * span);

      if constexpr (TRIANGLE_TILES > 0)
        if (has_duos && role.is_triangle)
          multiply_stage<Kind::TRIANGLE, 0> (stage);
      if constexpr (RECTANGLE_TILES > 0)
        if (has_duos && !role.is_triangle)
          multiply_stage<WARP_ROWS, WARP_COLUMNS> (stage);
    }
  }

  /* Where the sums of a pair of duos go, or null if nowhere. */
  __device__ unsigned long long *total_of (int tile, int pair) const
  {
    const int triangle_column = tile < 1 ? 0 : tile < 3 ? 1 : tile < 6 ? 2 : 3;
    const int column = role.is_triangle ? triangle_column : tile / WARP_ROWS;
    const int row = role.is_triangle ? tile - xc_triangle_size (triangle_column)
                                     : tile % WARP_ROWS;
    int u = in_array (role.first_row + row, PANEL_GROUPS) * GROUP_DUOS +
        pair / GROUP_DUOS;
    int v = in_array (role.first_column + column, PANEL_GROUPS) * GROUP_DUOS +
        pair % GROUP_DUOS;

    if (FOLDS) {
      const int fold_start = u >> work.fold_shift << work.fold_shift;

      u -= fold_start;
      v -= fold_start;
    }
    if (u > v || v >= work.shape.n_duos ||
        (!role.is_triangle && tile >= RECTANGLE_TILES))
      return nullptr;
    return reinterpret_cast<unsigned long long *> (work.totals +
        channel * work.shape.sums_per_channel +
        xc_sum_index (work.shape.n_duos, 2 * u, 2 * v));
  }

  /* Shared memory puts each tile in the totals' order, and adds up the warps
   * that split the time. */
  __device__ void add_to_totals ()
  {
    constexpr int LANE_SUMS = 16;
    constexpr int LANE_PITCH = LANE_SUMS + 4;
    constexpr int SHARE = 32 * LANE_SUMS / Kind::TURNS;
    auto sums = reinterpret_cast<int (*)[32][LANE_PITCH]> (shared);

#pragma unroll
    for (int tile = 0; tile < TILES; tile++) {
      const auto &values = tiles[tile].values;

      __syncthreads ();
      for (int k = 0; k < 4; k++) {
        const int held = k % 2 * 2 + k / 2;

        reinterpret_cast<int4 *> (sums[warp][lane])[k] =
            make_int4 (values[0][0][held], values[0][1][held],
                values[1][0][held], values[1][1][held]);
      }
      __syncthreads ();

#pragma unroll 4
      for (int k = 0; k < SHARE; k += 32) {
        const int index = role.turn * SHARE + k + lane;
        unsigned long long *total = total_of (tile, index / XC_SUMS_PER_PAIR);
        int sum = 0;

        for (int turn = 0; turn < Kind::TURNS; turn++)
          sum += sums[Kind::warp_of (warp, turn)][index / LANE_SUMS]
                     [index % LANE_SUMS];
        if (total != nullptr)
          atomicAdd (total + index % XC_SUMS_PER_PAIR,
              static_cast<long long> (sum >> Samples::SUM_SHIFT));
      }
    }
  }

public:
  __device__ Block (const Work &all, uint8_t *memory, XcPair pair, unsigned job)
      : work (all), shared (memory), panels (pair),
        channel (job / work.n_slices)
  {
    const size_t start = size_t (job % work.n_slices) * work.slice_bytes;

    slice = xc_row_of (&work.shape, &work.rows, 0, channel) + start;
    slice_bytes =
        int (XC_MIN (work.row_bytes - start, size_t (work.slice_bytes)));
  }

  __device__ void run ()
  {
    sum_slice ();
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
  } else {
    /* The blocks of a channel run together and share its rows through L2. */
    const unsigned n_tiles = xc_triangle_size (work.n_panels);
    const XcPair panels =
        xc_triangle_pair (work.n_panels, blockIdx.x % n_tiles);
    const unsigned job = blockIdx.x / n_tiles;

    if (panels.a == panels.b)
      Block<Diagonal, FORMAT, POLS, PORTABLE> (work, shared, panels, job)
          .run ();
    else
      Block<Square, FORMAT, POLS, PORTABLE> (work, shared, panels, job).run ();
  }
}

} // namespace xc::bytes
