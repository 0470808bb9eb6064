/* The compression of HDF5 datasets. */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* Within a scope, makes sure that @dataset can be decoded. If it uses h5py's
 * LZF and HDF5 has no such filter, HDF5 gets ours and keeps it. */
gboolean xcorr_hdf5_filters_check (
    hid_t dataset, const gchar *path, GError **error);
