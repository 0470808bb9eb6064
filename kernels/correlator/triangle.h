/* Numbering of the pairs a <= b of n things, with a slowest. */
#pragma once

#include <math.h>

#include "kernels/runtime/macros.h"

typedef struct {
  int a;
  int b;
} XcPair;

XC_INLINE int
xc_triangle_size (int n)
{
  return n * (n + 1) / 2;
}

XC_INLINE int
xc_triangle_index (int n, int a, int b)
{
  return a * (2 * n - a + 1) / 2 + (b - a);
}

/* Exact while 8 times the triangle's size fits a float's 24 bits: n <= 2047. */
XC_INLINE XcPair
xc_triangle_pair (int n, int index)
{
  const int from_end = xc_triangle_size (n) - 1 - index;
  const int rows_after = ((int) sqrtf ((float) (8 * from_end + 1)) - 1) / 2;
  const int a = n - 1 - rows_after;
  const XcPair pair = { a, a + index - xc_triangle_index (n, a, a) };

  return pair;
}
