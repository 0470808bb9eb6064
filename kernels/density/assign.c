/* Each plane of the grid gathers the clouds that reach it, in the order of
 * their rows, so the sums do not depend on the threads. */
#include <float.h>

#include "kernels/density/grid.h"
#include "kernels/paircount/separation.h"
#include "kernels/runtime/keyed-rows.h"

/* Bounds a job however many points share a plane. */
#define ROUND_POINTS (1 << 20)
#define PREFETCH_AHEAD 16
#define OPERATIONS_PER_POINT 100

typedef struct {
  const XcGrid *grid;
  const XcPoints *points;
  double *cells;
  double total_weight;
  XcKeyedRows by_plane;
  size_t round;
  size_t n_rounds;
} Assignment;

/* One axis of a cloud. */
typedef struct {
  size_t cells[3];
  double shares[3];
} Cloud;

static inline Cloud
cloud_of (const Assignment *work, size_t row, int axis)
{
  const double side = work->grid->box[axis];
  const size_t n_cells = work->grid->n_cells[axis];
  const double position =
      work->points->position[axis][row * work->points->stride];
  const double at = xc_wrap_position (position, side) / side * (double) n_cells;
  const size_t cell = XC_MIN ((size_t) (int64_t) at, n_cells - 1);
  const double in = at - (double) (int64_t) cell;

  return (Cloud){
    { cell > 0 ? cell - 1 : n_cells - 1, cell,
        cell + 1 < n_cells ? cell + 1 : 0 },
    { (1 - in) * (1 - in) / 2, 0.5 + in * (1 - in), in * in / 2 },
  };
}

static uint64_t
plane_of (const void *work, size_t row)
{
  return cloud_of (work, row, 0).cells[1];
}

static double
weight_of (const XcPoints *points, size_t row)
{
  return points->weight != NULL ? points->weight[row * points->stride] : 1;
}

static void
add_cloud (const Assignment *work, size_t row, size_t layer, double *plane)
{
  const double weight = weight_of (work->points, row) / work->total_weight *
      cloud_of (work, row, 0).shares[layer];
  const Cloud y = cloud_of (work, row, 1);
  const Cloud z = cloud_of (work, row, 2);

  for (int j = 0; j < 3; j++)
    for (int k = 0; k < 3; k++)
      plane[y.cells[j] * work->grid->row_size + z.cells[k]] +=
          weight * y.shares[j] * z.shares[k];
}

static void
fill_plane (const void *data, size_t x, void *scratch)
{
  const Assignment *work = data;
  const XcPoints *points = work->points;
  const uint32_t *rows = work->by_plane.rows;
  const size_t n_planes = work->grid->n_cells[0];
  double *plane = work->cells + x * work->grid->plane_size;

  if (work->round == 0)
    memset (plane, 0, work->grid->plane_size * sizeof *plane);
  for (size_t layer = 0; layer < 3; layer++) {
    const size_t home = (x + n_planes + 1 - layer) % n_planes;
    const size_t first = xc_keyed_rows_below (&work->by_plane, home);
    const size_t count =
        xc_keyed_rows_below (&work->by_plane, home + 1) - first;
    const size_t end = first + count * (work->round + 1) / work->n_rounds;

    for (size_t i = first + count * work->round / work->n_rounds; i < end;
         i++) {
      for (int axis = 0; axis < 3 && i + PREFETCH_AHEAD < end; axis++)
        __builtin_prefetch (
            &points->position[axis][rows[i + PREFETCH_AHEAD] * points->stride]);
      add_cloud (work, rows[i], layer, plane);
    }
  }
}

static bool
fill_planes (XcContext *context, XcSpan span, Assignment *work)
{
  const size_t n_planes = work->grid->n_cells[0];
  const XcJobs jobs = { .run = fill_plane,
    .work = work,
    .count = n_planes,
    .n_operations = n_planes * work->grid->plane_size +
        work->points->count * OPERATIONS_PER_POINT };

  work->n_rounds = 1;
  for (size_t x = 0; x < n_planes; x++) {
    const size_t count = xc_keyed_rows_below (&work->by_plane, x + 1) -
        xc_keyed_rows_below (&work->by_plane, x);

    work->n_rounds = XC_MAX (work->n_rounds, XC_DIV_UP (count, ROUND_POINTS));
  }
  for (; work->round < work->n_rounds; work->round++) {
    const XcSpan part =
        xc_span_part (span, (double) work->round / (double) work->n_rounds,
            (double) (work->round + 1) / (double) work->n_rounds);

    if (!xc_run_jobs_in_span (context, part, jobs))
      return false;
  }
  return true;
}

bool
xc_grid_assign (XcContext *context, XcSpan span, const XcGrid *grid,
    const XcPoints *points, double *cells)
{
  Assignment work = { .grid = grid, .points = points, .cells = cells };
  double magnitude = 0;

  for (size_t row = 0; row < points->count; row++) {
    work.total_weight += weight_of (points, row);
    magnitude += fabs (weight_of (points, row));
  }
  if (fabs (work.total_weight) <= 4 * DBL_EPSILON * magnitude)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "the weights of %zu points sum to 0, but a density grid needs a mean "
        "density; count the pairs exactly instead",
        points->count);

  const bool is_done =
      xc_keyed_rows_sort (context, xc_span_part (span, 0, 0.2),
          (XcKeys){ plane_of, &work, points->count, grid->n_cells[0] - 1 },
          &work.by_plane) &&
      fill_planes (context, xc_span_part (span, 0.2, 1), &work);
  xc_keyed_rows_clear (&work.by_plane);
  return is_done;
}
