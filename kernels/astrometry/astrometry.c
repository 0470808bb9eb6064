#include "kernels/astrometry/astrometry.h"

#include <erfa.h>
#include <erfam.h>
#include <math.h>

#define UNIX_EPOCH_JD 2440587.5
/* The years 1900 to 2200. */
#define EARLIEST_UNIX_S (-2208988800.0)
#define LATEST_UNIX_S 7258118400.0

/* All that depends on the site and the instant, but not on the direction. */
typedef struct {
  eraASTROM parameters;
  double origins; /* the equation of the origins */
  double julian_date;
} Sky;

/* Goes by the calendar, since ERFA stretches a day that has a leap second. */
static bool
find_utc (const XcInstant *instant, double utc[2], XcError *error)
{
  const double unix_s = (double) instant->epoch_s + instant->seconds;

  if (!(unix_s >= EARLIEST_UNIX_S && unix_s < LATEST_UNIX_S))
    return xc_fail (error, XC_ERROR_INVALID,
        "the time is %.0f s from 1970, but it must be in the years 1900 to "
        "2199",
        unix_s);

  const double whole_s = (double) instant->epoch_s + floor (instant->seconds);
  const double days = floor (whole_s / ERFA_DAYSEC);
  const int second = (int) (whole_s - days * ERFA_DAYSEC);
  const double fraction_s = instant->seconds - floor (instant->seconds);
  int year = 0, month = 0, day = 0;
  double unused;

  eraJd2cal (UNIX_EPOCH_JD, days, &year, &month, &day, &unused);
  return eraDtf2d ("UTC", year, month, day, second / 3600, second / 60 % 60,
             second % 60 + fraction_s, &utc[0], &utc[1]) >= 0 ||
      xc_fail (error, XC_ERROR_INVALID,
          "ERFA refuses the time %.0f s from 1970", unix_s);
}

static bool
find_sky (
    const XcSite *site, const XcInstant *instant, Sky *sky, XcError *error)
{
  double utc[2] = { 0, 0 };

  if (!find_utc (instant, utc, error))
    return false;
  sky->julian_date = utc[0] + utc[1];
  /* A pressure of 0 turns refraction off. */
  return eraApco13 (utc[0], utc[1], instant->dut1_s, site->longitude,
             site->latitude, site->altitude_m, 0, 0, 0, 0, 0, 0,
             &sky->parameters, &sky->origins) >= 0 ||
      xc_fail (error, XC_ERROR_INVALID, "ERFA refuses the Julian date %.0f",
          sky->julian_date);
}

static void
observe (Sky *sky, const XcDirection *direction, double *hour_angle,
    double *apparent_dec)
{
  double ra, dec, azimuth, zenith_angle, observed_ra;

  eraAtciq (
      direction->ra, direction->dec, 0, 0, 0, 0, &sky->parameters, &ra, &dec);
  eraAtioq (ra, dec, &sky->parameters, &azimuth, &zenith_angle, hour_angle,
      apparent_dec, &observed_ra);
}

static XcDirection
direction_seen_at (Sky *sky, double hour_angle, double apparent_dec)
{
  XcDirection direction;
  double ra, dec;

  eraAtoiq ("H", hour_angle, apparent_dec, &sky->parameters, &ra, &dec);
  eraAticq (ra, dec, &sky->parameters, &direction.ra, &direction.dec);
  return direction;
}

/* pyuvdata measures along one degree of the apparent meridian, and we must do
 * the same to get its uvw. Next to a pole that arc is far too long. */
static double
find_frame_angle (Sky *sky, double hour_angle, double dec)
{
  const double step = fabs (dec) < 89 * XC_DEGREE ? 0.5 * XC_DEGREE : 1e-7;
  const XcDirection south = direction_seen_at (sky, hour_angle, dec - step);
  const XcDirection north = direction_seen_at (sky, hour_angle, dec + step);

  return -eraPas (south.ra, south.dec, north.ra, north.dec);
}

/* The axes whose w is overhead at @longitude and @latitude. */
static void
find_axes (
    double longitude, double latitude, double frame_angle, double axes[3][3])
{
  eraIr (axes);
  eraRz (longitude + ERFA_DPI / 2, axes);
  eraRx (ERFA_DPI / 2 - latitude, axes);
  eraRz (-frame_angle, axes);
}

void
xc_site_position (const XcSite *site, double ecef[3])
{
  eraGd2gc (
      ERFA_WGS84, site->longitude, site->latitude, site->altitude_m, ecef);
}

void
xc_site_offset (
    const XcSite *site, const double east_north_up[3], double position[3])
{
  double local[3] = { east_north_up[0], east_north_up[1], east_north_up[2] };
  double axes[3][3];

  find_axes (site->longitude, site->latitude, 0, axes);
  eraTrxp (axes, local, position);
}

bool
xc_pointing_at (const XcSite *site, const XcInstant *instant,
    const XcDirection *centre, XcPointing *pointing, XcError *error)
{
  double hour_angle = 0;
  Sky sky;

  if (!find_sky (site, instant, &sky, error))
    return false;
  *pointing = (XcPointing){
    .julian_date = sky.julian_date,
    .sidereal_time = eraAnp (sky.parameters.eral - sky.origins),
    .apparent_dec = site->latitude,
  };
  if (centre != NULL) {
    observe (&sky, centre, &hour_angle, &pointing->apparent_dec);
    pointing->frame_angle =
        find_frame_angle (&sky, hour_angle, pointing->apparent_dec);
  }
  pointing->apparent_ra = eraAnp (pointing->sidereal_time - hour_angle);
  find_axes (site->longitude - hour_angle, pointing->apparent_dec,
      pointing->frame_angle, pointing->rotation);
  return true;
}

bool
xc_apparent_vectors (const XcSite *site, const XcInstant *instant,
    const XcDirection *directions, size_t n_directions, double (*vectors)[3],
    XcError *error)
{
  Sky sky;

  if (!find_sky (site, instant, &sky, error))
    return false;
  for (size_t i = 0; i < n_directions; i++) {
    double hour_angle, dec;

    observe (&sky, &directions[i], &hour_angle, &dec);
    eraS2c (site->longitude - hour_angle, dec, vectors[i]);
  }
  return true;
}

bool
xc_zenith_at (const XcSite *site, const XcInstant *instant, XcDirection *zenith,
    XcError *error)
{
  Sky sky;

  if (!find_sky (site, instant, &sky, error))
    return false;
  *zenith = direction_seen_at (&sky, 0, site->latitude);
  return true;
}
