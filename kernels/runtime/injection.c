#include "kernels/runtime/injection.h"

#include <stdatomic.h>

static _Atomic int64_t steps_left;

void
xc_injection_arm (int64_t n)
{
  steps_left = n;
}

bool
xc_injection_strikes (void)
{
  return steps_left > 0 && steps_left-- == 1;
}

int64_t
xc_injection_steps_left (void)
{
  const int64_t left = steps_left;

  return XC_MAX (left, 0);
}
