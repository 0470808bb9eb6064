/* Netpbm's grey maps. Binary and plain ones are read, and binary ones written.
 */
#pragma once

#include "elements/formats/array/array-file.h"

XcorrArrayReader *xcorr_pgm_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_pgm_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
gboolean xcorr_pgm_has_format (XcFormat format);
