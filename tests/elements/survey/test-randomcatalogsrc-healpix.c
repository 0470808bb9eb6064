/* Randoms in HEALPix maps. The reference goes the other way, from a direction
 * to its pixel, by counting the pixel edges that lie before it. */
#include <fitsio.h>
#include <math.h>
#include <unistd.h>

#include "tests/support/random-catalogs.h"

#define UNSEEN (-1.6375e30)
#define RADIANS (G_PI / 180)

typedef struct {
  gint64 nside;
  gboolean is_nested;
} Grid;

static gint64
nested_number (gint64 nside, gint64 face, gint64 east, gint64 west)
{
  gint64 pixel = face * nside * nside;

  for (gint bit = 0; bit < 29; bit++)
    pixel += ((east >> bit & 1) + 2 * (west >> bit & 1)) << 2 * bit;
  return pixel;
}

static gint64
naive_pixel (Grid grid, gdouble longitude, gdouble latitude)
{
  const gint64 n = grid.nside;
  const gdouble z = sin (latitude);
  const gdouble t = fmod (longitude / G_PI_2 + 4, 4);

  if (fabs (z) <= 2.0 / 3) {
    const gint64 up = (gint64) ((gdouble) n * (0.5 + t - 0.75 * z));
    const gint64 down = (gint64) ((gdouble) n * (0.5 + t + 0.75 * z));
    const gint64 ring = n + up - down;
    const gint64 row = 1 + up / n - down / n;

    return grid.is_nested
        ? nested_number (
              n, 4 * row + MIN (up / n, down / n) % 4, down % n, n - 1 - up % n)
        : 2 * n * (n - 1) + 4 * n * ring +
            (up + down + 7 * n + 1 + ring % 2) / 2 % (4 * n);
  }

  const gdouble width =
      (gdouble) n * cos (latitude) * sqrt (3 / (1 + fabs (z)));
  const gint64 a = (gint64) (fmod (t, 1) * width);
  const gint64 b = (gint64) ((1 - fmod (t, 1)) * width);
  const gint64 ring = a + b + 1;
  const gint64 in_ring = (gint64) t * ring + a;

  if (grid.is_nested)
    return z > 0 ? nested_number (n, (gint64) t, n - 1 - b, n - 1 - a)
                 : nested_number (n, (gint64) t + 8, a, b);
  return z > 0 ? 2 * ring * (ring - 1) + in_ring
               : 12 * n * n - 2 * ring * (ring + 1) + in_ring;
}

static gint64
pixel_of_row (Grid grid, const TestRandoms *randoms, gsize row)
{
  return naive_pixel (grid, randoms->columns[0][row] * RADIANS,
      randoms->columns[1][row] * RADIANS);
}

/* Writes map.fits. @cards are separated by semicolons, and without @pixels the
 * first column, OTHER, is zeros. The values are in the column MASK. */
static void
write_map (const gchar *cards, const gchar *form, const gint64 *pixels,
    const gdouble *values, gint64 count)
{
  g_auto (GStrv) lines = g_strsplit (cards, ";", -1);
  const gchar *names[] = { pixels != NULL ? "PIXEL" : "OTHER", "MASK" };
  const gchar *forms[] = { pixels != NULL ? "K" : form, form };
  g_autofree gchar *flags = g_new (gchar, count);
  fitsfile *fits = NULL;
  gint status = 0;

  fits_create_file (&fits, "!map.fits", &status);
  fits_create_tbl (fits, BINARY_TBL, 0, 2, (gchar **) names, (gchar **) forms,
      NULL, NULL, &status);
  for (gchar **line = lines; *line != NULL; line++) {
    gchar card[FLEN_CARD];

    fits_parse_template (*line, card, &(gint){ 0 }, &status);
    fits_write_record (fits, card, &status);
  }
  for (gint64 i = 0; i < count; i++)
    flags[i] = (gchar) (values[i] > 0);
  if (pixels != NULL)
    fits_write_col (
        fits, TLONGLONG, 1, 1, 1, count, (gpointer) pixels, &status);
  if (strchr (form, 'L') != NULL)
    fits_write_col (fits, TLOGICAL, 2, 1, 1, count, flags, &status);
  else
    fits_write_col (fits, TDOUBLE, 2, 1, 1, count, (gpointer) values, &status);
  fits_close_file (fits, &status);
  fail_unless_equals_int (status, 0);
}

static const struct {
  Grid grid;
  const gchar *cards;
  const gchar *form;
} maps[] = {
  { { 1, FALSE }, "ORDERING RING;NSIDE 1;COORDSYS C", "D" },
  { { 3, FALSE }, "ORDERING 'ring';PIXTYPE HEALPIX", "12E" },
  { { 8, FALSE }, "ORDERING RING;NSIDE 8;COORDSYS EQUATORIAL", "L" },
  { { 8, TRUE }, "ORDERING NESTED;NSIDE 8;INDXSCHM IMPLICIT", "256E" },
  { { 2, TRUE }, "ORDERING NEST;NSIDE 2;TNULL2 7", "B" },
  { { 40, FALSE }, "ORDERING RING;NSIDE 40", "100E" },
};

