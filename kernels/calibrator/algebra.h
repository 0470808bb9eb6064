/* Sums of products of 2x2 matrices, which are nearly all of the work. */
#pragma once

#include "kernels/beam/jones.h"
#include "kernels/calibrator/quad.h"
#include "kernels/runtime/trig.h"

typedef struct {
  float real, imag;
} XcPhasor;

/* Aligned, so that a GPU moves it in two accesses. */
typedef struct __attribute__ ((aligned (16))) {
  XcJones jones;
} XcStoredJones;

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

#define XC_REAL(jones) xc_quad_load ((const float *) (jones).real)
#define XC_IMAG(jones) xc_quad_load ((const float *) (jones).imag)

XC_LOOP_INLINE XcJones
xc_jones_of_quads (XcQuad real, XcQuad imag)
{
  XcJones jones;

  memcpy (jones.real, &real, sizeof real);
  memcpy (jones.imag, &imag, sizeof imag);
  return jones;
}

/* sum + scale a */
XC_LOOP_INLINE XcJones
xc_jones_add_scaled (XcJones sum, float scale, XcJones a)
{
  return xc_jones_of_quads (
      xc_quad_multiply_add (xc_quad_of (scale), XC_REAL (a), XC_REAL (sum)),
      xc_quad_multiply_add (xc_quad_of (scale), XC_IMAG (a), XC_IMAG (sum)));
}

/* sum + turn a */
XC_LOOP_INLINE XcJones
xc_jones_add_turned (XcJones sum, XcPhasor turn, XcJones a)
{
  return xc_jones_add_scaled (
      xc_jones_add_scaled (
          sum, turn.imag, xc_jones_of_quads (-XC_IMAG (a), XC_REAL (a))),
      turn.real, a);
}

/* For each place [i][j] of a matrix, its entries [i][k], and [j][k]. */
#define XC_BY_ROW(quad, k) \
  XC_QUAD ((quad)[k], (quad)[k], (quad)[2 + (k)], (quad)[2 + (k)])
#define XC_BY_COLUMN(quad, k) \
  XC_QUAD ((quad)[k], (quad)[2 + (k)], (quad)[k], (quad)[2 + (k)])

/* a b^T + c d^T, of real matrices. */
XC_LOOP_INLINE XcQuad
xc_two_products (XcQuad a, XcQuad b, XcQuad c, XcQuad d)
{
  return xc_quad_multiply_add (XC_BY_ROW (a, 0), XC_BY_COLUMN (b, 0),
      xc_quad_multiply_add (XC_BY_ROW (c, 0), XC_BY_COLUMN (d, 0),
          xc_quad_multiply_add (XC_BY_ROW (a, 1), XC_BY_COLUMN (b, 1),
              XC_BY_ROW (c, 1) * XC_BY_COLUMN (d, 1))));
}

/* a b^H */
XC_LOOP_INLINE XcJones
xc_jones_times_adjoint (XcJones a, XcJones b)
{
  return xc_jones_of_quads (
      xc_two_products (XC_REAL (a), XC_REAL (b), XC_IMAG (a), XC_IMAG (b)),
      xc_two_products (XC_IMAG (a), XC_REAL (b), -XC_REAL (a), XC_IMAG (b)));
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
  const XcPhasor overlap = { xc_quad_total (xc_quad_multiply_add (XC_REAL (a),
                                 XC_REAL (b), XC_IMAG (a) * XC_IMAG (b))),
    xc_quad_total (xc_quad_multiply_add (
        XC_REAL (a), XC_IMAG (b), -XC_IMAG (a) * XC_REAL (b))) };

  return overlap;
}

XC_LOOP_INLINE float
xc_jones_power (XcJones a)
{
  return xc_jones_overlap (a, a).real;
}
