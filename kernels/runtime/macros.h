/* What lets one header serve C, C++ and CUDA. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define XC_BEGIN_DECLS extern "C" {
#define XC_END_DECLS }
#else
#define XC_BEGIN_DECLS
#define XC_END_DECLS
#endif
/* clang-format on */

/* A formula that both back ends use. */
#ifdef __CUDACC__
#define XC_INLINE static inline __host__ __device__
#else
#define XC_INLINE static inline
#endif

#define XC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define XC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define XC_DIV_UP(a, b) (((a) + (b) -1) / (b))
#define XC_ROUND_UP(a, b) (XC_DIV_UP (a, b) * (b))
