/* catalogsrc on each type of file, and on several files. */
#include <fitsio.h>
#include <glib/gstdio.h>
#include <zlib.h>

#include "elements/formats/hdf5/hdf5-attributes.h"
#include "tests/support/catalog-files.h"
#include "tests/support/suite.h"

/* Enough for batches on several threads. */
#define MANY_ROWS 70001

static const struct {
  void (*write) (TestCatalog catalog);
  const gchar *settings;
} types[] = { { test_write_npy_catalog, "" },
  { test_write_structured_catalog, "" },
  { test_write_fast_food, "columns=x,y,z" }, { test_write_gadget, "" },
  { test_write_fits_catalog, "hdu=galaxies" }, { test_write_hdf5_catalog, "" },
  { test_write_text_catalog, "" } };

static TestRun *
assert_reads (
    const gchar *location, const gchar *settings, gsize first, gsize n_rows)
{
  TestRun *run = test_launch (
      "catalogsrc location=\"%s\" %s ! fakesink name=out", location, settings);

  assert_equals_int (run->stream->info.n_planes, 3);
  test_assert_catalog_column (run, "x", 0, first, n_rows);
  test_assert_catalog_column (run, "y", 1, first, n_rows);
  test_assert_catalog_column (run, "z", 2, first, n_rows);
  return run;
}

GST_START_TEST (each_form_of_each_type_is_read)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);

  for (guint variant = 0; variant < TEST_CATALOG_N_VARIANTS; variant++) {
    const gsize n_rows =
        variant == 1 ? MANY_ROWS : (gsize) g_rand_int_range (random, 1, 1500);

    g_unlink ("in");
    types[__i__].write ((TestCatalog){ "in", 0, n_rows, variant });
    g_autoptr (TestRun) run =
        assert_reads ("in", types[__i__].settings, 0, n_rows);
    assert_equals_int (run->buffers->len, 1);
  }
}
GST_END_TEST

GST_START_TEST (gzip_and_the_name_make_no_difference)
{
  const gchar *name = "é [1],*.H5";
  types[__i__].write ((TestCatalog){ "in", 0, 50, 0 });
  g_autoptr (GBytes) bytes = test_read_file ("in");
  gzFile packed = gzopen (name, "wb");

  gzwrite (
      packed, g_bytes_get_data (bytes, NULL), (guint) g_bytes_get_size (bytes));
  gzclose (packed);
  test_run_free (assert_reads (name, types[__i__].settings, 0, 50));

  g_autoptr (GBytes) whole = test_read_file (name);
  test_write_file ("cut.gz", g_bytes_get_data (whole, NULL),
      (gssize) g_bytes_get_size (whole) - 3);
  test_launch_fails ("damaged or cut short",
      "catalogsrc location=cut.gz %s ! fakesink", types[__i__].settings);
}
GST_END_TEST

GST_START_TEST (a_cut_binary_file_is_an_error)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  types[__i__].write ((TestCatalog){ "whole", 0, 2000, 0 });
  g_autoptr (GBytes) whole = test_read_file ("whole");
  const gchar *bytes = g_bytes_get_data (whole, NULL);

  for (guint i = 0; i < 4; i++) {
    test_write_file (
        "cut", bytes, g_rand_int_range (random, 9, i == 0 ? 60 : 20000));
    test_launch_fails (
        "cut", "catalogsrc location=cut %s ! fakesink", types[__i__].settings);
  }
}
GST_END_TEST

GST_START_TEST (max_rows_and_slabs_cross_files)
{
  for (guint i = 0; i < 3; i++) {
    g_autofree gchar *path = g_strdup_printf ("part%u", 9 + i);

    types[__i__].write ((TestCatalog){ path, i * 100, 100, i });
  }
  for (guint i = 0; i < 2; i++) {
    g_autofree gchar *settings = g_strdup_printf ("%s max-rows=230 %s",
        types[__i__].settings, i == 0 ? "slab-size=70" : "where=x<1e9");
    g_autoptr (TestRun) run = assert_reads ("part*", settings, 0, 230);

    assert_equals_int (run->buffers->len, i == 0 ? 4 : 1);
  }
}
GST_END_TEST

