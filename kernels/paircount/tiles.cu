#include <cub/block/block_reduce.cuh>
#include <cub/device/device_radix_sort.cuh>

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

bool
sorted (XcContext *context, cudaError_t status)
{
  return status == cudaSuccess ||
      xc_fail (&context->error, XC_ERROR_DEVICE,
          "the GPU could not sort the points: %s", cudaGetErrorString (status));
}

template <typename Number>
bool
keep_in_first (
    XcContext *context, cub::DoubleBuffer<Number> &buffers, size_t count)
{
  const size_t size = count * sizeof (Number);
  const XcRows rows = { buffers.d_buffers[0], size, buffers.Current (), size,
    size, 1 };

  return buffers.selector == 0 || xc_copy_rows (context, &rows);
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

bool
xc_tile_sort_cuda (
    XcContext *context, const XcTileWork *work, XcScratch *scratch)
{
  const int count = int (work->points.count);
  cub::DoubleBuffer<uint64_t> keys (work->keys[0], work->keys[1]);
  cub::DoubleBuffer<uint32_t> order (work->order[0], work->order[1]);
  size_t size = 0;
  const auto sort = [&] (void *room) {
    return sorted (context,
        cub::DeviceRadixSort::SortPairs (
            room, size, keys, order, count, 0, 63, xc::stream_of (context)));
  };

  return sort (nullptr) && xc_scratch_reserve (context, scratch, size) &&
      sort (scratch->data) && xc::launched (context, "that sorts points") &&
      keep_in_first (context, keys, count) &&
      keep_in_first (context, order, count);
}
