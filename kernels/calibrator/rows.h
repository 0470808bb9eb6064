/* Reads a cadence's rows, and lists them by tile. */
#pragma once

#include "kernels/calibrator/state.h"

XC_INLINE void
xc_calibrator_take_row_item (const XcCalibration *work, size_t row)
{
  const int32_t *tiles = &work->from.antennas[2 * row];
  const double *uvw = &work->from.uvw[3 * row];
  const size_t n_tiles = work->setup.n_tiles;
  const bool is_usable = (uint32_t) tiles[0] < n_tiles &&
      (uint32_t) tiles[1] < n_tiles && isfinite (uvw[0] + uvw[1] + uvw[2]);
  const XcBaseline baseline = { { -uvw[0], -uvw[1], -uvw[2] },
    { is_usable ? tiles[0] : -1, tiles[1] } };

  work->baselines[row] = baseline;
  for (size_t side = 0; side < 2; side++) {
    work->tile_keys[2 * row + side] =
        is_usable && tiles[0] != tiles[1] ? (size_t) tiles[side] : n_tiles;
    work->tile_rows[2 * row + side] = (uint32_t) (2 * row + side);
  }
}
XC_DEFINE_EACH (xc_calibrator_take_row, XcCalibration)

/* How many of the sorted @keys are under @key. */
XC_INLINE size_t
xc_count_under (const uint64_t *keys, size_t count, uint64_t key)
{
  size_t low = 0;

  while (low < count) {
    const size_t middle = (low + count) / 2;

    if (keys[middle] < key)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

XC_INLINE void
xc_calibrator_find_tile_item (const XcCalibration *work, size_t tile)
{
  work->tile_starts[tile] =
      (uint32_t) xc_count_under (work->tile_keys, 2 * work->setup.n_rows, tile);
}
XC_DEFINE_EACH (xc_calibrator_find_tile, XcCalibration)

/* One group. Evenly spread rows date a cadence as well as all do. */
#define XC_DATING_ROWS 4096

XC_INLINE size_t
xc_calibrator_date_count (const XcCalibration *work, size_t group)
{
  return XC_MIN (work->setup.n_rows, (size_t) XC_DATING_ROWS);
}

XC_INLINE void
xc_calibrator_date_term (
    const XcCalibration *work, size_t group, size_t term, double *sums)
{
  const size_t count = xc_calibrator_date_count (work, group);
  const size_t end = (term + 1) * work->setup.n_rows / count;

  for (size_t row = term * work->setup.n_rows / count; row < end; row++) {
    const double time = work->from.time[row];
    const double duration = work->from.duration[row];

    if (duration > 0 && isfinite (time + duration)) {
      sums[0] += 1;
      sums[1] += time;
      sums[2] += duration;
      return;
    }
  }
}

XC_INLINE void
xc_calibrator_date_finish (
    const XcCalibration *work, size_t group, const double *sums)
{
  work->totals->time = sums[1] / sums[0];
  work->totals->duration = sums[2] / sums[0];
}
XC_DEFINE_SUMS (xc_calibrator_date, XcCalibration, double, 3)

/* In the sign -1. */
typedef struct {
  XcJones value;
  float weight;   /* the least of the products' */
  unsigned valid; /* a bit for each place of the matrix */
  float trust[4]; /* what is left of their weights */
} XcReading;

/* A matrix of zeros is what a dead tile gives, and so is not valid. */
XC_INLINE XcReading
xc_calibrator_read_raw (const XcCalibration *work, size_t row, size_t channel)
{
  XcReading reading = { xc_jones_scalar (0), INFINITY, 0, { 1, 1, 1, 1 } };
  bool is_zero = true;

  for (int place = 0; place < 4; place++) {
    if (work->setup.products[place] < 0)
      continue;

    const XcWeighted value = xc_visibility_at (
        &work->from, row, channel, (size_t) work->setup.products[place]);
    reading.value.real[place / 2][place % 2] = value.real;
    reading.value.imag[place / 2][place % 2] =
        work->from.sign > 0 ? -value.imag : value.imag;
    reading.weight = XC_MIN (reading.weight, value.weight);
    reading.valid |= value.weight > 0 ? 1U << place : 0;
    is_zero = is_zero && value.real == 0 && value.imag == 0;
  }
  if (is_zero || work->baselines[row].tiles[0] < 0) {
    reading.weight = 0;
    reading.valid = 0;
  }
  return reading;
}

XC_INLINE bool
xc_gain_is_usable (uint8_t state)
{
  return state == XC_FIT_GOOD || state == XC_FIT_UNSOLVED;
}

/* With the gains, if there are any, taken out. That raises the noise of weak
 * ones, so their weights fall. */
XC_INLINE XcReading
xc_calibrator_read_corrected (
    const XcCalibration *work, size_t row, size_t channel)
{
  XcReading reading = xc_calibrator_read_raw (work, row, channel);

  if (work->n_gain_bands == 0 || reading.valid == 0)
    return reading;

  const int32_t *tiles = work->baselines[row].tiles;
  const size_t first =
      channel / work->setup.gain_channels * work->setup.n_tiles;
  const size_t p = first + (size_t) tiles[0], q = first + (size_t) tiles[1];
  /* Leakage would mix a missing product into the others. */
  if (!xc_gain_is_usable (work->gain_states[p]) ||
      !xc_gain_is_usable (work->gain_states[q]) ||
      (reading.weight == 0 && !work->setup.is_diagonal)) {
    reading.weight = 0;
    reading.valid = 0;
  }

  const XcCorrection left = work->corrections[p], right = work->corrections[q];
  reading.value =
      xc_jones_sandwich (left.inverse, reading.value, right.inverse);
  for (int place = 0; place < 4; place++)
    reading.trust[place] =
        fminf (1, left.trust[place / 2] * right.trust[place % 2]);
  reading.weight *= fminf (reading.trust[0], reading.trust[3]);
  return reading;
}

/* Short baselines see diffuse emission, which no list has. */
XC_INLINE float
xc_calibrator_fit_weight (const XcCalibration *work, const XcBaseline *baseline,
    size_t channel, float weight)
{
  const XcCalibratorSetup *setup = &work->setup;
  const double u = baseline->uvw[0] * work->waves[channel].waves_per_m;
  const double v = baseline->uvw[1] * work->waves[channel].waves_per_m;
  const double squared = u * u + v * v;
  const float taper = (float) setup->uv_taper;

  if (weight == 0 || baseline->tiles[0] == baseline->tiles[1] ||
      squared < setup->uv_min * setup->uv_min ||
      squared > setup->uv_max * setup->uv_max)
    return 0;
  return taper > 0 ? weight * -expm1f ((float) squared / (-2 * taper * taper))
                   : weight;
}
