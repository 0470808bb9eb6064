/* FITS images. CFITSIO reads their headers and compressed tiles. They are
 * written here, since CFITSIO needs the shape first. */
#pragma once

#include "elements/formats/array/array-file.h"

XcorrArrayReader *xcorr_fits_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_fits_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
gboolean xcorr_fits_has_format (XcFormat format);
