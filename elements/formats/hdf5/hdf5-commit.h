/* Takes a growing HDF5 file from one whole state to the next, in writes after
 * each of which it can be read. So it survives the death of its writer.
 *
 * A kill cannot split a write within one page. The first page holds the
 * superblock and the first object headers, and so the sizes of those datasets,
 * which all change in the last write. No node of a chunk index straddles pages,
 * and a node is written before its children, which lose entries when they
 * split. This holds for HDF5's oldest format, if after the first commit only
 * those datasets change, and only by growing, without filters. */
#pragma once

#include <glib.h>
#include <hdf5.h>

G_BEGIN_DECLS

typedef struct XcorrHdf5Commit XcorrHdf5Commit;

XcorrHdf5Commit *xcorr_hdf5_commit_new (void);
void xcorr_hdf5_commit_free (XcorrHdf5Commit *commit);

/* Places @size new bytes in a file that ends at @end, which it moves. */
haddr_t xcorr_hdf5_commit_allocate (
    XcorrHdf5Commit *commit, H5FD_mem_t kind, hsize_t size, haddr_t *end);

/* Takes a write that a reader must not see yet. Returns FALSE for any other. */
gboolean xcorr_hdf5_commit_hold (XcorrHdf5Commit *commit, H5FD_mem_t kind,
    haddr_t address, gsize size, gconstpointer bytes);
/* Gives such a write back. */
gboolean xcorr_hdf5_commit_recall (
    const XcorrHdf5Commit *commit, haddr_t address, gsize size, gpointer bytes);

typedef void (*XcorrHdf5WriteFunc) (
    gpointer user_data, haddr_t address, gsize size, gconstpointer bytes);

/* Makes the writes that were held. The file already has its new size, @end. */
void xcorr_hdf5_commit_apply (XcorrHdf5Commit *commit, haddr_t end,
    XcorrHdf5WriteFunc write, gpointer user_data);

G_END_DECLS
