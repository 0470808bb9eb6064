#include "elements/gdal/georeference.h"

#include <cpl_conv.h>
#include <float.h>
#include <math.h>
#include <ogr_srs_api.h>

#include "elements/gdal/scope.h"
#include "plugin/content/notes.h"
#include "plugin/error.h"

static gchar *
system_to_text (OGRSpatialReferenceH system)
{
  static const gchar *const options[] = { "FORMAT=WKT2_2019", NULL };
  gchar *text = NULL;

  if (system != NULL)
    OSRExportToWktEx (system, &text, options);
  gchar *copy = text != NULL && text[0] != '\0' ? g_strdup (text) : NULL;
  CPLFree (text);
  return copy;
}

/* Leaves @system NULL if @text is. */
static gboolean
parse_system (gchar *text, OGRSpatialReferenceH *system, GError **error)
{
  gchar *rest = text;

  *system = NULL;
  if (text == NULL)
    return TRUE;
  *system = OSRNewSpatialReference (NULL);
  OSRSetAxisMappingStrategy (*system, OAMS_TRADITIONAL_GIS_ORDER);
  if (OSRImportFromWkt (*system, &rest) == OGRERR_NONE)
    return TRUE;
  g_clear_pointer (system, OSRRelease);
  return GST_XCORR_BAD_FORMAT (error,
      "the stream's coordinate system is '%.80s', but it must be WKT", text);
}

void
xcorr_gdal_read_map (GDALDatasetH dataset, GstXcorrStream *stream)
{
  g_autoptr (GstXcorrMap) map = gst_xcorr_map_new ();
  const GDAL_GCP *points = GDALGetGCPs (dataset);

  map->has_transform = GDALGetGeoTransform (dataset, map->transform) == CE_None;
  map->system = system_to_text (GDALGetSpatialRef (dataset));
  for (gint i = 0; i < GDALGetGCPCount (dataset); i++) {
    const GstXcorrControlPoint point = { points[i].dfGCPPixel,
      points[i].dfGCPLine, points[i].dfGCPX, points[i].dfGCPY,
      points[i].dfGCPZ };

    g_array_append_val (map->points, point);
  }
  if (map->points->len > 0)
    map->points_system = system_to_text (GDALGetGCPSpatialRef (dataset));
  gst_xcorr_stream_set_map (stream, map);
}

gboolean
xcorr_gdal_read_no_data (GDALRasterBandH band, gdouble *value)
{
  const GDALDataType type = GDALGetRasterDataType (band);
  gint has_value = 0;

  if (type == GDT_Int64)
    *value = (gdouble) GDALGetRasterNoDataValueAsInt64 (band, &has_value);
  else if (type == GDT_UInt64)
    *value = (gdouble) GDALGetRasterNoDataValueAsUInt64 (band, &has_value);
  else
    *value = GDALGetRasterNoDataValue (band, &has_value);

  /* Headers hold decimal text, which must equal the pixels that it means. */
  if ((type == GDT_Float32 || type == GDT_CFloat32) && fabs (*value) <= FLT_MAX)
    *value = (gfloat) *value;
  return has_value != 0;
}

/* A value that no pixel can have marks nothing, so it is left out. */
static gboolean
has_no_data_for (
    const GstXcorrStream *stream, GDALRasterBandH band, gdouble *value)
{
  const GDALDataType type = GDALGetRasterDataType (band);
  const gint bits = GDALGetDataTypeSizeBits (GDALGetNonComplexDataType (type));
  const gint is_signed = GDALDataTypeIsSigned (type) ? 1 : 0;
  const gdouble end = ldexp (1, bits - is_signed);

  if (!gst_xcorr_stream_get_no_data (stream, value))
    return FALSE;
  /* The largest 64-bit integers have become @end on their way to a double. */
  return GDALDataTypeIsFloating (type) ||
      (*value == floor (*value) && *value >= -end * is_signed &&
          *value <= end - 1);
}

static void
write_no_data (GDALRasterBandH band, gdouble value)
{
  const GDALDataType type = GDALGetRasterDataType (band);

  if (type == GDT_Int64)
    GDALSetRasterNoDataValueAsInt64 (
        band, value < 0x1p63 ? (gint64) value : G_MAXINT64);
  else if (type == GDT_UInt64)
    GDALSetRasterNoDataValueAsUInt64 (
        band, value < 0x1p64 ? (guint64) value : G_MAXUINT64);
  else
    GDALSetRasterNoDataValue (band, value);
}

