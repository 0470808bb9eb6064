#include "kernels/projection/steps.h"
#include "kernels/runtime/launch.cuh"

namespace {

constexpr uint32_t kThreads = 256;
constexpr uint32_t kPixelsPerThread = 8;

__global__ void
choose_views (XcSlicing work)
{
  for (size_t i = xc::first_item (); i < work.count; i += xc::item_step ())
    xc_choose_view (&work, uint32_t (i));
}

/* Templates that follow each other lie in one plane of the spectrum, which so
 * stays in the cache. */
__global__ void
cut_slices (XcSlicing work)
{
  const uint32_t index = blockIdx.x * kThreads + threadIdx.x;
  const XcSliceView view = work.views[blockIdx.y];

  if (index < work.n_frequencies)
    work.slices[size_t (blockIdx.y) * work.n_frequencies + index] =
        xc_slice_at (&work, &view, index);
}

__global__ void
average_edges (XcSlicing work)
{
  __shared__ double shares[kThreads];

  shares[threadIdx.x] = xc_share_of_edge_mean (
      work.output.templates + size_t (blockIdx.x) * work.size * work.size,
      work.size, threadIdx.x, kThreads);
  for (uint32_t half = kThreads / 2; half > 0; half /= 2) {
    __syncthreads ();
    if (threadIdx.x < half)
      shares[threadIdx.x] += shares[threadIdx.x + half];
  }
  if (threadIdx.x == 0)
    work.edge_means[blockIdx.x] = float (shares[0]);
}

__global__ void
subtract_means (XcSlicing work)
{
  const uint32_t n_pixels = work.size * work.size;
  const uint32_t first = blockIdx.x * kThreads * kPixelsPerThread + threadIdx.x;
  float *image = work.output.templates + size_t (blockIdx.y) * n_pixels;
  const float mean = work.edge_means[blockIdx.y];
  float values[kPixelsPerThread];

  /* All loads first, so that they overlap. */
#pragma unroll
  for (uint32_t i = 0; i < kPixelsPerThread; i++)
    values[i] =
        first + i * kThreads < n_pixels ? image[first + i * kThreads] : 0;
#pragma unroll
  for (uint32_t i = 0; i < kPixelsPerThread; i++)
    if (first + i * kThreads < n_pixels)
      image[first + i * kThreads] = values[i] - mean;
}

} // namespace

bool
xc_cut_slices_cuda (XcContext *context, const XcSlicing *work)
{
  const dim3 blocks (XC_DIV_UP (work->n_frequencies, kThreads), work->count);

  if (!xc::launch_over (
          context, "that orients slices", choose_views, work->count, *work))
    return false;
  cut_slices<<<blocks, kThreads, 0, xc::stream_of (context)>>> (*work);
  return xc::launched (context, "that cuts slices");
}

bool
xc_level_edges_cuda (XcContext *context, const XcSlicing *work)
{
  const dim3 blocks (
      XC_DIV_UP (work->size * work->size, kThreads * kPixelsPerThread),
      work->count);

  average_edges<<<work->count, kThreads, 0, xc::stream_of (context)>>> (*work);
  if (!xc::launched (context, "that averages edges"))
    return false;
  subtract_means<<<blocks, kThreads, 0, xc::stream_of (context)>>> (*work);
  return xc::launched (context, "that subtracts the edges' mean");
}
