/* An element's back end: its two properties, its context, and slabs mapped on
 * it. The element and source base classes each hold one. */
#pragma once

#include "gst/xcorr/slab.h"
#include "kernels/runtime/context.h"
#include "plugin/base/inlet.h"
#include "plugin/memory/memory.h"

typedef enum {
  XCORR_BACKEND_AUTO,
  XCORR_BACKEND_CPU,
  XCORR_BACKEND_CUDA,
} XcorrBackendChoice;

enum {
  XCORR_PROP_BACKEND = 1,
  XCORR_PROP_DEVICE_ID,
  XCORR_PROP_ACTIVE_BACKEND,
  XCORR_PROP_FIRST_FREE
};

typedef struct {
  GstElement *owner;
  XcorrBackendChoice choice;
  gboolean is_choice_set;   /* by the property, not by XCORR_BACKEND */
  gint device_id;           /* -1 if not set */
  gboolean has_bad_default; /* XCORR_BACKEND is misspelt */

  XcorrBackendChoice active; /* AUTO while stopped */
  XcContext context;
  gboolean poison;
  gint cancelled; /* atomic */
  gint64 last_progress_time;
  gdouble last_fraction;
  /* The point from which the pace of the work is measured. */
  gint64 pace_time;
  gdouble pace_fraction;
} XcorrCompute;

void xcorr_compute_install_properties (GObjectClass *klass);
void xcorr_compute_init (XcorrCompute *compute, GstElement *owner);
void xcorr_compute_set_property (
    XcorrCompute *compute, guint id, const GValue *value);
void xcorr_compute_get_property (
    XcorrCompute *compute, guint id, GValue *value);

gboolean xcorr_compute_start (XcorrCompute *compute, GError **error);
/* For copies that no element makes. @device may be GST_XCORR_DEVICE_HOST, and
 * xc_context_close() undoes this. */
gboolean xcorr_compute_open (
    XcorrCompute *compute, gint device, GError **error);
void xcorr_compute_stop (XcorrCompute *compute);
/* Makes long kernel calls return, from any thread. */
void xcorr_compute_set_cancelled (XcorrCompute *compute, gboolean cancelled);

/* Comes before any use of the context by the calling thread. */
gboolean xcorr_compute_enter (XcorrCompute *compute, GError **error);
/* Returns @succeeded. A failure without an error gets the context's. */
gboolean xcorr_compute_check (
    XcorrCompute *compute, gboolean succeeded, GError **error);
gboolean xcorr_compute_synchronize (XcorrCompute *compute, GError **error);

gboolean xcorr_compute_is_cuda (const XcorrCompute *compute);
/* Returns: (transfer full): a pool of the back end's memory. */
GstXcorrPool *xcorr_compute_new_pool (const XcorrCompute *compute);
