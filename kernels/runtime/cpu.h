/* Run-time choice of CPU instructions. A hot loop is written once as an
 * XC_ALWAYS_INLINE function and wrapped once for each XC_TARGET_*. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

#define XC_CACHE_LINE 64
#define XC_HUGE_PAGE ((size_t) 2 << 20)

typedef enum {
  XC_CPU_BASELINE,
  XC_CPU_AVX2,
  XC_CPU_AVX512,
  XC_N_CPU_LEVELS
} XcCpuLevel;

#define XC_ALWAYS_INLINE static inline __attribute__ ((always_inline))

#ifdef __x86_64__
#define XC_TARGET_AVX2 __attribute__ ((target ("avx2,fma")))
#define XC_TARGET_AVX512 \
  __attribute__ ((target ("avx2,fma,avx512f,avx512bw,avx512vl,avx512vnni")))
#else
#define XC_TARGET_AVX2
#define XC_TARGET_AVX512
#endif

/* The best that this CPU has, or less if XCORR_CPU_LEVEL says `baseline` or
 * `avx2`. */
XcCpuLevel xc_cpu_level (void);

XC_END_DECLS
