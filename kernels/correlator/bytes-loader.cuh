/* Copies rows to shared memory as they are, a stage at a time. */
#pragma once

#include "kernels/correlator/bytes-layout.cuh"

namespace xc::bytes {

__device__ inline uint32_t
shared_address (const uint8_t *pointer)
{
  return uint32_t (__cvta_generic_to_shared (pointer));
}

/* Predicated rather than branched, so that it can hide among the multiplies. */
template <bool PORTABLE>
__device__ inline void
copy_vector_if (bool wanted, uint8_t *to, const uint8_t *from)
{
  if constexpr (!PORTABLE)
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0;"
                 "  @p cp.async.cg.shared.global [%0], [%1], 16; }" ::"r"(
                     shared_address (to)),
        "l"(from), "r"(int (wanted)));
  else if (wanted)
    *reinterpret_cast<uint4 *> (to) =
        __ldg (reinterpret_cast<const uint4 *> (from));
}

/* Copies @size of 4 bytes, and zeros the rest. */
template <bool PORTABLE>
__device__ inline void
copy_word (uint8_t *to, const uint8_t *from, int size)
{
  if constexpr (!PORTABLE)
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(
                     shared_address (to)),
        "l"(from), "r"(size));
  else if (size == 4)
    *reinterpret_cast<uint32_t *> (to) =
        *reinterpret_cast<const uint32_t *> (from);
  else
    for (int k = 0; k < 4; k++)
      to[k] = k < size ? from[k] : 0;
}

/* Rows of antennas that do not exist are left as they are: their products are
 * never read. */
template <class Kind, int POLS, bool PORTABLE> class Loader {
  static constexpr int DUO_ROWS = 2 / POLS;
  static constexpr int GROUP_ROWS = GROUP_DUOS * DUO_ROWS;
  static constexpr int PANEL_ROWS = PANEL_GROUPS * GROUP_ROWS;
  static constexpr int ROW_BYTES = Kind::STEPS_PER_POL * POLS * STEP_BYTES;
  static constexpr int ROW_THREADS = ROW_BYTES / 16;
  static constexpr int PASS_ROWS = THREADS / ROW_THREADS;
  static constexpr int PASSES = Kind::GROUPS * GROUP_ROWS / PASS_ROWS;
  static constexpr bool FOLDS = Kind::GROUPS == 1;

  const Work &work;
  const Share &share;
  const int first_row = threadIdx.x / ROW_THREADS;
  const int column = threadIdx.x % ROW_THREADS;

  /* Odd duos swap the halves of each 128 bytes, against bank conflicts. */
  static __device__ int place_of (int row, int offset)
  {
    return row * ROW_BYTES + (offset ^ (row / DUO_ROWS % 2 * STEP_BYTES));
  }

  /* Calls @copy (row, antenna, where its stage starts) for the thread's rows.
   */
  template <class Copy>
  __device__ void for_each_row (int start, Copy copy) const
  {
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
      const int row = pass * PASS_ROWS + first_row;
      const int fold = FOLDS ? row / DUO_ROWS >> work.fold_shift : 0;
      const int antenna = share.in_array (pass * PASS_ROWS, PANEL_ROWS) +
          first_row - (fold << work.fold_shift) * DUO_ROWS;

      copy (row, antenna, start + fold * ROW_BYTES);
    }
  }

  __device__ bool is_regular (int start) const
  {
    return work.is_aligned && start + span () <= share.n_bytes;
  }

public:
  __device__ Loader (const Work &all, const Share &part)
      : work (all), share (part)
  {
  }

  /* The bytes of a row that one stage holds. */
  __device__ int span () const
  {
    return FOLDS ? ROW_BYTES * (GROUP_DUOS >> work.fold_shift) : ROW_BYTES;
  }

  /* Starts loading the stage at @start, if it is aligned and complete. */
  __device__ void begin (uint8_t *stage, int start) const
  {
    const int n_antennas = is_regular (start) ? work.shape.n_antennas : 0;

    for_each_row (start, [&] (int row, int antenna, int at) {
      copy_vector_if<PORTABLE> (antenna < n_antennas,
          stage + place_of (row, 16 * column),
          share.first_byte + antenna * work.antenna_pitch + (at + 16 * column));
    });
  }

  /* Starts loading it otherwise. */
  __device__ void end (uint8_t *stage, int start) const
  {
    if (!is_regular (start) && start < share.n_bytes) {
#pragma unroll 1
      for (int offset = 4 * column; offset < ROW_BYTES;
           offset += 4 * ROW_THREADS)
        for_each_row (start, [&] (int row, int antenna, int at) {
          if (antenna < work.shape.n_antennas)
            copy_word<PORTABLE> (stage + place_of (row, offset),
                share.first_byte + antenna * work.antenna_pitch + (at + offset),
                min (max (share.n_bytes - at - offset, 0), 4));
        });
    }
    if constexpr (!PORTABLE)
      asm volatile("cp.async.commit_group;" ::: "memory");
  }

  /* Waits for the oldest stage, and for all warps to leave the one before it.
   * Warps of different roles come from different places, so the barrier is a
   * named one. */
  static __device__ void wait ()
  {
    if constexpr (!PORTABLE)
      asm volatile("cp.async.wait_group %0;" ::"n"(STAGES<PORTABLE> - 2)
                   : "memory");
    asm volatile("barrier.sync 1, %0;" ::"n"(THREADS) : "memory");
  }

  /* A lane's part of one step of a group. */
  template <class Samples>
  static __device__ Samples read (const uint8_t *stage, int group, int step)
  {
    const int lane = threadIdx.x % 32;
    const uint8_t *first = stage + group * GROUP_ROWS * ROW_BYTES +
        place_of (lane / 4 * DUO_ROWS, step * STEP_BYTES + lane % 4 * 16);
    Samples samples;

    for (int row = 0; row < DUO_ROWS; row++)
      *reinterpret_cast<uint4 *> (samples.words[row]) =
          *reinterpret_cast<const uint4 *> (first + row * ROW_BYTES);
    return samples;
  }
};

} // namespace xc::bytes
