/* How the tensor-core kernel divides its work. A block takes one slice of time
 * of one channel, and one of:
 *   Whole     all of an array of up to 32 duos; the 8 warps split the time
 *   Diagonal  a panel of 64 duos with itself; pairs of warps split the time
 *   Square    two different panels */
#pragma once

#include "kernels/correlator/bytes-operands.cuh"
#include "kernels/correlator/formulas.h"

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
  unsigned n_square_blocks;
  size_t antenna_pitch;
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

/* The part of the input that one block has. */
struct Share {
  XcPair panels;
  size_t channel;
  const uint8_t *first_byte; /* of antenna 0 */
  int n_bytes;               /* of each row */

  __device__ Share (const Work &work, XcPair pair, unsigned job)
      : panels (pair), channel (job / work.n_slices)
  {
    const size_t start = size_t (job % work.n_slices) * work.slice_bytes;

    first_byte = xc_row_of (&work.shape, &work.rows, 0, channel) + start;
    n_bytes = int (XC_MIN (work.row_bytes - start, size_t (work.slice_bytes)));
  }

  /* The array's number for a row or a group, from its number in the block. */
  __device__ int in_array (int in_block, int panel_size) const
  {
    return in_block < panel_size ? panels.a * panel_size + in_block
                                 : (panels.b - 1) * panel_size + in_block;
  }
};

} // namespace xc::bytes
