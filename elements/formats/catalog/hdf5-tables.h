/* Finds the datasets that make up a table of an HDF5 file. */
#pragma once

#include "elements/formats/hdf5/hdf5-scope.h"

/* Within a scope. A table is one compound dataset or one of two axes, or the
 * other datasets of a group. @wanted is its path, or NULL for the only one.
 * Returns: (transfer full): the paths of the datasets.
 * Sets @is_absent if there is no such table, rather than several. */
GPtrArray *xcorr_hdf5_find_table (hid_t file, const gchar *path,
    const gchar *wanted, gboolean *is_absent, GError **error);
