/* A regular file that is read at given offsets. */
#pragma once

#include <glib.h>

typedef struct {
  gchar *path;
  gint descriptor;
  guint64 size;
} XcorrInputFile;

XcorrInputFile *xcorr_input_file_open (const gchar *path, GError **error);
void xcorr_input_file_close (XcorrInputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrInputFile, xcorr_input_file_close)

/* Reads all @size bytes, or fails. */
gboolean xcorr_input_file_read (const XcorrInputFile *file, guint64 offset,
    gpointer data, gsize size, GError **error);
