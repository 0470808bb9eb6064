#include "elements/formats/array/joiner.h"

#include <string.h>

#include "elements/formats/disk-file.h"
#include "elements/formats/file-error.h"

/* Thin slabs are gathered up to this size, since each row costs a write. */
#define GATHER_BYTES (16 << 20)

typedef struct {
  guint64 start;
  guint64 end;
} Range;

struct XcorrJoiner {
  XcorrArrayWriter *writer;
  const gchar *path;
  XcorrCut cut;
  guint64 n_arrays;
  guint64 end; /* of the current array so far */

  guint8 *gathered; /* [n_rows][capacity][inner_bytes] */
  guint64 capacity;
  Range held;

  /* Rows have no place until the length is known. Until then slabs wait here,
   * each as its Range followed by its data. */
  XcorrDiskFile *spill;
  guint64 spill_size;
};

XcorrJoiner *
xcorr_joiner_new (
    XcorrArrayWriter *writer, const gchar *path, const XcorrCut *cut)
{
  XcorrJoiner *self = g_new0 (XcorrJoiner, 1);

  self->writer = writer;
  self->path = path;
  self->cut = *cut;
  if (cut->n_rows > 1)
    self->capacity = GATHER_BYTES / (cut->n_rows * cut->inner_bytes);
  if (cut->length > 0)
    self->capacity = MIN (self->capacity, cut->length);
  return self;
}

void
xcorr_joiner_free (XcorrJoiner *joiner)
{
  g_clear_pointer (&joiner->spill, xcorr_disk_file_free);
  g_free (joiner->gathered);
  g_free (joiner);
}

static gsize
row_bytes_of (const XcorrJoiner *self, Range range)
{
  return (range.end - range.start) * self->cut.inner_bytes;
}

static gboolean
spill (XcorrJoiner *self, Range range, const guint8 *data, GError **error)
{
  const gsize size = self->cut.n_rows * row_bytes_of (self, range);
  const guint64 offset = self->spill_size;

  if (self->spill == NULL)
    self->spill = xcorr_disk_file_new_scratch (self->path, error);
  self->spill_size += sizeof range + size;
  return self->spill != NULL &&
      xcorr_disk_file_write (
          self->spill, offset, &range, sizeof range, error) &&
      xcorr_disk_file_write (
          self->spill, offset + sizeof range, data, size, error);
}

static gboolean
store (XcorrJoiner *self, Range range, const guint8 *data, GError **error)
{
  const XcorrCut *cut = &self->cut;
  const gsize row_bytes = row_bytes_of (self, range);
  const guint64 pitch = cut->length * cut->inner_bytes;
  const guint64 offset =
      self->n_arrays * cut->n_rows * pitch + range.start * cut->inner_bytes;

  if (cut->n_rows == 1 || row_bytes == pitch)
    return self->writer->write (
        self->writer, offset, data, cut->n_rows * row_bytes, error);
  if (cut->length == 0)
    return spill (self, range, data, error);
  for (gsize row = 0; row < cut->n_rows; row++)
    if (!self->writer->write (self->writer, offset + row * pitch,
            data + row * row_bytes, row_bytes, error))
      return FALSE;
  return TRUE;
}

static gboolean
store_gathered (XcorrJoiner *self, GError **error)
{
  const Range range = self->held;
  const gsize row_bytes = row_bytes_of (self, range);
  const gsize pitch = self->capacity * self->cut.inner_bytes;

  if (row_bytes == 0)
    return TRUE;
  for (gsize row = 1; row_bytes < pitch && row < self->cut.n_rows; row++)
    memmove (self->gathered + row * row_bytes, self->gathered + row * pitch,
        row_bytes);
  self->held.start = self->held.end;
  return store (self, range, self->gathered, error);
}

static void
gather (XcorrJoiner *self, Range range, const guint8 *data)
{
  const gsize row_bytes = row_bytes_of (self, range);
  const gsize pitch = self->capacity * self->cut.inner_bytes;
  const gsize used = row_bytes_of (self, self->held);

  if (self->gathered == NULL)
    self->gathered = g_malloc (self->cut.n_rows * pitch);
  for (gsize row = 0; row < self->cut.n_rows; row++)
    memcpy (
        self->gathered + row * pitch + used, data + row * row_bytes, row_bytes);
  if (used == 0)
    self->held.start = range.start;
  self->held.end = range.end;
}

static gboolean
store_spilled (XcorrJoiner *self, GError **error)
{
  g_autoptr (XcorrDiskFile) file = g_steal_pointer (&self->spill);

  for (guint64 offset = 0; file != NULL && offset < self->spill_size;) {
    Range range;

    if (!xcorr_disk_file_read (file, offset, &range, sizeof range, error))
      return FALSE;

    const gsize size = self->cut.n_rows * row_bytes_of (self, range);
    g_autofree guint8 *data = g_malloc (size);
    if (!xcorr_disk_file_read (
            file, offset + sizeof range, data, size, error) ||
        !store (self, range, data, error))
      return FALSE;
    offset += sizeof range + size;
    xcorr_disk_file_discard (file, offset);
  }
  return TRUE;
}

static gboolean
refuse_length (const XcorrJoiner *self, const gchar *verb, GError **error)
{
  return xcorr_file_fail (error,
      "array %" G_GUINT64_FORMAT " %s %" G_GUINT64_FORMAT
      " on the slab axis, but the first ended at %" G_GUINT64_FORMAT
      "; %s can stack only arrays of one shape",
      self->n_arrays + 1, verb, self->end, self->cut.length, self->path);
}

static gboolean
check_end (const XcorrJoiner *self, GError **error)
{
  const XcorrCut *cut = &self->cut;
  const guint64 most_indices = XCORR_FILE_MAX_BYTES /
      (cut->n_rows * cut->inner_bytes) / (self->n_arrays + 1);

  if (cut->length > 0 && self->end > cut->length)
    return refuse_length (self, "reaches", error);
  return MAX (self->end, cut->length) <= most_indices ||
      xcorr_file_fail (error,
          "a slab that ends at %" G_GUINT64_FORMAT
          " makes %s too large: a file's array ends at 2^56 bytes",
          self->end, self->path);
}

gboolean
xcorr_joiner_add (XcorrJoiner *joiner, guint64 start, guint64 end,
    gconstpointer data, GError **error)
{
  const Range range = { start, end };
  const gboolean is_thin = end - start <= joiner->capacity / 2;
  const gboolean follows_on = is_thin && start == joiner->held.end &&
      end - joiner->held.start <= joiner->capacity;

  joiner->end = end;
  if (!check_end (joiner, error) ||
      (!follows_on && !store_gathered (joiner, error)))
    return FALSE;
  if (!is_thin)
    return store (joiner, range, data, error);
  gather (joiner, range, data);
  return TRUE;
}

gboolean
xcorr_joiner_end_array (XcorrJoiner *joiner, GError **error)
{
  if (joiner->cut.length == 0)
    joiner->cut.length = joiner->end;
  if (joiner->end != joiner->cut.length)
    return refuse_length (joiner, "ends at", error);
  if (!store_spilled (joiner, error) || !store_gathered (joiner, error))
    return FALSE;
  joiner->n_arrays++;
  return TRUE;
}

guint64
xcorr_joiner_get_length (const XcorrJoiner *joiner)
{
  return joiner->cut.length;
}

guint64
xcorr_joiner_get_n_arrays (const XcorrJoiner *joiner)
{
  return joiner->n_arrays;
}
