/* What stands between a simulated sky and its record. */
#pragma once

#include "elements/radio/skysim-settings.h"
#include "kernels/beam/jones.h"
#include "kernels/sky/sky.h"

/* Returns: (transfer full): the matrix of each of @count antennas. */
XcJones *xcorr_simulate_gains (
    const XcorrSkysimSettings *settings, gsize count, GError **error);
/* Returns: (transfer full): [source][4], as in the plane `ionosphere`. */
gdouble *xcorr_simulate_offsets (
    const XcorrSkysimSettings *settings, const XcSky *sky, GError **error);
