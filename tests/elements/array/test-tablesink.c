/* tablesink, and the reader of what it wrote. */
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <unistd.h>

#include "elements/formats/table/table-file.h"
#include "plugin/content/notes.h"
#include "tests/support/arrays.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/numbers.h"
#include "tests/support/suite.h"
#include "tests/support/tables.h"

static const gchar *const paths[] = { "a [é].txt", "a [é].CSV", "a [é].h5",
  "a [é].fits" };

#define HOLDS_ALL(type) ((type) >= 2)

static TestTable *
new_counts (void)
{
  TestTable *result = test_table_new ("s=2 mu=2 region=2",
      "npairs/u64/s:mu wsum/f64/s:mu s_lo/f64/s s_hi/f64/s mu_lo/f64/mu "
      "mu_hi/f64/mu inside/u64/region:s:mu");

  memcpy (test_table_plane (result, "npairs"),
      (guint64[]){ 0, 5, (1ULL << 53) + 1, G_MAXUINT64 }, 32);
  memcpy (test_table_plane (result, "wsum"),
      (gdouble[]){ NAN, 0.1, 0.1 + 0.2, -1e300 }, 32);
  memcpy (test_table_plane (result, "inside"),
      (guint64[]){ 1, 2, 3, 4, 5, 6, 7, 8 }, 64);
  test_table_set_edges (result, "s", (gdouble[]){ 1, 2.5, 10 });
  test_table_set_edges (result, "mu", (gdouble[]){ 0, 0.5, 1 });
  gst_xcorr_stream_add_table (
      result->stream, "counts", "s_lo s_hi mu_lo mu_hi npairs wsum");
  gst_xcorr_stream_add_table (result->stream, "regions", "s_lo mu_lo inside");
  gst_xcorr_stream_set_label (result->stream, "s", "s", "Mpc/h");
  gst_xcorr_stream_set_note (result->stream, "mode", "s-mu");
  return result;
}

static void
assert_text_ends (const gchar *path, const gchar *end)
{
  g_autofree gchar *text = test_read_text (path);

  fail_unless (g_str_has_suffix (text, end), "%s has:\n%s", path, text);
}

static XcorrTableFile *
open_table (const gchar *path)
{
  GError *error = NULL;
  XcorrTableFile *file = xcorr_table_file_open (path, &error);

  g_assert_no_error (error);
  return file;
}

GST_START_TEST (text_has_the_settings_then_the_names_then_the_rows)
{
  g_autoptr (TestTable) result = new_counts ();

  gst_xcorr_info_set_number (&result->stream->info, GST_XCORR_BOX_SIZE, 100);
  test_table_write (result, "tablesink location=a");
  g_autofree gchar *text = test_read_text ("a");
  fail_unless_equals_string (text,
      "# gst-xcorr table, format 1\n"
      "# table: counts\n"
      "# rows: 4\n"
      "# axes: s[2] mu[2]\n"
      "# unit of s_lo: Mpc/h\n"
      "# unit of s_hi: Mpc/h\n"
      "# mode = s-mu\n"
      "# box-size = 100\n"
      "# s_lo s_hi mu_lo mu_hi npairs wsum\n"
      "1 2.5 0 0.5 0 nan\n"
      "1 2.5 0.5 1 5 0.1\n"
      "2.5 10 0 0.5 9007199254740993 0.30000000000000004\n"
      "2.5 10 0.5 1 18446744073709551615 -1e+300\n");
}
GST_END_TEST

GST_START_TEST (table_picks_another_table_or_a_plane)
{
  g_autoptr (TestTable) result = new_counts ();

  test_table_write (result, "tablesink location=a.txt table=regions");
  assert_text_ends ("a.txt",
      "# region s_lo mu_lo inside\n0 1 0 1\n0 1 0.5 2\n0 2.5 0 3\n0 2.5 0.5 4\n"
      "1 1 0 5\n1 1 0.5 6\n1 2.5 0 7\n1 2.5 0.5 8\n");
  test_table_write (
      result, "tablesink location=a.x table=inside file-type=CSV");
  assert_text_ends ("a.x", "\ninside_0,inside_1\n1,2\n3,4\n5,6\n7,8\n");
}
GST_END_TEST

GST_START_TEST (planes_that_share_an_axis_are_columns)
{
  g_autoptr (TestTable) result = test_table_new (
      "peak=2 xy=2", "score/f32/peak at/i16/peak:xy other/u8/xy");

  memcpy (test_table_plane (result, "score"), (gfloat[]){ 0.1f, -0.0f }, 8);
  memcpy (test_table_plane (result, "at"), (gint16[]){ 1, -2, 3, -32768 }, 8);
  test_table_write (result, "tablesink location=a.txt");
  assert_text_ends ("a.txt", "# score at_0 at_1\n0.1 1 -2\n-0 3 -32768\n");
}
GST_END_TEST

