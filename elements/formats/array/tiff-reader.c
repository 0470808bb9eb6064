#include <string.h>

#include "elements/formats/array/dense-reader.h"
#include "elements/formats/array/tiff-description.h"
#include "elements/formats/array/tiff-file.h"
#include "elements/formats/array/tiff.h"
#include "elements/formats/file-error.h"
#include "elements/formats/numbers.h"

/* Thin slabs come back to the same row of blocks, so that stays decoded. */
#define CACHE_BYTES (256 << 20)
#define MAX_SLOTS 4096
/* Fewer bytes than this beside an image are taken for its tags. */
#define TAG_BYTES (64 << 10)

/* The axes of any file. The array leaves out the others when they are 1. */
enum {
  PAGE,
  PLANE,
  ROW,
  COLUMN,
  SAMPLE,
  N_AXES
};

typedef struct {
  guint32 block;
  guint8 *bytes; /* NULL if the slot is empty */
} Slot;

typedef struct {
  XcorrArrayReader reader;
  XcorrTiffFile *file;
  GArray *directories; /* the offset of each page */
  guint axes[N_AXES];  /* for each of the array's */
  guint64 n_absent;    /* blocks, over all pages */
  gboolean has_truncated_page;
  guint64 current;
  XcorrTiffPage page;
  Slot slots[MAX_SLOTS];
} TiffReader;

/* What one block gives to a box. Rows and columns count from its corner. */
typedef struct {
  guint32 block;
  guint64 row;
  guint64 n_rows;
  guint64 column;
  guint64 n_columns;
  guint64 sample;
  guint64 n_samples;
  guint8 *data;
  gsize pitch;
} Piece;

static void
empty_cache (TiffReader *self)
{
  for (guint i = 0; i < MAX_SLOTS; i++)
    g_clear_pointer (&self->slots[i].bytes, g_free);
}

static gboolean
turn_to (TiffReader *self, guint64 number, GError **error)
{
  const guint64 offset = g_array_index (self->directories, guint64, number);
  const XcorrTiffPage old = self->page;
  XcorrTiffPage *page = &self->page;

  if (number == self->current)
    return TRUE;
  empty_cache (self);
  self->current = number;
  return xcorr_tiff_file_check (self->file,
             TIFFSetSubDirectory (self->file->tiff, offset), error) &&
      xcorr_tiff_file_describe (self->file, page, error) &&
      /* The file may have been rewritten since it was opened. */
      xcorr_tiff_file_check (self->file,
          page->format == old.format && page->n_samples == old.n_samples,
          error);
}

static const guint8 *
decode (TiffReader *self, guint32 block, GError **error)
{
  const XcorrTiffPage *page = &self->page;
  const guint64 size = page->row_bytes * page->block_height;
  const guint64 n_slots = CLAMP (CACHE_BYTES / size, 1, MAX_SLOTS);
  const guint64 plane = block / page->n_across / page->n_down;
  Slot *slot =
      &self->slots[(plane * page->n_across + block % page->n_across) % n_slots];
  TIFF *tiff = self->file->tiff;

  if (slot->bytes != NULL && slot->block == block)
    return slot->bytes;
  if (slot->bytes == NULL)
    slot->bytes = g_try_malloc0 (size);
  if (slot->bytes == NULL) {
    xcorr_file_fail (error,
        "a strip or tile of %s needs %" G_GUINT64_FORMAT
        " bytes of memory; save it with smaller ones",
        self->file->disk_file->name, size);
    return NULL;
  }
  slot->block = block;

  const tmsize_t count = TIFFIsTiled (tiff)
      ? TIFFReadEncodedTile (tiff, block, slot->bytes, (tmsize_t) size)
      : TIFFReadEncodedStrip (tiff, block, slot->bytes, (tmsize_t) size);
  if (!xcorr_tiff_file_check (self->file, count > 0, error))
    g_clear_pointer (&slot->bytes, g_free);
  return slot->bytes;
}

/* The most significant bit comes first. */
static guint16
unpack (const guint8 *row, guint64 index, guint bits)
{
  guint value = 0;

  for (guint64 bit = index * bits; bit < (index + 1) * bits; bit++)
    value = value << 1 | ((row[bit / 8] >> (7 - bit % 8)) & 1);
  return (guint16) value;
}

