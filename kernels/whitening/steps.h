/* Each shell gathers its own samples, so sums have a fixed order. */
#pragma once

#include "kernels/runtime/each.h"
#include "kernels/whitening/numbers.h"
#include "kernels/whitening/whitening.h"

/* A frequency midway between shells goes up, however it was rounded. */
#define XC_SHELL_REACH (0.5 + 1e-9)

/* A spectrum's axes in the order of memory. Lines run along the last. */
typedef struct {
  size_t lengths[XC_FFT_MAX_RANK];
  size_t counts[XC_FFT_MAX_RANK];
} XcStoredAxes;

typedef struct {
  double power;
  double count;
} XcShellSum;

typedef struct {
  XcStoredAxes axes;
  const void *spectrum;
  XcFormat format;
  double n_samples;
  size_t n_groups;  /* of lines */
  XcShellSum *sums; /* [group][shell] */
  double *gains;
  uint32_t n_shells;
  uint32_t shells_per_cycle;
} XcShellWork;

typedef struct {
  XcStoredAxes axes;
  XcRadialFilter filter;
  XcFiltering filtering;
} XcFilterWork;

XC_INLINE double
xc_frequency_squared (size_t index, size_t length)
{
  const double frequency =
      (double) XC_MIN (index, length - index) / (double) length;

  return frequency * frequency;
}

XC_INLINE double
xc_line_frequency_squared (const XcStoredAxes *axes, size_t line)
{
  return xc_frequency_squared (line / axes->counts[1], axes->lengths[0]) +
      xc_frequency_squared (line % axes->counts[1], axes->lengths[1]);
}

XC_INLINE bool
xc_has_mirror (size_t index, size_t length)
{
  return index > 0 && 2 * index != length;
}

/* The first index of a line that lies in @shell or beyond. */
XC_INLINE size_t
xc_shell_start (const XcShellWork *work, size_t shell, double line_squared)
{
  const size_t length = work->axes.lengths[2];
  const double edge =
      ((double) shell - XC_SHELL_REACH) / work->shells_per_cycle;
  const double rest = edge * edge - line_squared;

  if (shell == work->n_shells)
    return length / 2 + 1;
  if (shell == 0 || rest <= 0)
    return line_squared > 0 ? 0 : 1;

  const size_t start = (size_t) ceil (sqrt (rest) * (double) length);
  return XC_MIN (start, length / 2 + 1);
}

XC_INLINE void
xc_sum_shells_item (const XcShellWork *work, size_t item)
{
  const XcStoredAxes *axes = &work->axes;
  const size_t shell = item % work->n_shells;
  const size_t length = axes->lengths[2];
  XcShellSum sum = { 0, 0 };

  for (size_t line = item / work->n_shells;
       line < axes->counts[0] * axes->counts[1]; line += work->n_groups) {
    const double squared = xc_line_frequency_squared (axes, line);
    const size_t end = xc_shell_start (work, shell + 1, squared);
    /* A line of a half spectrum also stands for the one that is left out. */
    const double weight = axes->counts[1] < axes->lengths[1] &&
            xc_has_mirror (line % axes->counts[1], axes->lengths[1])
        ? 2
        : 1;

    for (size_t k = xc_shell_start (work, shell, squared); k < end; k++)
      for (int side = 0; side <= (int) xc_has_mirror (k, length); side++) {
        const size_t index =
            side == 1 && axes->counts[2] == length ? length - k : k;

        sum.power += weight *
            xc_number_power (xc_number_load (
                work->format, work->spectrum, line * axes->counts[2] + index));
        sum.count += weight;
      }
  }
  work->sums[item] = sum;
}

XC_INLINE void
xc_find_gains_item (const XcShellWork *work, size_t shell)
{
  XcShellSum sum = { 0, 0 };

  for (size_t group = 0; group < work->n_groups; group++) {
    sum.power += work->sums[group * work->n_shells + shell].power;
    sum.count += work->sums[group * work->n_shells + shell].count;
  }
  work->gains[shell] =
      sum.power == 0 ? 0 : sqrt (sum.count * work->n_samples / sum.power);
}

XC_INLINE void
xc_filter_spectrum_item (const XcFilterWork *work, size_t item)
{
  const XcStoredAxes *axes = &work->axes;
  const XcFiltering *filtering = &work->filtering;
  const double gain = xc_whitening_gain (&work->filter,
      sqrt (xc_line_frequency_squared (axes, item / axes->counts[2]) +
          xc_frequency_squared (item % axes->counts[2], axes->lengths[2])));
  double scale = filtering->scale;
  XcNumber z = { 1, 0 };

  for (unsigned i = 0; i < filtering->power; i++)
    scale *= gain;
  if (filtering->input != NULL)
    z = xc_number_load (filtering->input_format, filtering->input, item);
  xc_number_store (filtering->output_format, filtering->output, item, z, scale);
}

XC_DEFINE_EACH (xc_sum_shells, XcShellWork)
XC_DEFINE_EACH (xc_find_gains, XcShellWork)
XC_DEFINE_EACH (xc_filter_spectrum, XcFilterWork)
