#include "elements/formats/array/raw.h"

#include "elements/formats/array/dense-reader.h"
#include "elements/formats/array/dense-writer.h"
#include "elements/formats/file-error.h"

XcorrArrayReader *
xcorr_raw_open (
    const gchar *path, const XcorrReadOptions *options, GError **error)
{
  const XcorrDenseLayout layout = { .shape = options->shape,
    .offset = options->header_bytes,
    .is_big_endian = options->is_big_endian };

  if (options->shape.format == XC_FORMAT_UNKNOWN) {
    xcorr_file_fail (error,
        "%s is a raw file, which does not describe itself; set format and "
        "shape, as in format=cf32 shape=84x338",
        path);
    return NULL;
  }

  XcorrDiskFile *file = xcorr_disk_file_open (path, error);
  return file != NULL ? xcorr_dense_reader_new (file, &layout, error) : NULL;
}

XcorrArrayWriter *
xcorr_raw_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error)
{
  const XcorrDenseWriter model = { .options = options,
    .is_big_endian = options->is_big_endian };

  return xcorr_dense_writer_new (path, &model, sizeof model, error);
}
