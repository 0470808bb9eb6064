/* Writes an array uncompressed in one stretch of a file, after room for a
 * header that the file type writes last. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"

typedef struct {
  XcorrArrayWriter writer;
  const XcorrWriteOptions *options;
  guint64 header_bytes;
  gboolean is_big_endian;
  gboolean flips_sign; /* see xcorr_numbers_flip_sign() */
  XcorrDiskFile *file;

  /*< private >*/
  guint8 *encoded;
  guint64 end;
} XcorrDenseWriter;

/* Makes a zeroed structure of @size bytes that starts as @model does. The model
 * needs no file, no free method, and no write method unless it has its own. */
XcorrArrayWriter *xcorr_dense_writer_new (const gchar *path,
    const XcorrDenseWriter *model, gsize size, GError **error);
/* The default write method. */
gboolean xcorr_dense_writer_write (XcorrArrayWriter *writer, guint64 offset,
    gconstpointer data, gsize size, GError **error);
/* For a header that has room for no size above @limit. */
gboolean xcorr_dense_writer_check_sizes (const XcorrDenseWriter *self,
    const XcorrShape *shape, guint64 limit, GError **error);
