/* Visibilities as the kernels of imaging and calibration read them. */
#pragma once

#include "kernels/runtime/bits.h"

/* The planes of plugin/content/visibility.h, on the back end. */
typedef struct {
  size_t n_rows;
  size_t n_channels;
  size_t n_products;
  const float *data;
  const float *weights;
  const uint8_t *flags;
  const int32_t *antennas;
  const double *time;
  const double *duration;
  const double *uvw;
  const double *frequencies; /* Hz, of these channels */
  int sign;
  /* Where the values are sums over samples, the duration of one; else 0. */
  double summed_period;
  /* Otherwise a weight is the valid fraction of its row's duration. */
  bool has_absolute_weights;
} XcVisibilities;

/* A mean, in the stream's own sign, and the inverse of its variance. */
typedef struct {
  float real, imag;
  float weight;
} XcWeighted;

/* All zeros if the value is flagged, has no weight or is not finite. */
XC_INLINE XcWeighted
xc_visibility_at (
    const XcVisibilities *from, size_t row, size_t channel, size_t product)
{
  const size_t at =
      (row * from->n_channels + channel) * from->n_products + product;
  const float weight = from->has_absolute_weights
      ? from->weights[at]
      : from->weights[at] * (float) from->duration[row];
  const float scale =
      from->summed_period > 0 ? (float) from->summed_period / weight : 1;
  const XcWeighted none = { 0, 0, 0 };
  const XcWeighted value = { from->data[2 * at] * scale,
    from->data[2 * at + 1] * scale, weight };

  return from->flags[at] == 0 && weight > 0 && isfinite (weight) &&
          isfinite (value.real) && isfinite (value.imag)
      ? value
      : none;
}
