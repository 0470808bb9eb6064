/* Bin edges as users write them: lin:LO:HI:N, log:LO:HI:N, edges separated by
 * commas, or @FILE with an edge on each line or a row `lo hi` for each bin. */
#pragma once

#include <glib.h>

#include "kernels/paircount/paircount.h"

/* Errors call @text by the property's @name. The edges are finite and rise from
 * 0 or more; the caller frees them with g_free(). */
gboolean xcorr_bins_parse (
    const gchar *name, const gchar *text, XcBinning *binning, GError **error);
/* Returns: (transfer full): text that gives exactly these edges. It depends
 * only on them, not on how they were first written. */
gchar *xcorr_bins_to_string (const XcBinning *binning);
