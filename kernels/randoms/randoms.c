#include "kernels/randoms/randoms.h"

#include "kernels/randoms/draws.h"
#include "kernels/runtime/parallel.h"

#define JOB_ROWS 16384
#define OPERATIONS_PER_ROW 20

typedef struct {
  const XcRandomRows *rows;
  const double *sides;
} Work;

static bool
run (XcContext *context, XcJobFunc job, const Work *work)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = job,
          .work = work,
          .count = XC_DIV_UP (work->rows->count, JOB_ROWS),
          .n_operations = work->rows->count * OPERATIONS_PER_ROW });
}

static void
fill_box (const void *data, size_t job, void *scratch)
{
  const Work *work = data;
  const XcRandomRows *rows = work->rows;
  const size_t end = XC_MIN ((job + 1) * JOB_ROWS, rows->count);

  for (size_t i = job * JOB_ROWS; i < end; i++) {
    XcDraws draws = { .seed = rows->seed, .row = rows->first + i };

    for (int axis = 0; axis < 3; axis++)
      rows->columns[axis][i] = xc_draw_between (&draws, 0, work->sides[axis]);
  }
}

bool
xc_randoms_in_box (
    XcContext *context, const double sides[3], const XcRandomRows *rows)
{
  return run (context, fill_box, &(Work){ .rows = rows, .sides = sides });
}
