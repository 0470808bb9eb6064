/* The simulation's steps, for both back ends. The phase of a baseline is the
 * difference of its antennas', so the sum needs no trigonometry. */
#pragma once

#include "kernels/correlator/triangle.h"
#include "kernels/runtime/each.h"
#include "kernels/runtime/random.h"
#include "kernels/vissim/vissim.h"

/* One component in one channel. */
typedef struct {
  XcSkyAxes axes;
  /* Dotted with an antenna's uvw, these give turns, and wavelengths along the
   * component's axes. */
  double turns[3], major[3], minor[3];
  XcJones coherency;
} XcSighting;

/* Aligned, so that a GPU moves it in two accesses. */
typedef struct __attribute__ ((aligned (16))) {
  XcJones jones;
} XcResponse;

/* A batch of components. */
typedef struct {
  XcVissim sim;
  XcVissimSlab slab;
  size_t first_component, n_components;
  XcSighting *sightings; /* [component][channel] */
  /* [component][antenna][channel] */
  XcResponse *left;  /* J C */
  XcResponse *right; /* J^H */
  float (*places)[2];
} XcVissimBatch;

XC_INLINE double
xc_vissim_frequency (const XcVissimBatch *work, size_t channel)
{
  return work->sim.frequency_hz +
      (double) (work->slab.first_channel + channel) *
      work->sim.channel_width_hz;
}

XC_INLINE void
xc_vissim_uvw (const XcVissimBatch *work, size_t antenna, double uvw[3])
{
  const double *position = &work->sim.positions[3 * antenna];
  const XcBeamFrame *frame = &work->slab.frame;

  for (int i = 0; i < 3; i++)
    uvw[i] = position[0] * frame->east[i] + position[1] * frame->north[i] +
        position[2] * frame->up[i];
}

XC_INLINE XcPair
xc_vissim_pair (const XcVissim *sim, size_t row)
{
  const int skip = sim->has_autocorrelations ? 0 : 1;
  XcPair pair = xc_triangle_pair ((int) sim->n_antennas - skip, (int) row);

  pair.b += skip;
  return pair;
}

XC_INLINE void
xc_vissim_rows_item (const XcVissimBatch *work, size_t row)
{
  const XcVissim *sim = &work->sim;
  const XcVisibilityPlanes *to = &work->slab.to;
  const XcPair pair = xc_vissim_pair (sim, row);
  double first[3], second[3];

  xc_vissim_uvw (work, (size_t) pair.a, first);
  xc_vissim_uvw (work, (size_t) pair.b, second);
  for (size_t i = 0; i < 3; i++)
    to->uvw[3 * row + i] = sim->is_phased
        ? second[i] - first[i]
        : sim->positions[3 * (size_t) pair.b + i] -
            sim->positions[3 * (size_t) pair.a + i];
  to->antennas[2 * row] = pair.a;
  to->antennas[2 * row + 1] = pair.b;
  to->time[row] = ((double) work->slab.dump + 0.5) * sim->dump_s;
  to->duration[row] = sim->dump_s;
}
XC_DEFINE_EACH (xc_vissim_rows, XcVissimBatch)

XC_INLINE void
xc_vissim_sight_item (const XcVissimBatch *work, size_t item)
{
  const XcVissim *sim = &work->sim;
  const size_t n_channels = work->slab.to.n_channels;
  const XcComponent *component =
      &sim->sky.components[work->first_component + item / n_channels];
  const double frequency_hz = xc_vissim_frequency (work, item % n_channels);
  const double wavelength = XC_SPEED_OF_LIGHT / frequency_hz;
  const double *offset = &sim->offsets[4 * component->source + 2];
  const double sine = sin (component->angle), cosine = cos (component->angle);
  const XcSkyAxes axes = xc_sky_axes (&component->direction, &sim->centre);
  XcSighting *sighting = &work->sightings[item];
  float stokes[4] = { 0, 0, 0, 0 };

  sighting->axes = axes;
  for (int i = 0; i < 3; i++) {
    const double east = axes.east[i], north = axes.north[i];

    sighting->turns[i] =
        (axes.toward[i] - (sim->is_phased && i == 2 ? 1 : 0)) / wavelength +
        (offset[0] * east + offset[1] * north) * wavelength;
    sighting->major[i] = (east * sine + north * cosine) / wavelength;
    sighting->minor[i] = (east * cosine - north * sine) / wavelength;
  }
  if (xc_dot3 (axes.toward, work->slab.frame.up) > 0)
    for (int i = 0; i < 4; i++)
      stokes[i] = (float) xc_sky_flux (&sim->sky, component, i, frequency_hz);
  sighting->coherency =
      xc_jones_of_stokes (stokes[0], stokes[1], stokes[2], stokes[3]);
}
XC_DEFINE_EACH (xc_vissim_sight, XcVissimBatch)

