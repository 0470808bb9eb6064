/* The columns in one HDF5 dataset. All calls but decode need a scope. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/catalog/record-columns.h"
#include "elements/formats/hdf5/hdf5-chunks.h"
#include "elements/formats/hdf5/hdf5-scope.h"

typedef struct {
  gchar *path;
  guint64 n_rows;
  GArray *reads; /* after start, one for each slot that it fills */
  guint first_column;
  hid_t dataset;
  XcorrHdf5Chunks *chunks;

  /*< private >*/
  GArray *places; /* of each of its columns */
  gint rank;
  gboolean is_column_first;
  hsize_t width; /* the other axis, or 1 */
  hid_t type;    /* in memory */
  gsize row_bytes;
  XcorrNoData no_data;
} XcorrHdf5ColumnSet;

/* Adds its columns to @file. */
XcorrHdf5ColumnSet *xcorr_hdf5_column_set_new (
    hid_t handle, const gchar *path, XcorrColumnFile *file, GError **error);
void xcorr_hdf5_column_set_free (XcorrHdf5ColumnSet *set);

gboolean xcorr_hdf5_column_set_start (XcorrHdf5ColumnSet *set, hid_t handle,
    XcorrColumnFile *file, GError **error);
/* Appends the batch's rows to its bytes. */
void xcorr_hdf5_column_set_read (XcorrHdf5ColumnSet *set, XcorrBatch *batch);
/* Returns the end of what was appended at @bytes. */
const gchar *xcorr_hdf5_column_set_decode (
    const XcorrHdf5ColumnSet *set, const gchar *bytes, XcorrBatch *batch);
