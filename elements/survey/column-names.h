/* Finds a catalogue's columns by the names that users and surveys give them. */
#pragma once

#include "elements/formats/catalog/column-file.h"
#include "plugin/content/catalog.h"

/* These give a column or a role, or -1. Letter case is ignored unless it tells
 * two columns apart, and col1 is the first. */
gint xcorr_column_find (const XcorrColumnFile *file, const gchar *name);
/* The column NAME.mask, in which astropy marks missing values, or -1. */
gint xcorr_column_find_mask (const XcorrColumnFile *file, guint column);
gint xcorr_column_find_for_role (
    const XcorrColumnFile *file, GstXcorrRole role);
gint xcorr_role_find (const gchar *name);

gboolean xcorr_column_name_is_usual (const gchar *name);
/* Returns: (transfer full): a name that finds the column. */
gchar *xcorr_column_label (const XcorrColumnFile *file, guint column);
/* Says why xcorr_column_find() gave -1, and returns FALSE. */
gboolean xcorr_column_fail_to_find (
    const XcorrColumnFile *file, const gchar *name, GError **error);

/* Fills @columns, for each role, with the column that the file's header or
 * shape suggests, or -1. */
gboolean xcorr_columns_guess (
    const XcorrColumnFile *file, gint *columns, GError **error);
