/* Steps that add up groups of terms, in an order that never changes.
 *
 * A header defines
 *
 *   size_t NAME_count (const Work *work, size_t group)
 *   void NAME_term (const Work *work, size_t group, size_t term, Number *sums)
 *   void NAME_finish (const Work *work, size_t group, const Number *sums)
 *
 * as XC_INLINE, and says XC_DEFINE_SUMS (NAME, Work, Number, n_sums). A term
 * adds to the sums, and must not read what another group writes. The step is
 * called as those of each.h are, with groups for items. */
#pragma once

#include "kernels/runtime/each.h"

/* Terms that a GPU works on at once in one group. */
#define XC_SUM_WIDTH 128

#ifdef __CUDACC__

namespace xc {

/* Leaves the totals with thread 0. */
template <typename Number, int n_sums>
__device__ inline void
add_over_block (Number (&sums)[n_sums])
{
  constexpr int n_warps = XC_SUM_WIDTH / 32;
  __shared__ Number of_warps[n_warps][n_sums];

#pragma unroll
  for (int i = 0; i < n_sums; i++) {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
      sums[i] += __shfl_down_sync (~0U, sums[i], distance);
    if (threadIdx.x % 32 == 0)
      of_warps[threadIdx.x / 32][i] = sums[i];
  }
  __syncthreads ();
  for (int warp = 1; threadIdx.x == 0 && warp < n_warps; warp++)
#pragma unroll
    for (int i = 0; i < n_sums; i++)
      sums[i] += of_warps[warp][i];
}

} // namespace xc

#define XC_DEFINE_SUMS(name, Work, Number, n_sums) \
  static __global__ void __launch_bounds__ (XC_SUM_WIDTH) \
      name##_kernel (const __grid_constant__ Work work) \
  { \
    const size_t count = name##_count (&work, blockIdx.x); \
    Number sums[n_sums] = {}; \
\
    for (size_t term = threadIdx.x; term < count; term += XC_SUM_WIDTH) \
      name##_term (&work, blockIdx.x, term, sums); \
    xc::add_over_block (sums); \
    if (threadIdx.x == 0) \
      name##_finish (&work, blockIdx.x, sums); \
  } \
  extern "C" bool name##_cuda ( \
      XcContext *context, const Work *work, size_t n_groups, size_t cost) \
  { \
    if (n_groups > 0) \
      name##_kernel<<<unsigned (n_groups), XC_SUM_WIDTH, 0, \
          xc::stream_of (context)>>> (*work); \
    return xc::launched (context, #name); \
  }

#else

#define XC_DEFINE_SUMS(name, Work, Number, n_sums) \
  static inline void name##_item (const Work *work, size_t group) \
  { \
    const size_t count = name##_count (work, group); \
    Number sums[n_sums] = { 0 }; \
\
    for (size_t term = 0; term < count; term++) \
      name##_term (work, group, term, sums); \
    name##_finish (work, group, sums); \
  } \
  XC_DEFINE_EACH (name, Work)

#endif
