#include "kernels/paircount/tile-steps.h"
#include "kernels/runtime/parallel.h"

#define STEP_ITEMS 4096
/* A guess that sends all but small sets to threads. */
#define OPERATIONS_PER_ITEM 16

#define SORT_POINTS 65536
#define SORT_BITS 11
#define SORT_BUCKETS (1 << SORT_BITS)
/* Even, so that the result lies where the input did. */
#define SORT_PASSES 6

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

/* One pass of a radix sort. */
typedef struct {
  const XcTileWork *work;
  int from; /* which of the two arrays */
  int shift;
  /* For each job and bucket: its keys, and then where the next one goes. */
  uint32_t (*places)[SORT_BUCKETS];
} Pass;

static size_t
end_of_job (const Pass *pass, size_t job)
{
  return XC_MIN ((job + 1) * SORT_POINTS, pass->work->points.count);
}

static void
count_buckets (const void *data, size_t job, void *scratch)
{
  const Pass pass = *(const Pass *) data;
  const uint64_t *keys = pass.work->keys[pass.from];
  const size_t end = end_of_job (&pass, job);

  memset (pass.places[job], 0, sizeof pass.places[job]);
  for (size_t i = job * SORT_POINTS; i < end; i++)
    pass.places[job][(keys[i] >> pass.shift) % SORT_BUCKETS]++;
}

static void
place_buckets (const Pass *pass, size_t n_jobs)
{
  uint32_t next = 0;

  for (size_t bucket = 0; bucket < SORT_BUCKETS; bucket++)
    for (size_t job = 0; job < n_jobs; job++) {
      const uint32_t count = pass->places[job][bucket];

      pass->places[job][bucket] = next;
      next += count;
    }
}

static void
scatter (const void *data, size_t job, void *scratch)
{
  const Pass pass = *(const Pass *) data;
  const XcTileWork work = *pass.work;
  const size_t end = end_of_job (&pass, job);

  for (size_t i = job * SORT_POINTS; i < end; i++) {
    const uint64_t key = work.keys[pass.from][i];
    const uint32_t to = pass.places[job][(key >> pass.shift) % SORT_BUCKETS]++;

    work.keys[1 - pass.from][to] = key;
    work.order[1 - pass.from][to] = work.order[pass.from][i];
  }
}

bool
xc_tile_sort_cpu (
    XcContext *context, const XcTileWork *work, XcScratch *scratch)
{
  const size_t count = work->points.count;
  const size_t n_jobs = XC_DIV_UP (count, SORT_POINTS);

  if (!xc_scratch_reserve (
          context, scratch, n_jobs * SORT_BUCKETS * sizeof (uint32_t)))
    return false;

  for (int i = 0; i < SORT_PASSES; i++) {
    const Pass pass = { work, i % 2, i * SORT_BITS, scratch->data };

    if (!xc_run_jobs (
            context, (XcJobs){ count_buckets, &pass, n_jobs, 0, count }))
      return false;
    place_buckets (&pass, n_jobs);
    if (!xc_run_jobs (context, (XcJobs){ scatter, &pass, n_jobs, 0, count }))
      return false;
  }
  return true;
}
