#include "kernels/gridder/window.h"

#define STEPS_PER_CELL 24
#define N_PLACES 6
#define N_FREQUENCIES 8
#define N_BETAS 48
/* Of a grid and its FFT in float, against the centre of the image. It grows
 * with the support, as the number of samples in a cell does. */
#define ROUNDING_PER_CELL 1e-8

/* The rational fit of Schwab (1984), for a support of 6 and an alpha of 1. */
static double
spheroidal (double t)
{
  static const double above[2][5] = {
    { 8.203343e-2, -3.644705e-1, 6.278660e-1, -5.335581e-1, 2.312756e-1 },
    { 4.028559e-3, -3.697768e-2, 1.021332e-1, -1.201436e-1, 6.412774e-2 },
  };
  static const double below[2][2] = { { 8.212018e-1, 2.078043e-1 },
    { 9.599102e-1, 2.918724e-1 } };
  const int part = fabs (t) >= 0.75;
  const double s = t * t - (part == 0 ? 0.5625 : 1);
  double sum = 0;

  for (int i = 4; i >= 0; i--)
    sum = sum * s + above[part][i];
  return (1 - t * t) * sum / (1 + s * (below[part][0] + s * below[part][1]));
}

/* At @distance cells from the visibility, within the support. */
static double
value_at (XcWindow window, double distance)
{
  const double t = 2 * distance / window.support;

  return window.beta == 0 ? spheroidal (t)
                          : exp (window.beta * (sqrt (1 - t * t) - 1));
}

double
xc_window_transform (XcWindow window, double frequency)
{
  double sum = 0;

  for (int i = 0; i < window.support * STEPS_PER_CELL / 2; i++) {
    const double distance = (i + 0.5) / STEPS_PER_CELL;

    sum += value_at (window, distance) * cos (2 * M_PI * distance * frequency);
  }
  return 2 * sum / STEPS_PER_CELL;
}

static double
aliasing_at (XcWindow window, double frequency)
{
  const double transform = xc_window_transform (window, frequency);
  double worst = 0;

  for (int place = 0; place < N_PLACES; place++) {
    double real = 0, imag = 0;

    for (int cell = 0; cell < window.support; cell++) {
      const double distance =
          cell - 0.5 * window.support + (place + 0.01) / (2 * (N_PLACES - 1));
      const double value = value_at (window, distance) / transform;

      real += value * cos (2 * M_PI * distance * frequency);
      imag += value * sin (2 * M_PI * distance * frequency);
    }
    worst = fmax (worst, hypot (real - 1, imag));
  }
  return worst;
}

double
xc_window_error (XcWindow window, double padding, int n_axes)
{
  const double edge = 0.5 / padding;
  const double gain = xc_window_transform (window, 0) /
      fabs (xc_window_transform (window, edge));
  double worst = 0;

  /* Closer together at the edge, where the error changes fastest. */
  for (int i = 0; i < N_FREQUENCIES; i++)
    worst = fmax (
        worst, aliasing_at (window, edge * cos (M_PI / 2 * i / N_FREQUENCIES)));
  return n_axes * worst +
      ROUNDING_PER_CELL * window.support * pow (gain, n_axes);
}

/* The usual beta suits exact arithmetic. A wide window needs a larger one, or
 * the correction of the image's corners magnifies the rounding. */
XcWindow
xc_window_of_support (int support, double padding, int n_axes)
{
  const double usual = M_PI * support * (1 - 0.5 / padding);
  XcWindow best = { support, usual };
  double least = INFINITY;

  for (int i = 0; i < N_BETAS; i++) {
    const XcWindow window = { support,
      usual * (0.88 + 0.01 * i + 2e-7 * pow (i, 3) * support * support / 4) };
    const double error = xc_window_error (window, padding, n_axes);

    if (error < least)
      best = window;
    least = fmin (error, least);
  }
  return best;
}

/* Interpolates at Chebyshev's nodes, in Newton's form, and multiplies out. */
static void
fit_cell (XcWindow window, int cell, float *terms)
{
  double nodes[XC_WINDOW_TERMS], sums[XC_WINDOW_TERMS];

  for (int i = 0; i < XC_WINDOW_TERMS; i++) {
    nodes[i] = cos (M_PI * (i + 0.5) / XC_WINDOW_TERMS);
    sums[i] =
        value_at (window, cell - 0.5 * window.support + 0.5 * (nodes[i] + 1));
  }
  for (int order = 1; order < XC_WINDOW_TERMS; order++)
    for (int i = XC_WINDOW_TERMS - 1; i >= order; i--)
      sums[i] = (sums[i] - sums[i - 1]) / (nodes[i] - nodes[i - order]);
  for (int node = XC_WINDOW_TERMS - 2; node >= 0; node--)
    for (int i = node; i < XC_WINDOW_TERMS - 1; i++)
      sums[i] -= nodes[node] * sums[i + 1];
  for (int i = 0; i < XC_WINDOW_TERMS; i++)
    terms[i] = (float) sums[i];
}

void
xc_window_tabulate (XcWindow window, XcWindowTaps *taps)
{
  for (int cell = 0; cell < window.support; cell++)
    fit_cell (window, cell, taps->terms[cell]);
}
