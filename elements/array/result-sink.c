#include "elements/array/result-sink.h"

#include <string.h>

#include "elements/array/plane-joiner.h"
#include "elements/formats/numbers.h"
#include "plugin/table.h"

#define STANDARD_OUTPUT "/dev/stdout"

G_STATIC_ASSERT (XCORR_RESULT_MAX_RANK > GST_XCORR_MAX_RANK);
G_STATIC_ASSERT (XCORR_RESULT_MAX_AXES > GST_XCORR_MAX_AXES);
G_STATIC_ASSERT (XCORR_RESULT_MAX_PLANES >= GST_XCORR_MAX_PLANES);

typedef struct {
  XcorrArrayWriter writer;
  const gchar *path; /* of the file that it is for */
  XcorrDiskFile *scratch;
  XcorrPlaneJoiner joined;
  GMappedFile *mapped;
} Spool;

typedef struct {
  const GstXcorrInfo *info;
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

/* Both edges of bins have the caption of the quantity, and an error has the
 * unit of its value. */
static XcorrCaption
caption_of (const GstXcorrStream *stream, const gchar *name)
{
  XcorrCaption caption = { gst_xcorr_stream_get_label (stream, name),
    gst_xcorr_stream_get_unit (stream, name) };
  const gchar *suffix = strrchr (name, '_');

  if (suffix == NULL || caption.label != name)
    return caption;

  g_autofree gchar *stem = g_strndup (name, (gsize) (suffix - name));
  const gchar *label = gst_xcorr_stream_get_label (stream, stem);
  const gboolean is_edge =
      g_str_equal (suffix, "_lo") || g_str_equal (suffix, "_hi");
  if (is_edge && label != stem)
    caption.label = label;
  if (caption.unit == NULL && (is_edge || g_str_equal (suffix, "_err")))
    caption.unit = gst_xcorr_stream_get_unit (stream, stem);
  return caption;
}

static GStrv
list_tables (const GstXcorrStream *stream)
{
  g_auto (GStrv) names = gst_xcorr_stream_list_tables (stream);
  g_autoptr (GStrvBuilder) tables = g_strv_builder_new ();

  for (GStrv name = names; *name != NULL; name++) {
    g_auto (GStrv) columns = gst_xcorr_stream_get_table (stream, *name);
    g_autofree gchar *text = g_strjoinv (" ", columns);

    g_strv_builder_add_many (tables, *name, text, NULL);
  }
  return g_strv_builder_end (tables);
}

static gchar *
field_to_string (const GstXcorrField *field)
{
  if (field->type == G_TYPE_DOUBLE)
    return xcorr_no_data_to_string (field->number);
  return field->type == G_TYPE_INT64
      ? g_strdup_printf ("%" G_GINT64_FORMAT, field->integer)
      : g_utf8_make_valid (field->text, -1);
}

/* The notes, then the scalars of the caps. */
static GStrv
list_settings (const GstXcorrStream *stream)
{
  g_auto (GStrv) names = gst_xcorr_stream_list_notes (stream);
  g_autoptr (GStrvBuilder) settings = g_strv_builder_new ();

  for (GStrv name = names; *name != NULL; name++)
    g_strv_builder_add_many (
        settings, *name, gst_xcorr_stream_get_note (stream, *name), NULL);
  for (guint i = 0; i < stream->info.n_fields; i++) {
    const GstXcorrField *field = &stream->info.fields[i];
    g_autofree gchar *text = field_to_string (field);

    if (gst_xcorr_stream_get_note (stream, field->name) == NULL)
      g_strv_builder_add_many (settings, field->name, text, NULL);
  }
  return g_strv_builder_end (settings);
}

static void
describe (const GstXcorrStream *stream, XcorrResult *result)
{
  const GstXcorrInfo *info = &stream->info;

  *result = (XcorrResult){ .n_axes = info->n_axes,
    .n_planes = info->n_planes,
    .tables = list_tables (stream),
    .settings = list_settings (stream) };
  for (guint i = 0; i < info->n_axes; i++)
    result->axes[i] =
        (XcorrResultAxis){ info->axes[i].name, info->axes[i].size };
  for (guint i = 0; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];

    result->planes[i] = (XcorrResultPlane){ .name = plane->name,
      .caption = caption_of (stream, plane->name),
      .format = plane->format,
      .axes.rank = plane->rank };
    memcpy (result->planes[i].axes.at, plane->axes, sizeof plane->axes);
  }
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

  priv->info = &stream->info;
  priv->warning.element = GST_ELEMENT (sink);
  describe (stream, &priv->result);
  if (!XCORR_RESULT_SINK_GET_CLASS (self)->accept (self, &priv->result, error))
    return FALSE;
  priv->file = create_file (sink, location, error);
  if (priv->file == NULL)
    return FALSE;

  for (guint i = 0; i < priv->info->n_planes; i++) {
    Spool *spool = &priv->spools[i];

    spool->writer.write = write_to_spool;
    spool->path = priv->file->name;
    spool->scratch = xcorr_disk_file_new_scratch (spool->path, error);
    if (spool->scratch == NULL)
      return FALSE;
    xcorr_plane_joiner_start (&spool->joined, priv->info, i, &spool->writer,
        spool->path, &priv->warning);
  }
  return TRUE;
}

static gboolean
write_slab (GstXcorrFileSink *sink, const GstXcorrSlab *slab, GError **error)
{
  XcorrResultSinkPrivate *priv = private_of (sink);

  for (guint i = 0; i < priv->info->n_planes; i++)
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
  const guint slab_axis = priv->info->slab_axis;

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
  xcorr_result_stack (
      result, xcorr_joiner_get_n_arrays (priv->spools[0].joined.joiner));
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
  *priv = (XcorrResultSinkPrivate){ 0 };
}

static void
xcorr_result_sink_class_init (XcorrResultSinkClass *klass)
{
  GstXcorrFileSinkClass *sink_class = GST_XCORR_FILE_SINK_CLASS (klass);

  sink_class->open = open_spools;
  sink_class->write = write_slab;
  sink_class->finish = finish;
  sink_class->close = close_spools;
}

static void
xcorr_result_sink_init (XcorrResultSink *self)
{
}
