/* A band whose channels are shared between ranks. */
#pragma once

#include "plugin/ranks/shard.h"

G_BEGIN_DECLS

/* What a source finds on its way downstream, so that it divides the band only
 * where no element works across the cut. */
typedef struct {
  gdouble width_hz;  /* of a channel at this point; NAN if it is unknown */
  guint64 fineness;  /* channels here for each of the source's */
  guint64 runs[2];   /* of those, that this element treats together; else 1 */
  gboolean is_whole; /* again, after this element */
} GstXcorrChannelSurvey;

typedef void (*GstXcorrSurveyFunc) (
    GstElement *element, GstXcorrChannelSurvey *survey);

/* For an element that changes any of the above. */
void gst_xcorr_class_set_channel_survey (
    gpointer klass, GstXcorrSurveyFunc func);

/* Narrows @stream, which describes the whole band, to the share of @source's
 * rank. Returns the index of its first channel. */
guint64 gst_xcorr_stream_take_channels (
    GstXcorrStream *stream, GstElement *source, const GstXcorrShard *shard);

/* Where a stream's channels lie in the whole band. */
typedef struct {
  gboolean is_shared;
  guint n_ranks;
  guint64 first, total; /* counted as the stream's are */
} GstXcorrChannelShare;

GstXcorrChannelShare gst_xcorr_stream_get_channel_share (
    const GstXcorrStream *stream);
/* Fails if the share starts within a @run of channels, which @property sets. */
gboolean gst_xcorr_stream_check_channel_run (const GstXcorrStream *stream,
    const gchar *property, guint64 run, GError **error);

/* Sets @group to the ranks with the other channels, or NULL if none has any. */
gboolean gst_xcorr_join_channel_group (GstElement *element,
    const GstXcorrStream *stream, GstXcorrGroup **group, GError **error);
/* Makes @hz, the highest frequency of @stream, that of the whole band. */
gboolean gst_xcorr_find_band_top (GstElement *element,
    const GstXcorrStream *stream, gdouble *hz, GError **error);

G_END_DECLS
