/* The lines of a text file, for every reader of text. They come as UTF-8,
 * whether the file has a byte-order mark, UTF-16, CRLF or gzip. */
#pragma once

#include <glib.h>

typedef struct XcorrTextFile XcorrTextFile;

XcorrTextFile *xcorr_text_file_open (const gchar *path, GError **error);
void xcorr_text_file_free (XcorrTextFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrTextFile, xcorr_text_file_free)

/* For JSON, which may be all on one line. */
void xcorr_text_file_allow_long_lines (XcorrTextFile *file);

/* Sets @line to the next line without its ending, or to NULL at the end. The
 * caller may change the text, which lasts until the next call. */
gboolean xcorr_text_file_read_line (
    XcorrTextFile *file, gchar **line, GError **error);
/* Of the last line read, from 1. */
guint64 xcorr_text_file_line_number (const XcorrTextFile *file);

/* Gives the next whole lines, about @wanted bytes of them, each ended by \n,
 * and a @size of 0 at the end. For speed, they are not numbered, and bytes that
 * are not UTF-8 stay as they are. The text lasts until the next call. */
gboolean xcorr_text_file_read_block (XcorrTextFile *file, gsize wanted,
    const gchar **text, gsize *size, GError **error);
/* Tells whether all has been given, and the file lacked the last \n. */
gboolean xcorr_text_file_ended_within_line (const XcorrTextFile *file);

/* The encoding's name, if a file that starts with @lead is UTF-16, or NULL. */
const gchar *xcorr_text_find_utf16 (const gchar *lead, gsize size);
