/* The property values of a launch line. GLib only prints a warning for one that
 * is out of range, and the element then computes with its default. */
#pragma once

#include <gst/gst.h>

/* Refuses such values. Every other mistake is left to the parser. */
gboolean xcorr_launch_values_check (const gchar *line, GError **error);
