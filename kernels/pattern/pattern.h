/* Test data. A pattern is an endless sequence of numbers, any stretch of which
 * can be made on its own, with the same bits on both back ends. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/cpu.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

typedef enum {
  /* Each part is uniform over all integers of its format, or standard normal.
   */
  XC_PATTERN_NOISE,
  XC_PATTERN_CONSTANT,
  /* Counts the parts. It wraps where the format runs out of whole numbers. */
  XC_PATTERN_RAMP,
} XcPatternKind;

typedef struct {
  XcPatternKind kind;
  XcFormat format;
  uint64_t seed;
  double real; /* the constant */
  double imaginary;
} XcPatternSettings;

/* Holds no resources. */
typedef struct {
  XcPatternKind kind;
  XcFormat part;
  uint64_t seed;
  uint32_t constant[4];
  XcCpuLevel cpu_level;
} XcPattern;

/* Stretches of the sequence, in bytes, which are stored one after another. */
typedef struct {
  uint64_t first;
  uint64_t pitch;
  size_t row_bytes;
  size_t n_rows;
} XcPatternRows;

void xc_pattern_plan (XcPattern *pattern, const XcPatternSettings *settings);
bool xc_pattern_run (XcContext *context, const XcPattern *pattern,
    const XcPatternRows *rows, void *output);

XC_END_DECLS
