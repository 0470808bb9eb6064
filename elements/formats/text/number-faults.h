/* Errors about the numbers in a small text file. */
#pragma once

#include "elements/formats/text/number-rows.h"

/* Fails, saying that the number in @row and @column, both from 0, is not what
 * is @needed. */
gboolean xcorr_number_rows_refuse (const XcorrNumberRows *rows,
    const gchar *path, gsize row, gsize column, const gchar *needed,
    GError **error);
