/* What holds for every type of file that arraysrc and arraysink know. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "plugin/content/notes.h"
#include "plugin/content/raster.h"
#include "tests/support/array-lines.h"
#include "tests/support/arrays.h"
#include "tests/support/hdf5-reading.h"
#include "tests/support/suite.h"

#define INTEGERS " u8 i8 u16 i16 u32 i32 u64 i64 "

typedef struct {
  const gchar *name;
  const gchar *formats; /* that come back as they went */
  guint max_rank;
} FileType;

static const FileType types[] = {
  { "a.npy", INTEGERS "f16 f32 f64 cf32 cf64 ", 4 },
  { "a.H5", INTEGERS "f16 bf16 f32 f64 ci8 ci16 ci32 cf16 cbf16 cf32 cf64 ",
      4 },
  { "a.fits", INTEGERS "f32 f64 ", 4 },
  { "a.mrc", " i8 i16 u16 f16 f32 ci16 cf32 ", 4 },
  { "a.tif", INTEGERS "f16 f32 f64 ci16 ci32 cf32 cf64 ", 3 },
  { "a.pgm", " u8 u16 ", 2 },
};

static gboolean
holds (const FileType *type, XcFormat format)
{
  g_autofree gchar *word = g_strdup_printf (" %s ", xc_format_name (format));

  return strstr (type->formats, word) != NULL;
}

/* One image has no third axis in some types, so the first size exceeds 1. */
static TestShape
random_shape_for (const FileType *type, GRand *random)
{
  for (;;) {
    const TestShape shape = test_random_shape (random);

    if (holds (type, shape.format) && shape.rank >= 2 &&
        shape.rank <= type->max_rank && shape.sizes[0] > 1)
      return shape;
  }
}

static GBytes *
write_noise (const gchar *name, const TestShape *shape, guint seed)
{
  g_autoptr (TestRun) run =
      test_launch ("arraytestsrc format=%s shape=%s seed=%u slab-axis=d%u "
                   "slab-size=%u ! identity name=out ! arraysink location=%s",
          xc_format_name (shape->format), shape->text, seed, shape->slab_axis,
          shape->slab_size, name);

  return test_run_plane (run, "data");
}

static void
write_image (const gchar *name)
{
  test_run_free (test_launch (
      "arraytestsrc format=u16 shape=90x110 ! arraysink location=%s", name));
}

GST_START_TEST (random_arrays_come_back)
{
  const FileType *type = &types[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < 40; i++) {
    const TestShape shape = random_shape_for (type, random);
    g_autoptr (GBytes) expected = write_noise (type->name, &shape, i);
    g_autoptr (TestRun) run = test_launch (
        "arraysrc location=%s slab-axis=d%u slab-size=3 ! fakesink name=out",
        type->name, i % shape.rank);
    const GstXcorrInfo *info = &run->stream->info;

    test_assert_plane (run, "data", expected);
    fail_unless_equals_string (run->warnings->str, "");
    fail_unless_equals_int (info->planes[0].format, shape.format);
    fail_unless_equals_int (info->n_axes, shape.rank);
    for (guint axis = 0; axis < shape.rank; axis++)
      fail_unless_equals_uint64 (info->axes[axis].size, shape.sizes[axis]);
  }
}
GST_END_TEST

static GBytes *
crop (
    GBytes *whole, const TestShape *shape, const gint *starts, const gint *ends)
{
  const gsize size = xc_format_size (shape->format);
  const guint8 *numbers = g_bytes_get_data (whole, NULL);
  GByteArray *kept = g_byte_array_new ();

  for (gsize i = 0; i < shape->n_bytes / size; i++) {
    gboolean is_inside = TRUE;
    gsize rest = i;

    for (guint axis = shape->rank; axis-- > 0; rest /= shape->sizes[axis]) {
      const gint index = (gint) (rest % shape->sizes[axis]);

      is_inside &= index >= starts[axis] && index < ends[axis];
    }
    if (is_inside)
      g_byte_array_append (kept, numbers + i * size, size);
  }
  return g_byte_array_free_to_bytes (kept);
}

