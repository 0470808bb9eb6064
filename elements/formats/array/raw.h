/* Files that hold an array's bytes, and do not describe them. */
#pragma once

#include "elements/formats/array/array-file.h"

XcorrArrayReader *xcorr_raw_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_raw_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
