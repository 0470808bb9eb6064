#include "elements/formats/text/number-rows.h"

#include <math.h>
#include <string.h>

#include "elements/formats/catalog/column-readers.h"
#include "elements/formats/file-error.h"
#include "elements/formats/text/decimal.h"
#include "elements/formats/text/text-header.h"

#define MAX_NUMBERS (1U << 24)
#define BLOCK_BYTES (1U << 18)
#define INDEX_NAMES \
  "^(i|id|idx|index|row|ant(enna)?(_?(id|index|no|nr|num(ber)?))?|tile|" \
  "station)$"
/* Cells of one length from this on are taken for the work of a program. */
#define MIN_PRINTED_LENGTH 6

typedef struct {
  GArray *numbers;
  GArray *lines;
  gboolean may_be_one_column;
  gboolean first_is_whole;
  gsize last_length;  /* of the last cell so far */
  gsize usual_length; /* of all those above it, or 0 if they differ */
} Reading;

/* By its lines, so that a catalogue given by mistake is never held. */
static gboolean
check_size (const XcorrTextLayout *layout, const gchar *path, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_layout_open (layout, path, error);
  gsize n_numbers = 0, size;
  const gchar *text;

  while (file != NULL &&
      xcorr_text_file_read_block (file, BLOCK_BYTES, &text, &size, error)) {
    if (size == 0)
      return TRUE;
    for (const gchar *at = text; at < text + size;
         n_numbers += layout->n_columns)
      at = (const gchar *) rawmemchr (at, '\n') + 1;
    if (n_numbers > MAX_NUMBERS)
      return xcorr_file_fail (error,
          "%s has lines for more than %u numbers, the most for a list of this "
          "kind; is it the right file?",
          path, MAX_NUMBERS);
  }
  return FALSE;
}

/* Returns: (transfer full): what is wrong with the row, or NULL. */
static gchar *
append_row (const XcorrTextLayout *layout, const XcorrCell *cells,
    XcorrCellCount count, GArray *numbers)
{
  if (!xcorr_text_layout_fits (layout, count))
    return xcorr_text_layout_describe_misfit (layout, count);

  for (gsize i = 0; i < layout->n_columns; i++) {
    gdouble value;

    if (!xcorr_text_layout_read_number (layout, cells, i, &value) ||
        !isfinite (value)) {
      g_autofree gchar *found =
          xcorr_text_layout_describe_cell (layout, cells, i);

      return g_strdup_printf ("column %" G_GSIZE_FORMAT
                              " holds %s, but needs a finite number",
          i + 1, found);
    }
    g_array_append_val (numbers, value);
  }
  return NULL;
}

/* People and spreadsheets too leave the last line without an end. */
static gboolean
check_end (const XcorrTextLayout *layout, const XcorrTextFile *file,
    const gchar *path, const Reading *reading, GError **error)
{
  if (reading->lines->len == 0)
    return xcorr_file_fail (error, "%s changed while it was read", path);
  if (xcorr_text_file_ended_within_line (file) && reading->lines->len > 2 &&
      reading->usual_length >= MIN_PRINTED_LENGTH &&
      reading->last_length < reading->usual_length)
    return xcorr_file_fail (error,
        "%s may be cut off, since its last line has no end and stops early; if "
        "it is whole, end that line",
        path);
  return xcorr_text_layout_check_count (
      layout, path, reading->lines->len, error);
}

static void
note_last_cell (Reading *reading, XcorrCell cell)
{
  if (reading->lines->len == 2)
    reading->usual_length = reading->last_length;
  else if (reading->usual_length != reading->last_length)
    reading->usual_length = 0;
  reading->last_length = (gsize) (cell.end - cell.start) - (*cell.start == '-');
}

static gboolean
read_rows (const XcorrTextLayout *layout, const gchar *path, Reading *reading,
    GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_layout_open (layout, path, error);
  g_autofree XcorrCell *cells = g_new0 (XcorrCell, layout->n_columns);
  gchar *line;

  while (file != NULL && xcorr_text_file_read_line (file, &line, error)) {
    if (line == NULL)
      return check_end (layout, file, path, reading, error);

    const guint64 number = xcorr_text_file_line_number (file);
    const XcorrCellCount count =
        xcorr_text_layout_split (layout, line, line + strlen (line), cells);
    if (count.n_filled == 0)
      continue;

    g_autofree gchar *fault =
        append_row (layout, cells, count, reading->numbers);
    if (fault != NULL)
      return xcorr_file_fail (
          error, "%s, line %" G_GUINT64_FORMAT ": %s", path, number, fault);
    g_array_append_val (reading->lines, number);
    note_last_cell (reading, cells[layout->n_columns - 1]);
    reading->first_is_whole &= xcorr_cell_read_count (cells[0]) >= 0;
    reading->may_be_one_column = reading->may_be_one_column &&
        xcorr_decimal_parse (line, line + strlen (line), ',', &(gdouble){ 0 });
  }
  return FALSE;
}

/* Skips the header that pandas makes up, or fails if that may be a row. */
static gboolean
check_layout (
    XcorrTextLayout *layout, const XcorrColumnFile *header, GError **error)
{
  if (layout->may_have_thousands)
    return xcorr_file_fail (error,
        "between the semicolons of %s, 1.500 may mean 1500; save it without "
        "marks between thousands, or with another separator",
        header->path);
  if (header->has_names || !layout->starts_with_numbering)
    return TRUE;
  if (layout->has_index)
    layout->first_line++;
  /* The first of some bins is often `0 1`, so two columns need both signs. */
  const guint n_signs =
      (layout->separator != ' ') + (guint) layout->has_fractions;
  return layout->has_index || n_signs < (layout->n_columns == 2 ? 2 : 1) ||
      xcorr_file_fail (error,
          "line %" G_GUINT64_FORMAT
          " of %s counts from 0, as a header from pandas does; start it with # "
          "if it is a header, or write 0.0 if it is a row",
          layout->first_line, header->path);
}

