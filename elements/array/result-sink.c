#include "elements/array/result-sink.h"

#include <string.h>

#include "elements/array/plane-joiner.h"
#include "elements/array/stream-result.h"
#include "plugin/base/forecast.h"

#define STANDARD_OUTPUT "/dev/stdout"

typedef struct {
  XcorrArrayWriter writer;
  const gchar *path; /* of the file that it is for */
  XcorrDiskFile *scratch;
  XcorrPlaneJoiner joined;
  GMappedFile *mapped;
} Spool;

typedef struct {
  GstXcorrStream *first;
  const GstXcorrStream *latest;
  gboolean has_changed; /* since the last slab */
  GPtrArray *settings;  /* of each array */
  XcorrDiskFile *file;
  XcorrResult result;
  Spool spools[GST_XCORR_MAX_PLANES];
  XcorrLossWarning warning;
} XcorrResultSinkPrivate;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE (
    XcorrResultSink, xcorr_result_sink, GST_XCORR_TYPE_FILE_SINK)

static XcorrResultSinkPrivate *
private_of (gpointer sink)
{
  return xcorr_result_sink_get_instance_private (sink);
}

static gboolean
has_extension (const XcorrFileKind *kind, const gchar *extension)
{
  g_autofree gchar *lower = g_ascii_strdown (extension, -1);
  g_auto (GStrv) known = g_strsplit (kind->extensions, " ", -1);

  return g_strv_contains ((const gchar *const *) known, lower);
}

gint
xcorr_file_kind_find (const XcorrFileKind *kinds, guint n_kinds,
    const gchar *name, const gchar *location, GError **error)
{
  g_autofree gchar *base = g_path_get_basename (location);
  const gchar *extension = strrchr (base, '.');
  g_autoptr (GString) known = g_string_new (NULL);

  for (guint i = 0; i < n_kinds; i++) {
    if (name != NULL
            ? g_ascii_strcasecmp (name, kinds[i].name) == 0
            : extension == NULL || has_extension (&kinds[i], extension))
      return (gint) i;
    g_string_append_printf (known, "%s%s (%s)", i > 0 ? ", " : "",
        kinds[i].name, kinds[i].extensions);
  }
  g_set_error (error, GST_XCORR_ERROR, GST_XCORR_ERROR_SETTINGS,
      "%s%s is unknown; %s one of %s",
      name != NULL ? "file-type=" : "the extension of ",
      name != NULL ? name : location,
      name != NULL ? "use" : "change it or set file-type to", known->str);
  return -1;
}

static gboolean
write_to_spool (XcorrArrayWriter *writer, guint64 offset, gconstpointer data,
    gsize size, GError **error)
{
  const Spool *spool = (Spool *) writer;

  if (xcorr_disk_file_write (spool->scratch, offset, data, size, error))
    return TRUE;
  g_prefix_error (error, "%s was not written: ", spool->path);
  return FALSE;
}

static XcorrDiskFile *
create_file (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  if (g_str_equal (location, STANDARD_OUTPUT))
    return xcorr_disk_file_new_stdout (error);

  const gchar *path = gst_xcorr_file_sink_stage (sink, location, error);
  return path != NULL ? xcorr_disk_file_create (path, error) : NULL;
}

static gboolean
open_spools (GstXcorrFileSink *sink, const gchar *location,
    const GstXcorrStream *stream, GError **error)
{
  XcorrResultSink *self = XCORR_RESULT_SINK (sink);
  XcorrResultSinkPrivate *priv = private_of (sink);

  priv->first = gst_xcorr_stream_copy (stream);
  priv->warning.element = GST_ELEMENT (sink);
  priv->latest = stream;
  priv->settings = g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev);
  xcorr_result_describe (priv->first, &priv->result);
  if (!XCORR_RESULT_SINK_GET_CLASS (self)->accept (self, &priv->result, error))
    return FALSE;
  priv->file = create_file (sink, location, error);
  if (priv->file == NULL)
    return FALSE;

  for (guint i = 0; i < priv->first->info.n_planes; i++) {
    Spool *spool = &priv->spools[i];

    spool->writer.write = write_to_spool;
    spool->path = priv->file->name;
    spool->scratch = xcorr_disk_file_new_scratch (spool->path, error);
    if (spool->scratch == NULL)
      return FALSE;
    xcorr_plane_joiner_start (&spool->joined, &priv->first->info, i,
        &spool->writer, spool->path, &priv->warning);
  }
  return TRUE;
}

