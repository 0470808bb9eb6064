/* gdalsink: writes one plane of a stream to a GeoTIFF, ENVI, ISCE or VRT file.
 *
 * Input: one array, [rows][columns] or [band][rows][columns], in slabs along
 * any axis. The file gets the tag's map coordinates, no-data value and notes.
 *
 *   gst-launch-1.0 gdalsrc location=scene.slc \
 *       ! gdalsink location=scene.tif options=COMPRESS=DEFLATE,TILED=YES
 */
#include "elements/gdal/scope.h"
#include "elements/gdal/workshop.h"
#include "elements/gdal/writer.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-sink.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/raster.h"

typedef struct {
  guint plane;
  XcorrGdalWindow whole;
  XcorrGdalWorkshop *workshop;
  XcorrGdalWriter *writer;
  gboolean has_begun;
  gboolean has_data; /* that was not lost */
  gboolean has_warned;
} Output;

struct _GstGdalSink {
  GstXcorrFileSink parent;

  gchar *driver;
  gchar *options;
  gchar *plane;

  Output output;
};

GST_XCORR_DEFINE_ELEMENT (gdalsink, GstGdalSink, gst_gdal_sink, GDAL_SINK,
    GstXcorrFileSink, GST_XCORR_TYPE_FILE_SINK)

/* Returns: (transfer full): the creation options, or NULL. */
static GStrv
read_settings (const GstGdalSink *self, const gchar *location,
    const XcorrGdalDriver **driver, GError **error)
{
  *driver = xcorr_gdal_driver_find (self->driver, location, error);
  return *driver != NULL ? xcorr_gdal_driver_parse_options (
                               *driver, self->options, location, error)
                         : NULL;
}

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  g_autofree gchar *path = xcorr_gdal_local_path (location, error);
  const XcorrGdalDriver *driver;

  if (path == NULL)
    return FALSE;
  if (g_file_test (path, G_FILE_TEST_EXISTS) &&
      !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return GST_XCORR_BAD_SETTINGS (error,
        "location=%s is a device or a pipe, but a raster needs a regular file",
        location);

  g_auto (GStrv) options =
      read_settings (GST_GDAL_SINK (sink), location, &driver, error);
  return options != NULL;
}

static gboolean
choose_plane (GstGdalSink *self, const GstXcorrInfo *info, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < info->n_planes; i++) {
    self->output.plane = i;
    if (self->plane == NULL || g_str_equal (self->plane, info->planes[i].name))
      return TRUE;
    g_string_append_printf (names, " %s", info->planes[i].name);
  }
  return GST_XCORR_BAD_SETTINGS (error,
      "plane=%s is not in the stream, which has:%s", self->plane, names->str);
}

static gboolean
measure_image (Output *output, const GstXcorrInfo *info, GError **error)
{
  const GstXcorrPlane *plane = &info->planes[output->plane];
  g_autofree gchar *found = gst_xcorr_info_describe (info, output->plane);
  gint sizes[] = { 1, 1, 1 };

  if (plane->rank != 2 && plane->rank != 3)
    return GST_XCORR_BAD_FORMAT (error,
        "the stream is %s, but a raster is [rows][columns] or "
        "[band][rows][columns]; arraysink takes any shape",
        found);
  for (guint i = 0; i < plane->rank; i++) {
    const guint64 size = info->axes[plane->axes[i]].size;

    if (size == 0 || size > G_MAXINT)
      return GST_XCORR_BAD_FORMAT (error,
          "the stream is %s, but a raster's sizes must be known at the start "
          "and at most %d; arraysink takes any size",
          found, G_MAXINT);
    sizes[3 - plane->rank + i] = (gint) size;
  }
  output->whole = (XcorrGdalWindow){
    .band = 1, .n_bands = sizes[0], .n_rows = sizes[1], .n_columns = sizes[2]
  };
  return TRUE;
}

/* The map is that of the first plane's last two axes. */
static gboolean
is_on_the_map (const GstXcorrInfo *info, const GstXcorrPlane *plane)
{
  return plane->axes[plane->rank - 2] + 2 == info->planes[0].rank &&
      plane->axes[plane->rank - 1] + 1 == info->planes[0].rank;
}

