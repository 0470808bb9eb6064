#include "plugin/files/staged-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/files/ledger.h"
#include "plugin/files/leftovers.h"

/* With "unfinished" and its number, these fit a file name's 255 bytes. */
#define MAX_STEM_BYTES 200
#define MAX_EXTENSION_BYTES 16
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
gchar *
xcorr_follow_links (const gchar *target)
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

static gboolean
check_access (const gchar *target, GError **error)
{
  g_autofree gchar *path = xcorr_follow_links (target);
  g_autofree gchar *folder = g_path_get_dirname (path);

  if (g_file_test (target, G_FILE_TEST_IS_DIR))
    return fail_with (EISDIR, target, error);
  if (access (target, W_OK) != 0 && errno != ENOENT)
    return fail_with (errno, target, error);
  return is_special (target) || access (folder, W_OK | X_OK) == 0 ||
      fail_with (errno, target, error);
}

gboolean
xcorr_staged_file_prepare (
    GstElement *writer, const gchar *target, GError **error)
{
  g_autofree gchar *path = xcorr_follow_links (target);

  if (!check_access (target, error) ||
      !xcorr_ledger_claim_output (writer, target, error))
    return FALSE;
  if (!is_special (target))
    gst_xcorr_leftovers_sweep (path);
  return TRUE;
}

XcorrStagedFile *
xcorr_staged_file_new (GstElement *writer, const gchar *target, GError **error)
{
  if (!check_access (target, error) ||
      !xcorr_ledger_claim_output (writer, target, error))
    return NULL;

  g_autoptr (XcorrStagedFile) file = g_new0 (XcorrStagedFile, 1);
  file->target = g_strdup (target);
  if (is_special (target)) {
    file->path = g_strdup (target);
    return g_steal_pointer (&file);
  }

  g_autofree gchar *final_path = xcorr_follow_links (target);
  g_autofree gchar *folder = g_path_get_dirname (final_path);
  g_autofree gchar *name = g_path_get_basename (final_path);
  /* With a folder in front, no library takes the name for anything else. */
  g_autofree gchar *model = g_strconcat (folder, "/", name, NULL);
  file->path = gst_xcorr_leftovers_template (model);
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
  if (file->final_path != NULL && file->kept_path == NULL)
    g_unlink (file->path);
  g_free (file->kept_path);
  g_free (file->target);
  g_free (file->path);
  g_free (file->final_path);
  g_free (file);
}

void
xcorr_staged_files_give_up (GstElement *writer, GPtrArray *files)
{
  for (guint i = 0; i < files->len; i++) {
    const XcorrStagedFile *file = files->pdata[i];

    if (file->kept_path != NULL)
      GST_ELEMENT_WARNING (writer, STREAM, FAILED,
          ("what was written for %s is kept in %s", file->target,
              file->kept_path),
          (NULL));
  }
  g_ptr_array_set_size (files, 0);
}

static gchar *
name_unfinished (const gchar *path, guint number)
{
  const gchar *slash = strrchr (path, '/');
  const gchar *name = slash != NULL ? slash + 1 : path;
  const gchar *dot = strrchr (name, '.');
  const gchar *extension =
      dot != NULL && dot != name && strlen (dot) <= MAX_EXTENSION_BYTES
      ? dot
      : strchr (name, '\0');
  g_autofree gchar *count =
      number > 1 ? g_strdup_printf ("-%u", number) : g_strdup ("");

  return g_strdup_printf ("%.*s.unfinished%s%s",
      (gint) (name - path + MIN (extension - name, MAX_STEM_BYTES)), path,
      count, extension);
}

/* Like rename(), but fails with EEXIST rather than replace a file. */
static gint
move_to_new_name (const gchar *from, const gchar *to)
{
  if (link (from, to) == 0)
    return g_unlink (from);
  if (errno == EEXIST)
    return -1;

  /* A file system without hard links. */
  const gint holder = open (to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return holder < 0 || close (holder) != 0 ? -1 : g_rename (from, to);
}

gboolean
xcorr_staged_file_keep (XcorrStagedFile *file, GError **error)
{
  for (guint number = 1; file->final_path != NULL && file->kept_path == NULL;
       number++) {
    g_autofree gchar *path = name_unfinished (file->final_path, number);

    if (move_to_new_name (file->path, path) == 0)
      file->kept_path = g_steal_pointer (&path);
    else if (errno != EEXIST)
      return fail_with (errno, path, error);
  }
  return TRUE;
}

void
xcorr_staged_file_drop (XcorrStagedFile *file)
{
  if (file->kept_path != NULL)
    g_unlink (file->kept_path);
  g_clear_pointer (&file->kept_path, g_free);
}

static const gchar *
present_path (const XcorrStagedFile *file)
{
  return file->kept_path != NULL ? file->kept_path : file->path;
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

  const gint descriptor = open (present_path (file), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return fail_with (errno, file->target, error);
  const gint code = fsync (descriptor) == 0 ? 0 : errno;
  close (descriptor);
  return code == 0 || code == EINVAL || fail_with (code, file->target, error);
}

/* Makes a new name outlast a power cut. The file has it by now, and not every
 * folder can be opened or synced, so this cannot fail. */
static void
sync_folder_of (const gchar *path)
{
  g_autofree gchar *folder = g_path_get_dirname (path);
  const gint descriptor = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (descriptor >= 0) {
    (void) fsync (descriptor);
    close (descriptor);
  }
}

gboolean
xcorr_staged_file_publish (XcorrStagedFile *file, GError **error)
{
  if (file->path == NULL && g_unlink (file->target) != 0 && errno != ENOENT &&
      errno != ENAMETOOLONG)
    return fail_with (errno, file->target, error);
  if (file->final_path == NULL)
    return TRUE;
  if (g_rename (present_path (file), file->final_path) != 0)
    return fail_with (errno, file->target, error);
  sync_folder_of (file->final_path);
  g_clear_pointer (&file->kept_path, g_free);
  g_clear_pointer (&file->final_path, g_free);
  return TRUE;
}
