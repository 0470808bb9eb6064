#include "elements/formats/text/text-header.h"

#include <string.h>

#include "elements/formats/catalog/column-readers.h"
#include "elements/formats/text/astropy-header.h"
#include "elements/formats/text/text-legend.h"
#include "elements/formats/text/text-units.h"
#include "elements/formats/text/text-words.h"

#define LABEL_NAMES "^(\\w*(name|id)|index|obj(ect)?|no)$"

/* As in `pos[0]`, and not `cz[1000km/s]`. */
static gboolean
is_index (const gchar *bracket)
{
  return bracket[0] == '[' && g_ascii_isdigit (bracket[1]) &&
      bracket[1 + strspn (bracket + 1, "0123456789,:")] == ']';
}

static void
add_column (XcorrColumnFile *file, const gchar *word)
{
  const gsize length = strlen (word);
  const gsize n_quotes =
      length > 2 && word[0] == '\'' && word[length - 1] == '\'';
  g_autofree gchar *name = g_strndup (word + n_quotes, length - 2 * n_quotes);
  gchar *bracket = name[0] != '\0' ? strpbrk (name + 1, "([") : NULL;
  gchar *unit = NULL;

  if (bracket != NULL && !is_index (bracket)) {
    *bracket = '\0';
    unit = g_strstrip (g_strdelimit (bracket + 1, "()[]", ' '));
  }
  xcorr_column_file_add (file, g_strchomp (name), unit, 1, TRUE);
}

static guint
count_usual (const XcorrColumnFile *file, const XcorrColumnOptions *options)
{
  guint count = 0;

  for (guint i = 0; i < file->columns->len; i++)
    count += xcorr_column_is_usual (options, xcorr_column_at (file, i)->name);
  return count;
}

/* R, and pandas between blanks, give no name to the first column, which labels
 * the rows. But the name that lacks may as well be the last. */
static gboolean
lacks_first_name (const XcorrTextLayout *layout, const gchar *line,
    const XcorrColumnOptions *options, const XcorrColumnFile *file)
{
  const gchar *first = xcorr_column_at (file, 1)->name;

  if (*line == '"' && layout->first_is_quoted)
    return TRUE;
  return layout->first_is_whole && (*line == ' ' || layout->first_counts) &&
      count_usual (file, options) >= 2 && first != NULL &&
      !g_regex_match_simple (
          LABEL_NAMES, first, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Gives how surely @line is a header, or 0. */
static guint
add_columns (const XcorrTextLayout *layout, const gchar *line,
    const XcorrColumnOptions *options, XcorrColumnFile *file)
{
  g_autoptr (GPtrArray) words =
      xcorr_text_read_words (layout, line, layout->n_columns);
  const gboolean is_comment = xcorr_text_is_comment (line);
  const gboolean is_short =
      words == NULL && !is_comment && layout->n_columns > 1;

  g_array_set_size (file->columns, 0);
  if (is_short) {
    words = xcorr_text_read_words (layout, line, layout->n_columns - 1);
    add_column (file, "");
  }
  for (guint i = 0; words != NULL && i < words->len; i++)
    add_column (file, words->pdata[i]);
  if (words == NULL ||
      (is_short && !lacks_first_name (layout, line, options, file)))
    return 0;
  return 1 + 2 * MIN (count_usual (file, options), 2) + (is_comment ? 0 : 3);
}

static const gchar *
find_doubt (const XcorrTextLayout *layout, const gchar *all_above)
{
  const gchar *pattern = layout->n_columns == 3
      ? "(?<![a-z])(ra|dec|declination)(?![a-z])|\\bid\\b|\\b(y\\W+x|z\\W+[xy]|"
        "x\\W+z)\\b"
      : "(?<![a-z])(ra|dec|declination)(?![a-z])|\\b[xyz]\\W+[xyz]\\b";

  return g_regex_match_simple (pattern, all_above, G_REGEX_CASELESS, 0)
      ? "the text above its rows speaks of columns, but has no name for each"
      : NULL;
}

const gchar *
xcorr_text_header_read (const XcorrTextLayout *layout,
    const XcorrColumnOptions *options, XcorrColumnFile *file)
{
  const GPtrArray *lines = layout->above;
  g_autoptr (GString) all_above = g_string_new (NULL);
  guint best_rating = 0;
  guint best = 0;

  for (guint i = 0; i < lines->len; i++) {
    const guint rating = add_columns (layout, lines->pdata[i], options, file);

    g_string_append_printf (all_above, "%s\n", (gchar *) lines->pdata[i]);
    /* A comment of unknown words is a header only just above the rows. */
    if (rating >= best_rating && rating + (i + 1 == lines->len) > 1) {
      best_rating = rating;
      best = i;
    }
  }

  const gchar *header = best_rating > 0 ? lines->pdata[best] : NULL;
  g_array_set_size (file->columns, 0);
  if (header != NULL)
    add_columns (layout, header, options, file);
  file->has_names = TRUE;
  file->mentioned_unit = xcorr_text_units_find_mention (all_above->str);
  if ((layout->spans != NULL || count_usual (file, options) < 2) &&
      xcorr_text_legend_read (all_above->str, layout->n_columns, options, file))
    return NULL;
  if (header != NULL) {
    xcorr_text_units_find (layout, best, options, file);
    if (g_str_has_prefix (all_above->str, "# %ECSV"))
      xcorr_astropy_header_add_units (all_above->str, file);
    return header;
  }
  for (gsize i = 0; i < layout->n_columns; i++)
    xcorr_column_file_add (file, NULL, NULL, 1, TRUE);
  file->has_names = FALSE;
  file->doubt = find_doubt (layout, all_above->str);
  return NULL;
}

gboolean
xcorr_text_header_is_contradicted (const XcorrTextLayout *layout,
    const XcorrColumnFile *file, const gchar *line)
{
  g_autoptr (GPtrArray) words =
      xcorr_text_read_words (layout, line, layout->n_columns);
  g_autoptr (XcorrColumnFile) other = NULL;
  g_autoptr (GHashTable) names = NULL;
  gboolean differs = FALSE;

  if (words == NULL)
    return FALSE;
  other = xcorr_column_file_new (sizeof *other, NULL, file->path);
  names = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < words->len; i++) {
    add_column (other, words->pdata[i]);
    if (xcorr_column_at (file, i)->name != NULL)
      g_hash_table_add (names, xcorr_column_at (file, i)->name);
  }
  for (guint i = 0; i < words->len; i++) {
    const XcorrColumn *first = xcorr_column_at (file, i),
                      *second = xcorr_column_at (other, i);

    if (second->name == NULL || !g_hash_table_contains (names, second->name))
      return FALSE;
    differs |= g_strcmp0 (first->name, second->name) != 0 ||
        (second->unit != NULL && g_strcmp0 (first->unit, second->unit) != 0);
  }
  return differs;
}
