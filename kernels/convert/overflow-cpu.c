#include "kernels/convert/overflow.h"

bool
xc_flag_overflow_cpu (
    XcContext *context, const uint16_t *halves, size_t count, uint32_t *flag)
{
  uint32_t found = 0;

  for (size_t i = 0; i < count; i++)
    found |= xc_f16_is_infinite (halves[i]);
  *flag |= found;
  return true;
}
