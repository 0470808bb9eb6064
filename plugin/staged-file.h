/* A file written beside its target, which it replaces only once complete. */
#pragma once

#include <glib.h>

typedef struct {
  gchar *target; /* as the user gave it */
  gchar *path;   /* where to write; NULL if the target is to be removed */
  /* The target with its links followed, or NULL if it is written in place. */
  gchar *final_path;
} XcorrStagedFile;

XcorrStagedFile *xcorr_staged_file_new (const gchar *target, GError **error);
/* Stands for no file at all, so publishing it removes @target. */
XcorrStagedFile *xcorr_staged_file_new_removal (const gchar *target);
/* Removes the file unless it was published. */
void xcorr_staged_file_free (XcorrStagedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrStagedFile, xcorr_staged_file_free)

/* Whether a file could be staged for @target. Creates nothing. */
gboolean xcorr_staged_file_check (const gchar *target, GError **error);
gboolean xcorr_staged_file_would_replace (const XcorrStagedFile *file);
/* Waits until the data is on the disk, where a full one may show only now. */
gboolean xcorr_staged_file_sync (XcorrStagedFile *file, GError **error);
gboolean xcorr_staged_file_publish (XcorrStagedFile *file, GError **error);
