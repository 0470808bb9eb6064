/* NumPy's .npy files. Versions 1 to 3 are read, and version 1 is written. */
#pragma once

#include "elements/formats/array/array-file.h"

XcorrArrayReader *xcorr_npy_open (
    const gchar *path, const XcorrReadOptions *options, GError **error);
/* NumPy has no complex integers or halves, which get a last axis of 2, and no
 * nibbles or bf16, which are widened to i8 and f32. */
XcorrArrayWriter *xcorr_npy_create (
    const gchar *path, const XcorrWriteOptions *options, GError **error);
