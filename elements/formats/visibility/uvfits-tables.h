/* The tables that follow the groups of a UVFITS file. These calls need a scope,
 * and leave @input at another HDU. */
#pragma once

#include "elements/formats/fits/fits-input.h"
#include "elements/formats/visibility/vis-file.h"

void xcorr_uvfits_read_antennas (XcorrFitsInput *input, XcorrVisFile *file);
/* Adds none if there is no table of them. @frame may be NULL. */
void xcorr_uvfits_read_sources (
    XcorrFitsInput *input, XcorrVisFile *file, const gchar *frame);
/* Each IF's offset from the reference frequency, and its channels' step. */
void xcorr_uvfits_read_ifs (
    XcorrFitsInput *input, gsize n_ifs, gdouble *offsets, gdouble *steps);
