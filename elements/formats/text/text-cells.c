#include "elements/formats/text/text-cells.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/decimal.h"

#define MAX_QUOTED_BYTES 40
#define MAX_COUNT_DIGITS 18

static inline gboolean
is_blank (gchar c)
{
  return (guchar) c <= ' ';
}

static inline const gchar *
skip_blanks (const gchar *at, const gchar *end, gchar separator)
{
  while (at < end && is_blank (*at) && (*at != separator || separator == ' '))
    at++;
  return at;
}

/* The quote that closes the one at @at, or NULL. Two together stand for one. */
static const gchar *
find_closing_quote (const gchar *at, const gchar *end)
{
  for (at++; at < end; at++) {
    if (*at == '"' && (at + 1 == end || at[1] != '"'))
      return at;
    if (*at == '"')
      at++;
  }
  return NULL;
}

static inline const gchar *
find_blank (const gchar *at, const gchar *end)
{
  const guint64 ones = G_GUINT64_CONSTANT (0x0101010101010101);

  /* Eight bytes at a time: the lowest flag marks the first under 0x21. */
  for (guint64 word; end - at >= 8; at += 8) {
    memcpy (&word, at, sizeof word);
    const guint64 flags = (word - 0x21 * ones) & ~word & 0x80 * ones;

    if (flags != 0)
      return at + __builtin_ctzll (flags) / 8;
  }
  while (at < end && !is_blank (*at))
    at++;
  return at;
}

/* Returns where the cell that starts at @at stops: a separator or the end. */
static inline const gchar *
cut_cell (const gchar *at, const gchar *end, gchar separator, XcorrCell *cell)
{
  const gchar *quote =
      at < end && *at == '"' ? find_closing_quote (at, end) : NULL;
  const gchar *from = quote != NULL ? quote : at;
  const gchar *stop = separator == ' '
      ? find_blank (from, end)
      : memchr (from, separator, (gsize) (end - from));

  if (stop == NULL)
    stop = end;
  *cell = (XcorrCell){ at, stop };
  while (cell->end > at && is_blank (cell->end[-1]))
    cell->end--;
  if (quote != NULL && quote + 1 == cell->end) {
    *cell = (XcorrCell){ skip_blanks (at + 1, quote, ' '), quote };
    while (cell->end > cell->start && is_blank (cell->end[-1]))
      cell->end--;
  }
  return stop;
}

static gboolean
starts_with_spreadsheet_error (const gchar *at, const gchar *end)
{
  static const gchar *const codes[] = { "#N/A", "#DIV/0!", "#VALUE!", "#REF!",
    "#NUM!", "#NAME?", "#NULL!", "#ERROR!" };

  for (gsize i = 0; i < G_N_ELEMENTS (codes); i++)
    if ((gsize) (end - at) >= strlen (codes[i]) &&
        memcmp (at, codes[i], strlen (codes[i])) == 0)
      return TRUE;
  return FALSE;
}

/* A # within a word or quotes is text, and so is a spreadsheet's #N/A. */
static const gchar *
find_comment (const gchar *start, const gchar *end, gchar separator)
{
  const gchar *first = skip_blanks (start, end, ' ');
  gboolean is_quoted = FALSE;

  if (memchr (first, '#', (gsize) (end - first)) == NULL)
    return end;
  for (const gchar *at = first; at < end; at++) {
    is_quoted ^= *at == '"';
    if (*at != '#' || is_quoted || starts_with_spreadsheet_error (at, end))
      continue;
    if (at == first ||
        (is_blank (at[-1]) &&
            (separator == ' ' ||
                memchr (at - 1, separator, (gsize) (end - at + 1)) == NULL)))
      return at;
  }
  return end;
}

/* A spreadsheet's empty row, even where the other rows need no separator. */
static inline gboolean
has_only_separators (const gchar *at, const gchar *end)
{
  while (at < end && (*at == ';' || *at == ',' || is_blank (*at)))
    at++;
  return at == end;
}

