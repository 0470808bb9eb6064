#include "elements/formats/raw.h"

#include "elements/formats/dense-reader.h"

typedef struct {
  XcorrArrayWriter writer;
  XcorrDiskFile *file;
} RawWriter;

XcorrArrayReader *
xcorr_raw_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  const XcorrDenseLayout layout = { .shape = options->shape };

  if (options->shape.format == XC_FORMAT_UNKNOWN) {
    xcorr_array_file_fail (error,
        "%s is a raw file, which does not describe itself; set format and "
        "shape, as in format=cf32 shape=84x338",
        path);
    return NULL;
  }

  XcorrDiskFile *file = xcorr_disk_file_open (path, error);
  return file != NULL ? xcorr_dense_reader_new (file, &layout, error) : NULL;
}

static gboolean
write_bytes (XcorrArrayWriter *writer, guint64 offset, gconstpointer data,
    gsize size, GError **error)
{
  return xcorr_disk_file_write (
      ((RawWriter *) writer)->file, offset, data, size, error);
}

static void
free_writer (XcorrArrayWriter *writer)
{
  xcorr_disk_file_free (((RawWriter *) writer)->file);
  g_free (writer);
}

XcorrArrayWriter *
xcorr_raw_create (const gchar *path, XcFormat format, GError **error)
{
  const RawWriter self = { { write_bytes, NULL, free_writer },
    xcorr_disk_file_create (path, error) };

  return self.file != NULL ? g_memdup2 (&self, sizeof self) : NULL;
}
