/* Source lists in YAML, JSON and FITS: what they mean, and how they fail. */
#include <fitsio.h>
#include <unistd.h>

#include "elements/formats/sky/source-list.h"
#include "tests/support/naive-sky.h"
#include "tests/support/suite.h"

/* Tables are parted by an empty line. Each has its name, its columns and its
 * rows. A column with a `$` holds text, `-` is a null, and a unit follows a
 * `/`. */
static void
write_table (fitsfile *fits, const gchar *text, gint *status)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  g_auto (GStrv) names = g_strsplit (lines[1], " ", -1);

  fits_create_tbl (fits, BINARY_TBL, 0, 0, NULL, NULL, NULL, lines[0], status);
  for (gint c = 0; names[c] != NULL; c++) {
    const gboolean is_text = *names[c] == '$';
    g_auto (GStrv) parts = g_strsplit (names[c] + is_text, "/", 2);
    g_autofree gchar *unit_key = g_strdup_printf ("TUNIT%d", c + 1);

    fits_insert_col (fits, c + 1, parts[0],
        is_text ? (gchar[]){ "12A" } : (gchar[]){ "D" }, status);
    if (parts[1] != NULL)
      fits_write_key_str (fits, unit_key, parts[1], NULL, status);
  }
  for (gint row = 1; lines[row + 1] != NULL; row++) {
    g_auto (GStrv) cells = g_strsplit (lines[row + 1], " ", -1);

    for (gint c = 0; names[c] != NULL; c++) {
      const gboolean is_null = g_str_equal (cells[c], "-");
      gdouble number = is_null ? NAN : g_ascii_strtod (cells[c], NULL);

      if (*names[c] == '$')
        fits_write_col_str (
            fits, c + 1, row, 1, 1, &(gchar *){ cells[c] + is_null }, status);
      else
        fits_write_col_dbl (fits, c + 1, row, 1, 1, &number, status);
    }
  }
}

/* Text that starts with a line ending stands for FITS. */
static XcorrSourceList *
read_list (const gchar *text, GError **error)
{
  if (*text == '\n') {
    g_auto (GStrv) tables = g_strsplit (text, "\n\n", -1);
    fitsfile *fits;
    gint status = 0;

    fits_create_file (&fits, "!in", &status);
    for (gint i = 0; tables[i] != NULL; i++)
      write_table (fits, tables[i], &status);
    fail_unless_equals_int (fits_close_file (fits, &status), 0);
  } else {
    test_write_file ("in", text, -1);
  }
  return xcorr_source_list_read ("in", error);
}

static XcorrSourceList *
read_good (const gchar *text)
{
  g_autoptr (GError) error = NULL;
  XcorrSourceList *list = read_list (text, &error);

  fail_unless (list != NULL, "%s", error != NULL ? error->message : "");
  return list;
}

#define LOBES_COLUMNS \
  " RA DEC MAJOR_DC MINOR_DC PA_DC INT_FLX200 INT_FLX050 NORM_COMP_PL " \
  "ALPHA_PL NORM_COMP_CPL ALPHA_CPL CURVE_CPL\n"
#define POINT " 15 -20 - - - 2 8 - - - - -\n"
#define SHAPELET " 30 10 0.02 0.01 40 - - - - 3 -1 0.5\n"
#define GAUSSIAN " 16 -21 0.02 0.01 40 9 9 5 -2 0 0 0"

