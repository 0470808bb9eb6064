/* The compression of HDF5 datasets. */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* Within a scope, makes sure that @dataset can be decoded. If it uses h5py's
 * LZF and HDF5 has no such filter, HDF5 gets ours and keeps it.
 * Returns: (transfer full) (nullable): the name of a filter that is missing. */
gchar *xcorr_hdf5_filters_provide (hid_t dataset);
