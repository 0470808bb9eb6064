/* One buffer as an element sees it: a range of the slab axis, and planes. */
#pragma once

#include "gst/xcorr/context.h"
#include "gst/xcorr/info.h"

G_BEGIN_DECLS

typedef struct {
  const GstXcorrInfo *info;
  /* The range on the slab axis. A slab that starts at 0 begins an array. */
  guint64 start;
  guint64 end;
  /* Indices that never arrived, just before @start. Only an unbounded axis
   * can skip. */
  guint64 skipped;
  /* The GAP flag: the data was lost, and zeros stand in for it. */
  gboolean lost;
  /* Dense arrays on the element's back end, in the order of info->planes.
   * Those of an input are read-only. */
  gpointer planes[GST_XCORR_MAX_PLANES];
  GstXcorrLayout layout;
  GstBuffer *buffer;

  /*< private >*/
  GstMapInfo map;
  GstMemory *device_memory;
  gboolean writing;
  gpointer reserved[GST_PADDING];
} GstXcorrSlab;

/* Numbers in one plane of the slab. */
gsize gst_xcorr_slab_count (const GstXcorrSlab *slab, guint plane);
/* The indices of info->axes[@axis] that the slab has. */
guint64 gst_xcorr_slab_size_on (const GstXcorrSlab *slab, guint axis);
/* The plane of that name, or NULL. */
gpointer gst_xcorr_slab_plane (const GstXcorrSlab *slab, const gchar *name);

/* Stamps an output with the time that it covers; either may be unknown. */
void gst_xcorr_slab_set_times (
    GstXcorrSlab *slab, GstClockTime start, GstClockTime end);

/* Copies what plane @from_plane of @from has of the range of @to. */
gboolean gst_xcorr_slab_copy_plane (GstXcorrContext *context, GstXcorrSlab *to,
    guint to_plane, const GstXcorrSlab *from, guint from_plane);

G_END_DECLS
