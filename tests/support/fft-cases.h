/* Transforms to try. */
#pragma once

#include "tests/support/fft-trials.h"

/* Of floats, with every sample. */
FftCase fft_whole_case (
    XcFftOperation operation, gboolean is_real, const gsize *lengths);
XcFftSamples fft_random_run (
    const XcFftSpec *spec, guint axis, gboolean is_input, gsize divisor);
FftCase fft_random_case (XcFftOperation operation, guint rank);
