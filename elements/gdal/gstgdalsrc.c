/* gdalsrc: reads a GeoTIFF, ENVI, ISCE, VRT or other raster file.
 *
 * Output: [rows][columns], or [band][rows][columns] for several bands, in slabs
 * of rows. The tag has the map coordinates and the no-data value.
 *
 *   gst-launch-1.0 gdalsrc location=scene.tif region=100:200,0:50 \
 *       ! gdalsink location=part.tif
 */
#include <cpl_string.h>
#include <math.h>

#include "elements/formats/array/tiff-description.h"
#include "elements/gdal/georeference.h"
#include "elements/gdal/reader.h"
#include "elements/gdal/scope.h"
#include "elements/gdal/types.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"

/* Below the usual size, because GDAL's cache holds each slab a second time. */
#define SLAB_BYTES (GST_XCORR_SLAB_BYTES / 8)

struct _GstGdalSrc {
  GstXcorrFileSource parent;

  guint band;
  gchar *region;

  XcorrGdalReader *reader;
  XcorrGdalWindow window;
};

GST_XCORR_DEFINE_ELEMENT (gdalsrc, GstGdalSrc, gst_gdal_src, GDAL_SRC,
    GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

static gboolean
choose_bands (GstGdalSrc *self, GError **error)
{
  const gint count = GDALGetRasterCount (self->reader->dataset);

  if (self->band > (guint) count)
    return GST_XCORR_BAD_SETTINGS (error,
        "band=%u, but the bands of %s are 1 to %d", self->band,
        self->reader->name, count);
  self->window.band = MAX ((gint) self->band, 1);
  self->window.n_bands = self->band > 0 ? 1 : count;
  return TRUE;
}

static gboolean
parse_end (const gchar *text, gint size, guint64 *value)
{
  return text[0] == '\0' ||
      g_ascii_string_to_unsigned (text, 10, 0, (guint64) size, value, NULL);
}

static gboolean
parse_range (const gchar *text, gint size, gint *first, gint *count)
{
  g_auto (GStrv) ends = g_strsplit (text, ":", -1);
  guint64 start = 0;
  guint64 end = (guint64) size;

  if (g_strv_length (ends) != 2 || !parse_end (ends[0], size, &start) ||
      !parse_end (ends[1], size, &end))
    return FALSE;
  *first = (gint) start;
  *count = (gint) end - (gint) start;
  return *count > 0;
}

static gboolean
choose_region (GstGdalSrc *self, GError **error)
{
  const gchar *text = self->region != NULL ? self->region : ":";
  g_auto (GStrv) ranges = g_strsplit (text, ",", -1);
  const gint rows = GDALGetRasterYSize (self->reader->dataset);
  const gint columns = GDALGetRasterXSize (self->reader->dataset);
  XcorrGdalWindow *window = &self->window;
  const guint n_ranges = g_strv_length (ranges);

  return ((n_ranges == 1 || n_ranges == 2) &&
             parse_range (ranges[0], rows, &window->row, &window->n_rows) &&
             parse_range (n_ranges == 2 ? ranges[1] : ":", columns,
                 &window->column, &window->n_columns)) ||
      GST_XCORR_BAD_SETTINGS (error,
          "region=%s, but it must be rows and columns within 0:%d,0:%d for %s, "
          "and not empty",
          text, rows, columns, self->reader->name);
}

static gchar *
describe_band (GDALRasterBandH band)
{
  gchar digits[G_ASCII_DTOSTR_BUF_SIZE] = "none";
  gdouble value;

  if (xcorr_gdal_read_no_data (band, &value))
    g_ascii_dtostr (digits, sizeof digits, isnan (value) ? NAN : value);
  return g_strdup_printf ("%s with the no-data value %s",
      xc_format_name (xcorr_gdal_format_of (band)), digits);
}

static gboolean
check_bands (const GstGdalSrc *self, GDALRasterBandH first, GError **error)
{
  if (xcorr_gdal_format_of (first) == XC_FORMAT_UNKNOWN)
    return GST_XCORR_BAD_FORMAT (error,
        "%s holds the type %s, but a stream needs integers or floats; convert "
        "it with gdal_translate -ot",
        self->reader->name,
        GST_STR_NULL (GDALGetDataTypeName (GDALGetRasterDataType (first))));

  g_autofree gchar *expected = describe_band (first);
  for (gint band = 2; band <= self->window.n_bands; band++) {
    g_autofree gchar *found =
        describe_band (GDALGetRasterBand (self->reader->dataset, band));

    if (!g_str_equal (found, expected))
      return GST_XCORR_BAD_FORMAT (error,
          "band 1 of %s is %s, but band %d is %s; pick one with band=N",
          self->reader->name, expected, band, found);
  }
  return TRUE;
}

static gboolean
describe (const GstGdalSrc *self, GstXcorrStream *output, GError **error)
{
  const XcorrGdalWindow *window = &self->window;
  GDALRasterBandH band =
      GDALGetRasterBand (self->reader->dataset, window->band);
  const guint64 sizes[] = { window->n_bands, window->n_rows,
    window->n_columns };
  const guint rank = window->n_bands > 1 ? 3 : 2;
  gdouble no_data;

  if (!check_bands (self, band, error) ||
      !gst_xcorr_info_init (&output->info, NULL, xcorr_gdal_format_of (band),
          NULL, rank, sizes + 3 - rank, error))
    return FALSE;
  output->info.slab_axis = rank - 2;

  if (xcorr_gdal_read_no_data (band, &no_data))
    gst_xcorr_stream_set_no_data (output, no_data);
  xcorr_gdal_read_map (self->reader->dataset, output);
  gst_xcorr_stream_crop_map (output, window->row, window->column);
  return gst_xcorr_info_check (&output->info, error);
}

/* GDAL offers further pages as subdatasets, but overlooks those that have no
 * directory. */
static gboolean
has_more_images (GDALDatasetH dataset, const gchar *description)
{
  const XcorrShape image = { XC_FORMAT_U8, 3,
    { GDALGetRasterCount (dataset), GDALGetRasterYSize (dataset),
        GDALGetRasterXSize (dataset) } };

  return CSLCount (GDALGetMetadata (dataset, "SUBDATASETS")) > 2 ||
      xcorr_tiff_description_count_images (description, &image) > 1;
}

static void
warn_of_what_is_left (GstGdalSrc *self)
{
  GDALDatasetH dataset = self->reader->dataset;
  const gchar *name = self->reader->name;
  g_autofree gchar *description = g_strdup (
      GDALGetMetadataItem (dataset, "TIFFTAG_IMAGEDESCRIPTION", NULL));
  gboolean has_scale = xcorr_tiff_description_has_scale (description, NULL);
  gboolean has_palette = FALSE;

  for (gint i = 0; i < self->window.n_bands; i++) {
    GDALRasterBandH band = GDALGetRasterBand (dataset, self->window.band + i);

    has_scale |= GDALGetRasterScale (band, NULL) != 1 ||
        GDALGetRasterOffset (band, NULL) != 0;
    has_palette |= GDALGetRasterColorInterpretation (band) == GCI_PaletteIndex;
  }
  if (has_scale || has_palette)
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("%s: its pixels are read as they are stored, without their %s", name,
            has_scale ? "scale and offset" : "palette"),
        (NULL));
  if (has_more_images (dataset, description))
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
        ("%s: only the first of its images is read; arraysrc reads all pages "
         "of a TIFF file",
            name),
        (NULL));
}

