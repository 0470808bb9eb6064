#include "elements/formats/text/text-spans.h"

#include <math.h>
#include <string.h>

#include "elements/formats/text/decimal.h"

/* As in ` 1- 9  F9.5  deg  RAdeg  Right ascension`. */
#define BYTE_RANGE \
  "^\\h*+(?<first>\\d{1,5})(?:\\h*+-\\h*+(?<last>\\d{1,5}))?\\h++" \
  "(?<format>[AIFE]\\d[\\d.]*+)\\h++(?<unit>\\S++)\\h++(?<text>\\S.*+)"
/* These two are for the label and what follows it. */
#define NULL_VALUE "\\?=([-+]?[\\d.]++(?:[eE][-+]?\\d++)?)"
#define SIGN "^([^_\\s]+-\\d*+(\\s|$)|\\S++\\h++sign of\\b)"
#define RULE "-----"
#define NULL_LINE 3

static gboolean
is_empty (const gchar *line)
{
  return line[strspn (line, " ")] == '\0';
}

static void
read_nulls (const gchar *line, GArray *spans)
{
  g_autofree XcorrCell *cells = g_new (XcorrCell, spans->len);
  const XcorrCellCount count = xcorr_cells_split (
      line + 1, line + strlen (line), '|', cells, spans->len);
  gdouble null;

  for (gsize i = 0; i < MIN (count.n_cells, spans->len); i++)
    if (xcorr_decimal_parse (cells[i].start, cells[i].end, '.', &null))
      g_array_index (spans, XcorrSpan, i).null = null;
}

/* Keywords, up to four lines with bars, and then rows without them. */
static guint
read_bars (const GPtrArray *lines, GArray *spans)
{
  const gchar *const *texts = (const gchar *const *) lines->pdata;
  guint names = 0;

  while (names < lines->len &&
      (texts[names][0] == '\\' || is_empty (texts[names])))
    names++;

  guint first_row = names;
  while (first_row < lines->len && texts[first_row][0] == '|')
    first_row++;
  if (first_row == names || first_row == lines->len ||
      strchr (texts[first_row], '|') != NULL)
    return 0;
  for (const gchar *bar = texts[names], *next;
       (next = strchr (bar + 1, '|')) != NULL; bar = next) {
    const XcorrSpan span = { bar + 1 - texts[names], next - texts[names], NAN,
      -1 };

    g_array_append_val (spans, span);
  }
  if (spans->len > 0 && names + NULL_LINE < first_row)
    read_nulls (texts[names + NULL_LINE], spans);
  return first_row;
}

static gdouble
read_null (const gchar *text)
{
  g_auto (GStrv) parts =
      g_regex_split_simple (NULL_VALUE, text, G_REGEX_RAW, 0);

  return g_strv_length (parts) > 1 ? g_ascii_strtod (parts[1], NULL) : NAN;
}

/* A sign is that of the next column, and of its arcminutes and arcseconds. */
typedef struct {
  gint column; /* or -1 */
  guint n_parts;
  gchar initial; /* of their labels, unlike that of an error or a size */
} Sign;

static gint
follow_sign (
    Sign *sign, const GMatchInfo *entry, const gchar *text, guint column)
{
  static const gchar *const units[] = { "", "arcmin", "arcsec" };
  g_autofree gchar *format = g_match_info_fetch_named (entry, "format");
  g_autofree gchar *unit = g_match_info_fetch_named (entry, "unit");

  if (g_str_equal (format, "A1") &&
      g_regex_match_simple (SIGN, text, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
    *sign = (Sign){ (gint) column, 0, 0 };
    return -1;
  }
  if (sign->n_parts == 0)
    sign->initial = text[0];
  if (sign->n_parts >= G_N_ELEMENTS (units) || text[0] != sign->initial ||
      !g_str_has_suffix (unit, units[sign->n_parts++]))
    sign->column = -1;
  return sign->column;
}

/* The ranges rise, and the rows follow the last rule. */
static guint
read_byte_ranges (const GPtrArray *lines, GArray *spans)
{
  g_autoptr (GRegex) range = g_regex_new (BYTE_RANGE, G_REGEX_RAW, 0, NULL);
  guint first_row = 0;
  gsize end = 0;
  Sign sign = { .column = -1 };

  for (guint i = 0; i < lines->len; i++) {
    g_autoptr (GMatchInfo) match = NULL;

    if (spans->len > 0 && g_str_has_prefix (lines->pdata[i], RULE))
      first_row = i + 1;
    if (first_row > 0 || !g_regex_match (range, lines->pdata[i], 0, &match))
      continue;

    g_autofree gchar *first = g_match_info_fetch_named (match, "first");
    g_autofree gchar *last = g_match_info_fetch_named (match, "last");
    g_autofree gchar *text = g_match_info_fetch_named (match, "text");
    const guint64 from = g_ascii_strtoull (first, NULL, 10);
    const XcorrSpan span = { from - 1,
      *last != '\0' ? g_ascii_strtoull (last, NULL, 10) : from,
      read_null (text), follow_sign (&sign, match, text, spans->len) };
    if (from <= end || span.end < from)
      return 0;
    end = span.end;
    g_array_append_val (spans, span);
  }
  return first_row;
}

GArray *
xcorr_text_spans_find (const GPtrArray *lines, guint *first_row)
{
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (XcorrSpan));

  *first_row = read_bars (lines, spans);
  if (*first_row == 0)
    *first_row = read_byte_ranges (lines, spans);
  while (*first_row > 0 && *first_row < lines->len &&
      is_empty (lines->pdata[*first_row]))
    ++*first_row;
  return *first_row > 0 && *first_row < lines->len && spans->len > 0
      ? g_steal_pointer (&spans)
      : NULL;
}
