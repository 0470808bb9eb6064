#include "kernels/beam/beam.h"

static void
find_unit_vector (double azimuth, double elevation, double east_north_up[3])
{
  east_north_up[0] = cos (elevation) * sin (azimuth);
  east_north_up[1] = cos (elevation) * cos (azimuth);
  east_north_up[2] = sin (elevation);
}

static void
turn (const XcPointing *pointing, const double vector[3], double uvw[3])
{
  xc_pointing_uvw (pointing, (const double[3]){ 0 }, vector, uvw);
}

static void
turn_local (const XcSite *site, const XcPointing *pointing,
    const double east_north_up[3], double uvw[3])
{
  double vector[3];

  xc_site_offset (site, east_north_up, vector);
  turn (pointing, vector, uvw);
}

bool
xc_beam_frame_at (const XcBeam *beam, const XcSite *site,
    const XcInstant *instant, const XcDirection *centre, XcBeamFrame *frame,
    XcError *error)
{
  const XcDirection aim = { beam->aim_angles[0], beam->aim_angles[1] };
  XcPointing pointing;
  double vector[3];

  if (!xc_pointing_at (site, instant, centre, &pointing, error))
    return false;
  *frame = (XcBeamFrame){ .boresight = { 0, 0, 1 } };
  turn_local (site, &pointing, (const double[]){ 1, 0, 0 }, frame->east);
  turn_local (site, &pointing, (const double[]){ 0, 1, 0 }, frame->north);
  turn_local (site, &pointing, (const double[]){ 0, 0, 1 }, frame->up);
  if (beam->aim == XC_AIM_GROUND) {
    find_unit_vector (beam->aim_angles[0], beam->aim_angles[1], vector);
    turn_local (site, &pointing, vector, frame->boresight);
  } else if (beam->aim == XC_AIM_SKY) {
    if (!xc_apparent_vectors (site, instant, &aim, 1, &vector, error))
      return false;
    turn (&pointing, vector, frame->boresight);
  }
  return true;
}

bool
xc_tile_delays_toward (double azimuth, double elevation,
    uint8_t delays[XC_TILE_DIPOLES], XcError *error)
{
  const double steps = (double) XC_TILE_SPACING_M / XC_TILE_DELAY_STEP_M;
  double toward[3];

  find_unit_vector (azimuth, elevation, toward);

  const double east = steps * toward[0], north = steps * toward[1];
  const double middle = 1.5 * (fabs (east) + fabs (north));
  if (!(toward[2] > 0 && 2 * middle < XC_TILE_DEAD_DELAY - 0.5))
    return xc_fail (error, XC_ERROR_INVALID,
        "a tile's delays cannot point it as low as elevation %.1f degrees at "
        "azimuth %.1f",
        elevation / XC_DEGREE, azimuth / XC_DEGREE);
  for (int k = 0; k < XC_TILE_DIPOLES; k++)
    delays[k] = (uint8_t) lround (
        middle + ((k & 3) - 1.5) * east + (1.5 - (k >> 2)) * north);
  return true;
}
