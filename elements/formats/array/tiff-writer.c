/* The file is a header, the numbers of all pages, and then their directories.
 */
#include <string.h>

#include "elements/formats/array/dense-writer.h"
#include "elements/formats/array/tiff-file.h"
#include "elements/formats/array/tiff.h"
#include "elements/formats/numbers.h"

/* BigTIFF's, which is the longer. */
#define HEADER_BYTES 16
#define STRIP_BYTES (256 << 10)
/* More than a directory takes, apart from its strips and texts. */
#define DIRECTORY_BYTES 256

typedef struct {
  const XcorrShape *shape;
  guint64 n_pages;
  guint64 page_bytes;
  guint64 strip_rows;
  guint64 strip_bytes;
  guint64 n_strips;
  const gchar *description; /* empty if there is none */
  const gchar *no_data;     /* likewise */
  gsize word_bytes;         /* of an offset: 4, or 8 in BigTIFF */
} Plan;

/* Values that are too long for their entries lie before the directory. */
typedef struct {
  const Plan *plan;
  guint64 start;
  GString *values;
  GString *entries;
  guint64 n_entries;
} Directory;

gboolean
xcorr_tiff_has_format (XcFormat format)
{
  return xcorr_tiff_sample_format (format) != 0;
}

static void
append (GString *bytes, guint64 number, gsize size)
{
  g_string_append_len (bytes, (const gchar *) &number, (gssize) size);
}

static void
add_entry (Directory *self, guint tag, TIFFDataType type, guint64 count,
    gconstpointer values)
{
  const gsize size = count * TIFFDataWidth (type);
  guint64 word = 0;

  if (size <= self->plan->word_bytes) {
    memcpy (&word, values, size);
  } else {
    word = self->start + self->values->len;
    g_string_append_len (self->values, values, (gssize) size);
    append (self->values, 0, size % 2);
  }
  append (self->entries, tag, 2);
  append (self->entries, type, 2);
  append (self->entries, count, self->plan->word_bytes);
  append (self->entries, word, self->plan->word_bytes);
  self->n_entries++;
}

static void
add_number (Directory *self, guint tag, TIFFDataType type, guint64 number)
{
  add_entry (self, tag, type, 1, &number);
}

static void
add_text (Directory *self, guint tag, const gchar *text)
{
  if (text[0] != '\0')
    add_entry (self, tag, TIFF_ASCII, strlen (text) + 1, text);
}

/* Entries go in the order of their tags. */
static void
add_entries (Directory *self, guint64 page)
{
  const Plan *plan = self->plan;
  const XcorrShape *shape = plan->shape;
  const TIFFDataType word = plan->word_bytes == 8 ? TIFF_LONG8 : TIFF_LONG;
  g_autoptr (GString) offsets = g_string_new (NULL);
  g_autoptr (GString) sizes = g_string_new (NULL);

  for (guint64 done = 0; done < plan->page_bytes; done += plan->strip_bytes) {
    append (offsets, HEADER_BYTES + page * plan->page_bytes + done,
        plan->word_bytes);
    append (sizes, MIN (plan->strip_bytes, plan->page_bytes - done),
        plan->word_bytes);
  }
  add_number (
      self, TIFFTAG_IMAGEWIDTH, TIFF_LONG, xcorr_shape_from_end (shape, 0));
  add_number (
      self, TIFFTAG_IMAGELENGTH, TIFF_LONG, xcorr_shape_from_end (shape, 1));
  add_number (self, TIFFTAG_BITSPERSAMPLE, TIFF_SHORT,
      8 * xc_format_size (shape->format));
  add_number (self, TIFFTAG_COMPRESSION, TIFF_SHORT, COMPRESSION_NONE);
  add_number (self, TIFFTAG_PHOTOMETRIC, TIFF_SHORT, PHOTOMETRIC_MINISBLACK);
  add_text (self, TIFFTAG_IMAGEDESCRIPTION, page == 0 ? plan->description : "");
  add_entry (self, TIFFTAG_STRIPOFFSETS, word, plan->n_strips, offsets->str);
  add_number (self, TIFFTAG_SAMPLESPERPIXEL, TIFF_SHORT, 1);
  add_number (self, TIFFTAG_ROWSPERSTRIP, TIFF_LONG, plan->strip_rows);
  add_entry (self, TIFFTAG_STRIPBYTECOUNTS, word, plan->n_strips, sizes->str);
  add_number (self, TIFFTAG_SAMPLEFORMAT, TIFF_SHORT,
      xcorr_tiff_sample_format (shape->format));
  add_text (self, TIFFTAG_GDAL_NODATA, plan->no_data);
}

