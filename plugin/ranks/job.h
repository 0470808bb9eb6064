/* One run of a pipeline on all the ranks that share its work. It ends well on
 * all of them or on none: an error on one is posted on the others, and the EOS
 * message waits until every rank has come to its own. */
#pragma once

#include <gst/gst.h>

typedef struct XcorrJob XcorrJob;

/* Returns: (transfer full): the job of @element's pipeline, begun if need be.
 * It ends with its last reference. Only for a process that may not be alone. */
XcorrJob *xcorr_job_enter (GstElement *element, GError **error);
/* Returns: (transfer full): that job if there is one, or NULL. */
XcorrJob *xcorr_job_find (GstElement *element);
void xcorr_job_unref (XcorrJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrJob, xcorr_job_unref)

guint xcorr_job_get_rank (const XcorrJob *job);
guint xcorr_job_get_size (const XcorrJob *job);

/* From now on the settings are fixed, and must be the same on all ranks. */
void xcorr_job_fix_settings (XcorrJob *job);

/* Messages of any size between rank 0 and another rank, in order on each @link.
 * When the job fails or the pipeline stops, the error is STOPPED: the reason is
 * on the bus already. */
gboolean xcorr_job_send (XcorrJob *job, const gchar *link, guint to,
    gconstpointer data, gsize size, GError **error);
/* Returns: (transfer full): the message, aligned for any number and followed by
 * a NUL. */
GBytes *xcorr_job_receive (
    XcorrJob *job, const gchar *link, guint from, GError **error);

/* At the pipeline's EOS: waits for the other ranks, and then as below. */
gboolean xcorr_job_conclude (XcorrJob *job);
/* Whether every rank has ended well. */
gboolean xcorr_job_has_succeeded (XcorrJob *job);
