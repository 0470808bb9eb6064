/* Points sorted by region and along a space-filling curve, then cut into tiles
 * with a box around each. Tiles form groups, and a region's tiles chunks. */
#pragma once

#include "kernels/paircount/bounds.h"
#include "kernels/paircount/paircount.h"

XC_BEGIN_DECLS

#define XC_TILE_POINTS 32
#define XC_GROUP_TILES 32

/* On the back end. NaNs fill up the last tile of each region. */
typedef struct {
  double *position[3];
  double *redshift; /* or NULL */
  double *weight;   /* scaled to below 1, or NULL */
  XcBounds *tile_bounds;
  XcBounds *group_bounds;
} XcTiles;

typedef struct {
  uint32_t first_tile;
  uint32_t end_tile;
  uint32_t region;
  XcBounds bounds;
} XcChunk;

/* All zeros is empty. The memory is kept for the next points. */
typedef struct {
  XcTiles tiles;
  XcChunk *chunks; /* on the host */
  size_t n_chunks;
  /* The weights were divided by 2 to this power, and the least of them but 0
   * then has this magnitude. */
  int weight_exponent;
  double least_weight;

  /*< private >*/
  XcScratch columns, order, bounds, small;
} XcTiling;

typedef struct {
  const XcPairGeometry *geometry;
  size_t n_regions; /* 0 ignores the points' regions */
  uint32_t chunk_tiles;
  bool is_weighted;
} XcTilingPlan;

/* There must be at least one point. */
bool xc_tiling_make (XcContext *context, XcTiling *tiling,
    const XcTilingPlan *plan, const XcPoints *points);
void xc_tiling_free (XcContext *context, XcTiling *tiling);

XC_END_DECLS
