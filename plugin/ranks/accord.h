/* What an element checks before it trusts work that ranks share. */
#pragma once

#include "gst/xcorr/stream.h"
#include "plugin/ranks/group.h"

G_BEGIN_DECLS

/* Returns: (transfer full): a line for each value of the caps and the tag. */
gchar *gst_xcorr_stream_list_values (const GstXcorrStream *stream);

/* Every member calls this. It fails on rank 0, which ends the job, if another's
 * @stream has other caps or another tag. @needed ends the message, as in "the
 * same catalogues". The other members do not wait. */
gboolean gst_xcorr_group_check_accord (GstXcorrGroup *group,
    const GstXcorrStream *stream, const gchar *needed, GError **error);

/* For an element that changes the numbers of its input @name: fails if they
 * have yet to be added to those of other ranks. */
gboolean gst_xcorr_stream_check_summed (
    const GstXcorrStream *stream, const gchar *name, GError **error);

/* For an element that mixes the numbers along the last @n_axes axes of its
 * input @name, which may be more than it has: fails if @stream is one rank's
 * part, unless that is a range of an axis before those. */
gboolean gst_xcorr_stream_check_undivided (const GstXcorrStream *stream,
    const gchar *name, guint n_axes, GError **error);

G_END_DECLS