GST_START_TEST (random_regions_are_read)
{
  const FileType *type = &types[__i__];
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (guint i = 0; i < 30; i++) {
    const TestShape shape = random_shape_for (type, random);
    g_autoptr (GBytes) whole = write_noise (type->name, &shape, i);
    g_autoptr (GString) region = g_string_new (NULL);
    gint starts[4];
    gint ends[4];

    for (guint axis = 0; axis < shape.rank; axis++) {
      const gint size = (gint) shape.sizes[axis];

      starts[axis] = g_rand_int_range (random, 0, size);
      ends[axis] = g_rand_int_range (random, starts[axis], size) + 1;
      g_string_append_printf (region, ",%d:%d", starts[axis], ends[axis]);
    }

    g_autoptr (GBytes) expected = crop (whole, &shape, starts, ends);
    g_autoptr (GBytes) actual = test_output_of (
        "arraysrc location=%s region=%s slab-axis=d%u slab-size=2", type->name,
        region->str + 1, shape.slab_axis);
    test_assert_same_bytes (actual, expected);
  }
}
GST_END_TEST

static guint64
count_bytes_read (void)
{
  g_autofree gchar *text = NULL;

  fail_unless (g_file_get_contents ("/proc/self/io", &text, NULL, NULL));
  return g_ascii_strtoull (text + strlen ("rchar:"), NULL, 10);
}

GST_START_TEST (a_region_reads_little_of_the_file)
{
  const gchar *name = types[__i__].name;

  test_run_free (test_launch (
      "arraytestsrc format=u16 shape=2000x2000 ! arraysink location=%s", name));

  const guint64 before = count_bytes_read ();
  test_run_free (test_launch (
      "arraysrc location=%s region=900:920,50:90 ! fakesink", name));
  fail_unless (count_bytes_read () - before < 400000);
}
GST_END_TEST

GST_START_TEST (unbounded_arrays_are_stacked)
{
  const FileType *type = &types[__i__];
  g_autoptr (TestRun) written =
      test_launch ("arraytestsrc format=u16 shape=%s length=11 slab-size=4 "
                   "arrays=3 ! identity name=out ! arraysink location=%s",
          type->max_rank > 2 ? "5x0" : "0", type->name);
  g_autoptr (GBytes) expected = test_run_plane (written, "data");
  g_autoptr (TestRun) run = test_launch (
      "arraysrc location=%s split=true ! fakesink name=out", type->name);

  test_assert_plane (run, "data", expected);
  fail_unless_equals_int (run->buffers->len, 3);
}
GST_END_TEST

GST_START_TEST (skipped_indices_are_zero)
{
  const guint16 expected[] = { 7, 0, 0, 7, 9, 0, 0, 9 };
  g_autoptr (GPtrArray) input =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);

  for (guint start = 0; start < 4; start += 3) {
    GstBuffer *buffer = gst_buffer_new_memdup ("\7\0\t\0", 4);

    GST_BUFFER_OFFSET (buffer) = start;
    GST_BUFFER_OFFSET_END (buffer) = start + 1;
    g_ptr_array_add (input, buffer);
  }
  test_run_free (
      test_feed (TEST_CAPS ("format=u16,axes=y:x,y=2,x=0,slab-axis=x"), input,
          "arraysink location=%s", types[__i__].name));
  test_assert_holds (test_output_of ("arraysrc location=%s", types[__i__].name),
      expected, sizeof expected);
}
GST_END_TEST

GST_START_TEST (a_path_is_only_a_path)
{
  static const gchar *const stems[] = { "!a[1]", " %s%n é", "~+1", "-",
    "mem:(b)" };

  write_image (types[__i__].name);

  g_autoptr (GBytes) expected =
      test_output_of ("arraysrc location=%s", types[__i__].name);
  for (guint i = 0; i < G_N_ELEMENTS (stems); i++) {
    g_autofree gchar *name =
        g_strdup_printf ("\"%s%s\"", stems[i], types[__i__].name);

    write_image (name);

    g_autoptr (GBytes) actual = test_output_of ("arraysrc location=%s", name);
    test_assert_same_bytes (actual, expected);
  }
}
GST_END_TEST