/* The same sky. */
static const gchar *const forms[] = {
  "# A comment\r\n---\r\n"
  "SOURCE 1:\n"
  "- ra: 15\n  dec: -20\n  comp_type: point\n  note: ours\n"
  "  flux_type:\n    list:\n    - freq: 2e8\n      i: 2\n"
  "    - {freq: 50000000.0, i: 8, q: 0}\n"
  "- {ra: 16, dec: -21, comp_type: {gaussian: {maj: &a 72, min: 36, pa: 40}},\n"
  "  flux_type: {power_law: {si: -2, fd: {freq: 1e8, i: 20}}}}\n"
  "b:\n- ra: 30\n  dec: 10\n  comp_type:\n"
  "    shapelet: {maj: *a, min: 36, pa: 40, coeffs:\n"
  "      [{n1: 2, n2: 1, value: 0.25}, {n1: 0, n2: 3, value: -1}]}\n"
  "  flux_type:\n"
  "    curved_power_law: {si: -1, q: 0.5, fd: {freq: 2e8, i: 3}}",

  "{\n\t\"SOURCE 1\":[{\"ra\":15,\"dec\":-20,\"comp_type\":\"point\","
  "\"flux_type\":{\"list\":[{\"freq\":2e8,\"i\":2},{\"freq\":5e7,\"i\":8}]}},"
  "{\"ra\":16,\"dec\":-21,\"comp_type\":{\"gaussian\":{\"maj\":72,\"min\":36,"
  "\"pa\":40}},\"flux_type\":{\"power_law\":{\"si\":-2,\"fd\":{\"freq\":2e8,"
  "\"i\":5}}}}],\n\t\"b\":[{\"ra\":30,\"dec\":10,\"comp_type\":{\"shapelet\":{"
  "\"maj\":72,\"min\":36,\"pa\":40,\"coeffs\":[{\"n1\":0,\"n2\":3,\"value\":-1}"
  ",{\"n1\":2,\"n2\":1,\"value\":0.25}]}},\"flux_type\":{\"curved_power_law\":"
  "{\"si\":-1,\"q\":0.5,\"fd\":{\"freq\":2e8,\"i\":3}}}}]\n}\n",

  "\n$UNQ_SOURCE_ID $NAME $COMP_TYPE $MOD_TYPE" LOBES_COLUMNS
  "a a_C0 P nan" POINT "b b_C0 S cpl" SHAPELET "a a_C1 G pl" GAUSSIAN
  "\n\n\n$NAME N1 N2 COEFF\nb_C0 2 1 0.25\nc 0 0 1\nb_C0 0 3 -1",

  "\nunq_source_id $name" LOBES_COLUMNS "1 a_GID0" POINT "2 b_GID0" SHAPELET
  "1 a_GID1" GAUSSIAN
  "\n\nSHAPELET\n$NAME N1 N2 COEFF\nb_GID0 2 1 0.25\nb_GID0 0 3 -1",
};

static void
assert_shape (const XcComponent *c, XcShape shape, gdouble ra, gdouble dec)
{
  const gdouble unit = shape != XC_SHAPE_POINT ? TEST_DEGREE : 0;

  fail_unless_equals_int (c->shape, shape);
  test_assert_near (c->direction.ra, ra * TEST_DEGREE, 1e-15);
  test_assert_near (c->direction.dec, dec * TEST_DEGREE, 1e-15);
  test_assert_near (c->major, 0.02 * unit, 1e-15);
  test_assert_near (c->minor, 0.01 * unit, 1e-15);
  test_assert_near (c->angle, 40 * unit, 1e-15);
}

/* At 100 MHz. */
static void
assert_flux (const XcSky *sky, gsize component, gint stokes, gdouble jy)
{
  test_assert_near (
      xc_sky_flux (sky, &sky->components[component], stokes, 1e8), jy, 1e-12);
}

#define CURVED (3 * 2 * exp (0.5 * G_LN2 * G_LN2))

GST_START_TEST (every_form_gives_the_same_sky)
{
  g_autoptr (XcorrSourceList) list = read_good (forms[__i__]);
  const XcSky sky = xcorr_source_list_get_sky (list);
  const XcCoefficient terms[] = { { 0, 3, -1 }, { 2, 1, 0.25F } };

  fail_unless (sky.n_sources == 2 && sky.sources[0].n_components == 2);
  fail_unless_equals_string (
      list->names->pdata[0], __i__ < 2 ? "SOURCE 1" : "a");
  assert_shape (&sky.components[0], XC_SHAPE_POINT, 15, -20);
  assert_shape (&sky.components[1], XC_SHAPE_GAUSSIAN, 16, -21);
  assert_shape (&sky.components[2], XC_SHAPE_SHAPELET, 30, 10);
  assert_flux (&sky, 0, 0, 4);
  assert_flux (&sky, 1, 0, 20);
  assert_flux (&sky, 2, 0, CURVED);
  fail_unless_equals_int (sky.components[2].n_coefficients, 2);
  for (gint i = 0; i < 2; i++)
    fail_unless (sky.coefficients[i].n1 == terms[i].n1 &&
        sky.coefficients[i].n2 == terms[i].n2 &&
        sky.coefficients[i].value == terms[i].value);
}
GST_END_TEST

GST_START_TEST (each_row_of_a_survey_is_a_source)
{
  g_autoptr (XcorrSourceList) list =
      read_good ("\n$Name RAJ2000 DEJ2000 S_200 alpha beta a b pa\n"
                 "a 15 -20 2 -1 - - - -\na 16 -21 3 -1 0.5 72 36 40\n"
                 "faint 1 2 1 - 0 0 0 0");
  const XcSky sky = xcorr_source_list_get_sky (list);

  fail_unless_equals_int (sky.n_sources, 3);
  assert_shape (&sky.components[0], XC_SHAPE_POINT, 15, -20);
  assert_shape (&sky.components[1], XC_SHAPE_GAUSSIAN, 16, -21);
  assert_flux (&sky, 0, 0, 4);
  assert_flux (&sky, 1, 0, CURVED);
  assert_flux (&sky, 2, 0, pow (2, 0.8));
  test_assert_mentions (list->warning, "'faint'");
}
GST_END_TEST

