/* The cells of large FITS tables, by name and in any order: a column is read
 * whole when first asked for. These calls need a scope. A failure goes to the
 * input, after which cells are empty. */
#pragma once

#include "elements/formats/fits/fits-input.h"

/* The unit in which a column is wanted, such as "deg", or NULL for any. */
typedef const gchar *(*XcorrUnitOf) (const gchar *column);

typedef struct {
  gchar *name; /* EXTNAME, or else the HDU's number */
  gsize n_rows;
  GPtrArray *column_names; /* in capitals */

  /*< private >*/
  XcorrUnitOf unit_of;
  XcorrFitsInput *input;
  gint hdu;
  GHashTable *numbers, *texts;
} XcorrFitsCells;

/* Returns: (transfer full): every table of the file, as XcorrFitsCells. */
GPtrArray *xcorr_fits_cells_find_all (
    XcorrFitsInput *input, XcorrUnitOf unit_of);

gboolean xcorr_fits_cells_has (
    const XcorrFitsCells *table, const gchar *column);
/* These give NaN and "" for a null and for a column that is absent. A number
 * is converted from its TUNIT, if it has one, to the column's unit_of(). */
gdouble xcorr_fits_cells_number (
    XcorrFitsCells *table, gsize row, const gchar *column);
const gchar *xcorr_fits_cells_text (
    XcorrFitsCells *table, gsize row, const gchar *column);

/* Names the file, the table, the row from 1 and the column. Returns FALSE. */
gboolean xcorr_fits_cells_fail (XcorrFitsCells *table, gsize row,
    const gchar *column, const gchar *format, ...) G_GNUC_PRINTF (4, 5);
