#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/suite.h"

#define HEADER_BYTES 128
#define ROW_CAPS "application/x-ndarray,format=u8,axes=time,time=0"
#define TWO_ROWS_CAPS \
  "application/x-ndarray,format=u8,axes=y:time,y=2,time=0,slab-axis=time"

typedef struct {
  guint64 start;
  guint64 end;
  const gchar *bytes; /* NULL ends a list */
  gboolean is_lost;
} Slab;

static TestRun *
feed (const gchar *caps, const Slab *slabs, const gchar *location)
{
  g_autoptr (GPtrArray) input =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  for (; slabs->bytes != NULL; slabs++) {
    GstBuffer *buffer =
        gst_buffer_new_memdup (slabs->bytes, strlen (slabs->bytes));

    GST_BUFFER_OFFSET (buffer) = slabs->start;
    GST_BUFFER_OFFSET_END (buffer) = slabs->end;
    if (slabs->is_lost) {
      gst_buffer_memset (buffer, 0, 0, strlen (slabs->bytes));
      GST_BUFFER_FLAG_SET (buffer, GST_BUFFER_FLAG_GAP);
    }
    g_ptr_array_add (input, buffer);
  }
  return test_feed (caps, input, "arraysink location=%s", location);
}

/* Checks the header of a.npy. Returns: (transfer full): what follows it. */
static GBytes *
read_npy (const gchar *type, const gchar *shape)
{
  g_autoptr (GBytes) file = test_read_file ("a.npy");
  g_autofree gchar *text = g_strdup_printf (
      "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", type, shape);
  g_autofree gchar *padded = g_strdup_printf ("%-117s\n", text);
  const gchar *bytes = g_bytes_get_data (file, NULL);

  fail_unless (g_bytes_get_size (file) > HEADER_BYTES);
  fail_unless (memcmp (bytes, "\x93NUMPY\1\0\x76\0", 10) == 0);
  fail_unless (memcmp (bytes + 10, padded, HEADER_BYTES - 10) == 0,
      "the header is %.118s", bytes + 10);
  return g_bytes_new_from_bytes (
      file, HEADER_BYTES, g_bytes_get_size (file) - HEADER_BYTES);
}

static void
assert_raw_file_equals_stream (const gchar *source)
{
  g_autoptr (TestRun) run =
      test_launch ("%s ! identity name=out ! arraysink location=a.raw", source);
  g_autoptr (GBytes) expected = test_run_plane (run, "data");
  g_autoptr (GBytes) actual = test_read_file ("a.raw");

  test_assert_same_bytes (actual, expected);
  fail_unless_equals_string (run->warnings->str, "");
  test_assert_files ("a.raw");
}

GST_START_TEST (one_array_keeps_its_shape)
{
  test_run_free (test_launch ("arraytestsrc format=u8 shape=4 pattern=ramp ! "
                              "arraysink location=a.npy"));
  test_assert_holds (read_npy ("|u1", "4,"), "\0\1\2\3", 4);
}
GST_END_TEST

GST_START_TEST (several_arrays_are_stacked)
{
  const gfloat ramp[] = { 0, 1, 2, 3, 4, 5 };

  test_run_free (test_launch ("arraytestsrc shape=1x2 arrays=3 pattern=ramp ! "
                              "arraysink location=a.npy"));
  test_assert_holds (read_npy ("<f4", "3, 1, 2"), ramp, sizeof ramp);
}
GST_END_TEST

GST_START_TEST (random_shapes_are_joined_along_any_axis)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 120; i++) {
    const TestShape shape = test_random_shape (random);
    const gboolean is_bounded = i % 2 == 0;
    g_auto (GStrv) sizes = g_strsplit (shape.text, "x", -1);

    if (!is_bounded)
      g_strlcpy (sizes[shape.slab_axis], "0", 2);

    g_autofree gchar *text = g_strjoinv ("x", sizes);
    g_autofree gchar *source = g_strdup_printf (
        "arraytestsrc format=%s shape=%s length=%u slab-axis=d%u slab-size=%u "
        "arrays=%u",
        xc_format_name (shape.format), text,
        is_bounded ? 0 : (guint) shape.sizes[shape.slab_axis], shape.slab_axis,
        shape.slab_size, 1 + i % 3);
    assert_raw_file_equals_stream (source);
  }
}
GST_END_TEST

