/* The steps that make tiles: what each does to one item, and the functions
 * with which a back end does it to all. */
#pragma once

#include "kernels/paircount/hilbert.h"
#include "kernels/paircount/tiles.h"

/* Beyond these, products of coordinates or of weights would overflow. */
#define XC_LARGEST_COORDINATE 1e60
#define XC_LARGEST_WEIGHT 1e100

#define XC_EXTENT_PARTS 512

typedef struct {
  XcBounds bounds;
  double least_weight; /* in magnitude, and not 0 */
  double largest_weight;
  uint32_t first_unusable; /* a point, or UINT32_MAX */
} XcExtent;

/* Its pointers are the back end's. */
typedef struct {
  XcPoints points;
  double period[3];
  uint32_t n_regions; /* 1 if the points have none */

  /* The curve fills a cube; points beyond it go to its faces. */
  double origin[3];
  double steps_per_length;
  int region_bits;
  uint64_t *keys[2];
  uint32_t *order[2];

  /* For each region, and the end: its first sorted point and first tile. */
  uint32_t *region_starts;
  uint32_t *region_tiles;
  uint32_t n_tiles;
  double weight_scale;
  XcTiles tiles;
  XcChunk *chunks;
} XcTileWork;

typedef enum {
  XC_TILE_STEP_KEY,
  XC_TILE_STEP_REGION_START,
  XC_TILE_STEP_GATHER,
  XC_TILE_STEP_BOUND_TILE,
  XC_TILE_STEP_BOUND_GROUP,
  XC_TILE_STEP_BOUND_CHUNK,
} XcTileStep;

XC_BEGIN_DECLS

/* The extents of XC_EXTENT_PARTS parts of the points. */
bool xc_tile_measure_cpu (
    XcContext *context, const XcTileWork *work, XcExtent *parts);
bool xc_tile_measure_cuda (
    XcContext *context, const XcTileWork *work, XcExtent *parts);
bool xc_tile_step_cpu (
    XcContext *context, const XcTileWork *work, XcTileStep step, size_t count);
bool xc_tile_step_cuda (
    XcContext *context, const XcTileWork *work, XcTileStep step, size_t count);

XC_END_DECLS

XC_INLINE XcExtent
xc_extent_empty (void)
{
  const XcExtent extent = { xc_bounds_empty (), INFINITY, 0, UINT32_MAX };

  return extent;
}

XC_INLINE void
xc_extent_include (XcExtent *extent, const XcExtent *other)
{
  xc_bounds_include (&extent->bounds, &other->bounds);
  extent->least_weight = XC_MIN (other->least_weight, extent->least_weight);
  extent->largest_weight =
      XC_MAX (other->largest_weight, extent->largest_weight);
  extent->first_unusable =
      XC_MIN (other->first_unusable, extent->first_unusable);
}

XC_INLINE void
xc_extent_include_point (XcExtent *extent, const XcTileWork *work, size_t point)
{
  const XcPoints *points = &work->points;
  const size_t at = point * points->stride;
  const double x = points->position[0][at], y = points->position[1][at],
               z = points->position[2][at];
  const double weight = points->weight != NULL ? fabs (points->weight[at]) : 1;
  const double redshift = points->redshift != NULL ? points->redshift[at] : 0;
  const bool is_usable = fabs (x) <= XC_LARGEST_COORDINATE &&
      fabs (y) <= XC_LARGEST_COORDINATE && fabs (z) <= XC_LARGEST_COORDINATE &&
      weight <= XC_LARGEST_WEIGHT && redshift >= 0 &&
      redshift <= XC_LARGEST_COORDINATE &&
      (points->region == NULL ||
          (uint32_t) points->region[at] < work->n_regions);
  const XcExtent own = { xc_bounds_of_point (x, y, z),
    weight > 0 ? weight : INFINITY, weight,
    is_usable ? UINT32_MAX : (uint32_t) point };

  xc_extent_include (extent, &own);
}

XC_LOOP_INLINE double
xc_tile_position (const XcTileWork *work, size_t at, int axis)
{
  return xc_wrap_position (work->points.position[axis][at], work->period[axis]);
}

XC_LOOP_INLINE uint32_t
xc_tile_curve_step (const XcTileWork *work, size_t at, int axis)
{
  const double last = (1 << XC_HILBERT_MAX_LEVELS) - 1;
  const double step = (xc_tile_position (work, at, axis) - work->origin[axis]) *
      work->steps_per_length;

  return step > 0 ? (uint32_t) XC_MIN (step, last) : 0;
}

