/* Samples in the order of their tiles, and how a tile finds its own.
 *
 * A sample has two entries: itself, and its conjugate at the opposite place. An
 * entry's bin is the tile of the first cell that it reaches. The CPU keeps only
 * one of the two; see entries-cpu.h. */
#pragma once

#include "kernels/gridder/geometry.h"

/* Bins start so many cells below u = 0, for windows that reach over it. */
#define XC_BIN_MARGIN (2 * XC_GRID_TILE)
#define XC_MOST_RUNS (3 * XC_WINDOW_MAX_SUPPORT)

typedef struct __attribute__ ((aligned (16))) {
  int32_t first_cells[3]; /* u, v and w */
  float places[3];
  float values[XC_GRID_MAX_PLANES][2];
} XcGridSample;

typedef struct {
  XcGridGeometry grid;
  XcWindowTaps taps;
  const XcGridSample *samples;
  const uint32_t *entries;    /* twice the sample, plus 1 for its mirror */
  const uint32_t *bin_starts; /* [image][w][v][u], and the end */
  uint32_t first_layer;
  uint32_t n_layers;
  float *grids;
  const uint64_t *keys; /* of the entries; only the CPU reads them */
} XcSpreading;

typedef struct {
  int32_t layer; /* among those that are being spread */
  int32_t u, v;  /* of its first cell */
} XcGridTile;

/* An entry as one tile sees it. Its cells count from the tile's first. */
typedef struct {
  int32_t first_cells[2];
  float places[2];
  float values[XC_GRID_MAX_PLANES][2];
} XcGridVisit;

XC_INLINE int32_t
xc_grid_tiles_along_u (const XcGridGeometry *grid)
{
  return grid->length / 2 / XC_GRID_TILE + 1;
}

XC_INLINE int32_t
xc_grid_tiles (const XcGridGeometry *grid)
{
  return xc_grid_tiles_along_u (grid) * (grid->length / XC_GRID_TILE);
}

XC_INLINE int32_t
xc_grid_bins_along_u (const XcGridGeometry *grid)
{
  return xc_grid_tiles_along_u (grid) + XC_BIN_MARGIN / XC_GRID_TILE;
}

XC_INLINE size_t
xc_grid_bin (
    const XcGridGeometry *grid, size_t image, int32_t w, int32_t v, int32_t u)
{
  return ((image * (size_t) XC_MAX (grid->n_w, 1) + (size_t) w) *
                 (size_t) (grid->length / XC_GRID_TILE) +
             (size_t) v) *
      (size_t) xc_grid_bins_along_u (grid) +
      (size_t) u;
}

/* @cell is less than two lengths from 0. */
XC_LOOP_INLINE int32_t
xc_grid_wrap (const XcGridGeometry *grid, int32_t cell)
{
  const int32_t raised = cell < -grid->length ? cell + 2 * grid->length
      : cell < 0                              ? cell + grid->length
                                              : cell;

  return raised < grid->length ? raised : raised - grid->length;
}

XC_LOOP_INLINE int32_t
xc_entry_first_cell (const XcGridGeometry *grid, const XcGridSample *sample,
    bool is_mirror, int axis)
{
  return is_mirror ? 1 - grid->window.support - sample->first_cells[axis]
                   : sample->first_cells[axis];
}

XC_INLINE XcGridTile
xc_grid_tile (const XcGridGeometry *grid, uint32_t index)
{
  const uint32_t n_v = (uint32_t) grid->length / XC_GRID_TILE;
  const uint32_t n_u = (uint32_t) xc_grid_tiles_along_u (grid);
  const XcGridTile tile = { (int32_t) (index / n_v / n_u),
    (int32_t) (index / n_v % n_u) * XC_GRID_TILE,
    (int32_t) (index % n_v) * XC_GRID_TILE };

  return tile;
}

/* How many bins along an axis can reach a tile. */
XC_INLINE int32_t
xc_grid_reach (const XcGridGeometry *grid)
{
  return XC_DIV_UP (grid->window.support - 1, XC_GRID_TILE) + 1;
}