GST_START_TEST (long_unbounded_rows_are_joined)
{
  /* Thin slabs that fill the sink's memory, and thick ones that bypass it. */
  assert_raw_file_equals_stream ("arraytestsrc format=u8 shape=3x0x1000 "
                                 "length=6001 slab-size=700 arrays=2");
  assert_raw_file_equals_stream (
      "arraytestsrc format=u8 shape=3x0x1000 length=6001 slab-size=2900");
}
GST_END_TEST

GST_START_TEST (formats_that_numpy_lacks_are_stored_as_parts)
{
  static const gchar *const cases[][4] = {
    { "ci4", "ci8", "|i1", "3, 50001, 2" },
    { "ci8", "ci8", "|i1", "3, 50001, 2" },
    { "ci16", "ci16", "<i2", "3, 50001, 2" },
    { "ci32", "ci32", "<i4", "3, 50001, 2" },
    { "cf16", "cf16", "<f2", "3, 50001, 2" },
    { "cbf16", "cf32", "<f4", "3, 50001, 2" },
    { "bf16", "f32", "<f4", "3, 50001" },
    { "cf32", "cf32", "<c8", "3, 50001" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GBytes) expected = test_output_of (
        "arraytestsrc format=%s shape=3x50001 slab-axis=d1 slab-size=40000 ! "
        "tee name=t t. ! queue ! arraysink location=a.npy t. ! queue ! "
        "arrayconvert format=%s",
        cases[i][0], cases[i][1]);
    g_autoptr (GBytes) actual = read_npy (cases[i][2], cases[i][3]);

    test_assert_same_bytes (actual, expected);
  }
}
GST_END_TEST

GST_START_TEST (skipped_indices_become_zeros_with_a_warning)
{
  const Slab slabs[] = { { 0, 2, "abAB", FALSE }, { 4, 5, "eE", FALSE },
    { 0 } };
  g_autoptr (TestRun) run = feed (TWO_ROWS_CAPS, slabs, "a.npy");

  test_assert_holds (read_npy ("|u1", "2, 5"), "ab\0\0eAB\0\0E", 10);
  test_assert_mentions (run->warnings->str, "2 to 3 of the axis 'time'");
}
GST_END_TEST

GST_START_TEST (a_lost_slab_gives_a_warning)
{
  const Slab slabs[] = { { 0, 1, "a", FALSE }, { 1, 3, "bc", TRUE }, { 0 } };
  g_autoptr (TestRun) run = feed (ROW_CAPS, slabs, "a.npy");

  test_assert_holds (read_npy ("|u1", "3,"), "a\0\0", 3);
  test_assert_mentions (run->warnings->str, "1 to 2 of the axis 'time'");
}
GST_END_TEST

GST_START_TEST (a_stream_joined_late_starts_the_file)
{
  const Slab slabs[] = { { 900, 902, "abAB", FALSE }, { 0 } };

  test_run_free (feed (TWO_ROWS_CAPS, slabs, "a.npy"));
  test_assert_holds (read_npy ("|u1", "2, 2"), "abAB", 4);
}
GST_END_TEST

GST_START_TEST (offsets_pass_four_gibibytes)
{
  const guint64 length = 5000000000;
  const Slab slabs[] = { { 0, 1, "aA", FALSE },
    { length - 1, length, "zZ", FALSE }, { 0 } };
  gchar header[HEADER_BYTES + 1] = { 0 };
  gchar joint[3] = { 0 };

  test_run_free (feed (TWO_ROWS_CAPS, slabs, "a.npy"));

  const gint file = open ("a.npy", O_RDONLY | O_CLOEXEC);
  fail_unless (file >= 0 && read (file, header, HEADER_BYTES) == HEADER_BYTES);
  fail_unless (pread (file, joint, 2, HEADER_BYTES + length - 1) == 2);
  const off_t size = lseek (file, 0, SEEK_END);
  close (file);
  fail_unless_equals_uint64 (size, HEADER_BYTES + 2 * length);
  test_assert_mentions (header + 10, "(2, 5000000000)");
  fail_unless_equals_string (joint, "zA");
}
GST_END_TEST

