/* Tables whose header gives each column its bytes: IPAC's, and the journals'
 * machine-readable ones. Their cells may be empty, or hold blanks. */
#pragma once

#include "elements/formats/text/text-cells.h"

typedef struct {
  gsize start, end;
  gdouble null; /* the number that stands for a missing one, or NaN */
  gint sign;    /* the column that holds this one's sign, or -1 */
} XcorrSpan;

/* Returns: (transfer full) (nullable): an XcorrSpan for each column, if the
 * first @lines are such a header. Sets @first_row to the index of the line
 * after it. */
GArray *xcorr_text_spans_find (const GPtrArray *lines, guint *first_row);
