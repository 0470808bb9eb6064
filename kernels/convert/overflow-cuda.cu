#include "kernels/convert/overflow.h"
#include "kernels/runtime/launch.cuh"

namespace {

__global__ void
flag_overflow (const uint16_t *halves, size_t count, uint32_t *flag)
{
  bool found = false;

#pragma unroll 8
  for (size_t i = xc::first_item (); i < count; i += xc::item_step ())
    found |= xc_f16_is_infinite (halves[i]);
  if (found)
    *flag = 1;
}

} // namespace

bool
xc_flag_overflow_cuda (
    XcContext *context, const uint16_t *halves, size_t count, uint32_t *flag)
{
  return xc::launch_over (context, "that looks for overflow", flag_overflow,
      count, halves, count, flag);
}
