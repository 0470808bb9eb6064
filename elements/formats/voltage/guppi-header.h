/* What the cards of a GUPPI RAW header mean, apart from PKTIDX. */
#pragma once

#include "elements/formats/voltage/guppi-file.h"
#include "elements/formats/voltage/sample-layout.h"

/* Sets @layout, whose group is a block, and all of @recording but its length
 * and its first sample. */
gboolean xcorr_guppi_header_describe (const XcorrGuppiBlock *block,
    XcorrRecording *recording, XcorrSampleLayout *layout,
    const XcorrWarner *warner, GError **error);
/* Fails if @later describes other data than @first does. */
gboolean xcorr_guppi_header_check_same (
    XcorrKeywords *first, XcorrKeywords *later, GError **error);
