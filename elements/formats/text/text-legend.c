#include "elements/formats/text/text-legend.h"

#include "elements/formats/catalog/column-readers.h"

/* As in `#   1 ALPHA_J2000 Right ascension [deg]`. */
#define NUMBERED \
  "^#\\h*+(?:col(?:umn)?\\h*+)?(?<number>\\d{1,5})[:.)]?\\h++(?<name>[a-z]" \
  "\\w*+)" \
  "(?:.{0,200}\\[(?<unit>[^][\\n]{0,40})\\]\\h*+$)?"
/* As in `# 1. Dec cut applied`. */
#define SENTENCE "^#\\h*+\\d++[.)]\\h++\\w++\\h++[a-z]"
/* As in ` 1- 9  F9.5  deg  RAdeg  Right ascension`. */
#define BYTE_BY_BYTE \
  "^\\h*+\\d++(?:\\h*+-\\h*+\\d++)?\\h++[AIFE]\\d[\\d.]*+\\h++(?<unit>\\S++)" \
  "\\h++(?<name>\\S++)"

/* Gives a name and a unit for each column, or NULL. */
static GPtrArray *
read_entries (const gchar *text, const gchar *pattern, gsize n_columns,
    const XcorrColumnOptions *options)
{
  g_autoptr (GRegex) regex = g_regex_new (
      pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GMatchInfo) match = NULL;
  guint n_usual = 0;

  for (g_regex_match (regex, text, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL)) {
    g_autofree gchar *number = g_match_info_fetch_named (match, "number");
    const guint64 column = number != NULL ? g_ascii_strtoull (number, NULL, 10)
                                          : entries->len / 2 + 1;

    /* The numbers skip the later columns of a vector. */
    if (column <= entries->len / 2 || column > n_columns ||
        (entries->len == 0 && column > 1))
      return NULL;
    g_ptr_array_set_size (entries, (gint) (2 * column - 2));

    gchar *name = g_match_info_fetch_named (match, "name");
    n_usual += xcorr_column_is_usual (options, name);
    g_ptr_array_add (entries, name);
    g_ptr_array_add (entries, g_match_info_fetch_named (match, "unit"));
  }
  /* Other numbered remarks are no legend. Without numbers, none may lack. */
  if (entries->len < 2 * n_columns &&
      (n_usual < 2 || g_regex_get_string_number (regex, "number") < 0))
    return NULL;
  g_ptr_array_set_size (entries, (gint) (2 * n_columns));
  return g_steal_pointer (&entries);
}

/* In the journals' tables, [km/s] is the logarithm of a speed. */
static void
spell_logarithms (GPtrArray *entries)
{
  for (guint i = 1; entries != NULL && i < entries->len; i += 2) {
    gchar *unit = entries->pdata[i];

    if (unit[0] == '[') {
      entries->pdata[i] = g_strconcat ("log10", unit, NULL);
      g_free (unit);
    }
  }
}

gboolean
xcorr_text_legend_read (const gchar *text, gsize n_columns,
    const XcorrColumnOptions *options, XcorrColumnFile *file)
{
  g_autoptr (GPtrArray) entries =
      read_entries (text, NUMBERED, n_columns, options);

  if (entries != NULL &&
      g_regex_match_simple (SENTENCE, text,
          G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0))
    xcorr_column_file_warn (file,
        "the first word of each numbered line above the rows of %s was taken "
        "for a column's name; if those lines are remarks, add a header",
        file->path);
  if (entries == NULL) {
    entries = read_entries (text, BYTE_BY_BYTE, n_columns, options);
    spell_logarithms (entries);
  }
  if (entries == NULL)
    return FALSE;
  g_array_set_size (file->columns, 0);
  for (gsize i = 0; i < n_columns; i++)
    xcorr_column_file_add (
        file, entries->pdata[2 * i], entries->pdata[2 * i + 1], 1, TRUE);
  return TRUE;
}
