#include "elements/formats/text/text-layout.h"

#include <string.h>

#include "elements/formats/file-error.h"
#include "elements/formats/text/decimal.h"
#include "elements/formats/text/text-census.h"

/* In the order in which they win a tie. */
#define SEPARATORS "\t; ,|"
/* Lines with a digit that are looked at; a title may take half of them. */
#define N_PROBED 200
/* For those lines, and again for the others among them. */
#define PROBE_MIB 4
#define MAX_OTHER_LINES 100000
#define MAX_COLUMNS 20000
#define COUNT_LABEL "# rows: "
#define IPAC_COUNT "^\\\\RowsRetrieved\\h*+=\\h*+(\\d{1,18})\\h*+$"

static gboolean
check_width (const gchar *line, const gchar *path, GError **error)
{
  const gsize length = strlen (line);

  for (const gchar *separator = SEPARATORS;
       length > MAX_COLUMNS && *separator != '\0'; separator++)
    if (xcorr_cells_split (line, line + length, *separator, NULL, 0).n_cells >
        MAX_COLUMNS)
      return xcorr_file_fail (error,
          "%s has a line of more than %d columns; it needs a line for each row",
          path, MAX_COLUMNS);
  return TRUE;
}

static GPtrArray *
read_first_lines (const gchar *path, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  guint n_probed = 0;
  gsize probed_bytes = 0, other_bytes = 0;

  if (file == NULL)
    return NULL;
  while (n_probed < N_PROBED && probed_bytes >> 20 < PROBE_MIB) {
    gchar *line;

    if (other_bytes >> 20 >= PROBE_MIB ||
        lines->len - n_probed > MAX_OTHER_LINES) {
      if (n_probed > 0)
        break;
      (void) xcorr_file_fail (error,
          "%s has no row of numbers within its first %d lines or %d MiB; "
          "shorten its header",
          path, MAX_OTHER_LINES, PROBE_MIB);
      return NULL;
    }
    if (!xcorr_text_file_read_line (file, &line, error))
      return NULL;
    if (line == NULL)
      break;
    if (!check_width (line, path, error))
      return NULL;
    g_ptr_array_add (lines, g_strdup (line));

    const gboolean is_probed = line[strspn (line, " \t")] != '#' &&
        strpbrk (line, "0123456789") != NULL;
    n_probed += is_probed;
    *(is_probed ? &probed_bytes : &other_bytes) += strlen (line);
  }
  return g_steal_pointer (&lines);
}

/* Tabs that only line numbers up leave a column empty, or rows uneven. */
static gboolean
has_tabs_for_alignment (
    const XcorrCensus *lines, guint n_lines, const XcorrCensus *typical)
{
  gboolean always_has_gap = TRUE;

  for (const XcorrCensus *line = lines; line < lines + n_lines; line++) {
    if (line->n_numbers > 1 && line->count.n_cells != typical->count.n_cells)
      return TRUE;
    if (line->count.n_filled > 1 && line->n_missing == 0)
      always_has_gap = FALSE;
  }
  return always_has_gap;
}

typedef struct {
  gboolean fits_header;
  gboolean is_doubtful; /* so that it loses a tie */
  XcorrCensus sum;
} Score;

static Score
score_separator (const GPtrArray *lines, gchar separator)
{
  g_autofree XcorrCensus *censuses = xcorr_census_take (lines, separator);
  const XcorrCensus *typical = xcorr_census_find_typical (censuses, lines->len);
  Score score = { 0 };

  if (typical == NULL || (separator != ' ' && typical->count.n_cells < 2))
    return score;
  score.is_doubtful = separator == '\t' &&
      has_tabs_for_alignment (censuses, lines->len, typical);
  for (const XcorrCensus *line = censuses; line < censuses + lines->len;
       line++) {
    /* Any title has blanks, so they prove nothing. */
    score.fits_header |= separator != ' ' && !score.is_doubtful &&
        line < typical && line->n_numbers == 0 && line->n_words > 1 &&
        line->count.n_cells == typical->count.n_cells;
    if (line->n_numbers == 0)
      continue;
    score.sum.n_numbers += line->n_numbers + line->n_labels;
    score.sum.n_words += line->n_words;
    score.sum.n_points += line->n_points;
    score.sum.n_sure_points += line->n_sure_points;
    score.sum.n_commas += line->n_commas;
  }
  return score;
}

