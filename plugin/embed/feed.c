#include "plugin/embed/feed.h"

#include "gst/xcorr/error.h"
#include "gst/xcorr/stream.h"

struct XcorrFeed {
  GstPad *pad;
  guint32 origin;
  gboolean has_ended;
  /* What was last sent. */
  GstCaps *caps;
  GstStructure *metadata;
};

XcorrFeed *
xcorr_feed_new (GstPad *peer, guint32 origin, GError **error)
{
  XcorrFeed *feed = g_new0 (XcorrFeed, 1);

  feed->pad = gst_object_ref_sink (gst_pad_new ("feed", GST_PAD_SRC));
  feed->origin = origin;
  feed->metadata = gst_structure_new_empty (GST_XCORR_TAG_STRUCTURE);
  if (gst_pad_set_active (feed->pad, TRUE) &&
      gst_pad_link_full (feed->pad, peer, GST_PAD_LINK_CHECK_NOTHING) ==
          GST_PAD_LINK_OK)
    return feed;

  xcorr_feed_free (feed);
  GST_XCORR_BAD_SETTINGS (
      error, "the pad %s.%s cannot be linked", GST_DEBUG_PAD_NAME (peer));
  return NULL;
}

void
xcorr_feed_free (XcorrFeed *feed)
{
  gst_object_unref (feed->pad);
  gst_clear_caps (&feed->caps);
  gst_structure_free (feed->metadata);
  g_free (feed);
}

void
xcorr_feed_start (XcorrFeed *feed)
{
  g_autofree gchar *id = g_strdup_printf ("xcorr-feed/%p", (gpointer) feed);
  GstEvent *event = gst_event_new_stream_start (id);
  gst_event_set_seqnum (event, feed->origin);
  gst_event_set_group_id (event, feed->origin);
  gst_pad_push_event (feed->pad, event);
}

/* A refusal of any of these comes back as the flow of the next buffer. */
static void
announce (XcorrFeed *feed, GstCaps *caps, const GstStructure *metadata)
{
  const gboolean is_first = feed->caps == NULL;

  if (is_first || !gst_caps_is_strictly_equal (caps, feed->caps)) {
    gst_caps_replace (&feed->caps, caps);
    gst_pad_push_event (feed->pad, gst_event_new_caps (caps));
  }
  if (is_first) {
    GstSegment segment;

    gst_segment_init (&segment, GST_FORMAT_TIME);
    gst_pad_push_event (feed->pad, gst_event_new_segment (&segment));
  }

  if (metadata != NULL ? gst_structure_is_equal (metadata, feed->metadata)
                       : gst_structure_n_fields (feed->metadata) == 0)
    return;
  gst_structure_take (&feed->metadata,
      metadata != NULL ? gst_structure_copy (metadata)
                       : gst_structure_new_empty (GST_XCORR_TAG_STRUCTURE));
  gst_pad_push_event (feed->pad,
      gst_event_new_tag (
          gst_tag_list_new (GST_XCORR_TAG, feed->metadata, NULL)));
}

GstFlowReturn
xcorr_feed_push (XcorrFeed *feed, GstSample *sample)
{
  announce (feed, gst_sample_get_caps (sample), gst_sample_get_info (sample));
  return gst_pad_push (
      feed->pad, gst_buffer_ref (gst_sample_get_buffer (sample)));
}

void
xcorr_feed_end (XcorrFeed *feed)
{
  if (feed->has_ended)
    return;
  feed->has_ended = TRUE;
  gst_pad_push_event (feed->pad, gst_event_new_eos ());
}

gboolean
xcorr_feed_has_ended (const XcorrFeed *feed)
{
  return feed->has_ended;
}
