/* Headers with a line for each column: SExtractor's, and the journals'
 * byte-by-byte descriptions. */
#pragma once

#include "elements/formats/catalog/column-file.h"

/* Names the @n_columns of @file, if @text is such a header. Otherwise it leaves
 * @file alone. */
gboolean xcorr_text_legend_read (const gchar *text, gsize n_columns,
    const XcorrColumnOptions *options, XcorrColumnFile *file);
