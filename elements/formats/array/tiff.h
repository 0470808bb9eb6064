/* TIFF and BigTIFF. libtiff reads them. They are written here, uncompressed,
 * since libtiff needs each page's size first and its rows in order. */
#pragma once

#include "elements/formats/array/array-file.h"

XcorrArrayReader *xcorr_tiff_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_tiff_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
gboolean xcorr_tiff_has_format (XcFormat format);
