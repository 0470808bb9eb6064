#include "elements/formats/text-header.h"

#include <string.h>

#include "elements/formats/astropy-header.h"
#include "elements/formats/column-readers.h"
#include "elements/formats/decimal.h"

#define COMMENT_MARKS "#%! "

/* A unit that stands apart, as in `ra (deg)`, joins the word before it. */
static void
append_word (GPtrArray *words, XcorrCell cell, gchar separator)
{
  gchar *word = g_strndup (cell.start, (gsize) (cell.end - cell.start));

  if (separator == ' ' && words->len > 0 && strchr ("([", word[0]) != NULL &&
      word[0] != '\0') {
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

/* A header need not have the separator of the rows, and may follow a label
 * such as `columns:`. */
static GPtrArray *
read_words (const XcorrTextLayout *layout, const gchar *line)
{
  const gchar separators[] = { layout->separator, ',', ';', '\t', ' ' };
  const gchar *text = line + strspn (line, COMMENT_MARKS);
  const gchar *colon = strstr (text, ": ");
  GPtrArray *words = NULL;

  /* Blanks are tried last, since they also follow commas. */
  for (gsize i = layout->separator == ' ';
       words == NULL && i < sizeof separators; i++) {
    if (colon != NULL)
      words = split_words (colon + 1, separators[i], layout->n_columns);
    if (words == NULL && (colon == NULL || separators[i] != ' '))
      words = split_words (text, separators[i], layout->n_columns);
  }
  return words;
}

static void
add_column (XcorrColumnFile *file, const gchar *word)
{
  g_autofree gchar *name = g_strdup (word);
  gchar *bracket = name[0] != '\0' ? strpbrk (name + 1, "([") : NULL;
  gchar *unit = NULL;

  if (bracket != NULL && (*bracket == '(' || !g_ascii_isdigit (bracket[1]))) {
    *bracket = '\0';
    unit = g_strstrip (g_strdelimit (bracket + 1, ")]", ' '));
  }
  xcorr_column_file_add (file, g_strchomp (name), unit, 1, TRUE);
}

/* How surely the columns that @file has got from @line are a header's. */
static guint
rate (const XcorrColumnFile *file, const gchar *line,
    const XcorrColumnOptions *options)
{
  guint n_usual = 0;

  for (guint i = 0; i < file->columns->len; i++) {
    const gchar *name = xcorr_column_at (file, i)->name;

    n_usual += name != NULL && options->is_usual_name (name);
  }
  return 1 + 2 * MIN (n_usual, 2) + (line[strspn (line, " \t")] != '#' ? 3 : 0);
}

static gboolean
add_columns (
    const XcorrTextLayout *layout, const gchar *line, XcorrColumnFile *file)
{
  g_autoptr (GPtrArray) words = read_words (layout, line);

  g_array_set_size (file->columns, 0);
  for (guint i = 0; words != NULL && i < words->len; i++)
    add_column (file, words->pdata[i]);
  return words != NULL;
}

/* Units stand in an ECSV file's comments, or on the line under the names. */
static void
find_units (const XcorrTextLayout *layout, const gchar *all_above,
    const gchar *next_line, XcorrColumnFile *file)
{
  g_autoptr (GPtrArray) words = read_words (layout, next_line);

  for (guint i = 0; i < file->columns->len; i++) {
    XcorrColumn *column = xcorr_column_at (file, i);

    if (column->unit == NULL && words != NULL)
      column->unit =
          g_strstrip (g_strdelimit (g_strdup (words->pdata[i]), "()[]", ' '));
  }
  if (g_str_has_prefix (all_above, "# %ECSV"))
    xcorr_astropy_header_add_units (all_above, file);
}

static const gchar *
find_doubt (const XcorrTextLayout *layout, const gchar *all_above)
{
  const gchar *pattern = layout->n_columns == 3
      ? "(?<![a-z])(ra|dec|declination)(?![a-z])|\\bid\\b"
      : "(?<![a-z])(ra|dec|declination)(?![a-z])|\\bx\\W+y\\b";

  return g_regex_match_simple (pattern, all_above, G_REGEX_CASELESS, 0)
      ? "the text above its rows speaks of columns, but has no name for each"
      : NULL;
}

void
xcorr_text_header_read (const XcorrTextLayout *layout,
    const XcorrColumnOptions *options, XcorrColumnFile *file)
{
  const GPtrArray *lines = layout->above;
  g_autoptr (GString) all_above = g_string_new (NULL);
  guint best_rating = 0;
  guint best = 0;

  for (guint i = 0; i < lines->len; i++) {
    const guint rating = add_columns (layout, lines->pdata[i], file)
        ? rate (file, lines->pdata[i], options)
        : 0;

    g_string_append_printf (all_above, "%s\n", (gchar *) lines->pdata[i]);
    /* A comment of unknown words is a header only just above the rows. */
    if (rating >= best_rating && rating + (i + 1 == lines->len) > 1) {
      best_rating = rating;
      best = i;
    }
  }

  g_array_set_size (file->columns, 0);
  file->has_names =
      best_rating > 0 && add_columns (layout, lines->pdata[best], file);
  if (file->has_names) {
    find_units (layout, all_above->str,
        best + 1 < lines->len ? lines->pdata[best + 1] : "", file);
  } else {
    for (gsize i = 0; i < layout->n_columns; i++)
      xcorr_column_file_add (file, NULL, NULL, 1, TRUE);
    file->doubt = find_doubt (layout, all_above->str);
  }
}
