/* An HDF5 file driver whose writes never fail. After a failed write HDF5 cannot
 * close the file, and then crashes at exit. So this driver notes the error for
 * its owner to report, and holds later writes in memory until the file closes.
 * The owner must stop writing once there is an error. */
#pragma once

#include <glib.h>
#include <hdf5.h>

G_BEGIN_DECLS

typedef struct XcorrHdf5Storage XcorrHdf5Storage;

typedef enum {
  XCORR_HDF5_REPLACE,
  /* What HDF5 does not overwrite stays. */
  XCORR_HDF5_KEEP_CONTENTS,
  /* The file shows only what has been committed, on the terms of
   * hdf5-commit.h. */
  XCORR_HDF5_COMMITTED,
} XcorrHdf5Mode;

/* These three need a scope. HDF5 sees an empty file at @path. */
XcorrHdf5Storage *xcorr_hdf5_storage_new (
    const gchar *path, XcorrHdf5Mode mode);
/* Makes H5Fcreate() with the properties @access write to @storage. */
void xcorr_hdf5_storage_attach (XcorrHdf5Storage *storage, hid_t access);
/* Comes after H5Fclose(), and returns the final error. */
gint xcorr_hdf5_storage_free (XcorrHdf5Storage *storage);

/* Comes after H5Fflush() or H5Fclose(). It does nothing in other modes, or once
 * there is an error. */
void xcorr_hdf5_storage_commit (XcorrHdf5Storage *storage);

/* The first errno, or 0. */
gint xcorr_hdf5_storage_get_error (const XcorrHdf5Storage *storage);

/* Within a scope, makes a dataset and its groups. Closes @space and
 * @creation. */
hid_t xcorr_hdf5_dataset_new (
    hid_t file, const gchar *name, hid_t type, hid_t space, hid_t creation);
/* Turns a storage's @code, or else a scope's @cause, into an error. */
gboolean xcorr_hdf5_check_written (
    const gchar *path, gint code, const gchar *cause, GError **error);

G_END_DECLS
