/* All that multiplies a slice, tabulated for its frequencies. */
#pragma once

#include "kernels/projection/steps.h"

/* Fills @table, [length / 2 + 1][length], with the scale of the transforms in
 * its gains. */
void xc_tabulate_transfer (
    const XcProjectionSpec *spec, uint32_t length, XcTransfer *table);

static inline double
xc_voxel_side (const XcDensityMap *map, int axis)
{
  const double *edge = map->edges[axis];

  return hypot (hypot (edge[0], edge[1]), edge[2]);
}
