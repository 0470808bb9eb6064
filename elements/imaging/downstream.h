/* What follows an element in its pipeline. */
#pragma once

#include <gst/gst.h>

/* Whether the element's pad `src` leads to a regridder, which is what undoes
 * ionospheric offsets. */
gboolean xcorr_feeds_regridder (GstElement *element);
