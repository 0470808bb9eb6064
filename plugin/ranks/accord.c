#include "plugin/ranks/accord.h"

#include "gst/xcorr/error.h"
#include "plugin/ranks/shard.h"

/* Each value gets a line, so that a message can quote the one that differs. */
static void
append_values (GString *lines, const GstStructure *structure)
{
  for (gint i = 0; i < gst_structure_n_fields (structure); i++) {
    const gchar *name = gst_structure_nth_field_name (structure, (guint) i);
    const GValue *value = gst_structure_get_value (structure, name);

    if (GST_VALUE_HOLDS_STRUCTURE (value)) {
      append_values (lines, gst_value_get_structure (value));
    } else {
      g_autofree gchar *text = G_VALUE_HOLDS_STRING (value)
          ? g_value_dup_string (value)
          : gst_value_serialize (value);

      g_string_append_printf (
          lines, "%s=%s\n", name, text != NULL ? text : "unset");
    }
  }
}

gchar *
gst_xcorr_stream_list_values (const GstXcorrStream *stream)
{
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  GString *lines = g_string_new (NULL);

  append_values (lines, gst_caps_get_structure (caps, 0));
  append_values (lines, stream->metadata);
  g_string_append (lines, "nothing more");
  return g_string_free (lines, FALSE);
}

static gboolean
compare (const gchar *own, const gchar *other, guint other_rank,
    const gchar *needed, GError **error)
{
  gsize line = 0;

  if (g_str_equal (own, other))
    return TRUE;
  for (gsize i = 0; own[i] == other[i]; i++)
    line = own[i] == '\n' ? i + 1 : line;
  return GST_XCORR_BAD_SETTINGS (error,
      "rank 0 has %.*s where rank %u has %.*s; ranks that share work need %s",
      (gint) strcspn (own + line, "\n"), own + line, other_rank,
      (gint) strcspn (other + line, "\n"), other + line, needed);
}

gboolean
gst_xcorr_group_check_accord (GstXcorrGroup *group,
    const GstXcorrStream *stream, const gchar *needed, GError **error)
{
  g_autofree gchar *own = gst_xcorr_stream_list_values (stream);

  if (gst_xcorr_group_get_rank (group) > 0)
    return gst_xcorr_group_send (group, 0, own, strlen (own), error);

  for (guint rank = 1; rank < gst_xcorr_group_get_size (group); rank++) {
    g_autoptr (GBytes) other = gst_xcorr_group_receive (group, rank, error);

    if (other == NULL ||
        !compare (own, g_bytes_get_data (other, NULL), rank, needed, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
gst_xcorr_stream_check_summed (
    const GstXcorrStream *stream, const gchar *name, GError **error)
{
  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);

  return part.kind != GST_XCORR_PART_WORK ||
      GST_XCORR_BAD_FORMAT (error,
          "'%s' has only rank %u's share of the work; put mpireduce before it",
          name, part.rank);
}

gboolean
gst_xcorr_stream_check_undivided (const GstXcorrStream *stream,
    const gchar *name, guint n_axes, GError **error)
{
  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);
  const gint axis = gst_xcorr_info_find_axis (&stream->info, part.axis);

  if (!gst_xcorr_stream_check_summed (stream, name, error))
    return FALSE;
  return part.kind != GST_XCORR_PART_RANGE ||
      (axis >= 0 && (guint) axis + n_axes < stream->info.planes[0].rank) ||
      GST_XCORR_BAD_FORMAT (error,
          "'%s' has only rank %u's part of the axis '%s', but needs all of it; "
          "put mpireduce before it, or remove shard=auto from its source",
          name, part.rank, part.axis);
}
