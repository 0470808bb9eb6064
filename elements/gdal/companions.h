/* The files beside a raster that describe it. */
#pragma once

#include <glib.h>

/* A VRT file that we write keeps its pixels in a file with this added. */
#define XCORR_GDAL_RAW_SUFFIX ".raw"

/* Whether the ENVI header of a.ext must be a.ext.hdr, since a.hdr could be that
 * of another file. */
gboolean xcorr_gdal_needs_own_header (const gchar *location);

/* Returns: (transfer full): the names, within its folder, of files that belong
 * to what is at @location now, and would misdescribe its successor. Some may
 * not exist. The sources of a VRT file are not among them. */
GStrv xcorr_gdal_list_companions (const gchar *location);
