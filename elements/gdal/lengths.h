/* How long a raster's files must be. GDAL reads what a raw file lacks as zeros,
 * and finds a TIFF file short only when it gets there. */
#pragma once

#include <gdal.h>
#include <glib.h>

typedef struct {
  GHashTable *needed; /* from a path to its bytes */
  /* Whether we know the layout of every file that holds pixels. */
  gboolean is_complete;
  gboolean has_raw_vrt_band;
} XcorrGdalLengths;

/* Within a scope. */
void xcorr_gdal_lengths_init (XcorrGdalLengths *lengths, GDALDatasetH dataset);
void xcorr_gdal_lengths_clear (XcorrGdalLengths *lengths);
gboolean xcorr_gdal_lengths_check (
    const XcorrGdalLengths *lengths, GError **error);
