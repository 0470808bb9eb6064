#include "tests/support/catalog-files.h"

#include <fitsio.h>
#include <hdf5.h>

#include "tests/support/suite.h"

static const gchar *const names[] = { "x", "y", "z" };

gdouble
test_catalog_value (gsize row, guint column)
{
  return (gdouble) ((row * 7919 + column * 104729) % 1000003) / 4 - 1000;
}

void
test_assert_catalog_column (const TestRun *run, const gchar *role, guint column,
    gsize first, gsize n_rows)
{
  g_autoptr (GBytes) actual = test_run_plane (run, role);
  gdouble *values = g_new (gdouble, n_rows);

  for (gsize row = 0; row < n_rows; row++)
    values[row] = test_catalog_value (first + row, column);

  g_autoptr (GBytes) expected = g_bytes_new_take (values, n_rows * 8);
  test_assert_same_bytes (actual, expected);
}

static gboolean
has (TestCatalog catalog, guint flag)
{
  return (catalog.variant & flag) != 0;
}

static gsize
float_bytes (TestCatalog catalog)
{
  return has (catalog, TEST_CATALOG_DOUBLE) ? 8 : 4;
}

static void
put (GString *file, TestCatalog catalog, gconstpointer number, gsize size)
{
  for (gsize i = 0; i < size; i++)
    g_string_append_c (file,
        ((const gchar *)
                number)[has (catalog, TEST_CATALOG_BIG_ENDIAN) ? size - 1 - i
                                                               : i]);
}

static void
put_count (GString *file, TestCatalog catalog, gsize count)
{
  put (file, catalog, &(guint32){ (guint32) count }, 4);
}

static void
put_zeros (GString *file, gsize count)
{
  for (gsize i = 0; i < count; i++)
    g_string_append_c (file, '\0');
}

static void
put_rows (GString *file, TestCatalog catalog, guint column, guint width)
{
  for (gsize i = 0; i < catalog.n_rows * width; i++) {
    const gdouble value =
        test_catalog_value (catalog.first + i / width, column + i % width);

    if (has (catalog, TEST_CATALOG_DOUBLE))
      put (file, catalog, &value, 8);
    else
      put (file, catalog, &(gfloat){ (gfloat) value }, 4);
  }
}

static void
save (GString *file, TestCatalog catalog)
{
  test_write_file (catalog.path, file->str, (gssize) file->len);
}

void
test_write_text_catalog (TestCatalog catalog)
{
  g_autoptr (GString) file = g_string_new ("# x y z\n");

  for (gsize i = 0; i < catalog.n_rows * 3; i++)
    g_string_append_printf (file, "%.0fe-2%c",
        100 * test_catalog_value (catalog.first + i / 3, i % 3),
        i % 3 == 2 ? '\n' : ' ');
  save (file, catalog);
}

static GString *
start_npy (TestCatalog catalog, const gchar *entries)
{
  GString *file = g_string_new_len ("\x93NUMPY\1\0\xf6\0", 10);
  const gchar type[] = { has (catalog, TEST_CATALOG_BIG_ENDIAN) ? '>' : '<',
    'f', (gchar) ('0' + float_bytes (catalog)), '\0' };
  g_autoptr (GString) text = g_string_new (entries);
  g_autofree gchar *count = g_strdup_printf ("%zu", catalog.n_rows);

  g_string_replace (text, "TYPE", type, 0);
  g_string_replace (text, "ROWS", count, 0);
  g_string_append_printf (file, "%-245s\n", text->str);
  return file;
}

void
test_write_npy_catalog (TestCatalog catalog)
{
  const guint width = has (catalog, TEST_CATALOG_OTHER_FORM) ? 1 : 3;
  g_autoptr (GString) file = start_npy (catalog,
      width == 1
          ? "{'descr': 'TYPE', 'fortran_order': True, 'shape': (ROWS, 3)}"
          : "{'descr': 'TYPE', 'fortran_order': False, 'shape': (ROWS, 3)}");

  for (guint column = 0; column < 3; column += width)
    put_rows (file, catalog, column, width);
  save (file, catalog);
}

void
test_write_structured_catalog (TestCatalog catalog)
{
  g_autoptr (GString) file = start_npy (catalog,
      "{'descr': [('name', '<U2'), ('', '|V3'), ('pos', 'TYPE', (3,))], "
      "'fortran_order': False, 'shape': (ROWS,)}");
  TestCatalog row = catalog;

  for (row.n_rows = 1; row.first < catalog.first + catalog.n_rows;
       row.first++) {
    put_zeros (file, 11);
    put_rows (file, row, 0, 3);
  }
  save (file, catalog);
}

/* Empties @contents. */
static void
put_record (GString *file, TestCatalog catalog, GString *contents)
{
  put_count (file, catalog, contents->len);
  g_string_append_len (file, contents->str, (gssize) contents->len);
  put_count (file, catalog, contents->len);
  g_string_truncate (contents, 0);
}

void
test_write_fast_food (TestCatalog catalog)
{
  g_autoptr (GString) file = g_string_new (NULL);
  g_autoptr (GString) record = g_string_new (NULL);

  for (guint i = 0; i < 5; i++)
    put_count (record, catalog, i == 1 ? catalog.n_rows : 7);
  put_record (file, catalog, record);
  for (guint i = 0; i < 2; i++) {
    put_zeros (record, i == 0 ? 36 : 4);
    put_record (file, catalog, record);
  }
  for (guint column = 0; column < 3; column++) {
    put_rows (record, catalog, column, 1);
    put_record (file, catalog, record);
  }
  save (file, catalog);
}

