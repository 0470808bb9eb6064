/* The memory of samples and their entries, and the steps that take them to
 * grids. */
#pragma once

#include "kernels/gridder/weighing.h"

/* All zeros is empty. */
typedef struct {
  XcScratch samples, sorted, bin_starts, room;
} XcEntries;

/* Points @work, whose n_images is set, at room for @n_samples. */
bool xc_entries_reserve (
    XcContext *context, XcEntries *entries, XcWeighing *work, size_t n_samples);
bool xc_entries_sort (
    XcContext *context, XcEntries *entries, const XcWeighing *work);
bool xc_entries_sort_cpu (
    XcContext *context, XcEntries *entries, const XcWeighing *work);
/* @spreading has its taps, layers and grids, and takes the rest from @sorted.
 */
bool xc_entries_spread (XcContext *context, XcEntries *entries,
    const XcWeighing *sorted, XcSpreading *spreading);
void xc_entries_clear (XcContext *context, XcEntries *entries);
