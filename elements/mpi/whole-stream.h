/* What the ranks' streams make together. */
#pragma once

#include "plugin/ranks/shard.h"

/* Returns: (transfer full): @stream as a text that another rank can read. */
gchar *xcorr_stream_to_text (const GstXcorrStream *stream);
GstXcorrStream *xcorr_stream_from_text (const gchar *text, GError **error);

/* Fails if @stream cannot be merged as the part that it says it is. */
gboolean xcorr_check_part (const GstXcorrStream *stream, GError **error);

/* Makes @whole, which starts as rank 0's stream, that of all the @parts. Fails
 * if they differ in more than their shares. */
gboolean xcorr_describe_whole (
    GstXcorrStream *whole, const GPtrArray *parts, GError **error);
