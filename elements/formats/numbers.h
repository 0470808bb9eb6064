/* Small conversions that several file types need. */
#pragma once

#include "elements/formats/array/array-file.h"

/* Reverses the bytes of each part in @size bytes. */
void xcorr_numbers_swap (XcFormat format, gpointer data, gsize size);
/* Moves integers by half their range, between signed and unsigned. */
void xcorr_numbers_flip_sign (XcFormat format, gpointer data, gsize size);
/* Gives @count numbers of a real format as doubles. */
void xcorr_numbers_widen (
    XcFormat format, gconstpointer data, gsize count, gdouble *values);
/* Stores @value as one number of a real format. FALSE, with nothing stored, for
 * a value that an integer format lacks. */
gboolean xcorr_number_store (XcFormat format, gdouble value, gpointer number);

/* Reads a number, nan or inf. Any other text, or NULL, leaves it unset. */
XcorrNoData xcorr_no_data_parse (const gchar *text);
/* Returns: (transfer full): text that gives @value back. */
gchar *xcorr_no_data_to_string (gdouble value);
