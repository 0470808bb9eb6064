#include "elements/formats/text/text-words.h"

#include <string.h>

#include "elements/formats/text/decimal.h"

#define COMMENT_MARKS "#%! "

gboolean
xcorr_text_is_comment (const gchar *line)
{
  return line[strspn (line, " \t")] == '#';
}

gboolean
xcorr_text_is_bracketed (const gchar *word)
{
  return word[0] == '(' || word[0] == '[';
}

/* A unit that stands apart, as in `ra (deg)`, joins the word before it. */
static void
append_word (GPtrArray *words, XcorrCell cell, gchar separator)
{
  gchar *word = g_strndup (cell.start, (gsize) (cell.end - cell.start));

  if (separator == ' ' && words->len > 0 && xcorr_text_is_bracketed (word) &&
      !xcorr_text_is_bracketed (words->pdata[words->len - 1])) {
    g_autofree gchar *name = g_ptr_array_steal_index (words, words->len - 1);
    g_autofree gchar *unit = word;

    word = g_strconcat (name, unit, NULL);
  }
  g_ptr_array_add (words, word);
}

/* Gives NULL unless the line has a word for each column. */
static GPtrArray *
split_words (const gchar *line, gchar separator, gsize n_columns)
{
  const gchar *end = line + strlen (line);
  const XcorrCellCount count =
      xcorr_cells_split (line, end, separator, NULL, 0);
  g_autofree XcorrCell *cells = g_new (XcorrCell, count.n_cells);
  g_autoptr (GPtrArray) words = g_ptr_array_new_with_free_func (g_free);
  gdouble number;

  /* A title in a spreadsheet fills only its first cell. */
  if (count.n_filled < MIN (n_columns, 2))
    return NULL;
  xcorr_cells_split (line, end, separator, cells, count.n_cells);
  for (gsize i = 0; i < count.n_cells; i++) {
    if (i >= count.n_filled && i >= n_columns)
      break;
    if (xcorr_decimal_parse (cells[i].start, cells[i].end, '.', &number))
      return NULL;
    append_word (words, cells[i], separator);
  }
  return words->len == n_columns ? g_steal_pointer (&words) : NULL;
}

GPtrArray *
xcorr_text_read_words (
    const XcorrTextLayout *layout, const gchar *line, gsize n_words)
{
  const gchar separators[] = { layout->separator, ',', ';', '\t', ' ' };
  const gchar *text = line + strspn (line, COMMENT_MARKS);
  const gchar *colon = strstr (text, ": ");
  GPtrArray *words = NULL;

  if (*text == '|' && layout->separator != '|')
    return split_words (text + 1, '|', n_words);
  /* Blanks are tried last, since they also follow commas. */
  for (gsize i = layout->separator == ' ';
       words == NULL && i < sizeof separators; i++) {
    if (colon != NULL)
      words = split_words (colon + 1, separators[i], n_words);
    if (words == NULL && (colon == NULL || separators[i] != ' '))
      words = split_words (text, separators[i], n_words);
  }
  return words;
}
