/* The ranks that share one element's work. Each group has a channel of its own,
 * matched between the ranks by the element's name or place in its pipeline, so
 * groups may work in any order and on any threads. Within a group, every member
 * makes the same calls in the same order.
 *
 * No call waits for a rank that has failed or ended, nor once the pipeline is
 * told to stop. An element that fails has nothing more to do than post its
 * error. A process that no launcher started is a group of one, without MPI. */
#pragma once

#include <gst/gst.h>

#include "kernels/runtime/context.h"

G_BEGIN_DECLS

/* Which of the ranks on this machine the process is; 0 when it is alone. It is
 * read from the launcher's environment, and starts nothing. */
guint gst_xcorr_group_get_local_rank (void);

/* Whether @element's pipeline shares work, and this is not its rank 0. */
gboolean gst_xcorr_group_is_follower (GstElement *element);

typedef struct GstXcorrGroup GstXcorrGroup;

/* Joins all the ranks, which ties their pipelines together until the group is
 * left: none publishes a file unless all end well. Most elements leave this to
 * shard.h. */
GstXcorrGroup *gst_xcorr_group_join (GstElement *element, GError **error);
/* The same for the first @size ranks, of which this must be one. */
GstXcorrGroup *gst_xcorr_group_join_first (
    GstElement *element, guint size, GError **error);
void gst_xcorr_group_leave (GstXcorrGroup *group);

guint gst_xcorr_group_get_rank (const GstXcorrGroup *group);
guint gst_xcorr_group_get_size (const GstXcorrGroup *group);
/* Whether this is rank 0, or @group is NULL. */
gboolean gst_xcorr_group_leads (const GstXcorrGroup *group);

/* Adds in the order of the ranks, and leaves the same bits with all. @values
 * are on the back end, and a failure's reason is left in @context. A process
 * that is alone does not wait for its device. */
gboolean gst_xcorr_group_all_reduce (
    GstXcorrGroup *group, XcContext *context, gdouble *values, gsize count);

/* The rest work on host memory. */

/* Adds modulo 2^64, so it serves for signed numbers too. */
gboolean gst_xcorr_group_all_reduce_integers (
    GstXcorrGroup *group, guint64 *values, gsize count, GError **error);
/* Fills every member's @all with @size bytes from each, by rank. */
gboolean gst_xcorr_group_gather (GstXcorrGroup *group, gconstpointer own,
    gsize size, gpointer all, GError **error);

/* A message of any size, between rank 0 and another. */
gboolean gst_xcorr_group_send (GstXcorrGroup *group, guint to,
    gconstpointer data, gsize size, GError **error);
/* Returns: (transfer full): the message, followed by a NUL. */
GBytes *gst_xcorr_group_receive (
    GstXcorrGroup *group, guint from, GError **error);

G_END_DECLS
