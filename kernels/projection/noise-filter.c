#include "kernels/projection/noise-filter.h"

#include <stdlib.h>

static bool
download_gains (XcContext *context, XcRadialFilter measured, XcNoiseFilter *to)
{
  const size_t size = measured.n_shells * sizeof (double);
  double *gains = xc_host_alloc (size, &context->error);

  to->radial = measured;
  to->radial.gains = gains;
  return gains != NULL && xc_download (context, gains, measured.gains, size);
}

bool
xc_noise_filter_measure (XcContext *context, XcNoiseFilter *filter,
    const float *image, size_t n_rows, size_t n_columns, double pixel)
{
  const XcSpectrumShape shape = { 2, { n_rows, n_columns }, true };
  XcFftSpec spec = { .operation = XC_FFT_FORWARD,
    .rank = 2,
    .input_format = XC_FORMAT_F32,
    .output_format = XC_FORMAT_CF32,
    .scale = 1 };
  XcScratch pixels = { 0 }, spectrum = { 0 };

  for (int i = 0; i < 2; i++)
    spec.axes[i] = (XcFftAxis){ shape.lengths[i], { .count = shape.lengths[i] },
      { .selection = XC_FFT_BAND, .count = shape.lengths[i] } };
  filter->pixel = pixel;

  XcFft *forward = xc_fft_plan (context, &spec);
  XcWhitening *whitening =
      forward != NULL ? xc_whitening_plan (context, &shape) : NULL;
  const bool ok = whitening != NULL &&
      xc_scratch_upload (
          context, &pixels, image, xc_fft_input_bytes (forward)) &&
      xc_scratch_reserve (context, &spectrum, xc_fft_output_bytes (forward)) &&
      xc_fft_run (context, forward, pixels.data, NULL, spectrum.data, 1) &&
      xc_whitening_measure (context, whitening, spectrum.data, XC_FORMAT_CF32,
          n_rows * n_columns) &&
      download_gains (context, xc_whitening_filter (whitening), filter);
  if (whitening != NULL)
    xc_whitening_free (context, whitening);
  xc_fft_free (context, forward);
  xc_scratch_free (context, &pixels);
  xc_scratch_free (context, &spectrum);
  return ok;
}

void
xc_noise_filter_clear (XcNoiseFilter *filter)
{
  free ((void *) filter->radial.gains);
  filter->radial.gains = NULL;
}

double
xc_noise_filter_gain (const void *filter, double frequency)
{
  const XcNoiseFilter *noise = filter;

  return xc_whitening_gain (&noise->radial, frequency * noise->pixel);
}
