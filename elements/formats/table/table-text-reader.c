#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/table/table-reader.h"
#include "elements/formats/table/table-writer.h"
#include "elements/formats/text/text-cells.h"
#include "elements/formats/text/text-file.h"

/* Blanks come last, since they may also follow the others. */
#define SEPARATORS ";\t, "
#define MAX_TITLE_LINES 100

typedef struct {
  XcorrTableFile *table;
  XcorrTextFile *file;
  gchar *line; /* NULL at the end */
  guint64 n_rows;
  gboolean is_padded;  /* with empty cells, by a spreadsheet */
  gboolean is_recased; /* so that it is read in lower case */
  gchar for_comma;     /* what it put between the cells of comments, or 0 */
  gchar separator;
  gchar decimal_mark;
  XcorrCell *cells; /* room for a row */
} Parser;

/* Both, since a double would round a large count. */
typedef struct {
  gdouble value;
  guint64 count;
} Number;

static gpointer
read_column (XcorrTableFile *self, guint index, XcFormat format, gsize *count,
    GError **error)
{
  const GArray *all = self->state;

  *count = all->len / self->names->len;
  gpointer numbers = xcorr_table_file_allocate (self, index, *count, error);
  for (gsize row = 0; numbers != NULL && row < *count; row++) {
    const Number *number =
        &g_array_index (all, Number, row * self->names->len + index);

    if (format == XC_FORMAT_F64)
      ((gdouble *) numbers)[row] = number->value;
    else
      ((guint64 *) numbers)[row] = number->count;
  }
  return numbers;
}

/* A spreadsheet saves a comment as a cell, perhaps in quotes, and pads it. */
static void
unwrap_comment (const Parser *parser, gchar *line)
{
  gsize length = strlen (line);

  while ((parser->is_padded || line[0] == '"') && length > 0 &&
      strchr (SEPARATORS, line[length - 1]) != NULL)
    line[--length] = '\0';
  if (line[0] != '"') {
    if (parser->for_comma != 0 && strchr (line, parser->for_comma) != NULL) {
      g_strdelimit (line, ",", '.');
      g_strdelimit (line, (gchar[]){ parser->for_comma, '\0' }, ',');
    }
    return;
  }

  gchar *to = line;
  for (const gchar *from = line + 1; *from != '\0'; from++) {
    /* Two quotes stand for one, and a single one for nothing. */
    if (*from != '"' || from[1] == '"')
      *to++ = *from;
    from += *from == '"' && from[1] == '"';
  }
  *to = '\0';
}

/* Skips lines that are blank or have only empty cells. */
static gboolean
advance (Parser *parser, GError **error)
{
  gchar *line;

  do {
    if (!xcorr_text_file_read_line (parser->file, &parser->line, error))
      return FALSE;
    line = parser->line;
  } while (line != NULL && line[strspn (line, SEPARATORS "\"")] == '\0');

  if (line != NULL)
    g_strstrip (line);
  if (line != NULL && line[line[0] == '"'] == '#')
    unwrap_comment (parser, line);
  for (; parser->is_recased && line != NULL && *line != '\0'; line++)
    *line = g_ascii_tolower (*line);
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
    xcorr_table_file_add_setting (
        table, g_strndup (comment, length), rest + 2 + (rest[2] == ' '));
}

static void
name_columns (XcorrTableFile *table, gchar *line)
{
  gchar *rest;

  for (gchar *word = strtok_r (line, SEPARATORS "\"", &rest); word != NULL;
       word = strtok_r (NULL, SEPARATORS "\"", &rest))
    g_ptr_array_add (table->names, g_strdup (word));
}

/* Goes to our first line, past any title. The comma in it may have become the
 * separator of a spreadsheet. */
static gboolean
find_version (Parser *parser, gint64 *version, GError **error)
{
  g_autoptr (GRegex) pattern = g_regex_new (
      "^(#\\s*gst-xcorr table)[,;\\s\"]+format ([0-9]{1,9})\"?([,;\\s\"]*)$",
      G_REGEX_CASELESS, 0, NULL);

  for (guint i = 0; i <= MAX_TITLE_LINES; i++) {
    g_autoptr (GMatchInfo) match = NULL;

    if (!advance (parser, error))
      return FALSE;
    if (parser->line == NULL)
      break;
    if (g_regex_match (pattern, parser->line, 0, &match)) {
      g_auto (GStrv) parts = g_match_info_fetch_all (match);

      parser->is_recased = !g_str_has_suffix (parts[1], "gst-xcorr table");
      *version = g_ascii_strtoll (parts[2], NULL, 10);
      parser->is_padded = parts[3][0] != '\0';
      if (strchr (";\t", parser->line[strlen (parts[1])]) != NULL)
        parser->for_comma = parser->line[strlen (parts[1])];
      break;
    }
  }
  return TRUE;
}

