/* skymapsink: writes sky images and HEALPix maps as FITS.
 *
 * In: sky images, f32 [chan][pol][y][x], or sky maps, f32 [chan][pol][pixel]
 *
 *   vissrc location=obs.uvh5 ! gridder size=256 pixel-arcsec=240 ! imager
 *       ! polconverter beam=none ! skymapsink location=dirty.fits
 */
#include <string.h>

#include "elements/imaging/sky-export.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/file-sink.h"
#include "gst/xcorr/properties.h"

#define WHY_BLANK \
  "no pixel has data; the visibilities may be flagged, or the field outside " \
  "the beam or under the horizon"

typedef struct {
  gchar *location;
  GstXcorrStream *stream;
  XcorrSkyExport *export;
  GHashTable *stamps; /* of the series so far */
  guint64 n_blank;
  gboolean has_told_of_gaps;
} Run;

struct _GstSkyMapSink {
  GstXcorrFileSink parent;

  gboolean series;

  Run run;
};

GST_XCORR_DEFINE_ELEMENT (skymapsink, GstSkyMapSink, gst_sky_map_sink,
    SKY_MAP_SINK, GstXcorrFileSink, GST_XCORR_TYPE_FILE_SINK)

static gboolean
is_special (const gchar *path)
{
  return g_file_test (path, G_FILE_TEST_EXISTS) &&
      !g_file_test (path, G_FILE_TEST_IS_REGULAR);
}

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  return !(GST_SKY_MAP_SINK (sink)->series && is_special (location)) ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s is no regular file, so it cannot take time stamps; unset series",
          location);
}

static gboolean
follow (GstSkyMapSink *self, const GstXcorrStream *stream, GError **error)
{
  Run *run = &self->run;
  g_autofree gchar *folder = is_special (run->location)
      ? g_strdup (g_get_tmp_dir ())
      : g_path_get_dirname (run->location);

  g_clear_pointer (&run->stream, gst_xcorr_stream_unref);
  g_clear_pointer (&run->export, xcorr_sky_export_free);
  run->stream = gst_xcorr_stream_copy (stream);
  run->export = xcorr_sky_export_new (stream, folder, error);
  return run->export != NULL;
}

static gboolean
open_sink (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  GstSkyMapSink *self = GST_SKY_MAP_SINK (sink);

  self->run.location = g_strdup (location);
  self->run.stamps =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return follow (self, stream, error);
}

static gboolean
change (GstXcorrFileSink *sink, const GstXcorrStream *stream, GError **error)
{
  GstSkyMapSink *self = GST_SKY_MAP_SINK (sink);

  return self->series ? follow (self, stream, error)
                      : gst_xcorr_file_sink_refuse_change (
                            sink, self->run.stream, stream, error);
}

/* Puts `.@word` before the extension. */
static gchar *
insert_word (const gchar *path, const gchar *word)
{
  const gchar *slash = strrchr (path, '/');
  const gchar *name = slash != NULL ? slash + 1 : path;
  const gchar *dot = strrchr (name, '.');
  const gchar *suffix = dot != NULL && dot != name ? dot : strchr (name, '\0');

  return g_strdup_printf (
      "%.*s.%s%s", (int) (suffix - path), path, word, suffix);
}

/* Only once, since a series would repeat it for every file. */
static void
warn_of_gaps (GstSkyMapSink *self, const gchar *target)
{
  g_autofree gchar *gaps = xcorr_sky_export_describe_gaps (self->run.export);

  if (gaps == NULL || self->run.has_told_of_gaps)
    return;
  self->run.has_told_of_gaps = TRUE;
  GST_ELEMENT_WARNING (
      self, STREAM, FAILED, ("in %s, %s", target, gaps), (NULL));
}

static gboolean
write_files (GstSkyMapSink *self, const gchar *target, GError **error)
{
  GstXcorrFileSink *sink = GST_XCORR_FILE_SINK (self);
  XcorrSkyExport *export = self->run.export;
  g_autofree gchar *psf_target = insert_word (target, "psf");
  const gchar *path = gst_xcorr_file_sink_stage (sink, target, error);

  if (path == NULL || !xcorr_sky_export_write (export, path, error))
    return FALSE;
  warn_of_gaps (self, target);
  if (!xcorr_sky_export_has_psf (export) || is_special (target))
    return TRUE;
  path = gst_xcorr_file_sink_stage (sink, psf_target, error);
  return path != NULL && xcorr_sky_export_write_psf (export, path, error);
}

static gboolean
write_to_series (GstSkyMapSink *self, GError **error)
{
  Run *run = &self->run;
  g_autofree gchar *stamp = xcorr_sky_export_stamp (run->export);

  if (stamp == NULL)
    return GST_XCORR_BAD_FORMAT (error,
        "the stream has no times to name a series by; add epoch-s with a caps "
        "filter after its source, or unset series");
  if (!g_hash_table_add (run->stamps, g_strdup (stamp)))
    return GST_XCORR_BAD_FORMAT (error,
        "two images start at %s, so their files would have one name; unset "
        "series to average them",
        stamp);

  g_autofree gchar *target = insert_word (run->location, stamp);
  return write_files (self, target, error) &&
      gst_xcorr_file_sink_publish (GST_XCORR_FILE_SINK (self), error);
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  GstSkyMapSink *self = GST_SKY_MAP_SINK (sink);
  Run *run = &self->run;

  if (!xcorr_sky_export_add (run->export, slab, error)) {
    g_prefix_error (error, "cannot make %s: ", run->location);
    return FALSE;
  }
  if (!self->series || slab->end < gst_xcorr_info_length (slab->info))
    return TRUE;
  if (xcorr_sky_export_is_blank (run->export))
    run->n_blank++;
  else if (!write_to_series (self, error))
    return FALSE;
  xcorr_sky_export_forget (run->export);
  return TRUE;
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  GstSkyMapSink *self = GST_SKY_MAP_SINK (sink);
  Run *run = &self->run;

  if (self->series ? g_hash_table_size (run->stamps) == 0
                   : xcorr_sky_export_is_blank (run->export))
    return GST_XCORR_BAD_FORMAT (
        error, "%s was not written: " WHY_BLANK, run->location);
  if (run->n_blank > 0)
    GST_ELEMENT_WARNING (self, STREAM, FAILED,
        ("%" G_GUINT64_FORMAT " images have no file: " WHY_BLANK, run->n_blank),
        (NULL));
  return self->series || write_files (self, run->location, error);
}

static void
close_sink (GstXcorrFileSink *sink)
{
  Run *run = &GST_SKY_MAP_SINK (sink)->run;

  g_clear_pointer (&run->stream, gst_xcorr_stream_unref);
  g_clear_pointer (&run->export, xcorr_sky_export_free);
  g_clear_pointer (&run->stamps, g_hash_table_unref);
  g_free (run->location);
  *run = (Run){ 0 };
}

static void
gst_sky_map_sink_class_init (GstSkyMapSinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  sink_class->check = check;
  sink_class->open = open_sink;
  sink_class->change = change;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_sink;

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstSkyMapSink, series), boolean,
      "series", "Series",
      "Write each image to a file named by its time, in place of one file with "
      "their mean",
      FALSE);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Sky map sink", "Sink/File/Science",
      "Writes sky images and HEALPix maps as FITS", "The gst-xcorr authors");
}

static void
gst_sky_map_sink_init (GstSkyMapSink *self)
{
}
