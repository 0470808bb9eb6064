#include "kernels/gridder/spread.h"
#include "kernels/runtime/parallel.h"

#define TILE_CELLS (XC_GRID_TILE * XC_GRID_TILE)

typedef float Sums[XC_GRID_MAX_PLANES][2][XC_GRID_TILE][XC_GRID_TILE];

XC_ALWAYS_INLINE void
add_visit (const XcSpreading *work, const XcGridVisit *visit, Sums sums)
{
  const int first = XC_MAX (visit->first_cells[0], 0);
  const int end =
      XC_MIN (visit->first_cells[0] + work->grid.window.support, XC_GRID_TILE);
  float along_u[XC_GRID_TILE], along_v[XC_GRID_TILE];

  xc_visit_window (work, visit, 0, along_u);
  xc_visit_window (work, visit, 1, along_v);
  for (int plane = 0; plane < work->grid.n_planes; plane++)
    for (int part = 0; part < 2; part++)
      for (int u = first; u < end; u++) {
        const float value = visit->values[plane][part] * along_u[u];

#pragma omp simd
        for (int v = 0; v < XC_GRID_TILE; v++)
          sums[plane][part][u][v] += value * along_v[v];
      }
}

XC_ALWAYS_INLINE void
spread_tile (const void *data, size_t index, void *scratch)
{
  const XcSpreading *work = data;
  const XcGridGeometry *grid = &work->grid;
  const XcGridTile tile = xc_grid_tile (grid, (uint32_t) index);
  const int32_t layer = xc_tile_layer (work, tile);
  Sums sums = { 0 };

  for (int32_t run = 0; run < xc_grid_runs (grid); run++) {
    uint32_t start;
    const uint32_t count = xc_tile_run (work, tile, run, &start);
    XcGridVisit visit;

    for (uint32_t i = start; i < start + count; i++)
      if (xc_tile_visit (work, tile, layer, i, &visit))
        add_visit (work, &visit, sums);
  }

  for (int plane = 0; plane < grid->n_planes; plane++)
    for (int u = 0; u < XC_GRID_TILE && 2 * (tile.u + u) <= grid->length; u++) {
      float *cells = work->grids + 2 * xc_tile_cell (grid, tile, plane, u, 0);

      for (int v = 0; v < XC_GRID_TILE; v++) {
        cells[2 * v] = sums[plane][0][u][v];
        cells[2 * v + 1] = sums[plane][1][u][v];
      }
    }
}

XC_DEFINE_JOB_FOR_EACH_CPU (spread_tiles, spread_tile)

bool
xc_spread_cpu (XcContext *context, const XcSpreading *work, size_t n_images,
    size_t image_samples, XcScratch *scratch)
{
  const size_t n_tiles = work->n_layers * (size_t) xc_grid_tiles (&work->grid);

  return xc_run_jobs (context,
      (XcJobs){ spread_tiles[xc_cpu_level ()], work, n_tiles, 0,
          (n_tiles + n_images * image_samples) * TILE_CELLS });
}
