/* Colour maps, as tables of sRGB colours. */
#pragma once

#include "kernels/runtime/macros.h"

XC_BEGIN_DECLS

#define XC_N_COLORS 256

typedef enum {
  XC_COLORMAP_GRAY,
  XC_COLORMAP_SEQUENTIAL,
  XC_COLORMAP_DIVERGING,
  XC_COLORMAP_CYCLIC,
} XcColormap;

/* The colour number @index of XC_N_COLORS, as 0xAARRGGBB and opaque. */
uint32_t xc_colormap_color (XcColormap map, unsigned index);

XC_END_DECLS