static gboolean
write_points (GDALDatasetH dataset, const GstXcorrMap *map, GError **error)
{
  g_autofree GDAL_GCP *points = g_new0 (GDAL_GCP, map->points->len);
  g_autoptr (GStringChunk) names = g_string_chunk_new (1024);
  OGRSpatialReferenceH system;

  if (!parse_system (map->points_system, &system, error))
    return FALSE;
  for (guint i = 0; i < map->points->len; i++) {
    const GstXcorrControlPoint *point =
        &g_array_index (map->points, GstXcorrControlPoint, i);
    g_autofree gchar *name = g_strdup_printf ("%u", i + 1);

    points[i] = (GDAL_GCP){ g_string_chunk_insert (names, name), "",
      point->column, point->row, point->x, point->y, point->z };
  }
  GDALSetGCPs2 (dataset, (gint) map->points->len, points, system);
  g_clear_pointer (&system, OSRRelease);
  return TRUE;
}

/* Only VRT has room for both, and a transform is the more exact. */
static gboolean
takes_points (GDALDatasetH dataset, const GstXcorrMap *map)
{
  return map->points->len > 0 &&
      (!map->has_transform || xcorr_gdal_has_driver (dataset, "VRT"));
}

static gboolean
write_map (GDALDatasetH dataset, GstXcorrMap *map, GError **error)
{
  OGRSpatialReferenceH system;

  if (!parse_system (map->system, &system, error))
    return FALSE;
  if (map->has_transform)
    GDALSetGeoTransform (dataset, map->transform);
  if (system != NULL && (map->has_transform || map->points->len == 0))
    GDALSetSpatialRef (dataset, system);
  g_clear_pointer (&system, OSRRelease);
  return !takes_points (dataset, map) || write_points (dataset, map, error);
}

gboolean
xcorr_gdal_write_tag (
    GDALDatasetH dataset, const GstXcorrStream *stream, GError **error)
{
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (stream, error);
  g_auto (GStrv) notes = gst_xcorr_stream_list_notes (stream);
  gdouble no_data;

  if (map == NULL || !write_map (dataset, map, error))
    return FALSE;
  if (has_no_data_for (stream, GDALGetRasterBand (dataset, 1), &no_data))
    for (gint band = 1; band <= GDALGetRasterCount (dataset); band++)
      write_no_data (GDALGetRasterBand (dataset, band), no_data);
  for (gchar **name = notes; *name != NULL; name++)
    GDALSetMetadataItem (
        dataset, *name, gst_xcorr_stream_get_note (stream, *name), NULL);
  return TRUE;
}

/* Whether every pixel lies where it should, to a hundredth of its size. ENVI
 * has no room for a shear, and GDAL stores something else without a word. */
static gboolean
has_transform (GDALDatasetH dataset, const gdouble *wanted)
{
  const gdouble pixel =
      MIN (hypot (wanted[1], wanted[4]), hypot (wanted[2], wanted[5]));
  gdouble found[GST_XCORR_TRANSFORM_SIZE] = { 0, 1, 0, 0, 0, 1 };

  GDALGetGeoTransform (dataset, found);
  for (gsize i = 0; i < GST_XCORR_TRANSFORM_SIZE; i += 3)
    if (fabs (found[i] - wanted[i]) +
            fabs (found[i + 1] - wanted[i + 1]) * GDALGetRasterXSize (dataset) +
            fabs (found[i + 2] - wanted[i + 2]) * GDALGetRasterYSize (dataset) >
        pixel / 100)
      return FALSE;
  return TRUE;
}

const gchar *
xcorr_gdal_find_loss (GDALDatasetH dataset, const GstXcorrStream *stream)
{
  g_autoptr (GstXcorrMap) map = gst_xcorr_stream_get_map (stream, NULL);
  GDALRasterBandH band = GDALGetRasterBand (dataset, 1);
  gdouble no_data;

  if (takes_points (dataset, map) &&
      GDALGetGCPCount (dataset) != (gint) map->points->len)
    return "control points";
  if (map->has_transform && !has_transform (dataset, map->transform))
    return "map transform";
  if (map->has_transform && map->system != NULL &&
      GDALGetSpatialRef (dataset) == NULL)
    return "coordinate system";
  if (has_no_data_for (stream, band, &no_data) &&
      !xcorr_gdal_read_no_data (band, &no_data))
    return "no-data value";
  return NULL;
}