static gboolean
is_better (const Score *a, const Score *b)
{
  if (a->fits_header != b->fits_header)
    return a->fits_header;
  if (a->sum.n_numbers != b->sum.n_numbers)
    return a->sum.n_numbers > b->sum.n_numbers;
  if (a->sum.n_words != b->sum.n_words)
    return a->sum.n_words < b->sum.n_words;
  return b->is_doubtful;
}

static void
choose_marks (XcorrTextLayout *layout, const GPtrArray *lines)
{
  Score best = { 0 };

  layout->separator = ' ';
  for (const gchar *separator = SEPARATORS; *separator != '\0'; separator++) {
    const Score score = score_separator (lines, *separator);

    if (is_better (&score, &best)) {
      best = score;
      layout->separator = *separator;
    }
  }
  layout->decimal_mark = best.sum.n_commas > best.sum.n_points ||
          (layout->separator == ';' && best.sum.n_points == 0)
      ? ','
      : '.';
  layout->may_have_thousands = layout->separator == ';' &&
      layout->decimal_mark == '.' && best.sum.n_sure_points == 0;
}

static gboolean
is_surely_row (const XcorrCensus *line, const XcorrCensus *typical)
{
  return line->n_numbers > 0 &&
      (line->n_words <= typical->n_words ||
          (line->n_numbers >= typical->n_numbers &&
              line->count.n_cells == typical->count.n_cells));
}

static gboolean
is_header (const gchar *line, gchar separator, const XcorrCensus *typical)
{
  const XcorrCensus census =
      xcorr_census_of_line (line + strspn (line, "# "), separator);

  return census.n_numbers == 0 &&
      census.count.n_filled == typical->count.n_filled;
}

/* A damaged first row must be reported, and not be skipped as a title. A title
 * has more words than numbers, and does not follow the header. */
static gboolean
may_be_row (const XcorrCensus *line, const XcorrCensus *typical,
    gboolean is_under_header)
{
  const gboolean is_as_long = line->count.n_filled == typical->count.n_filled;
  const gsize n_words = line->n_words - line->n_broken;

  if (line->n_numbers == 0)
    return line->n_broken > n_words ||
        (line->n_words <= typical->n_words && line->n_words < line->n_missing &&
            is_as_long);
  return line->n_numbers + line->n_broken + line->starts_with_number >
      n_words ||
      (is_as_long && (line->starts_with_number || typical->n_words > 0)) ||
      (is_under_header && (is_as_long || line->n_broken > 0));
}

static guint
find_first_row (const GPtrArray *texts, gchar separator,
    const XcorrCensus *lines, const XcorrCensus *typical)
{
  guint first = 0;

  while (!is_surely_row (&lines[first], typical))
    first++;
  for (guint i = first; i-- > 0;) {
    if (lines[i].count.n_filled == 0)
      continue;
    if (!may_be_row (&lines[i], typical,
            i > 0 && is_header (texts->pdata[i - 1], separator, typical)))
      break;
    first = i;
  }
  return first;
}

/* The number of rows may stand in a comment, as tablesink writes it, or alone
 * above a table, where it then counts as no row. */
static void
find_count (
    XcorrTextLayout *layout, XcorrCensus *lines, const XcorrCensus *typical)
{
  for (guint i = 0; &lines[i] < typical && layout->count_line == 0; i++) {
    const gchar *text = layout->above->pdata[i];
    const XcorrCensus line = g_str_has_prefix (text, COUNT_LABEL)
        ? xcorr_census_of_line (text + strlen (COUNT_LABEL), layout->separator)
        : lines[i];

    if (line.count.n_filled == 1 && line.first_count >= 0 &&
        (lines[i].count.n_filled == 0 || typical->count.n_filled > 1)) {
      layout->count_line = i + 1;
      layout->count = (guint64) line.first_count;
      layout->is_count_bare = lines[i].count.n_filled > 0;
      lines[i] = (XcorrCensus){ .first_count = -1 };
    } else if (lines[i].n_numbers > 0) {
      return;
    }
  }
}

static guint
count_rows_like (
    const XcorrCensus *lines, guint n_lines, const XcorrCensus *model)
{
  guint count = 0;

  for (guint i = 0; i < n_lines; i++)
    count += lines[i].n_numbers > 0 &&
        lines[i].count.n_cells == model->count.n_cells;
  return count;
}

