/* Transforms the gridder's layers on the CPU, and stacks them on the way. */
#pragma once

#include "kernels/imager/pixels.h"

typedef struct XcLayers XcLayers;

XcLayers *xc_layers_plan (XcContext *context, const XcGridGeometry *grid);
void xc_layers_free (XcContext *context, XcLayers *plan);
/* With w-stacking, adds @grids to @to, a stack that layer 0 starts afresh.
 * Otherwise @to gets their transforms. */
bool xc_layers_run (XcContext *context, XcLayers *plan, const float *grids,
    size_t first_layer, size_t n_layers, float *to);
