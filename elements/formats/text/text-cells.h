/* Cuts a line of a text table into cells. */
#pragma once

#include <glib.h>

/* Without the blanks and quotes around it. */
typedef struct {
  const gchar *start;
  const gchar *end;
} XcorrCell;

typedef struct {
  gsize n_cells;
  gsize n_filled; /* up to the last that is not empty; 0 for a line to skip */
} XcorrCellCount;

/* Files that were joined have one at the start of each part. */
static inline const gchar *
xcorr_cells_skip_byte_order_marks (const gchar *at, const gchar *end)
{
  while (end - at >= 3 && at[0] == '\xef' && at[1] == '\xbb' && at[2] == '\xbf')
    at += 3;
  return at;
}

/* Stores the first @room cells of the line from @start to @end. A @separator of
 * ' ' is any run of blanks. A # begins a comment at the start of a line, or
 * after a blank. */
XcorrCellCount xcorr_cells_split (const gchar *start, const gchar *end,
    gchar separator, XcorrCell *cells, gsize room);

/* Tells whether the cell is empty or says so, as NA and null do. */
gboolean xcorr_cell_is_missing (XcorrCell cell);
/* Tells whether the cell is @word, in any letter case. */
gboolean xcorr_cell_spells (XcorrCell cell, const gchar *word);
/* The value of a cell that has only digits, or -1. */
gint64 xcorr_cell_read_count (XcorrCell cell);
/* Whether a number could have @mark between its thousands, as 1,500 could. */
gboolean xcorr_cell_may_be_thousands (XcorrCell cell, gchar mark);
/* Reads a number, for a file whose cells come one by one. @mark starts as 0,
 * and keeps the first decimal point or comma, which the rest must match.
 * Without a @separator of ';', 1,500 cannot be the first. */
gboolean xcorr_cell_read_number (
    XcorrCell cell, gchar separator, gchar *mark, gdouble *value);
/* What to add to the error if that failed: "" unless the mark is the cause. */
const gchar *xcorr_cell_explain_mark (XcorrCell cell);
/* Returns: (transfer full): words for an error, such as `"abc"`. */
gchar *xcorr_cell_describe (XcorrCell cell);
