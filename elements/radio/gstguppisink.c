/**
 * SECTION:element-guppisink
 *
 * Writes a GUPPI RAW recording.
 *
 * Input: voltages, [ant][chan][time][pol], as ci4, ci8, ci16 or cf32.
 *
 * |[
 * gst-launch-1.0 dadasrc location=obs.dada
 *     ! guppisink location=obs.0000.raw blocks-per-file=128
 * ]|
 */
#include "elements/formats/voltage/guppi-file.h"
#include "elements/formats/voltage/guppi-writer.h"
#include "elements/radio/recorded-stream.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-sink.h"
#include "gst/xcorr/properties.h"
#include "plugin/content/voltage.h"

struct _GstGuppiSink {
  GstXcorrFileSink parent;

  XcorrGuppiWriterSettings settings;

  gchar *location;
  XcorrRecording *recording;
  XcorrGuppiWriter *writer; /* NULL until the first slab gives the start */
};

GST_XCORR_DEFINE_ELEMENT (guppisink, GstGuppiSink, gst_guppi_sink, GUPPI_SINK,
    GstXcorrFileSink, GST_XCORR_TYPE_FILE_SINK)

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  g_autofree gchar *next = xcorr_guppi_sequence_path (location, 1);

  return GST_GUPPI_SINK (sink)->settings.blocks_per_file == 0 || next != NULL ||
      GST_XCORR_BAD_SETTINGS (error,
          "location is %s, but with blocks-per-file it must end in the first "
          "file's number, like obs.0000.raw",
          location);
}

static gboolean
check_format (XcFormat format, GError **error)
{
  return format == XC_FORMAT_CI4 || format == XC_FORMAT_CI8 ||
      format == XC_FORMAT_CI16 || format == XC_FORMAT_CF32 ||
      GST_XCORR_BAD_FORMAT (error,
          "the input is %s, but GUPPI RAW holds ci4, ci8, ci16 or cf32; put "
          "arrayconvert before guppisink",
          xc_format_name (format));
}

static gboolean
open_sink (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  GstGuppiSink *self = GST_GUPPI_SINK (sink);
  const XcorrWarner warner = xcorr_element_warner (self);

  if (!gst_xcorr_voltage_info_check (&stream->info, error) ||
      !check_format (stream->info.planes[0].format, error))
    return FALSE;
  self->location = g_strdup (location);
  self->recording = xcorr_recording_from_stream (stream, &warner, error);
  return self->recording != NULL;
}

static const gchar *
stage_next_file (gpointer sink, const gchar *target, GError **error)
{
  return gst_xcorr_file_sink_publish (sink, error)
      ? gst_xcorr_file_sink_stage (sink, target, error)
      : NULL;
}

static gboolean
check_cut (const GstXcorrSlab *slab, GError **error)
{
  const GstXcorrInfo *info = slab->info;

  if (info->slab_axis == GST_XCORR_VOLTAGE_TIME ||
      slab->end - slab->start == gst_xcorr_info_length (info))
    return TRUE;

  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  return GST_XCORR_BAD_FORMAT (error,
      "the input, %s, is cut along '%s', but a block needs all inputs at once; "
      "cut it along time ('%s'), or raise the source's slab-size to send each "
      "array whole",
      shape, info->axes[info->slab_axis].name,
      info->axes[GST_XCORR_VOLTAGE_TIME].name);
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  GstGuppiSink *self = GST_GUPPI_SINK (sink);
  const GstXcorrInfo *info = slab->info;
  const gint valid = gst_xcorr_info_find_plane (info, "valid");
  const XcorrGuppiRun gap = { .n_times = slab->skipped };
  const XcorrGuppiRun run = {
    .n_times = info->slab_axis == GST_XCORR_VOLTAGE_TIME
        ? slab->end - slab->start
        : info->axes[GST_XCORR_VOLTAGE_TIME].size,
    .samples = slab->lost ? NULL : slab->planes[0],
    .valid = gst_xcorr_slab_plane (slab, "valid"),
    .valid_by_channel = valid >= 0 && info->planes[valid].rank == 3,
  };

  if (!check_cut (slab, error))
    return FALSE;
  if (self->writer == NULL) {
    const XcorrWarner warner = xcorr_element_warner (self);

    self->recording->first_sample += slab->start - slab->skipped;
    self->writer = xcorr_guppi_writer_new (self->location, &self->settings,
        self->recording, stage_next_file, &warner, error);
  }
  return self->writer != NULL &&
      xcorr_guppi_writer_append (self->writer, &gap, error) &&
      xcorr_guppi_writer_append (self->writer, &run, error);
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  return xcorr_guppi_writer_finish (GST_GUPPI_SINK (sink)->writer, error);
}

static void
close_sink (GstXcorrFileSink *sink)
{
  GstGuppiSink *self = GST_GUPPI_SINK (sink);

  g_clear_pointer (&self->writer, xcorr_guppi_writer_free);
  g_clear_pointer (&self->recording, xcorr_recording_free);
  g_clear_pointer (&self->location, g_free);
}

static void
gst_guppi_sink_class_init (GstGuppiSinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  sink_class->check = check;
  sink_class->open = open_sink;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_sink;

  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstGuppiSink, settings.block_samples), uint64, "block-samples",
      "Block samples",
      "The times in each block; 0 is the largest power of two within 128 MiB, "
      "or the whole stream if that is shorter",
      0, G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass,
      offsetof (GstGuppiSink, settings.blocks_per_file), uint64,
      "blocks-per-file", "Blocks per file",
      "Go on from NAME.0000.raw to NAME.0001.raw after this many blocks; 0 "
      "writes one file",
      0, G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstGuppiSink, settings.directio),
      boolean, "directio", "DIRECTIO",
      "Pad headers and data to multiples of 512 bytes", FALSE);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "GUPPI RAW sink", "Sink/File/Radio", "Writes voltages to GUPPI RAW files",
      "The gst-xcorr authors");
}

static void
gst_guppi_sink_init (GstGuppiSink *self)
{
}
