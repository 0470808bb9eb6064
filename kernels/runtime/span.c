#include "kernels/runtime/span.h"

typedef struct {
  XcSpan span;
  XcProgressFunc progress;
  void *progress_data;
} Caller;

static bool
report (void *data, double fraction)
{
  const Caller *caller = data;

  return caller->progress == NULL ||
      caller->progress (
          caller->progress_data, xc_span_at (caller->span, fraction));
}

bool
xc_run_jobs_in_span (XcContext *context, XcSpan span, XcJobs jobs)
{
  Caller caller = { span, context->progress, context->progress_data };

  context->progress = report;
  context->progress_data = &caller;
  const bool is_done = xc_run_jobs (context, jobs);
  context->progress = caller.progress;
  context->progress_data = caller.progress_data;
  return is_done;
}
