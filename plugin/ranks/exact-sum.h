/* Floating-point planes that ranks add up without rounding. In one rank's part
 * of a result, such a plane has a twin of wide integers, which add up to the
 * same whatever the number of parts. */
#pragma once

#include "gst/xcorr/stream.h"
#include "kernels/runtime/exact.h"

G_BEGIN_DECLS

/* A twin has its plane's name and this. */
#define GST_XCORR_EXACT_SUFFIX "-exact"

/* Adds the twin of the f64 plane @name: an XcExact for each of its numbers, in
 * units of 2 to the power @exponent. Twins must come after all other planes. */
gboolean gst_xcorr_stream_add_exact_twin (
    GstXcorrStream *stream, const gchar *name, gint exponent, GError **error);

/* Once the twins of all parts are added up: sets each plane that has one from
 * it. @planes are the host's, and span @length indices of the slab axis. */
void gst_xcorr_stream_round_exact_sums (
    const GstXcorrStream *stream, gpointer const *planes, guint64 length);
/* Leaves the stream that one process would have made. The other planes keep
 * their numbers. */
void gst_xcorr_stream_drop_exact_twins (GstXcorrStream *stream);

G_END_DECLS
