/* Takes the marks of samples to sorted entries on the CPU. */
#include "kernels/gridder/entries.h"
#include "kernels/sort/sort.h"

#define JOB_SAMPLES 32768
#define LONGEST_RUN 32

typedef struct {
  const XcWeighing *weighing;
  size_t longest_run;
  size_t *counts; /* of each job's entries */
} Work;

/* Puts the job's entries where its samples start. */
static void
find_runs (const void *data, size_t job, void *scratch)
{
  const Work work = *(const Work *) data;
  const size_t first = job * JOB_SAMPLES;
  const size_t end = XC_MIN (first + JOB_SAMPLES, work.weighing->n_samples);
  const uint64_t *marks = work.weighing->keys + work.weighing->n_samples;
  uint64_t *keys = work.weighing->keys;
  uint32_t *entries = work.weighing->entries;
  size_t next = first;

  for (size_t start = first, length; start < end; start += length) {
    const uint64_t mark = marks[start];
    const size_t most = XC_MIN (work.longest_run, end - start);

    for (length = 1; length < most && marks[start + length] == mark;)
      length++;
    keys[next] = mark / 2 | length << XC_RUN_SHIFT;
    entries[next] = (uint32_t) (2 * start + mark % 2);
    next += mark != XC_UNUSED_MARK;
  }
  work.counts[job] = next - first;
}

/* Returns how many entries there are. */
static size_t
close_gaps (const Work *work, size_t n_jobs)
{
  uint64_t *keys = work->weighing->keys;
  uint32_t *entries = work->weighing->entries;
  size_t count = 0;

  for (size_t job = 0; job < n_jobs; count += work->counts[job++]) {
    const size_t first = job * JOB_SAMPLES;

    memmove (keys + count, keys + first, work->counts[job] * sizeof *keys);
    memmove (
        entries + count, entries + first, work->counts[job] * sizeof *entries);
  }
  return count;
}

static void
find_bin_starts (const XcWeighing *work, size_t n_entries)
{
  const size_t n_bins = xc_count_bins (work);

  for (size_t bin = 0, entry = 0; bin <= n_bins; bin++) {
    while (entry < n_entries && xc_key_bin (work->keys[entry]) < bin)
      entry++;
    work->bin_starts[bin] = (uint32_t) entry;
  }
}

bool
xc_entries_sort_cpu (
    XcContext *context, XcEntries *entries, const XcWeighing *work)
{
  const size_t n_samples = work->n_samples;
  const size_t n_jobs = XC_DIV_UP (n_samples, JOB_SAMPLES);

  if (!xc_scratch_reserve (context, &entries->room, n_jobs * sizeof (size_t)))
    return false;

  /* The runs of a channel that is an image would depend on its slab. */
  const Work runs = { work, work->setup.combines_channels ? LONGEST_RUN : 1,
    entries->room.data };
  if (!xc_run_jobs (
          context, (XcJobs){ find_runs, &runs, n_jobs, 0, 3 * n_samples }))
    return false;

  const XcSorting sorting = { { work->keys, work->keys + n_samples },
    { work->entries, work->entries + n_samples }, close_gaps (&runs, n_jobs),
    64 - __builtin_clzll (xc_count_bins (work)) };
  if (sorting.count > 0 && !xc_sort_cpu (context, &sorting, &entries->room))
    return false;
  find_bin_starts (work, sorting.count);
  return true;
}
