/* The bytes of a file, unpacked if it is gzipped. Unlike gzread(), it does not
 * pass over what follows the gzip data. */
#pragma once

#include <glib.h>

typedef struct XcorrTextBytes XcorrTextBytes;

XcorrTextBytes *xcorr_text_bytes_open (const gchar *path, GError **error);
void xcorr_text_bytes_free (XcorrTextBytes *self);

/* Gives the count, which is below @size only at the end, or -1. */
gssize xcorr_text_bytes_read (
    XcorrTextBytes *self, gchar *bytes, guint size, GError **error);