/* The first row, unless it is the ragged one. */
static guint
find_model_row (const XcorrCensus *lines, guint n_lines, guint first,
    const XcorrCensus *typical)
{
  const XcorrCensus *rows = lines + first;
  guint model = first;

  if (count_rows_like (rows, n_lines - first, rows) > 1 ||
      count_rows_like (rows, n_lines - first, typical) < 2)
    return first;
  while (lines[model].count.n_cells != typical->count.n_cells)
    model++;
  return model;
}

/* A separator at the end of every line does not begin another column. */
static gsize
count_columns (
    const XcorrCensus *lines, guint n_lines, guint first, guint model)
{
  const gsize n_cells = lines[model].count.n_cells;
  gsize n_filled = 0;

  for (guint i = first > 0 ? first - 1 : 0; i < n_lines; i++)
    if (lines[i].count.n_cells == n_cells)
      n_filled = MAX (n_filled, lines[i].count.n_filled);
  return n_filled;
}

static void
find_numbering (
    XcorrTextLayout *layout, const gchar *line, const XcorrCensus *typical)
{
  const gsize n_columns = layout->n_columns;
  g_autofree XcorrCell *cells = g_new0 (XcorrCell, n_columns + 1);
  const gsize n_cells = xcorr_cells_split (
      line, line + strlen (line), layout->separator, cells, n_columns)
                            .n_filled;
  const gsize n_empty = cells[0].start == cells[0].end;

  if (n_columns < 2 || n_cells > n_columns || n_cells + 1 < n_columns + n_empty)
    return;
  /* Between blanks, a short line may as well be a damaged row. */
  if (n_cells < n_columns && (*line != ' ' || typical->first_count < 0))
    return;
  for (gsize i = n_empty; i < n_cells; i++)
    if (xcorr_cell_read_count (cells[i]) != (gint64) (i - n_empty))
      return;
  layout->starts_with_numbering = TRUE;
  layout->has_index = n_cells - n_empty < n_columns;
}

static void
review_first_column (XcorrTextLayout *layout, const XcorrCensus *rows,
    guint n_rows, const XcorrCensus *typical)
{
  gboolean has_fraction = FALSE;

  layout->first_counts = rows->first_count == 0 || rows->first_count == 1;
  for (gint64 i = 0, next = rows->first_count; i < n_rows; i++) {
    has_fraction |= rows[i].starts_with_fraction;
    if (layout->first_counts && rows[i].count.n_filled > 0)
      layout->first_counts = rows[i].first_count == next++;
  }
  layout->has_fractions = typical->n_points + typical->n_commas > 1;
  layout->n_after_name = typical->starts_with_number ? 0 : typical->n_numbers;
  layout->first_is_whole =
      typical->starts_with_number && !has_fraction && layout->has_fractions;
  layout->lone_count = typical->starts_with_fraction ? rows->first_count : -1;
}

static void
find_ipac_count (XcorrTextLayout *layout)
{
  g_autoptr (GRegex) regex =
      g_regex_new (IPAC_COUNT, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);

  for (guint i = 0; i < layout->above->len && layout->count_line == 0; i++) {
    g_auto (GStrv) parts = g_regex_split (regex, layout->above->pdata[i], 0);

    if (g_strv_length (parts) > 1) {
      layout->count_line = i + 1;
      layout->count = g_ascii_strtoull (parts[1], NULL, 10);
    }
  }
}

static gboolean
find_spans (XcorrTextLayout *layout)
{
  guint first;

  layout->spans = xcorr_text_spans_find (layout->above, &first);
  if (layout->spans == NULL)
    return FALSE;
  layout->separator = ' ';
  layout->decimal_mark = '.';
  layout->n_columns = layout->spans->len;
  layout->model_line = layout->first_line = first + 1;
  layout->lone_count = -1;
  g_ptr_array_set_size (layout->above, (gint) first);
  find_ipac_count (layout);
  return TRUE;
}

