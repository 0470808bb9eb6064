/* The base class of elements with arrays on one pad and another media type on
 * the other. A subclass adds the templates `sink` and `src`, and sets one pair
 * of methods. They run on the host, one at a time, and fail as those of
 * GstXcorrElement do. Once the pipeline has failed, no buffer leaves. */
#pragma once

#include "plugin/error.h"
#include "plugin/slab.h"
#include "plugin/stream.h"

G_BEGIN_DECLS

#define GST_XCORR_TYPE_BRIDGE (gst_xcorr_bridge_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    GstXcorrBridge, gst_xcorr_bridge, GST_XCORR, BRIDGE, GstElement)

struct _GstXcorrBridgeClass {
  GstElementClass parent_class;

  /* From arrays. Configure runs before the first slab of each stream, and
   * process calls gst_xcorr_bridge_push() as often as it has a result. */
  gboolean (*configure) (
      GstXcorrBridge *self, const GstXcorrStream *input, GError **error);
  gboolean (*process) (
      GstXcorrBridge *self, const GstXcorrSlab *input, GError **error);

  /* To arrays. Describe runs before the first buffer of new caps, and fill
   * makes one whole array from each buffer. */
  gboolean (*describe) (GstXcorrBridge *self, const GstCaps *input,
      GstXcorrStream *output, GError **error);
  gboolean (*fill) (GstXcorrBridge *self, GstBuffer *input,
      GstXcorrSlab *output, GError **error);
  /* Optional: adds what it can take to upstream's allocation query. */
  void (*propose_allocation) (GstXcorrBridge *self, GstQuery *query);

  /* Undoes configure or describe, even a failed one. */
  void (*release) (GstXcorrBridge *self);
};

/* Always that of the CPU. */
XcContext *gst_xcorr_bridge_get_context (GstXcorrBridge *self);

/* From process: sends @buffer (transfer full), after @caps if they are new. A
 * buffer without a timestamp starts where the last one ended. */
gboolean gst_xcorr_bridge_push (
    GstXcorrBridge *self, GstCaps *caps, GstBuffer *buffer, GError **error);

G_END_DECLS
