/* A check of text from outside, before GStreamer parses it as caps or as a
 * structure. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* That parser recurses into every kind of bracket, and its time doubles with
 * each structure that lies in square ones. */
gboolean gst_xcorr_text_is_shallow (const gchar *text);

G_END_DECLS
