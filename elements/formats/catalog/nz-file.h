/* A text file with n(z): rows `z N`, or rows `z_lo z_hi N`. */
#pragma once

#include <glib.h>

#include "kernels/randoms/redshifts.h"

/* @context is a CPU one. */
XcRedshifts *xcorr_nz_file_read (
    XcContext *context, const gchar *path, GError **error);
