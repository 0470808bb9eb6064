#include "elements/formats/text/text-units.h"

#include <string.h>

#include "elements/formats/catalog/column-units.h"
#include "elements/formats/text/text-words.h"

/* Types or a rule may lie between the names and the units. */
#define MAX_UNIT_LINES 3
#define MAX_LOOSE_WORDS 1024
#define IPAC_UNIT_LINE 2
#define FLAGS (G_REGEX_CASELESS | G_REGEX_RAW)
/* What makes a unit of a word such as rad, which may also name a radius. */
#define LEAD "(\\bin|\\bunits?)[\\h:=]++"
/* Small angles are more often those of sizes. */
#define POSITION_LEAD "(\\bdec\\w*+\\h++(are )?in|#\\h*+units?)[\\h:=]++"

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
        !g_regex_match_simple ("^(-*|none|[[(][^])]*[])])$", word, FLAGS, 0))
      return FALSE;
  }
  return TRUE;
}

static guint
count_known (const GPtrArray *words)
{
  guint n_known = 0;

  for (guint i = 0; i < words->len && n_known < 2; i++)
    n_known += is_known (words->pdata[i]);
  return n_known;
}

static GPtrArray *
split_loosely (const gchar *line)
{
  g_auto (GStrv) parts = g_strsplit_set (line, "#%!,;| \t", MAX_LOOSE_WORDS);
  GPtrArray *words = g_ptr_array_new_with_free_func (g_free);

  for (gchar **part = parts; *part != NULL; part++)
    if (**part != '\0')
      g_ptr_array_add (words, g_strdup (*part));
  return words;
}

/* Among units, 1 means none, as - does. In `# 1 hour` it is a number. */
static gchar *
replace_ones (const gchar *line)
{
  g_autoptr (GPtrArray) words = split_loosely (line);
  gchar *text = g_strdup (line);

  if (count_known (words) < 2)
    return text;
  for (gchar *one = text; (one = strchr (one, '1')) != NULL; one++)
    if ((one == text || strchr ("#,;| \t", one[-1]) != NULL) &&
        strchr (",;| \t", one[1]) != NULL)
      *one = '-';
  return text;
}

/* Between blanks, a column without a unit leaves no trace. */
static void
add_loose_units (const gchar *line, XcorrColumnFile *file)
{
  g_autoptr (GPtrArray) units = split_loosely (line);

  if (are_all_units (units))
    g_ptr_array_extend_and_steal (file->loose_units, g_steal_pointer (&units));
}

static gboolean
may_be_remark (
    const XcorrTextLayout *layout, const gchar *line, const GPtrArray *words)
{
  if (!xcorr_text_is_comment (line) &&
      (layout->separator != ' ' || *line == '|'))
    return FALSE;
  return count_known (words) < 2 && !are_all_units (words);
}

static void
give_units (const GPtrArray *words, XcorrColumnFile *file)
{
  /* Beside known ones, a word such as Mm/s is a unit too. */
  const gboolean is_sure = count_known (words) >= 2;

  for (guint i = 0; i < words->len; i++) {
    XcorrColumn *column = xcorr_column_at (file, i);
    const gchar *word = words->pdata[i];

    if (column->unit == NULL &&
        (xcorr_text_is_bracketed (word) || is_known (word) ||
            (is_sure && strchr (word, '/') != NULL &&
                g_ascii_strcasecmp (word, "n/a") != 0)))
      column->unit = g_strstrip (g_strdelimit (g_strdup (word), "()[]", ' '));
  }
}

static void
add_units_below (
    const XcorrTextLayout *layout, const gchar *line, XcorrColumnFile *file)
{
  g_autofree gchar *text = replace_ones (line);
  g_autoptr (GPtrArray) words =
      xcorr_text_read_words (layout, text, layout->n_columns);

  if (words == NULL)
    add_loose_units (text, file);
  else if (!may_be_remark (layout, text, words))
    give_units (words, file);
}

/* Titles stand there too, so nothing but units will do. */
static void
add_units_above (
    const XcorrTextLayout *layout, const gchar *line, XcorrColumnFile *file)
{
  g_autofree gchar *text = replace_ones (line);
  g_autoptr (GPtrArray) words =
      xcorr_text_read_words (layout, text, layout->n_columns);

  if (words != NULL && count_known (words) > 0 && are_all_units (words))
    give_units (words, file);
}

/* This line is known by its place, so all that it holds are units. */
static void
add_ipac_units (const gchar *line, XcorrColumnFile *file)
{
  g_auto (GStrv) words =
      g_strsplit (line + 1, "|", (gint) file->columns->len + 1);

  for (guint i = 0; i < file->columns->len && words[i] != NULL; i++) {
    XcorrColumn *column = xcorr_column_at (file, i);

    if (column->unit == NULL && *g_strstrip (words[i]) != '\0')
      column->unit = g_strdup (words[i]);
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
    add_units_below (layout, lines->pdata[i], file);
  for (guint i = 1; i <= MIN (header, MAX_UNIT_LINES); i++)
    add_units_above (layout, lines->pdata[header - i], file);
  if (layout->spans != NULL && header + IPAC_UNIT_LINE < lines->len &&
      *(gchar *) lines->pdata[header + IPAC_UNIT_LINE] == '|')
    add_ipac_units (lines->pdata[header + IPAC_UNIT_LINE], file);
}

const gchar *
xcorr_text_units_find_mention (const gchar *text)
{
  static const gchar *const mentions[][2] = {
    { "radians", "radians?\\b|[[({_]rad\\b|(" LEAD "|\\brad\\h++)rads?\\b" },
    { "hours",
        "(?<!\\d )\\bhours\\b|[[({]h(rs?)?[])}]|" LEAD "(hrs?|hour)\\b|"
        "(?<!\\d )\\b(hrs?|hms|hh[.:hms]*+)\\h++deg\\b" },
    { "arcmin", POSITION_LEAD "arcmin" },
    { "arcsec", POSITION_LEAD "arcsec" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (mentions); i++)
    if (g_regex_match_simple (mentions[i][1], text, FLAGS, 0))
      return mentions[i][0];
  return NULL;
}
