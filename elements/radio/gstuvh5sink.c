/**
 * SECTION:element-uvh5sink
 *
 * Writes visibilities as UVH5, with the sign that pyuvdata expects.
 *
 * Input: visibilities, cf32 [row][chan][time=1][pol] and their planes, with
 * frequencies and times. The array comes with the stream or from `telescope`.
 *
 * |[
 * gst-launch-1.0 guppisrc location=obs.0000.raw
 *     ! correlator integration-rate=8
 *     ! uvh5sink location=obs.uvh5 telescope=array.toml
 * ]|
 */
#include <string.h>

#include "elements/radio/uvh5-export.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"
#include "plugin/base/file-sink-private.h"

typedef struct {
  gchar *location;
  XcorrUvh5Export *export;
  XcorrUvh5Writer *writer; /* NULL between files */
  guint64 n_integrations;
  guint64 n_lost;
  gboolean has_rows; /* of the current array */
  gint64 flush_time; /* 0 until the current file has been flushed */
} Run;

struct _GstUvh5Sink {
  GstXcorrFileSink parent;

  XcorrUvh5Options options;
  guint64 integrations_per_file;
  gboolean keep_unfinished;
  gdouble flush_interval_s;

  Run run;
};

GST_XCORR_DEFINE_ELEMENT (uvh5sink, GstUvh5Sink, gst_uvh5_sink, UVH5_SINK,
    GstXcorrFileSink, GST_XCORR_TYPE_FILE_SINK)

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  const GstUvh5Sink *self = GST_UVH5_SINK (sink);

  if (self->integrations_per_file > 0 &&
      g_file_test (location, G_FILE_TEST_EXISTS) &&
      !g_file_test (location, G_FILE_TEST_IS_REGULAR))
    return GST_XCORR_BAD_SETTINGS (error,
        "%s is no regular file, so it cannot be numbered; unset "
        "integrations-per-file",
        location);
  return xcorr_uvh5_options_check (&self->options, error);
}

static gboolean
open_sink (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  GstUvh5Sink *self = GST_UVH5_SINK (sink);

  self->run.location = g_strdup (location);
  self->run.export = xcorr_uvh5_export_new (stream, &self->options, error);
  return self->run.export != NULL;
}

static gboolean
change (GstXcorrFileSink *sink, const GstXcorrStream *stream, GError **error)
{
  GstUvh5Sink *self = GST_UVH5_SINK (sink);
  g_autoptr (XcorrUvh5Export) next =
      xcorr_uvh5_export_new (stream, &self->options, error);

  if (next == NULL ||
      !xcorr_uvh5_export_check_next (self->run.export, next, error))
    return FALSE;
  xcorr_uvh5_export_free (self->run.export);
  self->run.export = g_steal_pointer (&next);
  self->run.has_rows = FALSE;
  return TRUE;
}

/* In a series, obs.uvh5 becomes obs.0000.uvh5, obs.0001.uvh5 and so on. */
static gchar *
name_file (const GstUvh5Sink *self, guint64 integration)
{
  const gchar *location = self->run.location;
  const gchar *slash = strrchr (location, '/');
  const gchar *name = slash != NULL ? slash + 1 : location;
  const gchar *dot = strrchr (name, '.');
  const gchar *suffix = dot != NULL && dot != name ? dot : strchr (name, '\0');

  if (self->integrations_per_file == 0)
    return g_strdup (location);
  return g_strdup_printf ("%.*s.%04" G_GUINT64_FORMAT "%s",
      (int) (suffix - location), location,
      integration / self->integrations_per_file, suffix);
}

static gboolean
start_file (GstUvh5Sink *self, const GstXcorrSlab *slab, GError **error)
{
  g_autofree gchar *target = name_file (self, self->run.n_integrations);
  const gchar *path =
      gst_xcorr_file_sink_stage (GST_XCORR_FILE_SINK (self), target, error);

  if (path != NULL)
    self->run.writer =
        xcorr_uvh5_export_create_file (self->run.export, path, slab, error);
  return self->run.writer != NULL;
}

static gboolean
finish_file (GstUvh5Sink *self, GError **error)
{
  g_autoptr (XcorrUvh5Writer) writer = g_steal_pointer (&self->run.writer);

  self->run.flush_time = 0;
  return writer == NULL || xcorr_uvh5_writer_finish (writer, error);
}

/* @doubt: (transfer full) (nullable) */
static void
warn (GstUvh5Sink *self, gchar *doubt)
{
  if (doubt != NULL)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS, ("%s", doubt), (NULL));
  g_free (doubt);
}

static gboolean
start_integration (GstUvh5Sink *self, const GstXcorrSlab *slab, GError **error)
{
  Run *run = &self->run;

  run->has_rows = TRUE;
  if ((run->writer == NULL && !start_file (self, slab, error)) ||
      !xcorr_uvh5_export_rows (run->export, run->writer, slab, error))
    return FALSE;
  if (run->n_integrations++ == 0) {
    warn (self, xcorr_uvh5_export_doubt_antennas (run->export));
    warn (self, xcorr_uvh5_export_doubt_times (run->export));
  }
  return TRUE;
}