GST_START_TEST (an_absurd_skip_is_an_error)
{
  const guint64 far = G_GUINT64_CONSTANT (1) << 61;
  const Slab slabs[] = { { 0, 1, "aA", FALSE }, { far, far + 1, "zZ", FALSE },
    { 0 } };
  g_autoptr (TestRun) run = feed (TWO_ROWS_CAPS, slabs, "a.npy");

  test_assert_mentions (run->error, "makes a.npy too large");
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (arrays_of_different_lengths_are_an_error)
{
  const Slab shorter[] = { { 0, 2, "ab", FALSE }, { 0, 1, "c", FALSE }, { 0 } };
  const Slab longer[] = { { 0, 1, "a", FALSE }, { 0, 2, "bc", FALSE }, { 0 } };
  g_autoptr (TestRun) first = feed (ROW_CAPS, shorter, "a.npy");
  g_autoptr (TestRun) second = feed (ROW_CAPS, longer, "a.npy");

  test_assert_mentions (first->error, "array 2 ends at 1");
  test_assert_mentions (second->error, "the first ended at 1");
  test_assert_files ("");
}
GST_END_TEST

/* Sends one array of three planes in two slabs. */
static TestRun *
write_plane (const gchar *name, gboolean gain_changes)
{
  const gchar *caps = "application/x-ndarray,format=u8,axes=time,time=3,y=2,"
                      "planes=flags/u8/y:time+gain/u8/";
  g_autoptr (GBytes) data = g_bytes_new_static ("xyz", 3);
  g_autoptr (GBytes) flags = g_bytes_new_static ("abcABC", 6);
  g_autoptr (GBytes) gain = g_bytes_new_static ("g", 1);
  GBytes *planes[] = { data, flags, gain };
  g_autoptr (GPtrArray) input = test_cut_array (caps, planes, 3, 2);

  if (gain_changes)
    gst_buffer_memset (
        input->pdata[1], gst_buffer_get_size (input->pdata[1]) - 1, 'h', 1);
  return test_feed (caps, input, "arraysink location=a.npy plane=%s", name);
}

GST_START_TEST (plane_chooses_what_is_written)
{
  test_run_free (write_plane ("flags", FALSE));
  test_assert_holds (read_npy ("|u1", "2, 3"), "abcABC", 6);
}
GST_END_TEST

GST_START_TEST (a_plane_without_the_slab_axis_is_written_once)
{
  g_autoptr (TestRun) run = write_plane ("gain", FALSE);

  test_assert_holds (read_npy ("|u1", ""), "g", 1);
  fail_unless_equals_string (run->warnings->str, "");
}
GST_END_TEST

GST_START_TEST (a_whole_plane_that_changes_gives_a_warning)
{
  g_autoptr (TestRun) run = write_plane ("gain", TRUE);

  test_assert_holds (read_npy ("|u1", ""), "g", 1);
  test_assert_mentions (run->warnings->str, "differs between the slabs");
}
GST_END_TEST

GST_START_TEST (an_unknown_plane_lists_the_known_ones)
{
  g_autoptr (TestRun) run = write_plane ("weights", FALSE);

  test_assert_mentions (run->error, "plane=weights");
  test_assert_mentions (run->error, "data flags gain");
}
GST_END_TEST

GST_START_TEST (an_unknown_extension_fails_before_any_data)
{
  test_launch_fails ("a.csv is unknown; use a known one or set file-type. The "
                     "types are npy (.npy), raw",
      "appsrc ! arraysink location=a.csv");
  test_assert_files ("");
}
GST_END_TEST

GST_START_TEST (file_type_overrides_the_extension)
{
  test_run_free (test_launch ("arraytestsrc format=u8 shape=2 pattern=ramp ! "
                              "arraysink location=a.npy file-type=raw"));
  test_assert_holds (test_read_file ("a.npy"), "\0\1", 2);
}
GST_END_TEST

GST_START_TEST (a_pipe_takes_raw_data_in_order)
{
  const Slab slabs[] = { { 0, 1, "a", FALSE }, { 1, 3, "bc", FALSE }, { 0 } };
  const Slab gap[] = { { 0, 1, "a", FALSE }, { 2, 3, "c", FALSE }, { 0 } };
  gchar received[8] = { 0 };

  fail_unless (mkfifo ("pipe", 0600) == 0);
  const gint reader = open ("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  test_run_free (feed (ROW_CAPS, slabs, "pipe file-type=raw"));
  fail_unless (read (reader, received, sizeof received - 1) == 3);
  g_autoptr (TestRun) skipping = feed (ROW_CAPS, gap, "pipe file-type=raw");
  g_autoptr (TestRun) npy = feed (ROW_CAPS, slabs, "pipe file-type=npy");
  close (reader);

  fail_unless_equals_string (received, "abc");
  test_assert_mentions (skipping->error, "does not come in order");
  test_assert_mentions (npy->error, "header is written last");
}
GST_END_TEST

GST_START_TEST (a_full_disk_is_an_error)
{
  test_launch_fails ("cannot write /dev/full: No space left",
      "arraytestsrc ! arraysink location=/dev/full file-type=npy");
}
GST_END_TEST

GST_START_TEST (a_size_limit_is_an_error_that_keeps_the_old_file)
{
  g_autoptr (GstElement) pipeline = test_parse (
      "arraytestsrc backend=cpu shape=0x1024 ! arraysink location=a.npy");
  struct rlimit usual;

  test_write_file ("a.npy", "old", 3);
  fail_unless (getrlimit (RLIMIT_FSIZE, &usual) == 0);
  /* Well above the size of any log that this process is writing. */
  const struct rlimit low = { 20 << 20, usual.rlim_max };
  fail_unless (setrlimit (RLIMIT_FSIZE, &low) == 0);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_unless (setrlimit (RLIMIT_FSIZE, &usual) == 0);

  test_assert_mentions (run->error, "cannot write a.npy: File too large");
  test_assert_holds (test_read_file ("a.npy"), "old", 3);
  test_assert_files ("a.npy");
}
GST_END_TEST

GST_START_TEST (a_failure_upstream_keeps_the_old_file)
{
  test_write_file ("a.npy", "old", 3);
  for (guint i = 0; i < 2; i++) {
    test_launch_fails ("Failed after iterations",
        "arraytestsrc shape=2x0 slab-size=8 ! identity error-after=50 ! %s"
        "arraysink location=a.npy",
        i == 0 ? "" : "queue ! ");
    test_assert_holds (test_read_file ("a.npy"), "old", 3);
    test_assert_files ("a.npy");
  }
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  tcase_add_test (cases, one_array_keeps_its_shape);
  tcase_add_test (cases, several_arrays_are_stacked);
  tcase_add_test (cases, random_shapes_are_joined_along_any_axis);
  tcase_add_test (cases, long_unbounded_rows_are_joined);
  tcase_add_test (cases, formats_that_numpy_lacks_are_stored_as_parts);
  tcase_add_test (cases, skipped_indices_become_zeros_with_a_warning);
  tcase_add_test (cases, a_lost_slab_gives_a_warning);
  tcase_add_test (cases, a_stream_joined_late_starts_the_file);
  tcase_add_test (cases, offsets_pass_four_gibibytes);
  tcase_add_test (cases, an_absurd_skip_is_an_error);
  tcase_add_test (cases, arrays_of_different_lengths_are_an_error);
  tcase_add_test (cases, plane_chooses_what_is_written);
  tcase_add_test (cases, a_plane_without_the_slab_axis_is_written_once);
  tcase_add_test (cases, a_whole_plane_that_changes_gives_a_warning);
  tcase_add_test (cases, an_unknown_plane_lists_the_known_ones);
  tcase_add_test (cases, an_unknown_extension_fails_before_any_data);
  tcase_add_test (cases, file_type_overrides_the_extension);
  tcase_add_test (cases, a_pipe_takes_raw_data_in_order);
  tcase_add_test (cases, a_full_disk_is_an_error);
  tcase_add_test (cases, a_size_limit_is_an_error_that_keeps_the_old_file);
  tcase_add_test (cases, a_failure_upstream_keeps_the_old_file);
}

TEST_MAIN (add_cases)
