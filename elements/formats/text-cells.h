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

/* Stores the first @room cells of the line from @start to @end. A @separator of
 * ' ' is any run of blanks. A # begins a comment at the start of a line, or
 * after a blank. */
XcorrCellCount xcorr_cells_split (const gchar *start, const gchar *end,
    gchar separator, XcorrCell *cells, gsize room);

/* Tells whether the cell is empty or says so, as NA and null do. */
gboolean xcorr_cell_is_missing (XcorrCell cell);
/* Returns: (transfer full): words for an error, such as `"abc"`. */
gchar *xcorr_cell_describe (XcorrCell cell);
