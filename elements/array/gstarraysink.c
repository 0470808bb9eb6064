/* arraysink: writes one plane of a stream to a .npy, HDF5, FITS, MRC, TIFF, PGM
 * or raw file.
 *
 * Input: any arrays of one shape, in slabs along any axis. A single array is
 * stored in its own shape, and several are stacked along a new first axis.
 *
 *   gst-launch-1.0 arraytestsrc shape=4x5 arrays=3 ! arraysink location=a.npy
 */
#include "elements/array/plane-joiner.h"
#include "elements/array/settings.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-sink.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/notes.h"
#include "plugin/content/raster.h"

typedef struct {
  GstXcorrStream *first;
  const GstXcorrInfo *info;
  guint plane;
  const gchar *path;
  XcorrWriteOptions options;
  XcorrArrayWriter *writer;
  XcorrPlaneJoiner joined;
  XcorrLossWarning warning;
} Output;

struct _GstArraySink {
  GstXcorrFileSink parent;

  gchar *file_type;
  gchar *plane;
  gchar *dataset;
  gboolean is_big_endian;

  const XcorrArrayFileType *type;
  Output output;
};

GST_XCORR_DEFINE_ELEMENT (arraysink, GstArraySink, gst_array_sink, ARRAY_SINK,
    GstXcorrFileSink, GST_XCORR_TYPE_FILE_SINK)

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  GstArraySink *self = GST_ARRAY_SINK (sink);

  self->type = xcorr_array_file_type_find (self->file_type, location, error);
  return self->type != NULL &&
      xcorr_check_property_suits (
          self->type, "hdf5", "dataset", self->dataset != NULL, error) &&
      xcorr_check_property_suits (
          self->type, "raw", "byte-order", self->is_big_endian, error);
}

static gboolean
choose_plane (Output *output, const gchar *name, GError **error)
{
  const GstXcorrInfo *info = output->info;
  const gint plane = name != NULL ? gst_xcorr_info_find_plane (info, name) : 0;
  g_autoptr (GString) known = g_string_new (NULL);

  output->plane = (guint) plane;
  if (plane >= 0)
    return TRUE;
  for (guint i = 0; i < info->n_planes; i++)
    g_string_append_printf (known, " %s", info->planes[i].name);
  return GST_XCORR_BAD_SETTINGS (
      error, "plane=%s is not in the stream, which has:%s", name, known->str);
}

/* An unbounded axis is 0 until the first array has ended. */
static XcorrShape
shape_of (const Output *output, guint64 n_arrays)
{
  const GstXcorrPlane *plane = &output->info->planes[output->plane];
  XcorrShape shape = { .format = plane->format, .rank = plane->rank };

  for (guint i = 0; i < plane->rank; i++)
    shape.sizes[i] = plane->axes[i] == output->info->slab_axis &&
            output->joined.joiner != NULL
        ? xcorr_joiner_get_length (output->joined.joiner)
        : output->info->axes[plane->axes[i]].size;
  if (n_arrays > 1)
    xcorr_shape_prepend (&shape, n_arrays);
  return shape;
}

static gboolean
check_shape (const GstArraySink *self, guint64 n_arrays, GError **error)
{
  const XcorrShape shape = shape_of (&self->output, n_arrays);

  if (xcorr_array_file_type_check (
          self->type, &shape, self->output.path, error))
    return TRUE;
  if (n_arrays > 1)
    g_prefix_error (error, "a second array adds an axis: ");
  return FALSE;
}

static XcorrWriteOptions
choose_options (const GstArraySink *self, const GstXcorrStream *stream)
{
  const GstXcorrPlane *plane = &stream->info.planes[self->output.plane];
  g_auto (GStrv) names = gst_xcorr_stream_list_notes (stream);
  g_autoptr (GStrvBuilder) notes = g_strv_builder_new ();
  XcorrWriteOptions options = { .format = plane->format,
    .rank = plane->rank,
    .is_big_endian = self->is_big_endian,
    .dataset = self->dataset,
    .pixel_angstrom = gst_xcorr_info_get_number (
        &stream->info, GST_XCORR_PIXEL_ANGSTROM, 0) };

  /* A plane of another format, such as flags, has no such value. */
  options.no_data.is_set = plane->format == stream->info.planes[0].format &&
      gst_xcorr_stream_get_no_data (stream, &options.no_data.value);
  for (GStrv name = names; *name != NULL; name++)
    g_strv_builder_add_many (
        notes, *name, gst_xcorr_stream_get_note (stream, *name), NULL);
  options.notes = g_strv_builder_end (notes);
  return options;
}

