/* Cuts a row of a table of fixed width into cells. */
#pragma once

#include "elements/formats/text/text-spans.h"

/* Both counts of a row whose words cannot be given to columns. */
#define XCORR_CELLS_ASTRAY G_MAXSIZE

/* As xcorr_cells_split(), with room for a row in @cells unless that is NULL. */
XcorrCellCount xcorr_span_cells_split (const GArray *spans, const gchar *start,
    const gchar *end, XcorrCell *cells);
