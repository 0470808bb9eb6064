/* Correlates templates with a reference whose spectrum is kept, and filters and
 * scales both. Without those options a template meets only xc_fft_run(). */
#pragma once

#include "kernels/whitening/whitening.h"

XC_BEGIN_DECLS

/* The value is the power of the filter on the reference's spectrum. */
typedef enum {
  XC_WHITEN_NONE,
  XC_WHITEN_REFERENCE,
  XC_WHITEN_BOTH,
} XcWhiten;

typedef enum {
  XC_SCORE_SUM,
  XC_SCORE_NOISE, /* noise in a map has a sigma of 1 */
  XC_SCORE_ZNCC,  /* only for XC_FFT_CORRELATE, and without whitening */
} XcScore;

typedef struct {
  size_t length; /* of the transform */
  size_t template_size;
  size_t reference_size;
  size_t origin;    /* the index of a template that is put at position 0 */
  size_t first_lag; /* modulo the length */
  size_t n_lags;
} XcCorrelationAxis;

typedef struct {
  XcFftOperation operation; /* one with a product */
  unsigned rank;
  XcCorrelationAxis axes[XC_FFT_MAX_RANK];
  /* The inputs have any formats. The output is complex if their data is. */
  XcFormat template_format;
  XcFormat reference_format;
  XcFormat output_format;
  bool is_double;
  bool keeps_f16_spectrum;
  /* If not 0, the reference is a whole spectrum: the sums times this. */
  double spectrum_scale;
  double clip_sigma; /* 0 for none */
  XcWhiten whiten;
  XcScore score;
} XcCorrelationSetup;

typedef struct XcCorrelation XcCorrelation;

XcCorrelation *xc_correlation_plan (
    XcContext *context, const XcCorrelationSetup *setup);
void xc_correlation_free (XcContext *context, XcCorrelation *plan);
const char *xc_correlation_path (const XcCorrelation *plan);

/* @reference is transformed only if it @is_new, as it must be at first. */
bool xc_correlation_run (XcContext *context, XcCorrelation *plan,
    const void *templates, size_t n_templates, const void *reference,
    bool is_new, void *maps);

XC_END_DECLS