/* Each array may have settings of its own, such as its catalogue's size. */
static gboolean
change (GstXcorrFileSink *sink, const GstXcorrStream *stream, GError **error)
{
  XcorrResultSinkPrivate *priv = private_of (sink);
  g_autofree gchar *before = gst_xcorr_info_describe (&priv->first->info, 0);
  g_autofree gchar *after = gst_xcorr_info_describe (&stream->info, 0);

  priv->latest = stream;
  priv->has_changed = TRUE;
  return xcorr_result_can_stack (priv->first, stream) ||
      GST_XCORR_BAD_FORMAT (error,
          "the stream changed from %s to %s%s, but %s can stack only arrays of "
          "one shape",
          before, after,
          g_str_equal (before, after) ? " with other columns" : "",
          priv->file->name);
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  XcorrResultSinkPrivate *priv = private_of (sink);

  if (slab->start == 0 || priv->settings->len == 0)
    g_ptr_array_add (priv->settings, xcorr_result_list_settings (priv->latest));
  else if (priv->has_changed)
    return GST_XCORR_BAD_FORMAT (error,
        "the stream changed its settings within an array, but %s records one "
        "set for each",
        priv->file->name);
  priv->has_changed = FALSE;

  for (guint i = 0; i < priv->first->info.n_planes; i++)
    if (!xcorr_plane_joiner_add (&priv->spools[i].joined, slab, error))
      return FALSE;
  return TRUE;
}

static gboolean
finish (GstXcorrFileSink *sink, GError **error)
{
  XcorrResultSink *self = XCORR_RESULT_SINK (sink);
  XcorrResultSinkPrivate *priv = private_of (sink);
  XcorrResult *result = &priv->result;
  const guint slab_axis = priv->first->info.slab_axis;

  for (guint i = 0; i < result->n_planes; i++) {
    Spool *spool = &priv->spools[i];

    if (!xcorr_plane_joiner_finish (&spool->joined, error))
      return FALSE;
    spool->mapped = xcorr_disk_file_map (spool->scratch, error);
    if (spool->mapped == NULL)
      return FALSE;
    result->planes[i].data = g_mapped_file_get_contents (spool->mapped);
    if (xcorr_axis_list_find (&result->planes[i].axes, slab_axis) >= 0)
      result->axes[slab_axis].size =
          xcorr_joiner_get_length (spool->joined.joiner);
  }
  xcorr_result_stack (result, priv->settings->len);
  g_strfreev (result->settings);
  result->settings = xcorr_result_join_settings (priv->settings);
  return XCORR_RESULT_SINK_GET_CLASS (self)->save (
      self, result, priv->file, error);
}

static void
close_spools (GstXcorrFileSink *sink)
{
  XcorrResultSinkPrivate *priv = private_of (sink);

  for (guint i = 0; i < priv->result.n_planes; i++) {
    xcorr_plane_joiner_clear (&priv->spools[i].joined);
    g_clear_pointer (&priv->spools[i].mapped, g_mapped_file_unref);
    g_clear_pointer (&priv->spools[i].scratch, xcorr_disk_file_free);
  }
  g_clear_pointer (&priv->file, xcorr_disk_file_free);
  g_strfreev (priv->result.tables);
  g_strfreev (priv->result.settings);
  g_ptr_array_unref (priv->settings);
  gst_xcorr_stream_unref (priv->first);
  *priv = (XcorrResultSinkPrivate){ 0 };
}

static gboolean
query (GstBaseSink *sink, GstQuery *asked)
{
  g_autofree gchar *table = NULL;

  if (!gst_xcorr_is_forecast (asked))
    return GST_BASE_SINK_CLASS (xcorr_result_sink_parent_class)
        ->query (sink, asked);
  g_object_get (sink, "table", &table, NULL);
  return gst_xcorr_forecast_answer (asked, GST_ELEMENT (sink), table);
}

static void
xcorr_result_sink_class_init (XcorrResultSinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  GST_BASE_SINK_CLASS (klass)->query = query;
  sink_class->open = open_spools;
  sink_class->change = change;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_spools;
}

static void
xcorr_result_sink_init (XcorrResultSink *self)
{
}
