#include "elements/formats/array/fits-tiles.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/gzip-size.h"

/* A mark of two bytes, and then two sizes. */
#define HCOMPRESS_HEAD_BYTES 10

static guint64
big_endian_at (const guint8 *bytes)
{
  guint32 word;

  memcpy (&word, bytes, sizeof word);
  return GUINT32_FROM_BE (word);
}

static gboolean
has_sound_bytes (fitsfile *fits, gint column, LONGLONG row, gboolean is_gzip,
    LONGLONG size, guint64 n_pixels)
{
  const LONGLONG count = is_gzip ? size : MIN (size, HCOMPRESS_HEAD_BYTES);
  g_autofree guint8 *bytes = g_try_malloc ((gsize) count);
  gint status = 0;

  if (bytes == NULL ||
      fits_read_col (
          fits, TBYTE, column, row, 1, count, NULL, bytes, NULL, &status) != 0)
    return FALSE;
  if (is_gzip)
    return xcorr_gzip_size (bytes, (gsize) size, 8 * n_pixels) <= 8 * n_pixels;
  return count == HCOMPRESS_HEAD_BYTES &&
      big_endian_at (bytes + 2) * big_endian_at (bytes + 6) == n_pixels;
}

static gboolean
is_sound (fitsfile *fits, LONGLONG row, guint64 n_pixels)
{
  const FITSfile *file = fits->Fptr;
  gint column = file->cn_compressed, type = file->compress_type, status = 0;
  LONGLONG size = 0, start = 0;

  fits_read_descriptll (fits, column, row, &size, &start, &status);
  /* Floats that could not be quantized have a column of their own. */
  if (size == 0 && file->cn_uncompressed < 1 && file->cn_gzip_data > 0) {
    column = file->cn_gzip_data;
    type = GZIP_1;
    fits_read_descriptll (fits, column, row, &size, &start, &status);
  }
  if (status != 0 || size < 0 || start < 0 || start > file->heapsize ||
      size > (file->heapsize - start) / (type == PLIO_1 ? 2 : 1))
    return FALSE;
  return size == 0 ||
      (type != GZIP_1 && type != GZIP_2 && type != HCOMPRESS_1) ||
      has_sound_bytes (fits, column, row, type != HCOMPRESS_1, size, n_pixels);
}

typedef struct {
  fitsfile *fits;
  const XcorrBox *box;
  GHashTable *checked;
} Walk;

/* Goes down from the slowest axis. Gives the row of a damaged tile, or 0. */
static LONGLONG
find_damage (const Walk *walk, gint axis, guint64 number, guint64 n_pixels)
{
  const FITSfile *file = walk->fits->Fptr;

  if (axis == file->zndim)
    return !g_hash_table_add (walk->checked, GSIZE_TO_POINTER (number)) ||
            is_sound (walk->fits, (LONGLONG) number + 1, n_pixels)
        ? 0
        : (LONGLONG) number + 1;

  const guint64 length = (guint64) file->znaxis[file->zndim - 1 - axis];
  const guint64 step = (guint64) file->tilesize[file->zndim - 1 - axis];
  const guint64 end = walk->box->starts[axis] + walk->box->counts[axis];
  LONGLONG row = 0;
  for (guint64 i = walk->box->starts[axis] / step; row == 0 && i * step < end;
       i++)
    row = find_damage (walk, axis + 1, number * ((length - 1) / step + 1) + i,
        n_pixels * MIN (step, length - i * step));
  return row;
}

gboolean
xcorr_fits_check_tiles (fitsfile *fits, const XcorrBox *box,
    GHashTable *checked, const gchar *path, GError **error)
{
  const LONGLONG row = find_damage (&(Walk){ fits, box, checked }, 0, 0, 1);

  if (row == 0)
    return TRUE;
  g_hash_table_remove_all (checked);
  return xcorr_file_fail (error,
      "cannot read %s as FITS: its compressed tile %lld is damaged", path, row);
}
