#include <stdlib.h>

#include "kernels/paircount/tile-steps.h"
#include "kernels/paircount/transfer.h"
#include "kernels/sort/sort.h"

#define KEY_BITS 63
#define SAMPLE_POINTS 512
/* A point this many times farther out than the sample spreads is a stray. */
#define STRAY_FACTOR 8
/* The most for which the scale of the weights is a finite number. */
#define LEAST_WEIGHT_EXPONENT (-1000)

static bool
run_step (
    XcContext *context, const XcTileWork *work, XcTileStep step, size_t count)
{
  return XC_ON_BACKEND (context, xc_tile_step) (context, work, step, count);
}

static bool
measure (XcContext *context, XcTiling *tiling, const XcTileWork *work,
    XcExtent *extent)
{
  XcExtent parts[XC_EXTENT_PARTS];

  if (!xc_scratch_reserve (context, &tiling->small, sizeof parts) ||
      !XC_ON_BACKEND (context, xc_tile_measure) (
          context, work, tiling->small.data) ||
      !xc_transfer (
          context, XC_COPY_DOWNLOAD, parts, tiling->small.data, sizeof parts))
    return false;

  *extent = xc_extent_empty ();
  for (size_t part = 0; part < XC_EXTENT_PARTS; part++)
    xc_extent_include (extent, &parts[part]);
  return extent->first_unusable == UINT32_MAX ||
      xc_fail (&context->error, XC_ERROR_INVALID,
          "row %zu cannot be counted: coordinates must be within %g, weights "
          "within %g, redshifts 0 or more and regions below %u",
          extent->first_unusable * work->points.stride + 1,
          XC_LARGEST_COORDINATE, XC_LARGEST_WEIGHT, work->n_regions);
}

static int
compare_numbers (const void *a, const void *b)
{
  const double first = *(const double *) a, second = *(const double *) b;

  return (first > second) - (first < second);
}

/* The box around a sample of the points, less its outermost ones. */
static bool
bound_sample (XcContext *context, const XcPoints *points, XcBounds *bounds)
{
  const size_t pitch =
      points->count / SAMPLE_POINTS * points->stride * sizeof (double);
  double sample[SAMPLE_POINTS];

  for (int axis = 0; axis < 3; axis++) {
    const XcRows rows = { sample, sizeof (double), points->position[axis],
      pitch, sizeof (double), SAMPLE_POINTS };

    if (!xc_transfer_rows (context, XC_COPY_DOWNLOAD, &rows))
      return false;
    qsort (sample, SAMPLE_POINTS, sizeof (double), compare_numbers);
    bounds->low[axis] = sample[1];
    bounds->high[axis] = sample[SAMPLE_POINTS - 2];
  }
  return true;
}

/* A few strays must not stretch the curve until the rest share one step. */
static bool
place_curve (XcContext *context, XcTileWork *work, const XcBounds *all)
{
  XcBounds most = *all;
  double leeway = 0, side = 0;

  if (work->points.count >= SAMPLE_POINTS &&
      !bound_sample (context, &work->points, &most))
    return false;
  for (int axis = 0; axis < 3; axis++)
    leeway = fmax (leeway, STRAY_FACTOR * (most.high[axis] - most.low[axis]));
  if (leeway == 0)
    leeway = INFINITY;

  for (int axis = 0; axis < 3; axis++) {
    double low = fmax (all->low[axis], most.low[axis] - leeway);
    double high = fmin (all->high[axis], most.high[axis] + leeway);

    if (isfinite (work->period[axis])) {
      low = 0;
      high = work->period[axis];
    }
    work->origin[axis] = low;
    side = fmax (side, high - low);
  }
  work->steps_per_length = side > 0 ? (1 << XC_HILBERT_MAX_LEVELS) / side : 0;
  return true;
}

/* The keys and the sort's room borrow the memory of the sorted columns. */
static bool
reserve_columns (
    XcContext *context, XcTiling *tiling, XcTileWork *work, bool is_weighted)
{
  const size_t count = work->points.count;
  const size_t length = XC_ROUND_UP (count, XC_TILE_POINTS) +
      (size_t) work->n_regions * XC_TILE_POINTS;
  const bool has_redshift = work->points.redshift != NULL;
  const size_t n_columns = 3 + (size_t) has_redshift + is_weighted;

  if (!xc_scratch_reserve (
          context, &tiling->columns, n_columns * length * sizeof (double)) ||
      !xc_scratch_reserve (context, &tiling->order, count * sizeof (uint32_t)))
    return false;

  double *columns = tiling->columns.data;
  for (size_t axis = 0; axis < 3; axis++)
    work->tiles.position[axis] = columns + axis * length;
  work->tiles.redshift = has_redshift ? columns + 3 * length : NULL;
  work->tiles.weight = is_weighted ? columns + (n_columns - 1) * length : NULL;
  work->keys[0] = (uint64_t *) work->tiles.position[0];
  work->keys[1] = (uint64_t *) work->tiles.position[1];
  work->order[0] = tiling->order.data;
  work->order[1] = (uint32_t *) work->tiles.position[2];
  return true;
}

