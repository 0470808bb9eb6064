/* A stable radix sort of numbered keys, on either back end. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

/* The first array of each two is sorted in place, with the second as room. */
typedef struct {
  uint64_t *keys[2];
  uint32_t *order[2];
  size_t count; /* from 1 to 2^31 - 1 */
  int n_bits;   /* of the largest key */
} XcSorting;

bool xc_sort_cpu (
    XcContext *context, const XcSorting *work, XcScratch *scratch);
bool xc_sort_cuda (
    XcContext *context, const XcSorting *work, XcScratch *scratch);

static inline bool
xc_sort (XcContext *context, const XcSorting *work, XcScratch *scratch)
{
  return XC_ON_BACKEND (context, xc_sort) (context, work, scratch);
}

XC_END_DECLS
