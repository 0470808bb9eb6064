/* The inner loop of chunks-cpu.c, for each instruction set and precision.
 *
 * A tile is XC_TILE_DUOS duos against one strip, which is a vector of inputs.
 * Its sums, [input][re, im][lane], fill 12 of AVX2's 16 registers. */
#pragma once

#include <math.h>

#include "kernels/correlator/formulas.h"
#include "kernels/runtime/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define XC_TILE_DUOS 3
#define XC_TILE_ROWS 6

/* Adds @count samples to @sums. @strip is [time][re, im][lane], and each of
 * @duos points at its first lane in such a strip. */
typedef void (*XcTileFunc) (
    const void **duos, const void *strip, size_t count, void *sums);

typedef struct {
  size_t n_lanes;
  XcTileFunc add;
} XcTileLoop;

/* The steps are those of XC_ADD_PRODUCT; negating first would take a register.
 * Where a Vector is one number, the compiler is left to join the lanes. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types and an attribute. */
#define XC_DEFINE_TILE(name, target, Real, n_lanes, Vector, spread, fma, fnma) \
  static target void name##_add ( \
      const void **duos, const void *strip, size_t count, void *sums) \
  { \
    enum { \
      N = (n_lanes) * sizeof (Real) / sizeof (Vector) \
    }; \
    Vector tile[2 * XC_TILE_ROWS][N]; \
\
    XC_EACH_OF_TILE (N) tile[k / N][k % N] = ((Vector *) sums)[k]; \
    for (size_t at = 0; at < 2 * count * (n_lanes); at += 2 * (n_lanes)) { \
      const Vector *b = (const Vector *) ((const Real *) strip + at); \
\
      for (size_t row = 0; row < XC_TILE_ROWS; row++) { \
        const Real *a = (const Real *) duos[row / 2] + at + row % 2; \
        const Vector a_re = spread (a[0]), a_im = spread (a[n_lanes]); \
\
        for (size_t k = 0; k < N; k++) { \
          Vector *re = &tile[2 * row][k], *im = &tile[2 * row + 1][k]; \
\
          *re = fma (a_re, b[k], *re); \
          *im = fma (a_im, b[k], *im); \
          *re = fma (a_im, b[N + k], *re); \
          *im = fnma (a_re, b[N + k], *im); \
        } \
      } \
    } \
    XC_EACH_OF_TILE (N) ((Vector *) sums)[k] = tile[k / N][k % N]; \
  } \
  static const XcTileLoop name = { n_lanes, name##_add };
/* NOLINTEND(bugprone-macro-parentheses) */

/* Unrolled, or the sums would pass through the stack. */
#define XC_EACH_OF_TILE(n) \
  _Pragma ("GCC unroll 48") for (size_t k = 0; \
                                 k < (size_t) 2 * XC_TILE_ROWS * (n); k++)

#ifdef __x86_64__
XC_DEFINE_TILE (xc_floats_avx2, XC_TARGET_AVX2, float, 8, __m256,
    _mm256_set1_ps, _mm256_fmadd_ps, _mm256_fnmadd_ps)
XC_DEFINE_TILE (xc_doubles_avx2, XC_TARGET_AVX2, double, 4, __m256d,
    _mm256_set1_pd, _mm256_fmadd_pd, _mm256_fnmadd_pd)
XC_DEFINE_TILE (xc_floats_avx512, XC_TARGET_AVX512, float, 16, __m512,
    _mm512_set1_ps, _mm512_fmadd_ps, _mm512_fnmadd_ps)
XC_DEFINE_TILE (xc_doubles_avx512, XC_TARGET_AVX512, double, 8, __m512d,
    _mm512_set1_pd, _mm512_fmadd_pd, _mm512_fnmadd_pd)
#endif

#define XC_FNMAF(a, b, c) fmaf (-(a), b, c)
#define XC_FNMA(a, b, c) fma (-(a), b, c)

XC_DEFINE_TILE (xc_floats_baseline, , float, 4, float, , fmaf, XC_FNMAF)
XC_DEFINE_TILE (xc_doubles_baseline, , double, 4, double, , fma, XC_FNMA)

static inline XcTileLoop
xc_tile_loop (XcCpuLevel level, bool is_double)
{
#ifdef __x86_64__
  if (level == XC_CPU_AVX512)
    return is_double ? xc_doubles_avx512 : xc_floats_avx512;
  if (level == XC_CPU_AVX2)
    return is_double ? xc_doubles_avx2 : xc_floats_avx2;
#endif
  return is_double ? xc_doubles_baseline : xc_floats_baseline;
}
