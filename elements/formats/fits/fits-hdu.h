/* Finds an HDU of a FITS file and reads its cards. These calls need a scope. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/fits/fits-scope.h"

typedef enum {
  XCORR_FITS_IMAGE,
  XCORR_FITS_TABLE
} XcorrFitsKind;

/* Opens @path, which has the bytes of @file, at an HDU of @kind. @hdu is a
 * number from 0, a name, or NULL for the first. */
fitsfile *xcorr_fits_open_hdu (XcorrDiskFile *file, const gchar *path,
    XcorrFitsKind kind, const gchar *hdu, GError **error);

/* Reads TSTRING, TDOUBLE or TLONGLONG. Leaves @value alone if the card is
 * missing or has no value. */
gboolean xcorr_fits_read_card (fitsfile *fits, gint datatype, const gchar *name,
    gpointer value, gint *status);
