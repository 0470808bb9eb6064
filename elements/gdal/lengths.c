#include "elements/gdal/lengths.h"

#include <cpl_minixml.h>
#include <cpl_string.h>
#include <sys/stat.h>

#include "elements/gdal/scope.h"
#include "plugin/error.h"

/* A header may claim any number. Beyond this, reading finds the fault. */
#define MAX_TIFF_BLOCKS (1 << 22)
/* VRT files may name each other in a circle. */
#define MAX_DEPTH 8

/* Sizes are doubles, which cannot overflow and are exact for any real file. */
static void
require (XcorrGdalLengths *lengths, const gchar *path, gdouble bytes)
{
  const gdouble *old = g_hash_table_lookup (lengths->needed, path);

  if (old == NULL || *old < bytes)
    g_hash_table_insert (
        lengths->needed, g_strdup (path), g_memdup2 (&bytes, sizeof bytes));
}

static gdouble
number_or (const gchar *text, gdouble fallback)
{
  return text != NULL ? (gdouble) g_ascii_strtoll (text, NULL, 10) : fallback;
}

static gdouble
pixel_bytes (GDALRasterBandH band)
{
  return GDALGetDataTypeSizeBytes (GDALGetRasterDataType (band));
}

static void
measure_dense (XcorrGdalLengths *lengths, GDALDatasetH dataset)
{
  gdouble bytes =
      number_or (GDALGetMetadataItem (dataset, "header_offset", "ENVI"), 0);

  for (gint band = 1; band <= GDALGetRasterCount (dataset); band++)
    bytes += pixel_bytes (GDALGetRasterBand (dataset, band)) *
        GDALGetRasterXSize (dataset) * GDALGetRasterYSize (dataset);
  require (lengths, GDALGetDescription (dataset), bytes);
}

static gdouble
block_number (GDALRasterBandH band, const gchar *what, gint64 x, gint64 y)
{
  gchar name[64];

  g_snprintf (name, sizeof name,
      "BLOCK_%s_%" G_GINT64_FORMAT "_%" G_GINT64_FORMAT, what, x, y);
  return number_or (GDALGetMetadataItem (band, name, "TIFF"), 0);
}

static void
measure_tiff (XcorrGdalLengths *lengths, GDALDatasetH dataset)
{
  gint64 n_left = MAX_TIFF_BLOCKS;
  gdouble bytes = 0;

  for (gint i = GDALGetRasterCount (dataset); i > 0; i--) {
    GDALRasterBandH band = GDALGetRasterBand (dataset, i);
    gint width;
    gint height;

    GDALGetBlockSize (band, &width, &height);
    for (gint64 y = 0; y * height < GDALGetRasterYSize (dataset) && n_left > 0;
         y++)
      for (gint64 x = 0;
           x * width < GDALGetRasterXSize (dataset) && n_left-- > 0; x++) {
        const gdouble end = block_number (band, "OFFSET", x, y) +
            block_number (band, "SIZE", x, y);

        bytes = MAX (bytes, end);
      }
  }
  require (lengths, GDALGetDescription (dataset), bytes);
}

static void measure (
    XcorrGdalLengths *lengths, GDALDatasetH dataset, guint depth);

static gchar *
source_path (GDALDatasetH dataset, CPLXMLNode *node)
{
  const gchar *name = CPLGetXMLValue (node, "SourceFilename", NULL);
  g_autofree gchar *folder = g_path_get_dirname (GDALGetDescription (dataset));

  return name != NULL && !g_path_is_absolute (name) &&
          CPLTestBool (
              CPLGetXMLValue (node, "SourceFilename.relativeToVRT", "0"))
      ? g_build_filename (folder, name, NULL)
      : g_strdup (name);
}

/* Steps may be negative, as in an image that is stored bottom up. */
static gdouble
raw_band_end (GDALDatasetH dataset, CPLXMLNode *node)
{
  const gdouble size = GDALGetDataTypeSizeBytes (
      GDALGetDataTypeByName (CPLGetXMLValue (node, "dataType", "Byte")));
  const gdouble columns = GDALGetRasterXSize (dataset);
  const gdouble column_step =
      number_or (CPLGetXMLValue (node, "PixelOffset", NULL), size);
  const gdouble row_step = number_or (
      CPLGetXMLValue (node, "LineOffset", NULL), column_step * columns);

  return number_or (CPLGetXMLValue (node, "ImageOffset", NULL), 0) +
      MAX (row_step, 0) * (GDALGetRasterYSize (dataset) - 1) +
      MAX (column_step, 0) * (columns - 1) + size;
}

