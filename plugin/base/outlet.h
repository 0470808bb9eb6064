/* An element's source pad: it sends caps, segment and tags in the right order
 * before the buffers that they describe. */
#pragma once

#include "gst/xcorr/stream.h"

typedef struct {
  GstPad *pad;
  GMutex lock; /* for the members below; never held while pushing */
  GstEvent *segment;
  GstTagList *other_tags;
  GQueue waiting_events; /* serialized ones that came before our caps */
  gboolean needs_segment;
  gboolean needs_tags;
  gboolean has_caps;
} XcorrOutlet;

void xcorr_outlet_init (XcorrOutlet *outlet, GstPad *pad);
void xcorr_outlet_reset (XcorrOutlet *outlet);
/* A flush removes the segment downstream, so it must be sent again. */
void xcorr_outlet_flush (XcorrOutlet *outlet);
void xcorr_outlet_clear (XcorrOutlet *outlet);

/* Takes a serialized event of the leading input, other than caps and EOS. */
gboolean xcorr_outlet_forward (XcorrOutlet *outlet, GstEvent *event);
gboolean xcorr_outlet_announce (XcorrOutlet *outlet,
    const GstXcorrStream *stream, gboolean on_device, GError **error);
GstFlowReturn xcorr_outlet_push (
    XcorrOutlet *outlet, const GstXcorrStream *stream, GstBuffer *buffer);
/* For packets, which carry no tag. */
GstFlowReturn xcorr_outlet_push_list (XcorrOutlet *outlet, GstBufferList *list);
