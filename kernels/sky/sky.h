/* A model of the sky: sources made of components, each with a direction, a
 * shape and a spectrum. Angles are in radians, and fluxes in janskys. */
#pragma once

#include "kernels/astrometry/astrometry.h"
#include "kernels/runtime/bits.h"
#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

typedef enum {
  XC_SHAPE_POINT,
  XC_SHAPE_GAUSSIAN,
  XC_SHAPE_SHAPELET,
} XcShape;

typedef struct {
  double frequency_hz;
  double stokes[4]; /* I, Q, U and V */
} XcFlux;

/* Several fluxes are a list by rising frequency. A single one is scaled by
 * r^index exp (curvature ln (r)^2), where r is the ratio of frequencies. */
typedef struct {
  size_t first_flux, n_fluxes;
  double index, curvature;
} XcSpectrum;

#define XC_SHAPELET_MAX_ORDER 100

/* One term of a shapelet. */
typedef struct {
  uint16_t n1, n2; /* orders along the major and minor axes */
  float value;
} XcCoefficient;

typedef struct {
  XcDirection direction;
  size_t source;
  XcShape shape;
  double major, minor;   /* full widths at half maximum */
  double angle;          /* of the major axis, from north through east */
  XcSpectrum spectra[4]; /* of I, Q, U and V; an empty one follows I's */
  /* Q + iU turns by twice angle + measure wavelength^2. */
  double polarisation_angle, rotation_measure;
  size_t first_coefficient, n_coefficients; /* by rising n1, then n2 */
} XcComponent;

/* The first component is where the source is said to be. */
typedef struct {
  size_t first_component, n_components;
} XcSource;

/* Owns nothing. The pointers are all the host's, or all a back end's. */
typedef struct {
  size_t n_sources, n_components, n_fluxes, n_coefficients;
  const XcSource *sources;
  const XcComponent *components;
  const XcFlux *fluxes;
  const XcCoefficient *coefficients;
} XcSky;

/* Copies @host into @memory, and describes that copy in @uploaded. */
bool xc_sky_upload (
    XcContext *context, const XcSky *host, XcScratch *memory, XcSky *uploaded);

/* The unit vectors east of, north of and toward a direction. */
typedef struct {
  double east[3], north[3], toward[3];
} XcSkyAxes;

/* In the u, v and w axes of @centre, so `toward` is (l, m, n). */
XC_INLINE XcSkyAxes
xc_sky_axes (const XcDirection *direction, const XcDirection *centre)
{
  const double sin_a = sin (direction->ra - centre->ra);
  const double cos_a = cos (direction->ra - centre->ra);
  const double sin_d = sin (direction->dec), cos_d = cos (direction->dec);
  const double sin_0 = sin (centre->dec), cos_0 = cos (centre->dec);
  const XcSkyAxes axes = { { cos_a, sin_a * sin_0, -sin_a * cos_0 },
    { -sin_d * sin_a, cos_d * cos_0 + sin_d * sin_0 * cos_a,
        cos_d * sin_0 - sin_d * cos_0 * cos_a },
    { cos_d * sin_a, sin_d * cos_0 - cos_d * sin_0 * cos_a,
        sin_d * sin_0 + cos_d * cos_0 * cos_a } };

  return axes;
}

/* A list follows the power law through the entries on either side, or through
 * the two at its end. Where no power law fits, it follows a straight line. */
XC_INLINE double
xc_sky_unrotated_flux (const XcSky *sky, const XcComponent *component,
    int stokes, double frequency_hz)
{
  const XcSpectrum *spectrum =
      &component->spectra[component->spectra[stokes].n_fluxes > 0 ? stokes : 0];
  const XcFlux *flux = sky->fluxes + spectrum->first_flux;

  for (size_t n_left = spectrum->n_fluxes;
       n_left > 2 && flux[1].frequency_hz <= frequency_hz; n_left--)
    flux++;

  const double low_hz = flux->frequency_hz, low = flux->stokes[stokes];
  const double log_ratio = log (frequency_hz / low_hz);
  if (spectrum->n_fluxes == 1)
    return low *
        exp ((spectrum->index + spectrum->curvature * log_ratio) * log_ratio);

  const double high_hz = flux[1].frequency_hz, high = flux[1].stokes[stokes];
  return low * high > 0
      ? low * exp (log (high / low) / log (high_hz / low_hz) * log_ratio)
      : low + (high - low) * (frequency_hz - low_hz) / (high_hz - low_hz);
}

