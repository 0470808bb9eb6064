/* The n(z) of a catalogue. */
#pragma once

#include "elements/survey/catalog-reader.h"
#include "kernels/randoms/redshifts.h"

/* The role that says how far away a row is, or GST_XCORR_N_ROLES. */
GstXcorrRole xcorr_radial_role (guint roles);

/* Reads all of @reader, which has a radial role, into the distribution of that
 * column, with the rows' weights. Errors call the catalogue @location. */
XcRedshifts *xcorr_data_redshifts_read (XcContext *context,
    XcorrCatalogReader *reader, const gchar *location, GError **error);
