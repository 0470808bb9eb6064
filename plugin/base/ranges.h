/* GLib only warns of a number outside its property's range, and the element
 * would compute with its default. These make it refuse to start instead. */
#pragma once

#include <gst/gst.h>

/* Installs @spec. If it is a number, the class's set_property is given values
 * out of range too, and must pass each to xcorr_range_admit(). This takes over
 * the class's set_state. */
void xcorr_range_install (GObjectClass *klass, guint id, GParamSpec *spec);

/* Tells whether @value may be stored. If not, @element does not start until the
 * property has been set again. Call this without the object's lock. */
gboolean xcorr_range_admit (
    gpointer element, GParamSpec *spec, const GValue *value);
