/* The frequencies on a stream's axis `chan`. Even ones are in the caps, and any
 * others in the tag. */
#pragma once

#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

typedef struct {
  gsize count;
  gdouble *frequencies; /* of the centres, in Hz */
  gdouble *widths;
} GstXcorrChannels;

void gst_xcorr_channels_clear (GstXcorrChannels *channels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GstXcorrChannels, gst_xcorr_channels_clear)

/* Fails, saying how to add them, if the stream has no frequencies. */
gboolean gst_xcorr_stream_get_channels (
    const GstXcorrStream *stream, GstXcorrChannels *channels, GError **error);
void gst_xcorr_stream_set_channels (
    GstXcorrStream *stream, const GstXcorrChannels *channels);
void gst_xcorr_stream_forget_channels (GstXcorrStream *stream);
/* Keeps @count channels from @first on, with or without frequencies. */
void gst_xcorr_stream_cut_channels (
    GstXcorrStream *stream, gsize first, gsize count);

G_END_DECLS
