/* Fills layers of grids from the sorted samples, tile by tile. */
#pragma once

#include "kernels/gridder/bins.h"
#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

/* There are @n_images images, each of @image_samples samples at most. */
bool xc_spread_cpu (XcContext *context, const XcSpreading *work,
    size_t n_images, size_t image_samples, XcScratch *scratch);
bool xc_spread_cuda (XcContext *context, const XcSpreading *work,
    size_t n_images, size_t image_samples, XcScratch *scratch);

XC_END_DECLS