XcorrTextLayout *
xcorr_text_layout_find (const gchar *path, GError **error)
{
  g_autoptr (XcorrTextLayout) layout = g_new0 (XcorrTextLayout, 1);
  GPtrArray *lines = layout->above = read_first_lines (path, error);

  if (lines == NULL)
    return NULL;
  if (find_spans (layout))
    return g_steal_pointer (&layout);
  choose_marks (layout, lines);

  g_autofree XcorrCensus *censuses =
      xcorr_census_take (lines, layout->separator);
  const XcorrCensus *typical = xcorr_census_find_typical (censuses, lines->len);
  if (typical == NULL) {
    (void) xcorr_file_fail (error,
        lines->len == 0 ? "%s is empty"
            : *(gchar *) lines->pdata[0] == '<'
            ? "%s is XML or HTML, such as a VOTable; save it as FITS or CSV"
            : "%s has no rows of numbers, only a header, comments or other "
              "text",
        path);
    return NULL;
  }

  find_count (layout, censuses, typical);

  const guint first =
      find_first_row (lines, layout->separator, censuses, typical);
  const guint model = find_model_row (censuses, lines->len, first, typical);
  layout->n_columns = count_columns (censuses, lines->len, first, model);
  layout->model_line = model + 1;
  layout->first_line = first + 1;
  find_numbering (layout, lines->pdata[first], typical);
  review_first_column (layout, censuses + first, lines->len - first, typical);
  layout->first_is_quoted = *(gchar *) lines->pdata[first] == '"';
  g_ptr_array_set_size (lines, (gint) first);
  return g_steal_pointer (&layout);
}

void
xcorr_text_layout_free (XcorrTextLayout *layout)
{
  g_clear_pointer (&layout->above, g_ptr_array_unref);
  g_clear_pointer (&layout->spans, g_array_unref);
  g_free (layout);
}

XcorrTextFile *
xcorr_text_layout_open (
    const XcorrTextLayout *layout, const gchar *path, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  gchar *line;

  for (guint64 i = 1; file != NULL && i < layout->first_line; i++)
    if (!xcorr_text_file_read_line (file, &line, error))
      return NULL;
  return g_steal_pointer (&file);
}

gchar *
xcorr_text_layout_describe_misfit (
    const XcorrTextLayout *layout, XcorrCellCount count)
{
  const gboolean is_short = count.n_cells < layout->n_columns;

  if (count.n_cells == XCORR_CELLS_ASTRAY)
    return g_strdup ("its cells are not at the places that the header gives "
                     "the columns; line them up with blanks");
  return g_strdup_printf (
      "column %" G_GSIZE_FORMAT " is %s: this row ends at "
      "column %" G_GSIZE_FORMAT ", but that on line %" G_GUINT64_FORMAT
      " at column %" G_GSIZE_FORMAT "; start a line that is not a row with #",
      MIN (count.n_cells, layout->n_columns) + 1,
      is_short ? "missing" : "one too many",
      is_short ? count.n_cells : count.n_filled, layout->model_line,
      layout->n_columns);
}

gboolean
xcorr_text_layout_check_count (const XcorrTextLayout *layout, const gchar *path,
    guint64 n_rows, GError **error)
{
  /* Tables that were joined have more than the first one says. */
  return layout->count_line == 0 || n_rows == layout->count ||
      (n_rows > layout->count && !layout->is_count_bare) ||
      xcorr_file_fail (error,
          "%s has %" G_GUINT64_FORMAT " rows, but line %" G_GUINT64_FORMAT
          " says %" G_GUINT64_FORMAT
          "; if the file is not cut off, mend or remove that line",
          path, n_rows, layout->count_line, layout->count);
}

gboolean
xcorr_text_layout_may_hide_row (
    const XcorrTextLayout *layout, const gchar *start, const gchar *end)
{
  if (layout->n_after_name == 0 || end - start < 2 || start[0] != '#' ||
      start[1] == ' ' ||
      (layout->separator == ' ' && !g_ascii_isdigit (start[1])))
    return FALSE;

  g_autofree gchar *line = g_strndup (start, (gsize) (end - start));
  line[0] = '_';

  const XcorrCensus census = xcorr_census_of_line (line, layout->separator);
  return census.n_numbers == layout->n_after_name &&
      xcorr_text_layout_fits (layout, census.count);
}

gchar *
xcorr_text_layout_describe_cell (
    const XcorrTextLayout *layout, const XcorrCell *cells, gsize column)
{
  const XcorrCell cell = cells[column];
  g_autofree gchar *found = xcorr_cell_describe (cell);
  gdouble value;

  if (xcorr_text_layout_read_number (layout, cells, column, &value))
    return g_steal_pointer (&found);
  return g_strconcat (found,
      xcorr_decimal_parse (cell.start, cell.end, layout->decimal_mark, &value)
          ? " (the header's mark for a missing value)"
          : xcorr_cell_explain_mark (cell),
      NULL);
}
