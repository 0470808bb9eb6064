/* Numbers in settings, and in the notes that record them. */
#pragma once

#include "gst/xcorr/stream.h"

/* A finite number, with any spaces around it. */
gboolean xcorr_number_parse (const gchar *text, gdouble *value);
/* Returns: (transfer full): short text that gives exactly @value. */
gchar *xcorr_number_to_string (gdouble value);
void xcorr_note_number (
    GstXcorrStream *output, const gchar *name, gdouble value);
