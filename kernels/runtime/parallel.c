#include "kernels/runtime/parallel.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

#define OPERATIONS_FOR_THREADS 200000

bool
xc_run_jobs (XcContext *context, XcJobs jobs)
{
  /* The whole team or none of it: OpenMP ends the threads a team leaves out. */
  const int n_threads =
      jobs.count > 1 && jobs.n_operations >= OPERATIONS_FOR_THREADS
      ? omp_get_max_threads ()
      : 1;
  const size_t stride = XC_ROUND_UP (jobs.scratch_bytes, XC_CACHE_LINE);
  char *scratch = xc_host_alloc (stride * (size_t) n_threads, &context->error);
  atomic_size_t next_job = 0;
  atomic_bool cancelled = false;

  if (scratch == NULL)
    return false;

#pragma omp parallel num_threads(n_threads)
  {
    const size_t thread = (size_t) omp_get_thread_num ();

    for (size_t job; !cancelled && (job = next_job++) < jobs.count;) {
      if (thread == 0 &&
          !xc_context_proceed (context, (double) job / (double) jobs.count))
        cancelled = true;
      else
        jobs.run (jobs.work, job, scratch + thread * stride);
    }
  }

  free (scratch);
  return !cancelled;
}
