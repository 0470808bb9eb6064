/* Reads cards and small tables of a FITS file. These calls need a scope. After
 * a failure the later ones do nothing, and check gives the error. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/fits/fits-scope.h"

typedef struct {
  const XcorrDiskFile *disk;
  fitsfile *fits;
  gint status;
  GError *error;
} XcorrFitsInput;

gboolean xcorr_fits_input_is_good (const XcorrFitsInput *self);
/* Keeps the first failure only. Returns FALSE. */
gboolean xcorr_fits_input_fail (XcorrFitsInput *self, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);
gboolean xcorr_fits_input_check (XcorrFitsInput *self, GError **error);

/* Cards of the current HDU. A @suffix above 0 follows the name. A text that is
 * absent or empty is NULL. */
gdouble xcorr_fits_input_number (
    XcorrFitsInput *self, const gchar *name, gint suffix, gdouble fallback);
gchar *xcorr_fits_input_text (
    XcorrFitsInput *self, const gchar *name, gint suffix);

/* Fails unless the file holds all of the current HDU. */
gboolean xcorr_fits_input_check_whole (XcorrFitsInput *self);
/* Moves to a binary table and gives its number of rows: 0 if there is none. */
gsize xcorr_fits_input_find_table (XcorrFitsInput *self, const gchar *name);
gboolean xcorr_fits_input_has_column (XcorrFitsInput *self, const gchar *name);
/* A cell, whose column must exist and hold @count numbers or more. */
void xcorr_fits_input_cell (XcorrFitsInput *self, const gchar *column,
    gsize row, gdouble *numbers, gsize count);
gdouble xcorr_fits_input_cell_number (
    XcorrFitsInput *self, const gchar *column, gsize row);
gchar *xcorr_fits_input_cell_text (
    XcorrFitsInput *self, const gchar *column, gsize row);