static gboolean
flush_if_due (GstUvh5Sink *self, GError **error)
{
  Run *run = &self->run;
  const gint64 now = g_get_monotonic_time ();

  if (!self->keep_unfinished || run->writer == NULL ||
      xcorr_uvh5_writer_count_rows (run->writer) == 0 ||
      (run->flush_time > 0 &&
          (gdouble) (now - run->flush_time) <
              self->flush_interval_s * G_TIME_SPAN_SECOND))
    return TRUE;
  run->flush_time = now;
  return xcorr_uvh5_writer_flush (run->writer, error) &&
      gst_xcorr_file_sink_keep (GST_XCORR_FILE_SINK (self), error);
}

static gboolean
end_integration (GstUvh5Sink *self, GError **error)
{
  const guint64 per_file = self->integrations_per_file;
  Run *run = &self->run;

  run->n_lost += run->has_rows ? 0 : 1;
  run->has_rows = FALSE;
  if (!flush_if_due (self, error))
    return FALSE;
  if (per_file == 0 || run->n_integrations % per_file != 0)
    return TRUE;
  return finish_file (self, error) &&
      gst_xcorr_file_sink_publish (GST_XCORR_FILE_SINK (self), error);
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  GstUvh5Sink *self = GST_UVH5_SINK (sink);
  Run *run = &self->run;
  /* Zeros may stand in for a lost slab's antennas and times too. */
  const gboolean describes_rows =
      !slab->lost || gst_xcorr_visibilities_of (slab).duration[0] > 0;

  if (!run->has_rows && describes_rows &&
      !start_integration (self, slab, error))
    return FALSE;
  if (!slab->lost &&
      !xcorr_uvh5_export_values (run->export, run->writer, slab, error))
    return FALSE;
  return slab->end < gst_xcorr_info_length (slab->info) ||
      end_integration (self, error);
}

static gchar *
doubt_series (GstUvh5Sink *self)
{
  if (self->integrations_per_file == 0)
    return NULL;

  g_autofree gchar *next = name_file (self,
      XC_ROUND_UP (self->run.n_integrations, self->integrations_per_file));
  return g_file_test (next, G_FILE_TEST_EXISTS)
      ? g_strdup_printf (
            "%s is left from another run, and is not part of this series", next)
      : NULL;
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  GstUvh5Sink *self = GST_UVH5_SINK (sink);

  if (self->run.n_lost > 0)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%" G_GUINT64_FORMAT " integrations were lost along with their times, "
         "so they are not in %s",
            self->run.n_lost, self->run.location),
        (NULL));
  warn (self, doubt_series (self));
  return finish_file (self, error);
}

static void
close_sink (GstXcorrFileSink *sink)
{
  Run *run = &GST_UVH5_SINK (sink)->run;

  /* If this fails, the file stays as it was at the last flush. */
  if (run->flush_time > 0 && !run->has_rows)
    xcorr_uvh5_writer_flush (run->writer, NULL);
  g_clear_pointer (&run->writer, xcorr_uvh5_writer_free);
  g_clear_pointer (&run->export, xcorr_uvh5_export_free);
  g_free (run->location);
  *run = (Run){ 0 };
}

static void
gst_uvh5_sink_class_init (GstUvh5SinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  sink_class->check = check;
  sink_class->open = open_sink;
  sink_class->change = change;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_sink;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, options.telescope),
      string, "telescope", "Telescope",
      "A telescope file, which replaces the stream's array", NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, options.observation),
      string, "observation", "Observation",
      "An observation file, whose input_map names the antennas and feeds",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, options.phase_centre),
      string, "phase-centre", "Phase centre",
      "RA,DEC to phase the data to, in degrees or as H:M:S,D:M:S; if unset, "
      "the data keeps the stream's phasing",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, options.dut1_s), double,
      "dut1-s", "DUT1",
      "UT1 - UTC, in seconds; 0 takes the stream's value, if it has one", -1, 1,
      0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, integrations_per_file),
      uint64, "integrations-per-file", "Integrations per file",
      "Start a new, numbered file after this many integrations; 0 writes one "
      "file",
      0, G_MAXINT64, 0);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, keep_unfinished),
      boolean, "keep-unfinished", "Keep unfinished",
      "A run that fails, is stopped or is killed leaves its integrations in "
      "NAME.unfinished.uvh5",
      TRUE);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstUvh5Sink, flush_interval_s),
      double, "flush-interval-s", "Flush interval",
      "The least time between updates of that file; 0 updates it after every "
      "integration",
      0, G_MAXDOUBLE, 1);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "UVH5 sink",
      "Sink/File/Science", "Writes visibilities to UVH5 files",
      "The gst-xcorr authors");
}

static void
gst_uvh5_sink_init (GstUvh5Sink *self)
{
}
