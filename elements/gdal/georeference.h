/* Moves the map, the no-data value and the notes between a stream's tag and a
 * dataset. Each function runs within a scope, which has GDAL's errors. */
#pragma once

#include <gdal.h>

#include "plugin/content/raster.h"

void xcorr_gdal_read_map (GDALDatasetH dataset, GstXcorrStream *stream);
/* FALSE if the band has no such value. */
gboolean xcorr_gdal_read_no_data (GDALRasterBandH band, gdouble *value);

gboolean xcorr_gdal_write_tag (
    GDALDatasetH dataset, const GstXcorrStream *stream, GError **error);
/* Names a part of the tag that was written to @dataset but is not in it, or
 * gives NULL. */
const gchar *xcorr_gdal_find_loss (
    GDALDatasetH dataset, const GstXcorrStream *stream);
