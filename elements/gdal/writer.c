#include "elements/gdal/writer.h"

#include "elements/formats/disk-file.h"
#include "elements/gdal/companions.h"
#include "elements/gdal/georeference.h"
#include "elements/gdal/scope.h"
#include "elements/gdal/types.h"
#include "kernels/convert/convert.h"
#include "plugin/error.h"

/* What GDAL's cache holds for us, unless one row of blocks is larger. */
#define STRIP_BYTES (8 << 20)

struct XcorrGdalWriter {
  gchar *path;
  GstXcorrStream *stream;
  XcorrGdalWindow whole;
  XcFormat format;
  XcFormat stored_format;
  GDALDatasetH dataset;
  /* A VRT file's pixels. GDAL 3.6 crashes on closing one that it has filled. */
  XcorrDiskFile *raw;
  /* Whole blocks, so that none is compressed and stored twice. */
  gint strip_rows;

  XcContext context;
  XcConvert widening;
  XcScratch strip;
};

static void
add_raw_band (const XcorrGdalWriter *writer, gint index)
{
  const guint64 band_bytes = (guint64) writer->whole.n_rows *
      (guint64) writer->whole.n_columns *
      xc_format_size (writer->stored_format);
  g_autofree gchar *name = g_path_get_basename (writer->path);
  g_autofree gchar *source =
      g_strconcat ("SourceFilename=", name, XCORR_GDAL_RAW_SUFFIX, NULL);
  g_autofree gchar *offset = g_strdup_printf (
      "ImageOffset=%" G_GUINT64_FORMAT, band_bytes * (guint64) index);
  gchar *options[] = { "subClass=VRTRawRasterBand", "relativeToVRT=1", source,
    offset, NULL };

  GDALAddBand (
      writer->dataset, xcorr_gdal_type_of (writer->stored_format), options);
}

static gboolean
open_raw (XcorrGdalWriter *writer, GError **error)
{
  g_autofree gchar *path =
      g_strconcat (writer->path, XCORR_GDAL_RAW_SUFFIX, NULL);

  /* GDAL has made it with the first band. */
  writer->raw = xcorr_disk_file_create (path, error);
  return writer->raw != NULL;
}

static gboolean
create (XcorrGdalWriter *writer, const XcorrGdalDriver *driver, GStrv options,
    GError **error)
{
  XCORR_GDAL_SCOPE (scope);
  const XcorrGdalWindow *whole = &writer->whole;
  const gboolean is_vrt = g_str_equal (driver->name, "VRT");

  writer->dataset =
      GDALCreate (GDALGetDriverByName (driver->name), writer->path,
          whole->n_columns, whole->n_rows, is_vrt ? 0 : whole->n_bands,
          xcorr_gdal_type_of (writer->stored_format), options);
  for (gint i = 0; is_vrt && writer->dataset != NULL && i < whole->n_bands; i++)
    add_raw_band (writer, i);
  return xcorr_gdal_scope_check (&scope,
             writer->dataset != NULL &&
                 GDALGetRasterCount (writer->dataset) == whole->n_bands,
             "write", writer->path, error) &&
      (!is_vrt || open_raw (writer, error)) &&
      xcorr_gdal_write_tag (writer->dataset, writer->stream, error) &&
      xcorr_gdal_scope_check (&scope, TRUE, "write", writer->path, error);
}

static gboolean
plan_strips (XcorrGdalWriter *writer, GError **error)
{
  const XcConvertSettings settings = {
    .from = writer->format, .to = writer->stored_format, .scale = 1
  };
  const gint block = xcorr_gdal_block_rows (writer->dataset, 1);
  const gsize n_blocks = STRIP_BYTES / xc_format_size (writer->stored_format) /
      (gsize) writer->whole.n_bands / (gsize) writer->whole.n_columns /
      (gsize) block;

  writer->strip_rows = block * (gint) MAX (n_blocks, 1);
  return (xc_context_open (&writer->context, XC_BACKEND_CPU, 0) &&
             xc_convert_plan (
                 &writer->context, &writer->widening, &settings)) ||
      gst_xcorr_fail_from_kernel (error, &writer->context.error);
}

XcorrGdalWriter *
xcorr_gdal_writer_new (const gchar *path, const XcorrGdalDriver *driver,
    GStrv options, const XcorrGdalWindow *whole, XcFormat format,
    GstXcorrStream *stream, GError **error)
{
  g_autoptr (XcorrGdalWriter) writer = g_new0 (XcorrGdalWriter, 1);

  writer->path = g_strdup (path);
  writer->stream = gst_xcorr_stream_ref (stream);
  writer->whole = *whole;
  writer->format = format;
  writer->stored_format =
      xcorr_gdal_driver_choose_format (driver, format, error);
  if (writer->stored_format == XC_FORMAT_UNKNOWN ||
      !create (writer, driver, options, error) || !plan_strips (writer, error))
    return NULL;
  return g_steal_pointer (&writer);
}

