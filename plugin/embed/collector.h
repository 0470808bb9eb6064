/* The sink behind each output of a runner. It joins slabs into arrays, on the
 * device that they come from, and leaves an array of one slab where it is. */
#pragma once

#include <gst/gst.h>

/* Takes @result. FALSE means that no more are wanted. */
typedef gboolean (*XcorrResultFunc) (
    const gchar *output, GstSample *result, gpointer user_data);

/* Returns: (transfer floating): an element with the pad `sink`. */
GstElement *xcorr_collector_new (const gchar *output, gboolean joins_unbounded,
    XcorrResultFunc deliver, gpointer user_data);
