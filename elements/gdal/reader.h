/* An open raster file whose length has been checked. */
#pragma once

#include "elements/gdal/lengths.h"

/* Pixels of consecutive bands, which count from 1. */
typedef struct {
  gint band, n_bands;
  gint row, n_rows;
  gint column, n_columns;
} XcorrGdalWindow;

typedef struct {
  gchar *name;
  GDALDatasetH dataset; /* has at least one band */
  XcorrGdalLengths lengths;
} XcorrGdalReader;

XcorrGdalReader *xcorr_gdal_reader_new (const gchar *location, GError **error);
void xcorr_gdal_reader_free (XcorrGdalReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrGdalReader, xcorr_gdal_reader_free)

/* Fills @pixels as [band][row][column], in the first band's type. */
gboolean xcorr_gdal_reader_read (XcorrGdalReader *reader,
    const XcorrGdalWindow *window, gpointer pixels, GError **error);

/* The rows that GDAL reads or writes as one. */
gint xcorr_gdal_block_rows (GDALDatasetH dataset, gint band);
/* Within a scope: moves dense pixels of the first band's type. */
gboolean xcorr_gdal_transfer (GDALDatasetH dataset, GDALRWFlag direction,
    const XcorrGdalWindow *window, gpointer pixels);
