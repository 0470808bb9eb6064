#include "elements/formats/array/dense-writer.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"

#define CHUNK_BYTES (256 << 10)

/* Writes zeros if @data is NULL. */
static gboolean
write_encoded (XcorrDenseWriter *self, guint64 offset, const guint8 *data,
    guint64 size, GError **error)
{
  const XcFormat format = self->options->format;

  for (guint64 done = 0; done < size; done += CHUNK_BYTES) {
    const gsize chunk = MIN (size - done, CHUNK_BYTES);

    if (data != NULL)
      memcpy (self->encoded, data + done, chunk);
    else
      memset (self->encoded, 0, chunk);
    if (self->flips_sign)
      xcorr_numbers_flip_sign (format, self->encoded, chunk);
    if (self->is_big_endian)
      xcorr_numbers_swap (format, self->encoded, chunk);
    if (!xcorr_disk_file_write (self->file, self->header_bytes + offset + done,
            self->encoded, chunk, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
xcorr_dense_writer_write (XcorrArrayWriter *writer, guint64 offset,
    gconstpointer data, gsize size, GError **error)
{
  XcorrDenseWriter *self = (XcorrDenseWriter *) writer;

  if (self->encoded == NULL)
    return xcorr_disk_file_write (
        self->file, self->header_bytes + offset, data, size, error);

  /* With the sign flipped, a hole in the file would not read as zeros. */
  if (self->flips_sign && offset > self->end &&
      !write_encoded (self, self->end, NULL, offset - self->end, error))
    return FALSE;
  self->end = MAX (self->end, offset + size);
  return write_encoded (self, offset, data, size, error);
}

gboolean
xcorr_dense_writer_check_sizes (const XcorrDenseWriter *self,
    const XcorrShape *shape, guint64 limit, GError **error)
{
  g_autofree gchar *text = xcorr_shape_describe (shape);

  for (guint i = 0; i < shape->rank; i++)
    if (shape->sizes[i] > limit)
      return xcorr_file_fail (error,
          "%s would get %s, but its type has no sizes above %" G_GUINT64_FORMAT
          "; write .npy or .h5",
          self->file->name, text, limit);
  return TRUE;
}

static void
free_writer (XcorrArrayWriter *writer)
{
  XcorrDenseWriter *self = (XcorrDenseWriter *) writer;

  xcorr_disk_file_free (self->file);
  g_free (self->encoded);
  g_free (self);
}

XcorrArrayWriter *
xcorr_dense_writer_new (const gchar *path, const XcorrDenseWriter *model,
    gsize size, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_create (path, error);

  if (file == NULL)
    return NULL;
  if (!file->can_seek && model->header_bytes > 0) {
    xcorr_file_fail (error,
        "%s cannot seek, and the header is written last; write to a regular "
        "file, or set file-type=raw",
        path);
    return NULL;
  }

  XcorrDenseWriter *self = g_malloc0 (size);
  *self = *model;
  self->file = g_steal_pointer (&file);
  self->writer.free = free_writer;
  if (self->writer.write == NULL)
    self->writer.write = xcorr_dense_writer_write;
  if (self->is_big_endian || self->flips_sign)
    self->encoded = g_malloc (CHUNK_BYTES);
  return &self->writer;
}
