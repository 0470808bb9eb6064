/* Holds the header of a small text file against what its columns must be.
 * Patterns are regular expressions for a whole name, in any letter case. */
#pragma once

#include "elements/formats/text/number-rows.h"

/* The first column whose name or unit matches, or -1. */
gint xcorr_number_rows_find (const XcorrNumberRows *rows, const gchar *pattern);

/* Fails if a name or a unit matches @pattern, saying that the rows must be
 * @needed. */
gboolean xcorr_number_rows_forbid (const XcorrNumberRows *rows,
    const gchar *path, const gchar *pattern, const gchar *needed,
    GError **error);

/* Fails if the text above the rows has a word that matches @wrong, and none
 * that matches @right. */
gboolean xcorr_number_rows_forbid_remark (const XcorrNumberRows *rows,
    const gchar *path, const gchar *wrong, const gchar *right,
    const gchar *needed, GError **error);

/* Puts the columns in the order of @patterns, if the header names them all.
 * Fails if it names only some, and contradicts that order. There is a pattern
 * for each column, and no name may match two. */
gboolean xcorr_number_rows_arrange (XcorrNumberRows *rows, const gchar *path,
    const gchar *const *patterns, const gchar *needed, GError **error);
