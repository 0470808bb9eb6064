/* Running a launch line from a program. */
#include "examples/demo.h"

GstElement *
make_pipeline (const char *line, GError **error)
{
  GstElement *pipeline =
      gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  return pipeline != NULL ? gst_object_ref_sink (pipeline) : NULL;
}

GstMessage *
next_message (GstElement *pipeline, GError **error)
{
  /* If the pipeline could not start, the reason is here too. */
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message =
      gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE,
          GST_MESSAGE_ELEMENT | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ELEMENT)
    return g_steal_pointer (&message);
  if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR)
    gst_message_parse_error (message, error, NULL);
  return NULL;
}
