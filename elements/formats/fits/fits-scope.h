/* Every call into CFITSIO belongs within a scope. CFITSIO may be built without
 * thread safety, and has one stack of messages. Scopes do not nest. */
#pragma once

#include <fitsio.h>

#include "elements/formats/disk-file.h"

void xcorr_fits_scope_begin (void);
void xcorr_fits_scope_end (void);

/* Within a scope, opens @file for reading by its @path, whatever characters
 * that has. A failure sets @status if it is CFITSIO's, and otherwise @error. */
fitsfile *xcorr_fits_open_literally (
    XcorrDiskFile *file, const gchar *path, gint *status, GError **error);
/* Turns a @status that reading @path gave into an error. */
gboolean xcorr_fits_check_status (
    gint status, const gchar *path, GError **error);
