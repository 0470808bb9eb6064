#include "elements/formats/text-layout.h"

#include <string.h>

#include "elements/formats/array-file.h"
#include "elements/formats/decimal.h"

/* Lines with a digit that are looked at; a title may take half of them. */
#define N_PROBED 200

typedef struct {
  XcorrCellCount count;
  gboolean starts_with_number;
  gsize n_numbers;
  gsize n_missing;
  gsize n_words;
  gsize n_points; /* numbers that need a decimal point */
  gsize n_commas; /* and those that can only have a decimal comma */
} Census;

static gboolean
may_be_thousands (XcorrCell cell)
{
  const gchar *digits = cell.start + (*cell.start == '-');
  const gssize length = cell.end - digits;

  return length >= 5 && length <= 7 && cell.end[-4] == ',' && *digits != '0';
}

static Census
take_census (const gchar *line, gchar separator)
{
  const gchar *end = line + strlen (line);
  Census census = { .count =
                        xcorr_cells_split (line, end, separator, NULL, 0) };
  g_autofree XcorrCell *cells = g_new (XcorrCell, census.count.n_filled);

  xcorr_cells_split (line, end, separator, cells, census.count.n_filled);
  for (gsize i = 0; i < census.count.n_filled; i++) {
    const XcorrCell cell = cells[i];
    gdouble value;
    const gboolean with_point =
        xcorr_decimal_parse (cell.start, cell.end, '.', &value);
    const gboolean with_comma =
        xcorr_decimal_parse (cell.start, cell.end, ',', &value) &&
        cell.end[-1] != ',';

    census.starts_with_number |= i == 0 && (with_point || with_comma);
    if (with_point || with_comma)
      census.n_numbers++;
    else if (xcorr_cell_is_missing (cell))
      census.n_missing++;
    else
      census.n_words++;
    census.n_points += with_point &&
        memchr (cell.start, '.', (gsize) (cell.end - cell.start)) != NULL;
    census.n_commas += with_comma && !with_point &&
        (separator == ';' || !may_be_thousands (cell));
  }
  return census;
}

static GPtrArray *
read_first_lines (const gchar *path, GError **error)
{
  g_autoptr (XcorrTextFile) file = xcorr_text_file_open (path, error);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);

  if (file == NULL)
    return NULL;
  for (guint n_probed = 0; n_probed < N_PROBED;) {
    gchar *line;

    if (!xcorr_text_file_read_line (file, &line, error))
      return NULL;
    if (line == NULL)
      break;
    g_ptr_array_add (lines, g_strdup (line));
    n_probed += line[strspn (line, " \t")] != '#' &&
        strpbrk (line, "0123456789") != NULL;
  }
  return g_steal_pointer (&lines);
}

/* Tabs that only line numbers up do not mark empty cells. */
static gboolean
has_tabs_for_alignment (const GPtrArray *lines)
{
  gsize n_cells = 0;
  gboolean is_first = TRUE;

  for (guint i = 0; i < lines->len; i++) {
    const gchar *line = lines->pdata[i];
    const Census census = take_census (line, '\t');

    if (census.count.n_filled < 2)
      continue;
    if (is_first &&
        census.n_missing > (census.n_numbers == 0 && line[0] == '\t'))
      return TRUE;
    is_first = FALSE;
    if (census.n_numbers > 0 && n_cells == 0)
      n_cells = census.count.n_cells;
    if (census.n_numbers > 0 && census.count.n_cells != n_cells)
      return TRUE;
  }
  return FALSE;
}

/* The separator is the one that gives most numbers, and then fewest words. */
static void
choose_marks (XcorrTextLayout *layout, const GPtrArray *lines)
{
  Census best = { .n_words = G_MAXSIZE };

  for (const gchar *separator = "\t; ,|"; *separator != '\0'; separator++) {
    Census sum = { 0 };

    for (guint i = 0; i < lines->len; i++) {
      const Census census = take_census (lines->pdata[i], *separator);

      sum.count.n_cells = MAX (sum.count.n_cells, census.count.n_cells);
      sum.n_numbers += census.n_numbers;
      sum.n_words += census.n_numbers > 0 ? census.n_words : 0;
      sum.n_points += census.n_points;
      sum.n_commas += census.n_commas;
    }
    if (*separator != ' ' && sum.count.n_cells < 2)
      continue;
    if (sum.n_numbers > best.n_numbers ||
        (sum.n_numbers == best.n_numbers &&
            (sum.n_words < best.n_words ||
                (sum.n_words == best.n_words && *separator == ' ' &&
                    layout->separator == '\t' &&
                    has_tabs_for_alignment (lines))))) {
      best = sum;
      layout->separator = *separator;
    }
  }
  layout->decimal_mark = best.n_commas > best.n_points ||
          (layout->separator == ';' && best.n_points == 0)
      ? ','
      : '.';
}

