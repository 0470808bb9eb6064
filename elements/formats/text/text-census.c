#include "elements/formats/text/text-census.h"

#include <string.h>

#include "elements/formats/text/decimal.h"

static gboolean
is_label (XcorrCell cell)
{
  const gchar *digits = cell.end;

  while (digits > cell.start && g_ascii_isdigit (digits[-1]))
    digits--;
  return digits - cell.start > 1 && digits < cell.end && digits[-1] == ' ' &&
      g_ascii_isalpha (digits[-2]);
}

/* No letter comes before its first digit, or one in place of a digit, as in
 * O.5. But (1) and [1] head a column. */
static gboolean
is_broken_number (XcorrCell cell)
{
  const gchar *at = cell.start;

  if (((*at == '(' && cell.end[-1] == ')') ||
          (*at == '[' && cell.end[-1] == ']')) &&
      xcorr_cell_read_count ((XcorrCell){ at + 1, cell.end - 1 }) >= 0)
    return FALSE;
  if (cell.end - at > 2 && at[1] == '.')
    at += 2;
  while (at < cell.end && !g_ascii_isalnum (*at))
    at++;
  return at < cell.end && g_ascii_isdigit (*at);
}

XcorrCensus
xcorr_census_of_line (const gchar *line, gchar separator)
{
  const gchar *end = line + strlen (line);
  XcorrCensus census = { .count =
                             xcorr_cells_split (line, end, separator, NULL, 0),
    .first_count = -1 };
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
    const gboolean is_number = with_point || with_comma;
    const gboolean is_word = !is_number && !xcorr_cell_is_missing (cell);
    const gboolean has_point = with_point &&
        memchr (cell.start, '.', (gsize) (cell.end - cell.start)) != NULL;

    if (i == 0) {
      census.starts_with_number = is_number;
      census.starts_with_fraction = has_point || (with_comma && !with_point);
      census.first_count = xcorr_cell_read_count (cell);
    }
    census.n_numbers += is_number;
    census.n_missing += !is_number && !is_word;
    census.n_words += is_word;
    census.n_broken += is_word && is_broken_number (cell);
    census.n_labels += is_label (cell);
    census.n_points += has_point;
    census.n_sure_points +=
        has_point && !xcorr_cell_may_be_thousands (cell, '.');
    census.n_commas += with_comma && !with_point &&
        (separator == ';' || !xcorr_cell_may_be_thousands (cell, ','));
  }
  return census;
}

const XcorrCensus *
xcorr_census_find_typical (const XcorrCensus *lines, guint n_lines)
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

XcorrCensus *
xcorr_census_take (const GPtrArray *lines, gchar separator)
{
  XcorrCensus *censuses = g_new0 (XcorrCensus, lines->len + 1);

  for (guint i = 0; i < lines->len; i++)
    censuses[i] = xcorr_census_of_line (lines->pdata[i], separator);
  return censuses;
}
