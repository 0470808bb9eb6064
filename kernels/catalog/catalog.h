/* From the columns of a catalogue to the points that are paired, and sums over
 * those. Every result has the same bits on both back ends, for any number of
 * threads. Both calls wait for their results. */
#pragma once

#include "kernels/cosmology/cosmology.h"
#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

/* The first three are x, y and z; or RA, dec and a depth, which gives the
 * distance. */
enum {
  XC_COLUMN_RA,
  XC_COLUMN_DEC,
  XC_COLUMN_DEPTH,
  XC_COLUMN_REDSHIFT,
  XC_COLUMN_WEIGHT,
  XC_N_COLUMNS
};

/* On the context's back end. Row i is at index i * stride. */
typedef struct {
  const void *values; /* NULL if there is none, which reads as 1 */
  size_t stride;
  bool is_f32;        /* or else f64 */
  double least, most; /* any other value makes its row bad */
  double divisor;     /* applied after that check */
  /* Dense; where the column of the points goes, or NULL if it is not wanted. */
  double *output;
} XcColumn;

typedef struct {
  size_t count;
  bool is_on_sky;       /* RA and dec in degrees, not x and y */
  bool makes_direction; /* x, y and z are scaled to a length of 1 */
  /* On the back end, if the depth is a redshift and not the distance itself. */
  const XcDistanceTable *distances;
  XcColumn columns[XC_N_COLUMNS];
} XcCatalog;

typedef struct {
  bool has_bad_row;
  size_t bad_row; /* the first */
  /* XC_N_COLUMNS for a position that has no direction. */
  unsigned bad_column;
  /* Of the points and their order. */
  uint64_t checksum;
  double largest_weight; /* in magnitude */
} XcCatalogSummary;

/* Checks and converts every row in one pass. A bad row is no failure, but then
 * the outputs and the rest of the summary mean nothing. */
bool xc_catalog_convert (XcContext *context, const XcCatalog *catalog,
    XcScratch *scratch, XcCatalogSummary *summary);

/* Host arrays of [1 + n_regions]: all points, then those of each region. */
typedef struct {
  size_t n_regions;
  uint64_t *n_points;
  double *weights;
  double *squared_weights;
} XcWeightSums;

/* No weight may exceed @largest_weight in magnitude. Each counts to 2^-90 of
 * that, and the sums are exact until they are rounded at the end. */
bool xc_catalog_sum (XcContext *context, const XcPoints *points,
    double largest_weight, XcScratch *scratch, const XcWeightSums *sums);

/* Adds @value to a checksum; where it stands in the order matters. */
XC_INLINE uint64_t
xc_checksum_add (uint64_t checksum, uint64_t value)
{
  checksum = (checksum ^ value) * 0x9e3779b97f4a7c15U;
  checksum = (checksum ^ (checksum >> 32)) * 0xd6e8feb86659fd93U;
  return (checksum ^ (checksum >> 32)) + 1;
}

XC_END_DECLS
