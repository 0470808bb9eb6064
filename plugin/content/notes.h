/* The settings that made a stream, which file sinks record where they can. */
#pragma once

#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

/* A name is a letter followed by letters, digits, `-` and `_`. */
void gst_xcorr_stream_set_note (
    GstXcorrStream *stream, const gchar *name, const gchar *text);
/* NULL if there is no such note. */
const gchar *gst_xcorr_stream_get_note (
    const GstXcorrStream *stream, const gchar *name);
/* Returns: (transfer full): the names, in the order of setting; never NULL. */
GStrv gst_xcorr_stream_list_notes (const GstXcorrStream *stream);
gboolean gst_xcorr_stream_is_equal_but_for_notes (
    const GstXcorrStream *a, const GstXcorrStream *b);

G_END_DECLS
