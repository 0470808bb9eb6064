/* Fourier transforms and correlations of arrays that are padded or cropped
 * without the zeros, or the unwanted values, ever being stored.
 *
 * X[k] = sum of x[n] exp (-2 pi i n k / N), and the inverse is its conjugate;
 * neither is scaled. The spectrum of real data keeps k <= N / 2 on the last
 * axis. Unless it is natural, a spectrum has its last two axes swapped. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

#define XC_FFT_MAX_RANK 3
#define XC_FFT_MAX_LENGTH ((size_t) 1 << 30)

/* The last three take an array with the spectrum T, and the spectrum S of a
 * reference, to the inverse transform of a product. */
typedef enum {
  XC_FFT_FORWARD,
  XC_FFT_INVERSE,
  XC_FFT_CORRELATE,       /* S conj (T) */
  XC_FFT_CONVOLVE,        /* S T */
  XC_FFT_PHASE_CORRELATE, /* S conj (T) over its magnitude, or 0 for 0 */
} XcFftOperation;

typedef enum {
  /* Sample i is at the position (first + i) mod N. */
  XC_FFT_RUN,
  /* Sample i is at positions[i]. They are distinct, and in any order. */
  XC_FFT_LIST,
  /* Only for a spectrum: the frequencies of a transform of length `count`, in
   * that transform's order. On the way in, the highest of an even count below N
   * is shared between its two signs. On the way out it is the negative one,
   * unless the axis is a half one. */
  XC_FFT_BAND,
} XcFftSelection;

/* Which positions of an axis are stored. The others are zeros on the way in,
 * and dropped on the way out. On a half axis they end at N / 2, and a run does
 * not wrap. A whole axis of a spectrum is the band of N. */
typedef struct {
  XcFftSelection selection;
  size_t count;
  size_t first;
  const size_t *positions; /* on the host; read only while planning */
} XcFftSamples;

typedef struct {
  size_t length; /* N */
  XcFftSamples input;
  XcFftSamples output;
} XcFftAxis;

/* Formats are f16, f32, f64 and their complex forms; a spectrum's is complex.
 * Correlations take real to real, or complex to complex. */
typedef struct {
  XcFftOperation operation;
  unsigned rank;
  XcFftAxis axes[XC_FFT_MAX_RANK]; /* slowest first, in the data's order */
  XcFormat input_format;
  XcFormat output_format;
  XcFormat reference_format; /* of S, which is whole and not natural */
  bool is_double;            /* the arithmetic; any 64-bit format needs it */
  bool is_natural;
  /* Numbers from row to row of data that is no spectrum, or 0 if packed. An
   * output's padding is set to 0. */
  size_t input_pitch;
  size_t output_pitch;
  double scale; /* of the output, before it is rounded to its format */
} XcFftSpec;

typedef struct XcFft XcFft;

/* How many numbers @samples stand for. */
size_t xc_fft_stored_count (const XcFftSamples *samples, bool is_half_axis);
/* The least product of 2, 3 and 5 that is @length or more. */
size_t xc_fft_good_length (size_t length);

/* Fails, in words meant for the user, for samples that do not fit their axis.
 */
XcFft *xc_fft_plan (XcContext *context, const XcFftSpec *spec);
void xc_fft_free (XcContext *context, XcFft *plan);

/* For the debug log: each axis's length, and what transforms it. */
const char *xc_fft_path (const XcFft *plan);
/* Of one array. */
size_t xc_fft_input_bytes (const XcFft *plan);
size_t xc_fft_output_bytes (const XcFft *plan);

/* Transforms @n_arrays arrays that follow each other. An array's result has the
 * same bits in any batch. All share the one spectrum @reference, which is NULL
 * for a plain transform. The input is left as it is and must not overlap the
 * output. Pointers are multiples of their format's size. */
bool xc_fft_run (XcContext *context, XcFft *plan, const void *input,
    const void *reference, void *output, size_t n_arrays);

XC_END_DECLS