/* The middle one of the lines that have a number, or NULL. */
static const Census *
find_typical (const Census *lines, guint n_lines)
{
  guint n_left = 0;

  for (guint i = 0; i < n_lines; i++)
    n_left += lines[i].n_numbers > 0;
  n_left /= 2;
  for (guint i = 0; i < n_lines; i++)
    if (lines[i].n_numbers > 0 && n_left-- == 0)
      return &lines[i];
  return NULL;
}

static gboolean
is_surely_row (const Census *line, const Census *typical)
{
  return line->n_numbers > 0 &&
      (line->n_words <= typical->n_words ||
          (line->n_numbers >= typical->n_numbers &&
              line->count.n_cells == typical->count.n_cells));
}

/* A damaged first row must be reported, and not be skipped as a title. */
static gboolean
may_be_row (const Census *line, const Census *typical)
{
  if (line->n_numbers == 0)
    return line->n_missing > 0 && line->n_words <= typical->n_words &&
        line->n_words < line->n_missing &&
        line->count.n_filled == typical->count.n_filled;
  return line->n_numbers + line->starts_with_number > line->n_words ||
      line->count.n_filled == typical->count.n_filled;
}

static guint
find_first_row (const Census *lines, const Census *typical)
{
  guint first = 0;

  while (!is_surely_row (&lines[first], typical))
    first++;
  for (guint i = first; i-- > 0;) {
    if (may_be_row (&lines[i], typical))
      first = i;
    else if (lines[i].count.n_filled > 0)
      break;
  }
  return first;
}

/* A separator at the end of every line does not begin another column. */
static gsize
count_columns (const Census *lines, guint n_lines, guint first)
{
  const gsize n_cells = lines[first].count.n_cells;
  gsize n_filled = 0;

  for (guint i = first > 0 ? first - 1 : 0; i < n_lines; i++)
    if (lines[i].count.n_cells == n_cells)
      n_filled = MAX (n_filled, lines[i].count.n_filled);
  return n_filled;
}

XcorrTextLayout *
xcorr_text_layout_find (const gchar *path, GError **error)
{
  g_autoptr (XcorrTextLayout) layout = g_new0 (XcorrTextLayout, 1);
  GPtrArray *lines = layout->above = read_first_lines (path, error);

  if (lines == NULL)
    return NULL;
  choose_marks (layout, lines);

  g_autofree Census *censuses = g_new0 (Census, lines->len + 1);
  for (guint i = 0; i < lines->len; i++)
    censuses[i] = take_census (lines->pdata[i], layout->separator);

  const Census *typical = find_typical (censuses, lines->len);
  if (typical == NULL) {
    (void) xcorr_array_file_fail (error,
        lines->len == 0 ? "%s is empty"
                        : "%s has no rows of numbers, only a header, comments "
                          "or other text",
        path);
    return NULL;
  }

  const guint first = find_first_row (censuses, typical);
  layout->n_columns = count_columns (censuses, lines->len, first);
  layout->first_line = first + 1;
  g_ptr_array_set_size (lines, (gint) first);
  return g_steal_pointer (&layout);
}

void
xcorr_text_layout_free (XcorrTextLayout *layout)
{
  g_clear_pointer (&layout->above, g_ptr_array_unref);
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

  return g_strdup_printf ("column %" G_GSIZE_FORMAT " is %s: this row has "
                          "%" G_GSIZE_FORMAT " columns, but the first, on line "
                          "%" G_GUINT64_FORMAT ", has %" G_GSIZE_FORMAT
                          "; start a line that is not a row with #",
      MIN (count.n_cells, layout->n_columns) + 1,
      is_short ? "missing" : "one too many",
      is_short ? count.n_cells : count.n_filled, layout->first_line,
      layout->n_columns);
}
