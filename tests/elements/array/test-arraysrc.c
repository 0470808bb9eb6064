#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/array-lines.h"
#include "tests/support/suite.h"

#define HEADER(type, shape) \
  "{'descr': '" type "', 'fortran_order': False, 'shape': " shape ", }"

static const gint16 six[] = { 1, 2, 3, 4, 5, 6 };

static void
write_npy (guint8 version, const gchar *header, gconstpointer data, gsize size)
{
  g_autoptr (GString) file = g_string_new ("\x93NUMPY");
  const guint32 length = strlen (header);

  g_string_append_c (file, (gchar) version);
  g_string_append_c (file, 0);
  g_string_append_len (file, (const gchar *) &length, version == 1 ? 2 : 4);
  g_string_append (file, header);
  g_string_append_len (file, data, (gssize) size);
  test_write_file ("a.npy", file->str, (gssize) file->len);
}

/* Reads a.npy, which must give @n_buffers of the first @size bytes of six. */
static void
assert_reads_six (
    const gchar *properties, const gchar *plane, guint n_buffers, gsize size)
{
  g_autoptr (TestRun) run = test_launch (
      "arraysrc location=a.npy %s ! fakesink name=out", properties);

  test_assert_plane_is (run, plane);
  fail_unless_equals_int (run->buffers->len, n_buffers);
  test_assert_holds (test_run_plane (run, "data"), six, size);
}

GST_START_TEST (versions_one_to_three_are_read)
{
  for (guint8 version = 1; version <= 3; version++) {
    write_npy (version, HEADER ("<i2", "(2, 3)") "  \n", six, sizeof six);
    assert_reads_six ("", "i16 [d0=2][d1=3]", 1, sizeof six);
  }
}
GST_END_TEST

GST_START_TEST (a_slab_that_threads_share_is_read_whole)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GBytes) bytes = test_random_bytes (random, 13000001);

  write_npy (1, HEADER ("|u1", "(13000001,)"), g_bytes_get_data (bytes, NULL),
      g_bytes_get_size (bytes));
  test_assert_holds (test_output_of ("arraysrc location=a.npy"),
      g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}
GST_END_TEST

GST_START_TEST (an_array_that_must_be_cut_comes_in_short_slabs)
{
  static const guint rows[][2] = { { 256, 256 }, { 257, 32 } };

  test_write_file ("a.raw", "", 0);
  fail_unless (truncate ("a.raw", (off_t) rows[__i__][0] << 20) == 0);

  g_autoptr (TestRun) run = test_launch (
      "arraysrc location=a.raw format=u8 shape=%ux1048576 ! fakesink name=out",
      rows[__i__][0]);
  fail_unless_equals_uint64 (
      GST_BUFFER_OFFSET_END (run->buffers->pdata[0]), rows[__i__][1]);
}
GST_END_TEST

GST_START_TEST (a_header_may_be_spelt_in_other_ways)
{
  write_npy (1,
      "{ \"shape\":(2L,3L,),\"fortran_order\" :False,\"descr\":\"=i2\"}", six,
      sizeof six);
  assert_reads_six ("", "i16 [d0=2][d1=3]", 1, sizeof six);
}
GST_END_TEST