/* Whole blocks, where they fit, so that none is decoded twice. */
static guint64
choose_slab_size (const GstGdalSrc *self, const GstXcorrInfo *info)
{
  const guint64 block =
      xcorr_gdal_block_rows (self->reader->dataset, self->window.band);
  const guint64 n_blocks =
      gst_xcorr_info_length_within (info, SLAB_BYTES) / block;
  const guint64 most =
      gst_xcorr_info_length_within (info, GST_XCORR_SLAB_BYTES);

  return n_blocks > 0 ? n_blocks * block : MIN (block, most);
}

static gboolean
open_file (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstGdalSrc *self = GST_GDAL_SRC (source);
  XCORR_GDAL_SCOPE (scope);

  self->reader = xcorr_gdal_reader_new (location, error);
  if (self->reader == NULL || !choose_bands (self, error) ||
      !choose_region (self, error) || !describe (self, output, error))
    return FALSE;
  warn_of_what_is_left (self);
  gst_xcorr_source_set_default_slab_size (
      GST_XCORR_SOURCE (self), choose_slab_size (self, &output->info));
  return xcorr_gdal_scope_check (&scope, TRUE, "read", location, error);
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  GstGdalSrc *self = GST_GDAL_SRC (source);
  XcorrGdalWindow window = self->window;

  window.row += (gint) slab->start;
  window.n_rows = (gint) (slab->end - slab->start);
  return xcorr_gdal_reader_read (self->reader, &window, slab->planes[0], error);
}

static void
close_file (GstXcorrSource *source)
{
  g_clear_pointer (&GST_GDAL_SRC (source)->reader, xcorr_gdal_reader_free);
}

static void
gst_gdal_src_class_init (GstGdalSrcClass *klass)
{
  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_file;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_file;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "GDAL raster source", "Source/File/Array",
      "Reads a raster file with its map coordinates and no-data value",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGdalSrc, band), uint, "band",
      "Band", "The band to read, counted from 1 as in GDAL; 0 reads all", 0,
      G_MAXINT, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGdalSrc, region), string,
      "region", "Region",
      "The rows and columns to read, such as 100:200,0:50; unset reads all",
      NULL);
}

static void
gst_gdal_src_init (GstGdalSrc *self)
{
}