static gboolean
counts_rows (const XcorrNumberRows *rows)
{
  for (gsize i = 0; i < rows->n_rows; i++)
    if (rows->numbers[i * rows->n_columns] != rows->numbers[0] + (gdouble) i)
      return FALSE;
  return rows->numbers[0] == 0 || rows->numbers[0] == 1;
}

/* numpy.savetxt() writes an index as it does any number. */
static gboolean
may_hold_index (const XcorrNumberRows *rows)
{
  for (gsize i = 0; i < rows->n_rows; i++) {
    const gdouble value = rows->numbers[i * rows->n_columns];

    if (value != floor (value) || value < 0 || value > (gdouble) rows->n_rows)
      return FALSE;
  }
  return TRUE;
}

static gboolean
has_index (const XcorrTextLayout *layout, const Reading *reading,
    const XcorrNumberRows *rows)
{
  const gchar *first = rows->heads[0].name;

  if (rows->n_columns == 1)
    return FALSE;
  if (first == NULL)
    return reading->first_is_whole && (rows->has_header || layout->has_index);
  return g_regex_match_simple (
             INDEX_NAMES, first, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
      (reading->first_is_whole || may_hold_index (rows));
}

static gchar *
join_lines (const GPtrArray *lines)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < lines->len; i++)
    g_string_append_printf (text, "%s\n", (gchar *) lines->pdata[i]);
  return g_string_free (text, FALSE);
}

static gboolean
drop_index (XcorrNumberRows *rows, const gchar *path, GError **error)
{
  if (!counts_rows (rows))
    return xcorr_file_fail (error,
        "column 1 of %s labels the rows, but they are taken in their order; "
        "sort them and number them from 0 or 1, or remove that column",
        path);

  const gsize n_left = --rows->n_columns;
  g_free (rows->heads[0].name);
  g_free (rows->heads[0].unit);
  memmove (rows->heads, rows->heads + 1, n_left * sizeof *rows->heads);
  for (gsize i = 0; i < rows->n_rows; i++)
    memmove (rows->numbers + i * n_left, rows->numbers + i * (n_left + 1) + 1,
        n_left * sizeof (gdouble));
  rows->first_counts_rows = rows->may_be_one_column = FALSE;
  return TRUE;
}

static XcorrNumberRows *
new_rows (Reading *reading, const XcorrColumnFile *header,
    const XcorrColumnOptions *options)
{
  XcorrNumberRows *rows = g_new0 (XcorrNumberRows, 1);

  rows->n_columns = header->columns->len;
  rows->may_be_one_column = reading->may_be_one_column;
  rows->numbers = g_array_steal (reading->numbers, NULL);
  rows->lines = g_array_steal (reading->lines, &rows->n_rows);
  rows->first_counts_rows = reading->first_is_whole && counts_rows (rows);
  rows->has_header = header->has_names;
  rows->heads = g_new0 (XcorrNumberHead, rows->n_columns);
  for (guint i = 0; i < rows->n_columns; i++) {
    const XcorrColumn *column = xcorr_column_at (header, i);

    rows->heads[i] = (XcorrNumberHead){ g_strdup (column->name),
      g_strdup (column->unit), i };
    rows->n_usual += xcorr_column_is_usual (options, column->name);
  }
  return rows;
}

XcorrNumberRows *
xcorr_number_rows_read (
    const gchar *path, const gchar *usual_names, GError **error)
{
  g_autofree gchar *pattern = g_strdup_printf ("^(%s)$", usual_names);
  g_autoptr (GRegex) usual =
      g_regex_new (pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  const XcorrColumnOptions options = { .usual_names = usual };
  g_autoptr (XcorrTextLayout) layout = xcorr_text_layout_find (path, error);
  g_autoptr (XcorrColumnFile) header =
      xcorr_column_file_new (sizeof *header, NULL, path);
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (gdouble));
  g_autoptr (GArray) lines = g_array_new (FALSE, FALSE, sizeof (guint64));

  if (layout == NULL || !check_size (layout, path, error))
    return NULL;

  const GPtrArray *above = layout->above;
  const gchar *names = xcorr_text_header_read (layout, &options, header);
  Reading reading = { .numbers = numbers,
    .lines = lines,
    .may_be_one_column = layout->n_columns == 2 &&
        (above->len == 0 || strchr (above->pdata[above->len - 1], ',') == NULL),
    .first_is_whole = TRUE };
  if (!check_layout (layout, header, error) ||
      !read_rows (layout, path, &reading, error))
    return NULL;

  g_autoptr (XcorrNumberRows) rows = new_rows (&reading, header, &options);
  rows->remarks = join_lines (above);
  rows->has_commented_header = names == NULL || strchr (names, '#') != NULL;
  return !has_index (layout, &reading, rows) || drop_index (rows, path, error)
      ? g_steal_pointer (&rows)
      : NULL;
}

void
xcorr_number_rows_free (XcorrNumberRows *rows)
{
  for (gsize i = 0; i < rows->n_columns; i++) {
    g_free (rows->heads[i].name);
    g_free (rows->heads[i].unit);
  }
  g_free (rows->heads);
  g_free (rows->remarks);
  g_free (rows->numbers);
  g_free (rows->lines);
  g_free (rows);
}

gboolean
xcorr_number_rows_check_commas (
    const XcorrNumberRows *rows, const gchar *path, GError **error)
{
  return !rows->may_be_one_column ||
      xcorr_file_fail (error,
          "each row of %s could be two whole numbers, or one with a decimal "
          "comma; write decimal points, or a space after each comma",
          path);
}
