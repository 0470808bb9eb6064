/* The function that spreads a visibility over the cells around it. */
#pragma once

#include "kernels/runtime/bits.h"

XC_BEGIN_DECLS

#define XC_WINDOW_MAX_SUPPORT 24
#define XC_SPHEROIDAL_SUPPORT 6
#define XC_WINDOW_TERMS 10

/* exp (beta (sqrt (1 - t^2) - 1)), with t from -1 to 1 across the support; or
 * with a beta of 0, Schwab's spheroidal function. */
typedef struct {
  int support;
  double beta;
} XcWindow;

/* For each of its cells, a polynomial in the visibility's place among them. */
typedef struct {
  float terms[XC_WINDOW_MAX_SUPPORT][XC_WINDOW_TERMS];
} XcWindowTaps;

/* Its Fourier transform at a @frequency in cycles per cell. */
double xc_window_transform (XcWindow window, double frequency);
/* The largest error of one visibility anywhere in an image, over @n_axes axes
 * and with rounding, for a grid that is @padding times the image's size. */
double xc_window_error (XcWindow window, double padding, int n_axes);
/* The most accurate window of this support. */
XcWindow xc_window_of_support (int support, double padding, int n_axes);
void xc_window_tabulate (XcWindow window, XcWindowTaps *taps);

XC_END_DECLS

/* The first cell that a visibility at @position reaches, and its place, which
 * runs from -1 to 1. Its mirror image has the opposite place. */
XC_INLINE int32_t
xc_window_first_cell (int support, double position, float *place)
{
  const double start = position - 0.5 * support;
  const double first = ceil (start);

  *place = (float) (2 * (first - start) - 1);
  return (int32_t) first;
}

XC_LOOP_INLINE float
xc_window_tap (const XcWindowTaps *taps, int cell, float place)
{
  float sum = taps->terms[cell][XC_WINDOW_TERMS - 1];

  for (int i = XC_WINDOW_TERMS - 2; i >= 0; i--)
    sum = fmaf (sum, place, taps->terms[cell][i]);
  return sum;
}