static void
put_block (
    GString *file, TestCatalog catalog, const gchar *label, GString *contents)
{
  g_autoptr (GString) record = g_string_new (label);

  put_count (record, catalog, contents->len + 8);
  if (has (catalog, TEST_CATALOG_OTHER_FORM))
    put_record (file, catalog, record);
  put_record (file, catalog, contents);
}

void
test_write_gadget (TestCatalog catalog)
{
  const gsize quarter = catalog.n_rows / 4;
  const gsize counts[] = { 0, quarter, 0, 0, catalog.n_rows - quarter, 0 };
  g_autoptr (GString) file = g_string_new (NULL);
  g_autoptr (GString) block = g_string_new (NULL);

  for (guint i = 0; i < 6; i++)
    put_count (block, catalog, counts[i]);
  /* Masses, two times, two flags, totals and another flag. */
  put_zeros (block, 6 * 8 + 2 * 8 + 2 * 4 + 6 * 4 + 4);
  put_count (block, catalog, 2);
  put (block, catalog, &(gdouble){ 250 }, 8);
  put_zeros (block, 256 - block->len);
  put_block (file, catalog, "HEAD", block);
  for (guint i = 0; i < 2 && catalog.n_rows > 0; i++) {
    put_rows (block, catalog, 3 * i, 3);
    put_block (file, catalog, i == 0 ? "POS " : "VEL ", block);
  }
  save (file, catalog);
}

static gdouble *
make_column (TestCatalog catalog, guint column)
{
  gdouble *values = g_new (gdouble, catalog.n_rows);

  for (gsize row = 0; row < catalog.n_rows; row++)
    values[row] = test_catalog_value (catalog.first + row, column);
  return values;
}

/* Y is scaled integers, and is null in the row 200000. */
void
test_write_fits_catalog (TestCatalog catalog)
{
  const gboolean is_ascii = has (catalog, TEST_CATALOG_OTHER_FORM);
  const gchar *types[] = { "NAME", "X", "Y", "Z" };
  const gchar *binary_forms[] = { "5A",
    has (catalog, TEST_CATALOG_DOUBLE) ? "D" : "E", "J", "D" };
  const gchar *ascii_forms[] = { "A5", "F12.2", "I9", "D20.12" };
  fitsfile *fits;
  gint status = 0;

  fits_create_diskfile (&fits, catalog.path, &status);
  fits_create_tbl (fits, is_ascii ? ASCII_TBL : BINARY_TBL,
      (LONGLONG) catalog.n_rows, 4, (gchar **) types,
      (gchar **) (is_ascii ? ascii_forms : binary_forms), NULL, "GALAXIES",
      &status);
  fits_write_key_dbl (fits, "TSCAL3", 0.25, 5, NULL, &status);
  fits_write_key_dbl (fits, "TZERO3", -1000, 5, NULL, &status);
  if (is_ascii)
    fits_write_key_str (fits, "TNULL3", "899980", NULL, &status);
  else
    fits_write_key_lng (fits, "TNULL3", 899980, NULL, &status);
  fits_set_hdustruc (fits, &status);
  for (gint column = 0; column < 3; column++) {
    g_autofree gdouble *values = make_column (catalog, (guint) column);

    fits_write_col (fits, TDOUBLE, column + 2, 1, 1, (LONGLONG) catalog.n_rows,
        values, &status);
  }
  fits_close_file (fits, &status);
  assert_equals_int (status, 0);
}

static void
write_dataset (hid_t group, const gchar *name, hid_t type, hsize_t n_rows,
    const GString *bytes)
{
  const hid_t space = H5Screate_simple (1, &n_rows, NULL);
  const hid_t dataset = H5Dcreate2 (
      group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);

  fail_if (
      H5Dwrite (dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes->str) < 0);
  H5Dclose (dataset);
  H5Sclose (space);
}

void
test_write_hdf5_catalog (TestCatalog catalog)
{
  const hid_t floats[] = { H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_IEEE_F32BE,
    H5T_IEEE_F64BE };
  const hid_t type = floats[catalog.variant % 4];
  const hid_t file =
      H5Fcreate (catalog.path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t group =
      H5Gcreate2 (file, "galaxies", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  const hid_t compound = H5Tcreate (H5T_COMPOUND, 3 * float_bytes (catalog));
  g_autoptr (GString) bytes = g_string_new (NULL);

  for (guint column = 0; column < 3; column++) {
    H5Tinsert (compound, names[column], column * float_bytes (catalog), type);
    put_rows (bytes, catalog, column, 1);
    if (!has (catalog, TEST_CATALOG_OTHER_FORM))
      write_dataset (group, names[column], type, catalog.n_rows, bytes);
    g_string_truncate (bytes, 0);
  }
  put_rows (bytes, catalog, 0, 3);
  if (has (catalog, TEST_CATALOG_OTHER_FORM))
    write_dataset (group, "rows", compound, catalog.n_rows, bytes);
  H5Tclose (compound);
  H5Gclose (group);
  H5Fclose (file);
}
