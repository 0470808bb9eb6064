/* TOML files, through toml++. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Returns: (transfer full): the file's top table. A table is a{sv}, an array
 * av, and a value s, x, d or b; dates and times become text. Keys come in lower
 * case. */
GVariant *xcorr_toml_read (const gchar *path, GError **error);

G_END_DECLS
