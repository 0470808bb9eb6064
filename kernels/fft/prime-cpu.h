/* A stage of Stockham's transform for a large prime, as a product with its
 * matrix. FFTW has no vector code for those, and cameras have such sizes. */
#pragma once

#include "kernels/runtime/context.h"

#define XC_FFT_LARGEST_PRIME 251

typedef struct XcFftPrime XcFftPrime;

/* Of a line of @length that earlier stages have cut into @n_parts interleaved
 * ones, each of which this cuts into @prime. It is released with free(). */
XcFftPrime *xc_fft_prime_plan (XcContext *context, size_t length,
    size_t n_parts, size_t prime, bool is_inverse);
/* On complex floats, with the same bits on every CPU. */
void xc_fft_prime_run (const XcFftPrime *plan, const float *from, float *to);
