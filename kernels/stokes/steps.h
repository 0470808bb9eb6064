/* The steps of the conversion, for both back ends. */
#pragma once

#include "kernels/runtime/each.h"
#include "kernels/stokes/stokes.h"

/* A set has a plane for each term of the matrices, and then the sensitivity. */
#define XC_STOKES_SET_PLANES 17

/* What a set of matrices was made for. */
typedef struct {
  double frequency_hz;
  double time_s;
  double slant[2];
  XcBeamFrame frame;
  bool is_stale;
} XcStokesState;

typedef struct {
  XcStokesSetup setup;
  XcStokesImages images;
  double frequency_hz;
  XcStokesState *state;
  float *planes;
} XcStokesWork;

/* One item. */
XC_INLINE void
xc_stokes_check_item (const XcStokesWork *work, size_t item)
{
  const XcStokesSetup *setup = &work->setup;
  const double *slant = work->images.slant;
  const double edge = 0.5 * (double) setup->size * setup->pixel;
  XcStokesState *old = work->state;
  XcStokesState now = { work->frequency_hz,
    (work->images.span[0] + work->images.span[1]) / 2, { slant[0], slant[1] },
    setup->frame, true };
  /* About as far as the corner has moved on the sky. */
  const double warped = fmin (edge * edge, 1.0) *
      hypot (slant[0] - old->slant[0], slant[1] - old->slant[1]);

  if (now.frequency_hz == old->frequency_hz &&
      fabs (now.time_s - old->time_s) <= setup->refresh_s &&
      warped <= XC_EARTH_RADIANS_PER_S * setup->refresh_s) {
    old->is_stale = false;
    return;
  }

  xc_beam_frame_advance (
      &setup->beam, setup->latitude, now.time_s - setup->frame_s, &now.frame);
  *old = now;
}

XC_DEFINE_EACH (xc_stokes_check, XcStokesWork)

/* The l, m and n of a pixel, with the snapshot's warp undone. */
XC_INLINE bool
xc_stokes_direction (const XcStokesSetup *setup, const double slant[2],
    size_t pixel, double toward[3])
{
  const int64_t centre = (int64_t) (setup->size / 2);
  const double l =
      (double) (centre - (int64_t) (pixel % setup->size)) * setup->pixel;
  const double m =
      (double) ((int64_t) (pixel / setup->size) - centre) * setup->pixel;
  const double a = slant[0], b = slant[1];
  const double squared = l * l + m * m, half = 1 - a * l - b * m;
  const double discriminant = half * half - (1 + a * a + b * b) * squared;

  if (!(discriminant >= 0 && half > 0))
    return false;

  const double depth = squared / (half + sqrt (discriminant));
  toward[0] = l + a * depth;
  toward[1] = m + b * depth;
  toward[2] = 1 - depth;
  return true;
}

XC_INLINE XcJones
xc_stokes_response (const XcStokesWork *work, size_t pixel)
{
  const XcStokesSetup *setup = &work->setup;
  const double pole[3] = { 0, cos (setup->dec), sin (setup->dec) };
  double east[3], north[3], toward[3];

  if (!xc_stokes_direction (setup, work->state->slant, pixel, toward))
    return xc_feeds_jones (setup->beam.feeds, 0);
  xc_cross3 (pole, toward, east);

  const double length = sqrt (xc_dot3 (east, east));
  for (int i = 0; i < 3; i++)
    east[i] = length > 1e-12 ? east[i] / length : i == 0 ? 1 : 0;
  xc_cross3 (toward, east, north);
  return xc_beam_jones (&setup->beam, &work->state->frame, &setup->tile, east,
      north, toward, work->frequency_hz);
}

/* Column k is the sky that gives 1 in input k, and 0 in the others. */
XC_INLINE XcMueller
xc_stokes_invert (XcJones response)
{
  const XcJones inverse = xc_jones_inverse (response);
  XcMueller mueller;

  for (int k = 0; k < 4; k++) {
    const float xx = (float) (k == 0), yy = (float) (k == 1);
    const float real = (float) (k == 2), imag = (float) (k == 3);
    const XcJones products = { { { xx, real }, { real, yy } },
      { { 0, imag }, { -imag, 0 } } };
    const XcJones sky = xc_jones_multiply (
        xc_jones_multiply (inverse, products), xc_jones_adjoint (inverse));

    mueller.terms[0][k] = (sky.real[1][1] + sky.real[0][0]) / 2;
    mueller.terms[1][k] = (sky.real[1][1] - sky.real[0][0]) / 2;
    mueller.terms[2][k] = sky.real[0][1];
    mueller.terms[3][k] = sky.imag[1][0];
  }
  return mueller;
}