GST_START_TEST (pixels_are_drawn_by_their_completeness)
{
  static const gdouble reals[] = { 1, 0.5, 0.25, 0, UNSEEN, NAN };
  static const gdouble wholes[] = { 1, 1, 1, 0, 0, 7 };
  const Grid grid = maps[__i__].grid;
  const gchar *form = maps[__i__].form;
  const gint64 n_pixels = 12 * grid.nside * grid.nside;
  g_autoptr (GRand) random = g_rand_new_with_seed ((guint32) __i__);
  g_autofree gdouble *values = g_new (gdouble, n_pixels);
  g_autofree gdouble *weights = g_new (gdouble, n_pixels);
  g_autofree gdouble *counts = g_new0 (gdouble, n_pixels);

  for (gint64 i = 0; i < n_pixels; i++) {
    const gint kind = g_rand_int_range (random, 0, form[0] == 'L' ? 5 : 6);

    values[i] = g_ascii_isdigit (form[0]) || form[0] == 'D' ? reals[kind]
                                                            : wholes[kind];
    weights[i] = kind < 3 ? values[i] : 0;
  }
  write_map (maps[__i__].cards, form, NULL, values, n_pixels);

  g_autoptr (TestRandoms) randoms = test_randoms_new (
      "ra dec", "mask=map.fits mask-column=mask count=100000");
  for (gsize i = 0; i < randoms->n_rows; i++)
    counts[pixel_of_row (grid, randoms, i)]++;
  test_assert_drawn_from (counts, weights, (gsize) n_pixels);
}
GST_END_TEST

GST_START_TEST (a_pixel_is_filled_evenly)
{
  /* At both poles, across the edge of a cap, and across RA = 0. */
  static const gint64 pixels[] = { 44, 3, 5, 19, 38 };
  static const gdouble values[] = { 1, 1, 1, 1, 1 };
  gdouble weights[48 * 64] = { 0 };
  gdouble counts[48 * 64] = { 0 };

  write_map (
      "ORDERING NESTED;NSIDE 2;INDXSCHM EXPLICIT", "E", pixels, values, 5);
  test_write_file ("nz.txt", "1 2 1\n", -1);
  for (guint i = 0; i < 5 * 64; i++)
    weights[pixels[i / 64] * 64 + i % 64] = 1;

  g_autoptr (TestRandoms) randoms = test_randoms_new (
      "ra dec redshift", "mask=map.fits nz=nz.txt count=100000");
  gdouble halves[2] = { 0 };
  for (gsize i = 0; i < randoms->n_rows; i++) {
    const gdouble ra = randoms->columns[0][i];

    g_assert_true (ra >= 0 && ra < 360);
    g_assert_cmpfloat_with_epsilon (randoms->columns[2][i], 1.5, 0.5);
    counts[pixel_of_row ((Grid){ 16, TRUE }, randoms, i)]++;
    halves[randoms->columns[2][i] > 1.5]++;
  }
  test_assert_drawn_from (counts, weights, G_N_ELEMENTS (counts));
  test_assert_drawn_from (halves, values, 2);
}
GST_END_TEST

GST_START_TEST (a_few_pixels_of_a_very_fine_map_are_found)
{
  const Grid grid = { 1 << 26, __i__ };
  const gint64 n_pixels = 12 * grid.nside * grid.nside;
  const gint64 n_in_cap = 2 * grid.nside * (grid.nside - 1);
  const gint64 pixels[] = { 0, n_in_cap - 1, n_in_cap, n_pixels / 3 + 12345,
    n_pixels - n_in_cap, n_pixels - 1 };
  static const gdouble values[] = { 1, 1, 1, 1, 1, 1, 0 };
  gdouble counts[7] = { 0 };

  write_map (grid.is_nested ? "ORDERING NESTED;NSIDE 67108864;OBJECT PARTIAL"
                            : "ORDERING RING;NSIDE 67108864",
      "D", pixels, values, 6);
  g_autoptr (TestRandoms) randoms =
      test_randoms_new ("ra dec", "mask=map.fits count=600");
  for (gsize i = 0; i < randoms->n_rows; i++) {
    guint k = 0;

    while (k < 6 && pixels[k] != pixel_of_row (grid, randoms, i))
      k++;
    counts[k]++;
  }
  test_assert_drawn_from (counts, values, 7);
}
GST_END_TEST

GST_START_TEST (an_implicit_map_may_be_a_range_of_pixels)
{
  const gdouble weights[48] = { [20] = 1, [21] = 2, [22] = 3 };
  gdouble counts[48] = { 0 };

  write_map ("ORDERING RING;NSIDE 2;FIRSTPIX 20;LASTPIX 22", "E", NULL,
      weights + 20, 3);
  g_autoptr (TestRandoms) randoms =
      test_randoms_new ("ra dec", "mask=map.fits mask-column=MASK count=3000");
  for (gsize i = 0; i < randoms->n_rows; i++)
    counts[pixel_of_row ((Grid){ 2, FALSE }, randoms, i)]++;
  test_assert_drawn_from (counts, weights, 48);
}
GST_END_TEST

