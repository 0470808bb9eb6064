/* The text header of a PSRDADA file, and what it says of the observation. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/voltage/keywords.h"

/* Returns: (transfer full): the keys. @size is where the data starts. */
XcorrKeywords *xcorr_dada_header_read (
    XcorrDiskFile *file, guint64 *size, GError **error);
/* Sets the band, the epoch and the names in a recording that has its shape. */
gboolean xcorr_dada_header_describe (XcorrKeywords *keys,
    XcorrRecording *recording, const XcorrWarner *warner, GError **error);
