#include "tests/support/array-lines.h"

#include "tests/support/suite.h"

GBytes *
test_output_of (const gchar *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree gchar *line = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autoptr (TestRun) run = test_launch ("%s ! fakesink name=out", line);
  return test_run_plane (run, run->stream->info.planes[0].name);
}

void
test_assert_plane_is (const TestRun *run, const gchar *description)
{
  g_autofree gchar *actual = gst_xcorr_info_describe (&run->stream->info, 0);

  fail_unless_equals_string (actual, description);
}

void
test_assert_holds (GBytes *actual, gconstpointer data, gsize size)
{
  g_autoptr (GBytes) expected = g_bytes_new_static (data, size);

  test_assert_same_bytes (actual, expected);
  g_bytes_unref (actual);
}

TestShape
test_random_shape (GRand *random)
{
  TestShape shape = { 0 };
  gint used = 0;

  shape.format = g_rand_int_range (random, XC_FORMAT_U8, XC_N_FORMATS);
  shape.rank = g_rand_int_range (random, 1, G_N_ELEMENTS (shape.sizes) + 1);
  shape.n_bytes = xc_format_size (shape.format);
  for (guint i = 0; i < shape.rank; i++) {
    const gint size = g_rand_int_range (random, 1, 14);

    shape.sizes[i] = size;
    shape.n_bytes *= size;
    used += g_snprintf (shape.text + used, sizeof shape.text - used, "%s%d",
        i > 0 ? "x" : "", size);
  }
  shape.slab_axis = g_rand_int_range (random, 0, (gint) shape.rank);
  shape.slab_size =
      g_rand_int_range (random, 1, (gint) shape.sizes[shape.slab_axis] + 1);
  return shape;
}
