/* A part of a file's array, as users write it: 100:200,0:50. */
#pragma once

#include "elements/formats/array/array-file.h"

/* Takes @whole, even if it fails, and reads only what @text names. Each axis
 * has START:END, either or both of which may be left out, or one index, which
 * drops the axis. Axes after the last one named are whole. */
XcorrArrayReader *xcorr_region_new (XcorrArrayReader *whole, const gchar *text,
    const gchar *path, GError **error);
