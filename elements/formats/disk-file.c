#include "elements/formats/disk-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <omp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/files/ledger-notes.h"

/* One thread copies from the page cache far more slowly than a GPU takes data.
 * The pieces are long, so that a disk seldom seeks between them. */
#define PIECE_BYTES ((gsize) 4 << 20)
#define MOST_READERS 8
#define ENDED_EARLY G_MAXINT

static gboolean
fail_because (gint code, const gchar *verb, const gchar *name,
    const gchar *reason, GError **error)
{
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
      "cannot %s %s: %s", verb, name, reason);
  return FALSE;
}

static gboolean
fail_with (gint code, const gchar *verb, const gchar *name, GError **error)
{
  return fail_because (code, verb, name, g_strerror (code), error);
}

guint64
xcorr_disk_size_limit (void)
{
  struct rlimit limit;

  return getrlimit (RLIMIT_FSIZE, &limit) == 0
      ? MIN (limit.rlim_cur, G_MAXINT64)
      : G_MAXINT64;
}

/* Takes the result of open(). */
static XcorrDiskFile *
wrap (gint descriptor, const gchar *verb, const gchar *name, GError **error)
{
  struct stat status;

  if (descriptor < 0 || fstat (descriptor, &status) != 0) {
    fail_with (errno, verb, name, error);
    if (descriptor >= 0)
      close (descriptor);
    return NULL;
  }

  XcorrDiskFile *file = g_new0 (XcorrDiskFile, 1);
  file->name = g_strdup (name);
  file->descriptor = descriptor;
  file->size = (guint64) status.st_size;
  file->can_seek = lseek (descriptor, 0, SEEK_CUR) >= 0;
  file->size_limit =
      S_ISREG (status.st_mode) ? xcorr_disk_size_limit () : G_MAXINT64;
  return file;
}

XcorrDiskFile *
xcorr_disk_file_open (const gchar *path, GError **error)
{
  struct stat status;

  /* Opening a pipe would wait for a writer. */
  if (stat (path, &status) == 0 && !S_ISREG (status.st_mode)) {
    fail_because (EINVAL, "read", path, "it is not a regular file", error);
    return NULL;
  }
  if (!gst_xcorr_ledger_note_input (path, error))
    return NULL;
  return wrap (open (path, O_RDONLY | O_CLOEXEC), "read", path, error);
}

XcorrDiskFile *
xcorr_disk_file_create (const gchar *path, GError **error)
{
  return wrap (open (path, O_WRONLY | O_CLOEXEC), "write", path, error);
}

XcorrDiskFile *
xcorr_disk_file_new_stdout (GError **error)
{
  XcorrDiskFile *file = wrap (fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
      "write", "the standard output", error);

  if (file != NULL)
    file->can_seek = FALSE;
  return file;
}

XcorrDiskFile *
xcorr_disk_file_new_scratch (const gchar *neighbour, GError **error)
{
  g_autofree gchar *folder = g_file_test (neighbour, G_FILE_TEST_IS_REGULAR)
      ? g_path_get_dirname (neighbour)
      : g_strdup (g_file_test (neighbour, G_FILE_TEST_IS_DIR)
                ? neighbour
                : g_get_tmp_dir ());
  g_autofree gchar *name = g_strconcat ("a scratch file in ", folder, NULL);
  g_autofree gchar *path = g_build_filename (folder, ".xcorr-XXXXXX", NULL);
  const gint descriptor = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600);

  if (descriptor >= 0)
    g_unlink (path);
  return wrap (descriptor, "write", name, error);
}

XcorrDiskFile *
xcorr_disk_file_new_temporary (GError **error)
{
  g_autofree gchar *path =
      g_build_filename (g_get_tmp_dir (), "xcorr-XXXXXX", NULL);

  return wrap (
      g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600), "write", path, error);
}

void
xcorr_disk_file_free (XcorrDiskFile *file)
{
  close (file->descriptor);
  g_free (file->name);
  g_free (file);
}

