/* Finds the units of a text table's columns around the line with their names.
 */
#pragma once

#include "elements/formats/catalog/column-file.h"
#include "elements/formats/text/text-layout.h"

/* They stand after the names, under them or above them. @header is their line's
 * index. */
void xcorr_text_units_find (const XcorrTextLayout *layout, guint header,
    const XcorrColumnOptions *options, XcorrColumnFile *file);

/* A unit of angles, other than degrees, of which @text speaks, or NULL. */
const gchar *xcorr_text_units_find_mention (const gchar *text);
