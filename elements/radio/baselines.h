/* Describes the visibilities that a voltage stream becomes: their caps, and
 * the antennas, time and uvw of each row. */
#pragma once

#include "kernels/correlator/correlator.h"
#include "plugin/content/observation.h"
#include "plugin/content/visibility.h"

/* All zeros is empty. */
typedef struct {
  GstXcorrObservation *observation;
  XcScratch positions; /* of each input; empty when there is no uvw */
  gint64 epoch_s;
  gdouble epoch_fraction_s;
  gdouble period_s; /* 1 if unknown, so that times count samples */
  XcBaselineRows rows;
} XcorrBaselines;

gboolean xcorr_baselines_configure (XcorrBaselines *baselines,
    XcContext *context, const GstXcorrStream *input, gboolean conjugate_first,
    GstXcorrInfo *output, GError **error);
void xcorr_baselines_clear (XcorrBaselines *baselines, XcContext *context);

/* Names the integration, in absolute samples, that later fills describe. */
gboolean xcorr_baselines_set_span (
    XcorrBaselines *baselines, guint64 start, guint64 end, GError **error);
gboolean xcorr_baselines_fill (XcorrBaselines *baselines, XcContext *context,
    const GstXcorrVisibilities *visibilities);
