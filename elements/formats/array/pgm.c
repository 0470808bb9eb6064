#include "elements/formats/array/pgm.h"

#include <string.h>

#include "elements/formats/array/dense-reader.h"
#include "elements/formats/array/dense-writer.h"
#include "elements/formats/file-error.h"

#define BUFFER_BYTES 4096
#define MAX_SIZE G_MAXINT32
#define END (-1)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* The sizes are padded, so that the header's length is known before they are.
 */
#define HEADER_PATTERN "P5\n%-21s\n%s\n"

typedef struct {
  XcorrDiskFile *file;
  GError *error; /* of a read, after which the text ends */
  guint64 position;
  guint64 buffer_start;
  guint64 buffer_end;
  guint8 buffer[BUFFER_BYTES];
} Scanner;

static gint
peek (Scanner *self)
{
  if (self->position >= self->file->size || self->error != NULL)
    return END;
  if (self->position >= self->buffer_end) {
    self->buffer_start = self->position;
    self->buffer_end = MIN (self->position + BUFFER_BYTES, self->file->size);
    if (!xcorr_disk_file_read (self->file, self->position, self->buffer,
            self->buffer_end - self->position, &self->error))
      return END;
  }
  return self->buffer[self->position - self->buffer_start];
}

static gboolean
is_space (gint letter)
{
  return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* Stops before the end of the line. */
static void
skip_comment (Scanner *self)
{
  if (peek (self) == '#')
    while (peek (self) != END && peek (self) != '\n' && peek (self) != '\r')
      self->position++;
}

/* Returns whether anything follows. */
static gboolean
skip_blanks (Scanner *self)
{
  for (skip_comment (self); is_space (peek (self)); skip_comment (self))
    self->position++;
  return peek (self) != END;
}

/* A longer word is cut to @size - 1 bytes. */
static void
scan_word (Scanner *self, gchar *word, gsize size)
{
  gsize length = 0;

  for (gint letter; length + 1 < size && (letter = peek (self)) != END &&
       letter != '#' && !is_space (letter);
       self->position++)
    word[length++] = (gchar) (letter != 0 ? letter : '?');
  word[length] = '\0';
}

static gboolean
scan_number (Scanner *self, const gchar *meaning, guint64 least, guint64 most,
    guint64 *number, GError **error)
{
  gchar word[24];

  skip_blanks (self);

  const guint64 start = self->position;
  scan_word (self, word, sizeof word);
  if (strlen (word) + 1 < sizeof word &&
      g_ascii_string_to_unsigned (word, 10, least, most, number, NULL))
    return TRUE;

  g_autofree gchar *shown = g_strescape (word, NULL);
  return xcorr_file_fail (error,
      "%s needs %s from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
      " at byte %" G_GUINT64_FORMAT ", but %s%s",
      self->file->name, meaning, least, most, start,
      word[0] != '\0' ? "has " : "ends there", shown);
}

static gboolean
scan_signature (Scanner *self, gboolean *is_plain, GError **error)
{
  gchar word[8];

  skip_blanks (self);
  scan_word (self, word, sizeof word);

  const gchar *signature =
      word + (g_str_has_prefix (word, BYTE_ORDER_MARK) ? 3 : 0);
  g_autofree gchar *shown = g_strescape (signature, NULL);
  *is_plain = g_str_equal (signature, "P2");
  return *is_plain || g_str_equal (signature, "P5") ||
      xcorr_file_fail (error,
          "%s starts with \"%s\", but a PGM file starts with P5 or P2, in "
          "ASCII; convert it to an uncompressed grey map",
          self->file->name, shown);
}

/* Turns the text into a scratch file, which can then be read in any order. */
static gboolean
copy_plain (Scanner *self, const XcorrShape *shape, guint64 most,
    XcorrDiskFile *copy, GError **error)
{
  g_autofree gchar *text = xcorr_shape_describe (shape);
  const gsize number_bytes = xc_format_size (shape->format);
  const guint64 count = shape->sizes[0] * shape->sizes[1];
  guint8 numbers[BUFFER_BYTES];
  gsize used = 0;
  guint64 found = 0;

  for (guint64 value; skip_blanks (self); found++) {
    if (!scan_number (self, "a grey value", 0, most, &value, error))
      return FALSE;
    memcpy (numbers + used, &value, number_bytes);
    used += number_bytes;
    if (used < sizeof numbers && found + 1 != count)
      continue;
    if (!xcorr_disk_file_write (copy, copy->size, numbers, used, error))
      return FALSE;
    copy->size += used;
    used = 0;
  }
  return found == count ||
      xcorr_file_fail (error,
          "%s is %s than its shape says: %s is %" G_GUINT64_FORMAT
          " values, and the file has %" G_GUINT64_FORMAT,
          self->file->name, found < count ? "shorter" : "longer", text, count,
          found);
}

static XcorrArrayReader *
open_plain (
    Scanner *self, const XcorrShape *shape, guint64 most, GError **error)
{
  /* The file's own folder may be read-only. */
  g_autoptr (XcorrDiskFile) copy =
      xcorr_disk_file_new_scratch (g_get_tmp_dir (), error);
  const XcorrDenseLayout layout = { .shape = *shape };

  if (copy == NULL || !copy_plain (self, shape, most, copy, error))
    return NULL;
  return xcorr_dense_reader_new (g_steal_pointer (&copy), &layout, error);
}

static XcorrArrayReader *
open_binary (Scanner *self, const XcorrShape *shape, GError **error)
{
  XcorrDenseLayout layout = { .shape = *shape, .is_big_endian = TRUE };
  const guint64 n_bytes = xcorr_shape_n_bytes (shape);

  /* One blank ends the header, or CR LF if the file's size has room for it. */
  skip_comment (self);

  const gboolean is_return = peek (self) == '\r';
  self->position++;
  if (is_return && peek (self) == '\n' &&
      self->file->size - self->position > n_bytes)
    self->position++;
  layout.offset = self->position;

  /* Some programs end the file with a new line. */
  self->position += n_bytes;
  for (guint i = 0; i < 2 && (peek (self) == '\r' || peek (self) == '\n'); i++)
    self->position++;
  layout.may_end_early = peek (self) == END;
  return xcorr_dense_reader_new (g_steal_pointer (&self->file), &layout, error);
}

static XcorrArrayReader *
scan_file (Scanner *self, GError **error)
{
  XcorrShape shape = { .rank = 2 };
  gboolean is_plain;
  guint64 most;

  if (!scan_signature (self, &is_plain, error) ||
      !scan_number (self, "a width", 1, MAX_SIZE, &shape.sizes[1], error) ||
      !scan_number (self, "a height", 1, MAX_SIZE, &shape.sizes[0], error) ||
      !scan_number (self, "a largest value", 1, G_MAXUINT16, &most, error))
    return NULL;
  shape.format = most > G_MAXUINT8 ? XC_FORMAT_U16 : XC_FORMAT_U8;
  return is_plain ? open_plain (self, &shape, most, error)
                  : open_binary (self, &shape, error);
}

XcorrArrayReader *
xcorr_pgm_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  Scanner scanner = { .file = xcorr_disk_file_open (path, error) };

  if (scanner.file == NULL)
    return NULL;

  XcorrArrayReader *reader = scan_file (&scanner, error);
  g_clear_pointer (&scanner.file, xcorr_disk_file_free);
  if (scanner.error != NULL) {
    g_clear_pointer (&reader, xcorr_array_reader_free);
    g_clear_error (error);
    g_propagate_error (error, scanner.error);
  }
  return reader;
}

