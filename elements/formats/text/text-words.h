/* Cuts the lines above a text table's rows into words. */
#pragma once

#include "elements/formats/text/text-layout.h"

gboolean xcorr_text_is_comment (const gchar *line);
gboolean xcorr_text_is_bracketed (const gchar *word);

/* A header need not have the separator of the rows, and may follow a label such
 * as `columns:`, or stand between bars. Returns: (transfer full) (nullable):
 * its words, if it has @n_words and no number. */
GPtrArray *xcorr_text_read_words (
    const XcorrTextLayout *layout, const gchar *line, gsize n_words);