XC_INLINE void
xc_vissim_respond_item (const XcVissimBatch *work, size_t item)
{
  const XcVissim *sim = &work->sim;
  const size_t n_channels = work->slab.to.n_channels;
  const size_t channel = item % n_channels;
  const size_t antenna = item / n_channels % sim->n_antennas;
  const size_t component = item / n_channels / sim->n_antennas;
  const XcSighting *seen = &work->sightings[component * n_channels + channel];
  double uvw[3];
  float sine, cosine;

  xc_vissim_uvw (work, antenna, uvw);
  xc_sincos_many_turns (xc_dot3 (seen->turns, uvw), &sine, &cosine);

  const XcJones phase = { { { cosine, 0 }, { 0, cosine } },
    { { sine, 0 }, { 0, sine } } };
  const XcJones jones =
      xc_jones_multiply (xc_jones_multiply (sim->gains[antenna], phase),
          xc_beam_jones (&sim->beam, &work->slab.frame,
              sim->tiles != NULL ? &sim->tiles[antenna] : NULL, seen->axes.east,
              seen->axes.north, seen->axes.toward,
              xc_vissim_frequency (work, channel)));
  work->left[item].jones = xc_jones_multiply (jones, seen->coherency);
  work->right[item].jones = xc_jones_adjoint (jones);
  work->places[item][0] = (float) xc_dot3 (seen->major, uvw);
  work->places[item][1] = (float) xc_dot3 (seen->minor, uvw);
}
XC_DEFINE_EACH (xc_vissim_respond, XcVissimBatch)

/* The receivers' part of a row, as [product][real, imaginary]. */
XC_INLINE void
xc_vissim_noise (
    const XcVissimBatch *work, XcPair pair, size_t channel, float parts[8])
{
  const XcVissim *sim = &work->sim;
  const float deviation = (float) (sim->sefd_jy /
      sqrt (2 * fabs (sim->channel_width_hz) * sim->dump_s));
  const uint64_t stream = (uint64_t) pair.a << 48 | (uint64_t) pair.b << 32 |
      (work->slab.first_channel + channel);

  xc_random_normals (sim->seed, stream, 2 * work->slab.dump, parts);
  xc_random_normals (sim->seed, stream, 2 * work->slab.dump + 1, parts + 4);
  for (int i = 0; i < 8; i++)
    parts[i] *= deviation;
  if (pair.a == pair.b) {
    parts[0] = (float) sim->sefd_jy + 1.41421356F * parts[0];
    parts[6] = (float) sim->sefd_jy + 1.41421356F * parts[6];
  }
}

/* Each batch goes on from the last one's sums, so their size changes no bit. */
XC_INLINE void
xc_vissim_sum_item (const XcVissimBatch *work, size_t item)
{
  const XcVissim *sim = &work->sim;
  const XcVisibilityPlanes *to = &work->slab.to;
  const size_t n_channels = to->n_channels, channel = item % n_channels;
  const XcPair pair = xc_vissim_pair (sim, item / n_channels);
  const float imaginary_sign = (float) -sim->sign;
  float *data = &to->data[2 * to->n_products * item];
  float sums[8] = { 0, 0, 0, 0, 0, 0, 0, 0 };

  if (work->first_component == 0 && sim->sefd_jy > 0)
    xc_vissim_noise (work, pair, channel, sums);
  for (size_t i = 0; i < 8; i++)
    if (work->first_component > 0 && i < 2 * to->n_products)
      sums[i] = data[i] * (i % 2 == 1 ? imaginary_sign : 1);

  for (size_t k = 0; k < work->n_components; k++) {
    const XcComponent *component =
        &sim->sky.components[work->first_component + k];
    const size_t first = k * sim->n_antennas * n_channels + channel;
    const size_t a = first + (size_t) pair.a * n_channels;
    const size_t b = first + (size_t) pair.b * n_channels;
    const XcResponse left = work->left[a], right = work->right[b];
    const XcJones term = xc_jones_multiply (left.jones, right.jones);

    if (component->shape == XC_SHAPE_POINT) {
      for (size_t i = 0; i < 4; i++) {
        sums[2 * i] += term.real[i / 2][i % 2];
        sums[2 * i + 1] += term.imag[i / 2][i % 2];
      }
      continue;
    }

    const XcEnvelope envelope = xc_sky_envelope (&sim->sky, component,
        work->places[a][0] - work->places[b][0],
        work->places[a][1] - work->places[b][1]);
    for (size_t i = 0; i < 4; i++) {
      const float real = term.real[i / 2][i % 2],
                  imag = term.imag[i / 2][i % 2];

      sums[2 * i] += envelope.real * real - envelope.imag * imag;
      sums[2 * i + 1] += envelope.real * imag + envelope.imag * real;
    }
  }

  if (pair.a == pair.b) {
    sums[1] = sums[7] = 0;
    sums[4] = sums[2];
    sums[5] = -sums[3];
  }
  for (size_t i = 0; i < 4; i++)
    if (i < to->n_products) {
      data[2 * i] = sums[2 * i];
      data[2 * i + 1] = sums[2 * i + 1] * imaginary_sign;
      to->weights[to->n_products * item + i] = 1;
      to->flags[to->n_products * item + i] = 0;
    }
}
XC_DEFINE_EACH (xc_vissim_sum, XcVissimBatch)
