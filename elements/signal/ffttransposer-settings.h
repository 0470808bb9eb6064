/* From ffttransposer's properties and its input to the transform to run. */
#pragma once

#include "elements/signal/fft-placement.h"
#include "plugin/content/spectrum.h"

/* The value of a choice that is left to the stream. */
#define XCORR_FFT_AUTO (-1)

typedef struct {
  gint is_inverse;
  guint rank;
  gchar *size, *crop, *format;
  XcorrFftPlacement input, output;
  guint64 input_width;
  gboolean pad_rows;
  /* These may be XCORR_FFT_AUTO. */
  gint is_double, is_natural, is_of_real, scaling;
} XcorrFftSettings;

typedef struct {
  XcFftSpec spec;
  GstXcorrSpectrum spectrum; /* at the transform's own size */
  GPtrArray *lists;          /* what the positions of @spec point to */
} XcorrFftJob;

/* Even a job that failed must be cleared. */
gboolean xcorr_fft_job_init (XcorrFftJob *job, const XcorrFftSettings *settings,
    const GstXcorrInfo *input, GError **error);
void xcorr_fft_job_clear (XcorrFftJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrFftJob, xcorr_fft_job_clear)

/* The numbers in a row of @width that FFTW could transform in place. */
static inline guint64
xcorr_fft_padded_width (guint64 width)
{
  return 2 * (width / 2 + 1);
}
