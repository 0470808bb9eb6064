/* Builds FITS headers. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/fits/fits-encoding.h"

/* NULL for a format that FITS lacks. */
const XcorrFitsEncoding *xcorr_fits_encoding_of (XcFormat format);

void xcorr_fits_add_card (GString *header, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);
/* Adds `KEY = 'TEXT'`, on as many cards as it takes. What FITS cannot hold is
 * escaped as in C, so xcorr_table_file_add_setting() gets @text back. */
void xcorr_fits_add_text (GString *header, const gchar *key, const gchar *text);
/* The cards from BITPIX to the last NAXISn; a rank of 0 is one number. */
void xcorr_fits_add_shape (GString *header, const XcorrShape *shape);
/* BSCALE and BZERO, if @format needs them. */
void xcorr_fits_add_zero (GString *header, XcFormat format);
void xcorr_fits_end_header (GString *header);
