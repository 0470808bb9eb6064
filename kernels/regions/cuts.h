/* Regions are the leaves of a tree of plane cuts. */
#pragma once

#include "kernels/regions/regions.h"

typedef struct {
  double xyz[3];
} XcPlace;

/* The cuts of n regions are an array of n - 1: the root, then those of its low
 * side, then those of its high side. */
typedef struct {
  double normal[3];
  double height; /* the high side starts here */
  size_t n_low;  /* regions on the low side */
} XcCut;

static inline double
xc_cut_height (const XcCut *cut, const XcPlace *place)
{
  return cut->normal[0] * place->xyz[0] + cut->normal[1] * place->xyz[1] +
      cut->normal[2] * place->xyz[2];
}

/* Gives each region an equal share of @places, and reorders them. */
bool xc_cuts_fit (XcContext *context, XcPlace *places, size_t n_places,
    XcCut *cuts, size_t n_regions);
