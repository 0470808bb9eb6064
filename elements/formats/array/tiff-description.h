/* What ImageJ, tifffile and GDAL say of a TIFF page in its texts, which may be
 * NULL. */
#pragma once

#include "elements/formats/array/array-file.h"

/* Whether tifffile left out the directories of the images after this one. */
gboolean xcorr_tiff_description_is_truncated (const gchar *description);
/* The images of the stack that starts with @image, or 0. */
guint64 xcorr_tiff_description_count_images (
    const gchar *description, const XcorrShape *image);
/* Whether ImageJ or GDAL would show other values than the stored ones. */
gboolean xcorr_tiff_description_has_scale (
    const gchar *description, const gchar *gdal_metadata);
