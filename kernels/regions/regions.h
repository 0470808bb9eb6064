/* Compact regions for a jackknife. They are made once and then label any
 * catalogue. Host only: the context is a CPU one, and so are the columns. */
#pragma once

#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

typedef struct {
  size_t n_regions; /* from 1 to XC_PAIR_MAX_REGIONS */
  /* For a survey: only a point's direction from the origin matters. */
  bool by_direction;
  /* Otherwise the period of each axis, or 0. Positions are wrapped. */
  double box[3];
} XcRegionSpec;

typedef struct XcRegions XcRegions;

/* With three periods the regions are boxes of equal volume, and @points is not
 * read and may be NULL. Otherwise they hold equal shares of the rows of
 * @points, whatever their weights, as judged from a sample of a large
 * catalogue. Shares may be off by a tenth where that keeps the separate pieces
 * of a footprint in separate regions. It fails, in words meant for the user, if
 * there are too few distinct points to put one in each region. */
XcRegions *xc_regions_new (
    XcContext *context, const XcRegionSpec *spec, const XcPoints *points);
void xc_regions_free (XcRegions *regions);

/* The regions fill space, so every point gets a label from 0 to n_regions - 1.
 * That of point i is labels[i], whatever the stride. */
bool xc_regions_label (XcContext *context, const XcRegions *regions,
    const XcPoints *points, int32_t *labels);

XC_END_DECLS
