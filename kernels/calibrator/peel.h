/* The steps that touch the residual. One sweep over it peels a source with its
 * new solutions, and makes the sums from which the next is fitted. */
#pragma once

#include "kernels/calibrator/offsets.h"
#include "kernels/calibrator/rows.h"

/* Visibilities in a group of the subtraction. */
#define XC_SUBTRACTED_TOGETHER (4 * (size_t) XC_SUM_WIDTH)

XC_INLINE size_t
xc_calibrator_subtract_count (const XcCalibration *work, size_t group)
{
  return XC_MIN (XC_SUBTRACTED_TOGETHER,
      work->setup.n_rows * work->setup.n_channels -
          group * XC_SUBTRACTED_TOGETHER);
}

XC_INLINE void
xc_calibrator_subtract_term (
    const XcCalibration *work, size_t group, size_t term, float *sums)
{
  const size_t item = group * XC_SUBTRACTED_TOGETHER + term;
  const size_t row = item / work->setup.n_channels;
  const size_t channel = item % work->setup.n_channels;
  const XcBaseline baseline = work->baselines[row];
  const XcReading reading = xc_calibrator_read_corrected (work, row, channel);
  const float weight =
      xc_calibrator_fit_weight (work, &baseline, channel, reading.weight);
  const XcAddition how = { -1, work->jones, true };
  XcStoredJones residual = { xc_jones_scalar (0) };

  if (reading.valid != 0) {
    residual.jones =
        xc_model_add_cast (work, how, &baseline, channel, reading.value);
    for (int side = 0; side < 2; side++)
      if (baseline.tiles[0] != baseline.tiles[1] &&
          !work->has_data[baseline.tiles[side]])
        work->has_data[baseline.tiles[side]] = 1;
  }
  if (weight > 0) {
    sums[XC_SUM_WEIGHT] += weight;
    sums[XC_SUM_VALUES] += (float) work->from.n_products;
    sums[XC_SUM_DATA_POWER] += weight * xc_jones_power (reading.value);
    sums[XC_SUM_POWER] += weight * xc_jones_power (residual.jones);
  }
  work->residual[channel * work->setup.n_rows + row] = residual;
  work->weights[channel * work->setup.n_rows + row] = weight;
}

XC_INLINE void
xc_calibrator_subtract_finish (
    const XcCalibration *work, size_t group, const float *sums)
{
  xc_calibrator_store_partial (work, group, sums);
}
XC_DEFINE_SUMS (xc_calibrator_subtract, XcCalibration, float, XC_N_SUMS)

/* A source in one row and band, with its old and new solutions. */
typedef struct {
  const XcTarget *target; /* NULL if there is nothing to do */
  double delay, refractions[2];
  float amplitudes[2];
  const XcStoredJones *responses[2];
} XcPeeling;

XC_LOOP_INLINE XcPeeling
xc_peeling (const XcCalibration *work, uint32_t rank,
    const XcBaseline *baseline, size_t band)
{
  XcPeeling peeling = { NULL, 0, { 0, 0 }, { 0, 0 }, { NULL, NULL } };

  if (rank == XC_NO_RANK || !work->cast.targets[rank].is_up)
    return peeling;

  const XcBearing bearing = xc_bearing (&work->cast.targets[rank], baseline);
  peeling.target = &work->cast.targets[rank];
  peeling.delay = bearing.delay;
  for (int is_new = 0; is_new < 2; is_new++) {
    const XcSourceFit *fit = (is_new ? work->new_fits : work->cast.fits) + rank;

    peeling.refractions[is_new] = xc_refraction (&bearing, fit);
    peeling.amplitudes[is_new] = (float) fit->amplitude;
    peeling.responses[is_new] =
        xc_responses (work, is_new ? work->new_jones : work->jones, rank, band);
  }
  return peeling;
}

/* Adds the old model back, and takes the new one away. */
XC_LOOP_INLINE XcJones
xc_peel (const XcCalibration *work, const XcPeeling *peeling,
    const XcBaseline *baseline, size_t channel, XcJones residual)
{
  const XcJones model = xc_model (work, peeling->target, baseline, channel);

  for (int is_new = 0; is_new < 2; is_new++)
    residual = xc_jones_add_turned (residual,
        xc_phasor (is_new ? -peeling->amplitudes[1] : peeling->amplitudes[0],
            xc_turns (peeling->delay, peeling->refractions[is_new],
                work->waves[channel])),
        xc_model_through (peeling->responses[is_new], baseline, model));
  return residual;
}

/* @sample has weighted sums: of the residual, the model and, in @u, the
 * wavelength. */
XC_LOOP_INLINE void
xc_calibrator_settle_sample (const XcCalibration *work, const XcPeeling *fitted,
    const XcBaseline *baseline, XcFitSample *sample, float *sums)
{
  const XcBearing bearing = xc_bearing (fitted->target, baseline);
  const float wavelength = sample->u / sample->weight;
  const XcJones model = xc_jones_add_scaled (
      xc_jones_scalar (0), 1 / sample->weight, sample->model);
  const XcJones seen = xc_model_through (fitted->responses[0], baseline, model);

  sample->model = model;
  sample->u = (float) bearing.east * wavelength;
  sample->v = (float) bearing.north * wavelength;
  xc_calibrator_add_sums (sums, sample, seen, sample->data);
  sample->data = xc_jones_add_scaled (
      sample->data, sample->weight * fitted->amplitudes[0], seen);
}

