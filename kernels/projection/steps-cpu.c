#include "kernels/projection/steps.h"
#include "kernels/runtime/parallel.h"

#define NUMBERS_PER_SAMPLE 16

XC_ALWAYS_INLINE void
cut_column (const void *data, size_t job, void *scratch)
{
  const XcSlicing work = *(const XcSlicing *) data;
  const size_t n_columns = work.length / 2 + 1;
  const XcSliceView view = work.views[job / n_columns];
  const uint32_t first = (uint32_t) (job % n_columns) * work.length;

  for (uint32_t i = 0; i < work.length; i++)
    work.slices[job * work.length + i] = xc_slice_at (&work, &view, first + i);
}

XC_DEFINE_JOB_FOR_EACH_CPU (column_cutters, cut_column)

bool
xc_cut_slices_cpu (XcContext *context, const XcSlicing *work)
{
  for (uint32_t i = 0; i < work->count; i++)
    xc_choose_view (work, i);
  return xc_run_jobs (context,
      (XcJobs){ .run = column_cutters[xc_cpu_level ()],
          .work = work,
          .count = (size_t) work->count * (work->length / 2 + 1),
          .n_operations = (size_t) work->count * work->n_frequencies *
              NUMBERS_PER_SAMPLE });
}

static void
level_edges (const void *data, size_t job, void *scratch)
{
  const XcSlicing *work = data;
  const size_t n_pixels = (size_t) work->size * work->size;
  float *image = work->output.templates + job * n_pixels;
  const float mean = (float) xc_share_of_edge_mean (image, work->size, 0, 1);

  for (size_t i = 0; i < n_pixels; i++)
    image[i] -= mean;
}

bool
xc_level_edges_cpu (XcContext *context, const XcSlicing *work)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = level_edges,
          .work = work,
          .count = work->count,
          .n_operations = (size_t) work->count * work->size * work->size });
}
