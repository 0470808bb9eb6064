#include "tests/support/arrays.h"

#include "tests/support/suite.h"

TestArray *
test_array_new (const gchar *caps, guint64 length, guint64 slab_size)
{
  static guint32 seed;
  g_autoptr (GRand) random = g_rand_new_with_seed (++seed);
  g_autoptr (GstCaps) parsed = gst_caps_from_string (caps);
  g_autoptr (GError) error = NULL;
  TestArray *array = g_new0 (TestArray, 1);
  GstXcorrLayout layout;

  if (!gst_xcorr_info_from_caps (&array->info, parsed, &error))
    fail ("%s: %s", caps, error->message);
  fail_unless (gst_xcorr_info_layout (&array->info, length, &layout));
  for (guint i = 0; i < array->info.n_planes; i++)
    array->planes[i] = test_random_bytes (random, layout.sizes[i]);
  array->caps = caps;
  array->buffers = test_cut_array (caps, array->planes, length, slab_size);
  return array;
}

void
test_array_free (TestArray *array)
{
  for (guint i = 0; i < array->info.n_planes; i++)
    g_bytes_unref (array->planes[i]);
  g_ptr_array_unref (array->buffers);
  g_free (array);
}

void
test_array_feed (
    const TestArray *array, GstElement *pipeline, const gchar *appsrc)
{
  test_set_input (pipeline, appsrc, array->caps, array->buffers);
}

void
test_assert_plane (const TestRun *run, const gchar *name, GBytes *expected)
{
  fail_if (run->error != NULL, "%s", run->error);

  g_autoptr (GBytes) actual = test_run_plane (run, name);
  test_assert_same_bytes (actual, expected);
}

void
test_assert_array (const TestRun *run, const TestArray *array)
{
  for (guint i = 0; i < array->info.n_planes; i++)
    test_assert_plane (run, array->info.planes[i].name, array->planes[i]);
  fail_unless_equals_int (run->stream->info.n_planes, array->info.n_planes);
}

void
test_assert_file (const gchar *path, GBytes *expected)
{
  g_autoptr (GBytes) actual = test_read_file (path);

  test_assert_same_bytes (actual, expected);
}

void
test_assert_files (const gchar *names)
{
  g_autofree gchar *actual = test_list_files ();

  fail_unless_equals_string (actual, names);
}
