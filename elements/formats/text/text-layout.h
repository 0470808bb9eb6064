/* Finds from its first lines how a text table is written. */
#pragma once

#include <math.h>

#include "elements/formats/text/decimal.h"
#include "elements/formats/text/span-cells.h"
#include "elements/formats/text/text-file.h"

typedef struct {
  gchar separator;    /* as for xcorr_cells_split() */
  gchar decimal_mark; /* '.' or ',' */
  gsize n_columns;
  GArray *spans;      /* if the header gives the columns' places */
  guint64 first_line; /* that of the first row, from 1 */
  GPtrArray *above;   /* the lines before it */
  guint64 model_line; /* that of the row which gave @n_columns */
  /* The first row is 0, 1, 2 and so on, as pandas heads columns without names;
   * perhaps leaving out the first column, which is its index. */
  gboolean starts_with_numbering;
  gboolean has_index;
  gboolean has_fractions;
  gsize n_after_name; /* the numbers of a usual row, if it starts with a word */
  /* What suggests that the first column only labels the rows. */
  gboolean first_is_quoted;
  gboolean first_is_whole; /* before fractions */
  gboolean first_counts;   /* from 0 or 1 */
  /* Between semicolons, every point stands as in 1.500. */
  gboolean may_have_thousands;
  /* The line above that gives the number of rows, or 0, and that number. */
  guint64 count_line;
  guint64 count;
  gboolean is_count_bare; /* it is alone on its line */
  gint64 lone_count; /* a whole number that starts only the first row, or -1 */
} XcorrTextLayout;

/* Fails for a file without rows. */
XcorrTextLayout *xcorr_text_layout_find (const gchar *path, GError **error);
void xcorr_text_layout_free (XcorrTextLayout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrTextLayout, xcorr_text_layout_free)

/* Opens the file at its first row. */
XcorrTextFile *xcorr_text_layout_open (
    const XcorrTextLayout *layout, const gchar *path, GError **error);

/* As xcorr_cells_split(), with room for a row in @cells unless that is NULL. */
static inline XcorrCellCount
xcorr_text_layout_split (const XcorrTextLayout *layout, const gchar *start,
    const gchar *end, XcorrCell *cells)
{
  const gsize room = cells != NULL ? layout->n_columns : 0;

  if (layout->spans != NULL)
    return xcorr_span_cells_split (layout->spans, start, end, cells);
  return xcorr_cells_split (start, end, layout->separator, cells, room);
}

/* Reads a column of the row @cells, with the null and the sign that the header
 * gives it. Gives FALSE for what is no number. */
static inline gboolean
xcorr_text_layout_read_number (const XcorrTextLayout *layout,
    const XcorrCell *cells, gsize column, gdouble *value)
{
  if (!xcorr_decimal_parse (
          cells[column].start, cells[column].end, layout->decimal_mark, value))
    return FALSE;
  if (layout->spans == NULL)
    return TRUE;

  const XcorrSpan *span = &g_array_index (layout->spans, XcorrSpan, column);
  if (*value == span->null)
    return FALSE;
  if (span->sign >= 0 && xcorr_cell_spells (cells[span->sign], "-"))
    *value = -fabs (*value);
  return TRUE;
}

static inline gboolean
xcorr_text_layout_fits (const XcorrTextLayout *layout, XcorrCellCount count)
{
  return count.n_cells >= layout->n_columns &&
      count.n_filled <= layout->n_columns;
}

/* Returns: (transfer full): what is wrong with a row that does not fit, such as
 * "column 3 is missing: ...". */
gchar *xcorr_text_layout_describe_misfit (
    const XcorrTextLayout *layout, XcorrCellCount count);

/* Fails if the file says that it has another number of rows. */
gboolean xcorr_text_layout_check_count (const XcorrTextLayout *layout,
    const gchar *path, guint64 n_rows, GError **error);

/* Tells whether a comment would be a row without its #, in a table whose rows
 * start with names, as #1 may be. */
gboolean xcorr_text_layout_may_hide_row (
    const XcorrTextLayout *layout, const gchar *start, const gchar *end);
/* Returns: (transfer full): words for a cell in an error, with the cause if it
 * is a null or has the wrong decimal mark. */
gchar *xcorr_text_layout_describe_cell (
    const XcorrTextLayout *layout, const XcorrCell *cells, gsize column);
