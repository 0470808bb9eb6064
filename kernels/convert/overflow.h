/* Notices halves that overflowed, without making the host wait. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

/* Each sets @flag, on the back end, to 1 if one of @halves is infinite. */
bool xc_flag_overflow_cpu (
    XcContext *context, const uint16_t *halves, size_t count, uint32_t *flag);
bool xc_flag_overflow_cuda (
    XcContext *context, const uint16_t *halves, size_t count, uint32_t *flag);

XC_END_DECLS

XC_INLINE bool
xc_f16_is_infinite (uint16_t half)
{
  return (half & 0x7fffU) == 0x7c00U;
}
