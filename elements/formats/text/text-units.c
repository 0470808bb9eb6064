#include "elements/formats/text/text-units.h"

#include <string.h>

#include "elements/formats/catalog/column-units.h"
#include "elements/formats/text/text-words.h"

/* Types or a rule may lie between the names and the units. */
#define MAX_UNIT_LINES 3
#define MAX_LOOSE_WORDS 1024

static gboolean
is_known (const gchar *word)
{
  const XcorrUnitKind kind = xcorr_unit_read (word).kind;

  return kind == XCORR_UNIT_ANGLE || kind == XCORR_UNIT_SPEED;
}

/* A remark such as `h = 1` or `H alpha emitters` has a known unit by chance. */
static gboolean
are_all_units (const GPtrArray *words)
{
  for (guint i = 0; i < words->len; i++) {
    const gchar *word = words->pdata[i];

    if (!is_known (word) &&
        !g_regex_match_simple ("^(-*|none|[[(][^])]*[])])$", word,
            G_REGEX_CASELESS | G_REGEX_RAW, 0))
      return FALSE;
  }
  return TRUE;
}

/* Between blanks, a column without a unit leaves no trace. */
static void
add_loose_units (const gchar *line, XcorrColumnFile *file)
{
  g_auto (GStrv) words = g_strsplit_set (line, "#%!,;| \t", MAX_LOOSE_WORDS);
  g_autoptr (GPtrArray) units = g_ptr_array_new_with_free_func (g_free);

  for (gchar **word = words; *word != NULL; word++)
    if (**word != '\0')
      g_ptr_array_add (units, g_strdup (*word));
  if (are_all_units (units))
    g_ptr_array_extend_and_steal (file->loose_units, g_steal_pointer (&units));
}

static gboolean
may_be_remark (
    const XcorrTextLayout *layout, const gchar *line, const GPtrArray *words)
{
  guint n_known = 0;

  if (!xcorr_text_is_comment (line) &&
      (layout->separator != ' ' || *line == '|'))
    return FALSE;
  for (guint i = 0; i < words->len && n_known < 2; i++)
    n_known += is_known (words->pdata[i]);
  return n_known < 2 && !are_all_units (words);
}

static void
add_units (
    const XcorrTextLayout *layout, const gchar *line, XcorrColumnFile *file)
{
  g_autoptr (GPtrArray) words =
      xcorr_text_read_words (layout, line, layout->n_columns);

  if (words == NULL)
    add_loose_units (line, file);
  if (words == NULL || may_be_remark (layout, line, words))
    return;
  for (guint i = 0; i < words->len; i++) {
    XcorrColumn *column = xcorr_column_at (file, i);
    const gchar *word = words->pdata[i];

    if (column->unit == NULL &&
        (xcorr_text_is_bracketed (word) || is_known (word)))
      column->unit = g_strstrip (g_strdelimit (g_strdup (word), "()[]", ' '));
  }
}

void
xcorr_text_units_find (const XcorrTextLayout *layout, guint header,
    const XcorrColumnOptions *options, XcorrColumnFile *file)
{
  const GPtrArray *lines = layout->above;
  const XcorrColumn *last = xcorr_column_at (file, file->columns->len - 1);
  guint n_units = 0;

  for (guint i = 0; i < file->columns->len; i++)
    n_units += xcorr_column_at (file, i)->unit != NULL;
  /* As in `ra dec z (radians)`. */
  if (n_units == 1 && last->unit != NULL &&
      xcorr_column_is_usual (options, last->name))
    g_ptr_array_add (file->loose_units, g_strdup (last->unit));

  for (guint i = header + 1; i < lines->len && i <= header + MAX_UNIT_LINES;
       i++)
    add_units (layout, lines->pdata[i], file);
}
