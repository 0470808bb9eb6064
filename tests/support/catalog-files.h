/* Writes one catalogue in each type of file that catalogsrc reads. */
#pragma once

#include "tests/support/launch.h"

/* Any float holds it exactly, and each column has its own numbers. */
gdouble test_catalog_value (gsize row, guint column);
/* Fails unless the plane @role has that column's rows from @first on. */
void test_assert_catalog_column (const TestRun *run, const gchar *role,
    guint column, gsize first, gsize n_rows);

/* The rows from @first on of three columns, which are called x, y and z where
 * the file has names. @variant picks the byte order, the precision and so on.
 */
typedef struct {
  const gchar *path;
  gsize first;
  gsize n_rows;
  guint variant;
} TestCatalog;

#define TEST_CATALOG_DOUBLE 1
#define TEST_CATALOG_BIG_ENDIAN 2
/* Fortran order, Gadget's format 2, a FITS ASCII table or an HDF5 compound. */
#define TEST_CATALOG_OTHER_FORM 4
#define TEST_CATALOG_N_VARIANTS 8

void test_write_text_catalog (TestCatalog catalog);
void test_write_npy_catalog (TestCatalog catalog);
void test_write_structured_catalog (TestCatalog catalog);
void test_write_fast_food (TestCatalog catalog);
/* One of 2 parts, with a box of 250. A quarter of the rows have the type 1, and
 * the rest 4. The velocities are the columns 3 to 5. */
void test_write_gadget (TestCatalog catalog);
void test_write_fits_catalog (TestCatalog catalog);
void test_write_hdf5_catalog (TestCatalog catalog);
