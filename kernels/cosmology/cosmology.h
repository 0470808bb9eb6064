/* The comoving distance in Mpc/h at a redshift z, which is the integral of
 * 2997.92458 dz / E, where
 *
 *   E^2 = Om (1+z)^3 + (1 - Om - OL) (1+z)^2 + OL (1+z)^(3 (1 + w)).
 *
 * It comes from polynomial pieces, so it has the same bits on both back ends.
 * The relative error is below 1e-14. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

#define XC_LIGHT_SPEED_KM_S 299792.458
#define XC_DISTANCE_MAX_REDSHIFT 1e5
#define XC_DISTANCE_MAX_PIECES 512
#define XC_DISTANCE_TERMS 12

typedef struct {
  double omega_m;
  double omega_lambda;
  double w;
} XcCosmology;

/* The distance at start + d is distance + terms[0] d + terms[1] d^2 + ... */
typedef struct {
  double start;
  double distance;
  double terms[XC_DISTANCE_TERMS];
} XcDistancePiece;

/* A plain value, so that it can be uploaded. */
typedef struct {
  /* XC_DISTANCE_MAX_REDSHIFT, or just short of where E^2 falls to 0. */
  double max_redshift;
  size_t n_pieces;
  XcDistancePiece pieces[XC_DISTANCE_MAX_PIECES];
} XcDistanceTable;

void xc_distance_table_make (
    const XcCosmology *cosmology, XcDistanceTable *table);

/* @redshift is from 0 to the table's greatest. */
XC_INLINE double
xc_comoving_distance (const XcDistanceTable *table, double redshift)
{
  size_t low = 0;
  size_t high = table->n_pieces;

  while (high - low > 1) {
    const size_t middle = (low + high) / 2;

    if (table->pieces[middle].start <= redshift)
      low = middle;
    else
      high = middle;
  }

  const XcDistancePiece *piece = &table->pieces[low];
  const double step = redshift - piece->start;
  double sum = 0;
  for (int k = XC_DISTANCE_TERMS - 1; k >= 0; k--)
    sum = (sum + piece->terms[k]) * step;
  return piece->distance + sum;
}

XC_END_DECLS
