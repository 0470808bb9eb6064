/* What an HDF5 dataset's attributes say of its numbers. This needs a scope. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/catalog/hdf5-column-set.h"

/* @set must be the last that was added to @file. */
void xcorr_hdf5_add_units (
    hid_t handle, const XcorrHdf5ColumnSet *set, XcorrColumnFile *file);

/* Returns: (transfer full) (nullable): a warning, if the numbers of @dataset
 * are meant to be scaled, as netCDF's packed ones are. */
gchar *xcorr_hdf5_describe_packing (hid_t dataset);

XcorrNoData xcorr_hdf5_read_no_data (hid_t dataset);