GST_START_TEST (big_endian_parts_are_swapped)
{
  static const gchar *const cases[][2] = {
    { HEADER (">u1", "(8,)"), "abcdefgh" },
    { HEADER (">f2", "(4,)"), "badcfehg" },
    { HEADER (">c8", "(1,)"), "dcbahgfe" },
    { HEADER (">i8", "(1,)"), "hgfedcba" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_npy (1, cases[i][0], "abcdefgh", 8);
    test_assert_holds (
        test_output_of ("arraysrc location=a.npy"), cases[i][1], 8);
  }
}
GST_END_TEST

GST_START_TEST (bool_is_u8)
{
  write_npy (1, HEADER ("|b1", "(2,)"), six, 2);
  assert_reads_six ("", "u8 [d0=2]", 1, 2);
}
GST_END_TEST

GST_START_TEST (a_single_number_gets_an_axis)
{
  write_npy (1, HEADER ("<i2", "()"), six, 2);
  assert_reads_six ("", "i16 [d0=1]", 1, 2);
}
GST_END_TEST

GST_START_TEST (split_and_complex_each_take_an_axis)
{
  write_npy (1, HEADER ("<i2", "(3, 2)"), six, sizeof six);
  assert_reads_six ("split=true", "i16 [d0=2]", 3, sizeof six);
  assert_reads_six ("split=true slab-size=1", "i16 [d0=2]", 6, sizeof six);
  assert_reads_six ("complex=true", "ci16 [d0=3]", 1, sizeof six);
  assert_reads_six ("split=true complex=true", "ci16 [d0=1]", 3, sizeof six);
}
GST_END_TEST

GST_START_TEST (complex_leaves_complex_numbers_alone)
{
  write_npy (1, HEADER ("<c8", "(1,)"), six, 8);
  assert_reads_six ("complex=true", "cf32 [d0=1]", 1, 8);
}
GST_END_TEST

GST_START_TEST (voltages_are_cut_along_time)
{
  write_npy (1, HEADER ("<i2", "(1, 1, 3, 1, 2)"), six, sizeof six);
  assert_reads_six ("complex=true content=voltage slab-size=2",
      "ci16 [ant=1][chan=1][time=3][pol=1]", 2, sizeof six);
}
GST_END_TEST

GST_START_TEST (format_and_shape_make_any_file_raw)
{
  test_write_file ("a.npy", six, sizeof six);
  assert_reads_six (
      "format=ci16 shape=1x3 axes=y:x", "ci16 [y=1][x=3]", 1, sizeof six);
}
GST_END_TEST

GST_START_TEST (the_type_comes_from_any_letter_case_or_the_property)
{
  write_npy (1, HEADER ("<i2", "(6,)"), six, sizeof six);
  fail_unless (link ("a.npy", "B.NPY") == 0 && link ("a.npy", "c.raw") == 0);
  test_assert_holds (
      test_output_of ("arraysrc location=B.NPY"), six, sizeof six);
  test_assert_holds (test_output_of ("arraysrc location=c.raw file-type=npy"),
      six, sizeof six);
}
GST_END_TEST

GST_START_TEST (random_shapes_are_read_along_any_axis)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 100; i++) {
    const TestShape shape = test_random_shape (random);
    g_autoptr (GBytes) bytes = test_random_bytes (random, 2 * shape.n_bytes);

    test_write_file (
        "a", g_bytes_get_data (bytes, NULL), (gssize) (2 * shape.n_bytes));
    g_autoptr (GBytes) read =
        test_output_of ("arraysrc location=a format=%s shape=2x%s split=true "
                        "slab-axis=d%u slab-size=%u",
            xc_format_name (shape.format), shape.text, shape.slab_axis,
            shape.slab_size);
    test_assert_same_bytes (read, bytes);
  }
}
GST_END_TEST

GST_START_TEST (fortran_order_is_transposed)
{
  enum {
    NZ = 7,
    NY = 1201,
    NX = 19
  };
  g_autofree guint32 *stored = g_new (guint32, NZ * NY * NX);
  g_autofree guint32 *expected = g_new (guint32, NZ * NY * NX);

  for (guint32 i = 0; i < NZ * NY * NX; i++) {
    expected[i] = i;
    stored[(i % NX * NY + i / NX % NY) * NZ + i / NX / NY] = i;
  }
  write_npy (1,
      "{'descr': '<u4', 'fortran_order': True, 'shape': (7, 1201, 19)}", stored,
      4 * NZ * NY * NX);
  for (guint axis = 0; axis < 3; axis++)
    test_assert_holds (
        test_output_of (
            "arraysrc location=a.npy slab-axis=d%u slab-size=6", axis),
        expected, 4 * NZ * NY * NX);
}
GST_END_TEST

GST_START_TEST (offsets_pass_four_gibibytes)
{
  const off_t row_bytes = 5000000000;
  struct stat header;

  write_npy (1, HEADER ("|u1", "(3, 5000000000)"), "", 0);
  const gint file = open ("a.npy", O_WRONLY | O_CLOEXEC);
  fail_unless (file >= 0 && fstat (file, &header) == 0);
  fail_unless (ftruncate (file, header.st_size + 3 * row_bytes) == 0);
  for (gint row = 0; row < 3; row++)
    fail_unless (
        pwrite (file, six + 2 * row, 4, header.st_size + row * row_bytes) == 4);
  close (file);

  assert_reads_six ("slab-axis=d1 slab-size=2 num-buffers=2",
      "u8 [d0=3][d1=5000000000]", 2, sizeof six);
}
GST_END_TEST

