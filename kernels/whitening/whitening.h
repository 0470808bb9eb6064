/* The radial filter that makes an array's spectrum flat: one over the root of
 * its mean power in shells of frequency. It takes noise to a sigma of 1.
 *
 * Shell i holds the frequencies nearest to i / K cycles per pixel, but not 0.
 * K is the longest axis, but at most 1024 and a sixteenth of the points, so
 * that a shell of a single line is a mean too. The last shell also takes the
 * two after it, because a corner alone can have almost no power by chance. */
#pragma once

#include <math.h>

#include "kernels/fft/fft.h"

XC_BEGIN_DECLS

/* Of a whole spectrum that is not natural. */
typedef struct {
  unsigned rank;
  size_t lengths[XC_FFT_MAX_RANK]; /* of the transform, in the data's order */
  bool is_half;                    /* the data are real */
} XcSpectrumShape;

/* A plain value, which a kernel can take as an argument. */
typedef struct {
  const double *gains; /* on the back end */
  uint32_t n_shells;
  uint32_t shells_per_cycle;
} XcRadialFilter;

/* output = input x gain^power x scale. The two may be the same array. */
typedef struct {
  XcSpectrumShape shape; /* need not be the one that was measured */
  const void *input;     /* NULL for ones */
  XcFormat input_format;
  void *output;
  XcFormat output_format;
  unsigned power;
  double scale;
} XcFiltering;

typedef struct XcWhitening XcWhitening;

/* How many numbers are stored. */
size_t xc_spectrum_count (const XcSpectrumShape *shape);

XcWhitening *xc_whitening_plan (
    XcContext *context, const XcSpectrumShape *shape);
void xc_whitening_free (XcContext *context, XcWhitening *plan);
/* Valid as long as @plan; its gains are those of the last measurement. */
XcRadialFilter xc_whitening_filter (const XcWhitening *plan);

/* @spectrum is the unscaled transform of @n_samples numbers, padding not
 * counted. A shell without power gets the gain 0. */
bool xc_whitening_measure (XcContext *context, XcWhitening *plan,
    const void *spectrum, XcFormat format, size_t n_samples);
bool xc_whitening_apply (
    XcContext *context, XcRadialFilter filter, const XcFiltering *filtering);

XC_END_DECLS

/* At @frequency cycles per pixel: 0 at 0, and constant after the last shell.
 * Between shells its logarithm is linear, which follows a steep spectrum, and
 * lends little of a weak shell's gain to its neighbours. */
XC_INLINE double
xc_whitening_gain (const XcRadialFilter *filter, double frequency)
{
  const uint32_t last = filter->n_shells - 1;
  const double place =
      XC_MIN (frequency * filter->shells_per_cycle, (double) last);
  const uint32_t below = (uint32_t) place;
  const double low = filter->gains[below];
  const double high = filter->gains[XC_MIN (below + 1, last)];

  if (frequency <= 0)
    return 0;
  if (low == 0 || high == 0)
    return low + high;
  return low * pow (high / low, place - below);
}
