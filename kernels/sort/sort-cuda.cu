#include <cub/device/device_radix_sort.cuh>

#include "kernels/runtime/launch.cuh"
#include "kernels/sort/sort.h"

namespace {

bool
sorted (XcContext *context, cudaError_t status)
{
  return status == cudaSuccess ||
      xc_fail (&context->error, XC_ERROR_DEVICE, "the GPU could not sort: %s",
          cudaGetErrorString (status));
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
xc_sort_cuda (XcContext *context, const XcSorting *work, XcScratch *scratch)
{
  const int count = int (work->count);
  cub::DoubleBuffer<uint64_t> keys (work->keys[0], work->keys[1]);
  cub::DoubleBuffer<uint32_t> order (work->order[0], work->order[1]);
  size_t size = 0;
  const auto sort = [&] (void *room) {
    return sorted (context,
        cub::DeviceRadixSort::SortPairs (room, size, keys, order, count, 0,
            work->n_bits, xc::stream_of (context)));
  };

  return sort (nullptr) && xc_scratch_reserve (context, scratch, size) &&
      sort (scratch->data) && xc::launched (context, "that sorts") &&
      keep_in_first (context, keys, count) &&
      keep_in_first (context, order, count);
}
