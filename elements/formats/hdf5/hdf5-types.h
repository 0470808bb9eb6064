/* Number formats as HDF5 types. These calls need a scope. */
#pragma once

#include <glib.h>
#include <hdf5.h>

#include "kernels/runtime/format.h"

/* The attribute for the no-data value, as netCDF and GDAL name it. */
#define XCORR_HDF5_NO_DATA "_FillValue"

/* A little-endian type for any format but ci4, which the caller closes. Complex
 * ones have h5py's members, r and i. */
hid_t xcorr_hdf5_type_new (XcFormat format);
/* Finds the @format that holds the numbers of @stored, and returns the type to
 * read them with. Gives H5I_INVALID_HID if there is none. */
hid_t xcorr_hdf5_type_for_reading (hid_t stored, XcFormat *format);
/* Returns: (transfer full): words such as "text", for an error. */
gchar *xcorr_hdf5_type_describe (hid_t type);
