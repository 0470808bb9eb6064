/* Reads back a result that tablesink wrote, as text, CSV, HDF5 or FITS. The
 * type is told by the content. Every error names the file. */
#pragma once

#include <glib.h>

typedef struct XcorrTableFile XcorrTableFile;

/* Fails for a file that is foreign, cut off or of a later format version. */
XcorrTableFile *xcorr_table_file_open (const gchar *path, GError **error);
void xcorr_table_file_free (XcorrTableFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrTableFile, xcorr_table_file_free)

/* The text of the stream's note @name, exactly as it was, or NULL. */
const gchar *xcorr_table_file_get_setting (
    const XcorrTableFile *file, const gchar *name);

/* @name is a column of the file's main table, which gives a number for each
 * row, or any other plane of an HDF5 or FITS file, which gives its numbers in C
 * order. Of several arrays, all are given, one after another. */
gboolean xcorr_table_file_has (const XcorrTableFile *file, const gchar *name);
/* Returns: (transfer full): @count numbers, or NULL. */
gdouble *xcorr_table_file_read_doubles (
    XcorrTableFile *file, const gchar *name, gsize *count, GError **error);
/* The same, exactly; fails unless each is a whole number of 0 or more. */
guint64 *xcorr_table_file_read_counts (
    XcorrTableFile *file, const gchar *name, gsize *count, GError **error);
