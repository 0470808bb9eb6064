/* A slab in host memory, as it goes from rank to rank. */
#pragma once

#include "gst/xcorr/slab.h"
#include "plugin/ranks/group.h"

typedef struct {
  GstXcorrSlab slab; /* its info is borrowed, and it has no buffer */
  GBytes *bytes;     /* NULL if the data is borrowed too */
} XcorrHostSlab;

/* What goes ahead of a slab's data. */
typedef struct {
  guint64 start, end;
  guint32 is_lost;
  guint32 is_end; /* of the stream: no slab follows */
} XcorrSlabHead;

/* These return (transfer full) a slab, or NULL if they fail. A new one is all
 * zeros. */
XcorrHostSlab *xcorr_host_slab_new (
    const GstXcorrInfo *info, guint64 start, guint64 end, GError **error);
/* Unless it is @to_keep, the result may borrow the data of @from. */
XcorrHostSlab *xcorr_host_slab_fetch (XcContext *context,
    const GstXcorrSlab *from, gboolean to_keep, GError **error);
/* An empty range leaves the planes that do not have the slab axis. */
XcorrHostSlab *xcorr_host_slab_cut (
    const GstXcorrSlab *from, guint64 start, guint64 end, GError **error);
XcorrHostSlab *xcorr_host_slab_receive (GstXcorrGroup *group, guint from,
    const GstXcorrInfo *info, const XcorrSlabHead *head, GError **error);

void xcorr_host_slab_free (XcorrHostSlab *slab);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrHostSlab, xcorr_host_slab_free)

/* To rank 0. A @slab of NULL ends the stream. */
gboolean xcorr_host_slab_send (
    GstXcorrGroup *group, const GstXcorrSlab *slab, GError **error);
gboolean xcorr_slab_head_receive (
    GstXcorrGroup *group, guint from, XcorrSlabHead *head, GError **error);
