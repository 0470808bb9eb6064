#include "kernels/cosmology/cosmology.h"

#include <math.h>

#define N_TERMS XC_DISTANCE_TERMS
#define HUBBLE_DISTANCE 2997.92458L
#define TOLERANCE 2e-15L
/* Pieces shrink without end as E^2 nears 0. */
#define LEAST_RELATIVE_WIDTH 1e-7
#define FIRST_WIDTH 0.125

/* The distance per unit of redshift; not finite unless E^2 > 0. */
static long double
slope_at (const XcCosmology *cosmology, long double redshift)
{
  const long double x = 1 + redshift;
  const long double curvature =
      1.0L - cosmology->omega_m - cosmology->omega_lambda;
  const long double dark_energy =
      cosmology->omega_lambda * powl (x, 1 + 3.0L * cosmology->w);

  return HUBBLE_DISTANCE /
      (x * sqrtl (cosmology->omega_m * x + curvature + dark_energy));
}

/* From 0 to @width as @phase goes from 0 to N_TERMS, closest at the ends. */
static long double
chebyshev_point (long double width, long double phase)
{
  return width * (1 - cosl (M_PI * phase / N_TERMS)) / 2;
}

/* The slope's polynomial through the Chebyshev nodes, in powers of z - @start.
 */
static void
interpolate (const XcCosmology *cosmology, double start, long double width,
    long double terms[N_TERMS])
{
  long double nodes[N_TERMS];

  for (int i = 0; i < N_TERMS; i++) {
    nodes[i] = chebyshev_point (width, i + 0.5L);
    terms[i] = slope_at (cosmology, start + nodes[i]);
  }
  /* Newton's divided differences, and then their products multiplied out. */
  for (int order = 1; order < N_TERMS; order++)
    for (int i = N_TERMS - 1; i >= order; i--)
      terms[i] = (terms[i] - terms[i - 1]) / (nodes[i] - nodes[i - order]);
  for (int node = N_TERMS - 2; node >= 0; node--)
    for (int i = node; i < N_TERMS - 1; i++)
      terms[i] -= nodes[node] * terms[i + 1];
}

/* The error peaks midway between the nodes, and at the ends. */
static bool
is_close (const XcCosmology *cosmology, double start, long double width,
    const long double terms[N_TERMS])
{
  for (int i = 0; i <= N_TERMS; i++) {
    const long double step = chebyshev_point (width, i);
    const long double slope = slope_at (cosmology, start + step);
    long double sum = 0;

    for (int k = N_TERMS - 1; k >= 0; k--)
      sum = sum * step + terms[k];
    if (!(fabsl (sum / slope - 1) <= TOLERANCE))
      return false;
  }
  return true;
}

/* Returns the distance at the piece's end. */
static long double
integrate (const long double terms[N_TERMS], long double width,
    long double distance, XcDistancePiece *piece)
{
  long double sum = 0;

  piece->distance = (double) distance;
  for (int k = N_TERMS - 1; k >= 0; k--) {
    piece->terms[k] = (double) (terms[k] / (k + 1));
    sum = (sum + terms[k] / (k + 1)) * width;
  }
  return distance + sum;
}

void
xc_distance_table_make (const XcCosmology *cosmology, XcDistanceTable *table)
{
  long double distance = 0;
  double start = 0;
  double step = FIRST_WIDTH;

  *table = (XcDistanceTable){ 0 };
  while (start < XC_DISTANCE_MAX_REDSHIFT &&
      table->n_pieces < XC_DISTANCE_MAX_PIECES &&
      step > LEAST_RELATIVE_WIDTH * (1 + start)) {
    const double end = fmin (start + step, XC_DISTANCE_MAX_REDSHIFT);
    const long double width = (long double) end - start;
    long double terms[N_TERMS];

    interpolate (cosmology, start, width, terms);
    if (!is_close (cosmology, start, width, terms)) {
      step /= 2;
      continue;
    }

    XcDistancePiece *piece = &table->pieces[table->n_pieces++];
    piece->start = start;
    distance = integrate (terms, width, distance, piece);
    start = end;
    step *= 1.5;
  }
  table->max_redshift = start;
}