/* The piece starts at @column of @row. */
static void
copy_row (const XcorrTiffPage *page, const Piece *piece, const guint8 *row,
    guint64 column, guint8 *to)
{
  const gsize size = xc_format_size (page->format);
  const gboolean is_packed = page->bits != 8 * size;

  if (!is_packed && piece->n_samples == page->n_samples) {
    memcpy (to, row + column * page->n_samples * size,
        piece->n_columns * page->n_samples * size);
    return;
  }
  for (guint64 i = 0; i < piece->n_columns; i++)
    for (guint64 j = 0; j < piece->n_samples; j++, to += size) {
      const guint64 index = (column + i) * page->n_samples + piece->sample + j;

      if (is_packed)
        memcpy (
            to, &(guint16){ unpack (row, index, page->bits) }, MIN (size, 2));
      else
        memcpy (to, row + index * size, size);
    }
}

static gboolean
read_plain (TiffReader *self, const Piece *piece, GError **error)
{
  const XcorrTiffPage *page = &self->page;
  const gsize pixel_bytes = page->n_samples * xc_format_size (page->format);
  const guint64 start = TIFFGetStrileOffset (self->file->tiff, piece->block) +
      piece->row * page->row_bytes + piece->column * pixel_bytes;
  const gboolean has_all_samples = piece->n_samples == page->n_samples;
  const gboolean is_one_run = has_all_samples &&
      piece->n_columns == page->block_width && piece->pitch == page->row_bytes;
  const gsize run_bytes =
      piece->n_columns * pixel_bytes * (is_one_run ? piece->n_rows : 1);
  g_autofree guint8 *pixels = has_all_samples ? NULL : g_malloc (run_bytes);

  for (guint64 i = 0; i < (is_one_run ? 1 : piece->n_rows); i++) {
    guint8 *to = piece->data + i * piece->pitch;
    guint8 *run = has_all_samples ? to : pixels;

    if (!xcorr_disk_file_read (self->file->disk_file,
            start + i * page->row_bytes, run, run_bytes, error))
      return FALSE;
    if (TIFFIsByteSwapped (self->file->tiff))
      xcorr_numbers_swap (page->format, run, run_bytes);
    if (!has_all_samples)
      copy_row (page, piece, pixels, 0, to);
  }
  return TRUE;
}

/* GDAL leaves out blocks that hold only the no-data value, or else zeros. */
static void
fill_absent (const TiffReader *self, const Piece *piece)
{
  const XcFormat format = self->page.format;
  const gsize size = xc_format_size (format);
  gdouble number[2] = { 0 };

  if (self->reader.no_data.is_set)
    xcorr_number_store (
        xc_format_part (format), self->reader.no_data.value, number);
  for (guint64 row = 0; row < piece->n_rows; row++)
    for (guint64 i = 0; i < piece->n_columns * piece->n_samples; i++)
      memcpy (piece->data + row * piece->pitch + i * size, number, size);
}

static gboolean
read_piece (TiffReader *self, const Piece *piece, GError **error)
{
  const XcorrTiffPage *page = &self->page;

  if (TIFFGetStrileByteCount (self->file->tiff, piece->block) == 0) {
    fill_absent (self, piece);
    return TRUE;
  }
  if (page->is_plain)
    return read_plain (self, piece, error);

  const guint8 *block = decode (self, piece->block, error);
  for (guint64 i = 0; block != NULL && i < piece->n_rows; i++)
    copy_row (page, piece, block + (piece->row + i) * page->row_bytes,
        piece->column, piece->data + i * piece->pitch);
  return block != NULL;
}

