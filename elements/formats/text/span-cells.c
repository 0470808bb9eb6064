#include "elements/formats/text/span-cells.h"

#include "elements/formats/text/decimal.h"

typedef struct {
  const gchar *at, *end;
  gboolean counts_characters; /* of UTF-8, and not bytes */
  gsize place;
} Ruler;

/* Stops at the end of the line. */
static inline const gchar *
move_to (Ruler *ruler, gsize place)
{
  if (ruler->counts_characters)
    for (gsize i = ruler->place; i < place && ruler->at < ruler->end; i++)
      ruler->at = g_utf8_next_char (ruler->at);
  else
    ruler->at += MIN (place - ruler->place, (gsize) (ruler->end - ruler->at));
  ruler->place = place;
  return ruler->at;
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

static gboolean
cut (const GArray *spans, Ruler ruler, XcorrCell *cells)
{
  for (guint i = 0; i < spans->len; i++) {
    const XcorrSpan *span = &g_array_index (spans, XcorrSpan, i);
    const gchar *gap = ruler.at, *from = move_to (&ruler, span->start);

    if (!is_gap (gap, from))
      return FALSE;
    move_to (&ruler, span->end);
    if (cells != NULL)
      cells[i] = trim (from, ruler.at);
  }
  return is_gap (ruler.at, ruler.end);
}

/* A name with a blank can make up for an empty cell. So among text, each word
 * must be at its own column's place. */
static gboolean
are_in_place (const GArray *spans, Ruler ruler, const XcorrCell *words)
{
  gboolean has_text = FALSE, has_stray = FALSE;

  for (guint i = 0; i < spans->len; i++) {
    const XcorrSpan *span = &g_array_index (spans, XcorrSpan, i);

    has_stray |= words[i].end <= move_to (&ruler, span->start);
    has_stray |= words[i].start >= move_to (&ruler, span->end);
    has_text |= !xcorr_cell_is_missing (words[i]) &&
        !xcorr_decimal_parse (
            words[i].start, words[i].end, '.', &(gdouble){ 0 });
  }
  return !has_text || !has_stray;
}

XcorrCellCount
xcorr_span_cells_split (
    const GArray *spans, const gchar *start, const gchar *end, XcorrCell *cells)
{
  gboolean is_ascii = TRUE, has_tabs = FALSE;

  start = xcorr_cells_skip_byte_order_marks (start, end);
  if (is_gap (start, end) || *start == '#')
    return xcorr_cells_split (start, end, ' ', cells, cells ? spans->len : 0);
  for (const gchar *at = start; at < end; at++) {
    is_ascii &= (guchar) *at < 0x80;
    has_tabs |= (guchar) *at < ' ';
  }

  const Ruler bytes = { start, end, FALSE, 0 };
  const Ruler characters = { start, end,
    !is_ascii && g_utf8_validate_len (start, (gsize) (end - start), NULL), 0 };
  /* Most writers count characters, and nobody knows a tab's width. */
  if (!has_tabs &&
      (cut (spans, characters, cells) || cut (spans, bytes, cells)))
    return (XcorrCellCount){ spans->len, spans->len };

  g_autofree XcorrCell *own =
      cells == NULL ? g_new0 (XcorrCell, spans->len) : NULL;
  XcorrCell *words = cells != NULL ? cells : own;
  const XcorrCellCount count =
      xcorr_cells_split (start, end, ' ', words, spans->len);
  return count.n_cells != spans->len || are_in_place (spans, characters, words)
      ? count
      : (XcorrCellCount){ XCORR_CELLS_ASTRAY, XCORR_CELLS_ASTRAY };
}
