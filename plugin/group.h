/* The processes that share one element's work. Unless a provider says
 * otherwise, a process is alone. */
#pragma once

#include <gst/gst.h>

#include "kernels/runtime/context.h"

G_BEGIN_DECLS

/* How members reach each other. Memory is the host's, and every member makes
 * the same calls in the same order. */
typedef struct {
  /* Returns: a communicator for @element alone, or NULL with @error set. */
  gpointer (*join) (
      GstElement *element, guint *rank, guint *size, GError **error);
  /* Leaves the same sums with every member. */
  gboolean (*all_reduce) (
      gpointer communicator, gdouble *values, gsize count, GError **error);
  /* Fills @all with @size bytes from each member, by rank. */
  gboolean (*gather) (gpointer communicator, gconstpointer own, gsize size,
      gpointer all, GError **error);
  /* Ends the others' calls, which would otherwise wait for this member. */
  void (*abort) (gpointer communicator);
  void (*leave) (gpointer communicator);
} GstXcorrGroupProvider;

/* For groups that are joined from now on. NULL is one process again. */
void gst_xcorr_group_set_provider (const GstXcorrGroupProvider *provider);

typedef struct GstXcorrGroup GstXcorrGroup;

GstXcorrGroup *gst_xcorr_group_join (GstElement *element, GError **error);
void gst_xcorr_group_leave (GstXcorrGroup *group);

guint gst_xcorr_group_get_rank (const GstXcorrGroup *group);
guint gst_xcorr_group_get_size (const GstXcorrGroup *group);
/* @values are on the back end, and a failure's reason is left in @context. A
 * process that is alone does not wait for its device. */
gboolean gst_xcorr_group_all_reduce (
    GstXcorrGroup *group, XcContext *context, gdouble *values, gsize count);
gboolean gst_xcorr_group_gather (GstXcorrGroup *group, gconstpointer own,
    gsize size, gpointer all, GError **error);
void gst_xcorr_group_abort (GstXcorrGroup *group);

G_END_DECLS