static void
measure_source (XcorrGdalLengths *lengths, const gchar *path, guint depth)
{
  if (g_hash_table_contains (lengths->needed, path))
    return;
  require (lengths, path, 0);

  GDALDatasetH source =
      depth < MAX_DEPTH ? xcorr_gdal_try_open (path, NULL) : NULL;
  if (source == NULL) {
    lengths->is_complete = FALSE;
    return;
  }
  measure (lengths, source, depth + 1);
  GDALClose (source);
}

static void
measure_nodes (XcorrGdalLengths *lengths, GDALDatasetH dataset,
    CPLXMLNode *first, guint depth)
{
  for (CPLXMLNode *node = first; node != NULL; node = node->psNext) {
    if (node->eType != CXT_Element)
      continue;

    g_autofree gchar *path = source_path (dataset, node);
    const gboolean is_raw =
        g_str_equal (CPLGetXMLValue (node, "subClass", ""), "VRTRawRasterBand");

    lengths->has_raw_vrt_band |= is_raw;
    if (g_str_equal (node->pszValue, "SourceDataset"))
      lengths->is_complete = FALSE;
    else if (path == NULL)
      measure_nodes (lengths, dataset, node->psChild, depth);
    else if (is_raw)
      require (lengths, path, raw_band_end (dataset, node));
    else
      measure_source (lengths, path, depth);
  }
}

static void
measure_vrt (XcorrGdalLengths *lengths, GDALDatasetH dataset, guint depth)
{
  gchar **text = GDALGetMetadata (dataset, "xml:VRT");
  CPLXMLNode *tree = text != NULL ? CPLParseXMLString (text[0]) : NULL;

  lengths->is_complete &= tree != NULL;
  measure_nodes (lengths, dataset, tree, depth);
  CPLDestroyXMLNode (tree);
}

static gboolean
is_dense (GDALDatasetH dataset)
{
  if (xcorr_gdal_has_driver (dataset, "ENVI"))
    return number_or (GDALGetMetadataItem (dataset, "file_compression", "ENVI"),
               0) == 0;
  return xcorr_gdal_has_driver (dataset, "ISCE") ||
      xcorr_gdal_has_driver (dataset, "ROI_PAC");
}

static void
measure (XcorrGdalLengths *lengths, GDALDatasetH dataset, guint depth)
{
  if (xcorr_gdal_has_driver (dataset, "VRT"))
    measure_vrt (lengths, dataset, depth);
  else if (xcorr_gdal_has_driver (dataset, "GTiff"))
    measure_tiff (lengths, dataset);
  else if (is_dense (dataset))
    measure_dense (lengths, dataset);
  else
    lengths->is_complete = FALSE;
}

void
xcorr_gdal_lengths_init (XcorrGdalLengths *lengths, GDALDatasetH dataset)
{
  lengths->needed =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  lengths->is_complete = TRUE;
  measure (lengths, dataset, 0);
}

void
xcorr_gdal_lengths_clear (XcorrGdalLengths *lengths)
{
  g_clear_pointer (&lengths->needed, g_hash_table_unref);
}

gboolean
xcorr_gdal_lengths_check (const XcorrGdalLengths *lengths, GError **error)
{
  GHashTableIter iterator;
  gpointer path;
  gpointer value;

  g_hash_table_iter_init (&iterator, lengths->needed);
  while (g_hash_table_iter_next (&iterator, &path, &value)) {
    const gdouble needed = *(const gdouble *) value;
    struct stat status;

    /* A file that is missing is GDAL's to report. */
    if (stat (path, &status) == 0 && (gdouble) status.st_size < needed)
      return GST_XCORR_BAD_FORMAT (error,
          "%s has %" G_GINT64_FORMAT
          " bytes, but its header needs %.0f; the file is cut short, or the "
          "header is wrong",
          (const gchar *) path, (gint64) status.st_size, needed);
  }
  return TRUE;
}
