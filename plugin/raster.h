/* What a stream's tag says of an image: its place on a map, and the value that
 * stands for no data. Rows and columns are the last two axes. */
#pragma once

#include "plugin/stream.h"

G_BEGIN_DECLS

/* The value may be NaN. A complex number is no data when its real part has the
 * value and its imaginary part is 0 or, for NaN, when either part is NaN. */
gboolean gst_xcorr_stream_get_no_data (
    const GstXcorrStream *stream, gdouble *value);
void gst_xcorr_stream_set_no_data (GstXcorrStream *stream, gdouble value);
void gst_xcorr_stream_remove_no_data (GstXcorrStream *stream);

/* Each new pixel covers this many of the old ones, from the same corner. A
 * stream that is on no map stays as it is. */
void gst_xcorr_stream_coarsen_map (
    GstXcorrStream *stream, guint64 row_step, guint64 column_step);

/* Settings that made the image, which file sinks record where they can. */
void gst_xcorr_stream_set_note (
    GstXcorrStream *stream, const gchar *name, const gchar *text);

G_END_DECLS
