/* One image of a FITS file, through CFITSIO. Numbers come as they are stored,
 * before BSCALE and BZERO. */
#pragma once

#include "elements/formats/array/array-file.h"

typedef struct {
  gint bitpix;
  gdouble scale;
  gdouble zero;
  XcorrNoData blank; /* a stored integer */
} XcorrFitsScaling;

/* @hdu is a number from 0, a name, or NULL for the first image. */
XcorrArrayReader *xcorr_fits_file_open (const gchar *path, const gchar *hdu,
    XcorrFitsScaling *scaling, GError **error);
