/* Reads UVH5 files of every version. */
#pragma once

#include "elements/formats/visibility/vis-file.h"

/* Takes @disk, which has the bytes of @path. */
XcorrVisFile *xcorr_uvh5_open (
    const gchar *path, XcorrDiskFile *disk, GError **error);
