/* Looks through a FITS file's headers before CFITSIO does, since it allocates
 * and divides by what they say. */
#pragma once

#include "elements/formats/disk-file.h"

/* Fails for another kind of file, or for a header that would harm CFITSIO.
 * Other faults are left for it to find. */
gboolean xcorr_fits_check_headers (XcorrDiskFile *file, GError **error);
/* The same for only the header at @offset, if one starts there. It must be
 * whole. */
gboolean xcorr_fits_check_header_at (
    XcorrDiskFile *file, guint64 offset, GError **error);
