/* One dataset of an HDF5 file as an array. */
#pragma once

#include "elements/formats/array/array-file.h"

XcorrArrayReader *xcorr_hdf5_array_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
XcorrArrayWriter *xcorr_hdf5_array_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
gboolean xcorr_hdf5_array_has_format (XcFormat format);
