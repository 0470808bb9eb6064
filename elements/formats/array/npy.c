#include "elements/formats/array/npy.h"

#include <string.h>

#include "elements/formats/array/dense-writer.h"
#include "elements/formats/array/npy-header.h"

#define CHUNK_BYTES (128 << 10)

typedef struct {
  XcorrDenseWriter dense;
  guint8 widened[2 * CHUNK_BYTES];
} NpyWriter;

XcorrArrayReader *
xcorr_npy_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, error);
  XcorrDenseLayout layout;

  if (file == NULL || !xcorr_npy_header_read (file, &layout, NULL, error))
    return NULL;
  /* Fortran order, if the header asks for it. */
  for (guint i = 0; i < layout.shape.rank; i++)
    layout.fastest_axes[i] = i;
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
  const XcFormat format = self->dense.options->format;

  if (format != XC_FORMAT_CI4 && xc_format_part (format) != XC_FORMAT_BF16)
    return xcorr_dense_writer_write (writer, offset, data, size, error);

  for (gsize done = 0; done < size; done += CHUNK_BYTES) {
    const gsize chunk = MIN (size - done, CHUNK_BYTES);

    widen (format, (const guint8 *) data + done, chunk, self->widened);
    if (!xcorr_dense_writer_write (
            writer, 2 * (offset + done), self->widened, 2 * chunk, error))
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
  return xcorr_npy_header_write (
      ((XcorrDenseWriter *) writer)->file, &stored, error);
}

XcorrArrayWriter *
xcorr_npy_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  const XcorrDenseWriter model = { .writer = { .write = write_numbers,
                                       .finish = finish },
    .options = options,
    .header_bytes = XCORR_NPY_HEADER_BYTES };

  return xcorr_dense_writer_new (path, &model, sizeof (NpyWriter), error);
}
