#include "kernels/runtime/cpu.h"

#include <stdlib.h>
#include <string.h>

static XcCpuLevel
best_level (void)
{
#ifdef __x86_64__
  if (!__builtin_cpu_supports ("avx2") || !__builtin_cpu_supports ("fma"))
    return XC_CPU_BASELINE;
  if (__builtin_cpu_supports ("avx512bw") &&
      __builtin_cpu_supports ("avx512vl") &&
      __builtin_cpu_supports ("avx512vnni"))
    return XC_CPU_AVX512;
  return XC_CPU_AVX2;
#else
  return XC_CPU_BASELINE;
#endif
}

XcCpuLevel
xc_cpu_level (void)
{
  const char *limit = getenv ("XCORR_CPU_LEVEL");
  const XcCpuLevel best = best_level ();

  if (limit != NULL && strcmp (limit, "baseline") == 0)
    return XC_CPU_BASELINE;
  if (limit != NULL && strcmp (limit, "avx2") == 0)
    return XC_MIN (best, XC_CPU_AVX2);
  return best;
}
