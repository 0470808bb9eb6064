/* Finds the units of a text table's columns around the line with their names.
 */
#pragma once

#include "elements/formats/catalog/column-file.h"
#include "elements/formats/text/text-layout.h"

/* They stand after the names or under them. @header is their line's index. */
void xcorr_text_units_find (const XcorrTextLayout *layout, guint header,
    const XcorrColumnOptions *options, XcorrColumnFile *file);
