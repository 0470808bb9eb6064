/* Where a map of correlations lies among the lags. */
#pragma once

#include "gst/xcorr/fields.h"

G_BEGIN_DECLS

/* The lag at index 0 of each of the last @rank axes; 0 without the field. */
gboolean gst_xcorr_info_get_first_lag (
    const GstXcorrInfo *info, guint rank, gint64 *first_lag, GError **error);

G_END_DECLS
