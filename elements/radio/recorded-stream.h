/* Between a file's description of its voltages and a stream's. */
#pragma once

#include "elements/formats/voltage/sample-layout.h"
#include "gst/xcorr/source.h"
#include "plugin/ranks/shard.h"

/* The properties that all sources of recorded voltages have. */
typedef struct {
  guint64 first_channel;
  guint64 n_channels; /* 0 for the rest */
  guint64 skip_samples;
  guint64 n_samples; /* 0 for the rest */
  gboolean tracking;
  gchar *telescope;
  gchar *observation;
  GstXcorrShard shard;

  guint64 first_shared; /* this rank's, among the selected channels */
} XcorrPlayback;

/* @offset is that of the XcorrPlayback in the element's instance. */
void xcorr_playback_install_properties (gpointer klass, gsize offset);
/* From a source's open: describes the selected part of @recording, and sets
 * the source's extent. */
gboolean xcorr_playback_describe (const XcorrPlayback *playback,
    const XcorrRecording *recording, GstXcorrSource *source,
    GstXcorrStream *output, GError **error);
/* After that: narrows @output to this rank's channels. */
void xcorr_playback_take_share (
    XcorrPlayback *playback, GstXcorrSource *source, GstXcorrStream *output);
/* Fails if none of a recording's @n_samples is selected. */
gboolean xcorr_playback_check_length (
    const XcorrPlayback *playback, guint64 n_samples, GError **error);
/* The part of the recording that belongs in @slab. */
XcorrWindow xcorr_playback_window (
    const XcorrPlayback *playback, const GstXcorrSlab *slab);

/* Returns: (transfer full): a recording that starts at index 0 of @stream. */
XcorrRecording *xcorr_recording_from_stream (
    const GstXcorrStream *stream, const XcorrWarner *warner, GError **error);
/* Posts warnings on @element's bus. */
XcorrWarner xcorr_element_warner (gpointer element);
