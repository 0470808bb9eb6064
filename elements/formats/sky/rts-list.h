/* The text source lists of the MWA's Real Time System. */
#pragma once

#include "elements/formats/sky/source-list.h"

/* Appends the file's sources to @list. */
gboolean xcorr_rts_list_read (
    const gchar *path, XcorrSourceList *list, GError **error);
