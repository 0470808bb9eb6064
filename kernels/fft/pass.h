/* A pass transforms the lines of arrays along one axis. Only lines that hold
 * data are there, and their steps do the transposing. */
#pragma once

#include "kernels/fft/fft.h"

XC_BEGIN_DECLS

/* A line has three indices. Neighbours on the inner one are done together. */
enum {
  XC_LINE_ARRAY,
  XC_LINE_OUTER,
  XC_LINE_INNER,
  XC_LINE_INDICES
};

#define XC_FFT_ABSENT UINT32_MAX
/* Added to an index whose sample counts half at this position. */
#define XC_FFT_HALVED 0x80000000U

/* What a pass reads or writes. Steps count numbers of the format. */
typedef struct {
  XcFormat format;
  size_t step;
  size_t line_steps[XC_LINE_INDICES];
  /* A run of samples; or, if there is a table on the back end, the index of the
   * sample at each position. */
  uint32_t first;
  uint32_t count;
  const uint32_t *indices;
  /* Only for a GPU's cf32 output: 2^this samples adjoin, and the step leads
   * from one such group to the next. */
  uint32_t group_bits;
} XcFftSide;

/* If the input or the output is real, the spectrum is the half one. As in
 * NumPy, an inverse then ignores the imaginary parts at 0 and N / 2. */
typedef struct {
  XcFftOperation operation;
  uint32_t length;
  bool is_double;
  /* Inner neighbours belong to one array, so they may share their rounding
   * errors and NaNs. Otherwise the inner index counts the arrays. */
  bool may_pair;
  double scale;
  /* Where they count arrays, these are the most of a batch. */
  size_t n_lines[XC_LINE_INDICES];
  XcFftSide input;
  XcFftSide reference; /* all of its positions, one after the other */
  XcFftSide output;
} XcFftPass;

typedef struct {
  const void *input;
  const void *reference;
  void *output;
  size_t n_lines[XC_LINE_INDICES];
} XcFftBatch;

/* What runs a pass. Each kind begins with this. */
typedef struct XcFftEngine XcFftEngine;
struct XcFftEngine {
  char name[96];
  bool (*run) (XcContext *context, XcFftEngine *self, const XcFftBatch *batch);
  void (*free) (XcContext *context, XcFftEngine *self);
};

/* These copy @pass, and return NULL when they fail. */
XcFftEngine *xc_fft_engine_cpu (XcContext *context, const XcFftPass *pass);
XcFftEngine *xc_fft_engine_cuda (XcContext *context, const XcFftPass *pass);

/* Checks @samples, and sets the samples of @side, whose table @table holds. */
bool xc_fft_place_samples (XcContext *context, const XcFftSamples *samples,
    size_t length, bool is_half_axis, bool is_input, XcFftSide *side,
    XcScratch *table);

XC_END_DECLS

/* The sample at @position, perhaps with XC_FFT_HALVED; or XC_FFT_ABSENT. */
XC_INLINE uint32_t
xc_fft_index_at (const XcFftSide *side, uint32_t length, uint32_t position)
{
  if (side->indices != NULL)
    return side->indices[position];

  const uint32_t index = position - side->first;
  const uint32_t wrapped = XC_MIN (index, index + length);
  return wrapped < side->count ? wrapped : XC_FFT_ABSENT;
}

XC_INLINE bool
xc_fft_has_product (XcFftOperation operation)
{
  return operation != XC_FFT_FORWARD && operation != XC_FFT_INVERSE;
}

XC_INLINE bool
xc_fft_is_real (const XcFftSide *side)
{
  return side->format == XC_FORMAT_F16 || side->format == XC_FORMAT_F32 ||
      side->format == XC_FORMAT_F64;
}

/* Two real lines can be the two parts of a complex one. */
XC_INLINE bool
xc_fft_pairs_lines (const XcFftPass *pass)
{
  return pass->may_pair &&
      (xc_fft_is_real (&pass->input) || xc_fft_is_real (&pass->output));
}

/* Its neighbouring lines are closer than its neighbouring samples. */
XC_INLINE bool
xc_fft_lies_across_lines (const XcFftSide *side)
{
  return side->group_bits == 0 && side->step > 1 &&
      side->step > side->line_steps[XC_LINE_INNER];
}

XC_INLINE bool
xc_fft_is_half (const XcFftPass *pass, const XcFftSide *side)
{
  return !xc_fft_is_real (side) &&
      (xc_fft_is_real (&pass->input) || xc_fft_is_real (&pass->output));
}

/* The positions that reading or writing visits: those of a half spectrum each
 * stand for their mirror too. */
XC_INLINE uint32_t
xc_fft_count_visits (const XcFftPass *pass, const XcFftSide *side)
{
  return xc_fft_is_half (pass, side) ? pass->length / 2 + 1 : pass->length;
}
