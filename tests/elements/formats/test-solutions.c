/* The file of calibration solutions. */
#include <hdf5.h>
#include <malloc.h>
#include <math.h>
#include <unistd.h>

#include "tests/support/solution-files.h"
#include "tests/support/suite.h"

#define PATH "solved.h5"

static const gsize layouts[][6] = { { 3, 12, 4, 2, 5, 6 }, { 2, 0, 0, 0, 0, 1 },
  { 1, 2, 1, 0, 3, 0 } };

static XcorrSolutionsLayout
make_layout (gint row)
{
  const gsize *n = layouts[row];

  return test_solutions_layout (n[0], n[1], n[2], n[3], n[4], n[5]);
}

#define ASSERT_SAME(a, b, count) \
  fail_unless ((count) == 0 || \
      memcmp ( \
          (const void *) (a), (const void *) (b), (count) * sizeof *(a)) == 0)

GST_START_TEST (what_was_written_is_read)
{
  XcorrSolutionsLayout layout = make_layout (__i__);
  const gsize n_jones =
      layout.n_jones_sources * layout.n_bands * layout.n_tiles;
  const gsize n_gains = layout.n_gain_bands * layout.n_tiles;
  g_auto (XcorrSolutions) read = { 0 }, written = { 0 };

  test_write_solutions (PATH, make_layout (__i__), 30);

  g_autoptr (XcorrSolutionsReader) reader =
      xcorr_solutions_reader_new (PATH, NULL);
  fail_unless (reader != NULL);

  const XcorrSolutionsLayout *found =
      xcorr_solutions_reader_get_layout (reader);
  const gsize counts[] = { found->n_tiles, found->n_sources, found->n_peeled,
    found->n_jones_sources, found->n_bands, found->n_gain_bands };
  ASSERT_SAME (counts, layouts[__i__], 6);
  fail_unless (g_strv_equal (
      (const gchar **) found->tile_names, (const gchar **) layout.tile_names));
  fail_unless (g_strv_equal ((const gchar **) found->source_names,
      (const gchar **) layout.source_names));
  ASSERT_SAME (found->directions, layout.directions, 2 * layout.n_sources);
  ASSERT_SAME (found->band_hz, layout.band_hz, layout.n_bands);
  ASSERT_SAME (found->gain_band_hz, layout.gain_band_hz, layout.n_gain_bands);

  xcorr_solutions_init (&read, found);
  xcorr_solutions_init (&written, &layout);
  for (gsize i = 30; i-- > 0;) {
    test_solutions_fill (&written, &layout, i);
    fail_unless_equals_int (xcorr_solutions_reader_find (
                                reader, written.time + (i % 2 ? 3.9 : -3.9)),
        i);
    fail_unless (xcorr_solutions_reader_read (reader, i, &read, NULL));
    fail_unless (read.time == written.time && read.duration_s == 8 &&
        read.rms_before == written.rms_before &&
        read.rms_after == written.rms_after);
    ASSERT_SAME (read.fits, written.fits, layout.n_peeled);
    ASSERT_SAME (read.jones, written.jones, n_jones);
    ASSERT_SAME (read.jones_states, written.jones_states, n_jones);
    ASSERT_SAME (read.gains, written.gains, n_gains);
    ASSERT_SAME (read.gain_states, written.gain_states, n_gains);
  }
  xcorr_solutions_layout_clear (&layout);
}
GST_END_TEST

static hid_t
new_complex_type (void)
{
  const hid_t type = H5Tcreate (H5T_COMPOUND, 2 * sizeof (gdouble));

  H5Tinsert (type, "r", 0, H5T_NATIVE_DOUBLE);
  H5Tinsert (type, "i", sizeof (gdouble), H5T_NATIVE_DOUBLE);
  return type;
}

GST_START_TEST (matrices_are_complex_numbers_by_row)
{
  gdouble gains[2][2][4][2];

  test_write_solutions (PATH, make_layout (1), 2);

  const hid_t file = H5Fopen (PATH, H5F_ACC_RDONLY, H5P_DEFAULT);
  const hid_t dataset = H5Dopen2 (file, "gains/matrix", H5P_DEFAULT);
  const hid_t type = new_complex_type ();
  fail_if (H5Dread (dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, gains) < 0);
  for (gint k = 0; k < 4; k++)
    fail_unless (gains[1][1][k][0] == 2 && gains[1][1][k][1] == -k);
  H5Tclose (type);
  H5Dclose (dataset);
  H5Fclose (file);
}
GST_END_TEST

/* A sanitiser's heap is not counted. */
GST_START_TEST (cadences_do_not_stay_in_memory)
{
  XcorrSolutionsLayout layout = test_solutions_layout (128, 2, 2, 2, 4, 1);
  g_autoptr (XcorrSolutionsWriter) writer =
      xcorr_solutions_writer_new (PATH, &layout, NULL);
  g_auto (XcorrSolutions) solutions = { 0 };
  gsize before = 0;

  xcorr_solutions_init (&solutions, &layout);
  for (gint i = 0; i < 1000; i++) {
    if (i == 300)
      before = mallinfo2 ().uordblks + mallinfo2 ().hblkhd;
    fail_unless (xcorr_solutions_writer_add (writer, &solutions, NULL));
  }
  /* Those 700 are 26 MB, and HDF5's caches are still filling. */
  fail_unless (mallinfo2 ().uordblks + mallinfo2 ().hblkhd < before + 3000000);
  xcorr_solutions_layout_clear (&layout);
}
GST_END_TEST

