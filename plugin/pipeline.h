/* Questions about the pipeline that an element is in. */
#pragma once

#include <gst/gst.h>

/* Returns: (transfer full): the outermost bin, or @element if it has none. */
GstElement *xcorr_top_of (GstElement *element);
guint xcorr_count_sinks (GstElement *element);
