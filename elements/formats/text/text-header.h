/* Finds the names and units of a text table's columns above its rows. */
#pragma once

#include "elements/formats/catalog/column-file.h"
#include "elements/formats/text/text-layout.h"

/* Adds the columns to @file, with or without names. Gives the line of @layout
 * that has the names, or NULL. */
const gchar *xcorr_text_header_read (const XcorrTextLayout *layout,
    const XcorrColumnOptions *options, XcorrColumnFile *file);

/* Tells whether a later @line has the names of @file in another order, or with
 * other units. */
gboolean xcorr_text_header_is_contradicted (const XcorrTextLayout *layout,
    const XcorrColumnFile *file, const gchar *line);
