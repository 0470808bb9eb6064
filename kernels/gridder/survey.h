/* What the rows say of an image: its plane, its time, and how far w reaches. */
#pragma once

#include "kernels/astrometry/astrometry.h"
#include "kernels/gridder/tally.h"

/* Of a line of antennas, against the sums of its squares. */
#define XC_SLANT_RIDGE 1e-12

enum {
  XC_SUM_UU,
  XC_SUM_UV,
  XC_SUM_VV,
  XC_SUM_UW,
  XC_SUM_VW,
  XC_SUM_WW,
  XC_SUM_ROWS
};
enum {
  XC_PEAK_EARLINESS,
  XC_PEAK_END,
  XC_PEAK_W
};

typedef struct {
  double slant[2];
  double span[2];
  double most_w; /* wavelengths */
  XcGridderReport report;
} XcSurvey;

typedef struct {
  XcGridderSetup setup;
  XcVisibilities from;
  XcTally *tallies;
  XcSurvey *survey;
} XcSurveying;

XC_INLINE bool
xc_row_is_cross (const XcVisibilities *from, size_t row)
{
  return from->antennas[2 * row] != from->antennas[2 * row + 1];
}

XC_INLINE void
xc_tally_rows_item (const XcSurveying *work, size_t item)
{
  const XcVisibilities *from = &work->from;
  const size_t end = XC_MIN ((item + 1) * XC_TALLY_ROWS, from->n_rows);
  const double reach =
      fmin (work->setup.uv_max, M_SQRT1_2 / work->setup.grid.pixel);
  XcTally tally = xc_tally_empty ();

  for (size_t row = item * XC_TALLY_ROWS; row < end; row++) {
    const double u = from->uvw[3 * row], v = from->uvw[3 * row + 1],
                 w = from->uvw[3 * row + 2];
    const double terms[] = { u * u, u * v, v * v, u * w, v * w, w * w, 1 };
    const double per_metre =
        fmin (work->setup.top_frequency / XC_SPEED_OF_LIGHT,
            reach / sqrt (u * u + v * v));
    const double peaks[] = { 0.5 * from->duration[row] - from->time[row],
      from->time[row] + 0.5 * from->duration[row], fabs (w) * per_metre };

    if (!xc_row_is_cross (from, row) || !isfinite (u + v + w))
      continue;
    for (int i = 0; i <= XC_SUM_ROWS; i++)
      tally.sums[i] += terms[i];
    for (int i = 0; i < XC_TALLY_PEAKS; i++)
      tally.peaks[i] = fmax (tally.peaks[i], peaks[i]);
  }
  work->tallies[item] = tally;
}

/* Fits w = a u + b v by least squares, since the ground may slope. */
XC_INLINE void
xc_conclude_survey_item (const XcSurveying *work, size_t item)
{
  const double *sums = work->tallies->sums, *peaks = work->tallies->peaks;
  const double ridge = XC_SLANT_RIDGE * (sums[XC_SUM_UU] + sums[XC_SUM_VV]);
  const double uu = sums[XC_SUM_UU] + ridge, vv = sums[XC_SUM_VV] + ridge;
  const double uv = sums[XC_SUM_UV], uw = sums[XC_SUM_UW], vw = sums[XC_SUM_VW];
  const bool is_fitted = work->setup.w_correction == XC_W_SNAPSHOT && ridge > 0;
  const double a = is_fitted ? (vv * uw - uv * vw) / (uu * vv - uv * uv) : 0;
  const double b = is_fitted ? (uu * vw - uv * uw) / (uu * vv - uv * uv) : 0;
  const bool has_rows = sums[XC_SUM_ROWS] > 0;
  XcSurvey *survey = work->survey;

  survey->slant[0] = a;
  survey->slant[1] = b;
  survey->span[0] = has_rows ? -peaks[XC_PEAK_EARLINESS] : work->from.time[0];
  survey->span[1] = has_rows ? peaks[XC_PEAK_END] : work->from.time[0];
  survey->most_w = fmax (peaks[XC_PEAK_W], 0.0);
  if (work->setup.w_correction != XC_W_STACK)
    survey->report.w_left_m = fmax (survey->report.w_left_m,
        sqrt ((sums[XC_SUM_WW] - a * uw - b * vw) / sums[XC_SUM_ROWS]));
}

XC_DEFINE_EACH (xc_tally_rows, XcSurveying)
XC_DEFINE_EACH (xc_conclude_survey, XcSurveying)
