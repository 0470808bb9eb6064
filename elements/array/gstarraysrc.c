/* arraysrc: reads an array from a .npy, HDF5, FITS, MRC, TIFF, PGM or raw file.
 *
 * Output: the file, or a region of it, as one array, or one array for each
 * index of its first axis, in slabs along any axis.
 *
 *   gst-launch-1.0 arraysrc location=volts.npy complex=true content=voltage \
 *       ! correlator ! arraysink location=vis.npy
 */
#include "elements/array/settings.h"
#include "elements/formats/array/read-ahead.h"
#include "elements/formats/array/region.h"
#include "elements/formats/text/sizes.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-source.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/raster.h"
#include "plugin/ranks/shard.h"

/* Short slabs need less pinned memory, and start the later stages sooner. */
#define STREAMED_SLAB_BYTES (32 << 20)

struct _GstArraySrc {
  GstXcorrFileSource parent;

  gchar *file_type;
  gchar *format;
  gchar *shape;
  guint64 header_bytes;
  gboolean is_big_endian;
  gchar *dataset;
  gchar *hdu;
  gint axis_order;
  gchar *region;
  gboolean split;
  gboolean is_complex;
  gdouble pixel_angstrom;
  XcorrLabels labels;
  GstXcorrShard shard;

  XcorrArrayReader *reader;
  gboolean has_axes; /* or the stream makes one up for a single number */
  guint64 first;     /* of this rank's share of the first axis */
};

GST_XCORR_DEFINE_ELEMENT (arraysrc, GstArraySrc, gst_array_src, ARRAY_SRC,
    GstXcorrFileSource, GST_XCORR_TYPE_FILE_SOURCE)

GST_XCORR_DEFINE_ENUM (axis_order_get_type, "GstArraySrcAxisOrder",
    { XCORR_AXIS_ORDER_AUTO, "As stored, with a warning unless that is z:y:x",
        "auto" },
    { XCORR_AXIS_ORDER_STORED, "Sections, rows and columns", "stored" },
    { XCORR_AXIS_ORDER_ZYX, "Transposed to z:y:x", "zyx" })

static gboolean
parse_raw_shape (const GstArraySrc *self, XcorrShape *shape, GError **error)
{
  if (self->format == NULL || self->shape == NULL)
    return GST_XCORR_BAD_SETTINGS (error,
        "%s is not set; a raw file needs both format and shape, and other "
        "files take neither",
        self->format == NULL ? "format" : "shape");
  if (self->file_type != NULL &&
      g_ascii_strcasecmp (self->file_type, "raw") != 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "format and shape are for raw files, but file-type=%s; leave out "
        "either",
        self->file_type);
  return xcorr_format_parse (self->format, &shape->format, error) &&
      xcorr_sizes_parse ("shape", self->shape, XCORR_FILE_MAX_RANK,
          shape->sizes, &shape->rank, error);
}

static gboolean
check_properties (
    const GstArraySrc *self, const XcorrArrayFileType *type, GError **error)
{
  return xcorr_check_property_suits (
             type, "raw", "header-bytes", self->header_bytes > 0, error) &&
      xcorr_check_property_suits (
          type, "raw", "byte-order", self->is_big_endian, error) &&
      xcorr_check_property_suits (
          type, "hdf5", "dataset", self->dataset != NULL, error) &&
      xcorr_check_property_suits (
          type, "fits", "hdu", self->hdu != NULL, error) &&
      xcorr_check_property_suits (type, "mrc", "axis-order",
          self->axis_order != XCORR_AXIS_ORDER_AUTO, error);
}

static XcorrArrayReader *
open_reader (const GstArraySrc *self, const gchar *location, GError **error)
{
  const gboolean is_raw = self->format != NULL || self->shape != NULL;
  XcorrReadOptions options = { .header_bytes = self->header_bytes,
    .is_big_endian = self->is_big_endian,
    .dataset = self->dataset,
    .hdu = self->hdu,
    .axis_order = self->axis_order };

  if (is_raw && !parse_raw_shape (self, &options.shape, error))
    return NULL;

  g_autofree gchar *name = xcorr_array_file_plain_name (location);
  const XcorrArrayFileType *type = xcorr_array_file_type_find (
      is_raw ? "raw" : self->file_type, name, error);
  if (type == NULL || !check_properties (self, type, error))
    return NULL;

  XcorrArrayReader *reader =
      xcorr_array_file_open (type, location, &options, error);
  if (reader != NULL && self->region != NULL)
    reader = xcorr_region_new (reader, self->region, location, error);
  return reader != NULL ? xcorr_read_ahead_new (reader) : NULL;
}

static gboolean
pair_parts (XcorrShape *shape, const gchar *location, GError **error)
{
  g_autofree gchar *found = xcorr_shape_describe (shape);

  if (xc_format_is_complex (shape->format))
    return TRUE;
  if (shape->rank == 0 || shape->sizes[shape->rank - 1] != 2)
    return GST_XCORR_BAD_SETTINGS (error,
        "complex=true needs a last axis of 2, but %s holds %s", location,
        found);
  shape->rank--;
  shape->format = xc_format_complex_of (shape->format);
  return shape->format != XC_FORMAT_UNKNOWN ||
      GST_XCORR_BAD_SETTINGS (error,
          "complex=true needs i8, i16, i32 or floats, but %s holds %s",
          location, found);
}

static gboolean
split_off_first_axis (
    GstArraySrc *self, XcorrShape *shape, const gchar *location, GError **error)
{
  if (shape->rank == 0)
    return GST_XCORR_BAD_SETTINGS (error,
        "split=true needs an axis, but %s holds a single number", location);
  gst_xcorr_source_set_extent (GST_XCORR_SOURCE (self), shape->sizes[0], 0);
  shape->rank--;
  for (guint i = 0; i < shape->rank; i++)
    shape->sizes[i] = shape->sizes[i + 1];
  return TRUE;
}

