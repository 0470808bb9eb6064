/* The planes of an input that an element leaves alone, and that go on to its
 * output. */
#pragma once

#include "gst/xcorr/slab.h"
#include "kernels/runtime/context.h"

typedef struct {
  guint n_planes;
  guint from[GST_XCORR_MAX_PLANES];
  guint to[GST_XCORR_MAX_PLANES];
} XcorrPassing;

/* Adds to @output the planes of @input that can pass. With @whole_arrays the
 * input is not in slabs any more. */
gboolean xcorr_passing_plan (XcorrPassing *passing, const GstXcorrInfo *input,
    gboolean whole_arrays, GstXcorrInfo *output, GError **error);
gboolean xcorr_passing_copy (const XcorrPassing *passing, XcContext *context,
    const GstXcorrSlab *input, GstXcorrSlab *output, GError **error);
