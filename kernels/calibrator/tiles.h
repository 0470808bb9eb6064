/* Fits each tile's matrix, toward one source or for the whole sky, and finds
 * the tiles that are dead. */
#pragma once

#include "kernels/calibrator/model.h"
#include "kernels/calibrator/rows.h"

/* Against the typical power. */
#define XC_DEAD_POWER 0.01

/* Each batch of the sky adds to the model of the last. */
XC_INLINE void
xc_calibrator_predict_item (const XcCalibration *work, size_t item)
{
  const size_t row = item / work->setup.n_channels;
  const size_t channel = item % work->setup.n_channels;
  const XcBaseline baseline = work->baselines[row];
  const XcAddition how = { 1, NULL, true };
  XcFitSample *stored = &work->samples[channel * work->setup.n_rows + row];
  XcFitSample sample = { xc_jones_scalar (0), xc_jones_scalar (0), 0, 0, 0 };

  if (work->cast.first_source > 0) {
    sample = *stored;
  } else {
    const XcReading reading = xc_calibrator_read_raw (work, row, channel);

    sample.weight =
        xc_calibrator_fit_weight (work, &baseline, channel, reading.weight);
    sample.data =
        xc_jones_add_scaled (sample.data, sample.weight, reading.value);
  }
  if (sample.weight > 0)
    sample.model =
        xc_model_add_cast (work, how, &baseline, channel, sample.model);
  *stored = sample;
}
XC_DEFINE_EACH (xc_calibrator_predict, XcCalibration)

XC_INLINE size_t
xc_jones_fit_columns (const XcJonesFit *fit, size_t band)
{
  return XC_MIN (fit->band_columns, fit->n_columns - band * fit->band_columns);
}

/* A group is a band of gains. From 1, the fit would take a step for each
 * halving of the way to a correlator's units. */
XC_INLINE size_t
xc_calibrator_scale_count (const XcCalibration *work, size_t band)
{
  return work->is_scaled[band]
      ? 0
      : xc_jones_fit_columns (&work->jones_fit, band) * work->setup.n_rows;
}

XC_INLINE void
xc_calibrator_scale_term (
    const XcCalibration *work, size_t band, size_t term, double *sums)
{
  const XcFitSample sample =
      work->samples[band * work->jones_fit.band_columns * work->setup.n_rows +
          term];

  if (sample.weight > 0) {
    sums[0] += (double) xc_jones_power (sample.data) / sample.weight;
    sums[1] += (double) xc_jones_power (sample.model) * sample.weight;
  }
}

XC_INLINE void
xc_calibrator_scale_finish (
    const XcCalibration *work, size_t band, const double *sums)
{
  const float scale = (float) sqrt (sqrt (sums[0] / sums[1]));

  if (!(scale > 0 && isfinite (scale)))
    return;
  work->is_scaled[band] = 1;
  for (size_t tile = 0; tile < work->setup.n_tiles; tile++)
    work->gains[band * work->setup.n_tiles + tile].jones =
        xc_jones_scalar (scale);
}
XC_DEFINE_SUMS (xc_calibrator_scale, XcCalibration, double, 2)

XC_INLINE size_t
xc_calibrator_rows_of (const XcCalibration *work, size_t tile)
{
  return work->tile_starts[tile + 1] - work->tile_starts[tile];
}

/* A group is a tile in a band. With Z = M J[other]^H, its new matrix is
 * sum (V Z^H) / sum (Z Z^H); the sums are those two, the second Hermitian. */
XC_INLINE size_t
xc_calibrator_update_count (const XcCalibration *work, size_t group)
{
  return xc_calibrator_rows_of (work, group % work->setup.n_tiles) *
      xc_jones_fit_columns (&work->jones_fit, group / work->setup.n_tiles);
}

XC_INLINE void
xc_calibrator_update_term (
    const XcCalibration *work, size_t group, size_t term, float *sums)
{
  const XcJonesFit *fit = &work->jones_fit;
  const size_t tile = group % work->setup.n_tiles;
  const size_t band = group / work->setup.n_tiles;
  const size_t n_rows = xc_calibrator_rows_of (work, tile);
  const uint32_t entry =
      work->tile_rows[work->tile_starts[tile] + term % n_rows];
  const size_t column = band * fit->band_columns + term / n_rows;
  XcFitSample sample = fit->samples[column * work->setup.n_rows + entry / 2];
  const XcStoredJones other =
      fit->from[group - tile + (size_t) work->from.antennas[entry ^ 1]];

  if (!(sample.weight > 0))
    return;
  if (fit->after != NULL)
    sample.model = xc_jones_add_turned (xc_jones_scalar (0),
        xc_phasor ((float) fit->after->amplitude,
            xc_sample_turns (&sample, fit->before, fit->after)),
        sample.model);
  if (entry % 2 == 1) {
    sample.data = xc_jones_adjoint (sample.data);
    sample.model = xc_jones_adjoint (sample.model);
  }

  const XcJones z = xc_jones_times_adjoint (sample.model, other.jones);
  const XcJones top = xc_jones_times_adjoint (sample.data, z);
  const XcJones bottom = xc_jones_times_adjoint (z, z);
  for (int place = 0; place < 4; place++) {
    sums[place] += top.real[place / 2][place % 2];
    sums[4 + place] += top.imag[place / 2][place % 2];
  }
  sums[8] += sample.weight * bottom.real[0][0];
  sums[9] += sample.weight * bottom.real[1][1];
  sums[10] += sample.weight * bottom.real[0][1];
  sums[11] += sample.weight * bottom.imag[0][1];
}

