#include "kernels/density/density.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/density/grid.h"

/* Lifts a squared length that rounding left just under an edge. */
#define EDGE_LIFT (1 + 1e-12)

static bool
check_spec (const XcDensitySpec *spec, XcError *error)
{
  const double shortest =
      fmin (spec->box[0], fmin (spec->box[1], spec->box[2]));

  if (spec->n_cells < 1 || spec->n_cells > XC_DENSITY_MAX_CELLS)
    return xc_fail (error, XC_ERROR_INVALID,
        "the grid has %zu cells on a side, but from 1 to %d are needed",
        spec->n_cells, XC_DENSITY_MAX_CELLS);
  if (shortest <= 0)
    return xc_fail (error, XC_ERROR_INVALID,
        "a density grid needs a box that is periodic on all three axes");
  if (spec->binning.edges[spec->binning.n_bins] > shortest / 2)
    return xc_fail (error, XC_ERROR_INVALID,
        "the bins reach past half the shortest side of the box");
  return true;
}

static XcGrid
lay_out (const XcDensitySpec *spec)
{
  const double longest = fmax (spec->box[0], fmax (spec->box[1], spec->box[2]));
  XcGrid grid;

  for (int axis = 0; axis < 3; axis++) {
    grid.box[axis] = spec->box[axis];
    grid.n_cells[axis] = (size_t) fmax (
        1, round ((double) spec->n_cells * spec->box[axis] / longest));
  }
  grid.row_size = 2 * (grid.n_cells[2] / 2 + 1);
  grid.plane_size =
      XC_ROUND_UP (grid.n_cells[1] * grid.row_size, 2 * XC_GRID_BLOCK);
  return grid;
}

/* Of the shorter way round to the cell @index. */
static double
squared_offset (const XcGrid *grid, int axis, size_t index)
{
  const size_t n_cells = grid->n_cells[axis];
  const double offset = (double) XC_MIN (index, n_cells - index) *
      grid->box[axis] / (double) n_cells;

  return offset * offset * EDGE_LIFT;
}

static size_t
count_edges_reached (const XcBinning *binning, double squared)
{
  size_t lo = 0;

  for (size_t hi = binning->n_bins + 1; lo < hi;) {
    const size_t middle = (lo + hi) / 2;

    if (binning->edges[middle] * binning->edges[middle] <= squared)
      lo = middle + 1;
    else
      hi = middle;
  }
  return lo;
}

/* @across is the squared offset of the @row along x and y. */
static void
add_row (const XcGrid *grid, const XcBinning *binning, const double *row,
    double across, double *sums, uint64_t *n_offsets)
{
  const size_t length = grid->n_cells[2];

  /* The offset of half the box is past every bin. */
  for (size_t z = 0; 2 * z < length; z++) {
    const size_t n_reached =
        count_edges_reached (binning, across + squared_offset (grid, 2, z));

    if (n_reached > binning->n_bins)
      return;
    if (n_reached > 0) {
      sums[n_reached - 1] += z == 0 ? row[0] : row[z] + row[length - z];
      n_offsets[n_reached - 1] += z == 0 ? 1 : 2;
    }
  }
}

static bool
average_shells (XcContext *context, XcSpan span, const XcGrid *grid,
    const XcBinning *binning, const double *cells, double *xi,
    uint64_t *n_offsets)
{
  for (size_t bin = 0; bin < binning->n_bins; bin++) {
    xi[bin] = 0;
    n_offsets[bin] = 0;
  }
  for (size_t x = 0; x < grid->n_cells[0]; x++) {
    if (!xc_context_proceed (
            context, xc_span_at (span, (double) x / (double) grid->n_cells[0])))
      return false;
    for (size_t y = 0; y < grid->n_cells[1]; y++)
      add_row (grid, binning, cells + x * grid->plane_size + y * grid->row_size,
          squared_offset (grid, 0, x) + squared_offset (grid, 1, y), xi,
          n_offsets);
  }
  for (size_t bin = 0; bin < binning->n_bins; bin++)
    xi[bin] = n_offsets[bin] > 0 ? xi[bin] / (double) n_offsets[bin] : NAN;
  return true;
}

static size_t
count_planes_in_range (const XcGrid *grid, const XcBinning *binning)
{
  size_t x = 1;

  while (2 * x < grid->n_cells[0] &&
      count_edges_reached (binning, squared_offset (grid, 0, x)) <=
          binning->n_bins)
    x++;
  return x;
}

bool
xc_density_correlate (XcContext *context, const XcDensitySpec *spec,
    const XcPoints *first, const XcPoints *second, double *xi,
    uint64_t *n_offsets)
{
  if (!check_spec (spec, &context->error))
    return false;

  const XcGrid grid = lay_out (spec);
  const size_t size = grid.n_cells[0] * grid.plane_size;
  const size_t n_grids = second != NULL ? 2 : 1;
  const double first_done = 0.5 / (double) n_grids;
  double *cells =
      xc_host_alloc (n_grids * size * sizeof *cells, &context->error);

  if (cells == NULL)
    return false;

  double *second_cells = cells + (n_grids - 1) * size;
  const bool is_done = xc_grid_assign (context, (XcSpan){ 0, first_done },
                           &grid, first, cells) &&
      (second == NULL ||
          xc_grid_assign (context, (XcSpan){ first_done, 0.5 }, &grid, second,
              second_cells)) &&
      xc_grid_correlate (context, (XcSpan){ 0.5, 0.95 }, &grid, cells,
          second_cells, count_planes_in_range (&grid, &spec->binning)) &&
      average_shells (context, (XcSpan){ 0.95, 1 }, &grid, &spec->binning,
          cells, xi, n_offsets);
  free (cells);
  return is_done;
}
