/* Source lists in FITS tables, as LoBES, WODEN and GLEAM-X write them. */
#pragma once

#include "elements/formats/sky/source-list.h"

/* Appends the file's sources to @list. */
gboolean xcorr_fits_list_read (
    const gchar *path, XcorrSourceList *list, GError **error);
