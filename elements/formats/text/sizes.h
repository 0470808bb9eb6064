/* Sizes as users write them: 84x338, slowest axis first. */
#pragma once

#include <glib.h>

/* Reads 1 to @max_rank sizes, any of which may be 0. Errors call the text by
 * the property's @name. */
gboolean xcorr_sizes_parse (const gchar *name, const gchar *text,
    guint max_rank, guint64 *sizes, guint *rank, GError **error);
/* Returns: (transfer full): @sizes with @separator between them. */
gchar *xcorr_sizes_to_string (
    const guint64 *sizes, guint rank, const gchar *separator);

/* One end of START:END. An empty @word leaves @index alone. */
gboolean xcorr_range_end_parse (gchar *word, guint64 *index);
