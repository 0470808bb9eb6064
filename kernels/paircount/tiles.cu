#include <cub/block/block_reduce.cuh>

#include "kernels/paircount/tile-steps.h"
#include "kernels/runtime/launch.cuh"

namespace {

constexpr int measure_threads = 256;

struct JoinExtents {
  __device__ XcExtent operator() (XcExtent a, const XcExtent &b) const
  {
    xc_extent_include (&a, &b);
    return a;
  }
};

__global__ void
measure (const __grid_constant__ XcTileWork work, XcExtent *parts)
{
  using Reduce = cub::BlockReduce<XcExtent, measure_threads>;
  __shared__ Reduce::TempStorage room;
  XcExtent extent = xc_extent_empty ();

  for (size_t point = xc::first_item (); point < work.points.count;
       point += xc::item_step ())
    xc_extent_include_point (&extent, &work, point);
  extent = Reduce (room).Reduce (extent, JoinExtents ());
  if (threadIdx.x == 0)
    parts[blockIdx.x] = extent;
}

__global__ void
step_items (
    const __grid_constant__ XcTileWork work, XcTileStep step, size_t count)
{
  for (size_t item = xc::first_item (); item < count; item += xc::item_step ())
    xc_tile_step (&work, step, item);
}

} // namespace

bool
xc_tile_measure_cuda (
    XcContext *context, const XcTileWork *work, XcExtent *parts)
{
  measure<<<XC_EXTENT_PARTS, measure_threads, 0, xc::stream_of (context)>>> (
      *work, parts);
  return xc::launched (context, "that measures points");
}

bool
xc_tile_step_cuda (
    XcContext *context, const XcTileWork *work, XcTileStep step, size_t count)
{
  return xc::launch_over (
      context, "that tiles points", step_items, count, *work, step, count);
}
