/* A pad without an element, through which a runner pushes one input. */
#pragma once

#include <gst/gst.h>

typedef struct XcorrFeed XcorrFeed;

/* Feeds that share an @origin look like the branches of one tee. An element
 * never holds one of those up to wait for another, which would stop the only
 * thread that pushes. */
XcorrFeed *xcorr_feed_new (GstPad *peer, guint32 origin, GError **error);
void xcorr_feed_free (XcorrFeed *feed);

/* Once the pipeline runs, and before any feed pushes. */
void xcorr_feed_start (XcorrFeed *feed);
GstFlowReturn xcorr_feed_push (XcorrFeed *feed, GstSample *sample);
void xcorr_feed_end (XcorrFeed *feed);
gboolean xcorr_feed_has_ended (const XcorrFeed *feed);