static gboolean
read_header (Parser *parser, GError **error)
{
  g_autofree gchar *last = NULL;
  gint64 version = 0;

  if (!find_version (parser, &version, error) ||
      !xcorr_table_file_check_version (parser->table, version, error))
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
    return xcorr_file_fail (error, "%s is damaged: %s",
        parser->table->disk->name,
        parser->line == NULL ? "it is cut off before its first row"
                             : "its header does not give the number of rows");

  /* CSV has the names on a line of their own, after a comment that is none. */
  const gboolean is_csv = strpbrk (last, ":=") != NULL;
  name_columns (parser->table, is_csv ? parser->line : last);
  return !is_csv || advance (parser, error);
}

static gsize
split_row (Parser *parser)
{
  return xcorr_cells_split (parser->line, parser->line + strlen (parser->line),
      parser->separator, parser->cells, parser->table->names->len)
      .n_filled;
}

/* The first that cuts the row into a number for each name; failing that, the
 * first that the row has, so that the error makes sense. */
static gchar
find_separator (Parser *parser)
{
  const guint n_names = parser->table->names->len;
  gchar fallback = 0;

  for (const gchar *each = SEPARATORS; *each != '\0'; each++) {
    guint n_numbers = 0;
    gdouble value;

    parser->separator = *each;
    if (fallback == 0 && strchr (parser->line, *each) != NULL)
      fallback = *each;
    if (split_row (parser) != n_names)
      continue;
    for (guint i = 0; i < n_names; i++)
      n_numbers +=
          xcorr_cell_read_number (parser->cells[i], ';', &(gchar){ 0 }, &value);
    if (n_numbers == n_names)
      return *each;
  }
  return (gchar) (fallback != 0 ? fallback : ' ');
}

static guint64
count_of (XcorrCell cell, gdouble value)
{
  gchar *end;
  const guint64 count = g_ascii_strtoull (cell.start, &end, 10);

  if (end == cell.end && value >= 0)
    return count;
  return value >= 0 && value < 0x1p64 ? (guint64) value : G_MAXUINT64;
}

static gboolean
read_row (Parser *parser, GError **error)
{
  const XcorrTableFile *table = parser->table;
  const guint64 line = xcorr_text_file_line_number (parser->file);

  if (parser->separator == 0)
    parser->separator = find_separator (parser);

  const gsize n_cells = split_row (parser);
  if (n_cells != table->names->len || n_cells == 0)
    return xcorr_file_fail (error,
        "%s is damaged or cut off: line %" G_GUINT64_FORMAT
        " has %zu numbers, but the header names %u columns",
        table->disk->name, line, n_cells, table->names->len);

  for (gsize i = 0; i < n_cells; i++) {
    const XcorrCell cell = parser->cells[i];
    Number number;

    if (!xcorr_cell_read_number (
            cell, parser->separator, &parser->decimal_mark, &number.value))
      return xcorr_file_fail (error,
          "%s is damaged: line %" G_GUINT64_FORMAT
          " has '%.*s' in column %zu, which is no number%s",
          table->disk->name, line, (gint) MIN (cell.end - cell.start, 40),
          cell.start, i + 1, xcorr_cell_explain_mark (cell));
    number.count = count_of (cell, number.value);
    g_array_append_val (table->state, number);
  }
  return TRUE;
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
      xcorr_file_fail (
          error, "%s is cut off: its last line has no end", disk->name);
}

static gboolean
read_rows (Parser *parser, GError **error)
{
  XcorrDiskFile *disk = parser->table->disk;
  guint64 n_rows = 0;

  while (parser->line != NULL) {
    const gboolean is_row = parser->line[0] != '#';

    n_rows += is_row;
    if ((is_row && !read_row (parser, error)) || !advance (parser, error))
      return FALSE;
  }
  if (n_rows != parser->n_rows)
    return xcorr_file_fail (error,
        "%s is %s: it has %" G_GUINT64_FORMAT
        " rows, but its header says %" G_GUINT64_FORMAT,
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

  self->state = g_array_new (FALSE, FALSE, sizeof (Number));
  self->free_state = (GDestroyNotify) g_array_unref;
  self->read = read_column;
  self->may_be_recased = TRUE;
  if (file == NULL)
    return FALSE;
  xcorr_text_file_allow_long_lines (file);
  if (!read_header (&parser, error))
    return FALSE;

  g_autofree XcorrCell *cells = g_new0 (XcorrCell, self->names->len);
  parser.cells = cells;
  return read_rows (&parser, error);
}