GST_START_TEST (star_has_relions_names_where_they_exist)
{
  g_autoptr (TestTable) result =
      test_table_new ("row=2 k=2", "x/f32/row psi/i16/row y/u8/row:k");

  memcpy (test_table_plane (result, "x"), (gfloat[]){ 0.5f, 7 }, 8);
  memcpy (test_table_plane (result, "y"), (guint8[]){ 1, 2, 3, 4 }, 4);
  test_table_write (result, "tablesink location=a.star");
  assert_text_ends ("a.star",
      "\n\ndata_main\n\nloop_\n_rlnCoordinateX #1\n_rlnAnglePsi #2\n"
      "_xcorr_y_0 #3\n_xcorr_y_1 #4\n0.5 0 1 2\n7 0 3 4\n");
}
GST_END_TEST

GST_START_TEST (floats_take_the_fewest_digits)
{
  g_autoptr (TestTable) result = test_table_new ("i=5", "x/f64/i");

  memcpy (test_table_plane (result, "x"),
      (gdouble[]){ 1.0 / 3, DBL_TRUE_MIN, DBL_MAX, -INFINITY, 1e23 }, 40);
  test_table_write (result, "tablesink location=a.txt");
  assert_text_ends ("a.txt",
      "\n0.3333333333333333\n5e-324\n1.7976931348623157e+308\n-inf\n1e+23\n");
}
GST_END_TEST

GST_START_TEST (several_arrays_are_stacked_with_their_own_settings)
{
  g_autoptr (TestTable) first = new_counts ();
  g_autoptr (TestTable) second = new_counts ();
  g_autofree gchar *sink =
      g_strdup_printf ("tablesink location=\"%s\"", paths[__i__]);
  gsize count;

  gst_xcorr_stream_set_note (first->stream, "points", "10");
  gst_xcorr_stream_set_note (second->stream, "points", "12");
  *(guint64 *) test_table_plane (second, "npairs") = 77;
  test_run_free (
      test_tables_send ((TestTable *[]){ first, second }, 2, 1, sink));

  g_autoptr (XcorrTableFile) file = open_table (paths[__i__]);
  g_autofree guint64 *array =
      xcorr_table_file_read_counts (file, "array", &count, NULL);
  g_autofree guint64 *npairs =
      xcorr_table_file_read_counts (file, "npairs", &count, NULL);
  fail_unless_equals_int (count, 8);
  fail_unless (
      array[3] == 0 && array[4] == 1 && npairs[0] == 0 && npairs[4] == 77);
  fail_unless (npairs[6] == (1ULL << 53) + 1 && npairs[7] == G_MAXUINT64);
  fail_unless_equals_string (
      xcorr_table_file_get_setting (file, "mode"), "s-mu");
  fail_unless_equals_string (
      xcorr_table_file_get_setting (file, "points"), "10; 12");
}
GST_END_TEST

/* Row i of the file must be number i / repeats % length of the plane. */
static void
assert_column (XcorrTableFile *file, const TestTable *result, guint plane,
    gsize n_rows, gsize repeats)
{
  const GstXcorrPlane *about = &result->stream->info.planes[plane];
  gsize size;
  gconstpointer data = g_bytes_get_data (result->planes[plane], &size);
  gsize count = 0;
  g_autofree gdouble *values =
      xcorr_table_file_read_doubles (file, about->name, &count, NULL);

  fail_unless_equals_int (count, n_rows);
  for (gsize i = 0; i < count; i++) {
    const gdouble expected = (gdouble) test_get_part (about->format, data,
        i / repeats % (size / xc_format_size (about->format)));
    const gdouble read =
        about->format == XC_FORMAT_F32 ? (gfloat) values[i] : values[i];

    if (read != expected && !(isnan (read) && isnan (expected)))
      ck_abort_msg ("%s %s[%zu] is %a, not %a", xc_format_name (about->format),
          about->name, i, read, expected);
  }
}

