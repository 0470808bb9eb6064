/* The gridder's way with a kernel for each baseline. */
#pragma once

#include "kernels/gridder/entries.h"

typedef struct XcBaselineKernels XcBaselineKernels;

XcBaselineKernels *xc_baseline_kernels_plan (XcContext *context,
    const XcGridderTiles *setup, const XcTile *tiles, size_t n_tiles);
void xc_baseline_kernels_free (XcContext *context, XcBaselineKernels *plan);

/* The most, in metres, by which a kernel moves a sample. */
double xc_baseline_kernels_reach (void);

/* Before any weighing: gives @work flags that include the dead feeds. */
bool xc_baseline_kernels_begin (
    XcContext *context, XcBaselineKernels *plan, XcWeighing *work);
/* Keeps the samples' weights, while @work has the tallies of its densities. */
bool xc_baseline_kernels_weigh (
    XcContext *context, XcBaselineKernels *plan, const XcWeighing *work);
/* Fills the grids and factors of @work's output. @spreading has the window's
 * taps. */
bool xc_baseline_kernels_spread (XcContext *context, XcBaselineKernels *plan,
    const XcWeighing *work, size_t n_layers, XcEntries *entries,
    XcSpreading *spreading);