GST_START_TEST (a_short_file_is_an_error_with_its_size)
{
  const gchar *name = types[__i__].name;

  write_image (name);
  fail_unless (truncate (name, 12345) == 0);

  g_autoptr (GstElement) pipeline =
      test_parse ("arraysrc location=%s ! fakesink", name);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  static const gchar *const sizes[][2] = { { "takes 19800", "has 12217" },
    { "stored_eof = 23896", "eof = 12345" }, { "takes 19800", "has 9465" },
    { "takes 19800", "has 11321" }, { "at least 19818", "has 12345" },
    { "takes 19800", "has 12314" } };
  test_assert_mentions (run->error, sizes[__i__][0]);
  test_assert_mentions (run->error, sizes[__i__][1]);
}
GST_END_TEST

GST_START_TEST (a_file_cut_in_its_header_is_an_error)
{
  const gchar *name = types[__i__].name;

  write_image (name);
  for (off_t size = 4200; size > 0; size = size * 2 / 3) {
    fail_unless (truncate (name, size - 1) == 0);
    test_launch_fails (name, "arraysrc location=%s ! fakesink", name);
  }
}
GST_END_TEST

static GstPadProbeReturn
cut_file (GstPad *pad, GstPadProbeInfo *probe, gpointer name)
{
  if (truncate (name, 5000) != 0)
    g_error ("cannot truncate the file");
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST (a_file_cut_while_it_is_read_is_an_error)
{
  const gchar *name = types[__i__].name;
  g_autoptr (GstElement) pipeline = test_parse (
      "arraysrc name=source location=%s slab-size=2 ! fakesink", name);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");

  write_image (name);
  gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_BUFFER, cut_file,
      (gpointer) name, NULL);

  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  test_assert_mentions (run->error, "has become shorter");
}
GST_END_TEST

GST_START_TEST (another_kind_of_file_is_an_error)
{
  const gchar *name = types[__i__].name;
  g_autofree gchar *text = g_strnfill (5000, 'x');

  test_write_file (name, text, -1);
  test_launch_fails (name, "arraysrc location=%s ! fakesink", name);
}
GST_END_TEST

GST_START_TEST (a_full_disk_is_an_error)
{
  fail_unless (symlink ("/dev/full", types[__i__].name) == 0);
  test_launch_fails ("No space left",
      "arraytestsrc format=u16 shape=4x4 ! arraysink location=%s",
      types[__i__].name);
}
GST_END_TEST

GST_START_TEST (no_room_for_the_last_byte_keeps_the_old_file)
{
  const gchar *name = types[__i__].name;
  /* Large, since the limit also holds for any log that this process writes. */
  g_autoptr (GstElement) pipeline =
      test_parse ("arraytestsrc backend=cpu format=u16 shape=3000x3001 ! "
                  "arraysink location=%s",
          name);
  struct rlimit usual;
  GStatBuf whole;

  test_run_free (test_run_pipeline (pipeline, NULL));
  fail_unless (
      g_stat (name, &whole) == 0 && getrlimit (RLIMIT_FSIZE, &usual) == 0);
  test_write_file (name, "old", 3);

  const struct rlimit low = { whole.st_size - 1, usual.rlim_max };
  fail_unless (setrlimit (RLIMIT_FSIZE, &low) == 0);
  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  fail_unless (setrlimit (RLIMIT_FSIZE, &usual) == 0);

  test_assert_mentions (run->error, "File too large");
  test_assert_holds (test_read_file (name), "old", 3);
  test_assert_files (name);
}
GST_END_TEST