GST_START_TEST (random_tables_read_back_to_the_same_numbers)
{
  static const gchar *const formats[] = { "u8", "i8", "u16", "i16", "u32",
    "i32", "u64", "i64", "f32", "f64" };
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autofree gchar *sink =
      g_strdup_printf ("tablesink location=\"%s\"", paths[__i__]);

  for (guint trial = 0; trial < G_N_ELEMENTS (formats); trial++) {
    /* One is longer than the blocks that the writers work in. */
    const gsize n_a = trial == 9 ? 50 : g_rand_int_range (random, 1, 9);
    const gsize n_b = trial == 9 ? 3001 : g_rand_int_range (random, 1, 9);
    g_autofree gchar *axes = g_strdup_printf ("a=%zu b=%zu c=3", n_a, n_b);
    g_autofree gchar *planes =
        g_strdup_printf ("v/%s/a:b at_a/u8/a at_b/i16/b more/%s/c:b:a",
            formats[trial], formats[trial]);
    g_autoptr (TestTable) result = test_table_new (axes, planes);

    for (guint i = 0; i < 4; i++) {
      g_autoptr (GBytes) zeros = result->planes[i];

      result->planes[i] = test_random_bytes (random, g_bytes_get_size (zeros));
    }
    result->stream->info.slab_axis = trial % 2;
    gst_xcorr_stream_add_table (result->stream, "v", "at_b at_a v");
    test_run_free (test_tables_send (&result, 1, 1 + trial * trial, sink));

    g_autoptr (XcorrTableFile) file = open_table (paths[__i__]);
    assert_column (file, result, 0, n_a * n_b, 1);
    assert_column (file, result, 1, n_a * n_b, n_b);
    assert_column (file, result, 2, n_a * n_b, 1);
    fail_unless_equals_int (
        xcorr_table_file_has (file, "more"), HOLDS_ALL (__i__));
    if (HOLDS_ALL (__i__))
      assert_column (file, result, 3, 3 * n_a * n_b, 1);
  }
  fail_unless_equals_int (test_hdf5_count_open (), 0);
}
GST_END_TEST

GST_START_TEST (settings_read_back_exactly)
{
  g_autoptr (TestTable) result = new_counts ();
  g_autoptr (GString) edges = g_string_new (NULL);
  g_autoptr (GHashTable) notes =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  GHashTableIter each;
  gpointer name;
  gpointer text;

  for (guint i = 0; i < 9000; i++)
    g_string_append_printf (edges, "%u.125, ", i);
  g_hash_table_insert (notes, g_strdup ("Bins"), g_strdup (edges->str));
  g_hash_table_insert (
      notes, g_strdup ("path"), g_strdup (" it's \"é\"\\n\n# rows: 1 &"));
  for (guint length = 0; length < 140; length++)
    g_hash_table_insert (notes, g_strdup_printf ("n-%u", length),
        g_strnfill (length, " &x"[length % 3]));
  for (g_hash_table_iter_init (&each, notes);
       g_hash_table_iter_next (&each, &name, &text);)
    gst_xcorr_stream_set_note (result->stream, name, text);
  test_table_write (result, "tablesink location=\"%s\"", paths[__i__]);

  g_autoptr (XcorrTableFile) file = open_table (paths[__i__]);
  for (g_hash_table_iter_init (&each, notes);
       g_hash_table_iter_next (&each, &name, &text);)
    fail_unless (
        g_strcmp0 (xcorr_table_file_get_setting (file, name), text) == 0, "%s",
        (gchar *) name);
  fail_unless (xcorr_table_file_get_setting (file, "rows") == NULL);
}
GST_END_TEST

static void
assert_unreadable (gconstpointer data, gsize size, const gchar *cause)
{
  g_autoptr (GError) error = NULL;

  unlink ("bad");
  test_write_file ("bad", data, (gssize) size);
  fail_unless (
      xcorr_table_file_open ("bad", &error) == NULL, "%zu bytes", size);
  test_assert_mentions (error->message, "bad");
  test_assert_mentions (error->message, cause);
}

GST_START_TEST (a_file_that_is_cut_anywhere_is_refused)
{
  g_autoptr (TestTable) result = new_counts ();

  test_table_write (result, "tablesink location=\"%s\"", paths[__i__]);
  g_autoptr (GBytes) file = test_read_file (paths[__i__]);
  for (gsize size = 0; size < g_bytes_get_size (file);
       size += HOLDS_ALL (__i__) ? 480 : 1)
    assert_unreadable (g_bytes_get_data (file, NULL), size, "");
}
GST_END_TEST

static void
assert_edit_refused (
    const gchar *path, const gchar *old, const gchar *new, const gchar *cause)
{
  g_autoptr (GBytes) file = test_read_file (path);
  const gsize size = g_bytes_get_size (file);
  g_autofree gchar *data = g_memdup2 (g_bytes_get_data (file, NULL), size);
  gchar *place = memmem (data, size, old, strlen (old));

  g_assert_nonnull (place);
  for (gsize i = 0; new[i] != '\0'; i++)
    place[i] = new[i];
  assert_unreadable (data, size, cause);
}

