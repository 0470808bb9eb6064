#include "kernels/paircount/tile-steps.h"
#include "kernels/runtime/parallel.h"

#define STEP_ITEMS 4096
/* A guess that sends all but small sets to threads. */
#define OPERATIONS_PER_ITEM 16

typedef struct {
  const XcTileWork *work;
  XcExtent *parts;
} Measuring;

static void
measure_part (const void *data, size_t part, void *scratch)
{
  const Measuring *measuring = data;
  const size_t count = measuring->work->points.count;
  XcExtent extent = xc_extent_empty ();

  for (size_t point = count * part / XC_EXTENT_PARTS;
       point < count * (part + 1) / XC_EXTENT_PARTS; point++)
    xc_extent_include_point (&extent, measuring->work, point);
  measuring->parts[part] = extent;
}

bool
xc_tile_measure_cpu (
    XcContext *context, const XcTileWork *work, XcExtent *parts)
{
  const Measuring measuring = { work, parts };

  return xc_run_jobs (context,
      (XcJobs){ measure_part, &measuring, XC_EXTENT_PARTS, 0,
          work->points.count * OPERATIONS_PER_ITEM });
}

typedef struct {
  const XcTileWork *work;
  XcTileStep step;
  size_t count;
} Stepping;

static void
step_items (const void *data, size_t job, void *scratch)
{
  const Stepping *stepping = data;
  const size_t end = XC_MIN ((job + 1) * STEP_ITEMS, stepping->count);

  for (size_t item = job * STEP_ITEMS; item < end; item++)
    xc_tile_step (stepping->work, stepping->step, item);
}

bool
xc_tile_step_cpu (
    XcContext *context, const XcTileWork *work, XcTileStep step, size_t count)
{
  const Stepping stepping = { work, step, count };

  return xc_run_jobs (context,
      (XcJobs){ step_items, &stepping, XC_DIV_UP (count, STEP_ITEMS), 0,
          count * OPERATIONS_PER_ITEM });
}
