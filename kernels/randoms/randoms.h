/* Random catalogues. Row i depends only on the settings, the seed and i. Host
 * only: the context is a CPU one, and so are the columns. */
#pragma once

#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

typedef struct {
  uint64_t seed;
  uint64_t first;
  size_t count;
  double *columns[3]; /* each starts with the row @first */
} XcRandomRows;

/* The columns are x, y and z, each from 0 up to its side. */
bool xc_randoms_in_box (
    XcContext *context, const double sides[3], const XcRandomRows *rows);

XC_END_DECLS
