/* The compression of HDF5 datasets. */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* Within a scope, makes sure that @dataset can be decoded. If it uses h5py's
 * LZF and HDF5 has no such filter, HDF5 gets ours and keeps it. */
gboolean xcorr_hdf5_filters_check (
    hid_t dataset, const gchar *path, GError **error);

/* What a dataset's chunks went through. */
typedef struct {
  guint count; /* 0 if there is nothing to check */
  H5Z_filter_t ids[H5Z_MAX_NFILTERS];
  guint64 chunk_bytes;
  gboolean is_size_known; /* or else it is within a factor of 4 */
} XcorrHdf5Filters;

/* Needs a scope. @chunk_bytes is for the type that H5Dget_type() gives. */
XcorrHdf5Filters xcorr_hdf5_filters_of (hid_t dataset, guint64 chunk_bytes);
/* Whether stored @bytes decode to a whole chunk, as far as gzip, LZF, shuffling
 * and checksums tell. It keeps nothing of them, and needs no scope. */
gboolean xcorr_hdf5_filters_give_chunk (const XcorrHdf5Filters *filters,
    guint32 skipped, const guint8 *bytes, gsize size);
