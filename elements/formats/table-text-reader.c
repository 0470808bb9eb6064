#include <string.h>

#include "elements/formats/table-reader.h"
#include "elements/formats/table-writer.h"
#include "elements/formats/text-file.h"

#define SEPARATORS " \t,"

typedef struct {
  XcorrTableFile *table;
  XcorrTextFile *file;
  gchar *line; /* NULL at the end */
  guint64 n_rows;
} Parser;

/* The cells stay text, since a double would round a large count. */
typedef struct {
  GStringChunk *storage;
  GPtrArray *cells; /* [row][column] */
} Cells;

static void
free_cells (gpointer state)
{
  Cells *cells = state;

  g_string_chunk_free (cells->storage);
  g_ptr_array_unref (cells->cells);
  g_free (cells);
}

static gpointer
read_column (XcorrTableFile *self, guint index, XcFormat format, gsize *count,
    GError **error)
{
  const GPtrArray *cells = ((Cells *) self->state)->cells;

  *count = cells->len / self->names->len;
  gpointer numbers = xcorr_table_file_allocate (self, index, *count, error);
  for (gsize row = 0; numbers != NULL && row < *count; row++) {
    const gchar *cell = cells->pdata[row * self->names->len + index];
    const gdouble value = g_ascii_strtod (cell, NULL);

    if (format == XC_FORMAT_F64)
      ((gdouble *) numbers)[row] = value;
    else if (!g_ascii_string_to_unsigned (
                 cell, 10, 0, G_MAXUINT64, (guint64 *) numbers + row, NULL))
      ((guint64 *) numbers)[row] =
          value < 0x1p64 ? (guint64) value : G_MAXUINT64;
  }
  return numbers;
}

/* Skips blank lines. */
static gboolean
advance (Parser *parser, GError **error)
{
  do {
    if (!xcorr_text_file_read_line (parser->file, &parser->line, error))
      return FALSE;
  } while (parser->line != NULL && *g_strstrip (parser->line) == '\0');
  return TRUE;
}

static gint64
number_after (const gchar *line, const gchar *start)
{
  gint64 number = 0;

  if (line != NULL && g_str_has_prefix (line, start))
    g_ascii_string_to_signed (
        line + strlen (start), 10, 0, G_MAXINT64, &number, NULL);
  return number;
}

static void
read_setting (XcorrTableFile *table, const gchar *comment)
{
  const gsize length = strcspn (comment, " ");
  const gchar *rest = comment + length;

  if (g_str_has_prefix (rest, " ="))
    g_hash_table_insert (table->settings, g_strndup (comment, length),
        g_strcompress (rest + 2 + (rest[2] == ' ')));
}

static void
name_columns (XcorrTableFile *table, gchar *line)
{
  gchar *rest;

  for (gchar *word = strtok_r (line, SEPARATORS, &rest); word != NULL;
       word = strtok_r (NULL, SEPARATORS, &rest))
    g_ptr_array_add (table->names, g_strdup (word));
}

static gboolean
read_header (Parser *parser, GError **error)
{
  g_autofree gchar *last = NULL;

  if (!advance (parser, error) ||
      !xcorr_table_file_check_version (parser->table,
          number_after (parser->line, XCORR_TABLE_TEXT_TITLE), error))
    return FALSE;
  while (parser->line != NULL && parser->line[0] == '#') {
    if (parser->n_rows == 0)
      parser->n_rows =
          (guint64) number_after (parser->line, XCORR_TABLE_TEXT_ROWS);
    g_free (last);
    last = g_strchug (g_strdup (parser->line + 1));
    read_setting (parser->table, last);
    if (!advance (parser, error))
      return FALSE;
  }
  if (parser->line == NULL || parser->n_rows == 0 || last == NULL)
    return xcorr_array_file_fail (error, "%s is damaged: %s",
        parser->table->disk->name,
        parser->line == NULL ? "it is cut off before its first row"
                             : "its header does not give the number of rows");

  /* CSV has the names on a line of their own, after a comment that is none. */
  const gboolean is_csv = strpbrk (last, ":=") != NULL;
  name_columns (parser->table, is_csv ? parser->line : last);
  return !is_csv || advance (parser, error);
}

static gboolean
read_row (Parser *parser, Cells *cells, GError **error)
{
  const XcorrTableFile *table = parser->table;
  const guint64 line = xcorr_text_file_line_number (parser->file);
  guint n_words = 0;
  gchar *rest;

  for (gchar *word = strtok_r (parser->line, SEPARATORS, &rest); word != NULL;
       word = strtok_r (NULL, SEPARATORS, &rest), n_words++) {
    gchar *end;

    g_ascii_strtod (word, &end);
    if (*end != '\0')
      return xcorr_array_file_fail (error,
          "%s is damaged: line %" G_GUINT64_FORMAT " has '%s' in column %u, "
          "which is no number",
          table->disk->name, line, word, n_words + 1);
    g_ptr_array_add (
        cells->cells, g_string_chunk_insert (cells->storage, word));
  }
  return (n_words == table->names->len && n_words > 0) ||
      xcorr_array_file_fail (error,
          "%s is damaged or cut off: line %" G_GUINT64_FORMAT " has %u "
          "numbers, but the header names %u columns",
          table->disk->name, line, n_words, table->names->len);
}

/* A cut within the last number would leave another number. A file that was
 * packed or recoded afterwards does not start with `#`. */
static gboolean
check_last_line (XcorrDiskFile *disk, GError **error)
{
  gchar first[2];
  gchar last;

  if (!xcorr_disk_file_read (disk, 0, first, sizeof first, error) ||
      !xcorr_disk_file_read (disk, disk->size - 1, &last, 1, error))
    return FALSE;
  return memcmp (first, "# ", sizeof first) != 0 || g_ascii_isspace (last) ||
      xcorr_array_file_fail (
          error, "%s is cut off: its last line has no end", disk->name);
}

static gboolean
read_rows (Parser *parser, Cells *cells, GError **error)
{
  XcorrDiskFile *disk = parser->table->disk;
  guint64 n_rows = 0;

  while (parser->line != NULL) {
    const gboolean is_row = parser->line[0] != '#';

    n_rows += is_row;
    if ((is_row && !read_row (parser, cells, error)) ||
        !advance (parser, error))
      return FALSE;
  }
  if (n_rows != parser->n_rows)
    return xcorr_array_file_fail (error,
        "%s is %s: it has %" G_GUINT64_FORMAT " rows, but its header says "
        "%" G_GUINT64_FORMAT,
        disk->name, n_rows < parser->n_rows ? "cut off" : "damaged", n_rows,
        parser->n_rows);
  return check_last_line (disk, error);
}

gboolean
xcorr_table_file_load_text (XcorrTableFile *self, GError **error)
{
  g_autoptr (XcorrTextFile) file =
      xcorr_text_file_open (self->disk->name, error);
  Parser parser = { .table = self, .file = file };
  Cells *cells = g_new (Cells, 1);

  *cells = (Cells){ g_string_chunk_new (1 << 16), g_ptr_array_new () };
  self->state = cells;
  self->free_state = free_cells;
  self->read = read_column;
  return file != NULL && read_header (&parser, error) &&
      read_rows (&parser, cells, error);
}
