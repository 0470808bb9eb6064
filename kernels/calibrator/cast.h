/* Ranks the sources, and prepares the chosen ones for a cadence. */
#pragma once

#include "kernels/calibrator/rows.h"

#define XC_KEY_UNDER_HORIZON 0x80000000U

XC_INLINE XcSkyAxes
xc_calibrator_axes (const XcCalibration *work, size_t component)
{
  return xc_sky_axes (
      &work->setup.sky.components[component].direction, &work->setup.centre);
}

XC_INLINE bool
xc_calibrator_is_up (const XcCalibration *work, const XcSkyAxes *axes)
{
  return xc_dot3 (axes->toward, work->frame.up) > 0;
}

/* Through sound tiles, and only in the products that the stream has. */
XC_INLINE XcJones
xc_calibrator_coherency (const XcCalibration *work, size_t component,
    const XcSkyAxes *axes, size_t channel)
{
  const XcCalibratorSetup *setup = &work->setup;
  const double frequency_hz = setup->frequencies[channel];
  float stokes[4];

  if (!xc_calibrator_is_up (work, axes))
    return xc_jones_scalar (0);
  for (int i = 0; i < 4; i++)
    stokes[i] = (float) xc_sky_flux (
        &setup->sky, &setup->sky.components[component], i, frequency_hz);

  const XcJones beam = xc_beam_jones (&setup->beam, &work->frame, NULL,
      axes->east, axes->north, axes->toward, frequency_hz);
  XcJones seen = xc_jones_sandwich (beam,
      xc_jones_of_stokes (stokes[0], stokes[1], stokes[2], stokes[3]), beam);
  for (int place = 0; place < 4; place++)
    if (setup->products[place] < 0)
      seen.real[place / 2][place % 2] = seen.imag[place / 2][place % 2] = 0;
  /* A steep spectrum far from its frequency can pass a float's limit. */
  return isfinite (xc_jones_power (seen)) ? seen : xc_jones_scalar (0);
}

XC_INLINE size_t
xc_calibrator_middle_channel (const XcCalibration *work, size_t band)
{
  const size_t first = band * work->setup.band_channels;

  return first +
      XC_MIN (work->setup.band_channels, work->setup.n_channels - first) / 2;
}

/* A group is a source. */
XC_INLINE size_t
xc_calibrator_measure_count (const XcCalibration *work, size_t source)
{
  return work->setup.sky.sources[source].n_components * work->n_bands;
}

XC_INLINE void
xc_calibrator_measure_term (
    const XcCalibration *work, size_t source, size_t term, double *sums)
{
  const int *products = work->setup.products;
  const size_t component =
      work->setup.sky.sources[source].first_component + term / work->n_bands;
  const XcSkyAxes axes = xc_calibrator_axes (work, component);
  const XcJones seen = xc_calibrator_coherency (work, component, &axes,
      xc_calibrator_middle_channel (work, term % work->n_bands));

  sums[0] += ((double) seen.real[0][0] + seen.real[1][1]) /
      (products[0] >= 0 && products[3] >= 0 ? 2 : 1);
  sums[1] += xc_calibrator_is_up (work, &axes) ? 1 : 0;
}

XC_INLINE void
xc_calibrator_measure_finish (
    const XcCalibration *work, size_t source, const double *sums)
{
  work->brightness[source] = sums[0];
  work->source_keys[source] = sums[1] > 0 ? 0 : XC_KEY_UNDER_HORIZON;
  if (source == 0)
    work->brightness[work->setup.sky.n_sources] = (double) work->n_bands;
}
XC_DEFINE_SUMS (xc_calibrator_measure, XcCalibration, double, 2)

/* The sort is stable, so equal keys keep the list's order. */
XC_INLINE void
xc_calibrator_key_item (const XcCalibration *work, size_t source)
{
  const double flux =
      work->brightness[source] / work->brightness[work->setup.sky.n_sources];
  XcSourceFit *fit = &work->fits[source];

  fit->apparent_jy = flux;
  work->ranking[source] = (uint32_t) source;
  if (work->source_keys[source] == XC_KEY_UNDER_HORIZON) {
    fit->state = XC_FIT_UNDER_HORIZON;
    return;
  }
  if (fit->state == XC_FIT_UNDER_HORIZON)
    fit->state = XC_FIT_UNSOLVED;
  if (work->setup.beam.kind != XC_BEAM_NONE)
    work->source_keys[source] = ~xc_float_bits ((float) flux) & ~XC_FLOAT_SIGN;
}
XC_DEFINE_EACH (xc_calibrator_key, XcCalibration)

/* One item, once the keys are sorted. */
XC_INLINE void
xc_calibrator_count_set_item (const XcCalibration *work, size_t item)
{
  const size_t n_sources = work->setup.sky.n_sources;

  work->totals->n_under_horizon = n_sources -
      xc_count_under (work->source_keys, n_sources, XC_KEY_UNDER_HORIZON);
}
XC_DEFINE_EACH (xc_calibrator_count_set, XcCalibration)

XC_INLINE void
xc_calibrator_aim (
    const XcCalibration *work, size_t index, XcSourceFit fit, size_t first_part)
{
  const XcSky *sky = &work->setup.sky;
  const XcSource source = sky->sources[fit.source];
  const XcSkyAxes axes = xc_calibrator_axes (work, source.first_component);
  XcTarget *target = &work->cast.targets[index];

  for (int i = 0; i < 3; i++) {
    target->delay[i] = axes.toward[i] - (i == 2 ? 1 : 0);
    target->east[i] = axes.east[i];
    target->north[i] = axes.north[i];
  }
  target->first_part = (uint32_t) first_part;
  target->n_parts = (uint32_t) source.n_components;
  target->is_up = fit.state != XC_FIT_UNDER_HORIZON;
  target->is_point = source.n_components == 1 &&
      sky->components[source.first_component].shape == XC_SHAPE_POINT;
  work->cast.fits[index] = fit;
}

