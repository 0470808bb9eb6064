#include "elements/array/stream-result.h"

#include <string.h>

#include "elements/formats/numbers.h"
#include "plugin/content/notes.h"
#include "plugin/content/table.h"

G_STATIC_ASSERT (XCORR_RESULT_MAX_RANK > GST_XCORR_MAX_RANK);
G_STATIC_ASSERT (XCORR_RESULT_MAX_AXES > GST_XCORR_MAX_AXES);
G_STATIC_ASSERT (XCORR_RESULT_MAX_PLANES >= GST_XCORR_MAX_PLANES);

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
GStrv
xcorr_result_list_settings (const GstXcorrStream *stream)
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

static guint64
size_of (const GstXcorrStream *stream, guint axis)
{
  return gst_xcorr_stream_is_empty (stream, stream->info.axes[axis].name)
      ? 0
      : stream->info.axes[axis].size;
}

void
xcorr_result_describe (const GstXcorrStream *stream, XcorrResult *result)
{
  const GstXcorrInfo *info = &stream->info;

  *result = (XcorrResult){ .n_axes = info->n_axes,
    .n_planes = info->n_planes,
    .tables = list_tables (stream),
    .settings = xcorr_result_list_settings (stream) };
  for (guint i = 0; i < info->n_axes; i++)
    result->axes[i] =
        (XcorrResultAxis){ info->axes[i].name, size_of (stream, i) };
  for (guint i = 0; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];

    result->planes[i] = (XcorrResultPlane){ .name = plane->name,
      .caption = caption_of (stream, plane->name),
      .format = plane->format,
      .axes.rank = plane->rank };
    memcpy (result->planes[i].axes.at, plane->axes, sizeof plane->axes);
  }
}

gboolean
xcorr_result_can_stack (const GstXcorrStream *a, const GstXcorrStream *b)
{
  g_auto (GStrv) tables_a = list_tables (a);
  g_auto (GStrv) tables_b = list_tables (b);
  GstXcorrInfo infos[] = { a->info, b->info };

  infos[0].n_fields = infos[1].n_fields = 0;
  for (guint i = 0; i < MIN (a->info.n_axes, b->info.n_axes); i++)
    if (size_of (a, i) != size_of (b, i))
      return FALSE;
  return gst_xcorr_info_is_equal (&infos[0], &infos[1]) &&
      g_strv_equal (
          (const gchar *const *) tables_a, (const gchar *const *) tables_b);
}

static const gchar *
find_setting (GStrv settings, const gchar *name)
{
  for (; *settings != NULL; settings += 2)
    if (g_str_equal (settings[0], name))
      return settings[1];
  return "";
}

static gchar *
join_setting (const GPtrArray *arrays, const gchar *name)
{
  g_autofree const gchar **texts = g_new0 (const gchar *, arrays->len + 1);
  gboolean varies = FALSE;

  for (guint i = 0; i < arrays->len; i++) {
    texts[i] = find_setting (arrays->pdata[i], name);
    varies |= !g_str_equal (texts[i], texts[0]);
  }
  return varies ? g_strjoinv ("; ", (gchar **) texts) : g_strdup (texts[0]);
}

GStrv
xcorr_result_join_settings (const GPtrArray *arrays)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GStrvBuilder) settings = g_strv_builder_new ();

  for (guint i = 0; i < arrays->len; i++)
    for (GStrv name = arrays->pdata[i]; *name != NULL; name += 2)
      if (g_hash_table_add (seen, *name)) {
        g_autofree gchar *text = join_setting (arrays, *name);

        g_strv_builder_add_many (settings, *name, text, NULL);
      }
  return g_strv_builder_end (settings);
}
