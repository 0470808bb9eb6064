#include "plugin/base/outlet.h"

#include "plugin/base/negotiate.h"

void
xcorr_outlet_init (XcorrOutlet *outlet, GstPad *pad)
{
  outlet->pad = pad;
  g_mutex_init (&outlet->lock);
}

void
xcorr_outlet_reset (XcorrOutlet *outlet)
{
  g_mutex_lock (&outlet->lock);
  gst_clear_event (&outlet->segment);
  gst_clear_tag_list (&outlet->other_tags);
  g_queue_clear_full (
      &outlet->waiting_events, (GDestroyNotify) gst_event_unref);
  outlet->has_caps = FALSE;
  g_mutex_unlock (&outlet->lock);
}

void
xcorr_outlet_flush (XcorrOutlet *outlet)
{
  g_mutex_lock (&outlet->lock);
  outlet->needs_segment = TRUE;
  /* A flush may have overtaken the tag. */
  outlet->needs_tags = TRUE;
  g_mutex_unlock (&outlet->lock);
}

void
xcorr_outlet_clear (XcorrOutlet *outlet)
{
  xcorr_outlet_reset (outlet);
  g_mutex_clear (&outlet->lock);
}

/* Returns whether the outlet has taken note of @event, to send it later. */
static gboolean
hold (XcorrOutlet *outlet, GstEvent *event)
{
  const GstSegment *segment;
  GstTagList *tags;

  switch (GST_EVENT_TYPE (event)) {
    case GST_EVENT_STREAM_START:
      gst_clear_tag_list (&outlet->other_tags);
      outlet->needs_tags = TRUE;
      return FALSE;
    case GST_EVENT_SEGMENT:
      gst_event_parse_segment (event, &segment);
      gst_event_replace (
          &outlet->segment, segment->format == GST_FORMAT_TIME ? event : NULL);
      outlet->needs_segment = TRUE;
      return TRUE;
    case GST_EVENT_TAG:
      /* A pad keeps one tag event for a stream, so ours must carry these. */
      gst_event_parse_tag (event, &tags);
      if (gst_tag_list_get_scope (tags) != GST_TAG_SCOPE_STREAM)
        break;
      gst_tag_list_replace (&outlet->other_tags, tags);
      outlet->needs_tags = TRUE;
      return TRUE;
    case GST_EVENT_GAP:
      /* The next buffer's offset tells what is missing. */
      return TRUE;
    default:
      break;
  }

  if (outlet->has_caps && !outlet->needs_segment)
    return FALSE;
  g_queue_push_tail (&outlet->waiting_events, gst_event_ref (event));
  return TRUE;
}

gboolean
xcorr_outlet_forward (XcorrOutlet *outlet, GstEvent *event)
{
  g_mutex_lock (&outlet->lock);
  const gboolean held = hold (outlet, event);
  g_mutex_unlock (&outlet->lock);

  if (!held)
    return gst_pad_push_event (outlet->pad, event);
  gst_event_unref (event);
  return TRUE;
}

gboolean
xcorr_outlet_announce (XcorrOutlet *outlet, const GstXcorrStream *stream,
    gboolean on_device, GError **error)
{
  g_autoptr (GstCaps) caps =
      xcorr_negotiate (&stream->info, outlet->pad, on_device, error);

  if (caps == NULL)
    return FALSE;
  /* A refusal comes back as the flow of the first buffer. */
  gst_pad_push_event (outlet->pad, gst_event_new_caps (caps));

  g_mutex_lock (&outlet->lock);
  outlet->needs_segment = outlet->needs_segment || !outlet->has_caps;
  outlet->has_caps = TRUE;
  outlet->needs_tags = TRUE;
  g_mutex_unlock (&outlet->lock);
  return TRUE;
}

static GstEvent *
next_event (XcorrOutlet *outlet, const GstXcorrStream *stream)
{
  GstSegment segment;

  if (outlet->needs_segment) {
    outlet->needs_segment = FALSE;
    gst_segment_init (&segment, GST_FORMAT_TIME);
    return outlet->segment != NULL ? gst_event_ref (outlet->segment)
                                   : gst_event_new_segment (&segment);
  }
  if (outlet->needs_tags && stream != NULL) {
    outlet->needs_tags = FALSE;
    return gst_xcorr_stream_tag_event (stream, outlet->other_tags);
  }
  return g_queue_pop_head (&outlet->waiting_events);
}

static void
send_events (XcorrOutlet *outlet, const GstXcorrStream *stream)
{
  for (;;) {
    g_mutex_lock (&outlet->lock);
    GstEvent *event = next_event (outlet, stream);
    g_mutex_unlock (&outlet->lock);

    if (event == NULL)
      return;
    gst_pad_push_event (outlet->pad, event);
  }
}

GstFlowReturn
xcorr_outlet_push (
    XcorrOutlet *outlet, const GstXcorrStream *stream, GstBuffer *buffer)
{
  send_events (outlet, stream);
  return gst_pad_push (outlet->pad, buffer);
}

GstFlowReturn
xcorr_outlet_push_list (XcorrOutlet *outlet, GstBufferList *list)
{
  send_events (outlet, NULL);
  return gst_pad_push_list (outlet->pad, list);
}