XC_INLINE double
xc_sky_flux (const XcSky *sky, const XcComponent *component, int stokes,
    double frequency_hz)
{
  const double own =
      xc_sky_unrotated_flux (sky, component, stokes, frequency_hz);
  const double wavelength = XC_SPEED_OF_LIGHT / frequency_hz;
  const double turn = 2 *
      (component->polarisation_angle +
          component->rotation_measure * wavelength * wavelength);

  if (stokes == 0 || stokes == 3 || turn == 0)
    return own;
  return own * cos (turn) +
      sin (stokes == 1 ? -turn : turn) *
      xc_sky_unrotated_flux (sky, component, 3 - stokes, frequency_hz);
}

/* A walk up the orders of H[n] (x) exp (-x^2 / 2) / sqrt (2^n n!). Half of the
 * exponent is held back, since the whole underflows where high orders peak. */
typedef struct {
  int order;
  float x, held_back, value, below, root_of_order;
} XcHermite;

XC_INLINE XcHermite
xc_hermite_start (float x)
{
  const float half = expf (-0.25F * x * x);
  const XcHermite walk = { 0, x, half, half, 0, 0 };

  return walk;
}

XC_INLINE float
xc_hermite_rise_to (XcHermite *walk, int order)
{
  while (walk->order < order) {
    const float root = sqrtf ((float) ++walk->order);
    const float next = (1.41421356F * walk->x * walk->value -
                           walk->root_of_order * walk->below) *
        (1 / root);

    walk->below = walk->value;
    walk->value = next;
    walk->root_of_order = root;
  }
  return walk->value * walk->held_back;
}

typedef struct {
  float real, imag;
} XcEnvelope;

/* The sum of value i^(n1 + n2) B[n1] (x) B[n2] (y). */
XC_INLINE XcEnvelope
xc_sky_shapelet (const XcCoefficient *terms, size_t n_terms, float x, float y)
{
  const XcHermite y_start = xc_hermite_start (y);
  XcHermite along = xc_hermite_start (x), across = y_start;
  XcEnvelope sum = { 0, 0 };

  for (size_t i = 0; i < n_terms; i++) {
    const XcCoefficient term = terms[i];
    const int power = term.n1 + term.n2;

    if (term.n2 < across.order)
      across = y_start;

    const float part = (power & 2 ? -term.value : term.value) *
        xc_hermite_rise_to (&along, term.n1) *
        xc_hermite_rise_to (&across, term.n2);
    sum.real += power & 1 ? 0 : part;
    sum.imag += power & 1 ? part : 0;
  }
  return sum;
}

/* What multiplies a component's a conj (b). @u and @v are the wavelengths from
 * b to a along its major axis, east sin (angle) + north cos (angle), and its
 * minor axis, east cos (angle) - north sin (angle). */
XC_INLINE XcEnvelope
xc_sky_envelope (
    const XcSky *sky, const XcComponent *component, float u, float v)
{
  const float scale = 2.66822313F; /* sqrt (pi^2 / (2 ln 2)) */
  const float x = scale * u * (float) component->major;
  const float y = scale * v * (float) component->minor;

  /* The lists' second order counts against the minor axis. */
  if (component->n_coefficients > 0)
    return xc_sky_shapelet (sky->coefficients + component->first_coefficient,
        component->n_coefficients, x, -y);

  const XcEnvelope gaussian = {
    component->shape == XC_SHAPE_SHAPELET ? 0 : expf (-0.5F * (x * x + y * y)),
    0
  };
  return gaussian;
}

XC_END_DECLS