static gboolean
read_plane (TiffReader *self, const XcorrBox *box, guint64 plane, guint8 *data,
    GError **error)
{
  const XcorrTiffPage *page = &self->page;
  const gsize pixel_bytes = box->counts[SAMPLE] * xc_format_size (page->format);
  Piece piece = { .sample = box->starts[SAMPLE],
    .n_samples = box->counts[SAMPLE],
    .pitch = box->counts[COLUMN] * pixel_bytes };

  for (guint64 y = 0; y < box->counts[ROW]; y += piece.n_rows)
    for (guint64 x = 0; x < box->counts[COLUMN]; x += piece.n_columns) {
      const guint64 row = box->starts[ROW] + y;
      const guint64 column = box->starts[COLUMN] + x;

      piece.block =
          (plane * page->n_down + row / page->block_height) * page->n_across +
          column / page->block_width;
      piece.row = row % page->block_height;
      piece.column = column % page->block_width;
      piece.n_rows = MIN (page->block_height - piece.row, box->counts[ROW] - y);
      piece.n_columns =
          MIN (page->block_width - piece.column, box->counts[COLUMN] - x);
      piece.data = data + y * piece.pitch + x * pixel_bytes;
      if (!read_piece (self, &piece, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_box (XcorrArrayReader *reader, const XcorrBox *box, gpointer data,
    GError **error)
{
  TiffReader *self = (TiffReader *) reader;
  XcorrBox full = { .counts = { 1, 1, 1, 1, 1 } };
  guint8 *next = data;

  for (guint i = 0; i < reader->shape.rank; i++) {
    full.starts[self->axes[i]] = box->starts[i];
    full.counts[self->axes[i]] = box->counts[i];
  }
  for (guint64 page = 0; page < full.counts[PAGE]; page++)
    for (guint64 plane = 0; plane < full.counts[PLANE]; plane++) {
      if (!turn_to (self, full.starts[PAGE] + page, error) ||
          !read_plane (self, &full, full.starts[PLANE] + plane, next, error))
        return FALSE;
      next += full.counts[ROW] * full.counts[COLUMN] * full.counts[SAMPLE] *
          xc_format_size (reader->shape.format);
    }
  return TRUE;
}

static void
free_reader (XcorrArrayReader *reader)
{
  TiffReader *self = (TiffReader *) reader;

  empty_cache (self);
  g_clear_pointer (&self->file, xcorr_tiff_file_free);
  g_array_unref (self->directories);
  g_free (self);
}

static XcorrShape
shape_of (const XcorrTiffPage *page, guint64 n_pages, guint *axes)
{
  const guint64 sizes[N_AXES] = { n_pages, page->n_planes, page->height,
    page->width, page->n_samples };
  XcorrShape shape = { .format = page->format };

  for (guint axis = 0; axis < N_AXES; axis++)
    if (sizes[axis] > 1 || axis == ROW || axis == COLUMN) {
      axes[shape.rank] = axis;
      shape.sizes[shape.rank++] = sizes[axis];
    }
  return shape;
}

static gboolean
add_page (TiffReader *self, GError **error)
{
  const guint64 offset = TIFFCurrentDirOffset (self->file->tiff);
  const guint number = self->directories->len;
  g_autofree gchar *description =
      xcorr_tiff_file_get_text (self->file, TIFFTAG_IMAGEDESCRIPTION);
  XcorrTiffPage page;

  if (!xcorr_tiff_file_describe (self->file, &page, error))
    return FALSE;
  g_array_append_val (self->directories, offset);
  self->n_absent += page.n_absent;
  self->has_truncated_page |= xcorr_tiff_description_is_truncated (description);
  if (number == 0)
    self->page = page;
  else if (self->has_truncated_page)
    return xcorr_file_fail (error,
        "%s holds a stack with one directory, and other images too; save each "
        "apart, or without truncate=True",
        self->file->disk_file->name);

  const XcorrShape first = shape_of (&self->page, 1, self->axes);
  const XcorrShape shape = shape_of (&page, 1, self->axes);
  g_autofree gchar *needed = xcorr_shape_describe (&first);
  g_autofree gchar *found = xcorr_shape_describe (&shape);
  return (g_str_equal (needed, found) &&
             page.n_planes == self->page.n_planes) ||
      xcorr_file_fail (error,
          "page %u of %s is %s, but page 0 is %s; pages of one shape make an "
          "array, so save the others apart, as tiffsplit does",
          number, self->file->disk_file->name, found, needed);
}

/* Overviews and masks are no pages, unless the file holds nothing else. */
static gboolean
find_pages (TiffReader *self, GError **error)
{
  TIFF *tiff = self->file->tiff;

  for (;;) {
    const gboolean is_last = TIFFLastDirectory (tiff);
    guint32 kind = 0;

    TIFFGetField (tiff, TIFFTAG_SUBFILETYPE, &kind);
    if (((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0 ||
            (is_last && self->directories->len == 0)) &&
        !add_page (self, error))
      return FALSE;
    if (is_last)
      break;
    if (!xcorr_tiff_file_check (self->file, TIFFReadDirectory (tiff), error))
      return FALSE;
  }
  self->reader.shape =
      shape_of (&self->page, self->directories->len, self->axes);
  self->current = G_MAXUINT64;
  return xcorr_shape_check (
             &self->reader.shape, self->file->disk_file->name, error) &&
      turn_to (self, 0, error);
}

/* Whether more images could follow the first, without directories of their own.
 */
static gboolean
may_be_stack (const TiffReader *self)
{
  return self->directories->len == 1 && self->page.is_plain &&
      !TIFFIsTiled (self->file->tiff);
}

static void
warn_of_values (TiffReader *self, const gchar *description)
{
  g_autofree gchar *metadata =
      xcorr_tiff_file_get_text (self->file, TIFFTAG_GDAL_METADATA);
  guint16 photometric = PHOTOMETRIC_MINISBLACK;

  TIFFGetField (self->file->tiff, TIFFTAG_PHOTOMETRIC, &photometric);
  if (photometric == PHOTOMETRIC_PALETTE)
    xcorr_array_reader_warn (
        &self->reader, "its pixels are read as indices, without their palette");
  if (xcorr_tiff_description_has_scale (description, metadata))
    xcorr_array_reader_warn (&self->reader,
        "its pixels are read as they are stored, without their scale and "
        "offset");
}

static void
warn_of_missing_parts (TiffReader *self, guint64 n_described)
{
  XcorrArrayReader *reader = &self->reader;
  const guint64 size = self->file->disk_file->size;
  const guint64 n_bytes = xcorr_shape_n_bytes (&reader->shape);

  if (n_described > self->directories->len)
    xcorr_array_reader_warn (reader,
        "its description counts %" G_GUINT64_FORMAT
        " images, but only %u can be read",
        n_described, self->directories->len);
  if (may_be_stack (self) && TIFFLastDirectory (self->file->tiff) &&
      size / 2 >= MAX (n_bytes, TAG_BYTES))
    xcorr_array_reader_warn (reader,
        "its one page takes %" G_GUINT64_FORMAT " of its %" G_GUINT64_FORMAT
        " bytes, so it may hold more images, which are not read",
        n_bytes, size);
  if (self->n_absent > 0 && !reader->no_data.is_set)
    xcorr_array_reader_warn (reader,
        "%" G_GUINT64_FORMAT " of its strips or tiles were never written, and "
        "are read as 0",
        self->n_absent);
}

static XcorrArrayReader *
open_stack (TiffReader *self, guint64 n_images, GError **error)
{
  TIFF *tiff = self->file->tiff;
  const XcorrDenseLayout layout = { .shape = shape_of (
                                        &self->page, n_images, self->axes),
    .offset = TIFFGetStrileOffset (tiff, 0),
    .is_big_endian = TIFFIsByteSwapped (tiff),
    .may_end_early = TRUE };
  XcorrDiskFile *file =
      xcorr_disk_file_open (self->file->disk_file->name, error);
  XcorrArrayReader *stack =
      file != NULL ? xcorr_dense_reader_new (file, &layout, error) : NULL;

  if (stack != NULL) {
    stack->no_data = self->reader.no_data;
    g_strlcpy (stack->warning, self->reader.warning, sizeof stack->warning);
  }
  return stack;
}

XcorrArrayReader *
xcorr_tiff_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  TiffReader *self = g_new0 (TiffReader, 1);
  g_autoptr (XcorrArrayReader) reader = &self->reader;

  reader->read = read_box;
  reader->free = free_reader;
  self->directories = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->file = xcorr_tiff_file_open (path, error);
  if (self->file == NULL || !find_pages (self, error))
    return NULL;

  g_autofree gchar *no_data =
      xcorr_tiff_file_get_text (self->file, TIFFTAG_GDAL_NODATA);
  g_autofree gchar *description =
      xcorr_tiff_file_get_text (self->file, TIFFTAG_IMAGEDESCRIPTION);
  const guint64 n_images =
      xcorr_tiff_description_count_images (description, &reader->shape);
  reader->no_data = xcorr_no_data_parse (no_data);
  warn_of_values (self, description);
  /* A page that was saved apart may still have its stack's description. */
  if (n_images > 1 && may_be_stack (self) &&
      self->file->disk_file->size / 2 >= xcorr_shape_n_bytes (&reader->shape))
    return open_stack (self, n_images, error);
  warn_of_missing_parts (self, n_images);
  return g_steal_pointer (&reader);
}
