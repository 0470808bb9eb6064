#include "elements/formats/catalog/mask-file.h"

#include <math.h>
#include <zlib.h>

#include "elements/formats/catalog/healpix-file.h"
#include "elements/formats/disk-file.h"
#include "elements/formats/file-error.h"
#include "elements/formats/fits/fits-encoding.h"
#include "elements/formats/text/number-faults.h"
#include "elements/formats/text/number-names.h"

#define N_COLUMNS 6
/* Limits that were rounded for printing, as 6.2832 is, may pass their range. */
#define SLACK 1e-3
#define TURN (2 * G_PI)
#define NEEDED "`z0 z1 cth0 cth1 phi0 phi1`, with phi in radians"
#define RANGE(name) name "_?(0|lo|min)", name "_?(1|f|hi|max)"

static const gchar *const names[N_COLUMNS] = { RANGE ("z"), RANGE ("cth"),
  RANGE ("phi") };

static gboolean
check_row (
    const XcorrNumberRows *rows, gsize i, const gchar *path, GError **error)
{
  const gdouble *row = rows->numbers + i * N_COLUMNS;

  for (gsize column = 1; column < N_COLUMNS; column += 2)
    if (row[column] < row[column - 1])
      return xcorr_number_rows_refuse (rows, path, i, column,
          column == 5 ? "at least phi0; a box across RA = 0 starts below 0"
                      : "at least the column before, since the rows are `z0 z1 "
                        "cth0 cth1 phi0 phi1`",
          error);
  for (gsize column = 2; column < 4; column++)
    if (fabs (row[column]) > 1 + SLACK)
      return xcorr_number_rows_refuse (rows, path, i, column,
          "cos(theta), which is sin(dec), from -1 to 1", error);
  if (fabs (row[4]) > TURN + SLACK)
    return xcorr_number_rows_refuse (
        rows, path, i, 4, "phi in radians, from -2 pi to 2 pi", error);
  return row[5] - row[4] <= TURN + SLACK ||
      xcorr_number_rows_refuse (
          rows, path, i, 5, "phi in radians, at most 2 pi past phi0", error);
}

/* A box that crosses RA = 0 becomes two. */
static void
add_boxes (GArray *boxes, const gdouble *row)
{
  const gdouble end = row[5] > TURN && row[5] < TURN + SLACK ? TURN : row[5];

  for (gint turns = -1; turns <= 1; turns++) {
    const XcSkyBox box = {
      { row[0], MAX (row[2], -1), MAX (360 * (row[4] / TURN + turns), 0) },
      { row[1], MIN (row[3], 1), MIN (360 * (end / TURN + turns), 360) },
    };

    if (box.lo[0] < box.hi[0] && box.lo[1] < box.hi[1] && box.lo[2] < box.hi[2])
      g_array_append_val (boxes, box);
  }
}

static gboolean
read_boxes (const gchar *path, XcFootprint *footprint, GError **error)
{
  g_autoptr (XcorrNumberRows) rows = xcorr_number_rows_read (
      path, "(z|cth|phi|dec|theta)_?(\\d|f|lo|hi|min|max)", error);
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (XcSkyBox));

  if (rows == NULL)
    return FALSE;
  if (rows->n_columns != N_COLUMNS)
    return xcorr_file_fail (error,
        "%s has %" G_GSIZE_FORMAT
        " columns, but a mask is a HEALPix map in FITS, or text with the rows "
        "`z0 z1 cth0 cth1 phi0 phi1`",
        path, rows->n_columns);
  if (!xcorr_number_rows_forbid (rows, path,
          "deg(rees?)?|(dec|theta)_?(\\d|lo|hi|min|max)", NEEDED, error) ||
      !xcorr_number_rows_arrange (rows, path, names, NEEDED, error))
    return FALSE;
  for (gsize i = 0; i < rows->n_rows; i++) {
    if (!check_row (rows, i, path, error))
      return FALSE;
    add_boxes (boxes, rows->numbers + i * N_COLUMNS);
  }
  footprint->boxes = g_array_steal (boxes, &footprint->count);
  return footprint->count > 0 ||
      xcorr_file_fail (error,
          "every box of %s is empty; each range needs an end above its start",
          path);
}

static gboolean
is_fits (const gchar *path)
{
  gchar start[sizeof XCORR_FITS_SIGNATURE] = "";
  gzFile stream = gzopen (path, "rbe");

  gzread (stream, start, sizeof start - 1);
  gzclose (stream);
  return g_str_equal (start, XCORR_FITS_SIGNATURE);
}

static gboolean
read_mask (const gchar *path, const gchar *column, XcFootprint *footprint,
    GError **error)
{
  g_autoptr (XcorrDiskFile) file = xcorr_disk_file_open (path, error);

  if (file == NULL)
    return FALSE;
  if (is_fits (path))
    return xcorr_healpix_file_read (path, column, footprint, error);
  if (column != NULL)
    return xcorr_file_fail (error,
        "mask-column=%s is for a HEALPix map, but %s is not FITS; leave it out",
        column, path);
  return read_boxes (path, footprint, error);
}

XcFootprint *
xcorr_mask_file_read (const gchar *path, const gchar *column, GError **error)
{
  XcFootprint *footprint = g_new0 (XcFootprint, 1);

  if (read_mask (path, column, footprint, error))
    return footprint;
  xcorr_mask_free (footprint);
  return NULL;
}

void
xcorr_mask_free (XcFootprint *footprint)
{
  g_free (footprint->boxes);
  g_free (footprint->pixels);
  g_free (footprint->completeness);
  g_free (footprint);
}
