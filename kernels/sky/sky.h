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
  XC_SHAPE_SHAPELET, /* known to the readers, but gives no visibility */
} XcShape;

typedef struct {
  double frequency_hz;
  double stokes[4]; /* I, Q, U and V */
} XcFlux;

typedef struct {
  XcDirection direction;
  size_t source;
  XcShape shape;
  double major, minor; /* full widths at half maximum */
  double angle;        /* of the major axis, from north through east */
  /* Several fluxes are a list by rising frequency. A single one is scaled by
   * r^index exp (curvature ln (r)^2), where r is the ratio of frequencies. */
  size_t first_flux, n_fluxes;
  double index, curvature;
} XcComponent;

/* The first component is where the source is said to be. */
typedef struct {
  size_t first_component, n_components;
} XcSource;

/* Owns nothing. The pointers are all the host's, or all a back end's. */
typedef struct {
  size_t n_sources, n_components, n_fluxes;
  const XcSource *sources;
  const XcComponent *components;
  const XcFlux *fluxes;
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
xc_sky_flux (const XcSky *sky, const XcComponent *component, int stokes,
    double frequency_hz)
{
  const XcFlux *flux = sky->fluxes + component->first_flux;

  for (size_t n_left = component->n_fluxes;
       n_left > 2 && flux[1].frequency_hz <= frequency_hz; n_left--)
    flux++;

  const double low_hz = flux->frequency_hz, low = flux->stokes[stokes];
  const double log_ratio = log (frequency_hz / low_hz);
  if (component->n_fluxes == 1)
    return low *
        exp ((component->index + component->curvature * log_ratio) * log_ratio);

  const double high_hz = flux[1].frequency_hz, high = flux[1].stokes[stokes];
  return low * high > 0
      ? low * exp (log (high / low) / log (high_hz / low_hz) * log_ratio)
      : low + (high - low) * (frequency_hz - low_hz) / (high_hz - low_hz);
}

/* The part of a component's flux that a baseline sees. @u and @v are in
 * wavelengths, along the component's major and minor axes. */
XC_INLINE float
xc_sky_envelope (const XcComponent *component, float u, float v)
{
  const float spread = 3.55970733F; /* pi^2 / (4 ln 2) */
  const float x = u * (float) component->major;
  const float y = v * (float) component->minor;

  return component->shape == XC_SHAPE_SHAPELET
      ? 0
      : expf (-spread * (x * x + y * y));
}

XC_END_DECLS
