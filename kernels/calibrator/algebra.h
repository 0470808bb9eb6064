/* Sums of products of 2x2 matrices, which are nearly all of the work. */
#pragma once

#include "kernels/beam/jones.h"
#include "kernels/runtime/trig.h"

typedef struct {
  float real, imag;
} XcPhasor;

/* Aligned, so that a GPU moves it in two accesses. */
typedef struct __attribute__ ((aligned (16))) {
  XcJones jones;
} XcStoredJones;

/* Not every CPU can fuse these, and all must give the same bits. */
XC_LOOP_INLINE float
xc_multiply_add (float a, float b, float sum)
{
#ifdef __CUDA_ARCH__
  return fmaf (a, b, sum);
#else
  return a * b + sum;
#endif
}

XC_LOOP_INLINE XcPhasor
xc_phasor (float amplitude, double turns)
{
  XcPhasor phasor;

  xc_sincos_many_turns (turns, &phasor.imag, &phasor.real);
  phasor.real *= amplitude;
  phasor.imag *= amplitude;
  return phasor;
}

XC_LOOP_INLINE XcJones
xc_jones_scalar (float value)
{
  const XcJones jones = { { { value, 0 }, { 0, value } },
    { { 0, 0 }, { 0, 0 } } };

  return jones;
}

XC_LOOP_INLINE XcJones
xc_jones_diagonal (XcJones a)
{
  a.real[0][1] = a.real[1][0] = a.imag[0][1] = a.imag[1][0] = 0;
  return a;
}

/* sum + scale a */
XC_LOOP_INLINE XcJones
xc_jones_add_scaled (XcJones sum, float scale, XcJones a)
{
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) {
      sum.real[i][j] = xc_multiply_add (scale, a.real[i][j], sum.real[i][j]);
      sum.imag[i][j] = xc_multiply_add (scale, a.imag[i][j], sum.imag[i][j]);
    }
  return sum;
}

/* sum + turn a */
XC_LOOP_INLINE XcJones
xc_jones_add_turned (XcJones sum, XcPhasor turn, XcJones a)
{
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) {
      sum.real[i][j] = xc_multiply_add (turn.real, a.real[i][j],
          xc_multiply_add (-turn.imag, a.imag[i][j], sum.real[i][j]));
      sum.imag[i][j] = xc_multiply_add (turn.real, a.imag[i][j],
          xc_multiply_add (turn.imag, a.real[i][j], sum.imag[i][j]));
    }
  return sum;
}

/* a b^H */
XC_LOOP_INLINE XcJones
xc_jones_times_adjoint (XcJones a, XcJones b)
{
  XcJones product;

  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) {
      product.real[i][j] = xc_multiply_add (a.real[i][0], b.real[j][0],
          xc_multiply_add (a.imag[i][0], b.imag[j][0],
              xc_multiply_add (
                  a.real[i][1], b.real[j][1], a.imag[i][1] * b.imag[j][1])));
      product.imag[i][j] = xc_multiply_add (a.imag[i][0], b.real[j][0],
          xc_multiply_add (-a.real[i][0], b.imag[j][0],
              xc_multiply_add (
                  a.imag[i][1], b.real[j][1], -a.real[i][1] * b.imag[j][1])));
    }
  return product;
}

/* left middle right^H */
XC_LOOP_INLINE XcJones
xc_jones_sandwich (XcJones left, XcJones middle, XcJones right)
{
  return xc_jones_times_adjoint (left, xc_jones_times_adjoint (right, middle));
}

/* The trace of a^H b. */
XC_LOOP_INLINE XcPhasor
xc_jones_overlap (XcJones a, XcJones b)
{
  XcPhasor sum = { 0, 0 };

  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) {
      sum.real = xc_multiply_add (a.real[i][j], b.real[i][j],
          xc_multiply_add (a.imag[i][j], b.imag[i][j], sum.real));
      sum.imag = xc_multiply_add (a.real[i][j], b.imag[i][j],
          xc_multiply_add (-a.imag[i][j], b.real[i][j], sum.imag));
    }
  return sum;
}

XC_LOOP_INLINE float
xc_jones_power (XcJones a)
{
  return xc_jones_overlap (a, a).real;
}
