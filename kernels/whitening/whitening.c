#include <stdlib.h>

#include "kernels/whitening/steps.h"

#define MOST_SHELLS_PER_CYCLE 1024
#define LEAST_POINTS_PER_SHELL 16
#define POOLED_SHELLS 2
#define MOST_GROUPS 256

struct XcWhitening {
  XcShellWork work;
  size_t n_numbers;
  XcScratch sums;
  XcScratch gains;
};

static XcStoredAxes
stored_axes (const XcSpectrumShape *shape)
{
  static const int places[][XC_FFT_MAX_RANK] = { { 2 }, { 2, 1 }, { 0, 2, 1 } };
  XcStoredAxes axes = { { 1, 1, 1 }, { 1, 1, 1 } };

  for (unsigned i = 0; i < shape->rank; i++) {
    const int place = places[shape->rank - 1][i];
    const size_t length = shape->lengths[i];

    axes.lengths[place] = length;
    axes.counts[place] =
        shape->is_half && i + 1 == shape->rank ? length / 2 + 1 : length;
  }
  return axes;
}

size_t
xc_spectrum_count (const XcSpectrumShape *shape)
{
  const XcStoredAxes axes = stored_axes (shape);

  return axes.counts[0] * axes.counts[1] * axes.counts[2];
}

static XcShellWork
lay_out_shells (const XcSpectrumShape *shape)
{
  XcShellWork work = { .axes = stored_axes (shape) };
  size_t longest = 1, n_points = 1;
  double corner_squared = 0;

  for (unsigned i = 0; i < shape->rank; i++) {
    const size_t length = shape->lengths[i];

    longest = XC_MAX (longest, length);
    n_points *= length;
    corner_squared += xc_frequency_squared (length / 2, length);
  }

  const size_t most = XC_MIN (longest, MOST_SHELLS_PER_CYCLE);
  work.shells_per_cycle =
      (uint32_t) XC_MIN (most, XC_DIV_UP (n_points, LEAST_POINTS_PER_SHELL));

  const uint32_t corner =
      (uint32_t) (sqrt (corner_squared) * work.shells_per_cycle +
          XC_SHELL_REACH);
  work.n_shells = 1 + XC_MAX (corner, POOLED_SHELLS) - POOLED_SHELLS;
  work.n_groups =
      XC_MIN (work.axes.counts[0] * work.axes.counts[1], MOST_GROUPS);
  return work;
}

XcWhitening *
xc_whitening_plan (XcContext *context, const XcSpectrumShape *shape)
{
  XcWhitening *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcWhitening){ .work = lay_out_shells (shape),
    .n_numbers = xc_spectrum_count (shape) };

  XcShellWork *work = &plan->work;
  if (!xc_scratch_reserve (context, &plan->sums,
          work->n_groups * work->n_shells * sizeof *work->sums) ||
      !xc_scratch_reserve (
          context, &plan->gains, work->n_shells * sizeof *work->gains)) {
    xc_whitening_free (context, plan);
    return NULL;
  }
  work->sums = plan->sums.data;
  work->gains = plan->gains.data;
  return plan;
}

void
xc_whitening_free (XcContext *context, XcWhitening *plan)
{
  if (plan == NULL)
    return;
  xc_scratch_free (context, &plan->sums);
  xc_scratch_free (context, &plan->gains);
  free (plan);
}

XcRadialFilter
xc_whitening_filter (const XcWhitening *plan)
{
  return (XcRadialFilter){ plan->work.gains, plan->work.n_shells,
    plan->work.shells_per_cycle };
}

bool
xc_whitening_measure (XcContext *context, XcWhitening *plan,
    const void *spectrum, XcFormat format, size_t n_samples)
{
  XcShellWork work = plan->work;
  const size_t n_sums = work.n_groups * work.n_shells;

  work.spectrum = spectrum;
  work.format = format;
  work.n_samples = (double) n_samples;
  return xc_sum_shells (context, &work, n_sums, plan->n_numbers / n_sums + 1) &&
      xc_find_gains (context, &work, work.n_shells, work.n_groups);
}

bool
xc_whitening_apply (
    XcContext *context, XcRadialFilter filter, const XcFiltering *filtering)
{
  const XcFilterWork work = { stored_axes (&filtering->shape), filter,
    *filtering };

  return xc_filter_spectrum (
      context, &work, xc_spectrum_count (&filtering->shape), 10);
}