GST_START_TEST (polarisation_has_spectra_of_its_own)
{
  g_autoptr (XcorrSourceList) list = read_good (
      "\n$UNQ_SOURCE_ID $NAME RA DEC INT_FLX050 INT_FLX200 $LIN_MOD_TYPE RM "
      "INTR_POL_ANGLE LIN_POL_FRAC LIN_NORM_COMP_PL LIN_ALPHA_PL $V_MOD_TYPE "
      "V_POL_FRAC V_NORM_COMP_CPL V_ALPHA_CPL V_CURVE_CPL\n"
      "s a 0 0 8 2 pf 2 0.3 0.5 - - cpl - 3 -1 0.5\n"
      "s b 0 0 8 2 pl 2 0.3 - 1.5 -2 pf -0.1 - - -\n"
      "s c 0 0 8 2 p_nan 2 0.3 - - - nan - - - -\n"
      "s d 0 0 8 2 nan 2 0.3 - - - - - - - -\n\n"
      "V_LIST_FLUXES\n$NAME V_INT_FLX075.5 V_INT_FLX100\nc 1 0.7\n\n"
      "P_LIST_FLUXES\n$NAME P_INT_FLX25 P_INT_FLX400\nc 9 1\n\n"
      "Q_LIST_FLUXES\n$NAME Q_INT_FLX50 Q_INT_FLX150\nd -1 2\n\n"
      "U_LIST_FLUXES\n$NAME U_INT_FLX50 U_INT_FLX200\nd -1 -4");
  const XcSky sky = xcorr_source_list_get_sky (list);
  const gdouble turn = 2 * (0.3 + 2 * pow (TEST_LIGHT_M_PER_S / 1e8, 2));
  const gdouble expected[4][4] = { { 4, 2 * cos (turn), 2 * sin (turn),
                                       CURVED },
    { 4, 6 * cos (turn), 6 * sin (turn), -0.4 },
    { 4, 3 * cos (turn), 3 * sin (turn), 0.7 }, { 4, 0.5, -2, 0 } };

  for (gint i = 0; i < 16; i++)
    assert_flux (&sky, (gsize) i / 4, i % 4, expected[i / 4][i % 4]);
}
GST_END_TEST

GST_START_TEST (yaml_carries_four_stokes_parameters)
{
  g_autoptr (XcorrSourceList) list = read_good (
      "a: [{ra: 0, dec: 0, comp_type: point, flux_type: {power_law:\n"
      "  {si: -1, fd: {v: 4, u: 3, q: 2, i: 1, freq: 2e8}}}}]");
  const XcSky sky = xcorr_source_list_get_sky (list);

  for (gint i = 0; i < 4; i++)
    assert_flux (&sky, 0, i, 2 * (i + 1));
}
GST_END_TEST

#define AT "a:\n- ra: 1\n  dec: 2\n"
#define FLUX(text) AT "  comp_type: point\n  flux_type:\n    " text
#define SHAPE(text) \
  AT "  flux_type: {list: [{freq: 1, i: 1}]}\n  comp_type: " text
#define ROW(columns, cells) \
  "\n$UNQ_SOURCE_ID $NAME RA DEC " columns "\na c 1 2 " cells
#define RTS "SOURCE a:b 1 2\nFREQ 1 1 0 0 0\nSHAPELET2 0 1 1\n"