/* A key has 63 bits, of which the region takes the first. */
XC_LOOP_INLINE uint64_t
xc_tile_region_key (const XcTileWork *work, uint64_t region)
{
  return region << (63 - work->region_bits);
}

XC_INLINE void
xc_tile_make_key (const XcTileWork *work, size_t point)
{
  const size_t at = point * work->points.stride;
  const int32_t *region = work->points.region;
  const uint64_t place = xc_hilbert_index (xc_tile_curve_step (work, at, 0),
      xc_tile_curve_step (work, at, 1), xc_tile_curve_step (work, at, 2));

  work->keys[0][point] = place >> work->region_bits |
      xc_tile_region_key (work, region != NULL ? (uint64_t) region[at] : 0);
  work->order[0][point] = (uint32_t) point;
}

XC_INLINE void
xc_tile_find_region_start (const XcTileWork *work, size_t region)
{
  const uint64_t key = xc_tile_region_key (work, region);
  size_t low = 0, high = work->points.count;

  while (low < high) {
    const size_t middle = (low + high) / 2;

    if (work->keys[0][middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  work->region_starts[region] = (uint32_t) low;
}

XC_INLINE void
xc_tile_gather (const XcTileWork *work, size_t place)
{
  const XcPoints *points = &work->points;
  const XcTiles *tiles = &work->tiles;
  uint32_t region = 0, next = work->n_regions;

  while (next - region > 1) {
    const uint32_t middle = (region + next) / 2;

    if (work->region_tiles[middle] <= place / XC_TILE_POINTS)
      region = middle;
    else
      next = middle;
  }

  const size_t rank = work->region_starts[region] + place -
      (size_t) work->region_tiles[region] * XC_TILE_POINTS;
  const bool is_point = rank < work->region_starts[next];
  const size_t at = is_point ? work->order[0][rank] * points->stride : 0;

  for (int axis = 0; axis < 3; axis++)
    tiles->position[axis][place] =
        is_point ? xc_tile_position (work, at, axis) : NAN;
  /* A key has no room for the sign of -0. */
  if (tiles->redshift != NULL)
    tiles->redshift[place] = fabs (points->redshift[at]);
  if (tiles->weight != NULL)
    tiles->weight[place] =
        (points->weight != NULL ? points->weight[at] : 1) * work->weight_scale;
}

XC_INLINE void
xc_tile_bound (const XcTiles *tiles, size_t tile)
{
  XcBounds bounds = xc_bounds_empty ();

  for (size_t i = tile * XC_TILE_POINTS; i < (tile + 1) * XC_TILE_POINTS; i++) {
    const XcBounds point = xc_bounds_of_point (
        tiles->position[0][i], tiles->position[1][i], tiles->position[2][i]);

    xc_bounds_include (&bounds, &point);
  }
  tiles->tile_bounds[tile] = bounds;
}

XC_INLINE XcBounds
xc_tile_bound_range (
    const XcTiles *tiles, size_t first, size_t end, bool has_groups)
{
  XcBounds bounds = xc_bounds_empty ();

  for (size_t tile = first; tile < end;) {
    const bool takes_group = has_groups && tile % XC_GROUP_TILES == 0 &&
        tile + XC_GROUP_TILES <= end;

    xc_bounds_include (&bounds,
        takes_group ? &tiles->group_bounds[tile / XC_GROUP_TILES]
                    : &tiles->tile_bounds[tile]);
    tile += takes_group ? XC_GROUP_TILES : 1;
  }
  return bounds;
}

XC_INLINE void
xc_tile_step (const XcTileWork *work, XcTileStep step, size_t item)
{
  const XcTiles *tiles = &work->tiles;

  switch (step) {
    case XC_TILE_STEP_KEY:
      xc_tile_make_key (work, item);
      break;
    case XC_TILE_STEP_REGION_START:
      xc_tile_find_region_start (work, item);
      break;
    case XC_TILE_STEP_GATHER:
      xc_tile_gather (work, item);
      break;
    case XC_TILE_STEP_BOUND_TILE:
      xc_tile_bound (tiles, item);
      break;
    case XC_TILE_STEP_BOUND_GROUP:
      tiles->group_bounds[item] =
          xc_tile_bound_range (tiles, item * XC_GROUP_TILES,
              XC_MIN ((item + 1) * XC_GROUP_TILES, work->n_tiles), false);
      break;
    case XC_TILE_STEP_BOUND_CHUNK:
      work->chunks[item].bounds = xc_tile_bound_range (tiles,
          work->chunks[item].first_tile, work->chunks[item].end_tile, true);
      break;
  }
}
