/* The files that a location stands for. */
#pragma once

#include <glib.h>

/* @location is a path, a pattern with * ? or [], or several of those between
 * commas. A name that exists is never taken for a pattern or a list. Matches
 * come with their numbers in order, 2 before 10, and a snapshot's name without
 * its number gives its first part. Returns: (transfer full): at least one. */
GPtrArray *xcorr_file_list_expand (const gchar *location, GError **error);

/* If @paths is only NAME.0 or NAME.0.EXTENSION, adds the other parts. */
void xcorr_file_list_add_parts (GPtrArray *paths, guint n_parts);
