#include "tests/support/pictures.h"

#include "plugin/content/raster.h"
#include "tests/support/suite.h"

TestRun *
test_feed_image (XcFormat format, guint rows, guint columns,
    gconstpointer samples, const gdouble *no_data, const gchar *element,
    const gchar *settings)
{
  const guint64 sizes[] = { rows, columns };
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  g_autoptr (GPtrArray) script =
      g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  g_autoptr (GstElement) pipeline =
      test_parse ("identity name=in ! %s %s ! fakesink name=out async=false",
          element, settings);
  GstSegment segment;

  fail_unless (
      gst_xcorr_info_init (&stream->info, NULL, format, NULL, 2, sizes, NULL));
  if (no_data != NULL)
    gst_xcorr_stream_set_no_data (stream, *no_data);
  gst_segment_init (&segment, GST_FORMAT_TIME);

  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_ptr_array_add (script, gst_event_new_stream_start ("image"));
  g_ptr_array_add (script, gst_event_new_caps (caps));
  g_ptr_array_add (script, gst_event_new_segment (&segment));
  g_ptr_array_add (script, gst_xcorr_stream_tag_event (stream, NULL));
  g_ptr_array_add (script,
      gst_buffer_new_memdup (
          samples, xc_format_size (format) * rows * columns));
  test_set_script (pipeline, script);

  TestRun *run = test_run_pipeline (pipeline, NULL);
  fail_if (run->error != NULL, "%s", run->error);
  return run;
}

GBytes *
test_run_bytes (const TestRun *run)
{
  GByteArray *bytes = g_byte_array_new ();

  for (guint i = 0; i < run->buffers->len; i++) {
    const guint used = bytes->len;
    const gsize size = gst_buffer_get_size (run->buffers->pdata[i]);

    g_byte_array_set_size (bytes, used + (guint) size);
    gst_buffer_extract (run->buffers->pdata[i], 0, bytes->data + used, size);
  }
  return g_byte_array_free_to_bytes (bytes);
}
