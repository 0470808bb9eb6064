#include <math.h>
#include <string.h>

#include "elements/formats/catalog/column-readers.h"
#include "elements/formats/file-error.h"
#include "elements/formats/text/text-header.h"

#define BLOCK_BYTES (1U << 19)
/* The rows with which an unended last one is compared. */
#define N_COMPARED 50
/* A smaller first number may equal the number of rows by chance. */
#define MIN_TELLING_COUNT 10
#define MAX_REPEATED 4

typedef struct {
  XcorrColumnFile file;
  XcorrTextLayout *layout;
  XcorrTextFile *text;
  /* The header and the lines under it, which files that were joined repeat. */
  XcorrCell repeated[MAX_REPEATED];
  guint n_repeated;
  gboolean lacks_last_ending;
  gboolean has_short_last_cell;
  gint *hides_rows; /* set by any thread that decodes */
} TextColumns;

typedef struct {
  const gchar *rest;
  const gchar *end;
  gsize n_lines; /* that have been passed */
  XcorrCellCount
      count; /* none filled for a header that contradicts the first */
} Cursor;

static inline gboolean
is_header (const TextColumns *self, const gchar *start, const gchar *end)
{
  start = xcorr_cells_skip_byte_order_marks (start, end);
  for (guint i = 0; i < self->n_repeated; i++) {
    const XcorrCell line = self->repeated[i];

    if (end - start == line.end - line.start &&
        memcmp (start, line.start, (gsize) (end - start)) == 0)
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_other_header (const TextColumns *self, const gchar *start, const gchar *end)
{
  start = xcorr_cells_skip_byte_order_marks (start, end);
  if (self->n_repeated == 0 || *start != '#')
    return FALSE;

  g_autofree gchar *line = g_strndup (start, (gsize) (end - start));
  return xcorr_text_header_is_contradicted (self->layout, &self->file, line);
}

static inline gboolean
next_row (const TextColumns *self, Cursor *cursor, XcorrCell *cells)
{
  while (cursor->rest < cursor->end) {
    const gchar *start = cursor->rest, *ending = rawmemchr (start, '\n');

    cursor->rest = ending + 1;
    cursor->n_lines++;
    if (is_header (self, start, ending))
      continue;
    cursor->count =
        xcorr_text_layout_split (self->layout, start, ending, cells);
    if (cursor->count.n_filled > 0 || is_other_header (self, start, ending))
      return TRUE;
    if (xcorr_text_layout_may_hide_row (self->layout, start, ending))
      g_atomic_int_set (self->hides_rows, TRUE);
  }
  return FALSE;
}

/* Spreadsheets too leave the last line without an end, so a cut is suspected
 * only if the last cell of @text is also shorter than those above it. */
static gboolean
has_short_last_cell (const TextColumns *self, const gchar *text, gsize size)
{
  const gsize last = self->layout->n_columns - 1;
  g_autofree XcorrCell *cells = g_new0 (XcorrCell, last + 1);
  Cursor cursor = { .rest = text + size, .end = text + size };
  gssize shortest = G_MAXSSIZE, length = G_MAXSSIZE;

  for (guint n_lines = 0; cursor.rest > text && n_lines <= N_COMPARED;)
    n_lines += --cursor.rest > text && cursor.rest[-1] == '\n';
  while (next_row (self, &cursor, cells)) {
    shortest = MIN (shortest, length);
    length = cells[last].end - cells[last].start;
    if (cursor.rest == cursor.end)
      return length < shortest && shortest != G_MAXSSIZE;
  }
  return FALSE;
}

static Cursor
start_of (const XcorrBatch *batch)
{
  return (Cursor){ .rest = batch->bytes->str,
    .end = batch->bytes->str + batch->bytes->len };
}

static gboolean
take (XcorrColumnFile *file, XcorrBatch *batch, guint64 *allowance,
    GError **error)
{
  TextColumns *self = (TextColumns *) file;
  const gchar *text = "";
  gsize size = 0;

  if (*allowance > 0 &&
      !xcorr_text_file_read_block (
          self->text, BLOCK_BYTES, &text, &size, error))
    return FALSE;

  if (size > 0 && xcorr_text_file_ended_within_line (self->text)) {
    self->lacks_last_ending = TRUE;
    self->has_short_last_cell = has_short_last_cell (self, text, size);
  }
  if (*allowance != XCORR_ANY_ROWS) {
    Cursor cursor = { .rest = text, .end = text + size };

    while (*allowance > 0 && next_row (self, &cursor, NULL))
      --*allowance;
    size = (gsize) (cursor.rest - text);
  }
  g_string_truncate (batch->bytes, 0);
  g_string_append_len (batch->bytes, text, (gssize) size);
  file->has_ended = size == 0;
  return TRUE;
}

static inline gdouble
read_cell (const XcorrTextLayout *layout, const XcorrCell *cells, gsize column)
{
  const XcorrCell cell = cells[column];
  gdouble value;

  if (xcorr_text_layout_read_number (layout, cells, column, &value))
    return value;
  if (xcorr_cell_spells (cell, "true"))
    return 1;
  return xcorr_cell_spells (cell, "false") ? 0 : NAN;
}

static gsize
count_lines (const GString *text)
{
  gsize count = 0;

  for (const gchar *at = text->str; at < text->str + text->len; count++)
    at = (const gchar *) rawmemchr (at, '\n') + 1;
  return count;
}

static gboolean
decode (const XcorrColumnFile *file, XcorrBatch *batch, GError **error)
{
  const TextColumns *self = (const TextColumns *) file;
  const XcorrTextLayout *layout = self->layout;
  g_autofree XcorrCell *cells = g_new0 (XcorrCell, layout->n_columns);
  Cursor cursor = start_of (batch);
  gsize row = 0;

  xcorr_batch_reserve (batch, file, count_lines (batch->bytes));
  for (; next_row (self, &cursor, cells); row++) {
    if (cursor.count.n_filled == 0 ||
        !xcorr_text_layout_fits (layout, cursor.count)) {
      batch->misfit = cursor.count.n_filled > 0
          ? xcorr_text_layout_describe_misfit (layout, cursor.count)
          : g_strdup (
                "this header gives the columns another order or other units "
                "than the first; list the parts as files of their own");
      cursor.n_lines--;
      break;
    }
    for (guint slot = 0; slot < file->slots->len; slot++) {
      const gint column = xcorr_column_in_slot (file, slot);

      if (column >= 0)
        batch->values[slot * batch->room + row] =
            read_cell (layout, cells, (gsize) column);
    }
  }
  batch->n_rows = row;
  batch->n_lines = cursor.n_lines;
  return TRUE;
}

static gchar *
quote (const XcorrColumnFile *file, const XcorrBatch *batch, gsize row,
    guint column, gsize *line)
{
  const TextColumns *self = (const TextColumns *) file;
  g_autofree XcorrCell *cells = g_new0 (XcorrCell, self->layout->n_columns);
  Cursor cursor = start_of (batch);

  for (gsize i = 0; i <= row; i++)
    next_row (self, &cursor, cells);
  *line = cursor.n_lines - 1;
  return xcorr_text_layout_describe_cell (self->layout, cells, column);
}

static gboolean
reads_last_column (const XcorrColumnFile *file)
{
  for (guint slot = 0; slot < file->slots->len; slot++)
    if (xcorr_column_in_slot (file, slot) == (gint) file->columns->len - 1)
      return TRUE;
  return FALSE;
}

static gboolean
finish (XcorrColumnFile *file, guint64 n_rows, GError **error)
{
  const TextColumns *self = (TextColumns *) file;
  const XcorrTextLayout *layout = self->layout;

  if (!xcorr_text_layout_check_count (layout, file->path, n_rows, error))
    return FALSE;
  if (self->lacks_last_ending && layout->count_line > 0 &&
      !layout->is_count_bare)
    return xcorr_file_fail (
        error, "%s is cut off: its last line has no end", file->path);
  if (self->has_short_last_cell && reads_last_column (file))
    xcorr_column_file_warn (file,
        "%s may be cut off, since its last line has no end and stops early; if "
        "it is whole, end that line",
        file->path);
  if (*self->hides_rows)
    xcorr_column_file_warn (file,
        "lines of %s that start with # were skipped, but have the cells of a "
        "row; put a name that starts with # in quotes, or a blank after the # "
        "of a comment",
        file->path);
  if (!file->has_names && layout->lone_count >= MIN_TELLING_COUNT &&
      (guint64) layout->lone_count == n_rows - 1)
    xcorr_column_file_warn (file,
        "line %" G_GUINT64_FORMAT
        " of %s was taken for a row, but starts with the number of rows under "
        "it; start it with # if it is a header, or else give that number a "
        "decimal point",
        layout->first_line, file->path);
  return TRUE;
}

static void
clear (XcorrColumnFile *file)
{
  TextColumns *self = (TextColumns *) file;

  g_clear_pointer (&self->layout, xcorr_text_layout_free);
  g_clear_pointer (&self->text, xcorr_text_file_free);
  g_free (self->hides_rows);
}

/* Among whole numbers it is as likely to be a row. */
static void
review_numbering (XcorrTextLayout *layout, XcorrColumnFile *file)
{
  if (layout->has_index)
    file->doubt = "they are only numbered, and the first is an index";
  else if (layout->has_fractions || layout->separator != ' ')
    xcorr_column_file_warn (file,
        "line %" G_GUINT64_FORMAT
        " of %s counts from 0, as a header from pandas does, and was taken for "
        "%s; start it with # if it is a header, or write 0.0 if it is a row",
        layout->first_line, file->path,
        layout->has_fractions ? "one" : "a row");
  layout->first_line += layout->has_index || layout->has_fractions;
}

static void
read_header (TextColumns *self, const XcorrColumnOptions *options)
{
  XcorrColumnFile *file = &self->file;
  XcorrTextLayout *layout = self->layout;
  const gchar *header = xcorr_text_header_read (layout, options, file);

  for (guint i = 0; i < layout->above->len; i++) {
    const gchar *line = layout->above->pdata[i];

    if ((line == header || self->n_repeated > 0) &&
        self->n_repeated < MAX_REPEATED)
      self->repeated[self->n_repeated++] =
          (XcorrCell){ line, line + strlen (line) };
    *self->hides_rows |=
        xcorr_text_layout_may_hide_row (layout, line, line + strlen (line));
  }
  if (!file->has_names && layout->starts_with_numbering)
    review_numbering (layout, file);
  if (layout->may_have_thousands)
    xcorr_column_file_warn (file,
        "the points in %s were taken for decimal points, but between "
        "semicolons 1.500 may mean 1500; save it without marks between "
        "thousands, or with another separator",
        file->path);
}

XcorrColumnFile *
xcorr_text_columns_open (XcorrColumnSource *source, GError **error)
{
  static const XcorrColumnMethods methods = { NULL, take, decode, quote, clear,
    finish };
  g_autoptr (XcorrColumnFile) file =
      xcorr_column_file_new (sizeof (TextColumns), &methods, source->path);
  TextColumns *self = (TextColumns *) file;

  self->layout = xcorr_text_layout_find (source->path, error);
  if (self->layout == NULL)
    return NULL;
  self->hides_rows = g_new0 (gint, 1);
  read_header (self, source->options);
  file->first_line = self->layout->first_line;
  self->text = xcorr_text_layout_open (self->layout, source->path, error);
  return self->text != NULL ? g_steal_pointer (&file) : NULL;
}
