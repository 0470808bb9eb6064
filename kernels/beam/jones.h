/* Complex 2x2 matrices. */
#pragma once

#include "kernels/runtime/bits.h"

/* [row][column] */
typedef struct {
  float real[2][2], imag[2][2];
} XcJones;

XC_INLINE XcJones
xc_jones_multiply (XcJones a, XcJones b)
{
  XcJones product;

  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) {
      product.real[i][j] = a.real[i][0] * b.real[0][j] -
          a.imag[i][0] * b.imag[0][j] + a.real[i][1] * b.real[1][j] -
          a.imag[i][1] * b.imag[1][j];
      product.imag[i][j] = a.real[i][0] * b.imag[0][j] +
          a.imag[i][0] * b.real[0][j] + a.real[i][1] * b.imag[1][j] +
          a.imag[i][1] * b.real[1][j];
    }
  return product;
}

/* The conjugate transpose. */
XC_INLINE XcJones
xc_jones_adjoint (XcJones a)
{
  const XcJones adjoint = { { { a.real[0][0], a.real[1][0] },
                                { a.real[0][1], a.real[1][1] } },
    { { -a.imag[0][0], -a.imag[1][0] }, { -a.imag[0][1], -a.imag[1][1] } } };

  return adjoint;
}

/* Not finite if @a is singular. */
XC_INLINE XcJones
xc_jones_inverse (XcJones a)
{
  const float real = a.real[0][0] * a.real[1][1] - a.imag[0][0] * a.imag[1][1] -
      a.real[0][1] * a.real[1][0] + a.imag[0][1] * a.imag[1][0];
  const float imag = a.real[0][0] * a.imag[1][1] + a.imag[0][0] * a.real[1][1] -
      a.real[0][1] * a.imag[1][0] - a.imag[0][1] * a.real[1][0];
  const float scale = 1 / (real * real + imag * imag);
  const XcJones over_determinant = { { { real * scale, 0 },
                                         { 0, real * scale } },
    { { -imag * scale, 0 }, { 0, -imag * scale } } };
  const XcJones adjugate = { { { a.real[1][1], -a.real[0][1] },
                                 { -a.real[1][0], a.real[0][0] } },
    { { a.imag[1][1], -a.imag[0][1] }, { -a.imag[1][0], a.imag[0][0] } } };

  return xc_jones_multiply (over_determinant, adjugate);
}

/* The sky's coherency, with rows and columns east and north. Feeds with the
 * responses A and B give the products a conj (b) = A C B^H. */
XC_INLINE XcJones
xc_jones_of_stokes (float i, float q, float u, float v)
{
  const XcJones coherency = { { { i - q, u }, { u, i + q } },
    { { 0, -v }, { v, 0 } } };

  return coherency;
}
