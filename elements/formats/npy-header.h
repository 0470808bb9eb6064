/* The header of a .npy file: a signature, then a Python dictionary. */
#pragma once

#include "elements/formats/dense-reader.h"

/* Holds any shape that we write, so the header can be written last. */
#define XCORR_NPY_HEADER_BYTES 128

gboolean xcorr_npy_header_read (
    XcorrDiskFile *file, XcorrDenseLayout *layout, GError **error);
/* The format of @shape must be one that NumPy has. */
gboolean xcorr_npy_header_write (
    XcorrDiskFile *file, const XcorrShape *shape, GError **error);
gboolean xcorr_npy_has_format (XcFormat format);
