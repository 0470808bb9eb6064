/* A HEALPix map in the first table of a FITS file. */
#pragma once

#include <glib.h>

#include "kernels/randoms/footprint.h"

/* Gives the pixels that are above 0 in @column, or in the first column of
 * values if that is NULL. @footprint starts as zeros, and its arrays need
 * g_free() even after a failure. */
gboolean xcorr_healpix_file_read (const gchar *path, const gchar *column,
    XcFootprint *footprint, GError **error);