XC_INLINE size_t
xc_calibrator_sweep_count (const XcCalibration *work, size_t group)
{
  return xc_calibrator_rows_in (work, group);
}

XC_INLINE void
xc_calibrator_sweep_term (
    const XcCalibration *work, size_t group, size_t term, float *sums)
{
  const XcCalibratorSetup *setup = &work->setup;
  const size_t band = group / xc_calibrator_row_groups (work);
  const size_t row =
      group % xc_calibrator_row_groups (work) * XC_SUM_WIDTH + term;
  const size_t first = band * setup->band_channels;
  const size_t end = XC_MIN (first + setup->band_channels, setup->n_channels);
  const XcBaseline baseline = work->baselines[row];

  if (baseline.tiles[0] < 0)
    return;

  const XcPeeling peeled = xc_peeling (work, work->peeled, &baseline, band);
  const XcPeeling fitted = xc_peeling (work, work->fitted, &baseline, band);
  XcFitSample sample = { xc_jones_scalar (0), xc_jones_scalar (0), 0, 0, 0 };
  for (size_t channel = first; channel < end; channel++) {
    const size_t at = channel * setup->n_rows + row;
    const float weight = work->weights[at];
    const XcWave wave = work->waves[channel];
    XcStoredJones residual = work->residual[at];

    if (peeled.target != NULL) {
      residual.jones =
          xc_peel (work, &peeled, &baseline, channel, residual.jones);
      work->residual[at] = residual;
    }
    if (weight > 0 && fitted.target == NULL)
      sums[XC_SUM_POWER] += weight * xc_jones_power (residual.jones);
    if (weight > 0 && fitted.target != NULL) {
      sample.data = xc_jones_add_turned (sample.data,
          xc_phasor (
              weight, -xc_turns (fitted.delay, fitted.refractions[0], wave)),
          residual.jones);
      sample.model = xc_jones_add_scaled (sample.model, weight,
          xc_model (work, fitted.target, &baseline, channel));
      sample.weight += weight;
      sample.u += weight * (float) wave.wavelength;
    }
  }

  if (sample.weight > 0)
    xc_calibrator_settle_sample (work, &fitted, &baseline, &sample, sums);
  if (work->fitted < setup->n_jones_sources)
    work->samples[band * setup->n_rows + row] = sample;
}

XC_INLINE void
xc_calibrator_sweep_finish (
    const XcCalibration *work, size_t group, const float *sums)
{
  xc_calibrator_store_partial (work, group, sums);
}
XC_DEFINE_SUMS (xc_calibrator_sweep, XcCalibration, float, XC_N_SUMS)

XC_INLINE void
xc_calibrator_write_item (const XcCalibration *work, size_t item)
{
  const XcCalibratorSetup *setup = &work->setup;
  const size_t row = item / work->to.n_channels;
  const size_t channel = work->first_channel + item % work->to.n_channels;
  const XcBaseline baseline = work->baselines[row];
  const XcAddition how = { 1, NULL, setup->restores_offsets };
  const XcStoredJones residual = work->residual[channel * setup->n_rows + row];
  const XcReading reading = xc_calibrator_read_corrected (work, row, channel);
  unsigned valid = reading.valid;
  XcJones value = residual.jones;

  if (valid != 0 &&
      (work->tile_states[baseline.tiles[0]] == XC_FIT_DEAD ||
          work->tile_states[baseline.tiles[1]] == XC_FIT_DEAD))
    valid = 0;
  if (valid != 0 && setup->restores)
    value = xc_model_add_cast (work, how, &baseline, channel, value);

  for (int place = 0; place < 4; place++) {
    const float real = value.real[place / 2][place % 2];
    const float imag = value.imag[place / 2][place % 2];
    const bool is_good = (valid >> place & 1) != 0 && isfinite (real + imag);
    const bool is_real =
        baseline.tiles[0] == baseline.tiles[1] && place % 3 == 0;

    if (setup->products[place] < 0)
      continue;

    const size_t at =
        item * work->to.n_products + (size_t) setup->products[place];
    work->to.data[2 * at] = is_good ? real : 0;
    work->to.data[2 * at + 1] =
        is_good && !is_real ? imag * (float) -work->from.sign : 0;
    work->to.flags[at] = !is_good;
    work->to.weights[at] = reading.trust[place] *
        work->from
            .weights[(row * setup->n_channels + channel) * work->to.n_products +
                (size_t) setup->products[place]];
  }
}
XC_DEFINE_EACH (xc_calibrator_write, XcCalibration)

XC_INLINE void
xc_calibrator_announce_item (const XcCalibration *work, size_t rank)
{
  const XcSky *sky = &work->setup.sky;
  const XcSourceFit fit = work->cast.fits[rank];
  const XcDirection direction =
      sky->components[sky->sources[fit.source].first_component].direction;
  double *terms = &work->ionosphere[4 * rank];

  terms[0] = direction.ra;
  terms[1] = direction.dec;
  for (size_t i = 0; i < 2; i++)
    terms[2 + i] = fit.state == XC_FIT_GOOD ? fit.offset[i] : (double) NAN;
}
XC_DEFINE_EACH (xc_calibrator_announce, XcCalibration)
