/* Checks the tiles of a compressed FITS image before CFITSIO decodes them. It
 * would read past the heap, loop for ever on a gzip stream that is cut short,
 * and write as many pixels as an HCOMPRESS tile claims. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/fits/fits-scope.h"

/* Within a scope, checks the tiles that @box touches, unless their rows are in
 * the set @checked, which gains them. */
gboolean xcorr_fits_check_tiles (fitsfile *fits, const XcorrBox *box,
    GHashTable *checked, const gchar *path, GError **error);
