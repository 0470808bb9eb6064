/* GDP sends no EOS, so a dead sender would look like a finished one. While any
 * element of ours runs, the gdppay elements of its pipeline end their arrays
 * with a mark, and its gdpdepay elements fail without one. docs/network.md has
 * the format. */
#pragma once

#include <gst/gst.h>

/* A base class calls these as it starts and stops. Both are safe to repeat. */
void xcorr_gdp_join (GstElement *element);
void xcorr_gdp_leave (GstElement *element);