XC_INLINE void
xc_calibrator_choose_item (const XcCalibration *work, size_t rank)
{
  const XcCalibratorSetup *setup = &work->setup;
  const uint32_t source = work->ranking[rank];
  size_t first_part = 0;

  for (size_t k = 0; k < rank; k++)
    first_part += setup->sky.sources[work->ranking[k]].n_components;
  xc_calibrator_aim (work, rank, work->fits[source], first_part);
  work->new_fits[rank] = work->fits[source];

  if (rank >= setup->n_jones_sources)
    return;
  work->last_ranks[rank] = XC_NO_RANK;
  for (uint32_t k = 0; k < setup->n_jones_sources; k++)
    if (work->owners[k] == source)
      work->last_ranks[rank] = k;
}
XC_DEFINE_EACH (xc_calibrator_choose, XcCalibration)

/* Gains are against the list's fluxes, or they would have no scale. */
XC_INLINE void
xc_calibrator_choose_batch_item (const XcCalibration *work, size_t index)
{
  const XcSource *sources = work->setup.sky.sources + work->cast.first_source;
  XcSourceFit fit = work->fits[work->cast.first_source + index];

  fit.amplitude = 1;
  xc_calibrator_aim (work, index, fit,
      sources[index].first_component - sources[0].first_component);
}
XC_DEFINE_EACH (xc_calibrator_choose_batch, XcCalibration)

/* An item is a channel of a part, of as many as the cast has room for. */
XC_INLINE void
xc_calibrator_sight_item (const XcCalibration *work, size_t item)
{
  const XcCast *cast = &work->cast;
  const size_t index = item / work->setup.n_channels;
  const size_t channel = item % work->setup.n_channels;
  size_t low = 0;

  for (size_t high = cast->n_targets; high - low > 1;) {
    const size_t middle = (low + high) / 2;

    if (cast->targets[middle].first_part <= index)
      low = middle;
    else
      high = middle;
  }

  const XcTarget *target = &cast->targets[low];
  if (index - target->first_part >= target->n_parts)
    return;

  const size_t component =
      work->setup.sky.sources[cast->fits[low].source].first_component + index -
      target->first_part;
  const XcSkyAxes axes = xc_calibrator_axes (work, component);
  cast->coherencies[item].jones =
      xc_calibrator_coherency (work, component, &axes, channel);
  if (channel > 0)
    return;

  const double angle = work->setup.sky.components[component].angle;
  XcPart *part = &cast->parts[index];
  part->component = component;
  for (int i = 0; i < 3; i++) {
    part->delay[i] = axes.toward[i] - (i == 2 ? 1 : 0) - target->delay[i];
    part->major[i] = axes.east[i] * sin (angle) + axes.north[i] * cos (angle);
    part->minor[i] = axes.east[i] * cos (angle) - axes.north[i] * sin (angle);
  }
}
XC_DEFINE_EACH (xc_calibrator_sight, XcCalibration)

XC_INLINE void
xc_calibrator_respond_item (const XcCalibration *work, size_t item)
{
  const XcCalibratorSetup *setup = &work->setup;
  const size_t band = item / setup->n_tiles % work->n_bands;
  const double *delay =
      work->cast.targets[item / setup->n_tiles / work->n_bands].delay;
  const double toward[3] = { delay[0], delay[1], delay[2] + 1 };
  const float east = (float) xc_dot3 (work->frame.east, toward);
  const float north = (float) xc_dot3 (work->frame.north, toward);
  const float up = (float) xc_dot3 (work->frame.up, toward);
  const float waves_per_m =
      (float) work->waves[xc_calibrator_middle_channel (work, band)]
          .waves_per_m;
  const XcJones response = xc_jones_multiply (
      xc_tile_array_factor (&setup->beam, &setup->tiles[item % setup->n_tiles],
          east, north, up, waves_per_m),
      xc_jones_inverse (xc_tile_array_factor (
          &setup->beam, NULL, east, north, up, waves_per_m)));

  work->cast.responses[item].jones =
      isfinite (xc_jones_power (response)) ? response : xc_jones_scalar (1);
}
XC_DEFINE_EACH (xc_calibrator_respond, XcCalibration)

/* Jones matrices follow their source when its rank changes. */
XC_INLINE void
xc_calibrator_inherit_item (const XcCalibration *work, size_t item)
{
  const size_t of_source = work->n_bands * work->setup.n_tiles;
  const size_t last_rank = work->last_ranks[item / of_source];

  if (last_rank != XC_NO_RANK)
    work->jones[item] =
        work->new_jones[last_rank * of_source + item % of_source];
  else if (work->cast.responses != NULL)
    work->jones[item] = work->cast.responses[item];
  else
    work->jones[item].jones = xc_jones_scalar (1);
  work->jones_states[item] = XC_FIT_UNSOLVED;
}
XC_DEFINE_EACH (xc_calibrator_inherit, XcCalibration)

XC_INLINE void
xc_calibrator_keep_item (const XcCalibration *work, size_t rank)
{
  const XcSourceFit fit = work->new_fits[rank];

  work->fits[fit.source] = work->cast.fits[rank] = fit;
  if (rank < work->setup.n_jones_sources)
    work->owners[rank] = fit.source;
}
XC_DEFINE_EACH (xc_calibrator_keep, XcCalibration)
