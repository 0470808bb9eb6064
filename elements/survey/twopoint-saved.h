/* RR from an earlier result. */
#pragma once

#include "elements/survey/twopoint-terms.h"

#define XCORR_SPLITS_NOTE "random-splits"
#define XCORR_UNCHECKED_NOTE "rr-unchecked"
#define XCORR_RR_REGIONS_TABLE "rr-regions"

/* Returns: (transfer full): a stream whose notes say all that decides the RR of
 * the loaded randoms, or NULL. */
GstXcorrStream *xcorr_saved_rr_identify (
    const XcorrTerms *terms, GError **error);

/* Fills @sums, laid out as in an XcTerm, from the file that load-rr names.
 * It fails unless the file's settings are the notes of @identity. */
gboolean xcorr_saved_rr_read (const XcorrTerms *terms,
    const GstXcorrStream *identity, gdouble *sums, GError **error);
