#include "elements/formats/text/number-names.h"

#include <string.h>

#include "elements/formats/file-error.h"

static gboolean
matches (const gchar *pattern, const gchar *word)
{
  if (word == NULL)
    return FALSE;

  g_autofree gchar *whole = g_strdup_printf ("^(%s)$", pattern);
  return g_regex_match_simple (whole, word, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

gint
xcorr_number_rows_find (const XcorrNumberRows *rows, const gchar *pattern)
{
  for (gsize i = 0; i < rows->n_columns; i++)
    if (matches (pattern, rows->heads[i].name) ||
        matches (pattern, rows->heads[i].unit))
      return (gint) i;
  return -1;
}

static gboolean
refuse (const XcorrNumberHead *head, const gchar *path, const gchar *word,
    const gchar *needed, GError **error)
{
  return xcorr_file_fail (error,
      "column %" G_GSIZE_FORMAT
      " of %s is headed %s, but the rows must be %s; change the columns, or "
      "the header if that is wrong",
      head->place + 1, path, word, needed);
}

gboolean
xcorr_number_rows_forbid (const XcorrNumberRows *rows, const gchar *path,
    const gchar *pattern, const gchar *needed, GError **error)
{
  const gint column = xcorr_number_rows_find (rows, pattern);

  if (column < 0)
    return TRUE;

  const XcorrNumberHead *head = &rows->heads[column];
  return refuse (head, path,
      matches (pattern, head->name) ? head->name : head->unit, needed, error);
}

/* Returns: (transfer full) (nullable): the first word of @text that matches. */
static gchar *
find_word (const gchar *pattern, const gchar *text)
{
  g_autofree gchar *word = g_strdup_printf ("(?<![a-z])(%s)(?![a-z])", pattern);
  g_autoptr (GRegex) regex =
      g_regex_new (word, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 0)
                                                : NULL;
}

gboolean
xcorr_number_rows_forbid_remark (const XcorrNumberRows *rows, const gchar *path,
    const gchar *wrong, const gchar *right, const gchar *needed, GError **error)
{
  g_autofree gchar *found = find_word (wrong, rows->remarks);
  g_autofree gchar *confirmation = find_word (right, rows->remarks);

  return found == NULL || confirmation != NULL ||
      xcorr_file_fail (error,
          "the text above the rows of %s says \"%s\", but they must be %s; "
          "convert them, or add a comment that says so",
          path, found, needed);
}

/* Column i becomes that which was at @sources[i]. */
static void
permute (gpointer items, gsize size, const gint *sources, gsize count)
{
  g_autofree guint8 *before = g_memdup2 (items, size * count);

  for (gsize i = 0; i < count; i++)
    memcpy (
        (guint8 *) items + i * size, before + (gsize) sources[i] * size, size);
}

gboolean
xcorr_number_rows_arrange (XcorrNumberRows *rows, const gchar *path,
    const gchar *const *patterns, const gchar *needed, GError **error)
{
  const gsize n_columns = rows->n_columns;
  g_autofree gint *sources = g_new0 (gint, n_columns);
  const XcorrNumberHead *stray = NULL;
  gsize n_found = 0;

  for (gsize role = 0; role < n_columns; role++) {
    gsize i = 0;

    while (i < n_columns && !matches (patterns[role], rows->heads[i].name))
      i++;
    sources[role] = (gint) i;
    n_found += i < n_columns;
    if (i < n_columns && i != role)
      stray = &rows->heads[i];
  }
  /* A comment such as `# n(z) histogram` is no header. */
  if (stray == NULL || (n_found < 2 && rows->has_commented_header))
    return TRUE;
  if (n_found < n_columns)
    return refuse (stray, path, stray->name, needed, error);

  permute (rows->heads, sizeof *rows->heads, sources, n_columns);
  for (gsize row = 0; row < rows->n_rows; row++)
    permute (
        rows->numbers + row * n_columns, sizeof (gdouble), sources, n_columns);
  return TRUE;
}
