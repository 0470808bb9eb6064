#include "elements/radio/spead-items.h"

#include <zlib.h>

#include "plugin/error.h"
#include "plugin/stream/nesting.h"

#define FIRST_LABEL_ID 0x7800
#define FIRST_HIGH_ID 0x7810
#define FORMAT_NAME "xcorr-spead-1"

static const struct {
  const gchar *name;
  gsize offset;
  const gchar *meaning;
} numbers[] = {
#define NUMBER(member, meaning) \
  { \
    "xcorr." #member, offsetof (XcorrSpeadLabel, member), meaning \
  }
  NUMBER (stream, "CRC-32 of xcorr.description"),
  NUMBER (packets, "Packets sent before this heap"),
  NUMBER (array, "Arrays sent before this one"),
  NUMBER (start, "First index on the slab axis"),
  NUMBER (length, "Indices on the slab axis"),
  NUMBER (lost, "1 if the sender lacked the data"),
  NUMBER (pts, "Timestamp in nanoseconds"),
  NUMBER (duration, "Duration in nanoseconds"),
};

void
xcorr_spead_label_write (
    const XcorrSpeadLabel *label, XcorrSpeadDraft *draft, guint *wide)
{
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    const guint64 value = G_STRUCT_MEMBER (guint64, label, numbers[i].offset);
    const guint64 high = value >> draft->address_bits;

    if (value == XCORR_SPEAD_ABSENT)
      continue;
    xcorr_spead_draft_add_value (draft, FIRST_LABEL_ID + i, value);
    *wide |= high > 0 ? 1U << i : 0;
    if (*wide & 1U << i)
      xcorr_spead_draft_add_value (draft, FIRST_HIGH_ID + i, high);
  }
}

XcorrSpeadLabel
xcorr_spead_label_read (const XcorrSpeadPacket *heap)
{
  XcorrSpeadLabel label = { 0 };

  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    const guint64 low = xcorr_spead_find_value (heap, FIRST_LABEL_ID + i);
    const guint64 high = xcorr_spead_find_value (heap, FIRST_HIGH_ID + i);

    G_STRUCT_MEMBER (guint64, &label, numbers[i].offset) =
        high == XCORR_SPEAD_ABSENT ? low : low | high << heap->address_bits;
  }
  return label;
}

void
xcorr_spead_describe_items (
    XcorrSpeadDraft *draft, const GstXcorrInfo *info, guint64 length)
{
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++) {
    g_autofree gchar *high = g_strconcat (numbers[i].name, ".high", NULL);

    xcorr_spead_draft_describe_value (
        draft, FIRST_LABEL_ID + i, numbers[i].name, numbers[i].meaning);
    xcorr_spead_draft_describe_value (
        draft, FIRST_HIGH_ID + i, high, "The bits that did not fit");
  }
  xcorr_spead_draft_describe_text (draft, XCORR_SPEAD_TEXT_ID,
      "xcorr.description", "The version, the caps and the tag");

  for (guint i = 0; i < info->n_planes; i++) {
    const GstXcorrPlane *plane = &info->planes[i];
    g_autofree gchar *meaning = gst_xcorr_info_describe (info, i);
    XcorrShape shape = { .format = plane->format, .rank = plane->rank };

    for (guint k = 0; k < plane->rank; k++)
      shape.sizes[k] = plane->axes[k] == info->slab_axis
          ? length
          : info->axes[plane->axes[k]].size;
    xcorr_spead_draft_describe_array (
        draft, XCORR_SPEAD_FIRST_PLANE_ID + i, plane->name, meaning, shape);
  }
}

gchar *
xcorr_spead_description_new (const GstXcorrStream *stream)
{
  g_autoptr (GstCaps) caps = gst_xcorr_info_to_caps (&stream->info);
  g_autofree gchar *caps_text = gst_caps_to_string (caps);
  g_autofree gchar *tag_text = gst_structure_to_string (stream->metadata);

  return g_strjoin ("\n", FORMAT_NAME, caps_text, tag_text, NULL);
}

GstXcorrStream *
xcorr_spead_description_parse (const gchar *text, GError **error)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", 3);

  if (g_strcmp0 (lines[0], FORMAT_NAME) != 0) {
    GST_XCORR_BAD_FORMAT (error,
        "the sender describes its stream as '%.32s', and this release of "
        "gst-xcorr reads " FORMAT_NAME "; use the same release at both ends",
        lines[0] != NULL ? lines[0] : "");
    return NULL;
  }

  if (!gst_xcorr_text_is_shallow (text)) {
    GST_XCORR_BAD_FORMAT (error,
        "the sender's description has too many brackets within brackets");
    return NULL;
  }

  const gboolean is_whole = g_strv_length (lines) == 3;
  g_autoptr (GstCaps) caps = is_whole ? gst_caps_from_string (lines[1]) : NULL;
  g_autoptr (GstStructure) tag =
      is_whole ? gst_structure_from_string (lines[2], NULL) : NULL;
  if (caps == NULL || tag == NULL) {
    GST_XCORR_BAD_FORMAT (error,
        "the sender's description is not a line of caps and a line with a tag");
    return NULL;
  }

  g_autoptr (GstXcorrStream) stream = gst_xcorr_stream_new ();
  if (!gst_xcorr_info_from_caps (&stream->info, caps, error))
    return NULL;
  gst_structure_free (stream->metadata);
  stream->metadata = g_steal_pointer (&tag);
  return g_steal_pointer (&stream);
}

guint64
xcorr_spead_checksum (gconstpointer text, gsize size)
{
  return crc32_z (0, text, size);
}
