#include "elements/formats/catalog/nz-file.h"

#include "elements/formats/file-error.h"
#include "elements/formats/text/number-faults.h"
#include "elements/formats/text/number-names.h"

/* Of a bin's width: edges that were rounded for printing may overlap. */
#define EDGE_TOLERANCE 1e-3
#define Z_NAMES "z|redshift|z_?(mid|cen\\w*)"
#define LOW_NAMES "z|(z_?)?(low?|min|left)"
#define HIGH_NAMES "(z_?)?(hi(gh)?|max|right)"
#define COUNT_NAMES "n|n_?z|n_?gal|n_?bar|dn_?/?dz|num(ber)?|counts?|p|pz|pdf"

static gboolean
check_row (XcorrNumberRows *rows, gsize i, const gchar *path, GError **error)
{
  const gsize n_columns = rows->n_columns;
  gdouble *row = rows->numbers + i * n_columns;

  if (row[0] < 0)
    return xcorr_number_rows_refuse (
        rows, path, i, 0, "a redshift of 0 or more", error);
  if (row[n_columns - 1] < 0)
    return xcorr_number_rows_refuse (
        rows, path, i, n_columns - 1, "a number of 0 or more", error);
  if (n_columns == 2)
    return i == 0 || row[0] > row[-2] ||
        xcorr_number_rows_refuse (
            rows, path, i, 0, "a higher redshift than the row before", error);

  if (row[1] <= row[0])
    return xcorr_number_rows_refuse (rows, path, i, 1,
        "more than column 1, since the rows are `z_lo z_hi N`", error);
  if (i == 0)
    return TRUE;

  const gdouble last_hi = row[-2];
  if (last_hi - row[0] > EDGE_TOLERANCE * (row[1] - row[0]))
    return xcorr_number_rows_refuse (rows, path, i, 0,
        "at least the z_hi of the row before, since the rows are `z_lo z_hi N`",
        error);
  row[0] = MAX (row[0], last_hi);
  return TRUE;
}

static gboolean
check_columns (XcorrNumberRows *rows, const gchar *path, GError **error)
{
  static const gchar *const samples[] = { Z_NAMES, COUNT_NAMES };
  static const gchar *const bins[] = { LOW_NAMES, HIGH_NAMES, COUNT_NAMES };
  const gdouble *numbers = rows->numbers;

  if (rows->n_columns == 2)
    return xcorr_number_rows_arrange (rows, path, samples, "`z N`", error);
  /* As numpy.savetxt (path, [z, n]) writes three samples. */
  if (!rows->has_header && rows->n_rows == 2 && numbers[1] < numbers[2] &&
      numbers[3] > numbers[2])
    return xcorr_file_fail (error,
        "%s may be two bins far apart, or a row of z above a row of N; head it "
        "`z_lo z_hi N`, or save it transposed",
        path);
  return xcorr_number_rows_arrange (
      rows, path, bins, "`z N` or `z_lo z_hi N`", error);
}

XcRedshifts *
xcorr_nz_file_read (XcContext *context, const gchar *path, GError **error)
{
  g_autoptr (XcorrNumberRows) rows = xcorr_number_rows_read (
      path, Z_NAMES "|" COUNT_NAMES "|" LOW_NAMES "|" HIGH_NAMES, error);

  if (rows == NULL)
    return NULL;
  if (rows->n_columns != 3 && (rows->n_columns != 2 || rows->n_rows < 2)) {
    (void) xcorr_file_fail (error,
        "%s has %" G_GSIZE_FORMAT " rows of %" G_GSIZE_FORMAT
        " columns, but n(z) needs two or more rows `z N`, or rows `z_lo z_hi "
        "N`",
        path, rows->n_rows, rows->n_columns);
    return NULL;
  }
  if (!check_columns (rows, path, error))
    return NULL;
  for (gsize i = 0; i < rows->n_rows; i++)
    if (!check_row (rows, i, path, error))
      return NULL;

  gconstpointer numbers = rows->numbers;
  XcRedshifts *redshifts = rows->n_columns == 2
      ? xc_redshifts_new_spline (context, numbers, rows->n_rows)
      : xc_redshifts_new_bins (context, numbers, rows->n_rows);
  /* A lack of memory is not the file's fault, and stays in the context. */
  if (redshifts == NULL && context->error.status != XC_ERROR_MEMORY)
    (void) xcorr_file_fail (
        error, "%s gives no n(z): %s", path, context->error.message);
  return redshifts;
}