/* The weight with which a source's matrices are held to their start. Free ones
 * would wander in the noise, until they had turned it into a brighter source.
 */
XC_INLINE float
xc_calibrator_hold (const XcCalibration *work)
{
  const double rms = work->setup.jones_rms;

  return work->jones_fit.after != NULL && rms > 0
      ? (float) (xc_calibrator_variance (work) / (rms * rms))
      : 0;
}

/* Not finite if the fit is singular. */
XC_INLINE XcJones
xc_calibrator_divide (const XcCalibratorSetup *setup, const float *sums,
    float hold, XcJones start)
{
  const float trace = sums[8] + sums[9];
  XcJones top,
      bottom = { { { sums[8] / trace, sums[10] / trace },
                     { sums[10] / trace, sums[9] / trace } },
        { { 0, sums[11] / trace }, { -sums[11] / trace, 0 } } };

  for (int place = 0; place < 4; place++) {
    top.real[place / 2][place % 2] = sums[place] / trace;
    top.imag[place / 2][place % 2] = sums[4 + place] / trace;
  }
  if (setup->is_diagonal) {
    top = xc_jones_diagonal (top);
    bottom = xc_jones_diagonal (bottom);
  }
  /* A feed that the stream lacks is given the other's gain. */
  for (int feed = 0; feed < 2; feed++)
    if (setup->products[feed == 0 ? 0 : 3] < 0) {
      top.real[feed][feed] = top.real[1 - feed][1 - feed];
      top.imag[feed][feed] = top.imag[1 - feed][1 - feed];
      bottom.real[feed][feed] = 1;
    }

  const float determinant = bottom.real[0][0] * bottom.real[1][1] -
      bottom.real[0][1] * bottom.real[0][1] -
      bottom.imag[0][1] * bottom.imag[0][1];
  if (!(determinant > 1e-5F))
    return xc_jones_scalar (NAN);

  /* Shares, so that no hold overflows. */
  const float free_share = trace / (trace + hold),
              held_share = hold / (trace + hold);
  return xc_jones_multiply (
      xc_jones_add_scaled (
          xc_jones_add_scaled (xc_jones_scalar (0), held_share, start),
          free_share, top),
      xc_jones_inverse (xc_jones_add_scaled (
          xc_jones_scalar (held_share), free_share, bottom)));
}

XC_INLINE void
xc_calibrator_update_finish (
    const XcCalibration *work, size_t group, const float *sums)
{
  const XcJonesFit *fit = &work->jones_fit;
  const XcJones old = fit->from[group].jones;
  const XcJones best =
      xc_calibrator_divide (&work->setup, sums, xc_calibrator_hold (work),
          fit->start != NULL ? fit->start[group].jones : xc_jones_scalar (1));
  const bool is_good = isfinite (xc_jones_power (best));

  fit->states[group] = is_good ? XC_FIT_GOOD : XC_FIT_SINGULAR;
  fit->to[group].jones = is_good ? xc_jones_add_scaled (old, fit->step,
                                       xc_jones_add_scaled (best, -1, old))
                                 : old;
}
XC_DEFINE_SUMS (xc_calibrator_update, XcCalibration, float, 12)

/* A group is the tiles of a band. The mean is geometric, so that one loud tile
 * does not make the others look dead. */
XC_INLINE size_t
xc_calibrator_typify_count (const XcCalibration *work, size_t band)
{
  return work->setup.n_tiles;
}

XC_INLINE void
xc_calibrator_typify_term (
    const XcCalibration *work, size_t band, size_t tile, float *sums)
{
  const size_t at = band * work->setup.n_tiles + tile;

  if (xc_gain_is_usable (work->jones_fit.states[at])) {
    sums[0] += 1;
    sums[1] +=
        logf (xc_jones_power (work->jones_fit.to[at].jones) / 2 + 1e-30F);
  }
}

