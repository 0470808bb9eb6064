/* What every kernel launcher needs. */
#pragma once

#include <cuda_runtime.h>

#include "kernels/runtime/context.h"

namespace xc {

inline cudaStream_t
stream_of (const XcContext *context)
{
  return static_cast<cudaStream_t> (xc_stream_handle (context->stream));
}

/* Call after every launch. */
inline bool
launched (XcContext *context, const char *kernel)
{
  return xc_stream_check_launch (context->stream, kernel, &context->error);
}

/* Lets @kernel have more than 48 KiB of dynamic shared memory. */
template <typename Kernel>
inline bool
allow_shared_bytes (XcContext *context, Kernel kernel, int bytes)
{
  return cudaFuncSetAttribute (kernel,
             cudaFuncAttributeMaxDynamicSharedMemorySize,
             bytes) == cudaSuccess ||
      launched (context, "that asks for more shared memory");
}

/* Blocks for a kernel that walks @n_items with first_item() and item_step(). */
inline unsigned
blocks_for (const XcContext *context, size_t n_items, int block_threads)
{
  const size_t enough = 32 * size_t (context->device_info.n_multiprocessors);
  const size_t needed = XC_DIV_UP (n_items, size_t (block_threads));

  return unsigned (XC_MAX (XC_MIN (needed, enough), size_t (1)));
}

__device__ inline size_t
first_item ()
{
  return size_t (blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline size_t
item_step ()
{
  return size_t (gridDim.x) * blockDim.x;
}

} // namespace xc
