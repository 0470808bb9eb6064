/* Fits a source's amplitude and offset, from sums over all rows and bands. */
#pragma once

#include "kernels/calibrator/model.h"

/* The most that one fit of an offset turns the phases: radians, RMS. */
#define XC_LONGEST_STEP 0.7
/* A source with less of its power on the fitted baselines is resolved out, and
 * its amplitude would be wild on the others. */
#define XC_LEAST_SEEN 1e-4
#define XC_TURN 6.283185307179586

XC_INLINE void
xc_calibrator_store_partial (
    const XcCalibration *work, size_t group, const float *sums)
{
  for (size_t i = 0; i < XC_N_SUMS; i++)
    work->partials[group * XC_N_SUMS + i] = sums[i];
}

/* These sums are made in groups of rows, for each band. */
XC_INLINE size_t
xc_calibrator_row_groups (const XcCalibration *work)
{
  return XC_DIV_UP (work->setup.n_rows, (size_t) XC_SUM_WIDTH);
}

XC_INLINE size_t
xc_calibrator_rows_in (const XcCalibration *work, size_t group)
{
  return XC_MIN ((size_t) XC_SUM_WIDTH,
      work->setup.n_rows -
          group % xc_calibrator_row_groups (work) * XC_SUM_WIDTH);
}

/* @residual is weighted, and @seen is the model through the tiles. */
XC_LOOP_INLINE void
xc_calibrator_add_sums (
    float *sums, const XcFitSample *sample, XcJones seen, XcJones residual)
{
  const XcPhasor overlap = xc_jones_overlap (seen, residual);
  const float power = sample->weight * xc_jones_power (seen);

  sums[XC_SUM_MODEL] += power;
  sums[XC_SUM_UU] += power * sample->u * sample->u;
  sums[XC_SUM_UV] += power * sample->u * sample->v;
  sums[XC_SUM_VV] += power * sample->v * sample->v;
  sums[XC_SUM_REAL] += overlap.real;
  sums[XC_SUM_IMAG_U] += overlap.imag * sample->u;
  sums[XC_SUM_IMAG_V] += overlap.imag * sample->v;
}

/* The sums again, from the samples, at the fit's new values. */
XC_INLINE size_t
xc_calibrator_refine_count (const XcCalibration *work, size_t group)
{
  return xc_calibrator_rows_in (work, group);
}

XC_INLINE void
xc_calibrator_refine_term (
    const XcCalibration *work, size_t group, size_t term, float *sums)
{
  const size_t band = group / xc_calibrator_row_groups (work);
  const size_t row =
      group % xc_calibrator_row_groups (work) * XC_SUM_WIDTH + term;
  const XcBaseline baseline = work->baselines[row];
  const XcSourceFit *fit = &work->new_fits[work->fitted];

  if (baseline.tiles[0] < 0)
    return;

  const XcFitSample sample = work->samples[band * work->setup.n_rows + row];
  if (!(sample.weight > 0))
    return;

  const XcJones seen =
      xc_model_through (xc_responses (work, work->jones, work->fitted, band),
          &baseline, sample.model);
  const XcJones data = xc_jones_add_turned (xc_jones_scalar (0),
      xc_phasor (
          1, -xc_sample_turns (&sample, &work->cast.fits[work->fitted], fit)),
      sample.data);
  xc_calibrator_add_sums (sums, &sample, seen,
      xc_jones_add_scaled (
          data, -sample.weight * (float) fit->amplitude, seen));
}

XC_INLINE void
xc_calibrator_refine_finish (
    const XcCalibration *work, size_t group, const float *sums)
{
  xc_calibrator_store_partial (work, group, sums);
}
XC_DEFINE_SUMS (xc_calibrator_refine, XcCalibration, float, XC_N_SUMS)

/* A group is one of the sums. */
XC_INLINE size_t
xc_calibrator_total_count (const XcCalibration *work, size_t sum)
{
  return work->n_partials;
}

XC_INLINE void
xc_calibrator_total_term (
    const XcCalibration *work, size_t sum, size_t term, double *sums)
{
  sums[0] += work->partials[term * XC_N_SUMS + sum];
}

XC_INLINE void
xc_calibrator_total_finish (
    const XcCalibration *work, size_t sum, const double *sums)
{
  work->total[sum] = sums[0];
}
XC_DEFINE_SUMS (xc_calibrator_total, XcCalibration, double, 1)

/* The step is linear in the phases, so it is cut short where they are large. */
XC_INLINE XcFitState
xc_calibrator_move (const XcCalibration *work, const double *sums,
    double amplitude, double offset[2])
{
  const double uu = sums[XC_SUM_UU], uv = sums[XC_SUM_UV], vv = sums[XC_SUM_VV];
  const double along_u = sums[XC_SUM_IMAG_U], along_v = sums[XC_SUM_IMAG_V];
  const double determinant = uu * vv - uv * uv;
  const double scale = 1 / (XC_TURN * amplitude * determinant);
  const double east = (vv * along_u - uv * along_v) * scale;
  const double north = (uu * along_v - uv * along_u) * scale;
  const double phase = XC_TURN *
      sqrt ((east * east * uu + 2 * east * north * uv + north * north * vv) /
          sums[XC_SUM_MODEL]);

  if (!(determinant > 1e-6 * (uu + vv) * (uu + vv) && isfinite (phase)))
    return XC_FIT_SINGULAR;

  const double part = phase > XC_LONGEST_STEP ? XC_LONGEST_STEP / phase : 1;
  const double moved[2] = { offset[0] + part * east, offset[1] + part * north };
  if (hypot (moved[0], moved[1]) > work->setup.max_offset)
    return XC_FIT_TOO_FAR;
  offset[0] = moved[0];
  offset[1] = moved[1];
  return XC_FIT_GOOD;
}

/* One item. */
XC_INLINE void
xc_calibrator_fit_item (const XcCalibration *work, size_t item)
{
  const double *sums = work->totals->fit;
  XcSourceFit fit = work->new_fits[work->fitted];
  const double old = fit.amplitude;
  const double amplitude = old + sums[XC_SUM_REAL] / sums[XC_SUM_MODEL];
  const double noise =
      sqrt (xc_calibrator_variance (work) / (2 * sums[XC_SUM_MODEL]));
  const double unresolved =
      work->totals->data[XC_SUM_WEIGHT] * fit.apparent_jy * fit.apparent_jy;
  /* An amplitude that noise has lowered would lengthen the step. */
  const double trusted =
      fit.state == XC_FIT_UNSOLVED ? amplitude : XC_MAX (old, amplitude);

  if (fit.state == XC_FIT_UNDER_HORIZON)
    return;
  if (!isfinite ((float) amplitude) || !isfinite (sums[XC_SUM_MODEL]) ||
      sums[XC_SUM_MODEL] < XC_LEAST_SEEN * unresolved) {
    fit.state = XC_FIT_SINGULAR;
  } else if (amplitude <= work->setup.min_snr * noise) {
    fit.state = XC_FIT_UNDETECTED;
    fit.amplitude = XC_MAX (amplitude, 0);
  } else {
    fit.state = work->setup.max_offset == 0
        ? XC_FIT_GOOD
        : xc_calibrator_move (work, sums, trusted, fit.offset);
    fit.amplitude = amplitude;
  }
  work->new_fits[work->fitted] = fit;
}
XC_DEFINE_EACH (xc_calibrator_fit, XcCalibration)
