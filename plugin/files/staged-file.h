/* A file written beside its target, which it replaces only once complete. */
#pragma once

#include <gst/gst.h>

typedef struct {
  gchar *target; /* as the user gave it */
  gchar *path;   /* where to write; NULL if the target is to be removed */
  /* The target with its links followed, or NULL if it is written in place. */
  gchar *final_path;
  gchar *kept_path; /* where it has moved to from @path, if it is to be kept */
} XcorrStagedFile;

XcorrStagedFile *xcorr_staged_file_new (
    GstElement *writer, const gchar *target, GError **error);
/* Stands for no file at all, so publishing it removes @target. */
XcorrStagedFile *xcorr_staged_file_new_removal (const gchar *target);
/* Removes the file unless it was published or is kept. */
void xcorr_staged_file_free (XcorrStagedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrStagedFile, xcorr_staged_file_free)

/* Frees the XcorrStagedFiles in @files, and warns of where the kept ones are.
 */
void xcorr_staged_files_give_up (GstElement *writer, GPtrArray *files);

/* For the start of a run: checks that a file could be staged for @target, and
 * removes what killed runs have left beside it. Creates nothing. */
gboolean xcorr_staged_file_prepare (
    GstElement *writer, const gchar *target, GError **error);
/* Moves it to a name that a user can find, and that no file has yet. */
gboolean xcorr_staged_file_keep (XcorrStagedFile *file, GError **error);
/* Undoes that, and removes the file. */
void xcorr_staged_file_drop (XcorrStagedFile *file);
gboolean xcorr_staged_file_would_replace (const XcorrStagedFile *file);
/* Waits until the data is on the disk, where a full one may show only now. */
gboolean xcorr_staged_file_sync (XcorrStagedFile *file, GError **error);
gboolean xcorr_staged_file_publish (XcorrStagedFile *file, GError **error);

/* Returns: (transfer full): what @target names once its own links, but not its
 * folders', are followed. That file need not exist. */
gchar *xcorr_follow_links (const gchar *target);