GST_START_TEST (bad_headers_are_explained)
{
  static const gchar *const cases[][2] = {
    { HEADER ("|O", "(6,)"), "Python objects" },
    { HEADER ("<U3", "(1,)"), "unsupported type ('<U3')" },
    { HEADER ("<f16", "(1,)"), "unsupported type ('<f16')" },
    { HEADER ("", "(1,)"), "unsupported type" },
    { "{'descr': [('x', '<f4')], 'shape': (3,)}", "structured array" },
    { HEADER ("<i2", "(3, 0)"), "empty (i16 3x0)" },
    { HEADER ("<i2", "(7,)"), "shorter than its shape says: i16 7 takes 14" },
    { HEADER ("<i2", "(5,)"), "the file has 12 after its header" },
    { HEADER ("<i2", "(4294967296, 4294967296, 6)"), "too large" },
    { HEADER ("<i2", "(99999999999999999999,)"), "a size from 0 to 2^63" },
    { HEADER ("<i2", "(-6,)"), "a size from 0 to 2^63 at \"-6" },
    { HEADER ("<i2", "(2 3)"), "needs ) at" },
    { HEADER ("<i2", "(1,1,1,1,1,1,1,1,6)"), "9 axes" },
    { HEADER ("<i2", "(1,1,1,1,1,1,1,1,1,1,6)"), "more than 10 axes" },
    { HEADER ("<i2", "(2,), 'shape': (3,)"), "each once" },
    { HEADER ("<i2", "(6,)") " x", "only spaces" },
    { "{'descr': '<i2', 'shape': (6,)}", "lacks 'fortran_order'" },
    { "{'fortran_order': 0}", "True or False" },
    { "{'descr': '<i2", "a type such as" },
    { "", "needs {" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_npy (1, cases[i][0], six, sizeof six);
    test_launch_fails (cases[i][1], "arraysrc location=a.npy ! fakesink");
  }
}
GST_END_TEST

GST_START_TEST (bad_signatures_are_explained)
{
  const gchar *line = "arraysrc location=a.npy ! fakesink";

  test_write_file ("a.npy", "", 0);
  test_launch_fails ("does not start as a .npy file", "%s", line);
  write_npy (4, HEADER ("<i2", "(6,)"), six, sizeof six);
  test_launch_fails ("version 4.0", "%s", line);
  test_write_file ("a.npy", "\x93NUMPY\2\0\xff\xff\xff\xff", 12);
  test_launch_fails ("claims 4294967307 bytes", "%s", line);
}
GST_END_TEST

GST_START_TEST (a_file_cut_anywhere_is_an_error)
{
  write_npy (1, HEADER ("<i2", "(6,)"), six, sizeof six);
  g_autoptr (GBytes) whole = test_read_file ("a.npy");

  for (gsize size = 0; size < g_bytes_get_size (whole); size++) {
    test_write_file ("cut.npy", g_bytes_get_data (whole, NULL), (gssize) size);
    test_launch_fails ("cut.npy", "arraysrc location=cut.npy ! fakesink");
  }
}
GST_END_TEST

GST_START_TEST (bad_settings_are_explained)
{
  static const gchar *const cases[][2] = {
    { "none.npy", "cannot read none.npy" },
    { "pipe.npy", "not a regular file" },
    { "a.slc", "The types are npy (.npy), raw (.raw" },
    { "a.raw file-type=csv", "file-type=csv is unknown" },
    { "a.raw", "set format and shape" },
    { "a.raw format=i16", "shape is not set" },
    { "a.raw shape=6", "format is not set" },
    { "a.raw format=i16 shape=6 file-type=npy", "are for raw files" },
    { "a.raw format=i16 shape=2x2", "longer than its shape says: i16 2x2" },
    { "a.raw format=i16 shape=6 complex=true", "a last axis of 2" },
    { "a.raw format=u16 shape=3x2 complex=true", "holds u16 3x2" },
    { "a.npy split=true", "split=true needs an axis" },
  };

  test_write_file ("a.raw", six, sizeof six);
  write_npy (1, HEADER ("<i2", "()"), six, 2);
  fail_unless (mkfifo ("pipe.npy", 0600) == 0);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (
        cases[i][1], "arraysrc location=%s ! fakesink", cases[i][0]);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, versions_one_to_three_are_read);
  tcase_add_test (cases, a_slab_that_threads_share_is_read_whole);
  tcase_add_loop_test (
      cases, an_array_that_must_be_cut_comes_in_short_slabs, 0, 2);
  tcase_add_test (cases, a_header_may_be_spelt_in_other_ways);
  tcase_add_test (cases, big_endian_parts_are_swapped);
  tcase_add_test (cases, bool_is_u8);
  tcase_add_test (cases, a_single_number_gets_an_axis);
  tcase_add_test (cases, split_and_complex_each_take_an_axis);
  tcase_add_test (cases, complex_leaves_complex_numbers_alone);
  tcase_add_test (cases, voltages_are_cut_along_time);
  tcase_add_test (cases, format_and_shape_make_any_file_raw);
  tcase_add_test (cases, the_type_comes_from_any_letter_case_or_the_property);
  tcase_add_test (cases, random_shapes_are_read_along_any_axis);
  tcase_add_test (cases, fortran_order_is_transposed);
  tcase_add_test (cases, offsets_pass_four_gibibytes);
  tcase_add_test (cases, bad_headers_are_explained);
  tcase_add_test (cases, bad_signatures_are_explained);
  tcase_add_test (cases, a_file_cut_anywhere_is_an_error);
  tcase_add_test (cases, bad_settings_are_explained);
}

TEST_MAIN (add_cases)