GST_START_TEST (what_a_type_cannot_hold_is_an_error)
{
  static const gchar *const cases[][3] = {
    { "shape=4x5", "a.pgm",
        "a.pgm would get f32 4x5, but a file of type pgm holds only u8 u16; "
        "put arrayconvert format" },
    { "shape=4 format=cf32", "a.fits", "put arrayconvert part=" },
    { "shape=4 format=f64", "a.mrc", "f64 4, but a file of type mrc" },
    { "shape=4 format=ci4", "a.h5", "ci4 4, but a file of type hdf5" },
    { "shape=4 format=bf16", "a.tif", "bf16 4, but a file of type tiff" },
    { "shape=0x2x3x4", "a.tif",
        "4 axes, but a file of type tiff holds at most 3" },
    { "shape=2x3 format=u8 arrays=0", "a.pgm", "a second array adds an axis" },
    { "shape=4", "a.h5 dataset=maps/", "names a group" },
    { "shape=4", "a.tif dataset=a", "dataset is for files of type hdf5" },
    { "shape=4", "a.npy byte-order=big",
        "byte-order is for files of type raw" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    test_launch_fails (cases[i][2],
        "arraytestsrc slab-size=2 %s ! arraysink location=%s", cases[i][0],
        cases[i][1]);
  test_assert_files ("");
}
GST_END_TEST

static GstPadProbeReturn
replace_tag (GstPad *pad, GstPadProbeInfo *probe, gpointer stream)
{
  if (GST_EVENT_TYPE (probe->data) == GST_EVENT_TAG) {
    gst_event_unref (probe->data);
    probe->data = gst_xcorr_stream_tag_event (stream, NULL);
  }
  return GST_PAD_PROBE_OK;
}

/* Writes with a no-data value, a short note and a long one. */
static void
write_annotated (const gchar *name, const gchar *format, gdouble no_data)
{
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  g_autofree gchar *long_text = g_strnfill (3000, '\'');
  g_autoptr (GstElement) pipeline =
      test_parse ("arraytestsrc name=source format=%s shape=3x4 ! identity "
                  "name=out ! arraysink location=%s",
          format, name);
  g_autoptr (GstElement) source =
      gst_bin_get_by_name (GST_BIN (pipeline), "source");

  gst_xcorr_stream_set_no_data (stream, no_data);
  gst_xcorr_stream_set_note (stream, "window", "5x7");
  gst_xcorr_stream_set_note (stream, "long", long_text);
  gst_pad_add_probe (source->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
      replace_tag, stream, NULL);

  g_autoptr (TestRun) run = test_run_pipeline (pipeline, NULL);
  g_autoptr (GBytes) actual = test_output_of ("arraysrc location=%s", name);
  test_assert_plane (run, "data", actual);
}

GST_START_TEST (the_no_data_value_comes_back)
{
  static const gchar *const names[] = { "a.h5", "a.fits", "a.tif" };
  static const struct {
    const gchar *format;
    gdouble value;
  } cases[] = { { "f32", NAN }, { "f64", -0.1 }, { "u16", 0 }, { "i8", -128 },
    { "u8", -9999 }, { "f32", -INFINITY } };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    for (guint j = 0; j < G_N_ELEMENTS (cases); j++) {
      gdouble value;

      write_annotated (names[i], cases[j].format, cases[j].value);

      g_autoptr (TestRun) run = test_launch (
          "arraysrc location=%s region=1: ! fakesink name=out", names[i]);
      fail_unless (gst_xcorr_stream_get_no_data (run->stream, &value));
      fail_unless (
          isnan (cases[j].value) ? isnan (value) : value == cases[j].value,
          "%s gave %g", names[i], value);
    }
}
GST_END_TEST

GST_START_TEST (there_is_no_no_data_value_unless_one_was_written)
{
  gdouble value;

  write_image (types[__i__].name);

  g_autoptr (TestRun) run = test_launch (
      "arraysrc location=%s ! fakesink name=out", types[__i__].name);
  fail_if (gst_xcorr_stream_get_no_data (run->stream, &value));
}
GST_END_TEST

GST_START_TEST (notes_are_recorded)
{
  static const gchar *const cases[][2] = { { "a.h5", "5x7" },
    { "a.fits", "HIERARCH XCORR WINDOW = '5x7'" },
    { "a.fits", "HISTORY long=''" }, { "a.tif", "window=5x7\nlong=''" },
    { "a.mrc", "window=5x7  " } };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    write_annotated (cases[i][0], "f32", 0);

    g_autoptr (GBytes) file = test_read_file (cases[i][0]);
    fail_unless (memmem (g_bytes_get_data (file, NULL), g_bytes_get_size (file),
                     cases[i][1], strlen (cases[i][1])) != NULL,
        "%s lacks %s", cases[i][0], cases[i][1]);
  }
}
GST_END_TEST

GST_START_TEST (a_dataset_may_have_a_long_path)
{
  g_autoptr (GString) path = g_string_new (NULL);

  for (guint i = 0; i < 30; i++)
    g_string_append_printf (path, "/%0*u", (gint) (1 + i * i * i), i);
  test_run_free (test_launch (
      "arraytestsrc shape=3 pattern=ramp ! arraysink location=a.h5 dataset=%s",
      path->str));

  g_autofree gdouble *numbers = test_hdf5_numbers ("a.h5", path->str, 3);
  fail_unless (numbers[1] == 1 && numbers[2] == 2);
  test_launch_fails ("dataset=b is not in a.h5, which has: 0/01/",
      "arraysrc location=a.h5 dataset=b ! fakesink");
  fail_unless_equals_int (test_hdf5_count_open (), 0);
}
GST_END_TEST

GST_START_TEST (a_tiff_past_four_gibibytes_is_big)
{
  g_autoptr (GPtrArray) input =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
  gchar signature[4];

  for (guint64 row = 0; row < 2; row++) {
    GstBuffer *buffer = gst_buffer_new_memdup (row == 0 ? "abcd" : "wxyz", 4);

    GST_BUFFER_OFFSET (buffer) = row * 1100000000;
    GST_BUFFER_OFFSET_END (buffer) = GST_BUFFER_OFFSET (buffer) + 1;
    g_ptr_array_add (input, buffer);
  }
  test_run_free (test_feed (TEST_CAPS ("format=u8,axes=y:x,y=0,x=4"), input,
      "arraysink location=a.tif"));

  const gint file = open ("a.tif", O_RDONLY | O_CLOEXEC);
  fail_unless (file >= 0 && read (file, signature, 4) == 4);
  close (file);
  fail_unless_equals_string (signature, "II+");
  test_assert_holds (
      test_output_of ("arraysrc location=a.tif region=1099999999:,1:"),
      "\0\0\0xyz", 6);
}
GST_END_TEST

static void
add_cases (TCase *cases)
{
  TEST_ADD_FOR_EACH (cases, random_arrays_come_back, types);
  TEST_ADD_FOR_EACH (cases, random_regions_are_read, types);
  TEST_ADD_FOR_EACH (cases, a_region_reads_little_of_the_file, types);
  TEST_ADD_FOR_EACH (cases, unbounded_arrays_are_stacked, types);
  TEST_ADD_FOR_EACH (cases, skipped_indices_are_zero, types);
  TEST_ADD_FOR_EACH (cases, a_path_is_only_a_path, types);
  TEST_ADD_FOR_EACH (cases, a_short_file_is_an_error_with_its_size, types);
  TEST_ADD_FOR_EACH (cases, a_file_cut_in_its_header_is_an_error, types);
  TEST_ADD_FOR_EACH (cases, a_file_cut_while_it_is_read_is_an_error, types);
  TEST_ADD_FOR_EACH (cases, another_kind_of_file_is_an_error, types);
  TEST_ADD_FOR_EACH (cases, a_full_disk_is_an_error, types);
  TEST_ADD_FOR_EACH (
      cases, no_room_for_the_last_byte_keeps_the_old_file, types);
  tcase_add_test (cases, what_a_type_cannot_hold_is_an_error);
  tcase_add_test (cases, the_no_data_value_comes_back);
  TEST_ADD_FOR_EACH (
      cases, there_is_no_no_data_value_unless_one_was_written, types);
  tcase_add_test (cases, notes_are_recorded);
  tcase_add_test (cases, a_dataset_may_have_a_long_path);
  tcase_add_test (cases, a_tiff_past_four_gibibytes_is_big);
}

TEST_MAIN (add_cases)
