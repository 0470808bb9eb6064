/* Reads datasets whose chunks may be damaged or absent. These calls need a
 * scope. */
#pragma once

#include <glib.h>
#include <hdf5.h>

/* Remembers which chunks of one dataset have been checked. */
typedef struct XcorrHdf5Chunks XcorrHdf5Chunks;

/* H5Dread(), except that it fails for a chunk that unpacks to the wrong size:
 * HDF5 would read past the end of a short one, and hold all of a long one.
 * @chunks points to NULL at first, or is NULL for a dataset's only read. */
gboolean xcorr_hdf5_read (XcorrHdf5Chunks **chunks, hid_t dataset, hid_t type,
    hid_t in_memory, hid_t in_file, gpointer data);
/* Takes NULL too. */
void xcorr_hdf5_chunks_free (XcorrHdf5Chunks *chunks);

/* H5Dopen2() with a cache of @n_bytes, or of one chunk if that is more: one
 * that does not fit would be decoded again for each read. */
hid_t xcorr_hdf5_open_cached (hid_t file, const gchar *name, gsize n_bytes);

/* Closes @dataset and opens it again, if a smaller cache than its own holds any
 * @n_rows adjacent indices of its first axis. */
hid_t xcorr_hdf5_shrink_cache (
    hid_t file, const gchar *name, hid_t dataset, guint64 n_rows);

/* What HDF5 would make up in @dataset, because its writer left it out.
 * Returns: (transfer full) (nullable): a clause that says so. */
gchar *xcorr_hdf5_describe_unwritten (hid_t dataset);
/* Whether its writer chose a value for such parts. */
gboolean xcorr_hdf5_has_fill_value (hid_t dataset);
/* Fails if there are any, whatever the value. */
gboolean xcorr_hdf5_check_stored (
    hid_t dataset, const gchar *path, GError **error);