gboolean
xcorr_disk_file_check_reaches (
    const XcorrDiskFile *file, guint64 end, GError **error)
{
  if (end > file->size)
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_IO,
        "%s is shorter than its header says: it needs at least "
        "%" G_GUINT64_FORMAT " bytes, and has %" G_GUINT64_FORMAT,
        file->name, end, file->size);
  return end <= file->size;
}

static gboolean
fail_as_shrunk (const XcorrDiskFile *file, GError **error)
{
  return fail_because (EIO, "read", file->name, "it has become shorter", error);
}

gboolean
xcorr_disk_file_check_whole (const XcorrDiskFile *file, GError **error)
{
  struct stat status;

  if (fstat (file->descriptor, &status) != 0)
    return fail_with (errno, "read", file->name, error);
  return (guint64) status.st_size >= file->size || fail_as_shrunk (file, error);
}

/* Returns 0, an errno, or ENDED_EARLY. */
static gint
read_piece (gint descriptor, guint64 offset, guint8 *data, gsize size)
{
  for (gsize done = 0; done < size;) {
    const gssize count =
        pread (descriptor, data + done, size - done, (off_t) (offset + done));

    if (count == 0)
      return ENDED_EARLY;
    if (count < 0 && errno != EINTR)
      return errno;
    done += (gsize) MAX (count, 0);
  }
  return 0;
}

static gint
read_in_threads (gint descriptor, guint64 offset, guint8 *data, gsize size)
{
  gint fault = 0;

#pragma omp parallel for schedule(dynamic) reduction(max \
                                                     : fault) \
    num_threads(MIN(omp_get_max_threads(), MOST_READERS))
  for (gsize done = 0; done < size; done += PIECE_BYTES) {
    const gint code = read_piece (
        descriptor, offset + done, data + done, MIN (PIECE_BYTES, size - done));

    fault = MAX (fault, code);
  }
  return fault;
}

gboolean
xcorr_disk_file_read (XcorrDiskFile *file, guint64 offset, gpointer data,
    gsize size, GError **error)
{
  const gint fault = (size > 2 * PIECE_BYTES ? read_in_threads : read_piece) (
      file->descriptor, offset, data, size);

  if (fault == ENDED_EARLY)
    return fail_as_shrunk (file, error);
  return fault == 0 || fail_with (fault, "read", file->name, error);
}

gboolean
xcorr_disk_file_write (XcorrDiskFile *file, guint64 offset, gconstpointer data,
    gsize size, GError **error)
{
  if (size > file->size_limit || offset > file->size_limit - size)
    return fail_with (EFBIG, "write", file->name, error);
  if (!file->can_seek && offset != file->position)
    return fail_because (ESPIPE, "write", file->name,
        "it cannot seek, and the data does not come in order; write to a "
        "regular file",
        error);

  for (gsize done = 0; done < size;) {
    const guint8 *rest = (const guint8 *) data + done;
    const gssize count = file->can_seek
        ? pwrite (file->descriptor, rest, size - done, (off_t) (offset + done))
        : write (file->descriptor, rest, size - done);

    if (count == 0 || (count < 0 && errno != EINTR))
      return fail_with (
          count == 0 ? ENOSPC : errno, "write", file->name, error);
    done += (gsize) MAX (count, 0);
  }
  file->position = offset + size;
  return TRUE;
}

gboolean
xcorr_disk_file_append (
    XcorrDiskFile *file, gconstpointer data, gsize size, GError **error)
{
  return xcorr_disk_file_write (file, file->position, data, size, error);
}

GMappedFile *
xcorr_disk_file_map (const XcorrDiskFile *file, GError **error)
{
  return g_mapped_file_new_from_fd (file->descriptor, FALSE, error);
}

void
xcorr_disk_file_discard (XcorrDiskFile *file, guint64 size)
{
  (void) fallocate (file->descriptor,
      FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t) size);
}
