/* What a visibility file, and its metafits, say of the beam. */
#pragma once

#include "elements/formats/voltage/recording.h"
#include "elements/radio/vis-import.h"

/* @output must have its observation. @metafits may be NULL. */
gboolean xcorr_vis_describe_beam (const XcorrVisImport *import,
    const gchar *metafits, const XcorrWarner *warner, GstXcorrStream *output,
    GError **error);