GST_START_TEST (foreign_damaged_and_later_files_are_refused)
{
  g_autoptr (TestTable) result = new_counts ();

  for (guint i = 0; i < G_N_ELEMENTS (paths); i++)
    test_table_write (result, "tablesink location=\"%s\"", paths[i]);
  assert_edit_refused (paths[0], "format 1", "format 2", "table format 2");
  assert_edit_refused (paths[3], "1 / gst", "2", "table format 2");
  assert_edit_refused (paths[0], "gst", "cut", "not a table that tablesink");
  assert_edit_refused (
      paths[2], "xcorr.v", "other", "not a table that tablesink");
  assert_edit_refused (
      paths[3], "XCORRTAB", "OTHER", "not a table that tablesink");
  assert_edit_refused (
      paths[0], "5 0.1", "5 O.1", "line 10 has 'O.1' in column 6");
  assert_edit_refused (paths[1], "5,0.1", "500.1", "line 10 has 5 numbers");
  assert_edit_refused (paths[0], "rows: 4", "rows: 3", "its header says 3");

  g_autoptr (XcorrTableFile) file = open_table (paths[2]);
  g_autoptr (GError) missing = NULL;
  g_autoptr (GError) fraction = NULL;
  gsize count;
  fail_if (xcorr_table_file_read_doubles (file, "RR", &count, &missing));
  test_assert_mentions (missing->message, "no column 'RR', only: s_lo s_hi");
  fail_if (xcorr_table_file_read_counts (file, "s_hi", &count, &fraction));
  test_assert_mentions (fraction->message, "is 2.5");
}
GST_END_TEST

GST_START_TEST (an_unbounded_axis_is_as_long_as_what_came)
{
  test_run_free (
      test_launch ("arraytestsrc shape=0 length=7 slab-size=3 format=u8 "
                   "pattern=ramp ! tablesink location=a.txt"));
  assert_text_ends ("a.txt", "[7]\n# data\n0\n1\n2\n3\n4\n5\n6\n");
}
GST_END_TEST

GST_START_TEST (the_standard_output_keeps_what_it_has)
{
  const gint usual = dup (STDOUT_FILENO);

  test_write_file ("log", "earlier\n", -1);
  const gint log = open ("log", O_WRONLY | O_APPEND);
  fail_unless (usual >= 0 && log >= 0 && dup2 (log, STDOUT_FILENO) >= 0);
  test_run_free (test_launch ("arraytestsrc shape=2 format=u8 pattern=ramp ! "
                              "tablesink location=/dev/stdout"));
  fail_unless (dup2 (usual, STDOUT_FILENO) >= 0);
  close (usual);
  close (log);

  g_autofree gchar *text = test_read_text ("log");
  fail_unless (g_str_has_prefix (text, "earlier\n# gst-xcorr table"));
  assert_text_ends ("log", "# data\n0\n1\n");
}
GST_END_TEST

GST_START_TEST (mistakes_are_errors_that_leave_no_file)
{
  g_autoptr (TestTable) result = new_counts ();
  g_autoptr (TestTable) halves = test_table_new ("i=2 j=2", "x/f32/i y/f16/j");

  test_table_refused (result, "tablesink location=a.npy", "csv (.csv)");
  test_table_refused (
      result, "tablesink location=a file-type=npy", "file-type=npy");
  test_table_refused (result, "tablesink location=a table=xi",
      "the tables counts, regions and the planes npairs, wsum");
  test_table_refused (halves, "tablesink location=a.fits", "'y' is f16");
  gst_xcorr_stream_add_table (result->stream, "counts", "npairs xi");
  test_table_refused (
      result, "tablesink location=a", "'xi', but there is no such plane");
  test_assert_files ("");
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, text_has_the_settings_then_the_names_then_the_rows);
  tcase_add_test (cases, table_picks_another_table_or_a_plane);
  tcase_add_test (cases, planes_that_share_an_axis_are_columns);
  tcase_add_test (cases, star_has_relions_names_where_they_exist);
  tcase_add_test (cases, floats_take_the_fewest_digits);
  TEST_ADD_FOR_EACH (
      cases, several_arrays_are_stacked_with_their_own_settings, paths);
  TEST_ADD_FOR_EACH (cases, random_tables_read_back_to_the_same_numbers, paths);
  TEST_ADD_FOR_EACH (cases, settings_read_back_exactly, paths);
  TEST_ADD_FOR_EACH (cases, a_file_that_is_cut_anywhere_is_refused, paths);
  tcase_add_test (cases, foreign_damaged_and_later_files_are_refused);
  tcase_add_test (cases, an_unbounded_axis_is_as_long_as_what_came);
  tcase_add_test (cases, the_standard_output_keeps_what_it_has);
  tcase_add_test (cases, mistakes_are_errors_that_leave_no_file);
}

TEST_MAIN (add_cases)
