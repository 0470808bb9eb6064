#include "elements/gdal/reader.h"

#include <cpl_string.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elements/gdal/scope.h"
#include "plugin/error.h"
#include "plugin/files/ledger-notes.h"

/* Some rasters are folders. */
static gboolean
check_readable (const gchar *location, GError **error)
{
  struct stat status;

  if (access (location, R_OK) != 0 || stat (location, &status) != 0) {
    const gint code = errno;

    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
        "cannot read %s: %s", location, g_strerror (code));
    return FALSE;
  }
  return S_ISREG (status.st_mode) || S_ISDIR (status.st_mode) ||
      GST_XCORR_BAD_SETTINGS (
          error, "cannot read %s: it is not a regular file", location);
}

/* GDAL gives a.cor the header a.hdr of a.slc, even if there is an a.cor.xml. */
static GDALDatasetH
open_by_own_header (const gchar *path)
{
  g_autofree gchar *envi = g_strconcat (path, ".hdr", NULL);
  GDALDatasetH dataset = g_file_test (envi, G_FILE_TEST_EXISTS)
      ? NULL
      : xcorr_gdal_try_open (path, "ISCE");

  return dataset != NULL
      ? dataset
      : GDALOpenEx (
            path, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL, NULL, NULL);
}

/* The header and the other companions count too. */
static gboolean
note_files (GDALDatasetH dataset, GError **error)
{
  gchar **paths = GDALGetFileList (dataset);
  gboolean are_free = TRUE;

  for (gsize i = 0; are_free && paths != NULL && paths[i] != NULL; i++)
    are_free = gst_xcorr_ledger_note_input (paths[i], error);
  CSLDestroy (paths);
  return are_free;
}

static gboolean
open_dataset (XcorrGdalReader *reader, const gchar *path, GError **error)
{
  XCORR_GDAL_SCOPE (scope);

  if (xcorr_gdal_takes_for_pattern (path))
    return GST_XCORR_BAD_SETTINGS (error,
        "GDAL would take the %% in %s for a pattern; rename the file, or read "
        "it with arraysrc",
        reader->name);
  reader->dataset = open_by_own_header (path);
  if (reader->dataset == NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "cannot read %s as a raster (%s); it must be of a type that `gdalinfo "
        "--formats` lists, with its header beside it if it is raw. arraysrc "
        "reads raw files that have none",
        reader->name,
        scope.failure != NULL ? scope.failure : "its type is unknown");
  if (GDALGetRasterCount (reader->dataset) == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "%s has no bands of its own; find a subdataset with gdalinfo, and read "
        "the file that `gdal_translate -of VRT` makes of it",
        reader->name);

  xcorr_gdal_lengths_init (&reader->lengths, reader->dataset);
  return note_files (reader->dataset, error) &&
      xcorr_gdal_lengths_check (&reader->lengths, error) &&
      xcorr_gdal_scope_check (&scope, TRUE, "read", reader->name, error);
}

XcorrGdalReader *
xcorr_gdal_reader_new (const gchar *location, GError **error)
{
  g_autofree gchar *path = xcorr_gdal_local_path (location, error);
  g_autoptr (XcorrGdalReader) reader = g_new0 (XcorrGdalReader, 1);

  reader->name = g_strdup (location);
  if (path == NULL || !check_readable (location, error) ||
      !open_dataset (reader, path, error))
    return NULL;
  return g_steal_pointer (&reader);
}

void
xcorr_gdal_reader_free (XcorrGdalReader *reader)
{
  XCORR_GDAL_SCOPE (scope);

  if (reader->dataset != NULL)
    GDALClose (reader->dataset);
  xcorr_gdal_lengths_clear (&reader->lengths);
  g_free (reader->name);
  g_free (reader);
}

gint
xcorr_gdal_block_rows (GDALDatasetH dataset, gint band)
{
  gint columns;
  gint rows;

  GDALGetBlockSize (GDALGetRasterBand (dataset, band), &columns, &rows);
  return MAX (rows, 1);
}

gboolean
xcorr_gdal_transfer (GDALDatasetH dataset, GDALRWFlag direction,
    const XcorrGdalWindow *window, gpointer pixels)
{
  g_autofree gint *bands = g_new (gint, window->n_bands);

  for (gint i = 0; i < window->n_bands; i++)
    bands[i] = window->band + i;
  return GDALDatasetRasterIOEx (dataset, direction, window->column, window->row,
             window->n_columns, window->n_rows, pixels, window->n_columns,
             window->n_rows,
             GDALGetRasterDataType (GDALGetRasterBand (dataset, window->band)),
             window->n_bands, bands, 0, 0, 0, NULL) == CE_None;
}

/* For the raw bands of a VRT file, whose cache we have no way to empty. */
static gboolean
read_uncached (XcorrGdalScope *scope, GDALDatasetH dataset,
    const XcorrGdalWindow *window, guint8 *pixels)
{
  const gsize row_bytes = (gsize) window->n_columns *
      (gsize) GDALGetDataTypeSizeBytes (
          GDALGetRasterDataType (GDALGetRasterBand (dataset, window->band)));
  XcorrGdalWindow line = *window;

  line.n_bands = line.n_rows = 1;
  xcorr_gdal_scope_bypass_cache (scope);
  for (gint band = 0; band < window->n_bands; band++)
    for (gint row = 0; row < window->n_rows; row++, pixels += row_bytes) {
      line.band = window->band + band;
      line.row = window->row + row;
      if (!xcorr_gdal_transfer (dataset, GF_Read, &line, pixels))
        return FALSE;
    }
  return TRUE;
}

gboolean
xcorr_gdal_reader_read (XcorrGdalReader *reader, const XcorrGdalWindow *window,
    gpointer pixels, GError **error)
{
  XCORR_GDAL_SCOPE (scope);
  const gint block = xcorr_gdal_block_rows (reader->dataset, window->band);
  const gboolean is_ok =
      reader->lengths.has_raw_vrt_band && reader->lengths.is_complete
      ? read_uncached (&scope, reader->dataset, window, pixels)
      : xcorr_gdal_transfer (reader->dataset, GF_Read, window, pixels);

  /* Blocks that lie above the next window are never needed again. */
  if (window->row / block != (window->row + window->n_rows) / block)
    xcorr_gdal_empty_cache (reader->dataset);
  /* A file may also shrink while it is read. */
  return xcorr_gdal_lengths_check (&reader->lengths, error) &&
      xcorr_gdal_scope_check (&scope, is_ok, "read", reader->name, error);
}
