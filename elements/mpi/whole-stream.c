#include "elements/mpi/whole-stream.h"

#include <math.h>
#include <string.h>

#include "elements/mpi/merge.h"
#include "gst/xcorr/error.h"
#include "plugin/content/channels.h"

#define ADVICE "; every rank needs the same line and the same input"
/* A part's first frequency has been through a few more roundings. */
#define EVEN_WITHIN 1e-14

gchar *
xcorr_stream_to_text (const GstXcorrStream *stream)
{
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_autofree gchar *shape = gst_caps_to_string (caps);
  g_autofree gchar *tag = gst_structure_to_string (stream->metadata);

  return g_strconcat (shape, "\n", tag, NULL);
}

GstXcorrStream *
xcorr_stream_from_text (const gchar *text, GError **error)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", 2);
  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  const gboolean has_both = g_strv_length (lines) == 2;
  g_autoptr (GstCaps) caps = has_both ? gst_caps_from_string (lines[0]) : NULL;
  g_autoptr (GstStructure) tag =
      has_both ? gst_structure_from_string (lines[1], NULL) : NULL;

  if (caps == NULL || tag == NULL) {
    GST_XCORR_BAD_FORMAT (
        error, "another rank sent no description of its stream" ADVICE);
    return NULL;
  }
  gst_structure_free (stream->metadata);
  stream->metadata = g_steal_pointer (&tag);
  return gst_xcorr_info_from_caps (&stream->info, caps, error)
      ? g_steal_pointer (&stream)
      : NULL;
}

gboolean
xcorr_check_part (const GstXcorrStream *stream, GError **error)
{
  const GstXcorrInfo *info = &stream->info;
  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);
  const gboolean is_range = part.kind == GST_XCORR_PART_RANGE;
  const gint axis = is_range ? gst_xcorr_info_find_axis (info, part.axis) : -1;

  if (is_range && (axis < 0 || info->axes[axis].size == 0)) {
    g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);

    return GST_XCORR_BAD_FORMAT (error,
        "the ranks share the axis '%s', but in %s it is %s; put mpireduce "
        "earlier in the line",
        part.axis, shape, axis < 0 ? "gone" : "unbounded");
  }
  return xcorr_merge_check (info, axis, error);
}

/* Returns: (transfer full): @stream without what tells one share from another.
 */
static GstXcorrStream *
common_of (const GstXcorrStream *stream, const gchar *axis_name)
{
  GstXcorrStream *common = gst_xcorr_stream_copy (stream);
  const gint axis = gst_xcorr_info_find_axis (&common->info, axis_name);

  gst_xcorr_stream_set_part (common, NULL);
  if (axis >= 0)
    common->info.axes[axis].size = 1;
  if (g_str_equal (axis_name, "chan"))
    gst_xcorr_stream_forget_channels (common);
  return common;
}

static gchar *
value_to_text (const GValue *value)
{
  return value != NULL ? gst_value_serialize (value) : g_strdup ("absent");
}

/* The name of the first field of @a that is different in @b, or NULL. */
static const gchar *
find_difference (const GstStructure *a, const GstStructure *b)
{
  for (gint i = 0; i < gst_structure_n_fields (a); i++) {
    const gchar *name = gst_structure_nth_field_name (a, (guint) i);
    const GValue *other = gst_structure_get_value (b, name);

    if (other == NULL ||
        gst_value_compare (gst_structure_get_value (a, name), other) !=
            GST_VALUE_EQUAL)
      return name;
  }
  return NULL;
}

static gboolean
compare_fields (const GstStructure *own, const GstStructure *other,
    const gchar *prefix, guint rank, GError **error)
{
  const gchar *name = find_difference (own, other);

  if (name == NULL)
    name = find_difference (other, own);
  if (name == NULL)
    return TRUE;

  g_autofree gchar *here = value_to_text (gst_structure_get_value (own, name));
  g_autofree gchar *there =
      value_to_text (gst_structure_get_value (other, name));
  return GST_XCORR_BAD_FORMAT (error,
      "%s%s is %.200s on rank 0 and %.200s on rank %u" ADVICE, prefix, name,
      here, there, rank);
}

