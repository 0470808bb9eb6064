/* Before long work, an element tells the sinks after it which tables and planes
 * its result may have, so that a mistyped `table` shows at once. */
#pragma once

#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

/* The result may have the tables and planes of @outline, and those in @tables
 * and @planes, which are separated by spaces. Fails if a sink wants another. */
gboolean gst_xcorr_forecast_send (GstElement *element,
    const GstXcorrStream *outline, const gchar *tables, const gchar *planes,
    GError **error);

/* For an element whose output has the names of its input. */
void gst_xcorr_forecast_pass_through (GstElement *element);
gboolean xcorr_forecast_passes_through (GstElement *element);

gboolean gst_xcorr_is_forecast (GstQuery *query);
/* For a sink that wants the table or plane @name, or any if that is NULL.
 * Returns what its query function must: TRUE for an objection. */
gboolean gst_xcorr_forecast_answer (
    GstQuery *query, GstElement *sink, const gchar *name);

G_END_DECLS
