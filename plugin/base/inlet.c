#include "plugin/base/inlet.h"

#include <string.h>

#include "plugin/error.h"

/* Leaves room to add `first-sample`. */
#define MAX_INDEX (G_GUINT64_CONSTANT (1) << 62)

void
xcorr_piece_free (XcorrPiece *piece)
{
  gst_xcorr_stream_unref (piece->stream);
  gst_clear_buffer (&piece->buffer);
  g_free (piece);
}

void
xcorr_inlet_clear (XcorrInlet *inlet)
{
  g_clear_pointer (&inlet->announced, gst_xcorr_stream_unref);
  g_clear_pointer (&inlet->stream, gst_xcorr_stream_unref);
  memset (inlet, 0, sizeof *inlet);
}

static gboolean
read_caps (XcorrInlet *inlet, GstEvent *event, GError **error)
{
  GstXcorrInfo *info = &inlet->announced->info;
  GstCaps *caps;

  gst_event_parse_caps (event, &caps);
  inlet->has_news = TRUE;
  if (gst_xcorr_info_from_caps (info, caps, error))
    return TRUE;
  info->n_planes = 0;
  return FALSE;
}

static gboolean
read_tag (XcorrInlet *inlet, GstEvent *event, GError **error)
{
  GstTagList *tags;

  gst_event_parse_tag (event, &tags);
  const GValue *value = gst_tag_list_get_value_index (tags, GST_XCORR_TAG, 0);
  if (value == NULL || g_value_get_boxed (value) == NULL)
    return TRUE;

  const GstStructure *metadata = gst_value_get_structure (value);
  if (!gst_structure_has_name (metadata, GST_XCORR_TAG_STRUCTURE))
    return GST_XCORR_BAD_FORMAT (error,
        "the stream's tag is %s, and this release of gst-xcorr "
        "reads " GST_XCORR_TAG_STRUCTURE,
        gst_structure_get_name (metadata));
  gst_structure_free (inlet->announced->metadata);
  inlet->announced->metadata = gst_structure_copy (metadata);
  inlet->has_news = TRUE;
  return TRUE;
}

static void
forget_position (XcorrInlet *inlet)
{
  inlet->has_ended = inlet->has_position = FALSE;
  inlet->position = 0;
}

gboolean
xcorr_inlet_event (XcorrInlet *inlet, GstEvent *event, GError **error)
{
  const GstSegment *segment;

  if (inlet->announced == NULL)
    inlet->announced = gst_xcorr_stream_new ();

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_CAPS:
      return read_caps (inlet, event, error);
    case GST_EVENT_TAG:
      return read_tag (inlet, event, error);
    case GST_EVENT_STREAM_START:
      gst_structure_remove_all_fields (inlet->announced->metadata);
      inlet->has_news = TRUE;
      /* Without an EOS between them, as after concat, two streams are one. */
      if (inlet->has_ended)
        forget_position (inlet);
      return TRUE;
    case GST_EVENT_EOS:
      inlet->has_ended = TRUE;
      return TRUE;
    case GST_EVENT_SEGMENT:
      gst_event_parse_segment (event, &segment);
      inlet->counts_bytes = segment->format == GST_FORMAT_BYTES;
      return TRUE;
    case GST_EVENT_FLUSH_STOP:
      forget_position (inlet);
      return TRUE;
    default:
      return TRUE;
  }
}

gboolean
xcorr_inlet_check_end (const XcorrInlet *inlet, GError **error)
{
  if (inlet->stream == NULL || inlet->position == 0)
    return TRUE;

  const GstXcorrInfo *info = &inlet->stream->info;
  return gst_xcorr_info_length (info) == 0 ||
      GST_XCORR_BAD_FORMAT (error,
          "an array ended after %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
          " indices on its axis '%s'",
          inlet->position, gst_xcorr_info_length (info),
          info->axes[info->slab_axis].name);
}

static gboolean
take_news (XcorrInlet *inlet, GError **error)
{
  if (inlet->announced == NULL || inlet->announced->info.n_planes == 0)
    return GST_XCORR_BAD_FORMAT (error,
        "a buffer came without caps; describe raw bytes with a caps filter "
        "such as " GST_XCORR_MEDIA_TYPE ",format=f32,axes=y:x,y=4,x=4");

  inlet->has_news = FALSE;
  if (inlet->stream != NULL &&
      gst_xcorr_stream_is_equal (inlet->stream, inlet->announced))
    return TRUE;
  if (!xcorr_inlet_check_end (inlet, error))
    return FALSE;

  g_clear_pointer (&inlet->stream, gst_xcorr_stream_unref);
  inlet->stream = gst_xcorr_stream_copy (inlet->announced);
  forget_position (inlet);
  return TRUE;
}

static gboolean
slab_has_size (const GstXcorrInfo *info, guint64 length, gsize size)
{
  GstXcorrLayout layout;

  return length > 0 && gst_xcorr_info_layout (info, length, &layout) &&
      layout.size == size;
}

