/* The visibilities of a cast's sources. */
#pragma once

#include "kernels/calibrator/state.h"

/* Of a target on a baseline, in metres. */
typedef struct {
  double delay, east, north;
} XcBearing;

XC_LOOP_INLINE XcBearing
xc_bearing (const XcTarget *target, const XcBaseline *baseline)
{
  const XcBearing bearing = { xc_dot3 (target->delay, baseline->uvw),
    xc_dot3 (target->east, baseline->uvw),
    xc_dot3 (target->north, baseline->uvw) };

  return bearing;
}

/* Turns for each metre of wavelength. */
XC_LOOP_INLINE double
xc_refraction (const XcBearing *bearing, const XcSourceFit *fit)
{
  return bearing->east * fit->offset[0] + bearing->north * fit->offset[1];
}

XC_LOOP_INLINE double
xc_turns (double delay, double refraction, XcWave wave)
{
  return delay * wave.waves_per_m + refraction * wave.wavelength;
}

/* How far a change of offset turns a sample's model. */
XC_LOOP_INLINE double
xc_sample_turns (const XcFitSample *sample, const XcSourceFit *before,
    const XcSourceFit *after)
{
  return sample->u * (after->offset[0] - before->offset[0]) +
      sample->v * (after->offset[1] - before->offset[1]);
}

XC_INLINE XcJones
xc_model_of_parts (const XcCalibration *work, const XcTarget *target,
    const XcBaseline *baseline, size_t channel)
{
  const XcSky *sky = &work->setup.sky;
  const double waves_per_m = work->waves[channel].waves_per_m;
  XcJones sum = xc_jones_scalar (0);

  for (size_t i = target->first_part; i < target->first_part + target->n_parts;
       i++) {
    const XcPart *part = &work->cast.parts[i];
    const XcPhasor turn =
        xc_phasor (1, xc_dot3 (part->delay, baseline->uvw) * waves_per_m);
    const XcEnvelope shape =
        xc_sky_envelope (sky, &sky->components[part->component],
            (float) (xc_dot3 (part->major, baseline->uvw) * waves_per_m),
            (float) (xc_dot3 (part->minor, baseline->uvw) * waves_per_m));
    const XcPhasor factor = { shape.real * turn.real - shape.imag * turn.imag,
      shape.real * turn.imag + shape.imag * turn.real };

    sum = xc_jones_add_turned (sum, factor,
        work->cast.coherencies[i * work->setup.n_channels + channel].jones);
  }
  return sum;
}

/* Through sound tiles, and phased to the target. */
XC_LOOP_INLINE XcJones
xc_model (const XcCalibration *work, const XcTarget *target,
    const XcBaseline *baseline, size_t channel)
{
  if (!target->is_point)
    return xc_model_of_parts (work, target, baseline, channel);

  const XcStoredJones point =
      work->cast
          .coherencies[target->first_part * work->setup.n_channels + channel];
  return point.jones;
}

/* The tiles' matrices toward a target: those in @solved if that has them, or
 * else what the dead dipoles give. NULL if all are 1. */
XC_LOOP_INLINE const XcStoredJones *
xc_responses (const XcCalibration *work, const XcStoredJones *solved,
    size_t target, size_t band)
{
  const XcStoredJones *table =
      solved != NULL && target < work->setup.n_jones_sources
      ? solved
      : work->cast.responses;

  return table != NULL
      ? table + (target * work->n_bands + band) * work->setup.n_tiles
      : NULL;
}

XC_LOOP_INLINE XcJones
xc_model_through (
    const XcStoredJones *responses, const XcBaseline *baseline, XcJones model)
{
  if (responses == NULL)
    return model;

  const XcStoredJones first = responses[baseline->tiles[0]];
  const XcStoredJones second = responses[baseline->tiles[1]];
  return xc_jones_sandwich (first.jones, model, second.jones);
}

/* How all of a cast is added to a visibility. */
typedef struct {
  float sign;
  const XcStoredJones *solved; /* or NULL */
  bool is_refracted;
} XcAddition;

XC_INLINE XcJones
xc_model_add_cast (const XcCalibration *work, XcAddition how,
    const XcBaseline *baseline, size_t channel, XcJones sum)
{
  const XcWave wave = work->waves[channel];
  const size_t band = channel / work->setup.band_channels;

  for (size_t i = 0; i < work->cast.n_targets; i++) {
    const XcTarget *target = &work->cast.targets[i];
    const XcSourceFit *fit = &work->cast.fits[i];

    if (!target->is_up)
      continue;

    const XcBearing bearing = xc_bearing (target, baseline);
    sum = xc_jones_add_turned (sum,
        xc_phasor (how.sign * (float) fit->amplitude,
            xc_turns (bearing.delay,
                how.is_refracted ? xc_refraction (&bearing, fit) : 0, wave)),
        xc_model_through (xc_responses (work, how.solved, i, band), baseline,
            xc_model (work, target, baseline, channel)));
  }
  return sum;
}