static gboolean
compare (const GstXcorrStream *first, const GstXcorrStream *stream, guint rank,
    GError **error)
{
  const GstXcorrPart expected = gst_xcorr_stream_get_part (first);
  const GstXcorrPart part = gst_xcorr_stream_get_part (stream);
  g_autoptr (GstXcorrStream) own = common_of (first, expected.axis);
  g_autoptr (GstXcorrStream) other = common_of (stream, expected.axis);
  g_autoptr (GstCaps) own_caps = gst_xcorr_info_to_caps (&own->info);
  g_autoptr (GstCaps) other_caps = gst_xcorr_info_to_caps (&other->info);

  if (part.kind != expected.kind || part.n_ranks != expected.n_ranks ||
      part.rank != rank || !g_str_equal (part.axis, expected.axis))
    return GST_XCORR_BAD_FORMAT (
        error, "ranks 0 and %u do not divide the work alike" ADVICE, rank);
  if (part.total != expected.total)
    return GST_XCORR_BAD_FORMAT (error,
        "the whole axis '%s' has the size %" G_GUINT64_FORMAT
        " on rank 0 and %" G_GUINT64_FORMAT " on rank %u" ADVICE,
        part.axis, expected.total, part.total, rank);
  return compare_fields (gst_caps_get_structure (own_caps, 0),
             gst_caps_get_structure (other_caps, 0), "the stream's ", rank,
             error) &&
      compare_fields (
          own->metadata, other->metadata, "the tag's ", rank, error);
}

static gboolean
continues_evenly (const GstXcorrChannels *all)
{
  const gdouble first = all->frequencies[0], width = all->widths[0];
  const gdouble within =
      EVEN_WITHIN * (fabs (first) + fabs (width) * (gdouble) all->count);

  for (gsize i = 0; i < all->count; i++)
    if (all->widths[i] != width ||
        fabs (first + (gdouble) i * width - all->frequencies[i]) > within)
      return FALSE;
  return TRUE;
}

static gboolean
join_channels (
    GstXcorrStream *whole, const GPtrArray *parts, gsize count, GError **error)
{
  g_auto (GstXcorrChannels) first = { 0 };
  gsize done = 0;

  /* Then there is nothing to join, and rank 0's fields hold for the whole. */
  if (!gst_xcorr_stream_get_channels (parts->pdata[0], &first, NULL))
    return TRUE;

  g_auto (GstXcorrChannels)
      all = { count, g_new0 (gdouble, count), g_new0 (gdouble, count) };
  for (guint rank = 0; rank < parts->len; rank++) {
    g_auto (GstXcorrChannels) own = { 0 };

    if (!gst_xcorr_stream_get_channels (parts->pdata[rank], &own, error))
      return FALSE;
    if (rank > 0 && own.frequencies[0] == first.frequencies[0])
      return GST_XCORR_BAD_FORMAT (error,
          "the channels of both rank 0 and rank %u start at %.9g Hz, so they "
          "are no parts of one band",
          rank, own.frequencies[0]);
    memcpy (
        all.frequencies + done, own.frequencies, own.count * sizeof (gdouble));
    memcpy (all.widths + done, own.widths, own.count * sizeof (gdouble));
    done += own.count;
  }
  if (!gst_xcorr_info_has_field (&whole->info, GST_XCORR_FREQUENCY_HZ) ||
      !continues_evenly (&all))
    gst_xcorr_stream_set_channels (whole, &all);
  return TRUE;
}

gboolean
xcorr_describe_whole (
    GstXcorrStream *whole, const GPtrArray *parts, GError **error)
{
  const GstXcorrPart part = gst_xcorr_stream_get_part (parts->pdata[0]);
  const gint axis = gst_xcorr_info_find_axis (&whole->info, part.axis);
  guint64 size = 0;

  for (guint rank = 0; rank < parts->len; rank++) {
    const GstXcorrStream *stream = parts->pdata[rank];

    if (!compare (parts->pdata[0], stream, rank, error))
      return FALSE;
    if (axis >= 0)
      size += stream->info.axes[axis].size;
  }

  gst_xcorr_stream_set_part (whole, NULL);
  if (axis < 0)
    return TRUE;
  whole->info.axes[axis].size = size;
  return !g_str_equal (part.axis, "chan") ||
      join_channels (whole, parts, size, error);
}
