/* Where an array is and where it looks, through ERFA. Angles are in radians,
 * and antenna positions are ECEF metres minus the site's. The definitions are
 * pyuvdata's, except that polar motion (under 3 mm in a kilometre) is left
 * out. These run on the host, and take about 0.1 ms for each instant. */
#pragma once

#include "kernels/runtime/error.h"

XC_BEGIN_DECLS

#define XC_SPEED_OF_LIGHT 299792458.0
#define XC_DEGREE 0.017453292519943295

/* Geodetic, on the WGS84 ellipsoid. */
typedef struct {
  double latitude;
  double longitude;
  double altitude_m;
} XcSite;

/* ICRS. */
typedef struct {
  double ra;
  double dec;
} XcDirection;

/* Unix time epoch_s + seconds. */
typedef struct {
  int64_t epoch_s;
  double seconds;
  double dut1_s; /* UT1 - UTC */
} XcInstant;

typedef struct {
  double julian_date;   /* UTC */
  double sidereal_time; /* local and apparent */
  double apparent_ra;   /* topocentric, without refraction */
  double apparent_dec;
  double frame_angle; /* from apparent north, through east, to ICRS north */
  /* Its rows are the u, v and w axes, so row 2 points at the centre. */
  double rotation[3][3];
} XcPointing;

void xc_site_position (const XcSite *site, double ecef[3]);
/* Turns east, north and up into an antenna position. */
void xc_site_offset (
    const XcSite *site, const double east_north_up[3], double position[3]);

/* Without a @centre, u, v and w are east, north and up. */
bool xc_pointing_at (const XcSite *site, const XcInstant *instant,
    const XcDirection *centre, XcPointing *pointing, XcError *error);
/* The unit vector, in the axes of antenna positions, toward each of
 * @directions. */
bool xc_apparent_vectors (const XcSite *site, const XcInstant *instant,
    const XcDirection *directions, size_t n_directions, double (*vectors)[3],
    XcError *error);
bool xc_zenith_at (const XcSite *site, const XcInstant *instant,
    XcDirection *zenith, XcError *error);

XC_INLINE double
xc_dot3 (const double a[3], const double b[3])
{
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/* The baseline from @first to @second. */
XC_INLINE void
xc_pointing_uvw (const XcPointing *pointing, const double first[3],
    const double second[3], double uvw[3])
{
  const double baseline[3] = { second[0] - first[0], second[1] - first[1],
    second[2] - first[2] };

  for (int i = 0; i < 3; i++)
    uvw[i] = xc_dot3 (pointing->rotation[i], baseline);
}

XC_END_DECLS
