#include "tests/support/faults.h"

#include "kernels/runtime/launch.cuh"

namespace {

__device__ unsigned long long
now_ns ()
{
  unsigned long long time;

  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void
spin (unsigned long long duration_ns)
{
  const unsigned long long start = now_ns ();

  while (now_ns () - start < duration_ns)
    __nanosleep (1000);
}

__global__ void
trap ()
{
  __trap ();
}

/* The tests have their own copy of the CUDA runtime, with its own last error.
 */
bool
check_launch (XcContext *context)
{
  const cudaError_t result = cudaGetLastError ();

  return result == cudaSuccess ||
      xc_fail (&context->error, XC_ERROR_DEVICE, "CUDA failed in a test: %s",
          cudaGetErrorString (result));
}

} // namespace

bool
test_spin_cuda (XcContext *context, unsigned milliseconds)
{
  spin<<<1, 1, 0, xc::stream_of (context)>>> (milliseconds * 1000000ULL);
  return check_launch (context);
}

bool
test_trap_cuda (XcContext *context)
{
  trap<<<1, 1, 0, xc::stream_of (context)>>> ();
  return check_launch (context);
}
