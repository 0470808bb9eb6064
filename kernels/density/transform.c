/* The 3-D FFTs are done plane by plane and then line by line. Our own jobs can
 * be cancelled, and do the same sums on any number of threads. */
#include <fftw3.h>
#include <stdlib.h>

#include "kernels/density/grid.h"

#define OPERATIONS_PER_CELL 10

typedef struct {
  const XcGrid *grid;
  double *cells[2];
  size_t n_grids;
  size_t n_planes;
  fftw_plan plane_forward;
  fftw_plan plane_backward;
  fftw_plan lines_forward;
  fftw_plan lines_backward;
} Transform;

static void
forward_plane (const void *data, size_t job, void *scratch)
{
  const Transform *work = data;
  double *plane = work->cells[job % work->n_grids] +
      job / work->n_grids * work->grid->plane_size;

  fftw_execute_dft_r2c (work->plane_forward, plane, (fftw_complex *) plane);
}

static void
backward_plane (const void *data, size_t x, void *scratch)
{
  const Transform *work = data;
  double *plane = work->cells[0] + x * work->grid->plane_size;

  if (XC_MIN (x, work->grid->n_cells[0] - x) < work->n_planes)
    fftw_execute_dft_c2r (work->plane_backward, (fftw_complex *) plane, plane);
}

static size_t
block_size (const XcGrid *grid)
{
  return XC_GRID_BLOCK * grid->n_cells[0];
}

static fftw_complex *
block_in_plane (const Transform *work, size_t which, size_t block, size_t x)
{
  return (fftw_complex *) (work->cells[which] + x * work->grid->plane_size) +
      block * XC_GRID_BLOCK;
}

static void
multiply_lines (const void *data, size_t block, void *scratch)
{
  const Transform *work = data;
  const size_t length = work->grid->n_cells[0];
  const size_t size = block_size (work->grid);
  fftw_complex *first = scratch;
  fftw_complex *second = first + (work->n_grids - 1) * size;

  for (size_t which = 0; which < work->n_grids; which++) {
    fftw_complex *lines = first + which * size;

    for (size_t x = 0; x < length; x++)
      for (size_t line = 0; line < XC_GRID_BLOCK; line++)
        for (int part = 0; part < 2; part++)
          lines[line * length + x][part] =
              block_in_plane (work, which, block, x)[line][part];
    fftw_execute_dft (work->lines_forward, lines, lines);
  }
  for (size_t i = 0; i < size; i++) {
    const double real = first[i][0] * second[i][0] + first[i][1] * second[i][1];

    first[i][1] = first[i][0] * second[i][1] - first[i][1] * second[i][0];
    first[i][0] = real;
  }
  /* This subtracts the means. */
  if (block == 0)
    first[0][0] = first[0][1] = 0;
  fftw_execute_dft (work->lines_backward, first, first);
  for (size_t x = 0; x < length; x++)
    for (size_t line = 0; line < XC_GRID_BLOCK; line++)
      for (int part = 0; part < 2; part++)
        block_in_plane (work, 0, block, x)[line][part] =
            first[line * length + x][part];
}

/* An estimated plan leaves the array alone, so any that is big enough serves.
 */
static fftw_plan
plan_lines (const Transform *work, int sign)
{
  const int length = (int) work->grid->n_cells[0];
  fftw_complex *lines = (fftw_complex *) work->cells[0];

  return fftw_plan_many_dft (1, &length, XC_GRID_BLOCK, lines, NULL, 1, length,
      lines, NULL, 1, length, sign, FFTW_ESTIMATE);
}

static void
plan (Transform *work)
{
  const int n_y = (int) work->grid->n_cells[1];
  const int n_z = (int) work->grid->n_cells[2];
  double *plane = work->cells[0];

  fftw_make_planner_thread_safe ();
  work->plane_forward = fftw_plan_dft_r2c_2d (
      n_y, n_z, plane, (fftw_complex *) plane, FFTW_ESTIMATE);
  work->plane_backward = fftw_plan_dft_c2r_2d (
      n_y, n_z, (fftw_complex *) plane, plane, FFTW_ESTIMATE);
  work->lines_forward = plan_lines (work, FFTW_FORWARD);
  work->lines_backward = plan_lines (work, FFTW_BACKWARD);
}

static bool
run (XcContext *context, XcSpan span, const Transform *work, XcJobFunc job,
    size_t count)
{
  const XcGrid *grid = work->grid;

  return xc_run_jobs_in_span (context, span,
      (XcJobs){ .run = job,
          .work = work,
          .count = count,
          .scratch_bytes = 2 * block_size (grid) * sizeof (fftw_complex),
          .n_operations =
              grid->n_cells[0] * grid->plane_size * OPERATIONS_PER_CELL });
}

bool
xc_grid_correlate (XcContext *context, XcSpan span, const XcGrid *grid,
    double *first, double *second, size_t n_planes)
{
  Transform work = { .grid = grid,
    .cells = { first, second },
    .n_grids = first == second ? 1 : 2,
    .n_planes = n_planes };

  plan (&work);
  const bool is_done = run (context, xc_span_part (span, 0, 0.35), &work,
                           forward_plane, work.n_grids * grid->n_cells[0]) &&
      run (context, xc_span_part (span, 0.35, 0.85), &work, multiply_lines,
          grid->plane_size / 2 / XC_GRID_BLOCK) &&
      run (context, xc_span_part (span, 0.85, 1), &work, backward_plane,
          grid->n_cells[0]);

  fftw_destroy_plan (work.plane_forward);
  fftw_destroy_plan (work.plane_backward);
  fftw_destroy_plan (work.lines_forward);
  fftw_destroy_plan (work.lines_backward);
  return is_done;
}
