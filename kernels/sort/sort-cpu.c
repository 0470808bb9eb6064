#include <string.h>

#include "kernels/runtime/parallel.h"
#include "kernels/sort/sort.h"

#define JOB_KEYS 65536
#define PASS_BITS 11
#define N_BUCKETS (1 << PASS_BITS)

typedef struct {
  const XcSorting *work;
  int from; /* which of the two arrays */
  int shift;
  /* For each job and bucket: its keys, and then where the next one goes. */
  uint32_t (*places)[N_BUCKETS];
} Pass;

static size_t
end_of_job (const Pass *pass, size_t job)
{
  return XC_MIN ((job + 1) * JOB_KEYS, pass->work->count);
}

static void
count_buckets (const void *data, size_t job, void *scratch)
{
  const Pass pass = *(const Pass *) data;
  const uint64_t *keys = pass.work->keys[pass.from];
  const size_t end = end_of_job (&pass, job);

  memset (pass.places[job], 0, sizeof pass.places[job]);
  for (size_t i = job * JOB_KEYS; i < end; i++)
    pass.places[job][(keys[i] >> pass.shift) % N_BUCKETS]++;
}

static void
place_buckets (const Pass *pass, size_t n_jobs)
{
  uint32_t next = 0;

  for (size_t bucket = 0; bucket < N_BUCKETS; bucket++)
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
  const XcSorting work = *pass.work;
  const size_t end = end_of_job (&pass, job);

  for (size_t i = job * JOB_KEYS; i < end; i++) {
    const uint64_t key = work.keys[pass.from][i];
    const uint32_t to = pass.places[job][(key >> pass.shift) % N_BUCKETS]++;

    work.keys[1 - pass.from][to] = key;
    work.order[1 - pass.from][to] = work.order[pass.from][i];
  }
}

bool
xc_sort_cpu (XcContext *context, const XcSorting *work, XcScratch *scratch)
{
  const size_t count = work->count;
  const size_t n_jobs = XC_DIV_UP (count, JOB_KEYS);

  if (!xc_scratch_reserve (
          context, scratch, n_jobs * N_BUCKETS * sizeof (uint32_t)))
    return false;

  /* An even number, so that the result lies where the input did. */
  for (int i = 0; i < 2 * XC_DIV_UP (work->n_bits, 2 * PASS_BITS); i++) {
    const Pass pass = { work, i % 2, i * PASS_BITS, scratch->data };

    if (!xc_run_jobs (
            context, (XcJobs){ count_buckets, &pass, n_jobs, 0, count }))
      return false;
    place_buckets (&pass, n_jobs);
    if (!xc_run_jobs (context, (XcJobs){ scatter, &pass, n_jobs, 0, count }))
      return false;
  }
  return true;
}