static gboolean
open_file (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  GstArraySink *self = GST_ARRAY_SINK (sink);
  Output *output = &self->output;

  output->first = gst_xcorr_stream_copy (stream);
  output->info = &output->first->info;
  if (!choose_plane (output, self->plane, error))
    return FALSE;

  output->path = gst_xcorr_file_sink_stage (sink, location, error);
  if (output->path == NULL || !check_shape (self, 1, error))
    return FALSE;
  output->options = choose_options (self, stream);
  output->writer = self->type->create (output->path, &output->options, error);
  if (output->writer == NULL)
    return FALSE;

  output->warning.element = GST_ELEMENT (sink);
  xcorr_plane_joiner_start (&output->joined, output->info, output->plane,
      output->writer, output->path, &output->warning);
  return TRUE;
}

/* Arrays may have notes of their own, such as their catalogue's size. */
static gboolean
change (GstXcorrFileSink *sink, const GstXcorrStream *stream, GError **error)
{
  const GstArraySink *self = GST_ARRAY_SINK (sink);
  const GstXcorrStream *first = self->output.first;

  if (gst_xcorr_info_length (&first->info) == 0 ||
      !gst_xcorr_stream_is_equal_but_for_notes (first, stream))
    return gst_xcorr_file_sink_refuse_change (sink, first, stream, error);
  return !self->type->records_notes ||
      GST_XCORR_BAD_FORMAT (error,
          "the arrays have different notes, but a file of type %s records one "
          "set; write a .npy file, or use tablesink",
          self->type->name);
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  GstArraySink *self = GST_ARRAY_SINK (sink);
  XcorrPlaneJoiner *joined = &self->output.joined;

  return xcorr_plane_joiner_add (joined, slab, error) &&
      (slab->start > 0 || xcorr_joiner_get_n_arrays (joined->joiner) == 0 ||
          check_shape (self, 2, error));
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  Output *output = &GST_ARRAY_SINK (sink)->output;
  XcorrArrayWriter *writer = output->writer;

  if (!xcorr_plane_joiner_finish (&output->joined, error))
    return FALSE;

  const XcorrShape shape =
      shape_of (output, xcorr_joiner_get_n_arrays (output->joined.joiner));
  return writer->finish == NULL || writer->finish (writer, &shape, error);
}

static void
close_file (GstXcorrFileSink *sink)
{
  Output *output = &GST_ARRAY_SINK (sink)->output;

  xcorr_plane_joiner_clear (&output->joined);
  if (output->writer != NULL)
    output->writer->free (output->writer);
  g_strfreev (output->options.notes);
  g_clear_pointer (&output->first, gst_xcorr_stream_unref);
  *output = (Output){ 0 };
}

static void
gst_array_sink_class_init (GstArraySinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  sink_class->check = check;
  sink_class->open = open_file;
  sink_class->change = change;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_file;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Array file sink", "Sink/File/Array",
      "Writes arrays to a .npy, HDF5, FITS, MRC, TIFF, PGM or raw file",
      "The gst-xcorr authors");

  xcorr_class_add_file_type (klass, offsetof (GstArraySink, file_type));
  xcorr_class_add_byte_order (klass, offsetof (GstArraySink, is_big_endian));
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySink, dataset), string,
      "dataset", "Dataset",
      "The path of the dataset in an HDF5 file; unset gives data", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstArraySink, plane), string,
      "plane", "Plane", "The name of the plane to write; unset gives the first",
      NULL);
}

static void
gst_array_sink_init (GstArraySink *self)
{
}
