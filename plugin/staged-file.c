#include "plugin/staged-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves room for our suffix within a file name's 255 bytes. */
#define MAX_STEM_BYTES 200
/* The kernel's own limit; beyond it access() reports a loop. */
#define MAX_LINKS 40

static gboolean
fail_with (gint code, const gchar *target, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
      "cannot write %s: %s", target, g_strerror (code));
  return FALSE;
}

static gboolean
is_special (const gchar *target)
{
  struct stat status;

  return stat (target, &status) == 0 && !S_ISREG (status.st_mode);
}

/* Renaming over a link would replace the link, and not the file it names. That
 * file need not exist yet, which rules out realpath(). */
static gchar *
follow_links (const gchar *target)
{
  gchar *path = g_strdup (target);

  for (guint i = 0; i < MAX_LINKS; i++) {
    g_autofree gchar *link = g_file_read_link (path, NULL);

    if (link == NULL)
      break;
    g_autofree gchar *folder = g_path_get_dirname (path);
    g_free (path);
    path = g_path_is_absolute (link) ? g_steal_pointer (&link)
                                     : g_build_filename (folder, link, NULL);
  }
  return path;
}

gboolean
xcorr_staged_file_check (const gchar *target, GError **error)
{
  g_autofree gchar *path = follow_links (target);
  g_autofree gchar *folder = g_path_get_dirname (path);

  if (g_file_test (target, G_FILE_TEST_IS_DIR))
    return fail_with (EISDIR, target, error);
  if (access (target, W_OK) != 0 && errno != ENOENT)
    return fail_with (errno, target, error);
  return is_special (target) || access (folder, W_OK | X_OK) == 0 ||
      fail_with (errno, target, error);
}

XcorrStagedFile *
xcorr_staged_file_new (const gchar *target, GError **error)
{
  if (!xcorr_staged_file_check (target, error))
    return NULL;

  g_autoptr (XcorrStagedFile) file = g_new0 (XcorrStagedFile, 1);
  file->target = g_strdup (target);
  if (is_special (target)) {
    file->path = g_strdup (target);
    return g_steal_pointer (&file);
  }

  g_autofree gchar *final_path = follow_links (target);
  g_autofree gchar *folder = g_path_get_dirname (final_path);
  g_autofree gchar *name = g_path_get_basename (final_path);
  file->path =
      g_strdup_printf ("%s/%.*s.XXXXXX.partial", folder, MAX_STEM_BYTES, name);
  const gint descriptor =
      g_mkstemp_full (file->path, O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    fail_with (errno, target, error);
    return NULL;
  }

  struct stat old;
  if (stat (final_path, &old) == 0)
    /* Some file systems have no modes, which is no reason to stop. */
    (void) fchmod (descriptor, old.st_mode & 0777);
  close (descriptor);
  file->final_path = g_steal_pointer (&final_path);
  return g_steal_pointer (&file);
}

XcorrStagedFile *
xcorr_staged_file_new_removal (const gchar *target)
{
  XcorrStagedFile *file = g_new0 (XcorrStagedFile, 1);

  file->target = g_strdup (target);
  return file;
}

void
xcorr_staged_file_free (XcorrStagedFile *file)
{
  if (file->final_path != NULL)
    g_unlink (file->path);
  g_free (file->target);
  g_free (file->path);
  g_free (file->final_path);
  g_free (file);
}

gboolean
xcorr_staged_file_would_replace (const XcorrStagedFile *file)
{
  return file->path == NULL ||
      (file->final_path != NULL &&
          g_file_test (file->final_path, G_FILE_TEST_EXISTS));
}

gboolean
xcorr_staged_file_sync (XcorrStagedFile *file, GError **error)
{
  if (file->final_path == NULL)
    return TRUE;

  const gint descriptor = open (file->path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return fail_with (errno, file->target, error);
  const gint code = fsync (descriptor) == 0 ? 0 : errno;
  close (descriptor);
  return code == 0 || code == EINVAL || fail_with (code, file->target, error);
}

gboolean
xcorr_staged_file_publish (XcorrStagedFile *file, GError **error)
{
  if (file->path == NULL && g_unlink (file->target) != 0 && errno != ENOENT &&
      errno != ENAMETOOLONG)
    return fail_with (errno, file->target, error);
  if (file->final_path != NULL && g_rename (file->path, file->final_path) != 0)
    return fail_with (errno, file->target, error);
  g_clear_pointer (&file->final_path, g_free);
  return TRUE;
}
