#include "elements/formats/plain-file.h"

#include <glib/gstdio.h>
#include <sys/statvfs.h>
#include <zlib.h>

#include "elements/formats/file-error.h"
#include "elements/formats/file-start.h"

#define SIGNATURE "\x1f\x8b\x08"
#define UNPACK_BYTES (1U << 20)

typedef struct {
  const gchar *path;
  const gchar *types;
  XcorrDiskFile *copy;
  gchar *bytes;
  guint64 room;
  guint64 size;       /* so far */
  guint64 next_check; /* of the start */
  XcorrSizeClaim claim;
  gboolean is_measured;
} Unpacker;

static guint64
room_for (const gchar *path)
{
  struct statvfs disk;

  /* Some file systems give no sizes. */
  return statvfs (path, &disk) == 0 && disk.f_blocks > 0
      ? MIN ((guint64) disk.f_bavail * disk.f_frsize, xcorr_disk_size_limit ())
      : xcorr_disk_size_limit ();
}

/* Stops once it passes @most. The size that gzip stores has only 32 bits. */
static guint64
count_unpacked_bytes (const gchar *path, guint64 most)
{
  g_autofree gchar *bytes = g_malloc (UNPACK_BYTES);
  gzFile stream = gzopen (path, "rbe");
  guint64 size = 0;

  for (gint count = 1; count > 0 && size <= most;) {
    count = gzread (stream, bytes, UNPACK_BYTES);
    size += (guint) MAX (count, 0);
  }
  gzclose (stream);
  return size;
}

/* Other programs need the disk too, so a file gets more than half of its room
 * only once it is known to fit. */
static gboolean
check_room (Unpacker *self, guint64 end, GError **error)
{
  guint64 needed = MAX (self->claim.least, end);

  if (needed <= self->room && end > self->room / 2 && !self->is_measured) {
    needed = count_unpacked_bytes (self->path, self->room);
    self->is_measured = TRUE;
  }
  return needed <= self->room ||
      xcorr_file_fail (error,
          "%s unpacks to at least %" G_GUINT64_FORMAT
          " bytes, but TMPDIR (%s) has room for %" G_GUINT64_FORMAT
          "; set TMPDIR to a folder with more, or unpack the file yourself",
          self->path, needed, g_get_tmp_dir (), self->room);
}

/* Again at each doubling, because a FITS file has headers all along. */
static gboolean
check_start (Unpacker *self, GError **error)
{
  XcorrDiskFile start = *self->copy;

  if (self->size > self->claim.most)
    return xcorr_file_fail (error,
        "%s is longer than its header says: it unpacks to more than "
        "%" G_GUINT64_FORMAT " bytes",
        self->path, self->claim.most);
  if (self->size < self->next_check)
    return TRUE;
  self->next_check *= 2;
  start.name = (gchar *) self->path;
  start.size = self->size;
  if (xcorr_file_start_check (&start, self->types, &self->claim, error))
    return TRUE;
  g_prefix_error (error,
      "unpacking stopped after %" G_GUINT64_FORMAT " MiB: ", self->size >> 20);
  return FALSE;
}

static gboolean
append (Unpacker *self, gsize count, GError **error)
{
  if (!check_start (self, error) ||
      !check_room (self, self->size + count, error))
    return FALSE;
  self->size += count;
  if (xcorr_disk_file_append (self->copy, self->bytes, count, error))
    return TRUE;
  g_prefix_error (error, "to unpack %s, TMPDIR needs room: ", self->path);
  return FALSE;
}

static gboolean
unpack (
    const gchar *path, const gchar *types, XcorrDiskFile *copy, GError **error)
{
  g_autofree gchar *bytes = g_malloc (UNPACK_BYTES);
  Unpacker self = { path, types, copy, bytes, room_for (copy->name),
    .next_check = XCORR_FILE_START_BYTES, .claim.most = G_MAXUINT64 };
  gzFile stream = gzopen (path, "rbe");
  gboolean is_written = TRUE;
  gint code = stream != NULL ? Z_OK : Z_ERRNO;

  for (gint count = 1; is_written && code == Z_OK && count > 0;) {
    count = gzread (stream, bytes, UNPACK_BYTES);
    /* Now, as zlib 1.3.2 forgets at the next read that the file was cut. */
    gzerror (stream, &code);
    if (count > 0)
      is_written = append (&self, (gsize) count, error);
  }
  gzclose (stream);
  return is_written &&
      (code == Z_OK ||
          xcorr_file_fail (error,
              "cannot read %s: its gzip data is damaged or cut short", path));
}

static gboolean
replace_with_copy (
    XcorrPlainFile *self, const gchar *path, const gchar *types, GError **error)
{
  g_autoptr (XcorrDiskFile) copy = xcorr_disk_file_new_temporary (error);

  if (copy == NULL) {
    g_prefix_error (error, "to unpack %s, TMPDIR must be writable: ", path);
    return FALSE;
  }
  self->path = g_strdup (copy->name);
  self->is_copy = TRUE;
  g_clear_pointer (&self->disk, xcorr_disk_file_free);
  if (unpack (path, types, copy, error))
    self->disk = xcorr_disk_file_open (self->path, error);
  if (self->disk == NULL)
    return FALSE;
  g_free (self->disk->name);
  self->disk->name = g_strdup (path);
  return TRUE;
}

XcorrPlainFile *
xcorr_plain_file_open (const gchar *path, const gchar *types, GError **error)
{
  g_autoptr (XcorrPlainFile) self = g_new0 (XcorrPlainFile, 1);
  gchar start[sizeof SIGNATURE] = "";

  self->disk = xcorr_disk_file_open (path, error);
  if (self->disk == NULL ||
      !xcorr_disk_file_read (self->disk, 0, start,
          MIN (self->disk->size, sizeof start - 1), error))
    return NULL;
  if (!g_str_equal (start, SIGNATURE))
    self->path = g_strdup (path);
  else if (!replace_with_copy (self, path, types, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
xcorr_plain_file_free (XcorrPlainFile *file)
{
  if (file->is_copy)
    g_unlink (file->path);
  g_clear_pointer (&file->disk, xcorr_disk_file_free);
  g_free (file->path);
  g_free (file);
}
