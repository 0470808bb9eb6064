/* A launch line whose unlinked pads an application feeds and reads. */
#pragma once

#include <gst/gst.h>

/* Starts GStreamer, and loads our plugins if it has not found them.
 * Returns: (transfer full): a pipeline, even for a line of one element. */
GstElement *xcorr_launch_line_parse (const gchar *line, GError **error);
/* Returns: (transfer full): the pad for each of @names, as
 * gst_xcorr_runner_new() takes them. No other sink pad may be unlinked. */
GPtrArray *xcorr_launch_line_find_inputs (
    GstElement *pipeline, const gchar *const *names, GError **error);
/* Returns: (transfer full): the unlinked source pads. */
GPtrArray *xcorr_launch_line_list_outputs (GstElement *pipeline);
