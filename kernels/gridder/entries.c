#include "kernels/gridder/entries.h"

#include "kernels/gridder/spread.h"
#include "kernels/sort/sort.h"

bool
xc_entries_reserve (
    XcContext *context, XcEntries *entries, XcWeighing *work, size_t n_samples)
{
  const bool is_cuda = context->backend == XC_BACKEND_CUDA;
  const size_t n_entries = is_cuda ? 2 * n_samples : n_samples;
  const size_t sample_bytes =
      is_cuda ? sizeof (XcGridSample) : xc_packed_bytes (&work->setup.grid);

  if (!xc_scratch_reserve (
          context, &entries->samples, n_samples * sample_bytes) ||
      !xc_scratch_reserve (context, &entries->sorted,
          2 * n_entries * (sizeof (uint64_t) + sizeof (uint32_t))) ||
      !xc_scratch_reserve (context, &entries->bin_starts,
          (xc_count_bins (work) + 1) * sizeof (uint32_t)))
    return false;
  work->n_samples = n_samples;
  work->samples = entries->samples.data;
  work->keys = entries->sorted.data;
  work->entries = (uint32_t *) (work->keys + 2 * n_entries);
  work->bin_starts = entries->bin_starts.data;
  return true;
}

bool
xc_entries_sort (XcContext *context, XcEntries *entries, const XcWeighing *work)
{
  if (context->backend == XC_BACKEND_CPU)
    return xc_entries_sort_cpu (context, entries, work);

  const size_t n_entries = 2 * work->n_samples, n_bins = xc_count_bins (work);
  const XcSorting sorting = { { work->keys, work->keys + n_entries },
    { work->entries, work->entries + n_entries }, n_entries,
    64 - __builtin_clzll (n_bins) };

  return xc_sort (context, &sorting, &entries->room) &&
      xc_find_bin_start (context, work, n_bins + 1, 32);
}

bool
xc_entries_spread (XcContext *context, XcEntries *entries,
    const XcWeighing *sorted, XcSpreading *spreading)
{
  spreading->grid = sorted->setup.grid;
  spreading->samples = sorted->samples;
  spreading->entries = sorted->entries;
  spreading->keys = sorted->keys;
  spreading->bin_starts = sorted->bin_starts;
  return XC_ON_BACKEND (context, xc_spread) (context, spreading,
      sorted->n_images, sorted->n_samples / sorted->n_images, &entries->room);
}

void
xc_entries_clear (XcContext *context, XcEntries *entries)
{
  xc_scratch_free (context, &entries->samples);
  xc_scratch_free (context, &entries->sorted);
  xc_scratch_free (context, &entries->bin_starts);
  xc_scratch_free (context, &entries->room);
}
