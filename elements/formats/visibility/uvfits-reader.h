/* Reads UVFITS files: random groups, with the tables of AIPS. */
#pragma once

#include "elements/formats/visibility/vis-file.h"

/* Takes @disk, which has the bytes of @path. */
XcorrVisFile *xcorr_uvfits_open (
    const gchar *path, XcorrDiskFile *disk, GError **error);
