/* Chooses how long each baseline of a dump is averaged. */
#pragma once

#include "elements/imaging/dump-phasing.h"

typedef struct {
  gdouble cadence_s;
  gdouble shortest_s;
  gdouble max_loss;
  gdouble field_radius_deg;
} XcorrAveraging;

/* Waits for the device. Returns: (transfer full): an XcAveragedBaseline for
 * each baseline of @dump, or of the array if @dump has padding; by rising key.
 */
GArray *xcorr_averaging_plan (const XcorrAveraging *averaging,
    gdouble highest_hz, const XcorrDumpPhasing *phasing, XcContext *context,
    const XcVisibilities *dump, GError **error);
