/* The readers behind column-file.h, and what they share. */
#pragma once

#include "elements/formats/catalog/column-file.h"

/* A wider vector is not a set of columns but a spectrum or an image. */
#define XCORR_MAX_VECTOR 1024

typedef struct {
  XcorrDiskFile *disk; /* named as the user knows it; a reader may take it */
  const gchar *path;   /* for libraries: that of the unpacked file */
  const XcorrColumnOptions *options;
} XcorrColumnSource;

XcorrColumnFile *xcorr_text_columns_open (
    XcorrColumnSource *source, GError **error);
XcorrColumnFile *xcorr_fits_columns_open (
    XcorrColumnSource *source, GError **error);
XcorrColumnFile *xcorr_hdf5_columns_open (
    XcorrColumnSource *source, GError **error);
XcorrColumnFile *xcorr_npy_columns_open (
    XcorrColumnSource *source, GError **error);
XcorrColumnFile *xcorr_fast_food_open (
    XcorrColumnSource *source, GError **error);
XcorrColumnFile *xcorr_gadget_open (XcorrColumnSource *source, GError **error);

/* Makes a reader of @size bytes, which start with an XcorrColumnFile. */
gpointer xcorr_column_file_new (
    gsize size, const XcorrColumnMethods *methods, const gchar *path);
/* Adds @width columns, which get an index after their @name if they are
 * several. Too many, or other things than numbers, make one column. */
void xcorr_column_file_add (XcorrColumnFile *file, const gchar *name,
    const gchar *unit, guint64 width, gboolean is_number);
/* Makes batches of rows of @row_bytes small enough to stay in a cache. */
void xcorr_column_file_limit_batch (XcorrColumnFile *file, guint64 row_bytes);
/* The method `take` of a file that knows its n_rows. */
gboolean xcorr_column_file_take_range (XcorrColumnFile *file, XcorrBatch *batch,
    guint64 *allowance, GError **error);
void xcorr_batch_reserve (
    XcorrBatch *batch, const XcorrColumnFile *file, gsize n_rows);

/* Tells whether an array of two axes is [column][row], as [3][N] is. */
static inline gboolean
xcorr_is_column_first (guint64 slow_size, guint64 fast_size)
{
  return slow_size <= 16 && fast_size > 64;
}
