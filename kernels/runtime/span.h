/* Progress of a call that has several steps. */
#pragma once

#include "kernels/runtime/parallel.h"

XC_BEGIN_DECLS

/* The fractions of the call that are done before and after a step. */
typedef struct {
  double from;
  double to;
} XcSpan;

static inline double
xc_span_at (XcSpan span, double fraction)
{
  return span.from + fraction * (span.to - span.from);
}

static inline XcSpan
xc_span_part (XcSpan span, double from, double to)
{
  return (XcSpan){ xc_span_at (span, from), xc_span_at (span, to) };
}

/* As xc_run_jobs(), for one step. */
bool xc_run_jobs_in_span (XcContext *context, XcSpan span, XcJobs jobs);

XC_END_DECLS
