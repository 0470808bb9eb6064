#include <errno.h>
#include <stdio.h>

#include "gst/xcorr/file-sink.h"
#include "gst/xcorr/properties.h"
#include "tests/support/elements.h"

typedef struct {
  GstXcorrFileSink parent;

  gboolean series;
  gchar *location;
  const gchar *path;
  guint n_slabs;
} TestSink;

typedef GstXcorrFileSinkClass TestSinkClass;

G_DEFINE_TYPE (TestSink, test_sink, GST_XCORR_TYPE_FILE_SINK)

static gboolean
open_files (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  TestSink *self = (TestSink *) sink;

  self->location = g_strdup (location);
  self->n_slabs = 0;
  if (!self->series)
    self->path = gst_xcorr_file_sink_stage (sink, location, error);
  return self->series || self->path != NULL;
}

static gboolean
append (const gchar *path, const GstXcorrSlab *slab, GError **error)
{
  FILE *file = fopen (path, "abe");

  if (file != NULL) {
    const gsize n_written =
        fwrite (slab->planes[0], slab->layout.sizes[0], 1, file);

    if (fclose (file) == 0 && n_written == 1)
      return TRUE;
  }

  const gint code = errno;
  g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (code),
      "cannot write %s: %s", path, g_strerror (code));
  return FALSE;
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  TestSink *self = (TestSink *) sink;

  if (!self->series)
    return append (self->path, slab, error);

  g_autofree gchar *target =
      g_strdup_printf ("%s.%u", self->location, self->n_slabs++);
  const gchar *path = gst_xcorr_file_sink_stage (sink, target, error);
  return path != NULL && append (path, slab, error) &&
      gst_xcorr_file_sink_publish (sink, error);
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  return TRUE;
}

static void
close_files (GstXcorrFileSink *sink)
{
  g_clear_pointer (&((TestSink *) sink)->location, g_free);
}

static void
test_sink_class_init (TestSinkClass *klass)
{
  klass->open = open_files;
  klass->write = write_slab;
  klass->finish = finish;
  klass->close = close_files;
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (klass), "Sink", "Sink", "For tests", "gst-xcorr");
  GST_XCORR_ADD_PROPERTY (
      klass, offsetof (TestSink, series), boolean, "series", NULL, NULL, FALSE);
}

static void
test_sink_init (TestSink *self)
{
}
