/* What a stream says of itself, as a result that has no data yet. */
#pragma once

#include "elements/formats/table/result.h"
#include "gst/xcorr/stream.h"

/* @result borrows from @stream, but the caller frees its tables and settings.
 */
void xcorr_result_describe (const GstXcorrStream *stream, XcorrResult *result);
/* Returns: (transfer full): the settings alone. */
GStrv xcorr_result_list_settings (const GstXcorrStream *stream);
/* Whether two streams differ in nothing but their settings. */
gboolean xcorr_result_can_stack (
    const GstXcorrStream *a, const GstXcorrStream *b);
/* @arrays holds the settings of each array. Returns: (transfer full): those of
 * all, where one that varies lists its texts, separated by "; ". */
GStrv xcorr_result_join_settings (const GPtrArray *arrays);
