/* Small text files of numbers, such as bin edges, masks and n(z). They take
 * every form that a text catalogue does, and a header is skipped. */
#pragma once

#include <glib.h>

typedef struct {
  gsize n_rows; /* at least 1 */
  gsize n_columns;
  gdouble *numbers; /* [row][column], all finite */
  guint64 *lines;   /* the line of each row in the file, for errors */
} XcorrNumberRows;

XcorrNumberRows *xcorr_number_rows_read (const gchar *path, GError **error);
void xcorr_number_rows_free (XcorrNumberRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrNumberRows, xcorr_number_rows_free)
