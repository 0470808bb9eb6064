/* peaktracker's checkpoint. On resuming, templatesrc leaves out the templates
 * that are done, but for the last, because an array cannot be empty. */
#pragma once

#include "gst/xcorr/slab.h"
#include "kernels/peaks/tracker.h"
#include "plugin/files/checkpoint.h"

/* All but the settings starts as zeros. Without the property, it does nothing.
 */
typedef struct {
  GstXcorrCheckpointSettings settings;

  GstXcorrCheckpoint *file;
  gchar *identity;
  guint64 n_left_out; /* by the source */
  gboolean repeats;   /* the next map is already in the tracker */
  gboolean has_news;  /* the tracker is whole, and ahead of the file */
} XcorrSearchCheckpoint;

/* Before the sources start. */
gboolean xcorr_search_checkpoint_open (
    XcorrSearchCheckpoint *self, GstElement *element, GError **error);
void xcorr_search_checkpoint_close (XcorrSearchCheckpoint *self);

/* Fills a new @tracker, of maps that are the last @rank axes of @input. */
gboolean xcorr_search_checkpoint_restore (XcorrSearchCheckpoint *self,
    GstElement *element, const GstXcorrInfo *input, guint rank,
    XcContext *context, XcTracker *tracker, GError **error);
/* As xc_tracker_add(). It saves when that is due, and after the last maps. */
gboolean xcorr_search_checkpoint_add (XcorrSearchCheckpoint *self,
    XcContext *context, XcTracker *tracker, XcTrackerMaps maps,
    gboolean are_last, GError **error);
/* Before the tracker is freed: what it has is saved when the file closes. */
void xcorr_search_checkpoint_release (
    XcorrSearchCheckpoint *self, XcContext *context, const XcTracker *tracker);
