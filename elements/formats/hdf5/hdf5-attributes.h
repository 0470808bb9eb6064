/* Writes attributes that hold one value. These calls need a scope. */
#pragma once

#include <glib.h>
#include <hdf5.h>

void xcorr_hdf5_set_attribute (
    hid_t object, const gchar *name, hid_t type, gconstpointer value);
/* As UTF-8 of any length, which h5py gives as a str. */
void xcorr_hdf5_set_text (hid_t object, const gchar *name, const gchar *text);
