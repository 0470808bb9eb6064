/* The property `phase-centre`. */
#pragma once

#include "plugin/content/observation.h"

#define XCORR_ZENITH "zenith"

/* Sets the centre from "RA,DEC". NULL changes nothing. */
gboolean xcorr_set_phase_centre (
    GstXcorrObservation *observation, const gchar *text, GError **error);
/* The same, but XCORR_ZENITH stands for the zenith at @start. */
gboolean xcorr_set_phase_centre_at (GstXcorrObservation *observation,
    const gchar *text, XcInstant start, GError **error);