/* A tile's entries lie in runs, one for each bin along v and w. */
XC_INLINE int32_t
xc_grid_runs (const XcGridGeometry *grid)
{
  return xc_grid_reach (grid) * (grid->n_w > 0 ? grid->window.support : 1);
}

XC_INLINE int32_t
xc_tile_layer (const XcSpreading *work, XcGridTile tile)
{
  return (int32_t) ((work->first_layer + (uint32_t) tile.layer) %
      (uint32_t) xc_grid_layers (&work->grid));
}

/* Returns the run's length. */
XC_INLINE uint32_t
xc_tile_run (
    const XcSpreading *work, XcGridTile tile, int32_t run, uint32_t *start)
{
  const XcGridGeometry *grid = &work->grid;
  const int32_t reach = xc_grid_reach (grid);
  const int32_t w = xc_tile_layer (work, tile) / 2 - run / reach;
  const size_t end = 1 +
      xc_grid_bin (grid,
          (work->first_layer + (uint32_t) tile.layer) /
              (uint32_t) xc_grid_layers (grid),
          XC_MAX (w, 0),
          xc_grid_wrap (grid, tile.v - run % reach * XC_GRID_TILE) /
              XC_GRID_TILE,
          (tile.u + XC_BIN_MARGIN) / XC_GRID_TILE);

  *start = work->bin_starts[end - (size_t) reach];
  return w < 0 ? 0 : work->bin_starts[end] - *start;
}

/* False if the entry at @index does not reach the tile of that @layer. */
XC_LOOP_INLINE bool
xc_tile_visit (const XcSpreading *work, XcGridTile tile, int32_t layer,
    uint32_t index, XcGridVisit *visit)
{
  const XcGridGeometry *grid = &work->grid;
  const XcGridSample sample = work->samples[work->entries[index] / 2];
  const bool is_mirror = work->entries[index] % 2 == 1;
  const float sign = is_mirror ? -1.0F : 1.0F;
  const float scale = grid->n_w > 0
      ? xc_window_tap (
            &work->taps, layer / 2 - sample.first_cells[2], sample.places[2])
      : 1;

  for (int axis = 0; axis < 2; axis++) {
    visit->first_cells[axis] =
        xc_grid_wrap (grid,
            xc_entry_first_cell (grid, &sample, is_mirror, axis) -
                (axis == 0 ? tile.u : tile.v) + XC_BIN_MARGIN) -
        XC_BIN_MARGIN;
    visit->places[axis] = sign * sample.places[axis];
  }
  /* The imaginary part of an image is the real part for -i times the values. */
  for (int plane = 0; plane < XC_GRID_MAX_PLANES; plane++) {
    const float real = sample.values[plane][0], imag = sample.values[plane][1];

    visit->values[plane][0] = scale * (layer % 2 == 0 ? real : imag);
    visit->values[plane][1] = sign * scale * (layer % 2 == 0 ? imag : -real);
  }
  return XC_MIN (visit->first_cells[0], visit->first_cells[1]) >
      -grid->window.support;
}

/* The window on a tile's cells along one axis. */
XC_LOOP_INLINE void
xc_visit_window (
    const XcSpreading *work, const XcGridVisit *visit, int axis, float *window)
{
  const int32_t first = visit->first_cells[axis];

  for (int i = 0; i < XC_GRID_TILE; i++)
    window[i] = 0;
  for (int i = 0; i < work->grid.window.support; i++)
    if ((uint32_t) (first + i) < XC_GRID_TILE)
      window[first + i] = xc_window_tap (&work->taps, i, visit->places[axis]);
}

/* Where a cell of a tile lies, in complex numbers. */
XC_LOOP_INLINE size_t
xc_tile_cell (
    const XcGridGeometry *grid, XcGridTile tile, int plane, int u, int v)
{
  return (size_t) (tile.layer * grid->n_planes + plane) * xc_grid_cells (grid) +
      (size_t) (tile.u + u) * (size_t) grid->length + (size_t) (tile.v + v);
}
