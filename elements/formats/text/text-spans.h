/* Tables whose header gives each column its bytes: IPAC's, and the journals'
 * machine-readable ones. Their cells may be empty, or hold blanks. */
#pragma once

#include "elements/formats/text/text-cells.h"

/* Returns: (transfer full) (nullable): the columns' places, if the first @lines
 * are such a header. Sets @first_row to the index of the line after it. */
GArray *xcorr_text_spans_find (const GPtrArray *lines, guint *first_row);

/* As xcorr_cells_split(). Gives FALSE for a line that does not keep to @spans.
 */
gboolean xcorr_text_spans_cut (const GArray *spans, const gchar *start,
    const gchar *end, XcorrCell *cells, gsize room);
