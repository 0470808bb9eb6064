/* What only our own file sinks may ask of their base class. */
#pragma once

#include "gst/xcorr/file-sink.h"

G_BEGIN_DECLS

/* The file that was staged last can be read as it is, and will stay so. It gets
 * a name such as obs.unfinished.uvh5, which it keeps if the run fails, is
 * stopped or is killed. Only a flush removes it. Safe to repeat. */
gboolean gst_xcorr_file_sink_keep (GstXcorrFileSink *self, GError **error);

G_END_DECLS
