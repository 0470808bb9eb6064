#include "elements/formats/npy.h"

#include <string.h>

#include "elements/formats/npy-header.h"

#define CHUNK_BYTES (128 << 10)

typedef struct {
  XcorrArrayWriter writer;
  XcorrDiskFile *file;
  XcFormat format;
  guint8 widened[2 * CHUNK_BYTES];
} NpyWriter;

XcorrArrayReader *
xcorr_npy_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, error);
  XcorrDenseLayout layout;

  if (file == NULL || !xcorr_npy_header_read (file, &layout, error))
    return NULL;
  return xcorr_dense_reader_new (g_steal_pointer (&file), &layout, error);
}

/* The format of the file's numbers: the stream's, or that of a part. */
static XcFormat
stored_format (XcFormat format)
{
  if (xcorr_npy_has_format (format))
    return format;
  if (format == XC_FORMAT_CI4)
    return XC_FORMAT_I8;
  return xc_format_part (format) == XC_FORMAT_BF16 ? XC_FORMAT_F32
                                                   : xc_format_part (format);
}

/* Both kinds double the size. */
static void
widen (XcFormat format, const guint8 *restrict from, gsize size,
    guint8 *restrict to)
{
  if (format == XC_FORMAT_CI4) {
    for (gsize i = 0; i < size; i++) {
      to[2 * i] = (guint8) xc_ci4_real (from[i]);
      to[2 * i + 1] = (guint8) xc_ci4_imag (from[i]);
    }
    return;
  }
  for (gsize i = 0; i < size; i += 2) {
    memset (to + 2 * i, 0, 2);
    memcpy (to + 2 * i + 2, from + i, 2);
  }
}

static gboolean
write_numbers (XcorrArrayWriter *writer, guint64 offset, gconstpointer data,
    gsize size, GError **error)
{
  NpyWriter *self = (NpyWriter *) writer;

  if (self->format != XC_FORMAT_CI4 &&
      xc_format_part (self->format) != XC_FORMAT_BF16)
    return xcorr_disk_file_write (
        self->file, XCORR_NPY_HEADER_BYTES + offset, data, size, error);

  for (gsize done = 0; done < size; done += CHUNK_BYTES) {
    const gsize chunk = MIN (size - done, CHUNK_BYTES);

    widen (self->format, (const guint8 *) data + done, chunk, self->widened);
    if (!xcorr_disk_file_write (self->file,
            XCORR_NPY_HEADER_BYTES + 2 * (offset + done), self->widened,
            2 * chunk, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
finish (XcorrArrayWriter *writer, const XcorrShape *shape, GError **error)
{
  XcorrShape stored = *shape;

  stored.format = stored_format (shape->format);
  if (xc_format_is_complex (shape->format) && stored.format != shape->format)
    stored.sizes[stored.rank++] = 2;
  return xcorr_npy_header_write (((NpyWriter *) writer)->file, &stored, error);
}

static void
free_writer (XcorrArrayWriter *writer)
{
  xcorr_disk_file_free (((NpyWriter *) writer)->file);
  g_free (writer);
}

XcorrArrayWriter *
xcorr_npy_create (const gchar *path, XcFormat format, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_create (path, error);

  if (file == NULL)
    return NULL;
  if (!file->can_seek) {
    xcorr_array_file_fail (error,
        "%s cannot seek, and a .npy header is written last; write to a regular "
        "file, or set file-type=raw",
        path);
    return NULL;
  }

  NpyWriter *self = g_new (NpyWriter, 1);
  self->writer = (XcorrArrayWriter){ write_numbers, finish, free_writer };
  self->file = g_steal_pointer (&file);
  self->format = format;
  return &self->writer;
}