static const struct {
  const gchar *list, *cause;
} mistakes[] = {
  { RTS "ENDSOURCE", "line 4: a shapelet of 'a:b' ends without" },
  { RTS "COEFF 101 0 1", "line 4: the shapelet's orders are 101 and 0" },
  { RTS "COEFF 0 0 1e30", "line 4: the coefficient is 1e+30" },
  { "{}", "in, line 1: the file must be a map" },
  { "- a", "in, line 1: the file must be a map" },
  { "a: []", "'a' must be a list of at least one component" },
  { "[a]: []", "put it in quotes" },
  { "a: *b", "*b needs an anchor" },
  { "a: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nested more than" },
  { "{\"a\":\n[{", "line 2: this is not YAML or JSON" },
  { AT "  b: \1\n  c: 1", "line 4: this is not YAML or JSON" },
  { AT, "line 2: a component lacks 'comp_type'" },
  { AT "  ra: 3", "line 4: a component has a second 'ra'" },
  { "a:\n- ra: .nan", "line 2: ra is '.nan'" },
  { SHAPE ("disc"), "line 5: comp_type is 'disc'" },
  { SHAPE ("{}"), "line 5: comp_type has 0 keys" },
  { SHAPE ("point\n---\nb:"), "line 6: a second document" },
  { SHAPE ("{gaussian: {maj: -1, min: 1, pa: 0}}"), "line 5: the axes are -1" },
  { SHAPE ("{shapelet: {maj: 1, min: 1, pa: 0, coeffs:\n   [{n1: 0.5, n2: 0, "
           "value: 1}]}}"),
      "line 6: the shapelet's orders are 0.5" },
  { FLUX ("list: [{freq: 1, i: 1, w: 1}]"), "line 6: a flux cannot have 'w'" },
  { FLUX ("list: [{freq: 0, i: 1}]"), "line 6: the frequency is 0" },
  { FLUX ("power_law: {si: 999, fd: 1}"), "line 6: the spectral index is 999" },
  { "\nRA DEC\n1 2", "in is no source list" },
  { ROW ("NORM_COMP_PL/MJy ALPHA_PL", "1 1"), "NORM_COMP_PL is in 'MJy'" },
  { ROW ("INT_FLX200/deg", "1"), "which cannot be converted to Jy" },
  { "\n$UNQ_SOURCE_ID", "needs a table with a row" },
  { "\n$UNQ_SOURCE_ID RA\n- 1", "row 1, column UNQ_SOURCE_ID" },
  { "\n$UNQ_SOURCE_ID $RA DEC\na 12:00 1", "column RA must hold one number" },
  { ROW ("INT_FLX9", "1\nb d 1 95 1"), "in, table 1, row 2, column RA or DEC" },
  { ROW ("INT_FLX9", "-"), "row 1, column INT_FLX: the row's spectrum" },
  { ROW ("$COMP_TYPE", "D"), "column COMP_TYPE: the cell is 'D'" },
  { ROW ("$MOD_TYPE", "pf"), "column MOD_TYPE: the cell is 'pf'" },
  { ROW ("NORM_COMP_PL", "1"), "column ALPHA_PL: the row needs this column" },
  { ROW ("NORM_COMP_PL ALPHA_PL", "1 -"), "ALPHA_PL: the cell needs a finite" },
  { ROW ("$COMP_TYPE MAJOR_DC MINOR_DC PA_DC", "S 1 1 0"), "a table SHAPELET" },
  { ROW ("MAJOR_DC MINOR_DC PA_DC",
        "1 1 0\n\nSHAPELET\n$NAME N1 N2 COEFF\nc 0 0 1\nc -1 0 1"),
      "table SHAPELET, row 2, column N1" },
  { ROW ("INT_FLX9 $V_MOD_TYPE", "1 nan"), "a table V_LIST_FLUXES" },
  { ROW ("INT_FLX9 $V_MOD_TYPE", "1 nan\n\nV_LIST_FLUXES\n$NAME\nc\nc"),
      "row 2, column NAME: an earlier row" },
  { ROW ("INT_FLX9 $LIN_MOD_TYPE LIN_POL_FRAC", "1 pf 1"), "column RM" },
};

GST_START_TEST (a_broken_list_names_the_place)
{
  g_autoptr (GError) error = NULL;

  fail_unless (read_list (mistakes[__i__].list, &error) == NULL);
  test_assert_mentions (error->message, mistakes[__i__].cause);
}
GST_END_TEST

GST_START_TEST (a_cut_fits_file_is_refused)
{
  xcorr_source_list_free (read_good (forms[2]));

  g_autoptr (GBytes) whole = test_read_file ("in");
  for (off_t size = (off_t) g_bytes_get_size (whole) - 720; size > 0;
       size -= 720) {
    g_autoptr (GError) error = NULL;

    fail_unless (truncate ("in", size) == 0);
    fail_unless (xcorr_source_list_read ("./in", &error) == NULL);
    test_assert_mentions (error->message, "./in");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, every_form_gives_the_same_sky, forms);
  tcase_add_test (cases, each_row_of_a_survey_is_a_source);
  tcase_add_test (cases, polarisation_has_spectra_of_its_own);
  tcase_add_test (cases, yaml_carries_four_stokes_parameters);
  TEST_ADD_FOR_EACH (cases, a_broken_list_names_the_place, mistakes);
  tcase_add_test (cases, a_cut_fits_file_is_refused);
}

TEST_MAIN (add_cases)
