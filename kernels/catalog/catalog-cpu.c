#include "kernels/catalog/rows.h"
#include "kernels/runtime/parallel.h"

#define ROWS_PER_JOB 32768

typedef struct {
  const XcCatalog *catalog;
  XcRowTotals *totals;
} Conversion;

static bool
run_over_rows (XcContext *context, XcJobFunc run, const void *work,
    size_t n_rows, size_t scratch_bytes)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = run,
          .work = work,
          .count = XC_DIV_UP (n_rows, ROWS_PER_JOB),
          .scratch_bytes = scratch_bytes,
          .n_operations = n_rows * XC_N_COLUMNS });
}

static void
convert_job (const void *work, size_t job, void *scratch)
{
  const XcCatalog catalog = *((const Conversion *) work)->catalog;
  XcRowTotals *totals = ((const Conversion *) work)->totals;
  const size_t first = job * ROWS_PER_JOB;
  const XcRowTotals ours = xc_convert_rows (
      &catalog, first, XC_MIN (first + ROWS_PER_JOB, catalog.count), 1);

#pragma omp critical(xc_catalog)
  {
    totals->checksum += ours.checksum;
    totals->largest_weight =
        XC_MAX (totals->largest_weight, ours.largest_weight);
    totals->fault = XC_MAX (totals->fault, ours.fault);
  }
}

bool
xc_catalog_convert_cpu (
    XcContext *context, const XcCatalog *catalog, XcRowTotals *totals)
{
  const Conversion conversion = { catalog, totals };

  return run_over_rows (context, convert_job, &conversion, catalog->count, 0);
}

static void
tally_job (const void *data, size_t job, void *scratch)
{
  const XcTallyWork *work = data;
  const size_t first = job * ROWS_PER_JOB;
  const size_t end = XC_MIN (first + ROWS_PER_JOB, work->points.count);
  XcTally *ours = scratch;

  memset (ours, 0, work->n_tallies * sizeof *ours);
  for (size_t point = first; point < end; point++)
    xc_tally_point (work, point, &ours[xc_tally_index (work, point)]);

#pragma omp critical(xc_catalog)
  for (size_t i = 0; i < work->n_tallies; i++)
    xc_tally_merge (&work->tallies[i], &ours[i]);
}

bool
xc_catalog_tally_cpu (XcContext *context, const XcTallyWork *work)
{
  return run_over_rows (context, tally_job, work, work->points.count,
      work->n_tallies * sizeof (XcTally));
}
