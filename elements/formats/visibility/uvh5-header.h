/* What /Header of a UVH5 file says apart from its rows. These calls need a
 * scope. */
#pragma once

#include <hdf5.h>

#include "elements/formats/visibility/vis-file.h"

/* Our own entry in extra_keywords: "absolute" if nsamples holds inverse
 * variances. */
#define XCORR_UVH5_WEIGHTS "Header/extra_keywords/WEIGHTS"

/* Opens a dataset so that it can be decoded. If it is absent or empty, gives
 * H5I_INVALID_HID without an error unless it @is_needed. */
hid_t xcorr_uvh5_open_dataset (const XcorrVisFile *file, hid_t root,
    const gchar *name, gboolean is_needed, GError **error);
/* The shape of @file must be set. */
gboolean xcorr_uvh5_read_header (
    XcorrVisFile *file, hid_t root, GError **error);
