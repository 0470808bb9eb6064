#include "gst/xcorr/stream.h"

#include "plugin/debug.h"

GST_DEBUG_CATEGORY (xcorr_debug);

void
gst_xcorr_init (void)
{
  static gsize done;

  if (!g_once_init_enter (&done))
    return;
  GST_DEBUG_CATEGORY_INIT (xcorr_debug, "xcorr", 0, "gst-xcorr's base classes");
  gst_tag_register_static (GST_XCORR_TAG, GST_TAG_FLAG_META, GST_TYPE_STRUCTURE,
      "array metadata", "Tables that describe an array stream", NULL);
  g_once_init_leave (&done, 1);
}

GstXcorrStream *
gst_xcorr_stream_new (void)
{
  GstXcorrStream *stream = g_atomic_rc_box_new0 (GstXcorrStream);

  stream->metadata = gst_structure_new_empty (GST_XCORR_TAG_STRUCTURE);
  return stream;
}

GstXcorrStream *
gst_xcorr_stream_copy (const GstXcorrStream *stream)
{
  GstXcorrStream *copy = g_atomic_rc_box_new0 (GstXcorrStream);

  copy->info = stream->info;
  copy->metadata = gst_structure_copy (stream->metadata);
  return copy;
}

GstXcorrStream *
gst_xcorr_stream_ref (GstXcorrStream *stream)
{
  return g_atomic_rc_box_acquire (stream);
}

static void
clear_stream (gpointer stream)
{
  gst_structure_free (((GstXcorrStream *) stream)->metadata);
}

void
gst_xcorr_stream_unref (GstXcorrStream *stream)
{
  g_atomic_rc_box_release_full (stream, clear_stream);
}

gboolean
gst_xcorr_stream_is_equal (const GstXcorrStream *a, const GstXcorrStream *b)
{
  return gst_xcorr_info_is_equal (&a->info, &b->info) &&
      gst_structure_is_equal (a->metadata, b->metadata);
}

GstEvent *
gst_xcorr_stream_tag_event (
    const GstXcorrStream *stream, const GstTagList *other_tags)
{
  GstTagList *tags = other_tags != NULL ? gst_tag_list_copy (other_tags)
                                        : gst_tag_list_new_empty ();

  gst_xcorr_init ();
  gst_tag_list_add (
      tags, GST_TAG_MERGE_REPLACE, GST_XCORR_TAG, stream->metadata, NULL);
  return gst_event_new_tag (tags);
}