static void
assert_refused (const gchar *cause)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (XcorrSolutionsReader) reader =
      xcorr_solutions_reader_new (PATH, &error);
  g_auto (XcorrSolutions) solutions = { 0 };

  if (reader != NULL) {
    xcorr_solutions_init (
        &solutions, xcorr_solutions_reader_get_layout (reader));
    fail_if (xcorr_solutions_reader_read (reader, 0, &solutions, &error));
  }
  test_assert_mentions (error->message, PATH);
  test_assert_mentions (error->message, cause);
}

/* A dataset is replaced by one that is full of a value, or else removed. */
static const struct {
  const gchar *name;
  gchar type; /* i, f or c */
  gint rank;
  hsize_t sizes[5];
  gdouble value;
  const gchar *cause;
} edits[] = {
  { "format", 0, 0, { 0 }, 0, "holds no calibration solutions" },
  { "version", 'i', 0, { 0 }, 2, "format version 2, but" },
  { "gains", 0, 0, { 0 }, 0, "lacks the dataset gains/frequency_hz" },
  { "tiles/name", 'i', 1, { 3 }, 0, "needs text" },
  { "time", 'f', 1, { 2 }, NAN, "nan in the dataset time" },
  { "time", 'f', 1, { 1ULL << 40 }, 0, "too many to hold" },
  { "time", 'f', 1, { 3 }, 0, "(2) in the dataset duration_s, but needs (3)" },
  { "sources/direction", 'f', 1, { 12 }, 0, "but needs (12, 2)" },
  { "fits/source", 'i', 2, { 2, 13 }, 0, "fits for 13 and a list of 12" },
  { "fits/source", 'i', 2, { 2, 4 }, 12, "12 in fits/source[0][0]" },
  { "fits/source", 'i', 2, { 2, 4 }, 3, "3 in fits/source[0][1]" },
  { "fits/state", 'i', 2, { 2, 4 }, 7, "unknown state 7" },
  { "fits/offset", 'f', 3, { 2, 4, 2 }, INFINITY, "not finite in cadence 0" },
  { "jones/state", 'i', 4, { 2, 2, 5, 3 }, -1, "unknown state -1 in jones" },
  { "jones/frequency_hz", 'f', 1, { 1 << 24 }, 1, "the most is 2 GiB" },
  { "gains/matrix", 'f', 5, { 2, 6, 3, 2, 2 }, 1, "needs complex numbers" },
  { "gains/matrix", 'c', 5, { 2, 6, 4, 2, 2 }, 1, "needs (2, 6, 3, 2, 2)" },
  { "gains/matrix", 'c', 5, { 2, 6, 3, 2, 2 }, NAN, "not finite in gains" },
};

GST_START_TEST (an_edited_file_is_checked)
{
  test_write_solutions (PATH, make_layout (0), 2);

  const hid_t file = H5Fopen (PATH, H5F_ACC_RDWR, H5P_DEFAULT);
  H5Ldelete (file, edits[__i__].name, H5P_DEFAULT);
  if (edits[__i__].type != 0) {
    const hid_t given = edits[__i__].type == 'c' ? new_complex_type ()
                                                 : H5Tcopy (H5T_NATIVE_DOUBLE);
    const hid_t space =
        H5Screate_simple (edits[__i__].rank, edits[__i__].sizes, NULL);
    const hid_t creation = H5Pcreate (H5P_DATASET_CREATE);

    H5Pset_fill_value (creation, given, (gdouble[]){ edits[__i__].value, 0 });
    H5Dclose (H5Dcreate2 (file, edits[__i__].name,
        edits[__i__].type == 'i' ? H5T_NATIVE_INT32 : given, space, H5P_DEFAULT,
        creation, H5P_DEFAULT));
    H5Pclose (creation);
    H5Sclose (space);
    H5Tclose (given);
  }
  H5Fclose (file);
  assert_refused (edits[__i__].cause);
  fail_unless_equals_int (H5Fget_obj_count (H5F_OBJ_ALL, H5F_OBJ_FILE), 0);
}
GST_END_TEST

GST_START_TEST (a_missing_empty_cut_or_foreign_file_is_refused)
{
  assert_refused ("No such file");
  test_write_solutions (PATH, make_layout (0), 0);
  assert_refused ("has no cadence");

  test_write_solutions (PATH, make_layout (0), 2);
  g_autoptr (GBytes) whole = test_read_file (PATH);
  for (off_t size = (off_t) g_bytes_get_size (whole) - 1; size > 0; size /= 2) {
    fail_unless (truncate (PATH, size) == 0);
    assert_refused ("as HDF5");
  }
  test_write_file (PATH, "SOURCE a 1 2\n", -1);
  assert_refused ("as HDF5");
}
GST_END_TEST

GST_START_TEST (a_failed_write_is_an_error)
{
  XcorrSolutionsLayout layout = make_layout (0);
  g_autoptr (GError) error = NULL;

  fail_unless (
      xcorr_solutions_writer_new ("missing/" PATH, &layout, &error) == NULL);
  test_assert_mentions (error->message, "missing/" PATH);
  xcorr_solutions_layout_clear (&layout);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, what_was_written_is_read, layouts);
  tcase_add_test (cases, matrices_are_complex_numbers_by_row);
  tcase_add_test (cases, cadences_do_not_stay_in_memory);
  TEST_ADD_FOR_EACH (cases, an_edited_file_is_checked, edits);
  tcase_add_test (cases, a_missing_empty_cut_or_foreign_file_is_refused);
  tcase_add_test (cases, a_failed_write_is_an_error);
}

TEST_MAIN (add_cases)
