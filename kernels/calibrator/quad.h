/* Four floats, such as the real parts of a 2x2 matrix: one vector on a CPU. */
#pragma once

#include "kernels/runtime/bits.h"

#ifdef __CUDACC__

struct XcQuad {
  float lanes[4];

  __host__ __device__ float operator[] (int lane) const
  {
    return lanes[lane];
  }
};

#define XC_QUAD(a, b, c, d) (XcQuad{ { a, b, c, d } })

XC_LOOP_INLINE XcQuad
operator* (XcQuad a, XcQuad b)
{
  return XC_QUAD (a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]);
}

XC_LOOP_INLINE XcQuad
operator- (XcQuad a)
{
  return XC_QUAD (-a[0], -a[1], -a[2], -a[3]);
}

XC_LOOP_INLINE XcQuad
xc_quad_multiply_add (XcQuad a, XcQuad b, XcQuad sum)
{
  return XC_QUAD (fmaf (a[0], b[0], sum[0]), fmaf (a[1], b[1], sum[1]),
      fmaf (a[2], b[2], sum[2]), fmaf (a[3], b[3], sum[3]));
}

#else

typedef float XcQuad __attribute__ ((vector_size (16)));

#define XC_QUAD(a, b, c, d) ((XcQuad){ a, b, c, d })

/* Not every CPU can fuse these, and all must give the same bits. */
XC_LOOP_INLINE XcQuad
xc_quad_multiply_add (XcQuad a, XcQuad b, XcQuad sum)
{
  return a * b + sum;
}

#endif

XC_LOOP_INLINE XcQuad
xc_quad_of (float value)
{
  return XC_QUAD (value, value, value, value);
}

XC_LOOP_INLINE XcQuad
xc_quad_load (const float *four)
{
  XcQuad quad;

  memcpy (&quad, four, sizeof quad);
  return quad;
}

XC_LOOP_INLINE float
xc_quad_total (XcQuad quad)
{
  return (quad[0] + quad[1]) + (quad[2] + quad[3]);
}
