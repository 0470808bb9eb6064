/* Counts what the cells of lines hold, if a certain separator cuts them. */
#pragma once

#include "elements/formats/text/text-cells.h"

typedef struct {
  XcorrCellCount count;
  gboolean starts_with_number;
  gboolean starts_with_fraction;
  gint64 first_count; /* the first cell, if it has only digits, or -1 */
  gsize n_numbers;
  gsize n_missing;
  gsize n_words;
  gsize n_broken; /* words that look like damaged numbers, such as 0.5Mpc */
  gsize n_labels; /* words such as NGC 12, in which blanks find a number */
  gsize n_points; /* numbers that need a decimal point */
  gsize n_sure_points; /* of those, all but such as 1.500 */
  gsize n_commas;      /* and those that can only have a decimal comma */
} XcorrCensus;

XcorrCensus xcorr_census_of_line (const gchar *line, gchar separator);
/* Returns: (transfer full): one for each of @lines. */
XcorrCensus *xcorr_census_take (const GPtrArray *lines, gchar separator);
/* The middle one of the lines that have a number, or NULL. */
const XcorrCensus *xcorr_census_find_typical (
    const XcorrCensus *lines, guint n_lines);
