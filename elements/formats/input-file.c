#include "elements/formats/input-file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean
cannot_read (
    const XcorrInputFile *file, gint code, const gchar *reason, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
      "cannot read %s: %s", file->path,
      reason != NULL ? reason : g_strerror (code));
  return FALSE;
}

XcorrInputFile *
xcorr_input_file_open (const gchar *path, GError **error)
{
  g_autoptr (XcorrInputFile) file = g_new0 (XcorrInputFile, 1);
  struct stat status;

  file->path = g_strdup (path);
  /* Without O_NONBLOCK, opening a pipe waits for a writer. */
  file->descriptor = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file->descriptor < 0 || fstat (file->descriptor, &status) != 0) {
    cannot_read (file, errno, NULL, error);
    return NULL;
  }
  if (!S_ISREG (status.st_mode)) {
    cannot_read (file, EINVAL, "it is not a regular file", error);
    return NULL;
  }
  file->size = (guint64) status.st_size;
  return g_steal_pointer (&file);
}

void
xcorr_input_file_close (XcorrInputFile *file)
{
  if (file->descriptor >= 0)
    close (file->descriptor);
  g_free (file->path);
  g_free (file);
}

gboolean
xcorr_input_file_read (const XcorrInputFile *file, guint64 offset,
    gpointer data, gsize size, GError **error)
{
  for (gsize done = 0; done < size;) {
    const gssize count = pread (file->descriptor, (guint8 *) data + done,
        size - done, (off_t) (offset + done));

    if (count > 0)
      done += (gsize) count;
    else if (count == 0)
      return cannot_read (
          file, EIO, "it has shrunk since it was opened", error);
    else if (errno != EINTR)
      return cannot_read (file, errno, NULL, error);
  }
  return TRUE;
}
