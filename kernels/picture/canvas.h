/* What gathering and painting share. */
#pragma once

#include "kernels/picture/picture.h"

/* The sum and the count of a pixel's valid samples. Angles have no plain mean,
 * so for the cyclic map these are the sums of their sines and cosines. Zeros
 * are an empty pixel either way. */
typedef struct {
  double sum;
  double weight;
} XcPixelSum;

static inline XcPixelSum *
xc_picture_canvas (const XcPicture *picture, size_t canvas)
{
  return (XcPixelSum *) picture->canvases.data +
      canvas * picture->height * picture->width;
}
