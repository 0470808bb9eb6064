/* A survey's footprint: CUTE's text mask or a HEALPix map, told apart by
 * content. */
#pragma once

#include <glib.h>

#include "kernels/randoms/footprint.h"

/* @column names the column of a map, and is NULL for the first. */
XcFootprint *xcorr_mask_file_read (
    const gchar *path, const gchar *column, GError **error);
void xcorr_mask_free (XcFootprint *footprint);
