/* Vectors for the CPU loops that compilers do not find by themselves. They are
 * plain arithmetic, so every instruction set gives the same bits. Functions
 * pass them by pointer, since the ABI differs between those sets. */
#pragma once

#include "kernels/runtime/cpu.h"

#define XC_VECTOR_FLOATS 8

/* It may lie anywhere in an array of floats. */
typedef float XcFloats __attribute__ ((
    vector_size (4 * XC_VECTOR_FLOATS), aligned (4), may_alias));

/* Half as many. */
typedef float XcHalfFloats __attribute__ ((
    vector_size (2 * XC_VECTOR_FLOATS), aligned (4), may_alias));

/* A square of XC_VECTOR_FLOATS a side. The steps lead from row to row. */
XC_ALWAYS_INLINE void
xc_transpose_floats (
    const float *from, size_t from_step, float *to, size_t to_step)
{
  for (size_t half = 0; half < 2; half++, from += 4, to += 4 * to_step) {
    XcFloats rows[4], pairs[4];

    /* Loads cross the middle of a vector more cheaply than shuffles do. */
    for (size_t i = 0; i < 4; i++)
      rows[i] = __builtin_shufflevector (
          *(const XcHalfFloats *) (from + i * from_step),
          *(const XcHalfFloats *) (from + (i + 4) * from_step), 0, 1, 2, 3, 4,
          5, 6, 7);
    for (size_t i = 0; i < 4; i += 2) {
      pairs[i] = __builtin_shufflevector (
          rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
      pairs[i + 1] = __builtin_shufflevector (
          rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (size_t i = 0; i < 2; i++) {
      *(XcFloats *) (to + 2 * i * to_step) = __builtin_shufflevector (
          pairs[i], pairs[i + 2], 0, 1, 8, 9, 4, 5, 12, 13);
      *(XcFloats *) (to + (2 * i + 1) * to_step) = __builtin_shufflevector (
          pairs[i], pairs[i + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
  }
}
