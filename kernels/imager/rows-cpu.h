/* The CPU takes an image's rows in pairs, at one distance from its centre. */
#pragma once

#include "kernels/gridder/geometry.h"
#include "kernels/runtime/cpu.h"

/* Depth is the same on both sides of the centre, so it is found for one. */
XC_ALWAYS_INLINE size_t
xc_count_distances (const XcGridGeometry *grid)
{
  return (size_t) grid->size / 2 + 1;
}

/* @values has those up to the centre. */
XC_ALWAYS_INLINE void
xc_reflect_row (const XcGridGeometry *grid, float *values)
{
  const size_t centre = (size_t) grid->size / 2;
  const float *restrict left = values;
  float *restrict right = values + centre + 1;

  for (size_t i = 0; i < (size_t) grid->size - centre - 1; i++)
    right[i] = left[centre - 1 - i];
}

/* Where the rows at one distance from the centre start. Returns how many. */
XC_ALWAYS_INLINE size_t
xc_list_rows (const XcGridGeometry *grid, size_t distance, size_t *starts)
{
  const size_t size = (size_t) grid->size;

  starts[0] = (size / 2 - distance) * size;
  starts[1] = (size / 2 + distance) * size;
  return distance > 0 && size / 2 + distance < size ? 2 : 1;
}