/* Published directions, in degrees. */
static const struct {
  const gchar *card;
  gdouble longitude, latitude, ra, dec;
} landmarks[] = {
  { "COORDSYS G", 0, 0, 266.405, -28.936 },
  { "COORDSYS GALACTIC", 0, 90, 192.859, 27.128 },
  { "SKYCOORD Galactic", 122.932, 27.128, 0, 90 },
  { "COORDSYS E", 90, 0, 90, 23.439 },
  { "COORDSYS ECLIPTIC", 0, 90, 270, 66.561 },
};

GST_START_TEST (other_frames_become_equatorial)
{
  const gint64 pixel = naive_pixel ((Grid){ 1 << 20, FALSE },
      landmarks[__i__].longitude * RADIANS,
      landmarks[__i__].latitude * RADIANS);
  g_autofree gchar *cards =
      g_strconcat ("ORDERING RING;NSIDE 1048576;", landmarks[__i__].card, NULL);

  write_map (cards, "E", &pixel, &(gdouble){ 1 }, 1);
  g_autoptr (TestRandoms) randoms =
      test_randoms_new ("ra dec", "mask=map.fits count=1");
  g_assert_cmpfloat_with_epsilon (
      randoms->columns[1][0], landmarks[__i__].dec, 0.002);
  if (landmarks[__i__].dec < 90)
    g_assert_cmpfloat_with_epsilon (
        randoms->columns[0][0], landmarks[__i__].ra, 0.002);
}
GST_END_TEST

#define RING "ORDERING RING;NSIDE 1"

static const struct {
  const gchar *cards;
  gint64 pixels[3];
  gdouble values[3];
  const gchar *cause;
} refusals[] = {
  { "NSIDE 1", { 0, 1, 2 }, { 1 }, "no card ORDERING" },
  { "ORDERING NUNIQ", { 0, 1, 2 }, { 1 }, "ORDERING = NUNIQ" },
  { "ORDERING RING", { 0, 1, 2 }, { 1 }, "no card NSIDE" },
  { "ORDERING NESTED;NSIDE 3", { 0, 1, 2 }, { 1 }, "NSIDE = 3" },
  { RING ";COORDSYS SUPERGAL", { 0, 1, 2 }, { 1 }, "COORDSYS = SUPERGAL" },
  { RING ";PIXTYPE HEALSPARSE", { 0, 1, 2 }, { 1 }, "PIXTYPE = HEALSPARSE" },
  { RING ";INDXSCHM IMPLICIT", { 0, 1, 2 }, { 1 }, "has 3 values" },
  { RING, { 0, 1, 12 }, { 1, 1, 1 }, "lists the pixel 12, but" },
  { RING, { 4, 1, 4 }, { 1, 1, 1 }, "the pixel 4 twice" },
  { RING, { 0, 5, 2 }, { 1, -0.5 }, "pixel 5 of map.fits holds -0.5" },
  { RING, { 0, 5, 2 }, { 1, INFINITY }, "holds inf" },
  { RING ";BAD_DATA -99", { 0, 1, 2 }, { 0, -99, NAN }, "covers no sky" },
};

GST_START_TEST (bad_maps_are_refused)
{
  write_map (refusals[__i__].cards, "D", refusals[__i__].pixels,
      refusals[__i__].values, 3);
  test_launch_fails (refusals[__i__].cause,
      "randomcatalogsrc mask=map.fits count=1 ! fakesink");
}
GST_END_TEST

GST_START_TEST (other_fits_files_are_refused)
{
  const gdouble values[768] = { 1 };

  write_map ("ORDERING RING", "D", NULL, values, 768);
  test_launch_fails ("which are: OTHER MASK",
      "randomcatalogsrc mask=map.fits mask-column=W count=1 ! fakesink");
  fail_unless_equals_int (truncate ("map.fits", 9000), 0);
  test_launch_fails ("cannot read map.fits",
      "randomcatalogsrc mask=map.fits mask-column=MASK count=1 ! fakesink");
  test_run_free (test_launch ("arraytestsrc ! arraysink location=image.fits"));
  test_launch_fails (
      "has no table", "randomcatalogsrc mask=image.fits count=1 ! fakesink");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, pixels_are_drawn_by_their_completeness, maps);
  tcase_add_test (cases, a_pixel_is_filled_evenly);
  tcase_add_loop_test (cases, a_few_pixels_of_a_very_fine_map_are_found, 0, 2);
  tcase_add_test (cases, an_implicit_map_may_be_a_range_of_pixels);
  TEST_ADD_FOR_EACH (cases, other_frames_become_equatorial, landmarks);
  TEST_ADD_FOR_EACH (cases, bad_maps_are_refused, refusals);
  tcase_add_test (cases, other_fits_files_are_refused);
}

TEST_MAIN (add_cases)