static void
choose_slab_size (GstArraySrc *self, const GstXcorrInfo *info)
{
  const gboolean must_cut = gst_xcorr_info_length (info) >
      gst_xcorr_info_length_within (info, GST_XCORR_SLAB_BYTES);

  if (must_cut && self->reader->is_in_order && info->slab_axis == 0)
    gst_xcorr_source_set_default_slab_size (GST_XCORR_SOURCE (self),
        gst_xcorr_info_length_within (info, STREAMED_SLAB_BYTES));
}

static gboolean
open_file (GstXcorrFileSource *source, const gchar *location,
    GstXcorrStream *output, GError **error)
{
  GstArraySrc *self = GST_ARRAY_SRC (source);

  self->reader = open_reader (self, location, error);
  if (self->reader == NULL)
    return FALSE;
  if (self->reader->warning[0] != '\0') {
    g_autofree gchar *name = g_filename_display_name (location);

    GST_ELEMENT_WARNING (
        self, STREAM, FORMAT, ("%s: %s", name, self->reader->warning), (NULL));
  }
  if (self->reader->no_data.is_set)
    gst_xcorr_stream_set_no_data (output, self->reader->no_data.value);

  XcorrShape shape = self->reader->shape;
  if ((self->is_complex && !pair_parts (&shape, location, error)) ||
      (self->split && !split_off_first_axis (self, &shape, location, error)))
    return FALSE;
  self->has_axes = shape.rank > 0;
  if (!self->has_axes)
    xcorr_shape_prepend (&shape, 1);
  if (!xcorr_labels_describe (&self->labels, &shape, &output->info, error))
    return FALSE;
  self->first = gst_xcorr_shard_divide_first_axis (&self->shard, output);

  const gdouble pixel = self->pixel_angstrom > 0 ? self->pixel_angstrom
                                                 : self->reader->pixel_angstrom;
  if (pixel > 0)
    gst_xcorr_info_set_number (&output->info, GST_XCORR_PIXEL_ANGSTROM, pixel);
  if (!gst_xcorr_info_check (&output->info, error))
    return FALSE;
  choose_slab_size (self, &output->info);
  return TRUE;
}

static gboolean
fill (GstXcorrSource *source, guint64 array, GstXcorrSlab *slab, GError **error)
{
  GstArraySrc *self = GST_ARRAY_SRC (source);
  const guint first_axis = self->split ? 1 : 0;
  const guint axis = first_axis + slab->info->slab_axis;
  XcorrBox box = { 0 };

  for (guint i = 0; i < self->reader->shape.rank; i++)
    box.counts[i] = self->reader->shape.sizes[i];
  if (self->split) {
    box.starts[0] = array;
    box.counts[0] = 1;
  }
  if (self->has_axes) {
    box.counts[first_axis] = slab->info->axes[0].size;
    box.starts[axis] = slab->start;
    box.counts[axis] = slab->end - slab->start;
    box.starts[first_axis] += self->first;
  }
  return self->reader->read (self->reader, &box, slab->planes[0], error);
}

static void
close_file (GstXcorrSource *source)
{
  g_clear_pointer (&GST_ARRAY_SRC (source)->reader, xcorr_array_reader_free);
}

static void
install_file_properties (GstArraySrcClass *klass)
{
  xcorr_class_add_file_type (klass, offsetof (GstArraySrc, file_type));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, format), string,
      "format", "Format",
      "With shape, makes any file raw: its format, such as cf32", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, shape), string, "shape",
      "Shape", "The sizes of a raw file, slowest axis first, such as 84x338",
      NULL);
  xcorr_class_add_byte_order (klass, offsetof (GstArraySrc, is_big_endian));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, header_bytes), uint64,
      "header-bytes", "Header bytes",
      "The bytes to skip at the start of a raw file", 0, G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, dataset), string,
      "dataset", "Dataset",
      "The path of an HDF5 dataset; unset gives the file's only one", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, hdu), string, "hdu",
      "HDU",
      "The number, from 0, or the name of a FITS image; unset gives the first",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, axis_order), enum,
      "axis-order", "Axis order",
      "The order in which an MRC file's axes are sent", axis_order_get_type (),
      XCORR_AXIS_ORDER_AUTO);
}

static void
gst_array_src_class_init (GstArraySrcClass *klass)
{
  GST_XCORR_FILE_SOURCE_CLASS (klass)->open = open_file;
  GST_XCORR_SOURCE_CLASS (klass)->fill = fill;
  GST_XCORR_SOURCE_CLASS (klass)->close = close_file;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Array file source", "Source/File/Array",
      "Reads an array from a .npy, HDF5, FITS, MRC, TIFF, PGM or raw file",
      "The gst-xcorr authors");

  install_file_properties (klass);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, region), string,
      "region", "Region",
      "The part of the file to read, such as 100:200,0:50; unset gives all",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, split), boolean,
      "split", "Split",
      "Send one array for each index of the file's first axis", FALSE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, is_complex), boolean,
      "complex", "Complex", "Read a last axis of 2 as real and imaginary parts",
      FALSE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySrc, pixel_angstrom), double,
      "pixel-angstrom", "Pixel size",
      "The side of a pixel; 0 takes it from an MRC header that has one", 0,
      1e18, 0);
  xcorr_labels_install_properties (klass, offsetof (GstArraySrc, labels));
  gst_xcorr_shard_install (klass, offsetof (GstArraySrc, shard));
}

static void
gst_array_src_init (GstArraySrc *self)
{
}