/* Writes a directory at @end, and its offset at @link. Both then move on. */
static gboolean
write_directory (XcorrDiskFile *file, const Plan *plan, guint64 page,
    guint64 *end, guint64 *link, GError **error)
{
  g_autoptr (GString) bytes = g_string_new (NULL);
  g_autoptr (GString) entries = g_string_new (NULL);
  Directory directory = { plan, *end, bytes, entries, 0 };

  append (bytes, 0, *end % 2);
  add_entries (&directory, page);

  const guint64 offset = *end + bytes->len;
  append (bytes, directory.n_entries, plan->word_bytes == 8 ? 8 : 2);
  g_string_append_len (bytes, entries->str, (gssize) entries->len);
  append (bytes, 0, plan->word_bytes);
  if (!xcorr_disk_file_write (file, *end, bytes->str, bytes->len, error) ||
      !xcorr_disk_file_write (file, *link, &offset, plan->word_bytes, error))
    return FALSE;
  *end += bytes->len;
  *link = *end - plan->word_bytes;
  return TRUE;
}

static Plan
make_plan (
    const XcorrShape *shape, const gchar *description, const gchar *no_data)
{
  const guint64 height = xcorr_shape_from_end (shape, 1);
  const guint64 row_bytes =
      xcorr_shape_from_end (shape, 0) * xc_format_size (shape->format);
  Plan plan = { shape, xcorr_shape_from_end (shape, 2), height * row_bytes,
    .description = description, .no_data = no_data };

  plan.strip_rows = CLAMP (STRIP_BYTES / row_bytes, 1, height);
  plan.strip_bytes = plan.strip_rows * row_bytes;
  plan.n_strips = (height - 1) / plan.strip_rows + 1;

  const guint64 classic_bytes = HEADER_BYTES + strlen (description) +
      plan.n_pages *
          (plan.page_bytes + DIRECTORY_BYTES + 8 * plan.n_strips +
              strlen (no_data));
  plan.word_bytes = classic_bytes > G_MAXUINT32 ? 8 : 4;
  return plan;
}

static gchar *
join_notes (GStrv notes)
{
  GString *text = g_string_new (NULL);

  for (; *notes != NULL; notes += 2)
    g_string_append_printf (
        text, "%s%s=%s", text->len > 0 ? "\n" : "", notes[0], notes[1]);
  return g_string_free (text, FALSE);
}

static gboolean
finish (XcorrArrayWriter *writer, const XcorrShape *shape, GError **error)
{
  const XcorrDenseWriter *self = (XcorrDenseWriter *) writer;
  const XcorrNoData value = self->options->no_data;
  g_autofree gchar *description = join_notes (self->options->notes);
  g_autofree gchar *no_data =
      value.is_set ? xcorr_no_data_to_string (value.value) : g_strdup ("");
  const Plan plan = make_plan (shape, description, no_data);
  guint64 end = HEADER_BYTES + xcorr_shape_n_bytes (shape);
  /* The first link follows a signature of its own length. */
  guint64 link = plan.word_bytes;

  if (!xcorr_dense_writer_check_sizes (self, shape, G_MAXUINT32, error) ||
      !xcorr_disk_file_write (
          self->file, 0, link == 8 ? "II+\0\x08\0\0" : "II*", link, error))
    return FALSE;
  for (guint64 page = 0; page < plan.n_pages; page++)
    if (!write_directory (self->file, &plan, page, &end, &link, error))
      return FALSE;
  return TRUE;
}

XcorrArrayWriter *
xcorr_tiff_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  const XcorrDenseWriter model = {
    .writer.finish = finish, .options = options, .header_bytes = HEADER_BYTES
  };

  return xcorr_dense_writer_new (path, &model, sizeof model, error);
}