GST_START_TEST (a_list_may_mix_types_and_patterns)
{
  fail_unless (g_mkdir ("a [1], b", 0700) == 0);
  test_write_fits_catalog ((TestCatalog){ "z.fits", 0, 10, 0 });
  test_write_text_catalog ((TestCatalog){ "a [1], b/2.txt", 10, 5, 0 });
  test_write_npy_catalog ((TestCatalog){ "a [1], b/10.txt", 15, 5, 0 });
  test_write_npy_catalog ((TestCatalog){ "none.npy", 20, 0, 0 });
  test_run_free (assert_reads ("z.fits,a [1], b/*.txt, none.npy", "", 0, 20));

  test_write_file ("w.txt", "1 2 3 4\n", -1);
  test_launch_fails ("w.txt has x=col1,y=col2,z=col3,w=col4, but z.fits has",
      "catalogsrc location=z.fits,w.txt ! fakesink");
  test_launch_fails ("twice", "catalogsrc location=z.fits,*.fits ! fakesink");
  test_launch_fails ("\"y.*\"", "catalogsrc location=z.fits,y.* ! fakesink");
  test_launch_fails (
      "none.npy has no rows", "catalogsrc location=none.npy ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_snapshot_is_read_whole_with_its_box)
{
  test_write_gadget ((TestCatalog){ "snap.0", 0, 40, TEST_CATALOG_OTHER_FORM });
  test_launch_fails ("snap.1", "catalogsrc location=snap ! fakesink");
  test_write_gadget ((TestCatalog){ "snap.1", 40, 8, 0 });
  test_run_free (assert_reads ("snap.0", "", 0, 48));
  test_run_free (assert_reads ("snap", "where=type==4 max-rows=40", 10, 30));

  g_autoptr (TestRun) whole = assert_reads ("snap", "", 0, 48);
  assert_equals_string (whole->warnings->str, "");
  fail_unless (gst_xcorr_info_get_number (
                   &whole->stream->info, GST_XCORR_BOX_SIZE, 0) == 250);

  g_autoptr (TestRun) part =
      test_launch ("catalogsrc location=snap.1 weight=vy ! fakesink name=out");
  test_assert_mentions (part->warnings->str, "snapshot of 2 files");
  test_assert_catalog_column (part, "w", 4, 40, 8);

  test_write_gadget ((TestCatalog){ "snap.1", 40, 0, 0 });
  test_run_free (assert_reads ("snap", "", 0, 40));
}
GST_END_TEST

static const struct {
  const gchar *columns;
  gdouble side;
  gboolean warns;
} rescalings[] = { { "x=x/1000,y=y/1000,z=(z+vz/100)/1000", 0.25, FALSE },
  { "x,y,z=z+vz/100", 250, FALSE }, { "x,y,z=z/2", 250, TRUE },
  { "x=x+9,y=y+9,z=z+9", 250, TRUE } };

GST_START_TEST (the_box_follows_the_unit_of_the_positions)
{
  test_write_gadget ((TestCatalog){ "snap.0", 0, 40, 0 });
  test_write_gadget ((TestCatalog){ "snap.1", 40, 8, 0 });

  g_autoptr (TestRun) run = test_launch (
      "catalogsrc location=snap columns=\"%s\" ! fakesink name=out",
      rescalings[__i__].columns);
  fail_unless (gst_xcorr_info_get_number (&run->stream->info,
                   GST_XCORR_BOX_SIZE, 0) == rescalings[__i__].side);
  if (rescalings[__i__].warns)
    test_assert_mentions (run->warnings->str, "its box keeps the side 250");
  else
    assert_equals_string (run->warnings->str, "");
}
GST_END_TEST

static void
write_hdf5_part (TestCatalog catalog)
{
  const gint n_parts = 3;

  test_write_hdf5_catalog (catalog);

  const hid_t file = H5Fopen (catalog.path, H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t header =
      H5Gcreate2 (file, "Header", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  xcorr_hdf5_set_attribute (
      header, "NumFilesPerSnapshot", H5T_NATIVE_INT, &n_parts);
  if (catalog.n_rows == 0)
    H5Ldelete (file, "galaxies", H5P_DEFAULT);
  H5Gclose (header);
  H5Fclose (file);
}

GST_START_TEST (an_hdf5_part_may_lack_the_group)
{
  write_hdf5_part ((TestCatalog){ "snap.0.hdf5", 0, 0, 0 });
  write_hdf5_part ((TestCatalog){ "snap.1.hdf5", 0, 7, 0 });
  write_hdf5_part ((TestCatalog){ "snap.2.hdf5", 0, 0, 0 });
  test_run_free (assert_reads ("snap", "", 0, 7));
  test_run_free (assert_reads ("snap", "dataset=galaxies where=x<1e9", 0, 7));
  test_launch_fails ("snap.0.hdf5 has no columns",
      "catalogsrc location=snap dataset=stars ! fakesink");
}
GST_END_TEST

GST_START_TEST (a_usual_column_without_numbers_is_not_passed_over)
{
  gchar *names[] = { "x", "y", "z", "weight", "region" };
  gchar *forms[] = { "D", "D", "D", "4A", "4A" };
  fitsfile *file;
  gint status = 0;

  fits_create_diskfile (&file, "in", &status);
  fits_create_tbl (file, BINARY_TBL, 1, 5, names, forms, NULL, NULL, &status);
  fits_close_file (file, &status);
  assert_equals_int (status, 0);
  test_launch_fails ("column 4 (weight) of in does not hold real numbers",
      "catalogsrc location=in ! fakesink");

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=in weight=1 ! fakesink");
  test_assert_mentions (
      run->warnings->str, "region of in does not hold numbers");
}
GST_END_TEST

GST_START_TEST (an_hdf5_attribute_gives_the_unit)
{
  test_write_hdf5_catalog ((TestCatalog){ "in", 0, 1, 0 });

  const hid_t file = H5Fopen ("in", H5F_ACC_RDWR, H5P_DEFAULT);
  const hid_t column = H5Dopen2 (file, "galaxies/x", H5P_DEFAULT);
  xcorr_hdf5_set_text (column, "unit", "arcmin");
  H5Dclose (column);
  H5Fclose (file);

  g_autoptr (TestRun) run =
      test_launch ("catalogsrc location=in columns=dec=x ! fakesink name=out");
  g_autoptr (GBytes) plane = test_run_plane (run, "dec");
  fail_unless (*(const gdouble *) g_bytes_get_data (plane, NULL) ==
      test_catalog_value (0, 0) / 60);
}
GST_END_TEST

GST_START_TEST (the_first_fault_of_a_long_file_is_reported)
{
  g_autoptr (GString) text = g_string_new ("x y z\n");

  for (guint row = 1; row <= 400000; row++)
    g_string_append_printf (text, "1 %s 3\n%s", row >= 300000 ? "nan" : "2",
        row % 10 == 0 ? "\n" : "");
  test_write_file ("in", text->str, -1);
  test_launch_fails ("in, row 300000 (line 330000): column 2 (y) holds \"nan\"",
      "catalogsrc location=in ! fakesink");
  test_run_free (
      test_launch ("catalogsrc location=in max-rows=299999 ! fakesink"));
}
GST_END_TEST

GST_START_TEST (a_fits_null_is_not_a_number)
{
  test_write_fits_catalog ((TestCatalog){ "binary", 199998, 3, 0 });
  test_write_fits_catalog (
      (TestCatalog){ "ascii", 199998, 3, TEST_CATALOG_OTHER_FORM });
  test_launch_fails ("binary, row 3: column 3 (Y) holds nan or a null",
      "catalogsrc location=binary ! fakesink");
  test_run_free (assert_reads ("ascii", "where=\"isfinite(y)\"", 199998, 2));
}
GST_END_TEST

static const struct {
  void (*write) (TestCatalog catalog);
  const gchar *settings;
  const gchar *cause;
} refusals[] = {
  { test_write_fast_food, "", "may hold x y z or ra dec cz" },
  { test_write_fits_catalog, "hdu=0", "whose tables are: 1 GALAXIES" },
  { test_write_fits_catalog, "dataset=a", "dataset is for HDF5 files" },
  { test_write_fits_catalog, "columns=x,y,z", "column 1 (NAME) of in" },
  { test_write_fits_catalog, "columns=ra=x,dec=x",
      "in, row 1: column 2 (X) holds -1000, but dec needs a latitude" },
  { test_write_hdf5_catalog, "dataset=stars", "which has: /galaxies" },
  { test_write_hdf5_catalog, "columns=ra,dec", "no column called ra" },
  { test_write_npy_catalog, "hdu=1", "hdu is for FITS files" },
};

GST_START_TEST (settings_that_do_not_suit_the_file_are_refused)
{
  refusals[__i__].write ((TestCatalog){ "in", 0, 5, 0 });
  test_launch_fails (refusals[__i__].cause,
      "catalogsrc location=in %s ! fakesink", refusals[__i__].settings);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, each_form_of_each_type_is_read, types);
  TEST_ADD_FOR_EACH (cases, gzip_and_the_name_make_no_difference, types);
  /* Text that is cut after a row is a shorter catalogue. */
  tcase_add_loop_test (
      cases, a_cut_binary_file_is_an_error, 0, G_N_ELEMENTS (types) - 1);
  TEST_ADD_FOR_EACH (cases, max_rows_and_slabs_cross_files, types);
  tcase_add_test (cases, a_list_may_mix_types_and_patterns);
  tcase_add_test (cases, a_snapshot_is_read_whole_with_its_box);
  TEST_ADD_FOR_EACH (
      cases, the_box_follows_the_unit_of_the_positions, rescalings);
  tcase_add_test (cases, an_hdf5_part_may_lack_the_group);
  tcase_add_test (cases, a_usual_column_without_numbers_is_not_passed_over);
  tcase_add_test (cases, an_hdf5_attribute_gives_the_unit);
  tcase_add_test (cases, a_fits_null_is_not_a_number);
  tcase_add_test (cases, the_first_fault_of_a_long_file_is_reported);
  TEST_ADD_FOR_EACH (
      cases, settings_that_do_not_suit_the_file_are_refused, refusals);
}

TEST_MAIN (add_cases)