gboolean
xcorr_pgm_has_format (XcFormat format)
{
  return format == XC_FORMAT_U8 || format == XC_FORMAT_U16;
}

static gchar *
make_header (const XcorrShape *shape)
{
  g_autofree gchar *sizes =
      g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
          xcorr_shape_from_end (shape, 0), xcorr_shape_from_end (shape, 1));

  return g_strdup_printf (
      HEADER_PATTERN, sizes, shape->format == XC_FORMAT_U8 ? "255" : "65535");
}

static gboolean
finish (XcorrArrayWriter *writer, const XcorrShape *shape, GError **error)
{
  const XcorrDenseWriter *self = (XcorrDenseWriter *) writer;
  g_autofree gchar *header = make_header (shape);

  return xcorr_dense_writer_check_sizes (self, shape, MAX_SIZE, error) &&
      xcorr_disk_file_write (self->file, 0, header, self->header_bytes, error);
}

XcorrArrayWriter *
xcorr_pgm_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  g_autofree gchar *header =
      make_header (&(XcorrShape){ .format = options->format });
  const XcorrDenseWriter model = { .writer.finish = finish,
    .options = options,
    .header_bytes = strlen (header),
    .is_big_endian = TRUE };

  return xcorr_dense_writer_new (path, &model, sizeof model, error);
}
