/* What both back ends compute for one item of each step. */
#pragma once

#include "kernels/correlator/steps.h"

typedef struct {
  float re;
  float im;
} XcSample;

/* Number @index of a row. Every integer format here is exact in a float. */
XC_INLINE XcSample
xc_load_sample (XcFormat format, const uint8_t *row, size_t index)
{
  XcSample sample = { 0, 0 };

  if (format == XC_FORMAT_CF32) {
    sample.re = ((const float *) row)[2 * index];
    sample.im = ((const float *) row)[2 * index + 1];
  } else if (format == XC_FORMAT_CI16) {
    sample.re = ((const int16_t *) row)[2 * index];
    sample.im = ((const int16_t *) row)[2 * index + 1];
  } else if (format == XC_FORMAT_F32) {
    sample.re = ((const float *) row)[index];
  } else {
    sample.re = ((const int16_t *) row)[index];
  }
  return sample;
}

/* Adds a conj(b). The order of these four steps is part of the result. */
#define XC_ADD_PRODUCT(fma, sum_re, sum_im, a_re, a_im, b_re, b_im) \
  do { \
    (sum_re) = fma (a_im, b_im, fma (a_re, b_re, sum_re)); \
    (sum_im) = fma (-(a_re), b_im, fma (a_im, b_re, sum_im)); \
  } while (0)

XC_INLINE const uint8_t *
xc_row_of (const XcCorrelatorShape *shape, const XcSampleRows *rows,
    int antenna, size_t channel)
{
  return rows->data +
      ((size_t) antenna * shape->n_channels + channel) * rows->row_pitch;
}

/* Where a channel keeps the real sum of inputs @i and @j; i / 2 <= j / 2. */
XC_INLINE size_t
xc_sum_index (int n_duos, int i, int j)
{
  return (size_t) xc_triangle_index (n_duos, i / 2, j / 2) * XC_SUMS_PER_PAIR +
      (size_t) (i % 2 * 4 + j % 2 * 2);
}

/* The first sample of the chunk in @slot; that of the next slot is its end. */
XC_INLINE size_t
xc_chunk_start (const XcChunks *chunks, size_t slot, size_t count)
{
  return slot == 0 ? 0
                   : XC_MIN (slot * XC_CHUNK_SAMPLES - chunks->phase, count);
}

XC_INLINE void
xc_fold_one (const XcFold *fold, size_t index)
{
  const double *sums = fold->slots + index;

  if (fold->is_integer) {
    int64_t total = ((int64_t *) fold->totals)[index];

    for (size_t slot = 0; slot < fold->n_complete; slot++)
      total += (int64_t) sums[slot * fold->n_sums];
    ((int64_t *) fold->totals)[index] = total;
  } else {
    double total = ((double *) fold->totals)[index];

    for (size_t slot = 0; slot < fold->n_complete; slot++)
      total += sums[slot * fold->n_sums];
    ((double *) fold->totals)[index] = total;
  }
  if (fold->keeps_next)
    fold->slots[index] = sums[fold->n_complete * fold->n_sums];
}

/* The mask of row @row of [ant][chan]. */
XC_INLINE const uint8_t *
xc_mask_of (
    const XcCorrelatorShape *shape, const XcRestage *restage, size_t row)
{
  return restage->valid +
      (restage->n_mask_channels > 1 ? row : row / shape->n_channels) *
      restage->valid_pitch;
}

/* The visibility of two inputs. One with itself is real, and an antenna's YX is
 * the conjugate of its XY, to the bit. No zero has a sign. */
XC_INLINE XcSample
xc_visibility_of (const XcReadout *readout, size_t channel, int i, int j)
{
  const int n_duos = readout->shape.n_duos;
  const int first = XC_MIN (i, j);
  const size_t base = channel * readout->shape.sums_per_channel;
  const size_t index = base + xc_sum_index (n_duos, first, XC_MAX (i, j));
  XcSample value;

  if (readout->is_integer) {
    const int64_t *totals = (const int64_t *) readout->totals;
    const int64_t bias = totals[base + xc_sum_index (n_duos, first, first) + 1];

    value.re = (float) totals[index];
    value.im = (float) (totals[index + 1] - bias);
  } else {
    value.re = (float) ((const double *) readout->totals)[index];
    value.im =
        i == j ? 0 : (float) ((const double *) readout->totals)[index + 1];
  }
  if ((i > j) != readout->conjugate_first)
    value.im = 0 - value.im;
  return value;
}

XC_INLINE float
xc_weight (uint64_t n_valid, uint64_t span)
{
  return (float) ((double) n_valid / (double) span);
}

/* @channel counts from the output's first. */
XC_INLINE float
xc_weight_of (const XcReadout *readout, int baseline, size_t channel)
{
  const size_t n_baselines =
      (size_t) xc_triangle_size (readout->shape.n_antennas);
  const size_t mask_channel = readout->n_mask_channels > 1
      ? readout->output.first_channel + channel
      : 0;

  if (readout->overlaps == NULL)
    return readout->weight;
  return xc_weight (
      readout->overlaps[mask_channel * n_baselines + (size_t) baseline],
      readout->output.span);
}

XC_INLINE void
xc_read_out_one (const XcReadout *readout, int baseline, XcPair antennas,
    size_t channel, int product)
{
  const XcCorrelatorOutput *output = &readout->output;
  const int n_pols = readout->shape.n_pols;
  const size_t at = ((size_t) baseline * output->n_channels + channel) *
          (size_t) (n_pols * n_pols) +
      (size_t) product;
  const XcSample value =
      xc_visibility_of (readout, output->first_channel + channel,
          antennas.a * n_pols + product / 2, antennas.b * n_pols + product % 2);
  const float weight = xc_weight_of (readout, baseline, channel);

  output->data[2 * at] = value.re;
  output->data[2 * at + 1] = value.im;
  output->weights[at] = weight;
  output->flags[at] = weight == 0 || weight < output->flag_below;
}

XC_INLINE void
xc_describe_one (const XcBaselineRows *rows, size_t baseline)
{
  const XcPair pair = xc_triangle_pair ((int) rows->n_antennas, (int) baseline);

  rows->antennas[2 * baseline] = pair.a;
  rows->antennas[2 * baseline + 1] = pair.b;
  rows->time[baseline] = rows->time_value;
  rows->duration[baseline] = rows->duration_value;
  if (rows->uvw == NULL)
    return;

  const double *from = rows->positions + 3 * (size_t) pair.a;
  const double *to = rows->positions + 3 * (size_t) pair.b;
  for (size_t axis = 0; axis < 3; axis++) {
    double length = 0;

    for (size_t k = 0; k < 3; k++)
      length += rows->rotation[axis][k] * (to[k] - from[k]);
    rows->uvw[3 * baseline + axis] = length;
  }
}