/* Gives the user the first cause, under the names that the user knows. */
static gboolean
explain (const Output *output, GError **error)
{
  GError *full_disk = NULL;

  if (!xcorr_gdal_workshop_check_room (output->workshop, &full_disk)) {
    g_clear_error (error);
    g_propagate_error (error, full_disk);
  }
  xcorr_gdal_workshop_hide (output->workshop, *error);
  return FALSE;
}

static gboolean
open_file (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  GstGdalSink *self = GST_GDAL_SINK (sink);
  Output *output = &self->output;
  g_autoptr (GstXcorrStream) described = gst_xcorr_stream_copy (stream);
  const XcorrGdalDriver *driver;
  g_auto (GStrv) options = read_settings (self, location, &driver, error);

  if (options == NULL || !choose_plane (self, &stream->info, error) ||
      !measure_image (output, &stream->info, error))
    return FALSE;

  const GstXcorrPlane *plane = &stream->info.planes[output->plane];
  if (!is_on_the_map (&stream->info, plane))
    gst_xcorr_stream_set_map (described, NULL);
  output->workshop = xcorr_gdal_workshop_new (location, error);
  if (output->workshop == NULL)
    return FALSE;
  output->writer = xcorr_gdal_writer_new (output->workshop->path, driver,
      options, &output->whole, plane->format, described, error);
  return output->writer != NULL || explain (output, error);
}

/* FALSE for a plane without the slab axis, which each slab holds whole. */
static gboolean
narrow_to_slab (XcorrGdalWindow *window, const GstXcorrSlab *slab, guint index)
{
  const GstXcorrPlane *plane = &slab->info->planes[index];
  const gint axis = gst_xcorr_plane_find_axis (plane, slab->info->slab_axis);
  gint *starts[] = { &window->band, &window->row, &window->column };
  gint *counts[] = { &window->n_bands, &window->n_rows, &window->n_columns };

  if (axis < 0)
    return FALSE;
  *starts[3 - plane->rank + (guint) axis] += (gint) slab->start;
  *counts[3 - plane->rank + (guint) axis] = (gint) (slab->end - slab->start);
  return TRUE;
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  Output *output = &GST_GDAL_SINK (sink)->output;
  XcorrGdalWindow window = output->whole;

  if (output->has_begun && slab->start == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "a second array arrived, but a raster file holds one; arraysink stacks "
        "any number");
  output->has_begun = TRUE;
  if (!narrow_to_slab (&window, slab, output->plane) && output->has_data)
    return TRUE;
  output->has_data |= !slab->lost;

  if (slab->lost && !output->has_warned)
    GST_ELEMENT_WARNING (sink, STREAM, FAILED,
        ("the slab at index %" G_GUINT64_FORMAT " was lost; it and any later "
         "ones are written as zeros",
            slab->start),
        (NULL));
  output->has_warned |= slab->lost;
  return xcorr_gdal_writer_write (
             output->writer, &window, slab->planes[output->plane], error) ||
      explain (output, error);
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  Output *output = &GST_GDAL_SINK (sink)->output;

  return (xcorr_gdal_writer_finish (output->writer, error) &&
             xcorr_gdal_workshop_check_room (output->workshop, error) &&
             xcorr_gdal_workshop_deliver (output->workshop, sink, error)) ||
      explain (output, error);
}

static void
close_file (GstXcorrFileSink *sink)
{
  Output *output = &GST_GDAL_SINK (sink)->output;

  g_clear_pointer (&output->writer, xcorr_gdal_writer_free);
  g_clear_pointer (&output->workshop, xcorr_gdal_workshop_free);
  *output = (Output){ 0 };
}

static void
gst_gdal_sink_class_init (GstGdalSinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "GDAL raster sink", "Sink/File/Array",
      "Writes a raster file with its map coordinates and no-data value",
      "The gst-xcorr authors");
  sink_class->check = check;
  sink_class->open = open_file;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_file;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGdalSink, driver), string,
      "driver", "Driver",
      "GTiff, ENVI, ISCE or VRT; unset goes by the extension", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGdalSink, options), string,
      "options", "Options",
      "GDAL's creation options, such as COMPRESS=DEFLATE,TILED=YES", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGdalSink, plane), string, "plane",
      "Plane", "The name of the plane to write; unset gives the first", NULL);
}

static void
gst_gdal_sink_init (GstGdalSink *self)
{
}