/* Gives each region whole tiles; @first_tiles is the host's copy of where. */
static bool
place_regions (XcContext *context, XcTiling *tiling, XcTileWork *work,
    uint32_t *first_tiles)
{
  const size_t n_starts = work->n_regions + 1;
  const size_t size = n_starts * sizeof (uint32_t);
  uint32_t starts[XC_PAIR_MAX_REGIONS + 1];

  if (!xc_scratch_reserve (context, &tiling->small, 2 * size))
    return false;
  work->region_starts = tiling->small.data;
  work->region_tiles = work->region_starts + n_starts;
  if (!run_step (context, work, XC_TILE_STEP_REGION_START, n_starts) ||
      !xc_transfer (
          context, XC_COPY_DOWNLOAD, starts, work->region_starts, size))
    return false;

  first_tiles[0] = 0;
  for (size_t region = 0; region < work->n_regions; region++)
    first_tiles[region + 1] = first_tiles[region] +
        XC_DIV_UP (starts[region + 1] - starts[region], XC_TILE_POINTS);
  work->n_tiles = first_tiles[work->n_regions];
  return xc_transfer (
      context, XC_COPY_UPLOAD, work->region_tiles, first_tiles, size);
}

static bool
cut_chunks (XcContext *context, XcTiling *tiling, const XcTileWork *work,
    const uint32_t *first_tiles, uint32_t chunk_tiles)
{
  const size_t most_chunks = work->n_tiles / chunk_tiles + work->n_regions;

  free (tiling->chunks);
  tiling->n_chunks = 0;
  tiling->chunks =
      xc_host_alloc (most_chunks * sizeof (XcChunk), &context->error);
  if (tiling->chunks == NULL)
    return false;

  for (uint32_t region = 0; region < work->n_regions; region++) {
    const uint32_t end = first_tiles[region + 1];

    for (uint32_t tile = first_tiles[region]; tile < end; tile += chunk_tiles)
      tiling->chunks[tiling->n_chunks++] = (XcChunk){ .first_tile = tile,
        .end_tile = XC_MIN (tile + chunk_tiles, end),
        .region = region };
  }
  return true;
}

static bool
find_bounds (XcContext *context, XcTiling *tiling, XcTileWork *work)
{
  const size_t n_groups = XC_DIV_UP (work->n_tiles, XC_GROUP_TILES);
  const size_t chunks_size = tiling->n_chunks * sizeof (XcChunk);

  if (!xc_scratch_reserve (context, &tiling->bounds,
          (work->n_tiles + n_groups) * sizeof (XcBounds) + chunks_size))
    return false;
  work->tiles.tile_bounds = tiling->bounds.data;
  work->tiles.group_bounds = work->tiles.tile_bounds + work->n_tiles;
  work->chunks = (XcChunk *) (work->tiles.group_bounds + n_groups);

  return xc_transfer (context, XC_COPY_UPLOAD, work->chunks, tiling->chunks,
             chunks_size) &&
      run_step (context, work, XC_TILE_STEP_BOUND_TILE, work->n_tiles) &&
      run_step (context, work, XC_TILE_STEP_BOUND_GROUP, n_groups) &&
      run_step (context, work, XC_TILE_STEP_BOUND_CHUNK, tiling->n_chunks) &&
      xc_transfer (
          context, XC_COPY_DOWNLOAD, tiling->chunks, work->chunks, chunks_size);
}

static void
scale_weights (XcTiling *tiling, XcTileWork *work, const XcExtent *extent)
{
  int exponent;

  frexp (extent->largest_weight, &exponent);
  tiling->weight_exponent = XC_MAX (exponent, LEAST_WEIGHT_EXPONENT);
  work->weight_scale = ldexp (1, -tiling->weight_exponent);
  tiling->least_weight = extent->least_weight * work->weight_scale;
}

static bool
sort_points (XcContext *context, const XcTileWork *work, XcScratch *scratch)
{
  const XcSorting sorting = { { work->keys[0], work->keys[1] },
    { work->order[0], work->order[1] }, work->points.count, KEY_BITS };

  return xc_sort (context, &sorting, scratch);
}

static XcTileWork
start_work (const XcTilingPlan *plan, const XcPoints *points)
{
  XcTileWork work = { .points = *points,
    .n_regions = (uint32_t) XC_MAX (plan->n_regions, 1) };

  if (plan->n_regions == 0)
    work.points.region = NULL;
  if (plan->geometry->formula != XC_FORMULA_REDSHIFTS)
    work.points.redshift = NULL;
  memcpy (work.period, plan->geometry->period, sizeof work.period);
  while (1U << work.region_bits < work.n_regions)
    work.region_bits++;
  return work;
}

bool
xc_tiling_make (XcContext *context, XcTiling *tiling, const XcTilingPlan *plan,
    const XcPoints *points)
{
  XcTileWork work = start_work (plan, points);
  uint32_t first_tiles[XC_PAIR_MAX_REGIONS + 1];
  XcExtent extent;

  if (!measure (context, tiling, &work, &extent))
    return false;
  scale_weights (tiling, &work, &extent);

  if (!place_curve (context, &work, &extent.bounds) ||
      !reserve_columns (context, tiling, &work, plan->is_weighted) ||
      !run_step (context, &work, XC_TILE_STEP_KEY, points->count) ||
      !sort_points (context, &work, &tiling->small) ||
      !place_regions (context, tiling, &work, first_tiles) ||
      !run_step (context, &work, XC_TILE_STEP_GATHER,
          (size_t) work.n_tiles * XC_TILE_POINTS) ||
      !cut_chunks (context, tiling, &work, first_tiles, plan->chunk_tiles) ||
      !find_bounds (context, tiling, &work))
    return false;
  tiling->tiles = work.tiles;
  return true;
}

void
xc_tiling_free (XcContext *context, XcTiling *tiling)
{
  xc_scratch_free (context, &tiling->columns);
  xc_scratch_free (context, &tiling->order);
  xc_scratch_free (context, &tiling->bounds);
  xc_scratch_free (context, &tiling->small);
  free (tiling->chunks);
  *tiling = (XcTiling){ 0 };
}
