#include "tests/support/naive-sky.h"

#include <math.h>

#define J2000_UNIX_S 946728000.0
#define ARCSECOND (TEST_DEGREE / 3600)

const gdouble test_antennas[TEST_N_ANTENNAS][3] = { { 0, 0, 0 },
  { 23.5, 11, 0.4 }, { -41, 36.5, 1.1 }, { -18.5, -74, -0.8 },
  { 112, -47.5, -1.6 }, { 68.5, 163, 2.9 }, { -214, 58, 3.7 },
  { -97.5, -281.5, -4.2 } };

/* Turns a vector from its axis @from toward its axis @to. */
static void
turn (gdouble vector[3], guint from, guint to, gdouble angle)
{
  const gdouble along = vector[from];

  vector[from] = along * cos (angle) - vector[to] * sin (angle);
  vector[to] = along * sin (angle) + vector[to] * cos (angle);
}

void
test_naive_uvw (guint first, guint second, gdouble unix_s, gdouble ra,
    gdouble dec, gdouble uvw[3])
{
  const gdouble days = (unix_s - J2000_UNIX_S) / 86400;
  const gdouble centuries = days / 36525;
  const gdouble sidereal_time =
      280.46061837 + 360.98564736629 * days + TEST_LONGITUDE;
  const gdouble *a = test_antennas[first], *b = test_antennas[second];
  /* Up, east and north; then toward the equator, east and the pole. */
  gdouble baseline[3] = { b[2] - a[2], b[0] - a[0], b[1] - a[1] };

  turn (baseline, 0, 2, TEST_LATITUDE * TEST_DEGREE);
  turn (baseline, 0, 1, sidereal_time * TEST_DEGREE);
  turn (baseline, 1, 0, 2306.2 * centuries * ARCSECOND);
  turn (baseline, 2, 0, 2004.3 * centuries * ARCSECOND);
  turn (baseline, 1, 0, 2306.2 * centuries * ARCSECOND);
  turn (baseline, 1, 0, ra * TEST_DEGREE);
  turn (baseline, 2, 0, dec * TEST_DEGREE);
  uvw[0] = baseline[1];
  uvw[1] = baseline[2];
  uvw[2] = baseline[0];
}
