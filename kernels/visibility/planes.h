/* The planes of plugin/content/visibility.h, as kernels write them. */
#pragma once

#include "kernels/runtime/macros.h"

typedef struct {
  size_t n_rows;
  size_t n_channels; /* in this slab */
  size_t n_products;
  float *data;
  float *weights;
  uint8_t *flags;
  int32_t *antennas;
  double *time;
  double *duration;
  double *uvw; /* may be NULL */
} XcVisibilityPlanes;