void
xcorr_gdal_writer_free (XcorrGdalWriter *writer)
{
  XCORR_GDAL_SCOPE (scope);

  if (writer->dataset != NULL)
    GDALClose (writer->dataset);
  g_clear_pointer (&writer->raw, xcorr_disk_file_free);
  xc_scratch_free (&writer->context, &writer->strip);
  xc_context_close (&writer->context);
  gst_xcorr_stream_unref (writer->stream);
  g_free (writer->path);
  g_free (writer);
}

/* Gathers the bands of a strip, which lie @band_bytes apart, in the file's
 * format. GDAL gets a copy because it may swap bytes in place. */
static gboolean
gather (XcorrGdalWriter *writer, const XcorrGdalWindow *strip,
    const guint8 *pixels, gsize band_bytes)
{
  const gsize count = (gsize) strip->n_rows * (gsize) strip->n_columns;
  const gsize size = count * xc_format_size (writer->stored_format);

  if (!xc_scratch_reserve (
          &writer->context, &writer->strip, size * (gsize) strip->n_bands))
    return FALSE;
  for (gsize i = 0; i < (gsize) strip->n_bands; i++)
    if (!xc_convert_run (&writer->context, &writer->widening,
            pixels + i * band_bytes, (guint8 *) writer->strip.data + i * size,
            count))
      return FALSE;
  return TRUE;
}

static gboolean
write_raw_strip (
    XcorrGdalWriter *writer, const XcorrGdalWindow *strip, GError **error)
{
  const XcorrGdalWindow *whole = &writer->whole;
  const guint64 size = xc_format_size (writer->stored_format);
  const gint rows_at_once =
      strip->n_columns == whole->n_columns ? strip->n_rows : 1;
  const gsize bytes = size * (gsize) rows_at_once * (gsize) strip->n_columns;
  const guint8 *pixels = writer->strip.data;

  for (gint band = 0; band < strip->n_bands; band++)
    for (gint row = 0; row < strip->n_rows; row += rows_at_once) {
      const guint64 line =
          (guint64) (strip->band - 1 + band) * whole->n_rows + strip->row + row;

      if (!xcorr_disk_file_write (writer->raw,
              (line * whole->n_columns + strip->column) * size, pixels, bytes,
              error))
        return FALSE;
      pixels += bytes;
    }
  return TRUE;
}

static gboolean
write_strip (
    XcorrGdalWriter *writer, const XcorrGdalWindow *strip, GError **error)
{
  XCORR_GDAL_SCOPE (scope);
  const gint end = strip->row + strip->n_rows;
  const gboolean is_complete =
      end % writer->strip_rows == 0 || end == writer->whole.n_rows;

  const gboolean is_ok = xcorr_gdal_transfer (writer->dataset, GF_Write, strip,
                             writer->strip.data) &&
      (!is_complete || xcorr_gdal_empty_cache (writer->dataset));
  return xcorr_gdal_scope_check (&scope, is_ok, "write", writer->path, error);
}

gboolean
xcorr_gdal_writer_write (XcorrGdalWriter *writer, const XcorrGdalWindow *window,
    gconstpointer pixels, GError **error)
{
  const gsize row_bytes =
      (gsize) window->n_columns * xc_format_size (writer->format);
  XcorrGdalWindow strip = *window;

  for (gint done = 0; done < window->n_rows; done += strip.n_rows) {
    strip.row = window->row + done;
    strip.n_rows = MIN (window->n_rows - done,
        writer->strip_rows - strip.row % writer->strip_rows);
    if (!gather (writer, &strip,
            (const guint8 *) pixels + (gsize) done * row_bytes,
            (gsize) window->n_rows * row_bytes))
      return gst_xcorr_fail_from_kernel (error, &writer->context.error);
    if (!(writer->raw != NULL ? write_raw_strip : write_strip) (
            writer, &strip, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
verify (const XcorrGdalWriter *writer, GError **error)
{
  g_autoptr (XcorrGdalReader) reader =
      xcorr_gdal_reader_new (writer->path, error);

  if (reader == NULL)
    return FALSE;

  const gchar *loss = xcorr_gdal_find_loss (reader->dataset, writer->stream);
  return loss == NULL ||
      GST_XCORR_BAD_SETTINGS (error,
          "%s would lose the stream's %s, which GDAL did not store; use "
          "driver=GTiff, and leave GDAL_PAM_ENABLED unset",
          writer->path, loss);
}

gboolean
xcorr_gdal_writer_finish (XcorrGdalWriter *writer, GError **error)
{
  XCORR_GDAL_SCOPE (scope);

  GDALClose (g_steal_pointer (&writer->dataset));
  return xcorr_gdal_scope_check (&scope, TRUE, "write", writer->path, error) &&
      verify (writer, error);
}
