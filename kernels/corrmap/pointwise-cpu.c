#include "kernels/corrmap/pointwise.h"
#include "kernels/runtime/parallel.h"

XC_ALWAYS_INLINE void
prepare_job (const XcPreparation *preparation, size_t job, void *scratch)
{
  /* A copy that the stores cannot alias. */
  const XcPreparation work = *preparation;

  xc_prepare_stretch (&work, job, 0, 1);
}

XC_DEFINE_JOB_FOR_EACH_CPU (prepare_jobs, prepare_job)

bool
xc_prepare_cpu (XcContext *context, const XcPreparation *preparation)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = prepare_jobs[xc_cpu_level ()],
          .work = preparation,
          .count = xc_n_stretches (&preparation->patch),
          .n_operations = 10 * xc_patch_count (&preparation->patch) });
}

static void
search_job (const void *work, size_t job, void *scratch)
{
  const XcSearch search = *(const XcSearch *) work;

  xc_search_stretch (&search, job, 0, 1);
}

bool
xc_take_scores_cpu (XcContext *context, const XcSearch *search)
{
  return xc_run_jobs (context,
      (XcJobs){ .run = search_job,
          .work = search,
          .count = xc_n_stretches (&search->output.patch),
          .n_operations = 10 * search->n_outputs });
}