XC_INLINE void
xc_stokes_prepare_item (const XcStokesWork *work, size_t pixel)
{
  const XcStokesSetup *setup = &work->setup;
  const size_t n_pixels = setup->size * setup->size;

  if (!work->state->is_stale)
    return;

  const XcJones response = xc_stokes_response (work, pixel);
  XcMueller mueller = setup->plain;
  float sensitivity;
  if (setup->is_complete) {
    mueller = xc_stokes_invert (response);

    /* ReXY and ImXY each have half the variance of XX. */
    const float *row = mueller.terms[0];
    sensitivity = 1 /
        (2 * (row[0] * row[0] + row[1] * row[1]) + row[2] * row[2] +
            row[3] * row[3]);
  } else {
    float power = 0;

    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 2; j++)
        power += setup->feed_shares[i] *
            (response.real[i][j] * response.real[i][j] +
                response.imag[i][j] * response.imag[i][j]);
    for (int i = 0; i < 16; i++)
      mueller.terms[i / 4][i % 4] /= power;
    sensitivity = power * power;
  }

  const bool is_seen = sensitivity > setup->least_gain * setup->least_gain;
  for (size_t i = 0; i < 16; i++)
    work->planes[i * n_pixels + pixel] =
        is_seen ? mueller.terms[i / 4][i % 4] : 0;
  work->planes[16 * n_pixels + pixel] = is_seen ? sensitivity : 0;
}

XC_DEFINE_EACH (xc_stokes_prepare, XcStokesWork)

/* Items are [channel][pixel]. */
XC_INLINE void
xc_stokes_apply_item (const XcStokesWork *work, size_t item)
{
  const XcStokesSetup *setup = &work->setup;
  const XcStokesImages *images = &work->images;
  const size_t n_pixels = setup->size * setup->size;
  const size_t n_inputs = (size_t) setup->n_inputs;
  const size_t n_outputs = (size_t) setup->n_outputs;
  const size_t channel = item / n_pixels, pixel = item - channel * n_pixels;
  const bool has_beam = work->planes != NULL;
  const float sensitivity = has_beam ? work->planes[16 * n_pixels + pixel] : 1;
  float inputs[4], sums[4] = { 0, 0, 0, 0 };

  for (size_t k = 0; k < 4; k++)
    inputs[k] = k < n_inputs
        ? images->input[(channel * n_inputs + k) * n_pixels + pixel]
        : 0;
  for (size_t i = 0; i < 4; i++)
    for (size_t k = 0; k < 4; k++) {
      const float term = has_beam ? work->planes[(4 * i + k) * n_pixels + pixel]
                                  : setup->plain.terms[i][k];

      /* A product without data spoils only what needs it. */
      sums[i] += term != 0 ? term * inputs[k] : 0;
    }
  for (size_t i = 0; i < 4; i++)
    if (i < n_outputs)
      images->output[(channel * n_outputs + i) * n_pixels + pixel] =
          sensitivity > 0 && !isnan (sums[i]) ? sums[i] : NAN;
  if (has_beam)
    images->sensitivity[item] = sensitivity;
}

XC_DEFINE_EACH (xc_stokes_apply, XcStokesWork)

/* Items are [channel][output]. Variances add, and weights are their inverses.
 */
XC_INLINE void
xc_stokes_weigh_item (const XcStokesWork *work, size_t item)
{
  const size_t n_inputs = (size_t) work->setup.n_inputs;
  const size_t n_outputs = (size_t) work->setup.n_outputs;
  const double *weights =
      work->images.input_weight + item / n_outputs * n_inputs;
  double variance = 0;

  for (size_t k = 0; k < n_inputs; k++) {
    const double term = work->setup.plain.terms[item % n_outputs][k];

    variance += term == 0 ? 0
        : weights[k] > 0  ? term * term / weights[k]
                          : INFINITY;
  }
  work->images.output_weight[item] = 1 / variance;
}

XC_DEFINE_EACH (xc_stokes_weigh, XcStokesWork)
