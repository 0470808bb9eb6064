/* Joins slabs, cut along any axis, into arrays that follow one another in a
 * file. Its memory does not grow with the stream. */
#pragma once

#include "elements/formats/array/array-file.h"

typedef struct XcorrJoiner XcorrJoiner;

/* An array as [n_rows][length][inner_bytes], cut along the middle. */
typedef struct {
  gsize n_rows;
  guint64 length; /* 0 until the first array has ended, if it is unbounded */
  gsize inner_bytes;
} XcorrCut;

/* Borrows @writer and the @path that it writes. */
XcorrJoiner *xcorr_joiner_new (
    XcorrArrayWriter *writer, const gchar *path, const XcorrCut *cut);
void xcorr_joiner_free (XcorrJoiner *joiner);

/* Adds the indices [@start, @end) of the current array. Slabs come in order,
 * and what they skip is zero. */
gboolean xcorr_joiner_add (XcorrJoiner *joiner, guint64 start, guint64 end,
    gconstpointer data, GError **error);
/* Every array must be as long as the first. */
gboolean xcorr_joiner_end_array (XcorrJoiner *joiner, GError **error);

guint64 xcorr_joiner_get_length (const XcorrJoiner *joiner);
/* How many have ended. */
guint64 xcorr_joiner_get_n_arrays (const XcorrJoiner *joiner);