static gboolean
refuse_size (
    const GstXcorrInfo *info, gsize size, guint64 length, GError **error)
{
  g_autofree gchar *shape = gst_xcorr_info_describe (info, 0);
  GstXcorrLayout layout = { .size = GST_XCORR_MAX_BYTES };

  gst_xcorr_info_layout (info, length, &layout);
  return GST_XCORR_BAD_FORMAT (error,
      "a buffer has %" G_GSIZE_FORMAT
      " bytes, but a slab of %s that spans %" G_GUINT64_FORMAT
      " on the axis '%s' has %" G_GSIZE_FORMAT,
      size, shape, length, info->axes[info->slab_axis].name, layout.size);
}

/* A file holds a whole array in row-major order, and a piece of that is a slab
 * only if the slab axis is the slowest one of a single plane. */
static gboolean
check_byte_slab (const GstXcorrInfo *info, gsize size, GError **error)
{
  const guint64 bound = gst_xcorr_info_length (info);
  const guint64 length = gst_xcorr_info_length_within (info, size);
  gsize n_outer;
  gsize inner_bytes;

  gst_xcorr_info_split_plane (info, 0, &n_outer, &inner_bytes);
  const gboolean is_cut_anywhere = n_outer == 1 && info->n_planes == 1;
  const guint64 needed = bound > 0 && !is_cut_anywhere ? bound : length;
  if (slab_has_size (info, needed, size))
    return TRUE;

  refuse_size (info, size, needed, error);
  g_prefix_error (error,
      "the source's blocksize must be that of a slab, and the file must end "
      "with one: ");
  return FALSE;
}

/* Stock sources leave the offsets unset, or count bytes in them. */
static gboolean
find_range (const XcorrInlet *inlet, GstBuffer *buffer, XcorrPiece *piece,
    GError **error)
{
  const GstXcorrInfo *info = &inlet->stream->info;
  const guint64 bound = gst_xcorr_info_length (info);
  const gsize size = gst_buffer_get_size (buffer);
  const guint64 start = GST_BUFFER_OFFSET (buffer);
  const guint64 end = GST_BUFFER_OFFSET_END (buffer);
  const gboolean has_range = GST_BUFFER_OFFSET_IS_VALID (buffer) &&
      GST_BUFFER_OFFSET_END_IS_VALID (buffer);
  const gboolean is_byte_range =
      has_range && inlet->counts_bytes && end - start == size;

  if (has_range && !is_byte_range) {
    if (end <= start || end > MAX_INDEX)
      return GST_XCORR_BAD_FORMAT (error,
          "a buffer's offsets, %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
          ", are not a range within 0 to 2^62",
          start, end);
    piece->start = start;
    piece->end = end;
    return slab_has_size (info, end - start, size) ||
        refuse_size (info, size, end - start, error);
  }

  if (is_byte_range && !check_byte_slab (info, size, error))
    return FALSE;

  const guint64 length = gst_xcorr_info_length_within (info, size);
  if (!slab_has_size (info, length, size))
    return refuse_size (info, size, length, error);
  if (length != bound && slab_has_size (info, length - 1, size))
    return GST_XCORR_BAD_FORMAT (error,
        "a buffer's size does not tell its range, because its planes are "
        "padded; set its OFFSET and OFFSET_END");
  piece->start = !has_range && start < MAX_INDEX ? start : inlet->position;
  piece->end = piece->start + length;
  return TRUE;
}

static gboolean
follow_on (XcorrInlet *inlet, XcorrPiece *piece, GError **error)
{
  const GstXcorrInfo *info = &inlet->stream->info;
  const guint64 bound = gst_xcorr_info_length (info);
  const gboolean in_order = bound > 0
      ? piece->start == inlet->position
      : piece->start == 0 || piece->start >= inlet->position;

  if (!in_order)
    return GST_XCORR_BAD_FORMAT (error,
        "a buffer starts at %" G_GUINT64_FORMAT
        " on the axis '%s', but the stream is at %" G_GUINT64_FORMAT,
        piece->start, info->axes[info->slab_axis].name, inlet->position);
  if (bound > 0 && piece->end > bound)
    return GST_XCORR_BAD_FORMAT (error,
        "a buffer ends at %" G_GUINT64_FORMAT
        " on the axis '%s', whose size is %" G_GUINT64_FORMAT,
        piece->end, info->axes[info->slab_axis].name, bound);

  if (inlet->has_position && piece->start > 0)
    piece->skipped = piece->start - inlet->position;
  inlet->has_position = TRUE;
  inlet->position = piece->end == bound ? 0 : piece->end;
  return TRUE;
}

XcorrPiece *
xcorr_inlet_place (XcorrInlet *inlet, GstBuffer *buffer, GError **error)
{
  XcorrPiece piece = { .lost = GST_BUFFER_FLAG_IS_SET (
                           buffer, GST_BUFFER_FLAG_GAP) };

  if ((inlet->has_news || inlet->stream == NULL) && !take_news (inlet, error))
    return NULL;
  if (!find_range (inlet, buffer, &piece, error) ||
      !follow_on (inlet, &piece, error))
    return NULL;
  piece.stream = gst_xcorr_stream_ref (inlet->stream);
  piece.buffer = gst_buffer_ref (buffer);
  return g_memdup2 (&piece, sizeof piece);
}
