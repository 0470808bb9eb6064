/* Textbook astrometry that shares nothing with the product: precession and mean
 * sidereal time only, which is right to about 1.5e-4 radians. */
#pragma once

#include <glib.h>

#define TEST_DEGREE (G_PI / 180)
#define TEST_LIGHT_M_PER_S 299792458.0
#define TEST_SKY_ERROR 1.5e-4
/* The default start-time of skysimsrc. */
#define TEST_START_UNIX_S 1707724800

/* examples/array.toml, with its antennas as east, north and up. */
#define TEST_N_ANTENNAS 8
#define TEST_LATITUDE 40.5
#define TEST_LONGITUDE (-120.25)
extern const gdouble test_antennas[TEST_N_ANTENNAS][3];

/* The uvw, toward J2000 @ra and @dec in degrees, from antenna @first of the
 * example array to antenna @second. */
void test_naive_uvw (guint first, guint second, gdouble unix_s, gdouble ra,
    gdouble dec, gdouble uvw[3]);

#define test_assert_near(actual, expected, tolerance) \
  G_STMT_START \
  { \
    const gdouble near_actual = (actual), near_expected = (expected); \
\
    if (!(ABS (near_actual - near_expected) <= (tolerance))) \
      fail ("%s is %.12g, not %.12g", #actual, near_actual, near_expected); \
  } \
  G_STMT_END
