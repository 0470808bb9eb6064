/* tablesink: writes a result or a catalogue as a text, CSV, STAR, HDF5 or FITS
 * table, with the settings that made it.
 *
 * Input: planes of integers, f32 or f64, in slabs along any axis. Several
 * arrays are stacked, and the column `array` numbers them.
 *
 *   gst-launch-1.0 arraytestsrc shape=4x5 ! tablesink location=a.txt
 */
#include "elements/array/result-sink.h"
#include "elements/formats/table/table-writer.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"

enum {
  KIND_TEXT,
  KIND_CSV,
  KIND_STAR,
  KIND_HDF5,
  KIND_FITS,
  N_KINDS
};

static const XcorrFileKind kinds[N_KINDS] = {
  [KIND_TEXT] = { "text", ".txt .dat .text .asc .out" },
  [KIND_CSV] = { "csv", ".csv" },
  [KIND_STAR] = { "star", ".star" },
  [KIND_HDF5] = { "hdf5", ".h5 .hdf5 .hdf .he5" },
  [KIND_FITS] = { "fits", ".fits .fit .fts" },
};

struct _GstTableSink {
  XcorrResultSink parent;

  gchar *file_type;
  gchar *table;

  gint kind;
};

GST_XCORR_DEFINE_ELEMENT (tablesink, GstTableSink, gst_table_sink, TABLE_SINK,
    XcorrResultSink, XCORR_TYPE_RESULT_SINK)

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  GstTableSink *self = GST_TABLE_SINK (sink);

  self->kind =
      xcorr_file_kind_find (kinds, N_KINDS, self->file_type, location, error);
  return self->kind >= 0;
}

static gboolean
accept_result (XcorrResultSink *sink, const XcorrResult *result, GError **error)
{
  const GstTableSink *self = GST_TABLE_SINK (sink);
  const gboolean holds_all = self->kind == KIND_HDF5 || self->kind == KIND_FITS;
  g_autoptr (GPtrArray) tables = xcorr_table_list (result, self->table, error);

  if (tables == NULL)
    return FALSE;
  for (guint i = 0; holds_all && i < result->n_planes; i++)
    if (!xcorr_result_check_plane (&result->planes[i], error))
      return FALSE;
  return TRUE;
}

static gboolean
save (XcorrResultSink *sink, const XcorrResult *result, XcorrDiskFile *file,
    GError **error)
{
  static XcorrTableWrite *const writers[N_KINDS] = {
    [KIND_TEXT] = xcorr_table_write_text,
    [KIND_CSV] = xcorr_table_write_csv,
    [KIND_STAR] = xcorr_table_write_star,
    [KIND_HDF5] = xcorr_table_write_hdf5,
    [KIND_FITS] = xcorr_table_write_fits,
  };
  const GstTableSink *self = GST_TABLE_SINK (sink);
  g_autoptr (GPtrArray) tables = xcorr_table_list (result, self->table, error);

  return tables != NULL && writers[self->kind](tables, file, error);
}

static void
gst_table_sink_class_init (GstTableSinkClass *klass)
{
  GST_XCORR_FILE_SINK_CLASS (klass)->check = check;
  XCORR_RESULT_SINK_CLASS (klass)->accept = accept_result;
  XCORR_RESULT_SINK_CLASS (klass)->save = save;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass),
      "Table file sink", "Sink/File/Array",
      "Writes a result or a catalogue as a text, CSV, STAR, HDF5 or FITS table",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstTableSink, file_type), string,
      "file-type", "File type",
      "text, csv, star, hdf5 or fits; unset goes by the extension, and is text "
      "without one",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstTableSink, table), string,
      "table", "Table",
      "The table, or the one plane, that text holds and that comes first in "
      "other files; unset gives the main table",
      NULL);
}

static void
gst_table_sink_init (GstTableSink *self)
{
}