XcorrCellCount
xcorr_cells_split (const gchar *start, const gchar *end, gchar separator,
    XcorrCell *cells, gsize room)
{
  XcorrCellCount count = { 0, 0 };

  start = xcorr_cells_skip_byte_order_marks (start, end);
  end = find_comment (start, end, separator);
  if (separator == ' ' && has_only_separators (start, end))
    return count;
  for (const gchar *at = start;; at++) {
    XcorrCell cell;

    at = skip_blanks (at, end, separator);
    if (at == end && separator == ' ')
      return count;
    at = cut_cell (at, end, separator, &cell);
    if (count.n_cells < room)
      cells[count.n_cells] = cell;
    count.n_cells++;
    if (cell.end > cell.start)
      count.n_filled = count.n_cells;
    if (at == end)
      return count;
  }
}

gboolean
xcorr_cell_is_missing (XcorrCell cell)
{
  static const gchar *const words[] = { "na", "n/a", "null", "none", "--",
    "?" };
  const gsize length = (gsize) (cell.end - cell.start);
  gsize n_stars = 0;

  /* Fortran fills a field with stars if the number does not fit. */
  while (n_stars < length && cell.start[n_stars] == '*')
    n_stars++;
  if (n_stars == length || starts_with_spreadsheet_error (cell.start, cell.end))
    return TRUE;
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (xcorr_cell_spells (cell, words[i]))
      return TRUE;
  return FALSE;
}

gboolean
xcorr_cell_spells (XcorrCell cell, const gchar *word)
{
  return (gsize) (cell.end - cell.start) == strlen (word) &&
      g_ascii_strncasecmp (cell.start, word, strlen (word)) == 0;
}

gint64
xcorr_cell_read_count (XcorrCell cell)
{
  gint64 count = 0;

  if (cell.end == cell.start || cell.end - cell.start > MAX_COUNT_DIGITS)
    return -1;
  for (const gchar *at = cell.start; at < cell.end; at++) {
    if (!g_ascii_isdigit (*at))
      return -1;
    count = 10 * count + (*at - '0');
  }
  return count;
}

gboolean
xcorr_cell_may_be_thousands (XcorrCell cell, gchar mark)
{
  const gchar *digits = cell.start + (*cell.start == '-');
  const gssize length = cell.end - digits;

  return length >= 5 && length <= 7 && cell.end[-4] == mark && *digits != '0';
}

static gchar
mark_of (XcorrCell cell)
{
  for (const gchar *at = cell.start; at < cell.end; at++)
    if (*at == '.' || *at == ',')
      return *at;
  return 0;
}

gboolean
xcorr_cell_read_number (
    XcorrCell cell, gchar separator, gchar *mark, gdouble *value)
{
  const gchar own = mark_of (cell);

  if (own == 0)
    return xcorr_decimal_parse (cell.start, cell.end, '.', value);
  if (*mark != 0 ? own != *mark
                 : separator != ';' && xcorr_cell_may_be_thousands (cell, ','))
    return FALSE;
  if (cell.end[-1] == ',' ||
      !xcorr_decimal_parse (cell.start, cell.end, own, value))
    return FALSE;
  *mark = own;
  return TRUE;
}

const gchar *
xcorr_cell_explain_mark (XcorrCell cell)
{
  gdouble value;

  return mark_of (cell) != 0 &&
          xcorr_decimal_parse (cell.start, cell.end, mark_of (cell), &value) &&
          isfinite (value)
      ? " (use one decimal mark throughout, and none between thousands)"
      : "";
}

gchar *
xcorr_cell_describe (XcorrCell cell)
{
  const gssize length = cell.end - cell.start;
  g_autofree gchar *text =
      g_utf8_make_valid (cell.start, MIN (length, MAX_QUOTED_BYTES));

  return length == 0
      ? g_strdup ("an empty cell")
      : g_strdup_printf ("\"%s%s\"%s", text,
            length > MAX_QUOTED_BYTES ? "…" : "",
            g_regex_match_simple ("(?! )[\\p{Z}\\p{Cf}]", text, 0, 0)
                ? " (with a no-break space or another unseen character)"
                : "");
}
