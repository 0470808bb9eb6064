/* Serves small boxes, which come in C order, from large ones. */
#pragma once

#include "elements/formats/array/array-file.h"

/* Takes @inner, and gives it back unless it prefers large boxes. */
XcorrArrayReader *xcorr_read_ahead_new (XcorrArrayReader *inner);
