#include "elements/formats/text/text-spans.h"

#include <string.h>

/* As in ` 1- 9  F9.5  deg  RAdeg  Right ascension`. */
#define BYTE_RANGE \
  "^\\h*+(\\d{1,5})(?:\\h*+-\\h*+(\\d{1,5}))?\\h++[AIFE]\\d[\\d.]*+\\h++\\S++" \
  "\\h++\\S"
#define RULE "-----"

typedef struct {
  gsize start, end;
} Span;

static gboolean
is_empty (const gchar *line)
{
  return line[strspn (line, " ")] == '\0';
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
    const Span span = { bar + 1 - texts[names], next - texts[names] };

    g_array_append_val (spans, span);
  }
  return first_row;
}

/* The ranges rise, and the rows follow the last rule. */
static guint
read_byte_ranges (const GPtrArray *lines, GArray *spans)
{
  g_autoptr (GRegex) range = g_regex_new (BYTE_RANGE, G_REGEX_RAW, 0, NULL);
  guint first_row = 0;
  gsize end = 0;

  for (guint i = 0; i < lines->len; i++) {
    g_autoptr (GMatchInfo) match = NULL;

    if (spans->len > 0 && g_str_has_prefix (lines->pdata[i], RULE))
      first_row = i + 1;
    if (first_row > 0 || !g_regex_match (range, lines->pdata[i], 0, &match))
      continue;

    g_autofree gchar *first = g_match_info_fetch (match, 1);
    g_autofree gchar *last =
        g_match_info_fetch (match, g_match_info_get_match_count (match) - 1);
    const guint64 from = g_ascii_strtoull (first, NULL, 10);
    const Span span = { from - 1, g_ascii_strtoull (last, NULL, 10) };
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
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (Span));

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

static XcorrCell
trim (const gchar *start, const gchar *end)
{
  while (start < end && *start == ' ')
    start++;
  while (end > start && end[-1] == ' ')
    end--;
  return (XcorrCell){ start, end };
}

static gboolean
is_gap (const gchar *start, const gchar *end)
{
  return trim (start, end).start == end;
}

gboolean
xcorr_text_spans_cut (const GArray *spans, const gchar *start, const gchar *end,
    XcorrCell *cells, gsize room)
{
  const gsize length = (gsize) (end - start);
  const gchar *rest = start;

  if (is_gap (start, end) || *start == '#')
    return FALSE;
  /* Writers count characters, not bytes, and nobody knows a tab's width. */
  for (const gchar *at = start; at < end; at++)
    if (!g_ascii_isprint (*at))
      return FALSE;
  for (guint i = 0; i < spans->len; i++) {
    const Span span = g_array_index (spans, Span, i);
    const gchar *from = start + MIN (span.start, length);

    if (!is_gap (rest, from))
      return FALSE;
    rest = start + MIN (span.end, length);
    if (i < room)
      cells[i] = trim (from, rest);
  }
  return is_gap (rest, end);
}