XC_INLINE void
xc_calibrator_typify_finish (
    const XcCalibration *work, size_t band, const float *sums)
{
  work->typical[band] = sums[0] > 0 ? expf (sums[1] / sums[0]) : 0;
}
XC_DEFINE_SUMS (xc_calibrator_typify, XcCalibration, float, 2)

/* The inverse's power is within 2 times that of the weakest polarisation's. */
XC_INLINE void
xc_calibrator_judge_item (const XcCalibration *work, size_t item)
{
  const XcJonesFit *fit = &work->jones_fit;
  const XcJones relative = xc_jones_add_scaled (xc_jones_scalar (0),
      1 / sqrtf (work->typical[item / work->setup.n_tiles]),
      fit->to[item].jones);

  if (xc_gain_is_usable (fit->states[item]) &&
      !(xc_jones_power (xc_jones_inverse (relative)) < 1 / XC_DEAD_POWER))
    fit->states[item] = XC_FIT_DEAD;
}
XC_DEFINE_EACH (xc_calibrator_judge, XcCalibration)

/* A group is a source. Its matrices' common scale is moved to its amplitude,
 * or noise would trade the one for the other without end. */
XC_INLINE size_t
xc_calibrator_gauge_count (const XcCalibration *work, size_t rank)
{
  return work->n_bands * work->setup.n_tiles;
}

XC_INLINE void
xc_calibrator_gauge_term (
    const XcCalibration *work, size_t rank, size_t term, double *sums)
{
  const size_t at = rank * xc_calibrator_gauge_count (work, rank) + term;
  const float ratio = xc_jones_power (work->new_jones[at].jones) /
      (work->cast.responses != NULL
              ? xc_jones_power (work->cast.responses[at].jones)
              : 2);

  if (work->jones_states[at] == XC_FIT_GOOD && ratio > 0 && isfinite (ratio)) {
    sums[0] += 1;
    sums[1] += logf (ratio);
  }
}

XC_INLINE void
xc_calibrator_gauge_finish (
    const XcCalibration *work, size_t rank, const double *sums)
{
  work->scales[2 * rank] = sums[0];
  work->scales[2 * rank + 1] = sums[1];
}
XC_DEFINE_SUMS (xc_calibrator_gauge, XcCalibration, double, 2)

XC_INLINE void
xc_calibrator_rescale_item (const XcCalibration *work, size_t item)
{
  const size_t of_source = work->n_bands * work->setup.n_tiles;
  const double *sums = &work->scales[item / of_source * 2];
  const double power = sums[0] > 0 ? exp (sums[1] / sums[0]) : 1;

  work->new_jones[item].jones = xc_jones_add_scaled (xc_jones_scalar (0),
      (float) (1 / sqrt (power)), work->new_jones[item].jones);
  if (item % of_source == 0)
    work->new_fits[item / of_source].amplitude *= power;
}
XC_DEFINE_EACH (xc_calibrator_rescale, XcCalibration)

XC_INLINE void
xc_calibrator_invert_item (const XcCalibration *work, size_t item)
{
  const XcJones gain = work->gains[item].jones;
  const float scale = 1 / sqrtf (work->typical[item / work->setup.n_tiles]);
  XcCorrection correction = { xc_jones_scalar (0), { 0, 0 } };

  if (xc_gain_is_usable (work->gain_states[item])) {
    const XcJones relative = xc_jones_inverse (
        xc_jones_add_scaled (correction.inverse, scale, gain));
    const XcJones powers = xc_jones_times_adjoint (relative, relative);

    correction.inverse =
        xc_jones_add_scaled (correction.inverse, scale, relative);
    correction.trust[0] = 1 / powers.real[0][0];
    correction.trust[1] = 1 / powers.real[1][1];
  }
  work->corrections[item] = correction;
}
XC_DEFINE_EACH (xc_calibrator_invert, XcCalibration)

/* A tile is dead if it has rows but no data, or does not see the first source
 * in any band. */
XC_INLINE void
xc_calibrator_find_dead_item (const XcCalibration *work, size_t tile)
{
  bool is_blind = work->setup.n_jones_sources > 0;

  for (size_t band = 0; is_blind && band < work->n_bands; band++)
    is_blind =
        work->jones_states[band * work->setup.n_tiles + tile] == XC_FIT_DEAD;
  if (xc_calibrator_rows_of (work, tile) == 0)
    work->tile_states[tile] = XC_FIT_UNSOLVED;
  else
    work->tile_states[tile] =
        is_blind || !work->has_data[tile] ? XC_FIT_DEAD : XC_FIT_GOOD;
}
XC_DEFINE_EACH (xc_calibrator_find_dead, XcCalibration)
