#include "tests/support/vis-files.h"

#include <fitsio.h>
#include <gst/check/gstcheck.h>

#include "tests/support/naive-sky.h"

#define ROW_VALUES ((gsize) TEST_VIS_CHANNELS * TEST_VIS_PRODUCTS)
#define PER_IF (TEST_VIS_CHANNELS / 2)
#define EARTH_RADIUS_M 6378137.0
#define STEP_DAYS (TEST_VIS_STEP_S / 86400)

const gint test_vis_numbers[] = { 1, 2, 256, 7 };
const gdouble test_vis_frequencies[] = { 1e8, 1.01e8, 1.02e8, 2e8, 2.01e8,
  2.02e8 };

/* The site is on the equator, at 90 degrees east. */
static const gdouble positions[] = { 10, 0, 0, -10, 0, 0, 0, 5, 20, 0, -5,
  -20 };

gint
test_vis_value (TestVisRow row, gsize channel, gsize product)
{
  return 10000 * row.time + 1000 * row.antennas[0] + 100 * row.antennas[1] +
      10 * (gint) channel + (gint) product + 1;
}

static void
put (hid_t file, const gchar *name, const gchar *shape, hid_t stored,
    hid_t given, gconstpointer values)
{
  g_auto (GStrv) words = g_strsplit (shape, "x", -1);
  const hid_t links = H5Pcreate (H5P_LINK_CREATE);
  hsize_t sizes[8];
  gint rank = 0;

  for (; words[rank] != NULL; rank++)
    sizes[rank] = g_ascii_strtoull (words[rank], NULL, 10);
  H5Pset_create_intermediate_group (links, 1);
  H5E_BEGIN_TRY
  H5Ldelete (file, name, H5P_DEFAULT);
  H5E_END_TRY;
  if (values != NULL) {
    const hid_t space = H5Screate_simple (rank, sizes, NULL);
    const hid_t dataset =
        H5Dcreate2 (file, name, stored, space, links, H5P_DEFAULT, H5P_DEFAULT);

    fail_if (H5Dwrite (dataset, given, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    H5Dclose (dataset);
    H5Sclose (space);
  }
  H5Pclose (links);
}

static void
put_numbers (
    hid_t file, const gchar *name, const gchar *shape, const gdouble *values)
{
  put (file, name, shape, H5T_IEEE_F64BE, H5T_NATIVE_DOUBLE, values);
}

static void
put_number (hid_t file, const gchar *name, gdouble value)
{
  put_numbers (file, name, "", &value);
}

/* A @size of H5T_VARIABLE takes pointers. */
static void
put_texts (hid_t file, const gchar *name, const gchar *shape, gsize size,
    gconstpointer texts)
{
  const hid_t type = H5Tcopy (H5T_C_S1);

  H5Tset_size (type, size);
  put (file, name, shape, type, type, texts);
  H5Tclose (type);
}

static void
put_text (hid_t file, const gchar *name, const gchar *text)
{
  put_texts (file, name, "", H5T_VARIABLE, (gconstpointer) &text);
}

static hid_t
complex_of (hid_t part)
{
  const hid_t type = H5Tcreate (H5T_COMPOUND, 2 * H5Tget_size (part));

  H5Tinsert (type, "r", 0, part);
  H5Tinsert (type, "i", H5Tget_size (part), part);
  return type;
}

static void
put_values (hid_t file, const TestVisRows *rows, gboolean is_old, hid_t part)
{
  const gsize count = rows->n_rows * ROW_VALUES;
  g_autofree gchar *shape =
      g_strdup_printf ("%zux%s6x2", rows->n_rows, is_old ? "1x" : "");
  g_autofree gdouble *data = g_new (gdouble, 2 * count);
  g_autofree gdouble *weights = g_new (gdouble, count);
  g_autofree guint8 *flags = g_new (guint8, count);
  const hid_t stored = complex_of (part),
              given = complex_of (H5T_NATIVE_DOUBLE);

  for (gsize i = 0; i < count; i++) {
    const gint value =
        test_vis_value (rows->rows[i / ROW_VALUES], i % ROW_VALUES / 2, i % 2);

    data[2 * i] = value;
    data[2 * i + 1] = -value;
    weights[i] = value + 1;
    flags[i] = value % 7 == 0;
  }
  put (file, "Data/visdata", shape, stored, given, data);
  put_numbers (file, "Data/nsamples", shape, weights);
  put (file, "Data/flags", shape, H5T_NATIVE_INT8, H5T_NATIVE_INT8, flags);
  H5Tclose (stored);
  H5Tclose (given);
}

static void
put_columns (hid_t file, const TestVisRows *rows)
{
  g_autofree gchar *shape = g_strdup_printf ("%zu", rows->n_rows);
  g_autofree gchar *uvw_shape = g_strdup_printf ("%zux3", rows->n_rows);
  gdouble columns[5][3 * G_N_ELEMENTS (rows->rows)];

  for (gsize i = 0; i < rows->n_rows; i++) {
    const TestVisRow row = rows->rows[i];

    columns[0][i] = test_vis_numbers[row.antennas[0]];
    columns[1][i] = test_vis_numbers[row.antennas[1]];
    columns[2][i] = TEST_VIS_JULIAN_DATE + row.time * STEP_DAYS;
    columns[3][i] = row.time + 1;
    for (gint axis = 0; axis < 3; axis++)
      columns[4][3 * i + axis] = (axis + 1) * test_vis_value (row, 0, 0);
  }
  put_numbers (file, "Header/ant_1_array", shape, columns[0]);
  put_numbers (file, "Header/ant_2_array", shape, columns[1]);
  put_numbers (file, "Header/time_array", shape, columns[2]);
  put_numbers (file, "Header/integration_time", shape, columns[3]);
  put_numbers (file, "Header/uvw_array", uvw_shape, columns[4]);
}

void
test_write_uvh5 (const gchar *path, const TestVisRows *rows, gboolean is_old,
    hid_t part_type)
{
  const hid_t file = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);

  put_values (file, rows, is_old, part_type);
  put_columns (file, rows);
  put_number (file, "Header/latitude", 0);
  put_number (file, "Header/longitude", 90);
  put_number (file, "Header/altitude", 0);
  put_text (file, "Header/vis_units", "Jy");
  put_texts (file, "Header/antenna_names", "4", 2, "A\0B\0C\0D");
  put (file, "Header/antenna_numbers", "4", H5T_STD_I16BE, H5T_NATIVE_INT,
      test_vis_numbers);
  put_numbers (file, "Header/antenna_positions", "4x3", positions);
  put_numbers (file, "Header/polarization_array", "2", (gdouble[]){ -5, -6 });
  put_numbers (
      file, "Header/freq_array", is_old ? "1x6" : "6", test_vis_frequencies);
  put_numbers (file, "Header/channel_width", is_old ? "" : "6",
      (gdouble[]){ 1e6, 1e6, 1e6, 1e6, 1e6, 1e6 });
  if (is_old) {
    put_text (file, "Header/phase_type", "phased");
    put_number (file, "Header/phase_center_ra", 0.5);
    put_number (file, "Header/phase_center_dec", -0.25);
  } else {
    put_text (file, "Header/phase_center_catalog/0/cat_type", "sidereal");
    put_number (file, "Header/phase_center_catalog/0/cat_lon", 0.5);
    put_number (file, "Header/phase_center_catalog/0/cat_lat", -0.25);
  }
  H5Fclose (file);
}

void
test_uvh5_set (const gchar *path, const gchar *name, const gchar *shape,
    const gdouble *values)
{
  const hid_t file = H5Fopen (path, H5F_ACC_RDWR, H5P_DEFAULT);

  put_numbers (file, name, shape, values);
  H5Fclose (file);
}

void
test_uvh5_set_text (const gchar *path, const gchar *name, const gchar *text)
{
  const hid_t file = H5Fopen (path, H5F_ACC_RDWR, H5P_DEFAULT);

  put_text (file, name, text);
  H5Fclose (file);
}

/* @cards are separated by semicolons. */
static void
set_cards (fitsfile *fits, const gchar *cards, gint *status)
{
  g_auto (GStrv) lines = g_strsplit (cards, ";", -1);

  for (gsize i = 0; lines[i] != NULL; i++) {
    gchar card[FLEN_CARD], key[FLEN_KEYWORD];

    fits_parse_template (lines[i], card, &(gint){ 0 }, status);
    fits_get_keyname (card, key, &(gint){ 0 }, status);
    fits_update_card (fits, key, card, status);
  }
}

static void
write_group (fitsfile *fits, long group, TestVisRow row, gboolean like_aips,
    gint *status)
{
  const gint first = test_vis_numbers[row.antennas[0]];
  const gint second = test_vis_numbers[row.antennas[1]];
  const gint code = MAX (first, second) > 255 ? 2048 * first + second + 65536
                                              : 256 * first + second;
  const gdouble u =
      -test_vis_value (row, 0, 0) / (like_aips ? 1 : TEST_LIGHT_M_PER_S);
  gdouble parameters[] = { u, 2 * u, 3 * u, row.time * STEP_DAYS, row.time + 1,
    like_aips ? 0.25 : first, like_aips ? code : second };
  gfloat values[ROW_VALUES][3];

  for (gsize channel = 0; channel < TEST_VIS_CHANNELS; channel++)
    for (gsize product = 0; product < 2; product++) {
      const gint value = test_vis_value (row, channel, product);
      gfloat *to = values[like_aips
              ? (channel / PER_IF * 2 + product) * PER_IF + channel % PER_IF
              : channel * 2 + product];

      to[0] = (gfloat) value;
      to[1] = (gfloat) -value;
      to[2] = (gfloat) (value % 7 == 0 ? -value - 1 : value + 1);
    }
  fits_write_grppar_dbl (fits, group, 1, 7, parameters, status);
  fits_write_img_flt (fits, group, 1, 3 * ROW_VALUES, values[0], status);
}

static void
write_tables (fitsfile *fits, gboolean like_aips, gint *status)
{
  gdouble stored[TEST_VIS_ANTENNAS][3];

  fits_create_tbl (fits, BINARY_TBL, 0, 2, (gchar *[]){ "IF FREQ", "CH WIDTH" },
      (gchar *[]){ "2D", "2E" }, NULL, "AIPS FQ", status);
  fits_write_col_dbl (fits, 1, 1, 1, 2, (gdouble[]){ 0, 1e8 }, status);
  fits_write_col_dbl (fits, 2, 1, 1, 2, (gdouble[]){ 1e6, 1e6 }, status);

  for (gsize i = 0; i < TEST_VIS_ANTENNAS; i++) {
    const gdouble *p = &positions[3 * i];

    stored[i][0] = like_aips ? p[0] : p[1];
    stored[i][1] = like_aips ? p[1] + EARTH_RADIUS_M : -p[0];
    stored[i][2] = p[2];
  }
  fits_create_tbl (fits, BINARY_TBL, 0, 3,
      (gchar *[]){ "ANNAME", "STABXYZ", "NOSTA" },
      (gchar *[]){ "8A", "3D", "J" }, NULL, "AIPS AN", status);
  set_cards (fits, like_aips ? "ARRAYY = 0" : "ARRAYY = 6378137", status);
  fits_write_col_str (
      fits, 1, 1, 1, 4, (gchar *[]){ "A", "B", "C", "D" }, status);
  fits_write_col_dbl (fits, 2, 1, 1, 12, stored[0], status);
  fits_write_col_int (fits, 3, 1, 1, 4, (gint *) test_vis_numbers, status);
}

void
test_write_uvfits (
    const gchar *path, const TestVisRows *rows, gboolean like_aips)
{
  long sizes[] = { 0, 3, like_aips ? PER_IF : 2, like_aips ? 2 : PER_IF, 2, 1,
    1 };
  fitsfile *fits = NULL;
  gint status = 0;

  fits_create_diskfile (&fits, path, &status);
  fits_write_grphdr (
      fits, TRUE, FLOAT_IMG, 7, sizes, 7, (long) rows->n_rows, TRUE, &status);
  set_cards (fits,
      "BUNIT = 'JY';PTYPE1 = UU---SIN;PTYPE2 = VV--;PTYPE3 = WW;PTYPE4 = DATE;"
      "PTYPE5 = INTTIM;CTYPE2 = COMPLEX;CTYPE5 = IF;CTYPE6 = RA;CTYPE7 = DEC;"
      "CRVAL6 = 28.64788975654116;CRVAL7 = -14.32394487827058",
      &status);
  set_cards (fits,
      like_aips ? "PSCAL1 = 3.33564095198E-9;PSCAL2 = 3.33564095198E-9;"
                  "PSCAL3 = 3.33564095198E-9;PTYPE6 = DATE;PZERO6 = 2460000.25;"
                  "PTYPE7 = BASELINE;CTYPE3 = FREQ;CRVAL3 = 1.01E8;CRPIX3 = 2;"
                  "CTYPE4 = STOKES;CRVAL4 = -1;CDELT4 = -1"
                : "PZERO4 = 2460000.5;PTYPE6 = ANTENNA1;PTYPE7 = ANTENNA2;"
                  "CTYPE3 = STOKES;CRVAL3 = -1;CDELT3 = -1;CTYPE4 = "
                  "FREQ;CRVAL4 = 1E8",
      &status);
  for (gsize i = 0; i < rows->n_rows; i++)
    write_group (fits, (long) i + 1, rows->rows[i], like_aips, &status);
  write_tables (fits, like_aips, &status);
  fits_close_file (fits, &status);
  fail_unless_equals_int (status, 0);
}

void
test_fits_set (const gchar *path, gint hdu, const gchar *card)
{
  fitsfile *fits = NULL;
  gint status = 0;

  fits_open_diskfile (&fits, path, READWRITE, &status);
  fits_movabs_hdu (fits, hdu, NULL, &status);
  set_cards (fits, card, &status);
  fits_close_file (fits, &status);
  fail_unless_equals_int (status, 0);
}
