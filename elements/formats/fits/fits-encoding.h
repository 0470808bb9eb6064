/* The frame of a FITS file, and how it stores each number format. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

#define XCORR_FITS_SIGNATURE "SIMPLE  ="
#define XCORR_FITS_BLOCK_BYTES 2880
#define XCORR_FITS_CARD_BYTES 80
/* Our card for a no-data value that BLANK cannot hold. */
#define XCORR_FITS_NO_DATA "NODATA"

typedef struct {
  XcFormat format;
  gint bitpix;
  gdouble zero; /* BZERO, where FITS lacks the format's signedness */
} XcorrFitsEncoding;

static const XcorrFitsEncoding xcorr_fits_encodings[] = {
  { XC_FORMAT_U8, 8, 0 },
  { XC_FORMAT_I8, 8, -0x1p7 },
  { XC_FORMAT_I16, 16, 0 },
  { XC_FORMAT_U16, 16, 0x1p15 },
  { XC_FORMAT_I32, 32, 0 },
  { XC_FORMAT_U32, 32, 0x1p31 },
  { XC_FORMAT_I64, 64, 0 },
  { XC_FORMAT_U64, 64, 0x1p63 },
  { XC_FORMAT_F32, -32, 0 },
  { XC_FORMAT_F64, -64, 0 },
};
