#include "tests/support/count-inputs.h"

#include <math.h>

#include "tests/support/numbers.h"
#include "tests/support/suite.h"

#define SLAB_ROWS 150

static GBytes *
store (XcFormat format, const gdouble *values, gsize step, gsize count)
{
  const gsize size = count * xc_format_size (format);
  gpointer data = g_malloc (size);

  for (gsize i = 0; i < count; i++)
    test_set_part (format, data, i, values[i * step]);
  return g_bytes_new_take (data, size);
}

static void
add_array (GString *caps, GPtrArray *planes, const gchar *type,
    const gdouble *rows, gsize n_rows)
{
  g_autofree gchar *format = g_strndup (type, 3);
  const gsize width = (gsize) g_ascii_digit_value (type[4]);

  g_string_append_printf (caps, ",format=%s,axes=(string)d0:d1,d0=%zu,d1=%zu",
      format, n_rows, width);
  g_ptr_array_add (
      planes, store (xc_format_from_name (format), rows, 1, n_rows * width));
}

static void
add_columns (GString *caps, GPtrArray *planes, const gchar *columns,
    const gdouble *rows, gsize n_rows)
{
  g_auto (GStrv) roles = g_strsplit (columns, " ", -1);
  const guint width = g_strv_length (roles);

  g_string_append_printf (caps,
      ",content=catalog,axes=row,row=%zu,format=f64,plane=(string)%s", n_rows,
      roles[0]);
  for (guint k = 0; k < width; k++) {
    const XcFormat format =
        g_str_equal (roles[k], "region") ? XC_FORMAT_I32 : XC_FORMAT_F64;

    if (k > 0)
      g_string_append_printf (caps, "%s%s/%s/row", k == 1 ? ",planes=" : "+",
          roles[k], xc_format_name (format));
    g_ptr_array_add (planes, store (format, rows + k, width, n_rows));
  }
}

TestCountInput *
test_count_input_new (const gchar *columns, const gdouble *rows, gsize n_rows)
{
  g_autoptr (GPtrArray) planes =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  TestCountInput *points = g_new (TestCountInput, 1);

  points->caps = g_string_new (GST_XCORR_MEDIA_TYPE);
  (columns[0] == 'f' ? add_array : add_columns) (
      points->caps, planes, columns, rows, n_rows);
  points->buffers = test_cut_array (
      points->caps->str, (GBytes **) planes->pdata, n_rows, SLAB_ROWS);
  return points;
}

void
test_count_input_free (TestCountInput *points)
{
  g_string_free (points->caps, TRUE);
  g_ptr_array_unref (points->buffers);
  g_free (points);
}

TestRun *
test_paircount (const TestCountInput *sink, const TestCountInput *reference,
    const gchar *settings)
{
  g_autoptr (GstElement) pipeline =
      test_parse ("appsrc name=a ! paircount name=p %s ! fakesink name=out %s",
          settings, reference != NULL ? "appsrc name=b ! p.reference" : "");

  test_set_input (pipeline, "a", sink->caps->str, sink->buffers);
  if (reference != NULL)
    test_set_input (pipeline, "b", reference->caps->str, reference->buffers);
  return test_run_pipeline (pipeline, NULL);
}

gdouble *
test_run_numbers (const TestRun *run, const gchar *name, gsize count)
{
  fail_if (run->error != NULL, "%s", run->error);
  fail_unless (run->buffers->len > 0);

  const GstXcorrInfo *info = &run->stream->info;
  g_autoptr (GBytes) plane = test_run_plane (run, name);
  const XcFormat format =
      info->planes[gst_xcorr_info_find_plane (info, name)].format;
  gdouble *numbers = g_new (gdouble, count);

  fail_unless_equals_uint64 (
      g_bytes_get_size (plane), count * xc_format_size (format));
  for (gsize i = 0; i < count; i++)
    numbers[i] =
        (gdouble) test_get_part (format, g_bytes_get_data (plane, NULL), i);
  return numbers;
}

void
test_assert_numbers (const TestRun *run, const gchar *name,
    const gdouble *expected, gsize count, gdouble tolerance)
{
  g_autofree gdouble *actual = test_run_numbers (run, name, count);

  for (gsize i = 0; i < count; i++)
    if (!(fabs (actual[i] - expected[i]) <=
            tolerance * fmax (fabs (expected[i]), 1)))
      fail ("%s[%zu] is %.17g, not %.17g", name, i, actual[i], expected[i]);
}
