/* Whole arrays of visibilities, kept on the back end as one. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/visibility/visibilities.h"

#define XCORR_HELD_PLANES 7

/* All zeros is empty. */
typedef struct {
  XcVisibilities rows;
  size_t n_arrays;
  size_t n_bytes;
  XcScratch planes[XCORR_HELD_PLANES];
} XcorrHeldRows;

bool xcorr_held_rows_add (
    XcorrHeldRows *held, XcContext *context, const XcVisibilities *more);
/* Keeps the memory. */
void xcorr_held_rows_forget (XcorrHeldRows *held);
void xcorr_held_rows_clear (XcorrHeldRows *held, XcContext *context);
