/* The work on a catalogue's rows, which both back ends share. Threads meet only
 * in sums and maxima of integers, so their order does not matter. */
#pragma once

#include "kernels/catalog/catalog.h"
#include "kernels/catalog/degrees.h"

XC_BEGIN_DECLS

#define XC_FAULTS_PER_ROW (XC_N_COLUMNS + 1)
/* 2^31 points of this many bits fit a signed sum of 64. */
#define XC_LIMB_BITS 31
#define XC_N_LIMBS 3

/* All zeros is that of no rows. */
typedef struct {
  uint64_t checksum;       /* a sum */
  uint64_t largest_weight; /* the bits of a magnitude, which sort as it does */
  /* ~(row * XC_FAULTS_PER_ROW + column), so that the first is the greatest. */
  uint64_t fault;
} XcRowTotals;

/* Fixed-point sums in two's complement, the most significant limb first. */
typedef struct {
  uint64_t n_points;
  uint64_t weights[XC_N_LIMBS];
  uint64_t squared_weights[XC_N_LIMBS];
} XcTally;

typedef struct {
  XcPoints points;
  double scale; /* a power of 2 that takes every weight to at most 1 */
  size_t n_tallies;
  XcTally *tallies; /* one for each region, or one for all; zeroed */
} XcTallyWork;

bool xc_catalog_convert_cpu (
    XcContext *context, const XcCatalog *catalog, XcRowTotals *totals);
bool xc_catalog_convert_cuda (
    XcContext *context, const XcCatalog *catalog, XcRowTotals *totals);
bool xc_catalog_tally_cpu (XcContext *context, const XcTallyWork *work);
bool xc_catalog_tally_cuda (XcContext *context, const XcTallyWork *work);

XC_INLINE double
xc_column_read (const XcColumn *column, size_t row)
{
  return column->is_f32
      ? ((const float *) column->values)[row * column->stride]
      : ((const double *) column->values)[row * column->stride];
}

XC_INLINE void
xc_place_on_sky (const XcDistanceTable *distances, double values[3])
{
  const double depth = values[XC_COLUMN_DEPTH];
  const double distance =
      distances != NULL ? xc_comoving_distance (distances, depth) : depth;
  double sin_ra, cos_ra, sin_dec, cos_dec;

  xc_sincos_degrees (values[XC_COLUMN_RA], &sin_ra, &cos_ra);
  xc_sincos_degrees (values[XC_COLUMN_DEC], &sin_dec, &cos_dec);
  values[0] = distance * (cos_dec * cos_ra);
  values[1] = distance * (cos_dec * sin_ra);
  values[2] = distance * sin_dec;
}

XC_INLINE bool
xc_make_direction (double position[3])
{
  /* Dividing by this first keeps the squares in range. */
  const double largest =
      fmax (fabs (position[0]), fmax (fabs (position[1]), fabs (position[2])));
  double squared_length = 0;

  if (largest == 0)
    return false;
  for (int k = 0; k < 3; k++) {
    position[k] /= largest;
    squared_length += position[k] * position[k];
  }

  const double length = sqrt (squared_length);
  for (int k = 0; k < 3; k++)
    position[k] /= length;
  return true;
}

/* Returns the bad column, or -1. */
XC_INLINE int
xc_read_point (
    const XcCatalog *catalog, size_t row, double values[XC_N_COLUMNS])
{
  int bad_column = -1;

  for (int k = XC_N_COLUMNS - 1; k >= 0; k--) {
    const XcColumn *column = &catalog->columns[k];

    values[k] = 1;
    if (column->values == NULL)
      continue;
    values[k] = xc_column_read (column, row);
    if (!(values[k] >= column->least && values[k] <= column->most))
      bad_column = k;
    if (column->divisor != 1)
      values[k] /= column->divisor;
  }

  if (bad_column >= 0)
    return bad_column;
  if (catalog->is_on_sky)
    xc_place_on_sky (catalog->distances, values);
  else if (catalog->makes_direction && !xc_make_direction (values))
    return XC_N_COLUMNS;
  return -1;
}

/* The rows @first, @first + @step, ... before @end. */
XC_INLINE XcRowTotals
xc_convert_rows (
    const XcCatalog *catalog, size_t first, size_t end, size_t step)
{
  XcRowTotals totals = { 0, 0, 0 };

  for (size_t row = first; row < end; row += step) {
    double values[XC_N_COLUMNS];
    const int bad_column = xc_read_point (catalog, row, values);
    uint64_t checksum = xc_checksum_add (0, row);

    if (bad_column >= 0) {
      totals.fault =
          ~(uint64_t) (row * XC_FAULTS_PER_ROW + (size_t) bad_column);
      break;
    }
    for (int k = 0; k < XC_N_COLUMNS; k++) {
      if (catalog->columns[k].output != NULL)
        catalog->columns[k].output[row] = values[k];
      checksum = xc_checksum_add (checksum, xc_double_bits (values[k]));
    }

    const uint64_t weight = xc_double_bits (fabs (values[XC_COLUMN_WEIGHT]));
    totals.largest_weight = XC_MAX (totals.largest_weight, weight);
    totals.checksum += checksum;
  }
  return totals;
}

/* @value is at most 1 in magnitude. */
XC_INLINE void
xc_add_to_limbs (uint64_t limbs[XC_N_LIMBS], double value)
{
  for (int k = 0; k < XC_N_LIMBS; k++) {
    value *= (double) (1U << XC_LIMB_BITS);

    const int64_t whole = (int64_t) value;
    limbs[k] += (uint64_t) whole;
    value -= (double) whole;
  }
}

XC_INLINE size_t
xc_tally_index (const XcTallyWork *work, size_t point)
{
  return work->points.region != NULL
      ? (size_t) work->points.region[point * work->points.stride]
      : 0;
}

XC_INLINE void
xc_tally_point (const XcTallyWork *work, size_t point, XcTally *tally)
{
  const XcPoints *points = &work->points;
  const double weight = work->scale *
      (points->weight != NULL ? points->weight[point * points->stride] : 1);

  tally->n_points++;
  xc_add_to_limbs (tally->weights, weight);
  xc_add_to_limbs (tally->squared_weights, weight * weight);
}

XC_INLINE void
xc_tally_merge (XcTally *sum, const XcTally *part)
{
  sum->n_points += part->n_points;
  for (int k = 0; k < XC_N_LIMBS; k++) {
    sum->weights[k] += part->weights[k];
    sum->squared_weights[k] += part->squared_weights[k];
  }
}

XC_END_DECLS
