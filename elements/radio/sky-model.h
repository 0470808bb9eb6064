/* What a simulation looks at, and with which array. */
#pragma once

#include "kernels/skysim/skysim.h"
#include "plugin/observation.h"

G_BEGIN_DECLS

#define XCORR_MAX_FLUX_JY 1e12

/* Reads "RA,DEC,FLUX;RA,DEC,FLUX" or "none".
 * Returns: (transfer full): an array of XcPointSource. */
GArray *xcorr_point_sources_parse (const gchar *text, GError **error);

/* Gives @observation an invented site, and antennas scattered over a level
 * disc around it. More antennas leave the earlier ones where they were. */
void xcorr_invent_array (GstXcorrObservation *observation, guint n_antennas,
    gdouble radius_m, guint64 seed);

/* Sets the phase centre from the property's "RA,DEC", unless that is NULL. */
gboolean xcorr_set_phase_centre (
    GstXcorrObservation *observation, const gchar *text, GError **error);

G_END_DECLS
