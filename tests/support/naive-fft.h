/* What kernels/fft/fft.h promises, done in doubles on the whole padded array.
 * It takes the kernel's description of a transform, and none of its code. */
#pragma once

#include <complex.h>
#include <glib.h>

#include "kernels/fft/fft.h"

typedef enum {
  NAIVE_FFT_INPUT,
  NAIVE_FFT_REFERENCE,
  NAIVE_FFT_OUTPUT,
} NaiveFftPort;

/* Transforms a dense array in place, and does not scale it. @sign is that of
 * the exponent. */
void naive_dft (
    double complex *data, guint rank, const gsize *sizes, gint sign);

XcFormat naive_fft_format (const XcFftSpec *spec, NaiveFftPort port);
/* Of one array, with the padding of its rows. */
gsize naive_fft_bytes (const XcFftSpec *spec, NaiveFftPort port);

/* The RMS error of @output over the RMS of the uncropped result; infinite if
 * its rows are padded with anything but 0. Phases of weak frequencies are
 * allowed for. */
gdouble naive_fft_error (const XcFftSpec *spec, gconstpointer input,
    gconstpointer reference, gconstpointer output, gsize n_arrays);
/* What that error must stay under. */
gdouble naive_fft_tolerance (const XcFftSpec *spec);
