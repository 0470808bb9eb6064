/* Every call into CFITSIO belongs within a scope. CFITSIO may be built without
 * thread safety, and has one stack of messages. Scopes do not nest. */
#pragma once

#include <fitsio.h>
#include <glib.h>

void xcorr_fits_scope_begin (void);
void xcorr_fits_scope_end (void);

/* Within a scope, opens @path for reading, whatever characters it has. */
fitsfile *xcorr_fits_open_literally (const gchar *path, gint *status);
/* Turns a @status that reading @path gave into an error. */
gboolean xcorr_fits_check_status (
    gint status, const gchar *path, GError **error);
