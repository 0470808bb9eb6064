/* What the header of a HEALPix map says. */
#pragma once

#include "elements/formats/fits/fits-scope.h"
#include "kernels/randoms/footprint.h"

typedef struct {
  gint number; /* from 1; 0 if there is no such column */
  gint type;   /* CFITSIO's code for what is stored */
  LONGLONG per_row;
} XcorrMapColumn;

typedef struct {
  XcHealpix grid;
  XcSkyFrame frame;
  XcorrMapColumn values;
  XcorrMapColumn pixels; /* of an explicit map */
  gint64 first_pixel;    /* of an implicit one */
  gint64 n_values;
  gdouble bad_value;
} XcorrMapHeader;

/* Within a FITS scope: moves @fits to the map's table. */
gboolean xcorr_map_header_read (fitsfile *fits, const gchar *path,
    const gchar *column, XcorrMapHeader *header, GError **error);
