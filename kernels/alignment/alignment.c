#include <stdlib.h>

#include "kernels/alignment/steps.h"
#include "kernels/convert/convert.h"
#include "kernels/fft/fft.h"

/* Frequencies that the B-factor weighs less than this are never touched. */
#define LEAST_WEIGHT 1e-5
#define COST_OF_SHIFT 16

struct XcAlignment {
  XcAlignmentSpec spec;
  XcAlignWork work;
  XcConvert frame_to_float, gain_to_float;
  XcFft *forward, *to_lags, *inverse;
  XcScratch frame, gain, spectra, products, maps, steps, sum;
};

static void
describe_work (XcAlignWork *work, const XcAlignmentSpec *spec)
{
  const double highest = spec->b_factor > 0
      ? fmin (sqrt (-4 * log (LEAST_WEIGHT) / spec->b_factor), 0.5)
      : 0.5;

  *work = (XcAlignWork){ .n_frames = (uint32_t) spec->n_frames,
    .n_frequencies = (spec->sizes[1] / 2 + 1) * spec->sizes[0],
    .b_factor = (float) spec->b_factor,
    .axis_mask = (int32_t) spec->axis_mask };
  for (int axis = 0; axis < 2; axis++) {
    const size_t size = spec->sizes[axis];
    const size_t band = 2 * (size_t) (highest * (double) size) + 1;

    work->sizes[axis] = (int32_t) size;
    work->band[axis] = (int32_t) XC_MIN (band, size);
    work->reach[axis] = (int32_t) XC_MIN (spec->max_step, (size - 1) / 2);
  }
  work->n_in_band = (size_t) (work->band[1] / 2 + 1) * (size_t) work->band[0];
}

static bool
check_band (XcContext *context, const XcAlignWork *work)
{
  const int32_t highest = XC_MIN (work->band[0], work->band[1]) / 2;

  return highest >= XC_MAX (work->axis_mask, 1) ||
      xc_fail (&context->error, XC_ERROR_INVALID,
          "in frames of %dx%d, a B-factor of %g square pixels leaves "
          "frequencies up to index %d, and none is off the masked axes; lower "
          "the B-factor or the mask",
          work->sizes[0], work->sizes[1], work->b_factor, highest);
}

static bool
plan_transforms (XcContext *context, XcAlignment *plan)
{
  const XcAlignWork *work = &plan->work;
  XcFftSpec forward = { .operation = XC_FFT_FORWARD,
    .rank = 2,
    .input_format = XC_FORMAT_F32,
    .output_format = XC_FORMAT_CF32,
    .scale = 1 };
  XcFftSpec inverse = { .operation = XC_FFT_INVERSE,
    .rank = 2,
    .input_format = XC_FORMAT_CF32,
    .output_format = XC_FORMAT_F32,
    .scale = 1 / ((double) work->sizes[0] * work->sizes[1]) };
  XcFftSpec to_lags = inverse;

  for (int axis = 0; axis < 2; axis++) {
    const size_t size = plan->spec.sizes[axis];
    const size_t reach = (size_t) work->reach[axis];
    const XcFftSamples pixels = { .count = size };
    const XcFftSamples frequencies = { .selection = XC_FFT_BAND,
      .count = size };

    forward.axes[axis] = (XcFftAxis){ size, pixels, frequencies };
    inverse.axes[axis] = (XcFftAxis){ size, frequencies, pixels };
    to_lags.axes[axis] = (XcFftAxis){ size,
      { .selection = XC_FFT_BAND, .count = (size_t) work->band[axis] },
      { .count = 2 * reach + 1, .first = (size - reach) % size } };
  }
  plan->forward = xc_fft_plan (context, &forward);
  plan->inverse =
      plan->forward != NULL ? xc_fft_plan (context, &inverse) : NULL;
  plan->to_lags =
      plan->inverse != NULL ? xc_fft_plan (context, &to_lags) : NULL;
  return plan->to_lags != NULL;
}

static bool
plan_conversion (XcContext *context, const XcAlignment *plan, XcFormat format,
    XcConvert *conversion, XcScratch *floats)
{
  return format == XC_FORMAT_UNKNOWN ||
      (xc_convert_plan (context, conversion,
           &(XcConvertSettings){
               .from = format, .to = XC_FORMAT_F32, .scale = 1 }) &&
          xc_scratch_reserve (
              context, floats, xc_fft_input_bytes (plan->forward)));
}

static bool
reserve (XcContext *context, XcAlignment *plan)
{
  const size_t n_frames = plan->spec.n_frames;
  const size_t spectrum_bytes = xc_fft_output_bytes (plan->forward);

  if (!xc_scratch_reserve (
          context, &plan->spectra, n_frames * spectrum_bytes) ||
      !xc_scratch_reserve (context, &plan->sum, spectrum_bytes) ||
      !xc_scratch_reserve (context, &plan->products,
          n_frames * xc_fft_input_bytes (plan->to_lags)) ||
      !xc_scratch_reserve (context, &plan->maps,
          n_frames * xc_fft_output_bytes (plan->to_lags)) ||
      !xc_scratch_reserve (
          context, &plan->steps, n_frames * 2 * sizeof (float)))
    return false;
  plan->work.spectra = plan->spectra.data;
  plan->work.sum = plan->sum.data;
  plan->work.products = plan->products.data;
  plan->work.maps = plan->maps.data;
  plan->work.steps = plan->steps.data;
  return true;
}

XcAlignment *
xc_alignment_plan (XcContext *context, const XcAlignmentSpec *spec)
{
  XcAlignment *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcAlignment){ .spec = *spec };
  describe_work (&plan->work, spec);
  if (plan_transforms (context, plan) && check_band (context, &plan->work) &&
      plan_conversion (
          context, plan, spec->format, &plan->frame_to_float, &plan->frame) &&
      plan_conversion (context, plan, spec->gain_format, &plan->gain_to_float,
          &plan->gain) &&
      reserve (context, plan))
    return plan;
  xc_alignment_free (context, plan);
  return NULL;
}

void
xc_alignment_free (XcContext *context, XcAlignment *plan)
{
  if (plan == NULL)
    return;
  xc_fft_free (context, plan->forward);
  xc_fft_free (context, plan->to_lags);
  xc_fft_free (context, plan->inverse);
  xc_scratch_free (context, &plan->frame);
  xc_scratch_free (context, &plan->gain);
  xc_scratch_free (context, &plan->spectra);
  xc_scratch_free (context, &plan->products);
  xc_scratch_free (context, &plan->maps);
  xc_scratch_free (context, &plan->steps);
  xc_scratch_free (context, &plan->sum);
  free (plan);
}

bool
xc_alignment_add (XcContext *context, XcAlignment *plan, const void *frames,
    const void *gain, size_t first, size_t count)
{
  const size_t n_pixels = plan->spec.sizes[0] * plan->spec.sizes[1];
  const size_t frame_bytes = n_pixels * xc_format_size (plan->spec.format);
  const XcGainWork gaining = { plan->frame.data, plan->gain.data };
  XcPhasor *spectra = plan->spectra.data;

  if (gain != NULL && first == 0 &&
      !xc_convert_run (
          context, &plan->gain_to_float, gain, plan->gain.data, n_pixels))
    return false;
  for (size_t i = 0; i < count; i++)
    if (!xc_convert_run (context, &plan->frame_to_float,
            (const char *) frames + i * frame_bytes, gaining.frame, n_pixels) ||
        (gain != NULL && !xc_apply_gain (context, &gaining, n_pixels, 1)) ||
        !xc_fft_run (context, plan->forward, gaining.frame, NULL,
            spectra + (first + i) * plan->work.n_frequencies, 1))
      return false;
  return true;
}

static bool
run_round (XcContext *context, XcAlignment *plan)
{
  const XcAlignWork *work = &plan->work;
  const size_t n_frames = work->n_frames;

  return xc_cross_with_others (
             context, work, work->n_in_band, 2 * n_frames * COST_OF_SHIFT) &&
      xc_fft_run (context, plan->to_lags, work->products, NULL, plan->maps.data,
          n_frames) &&
      xc_find_steps (context, work, n_frames,
          xc_fft_output_bytes (plan->to_lags) / sizeof (float)) &&
      xc_move_frames (context, work, n_frames, 1);
}

bool
xc_alignment_finish (XcContext *context, XcAlignment *plan, XcAligned output)
{
  XcAlignWork *work = &plan->work;
  const size_t n_frames = work->n_frames;

  work->output = output;
  for (int axis = 0; axis < 2; axis++)
    if (!xc_fill (context, output.shifts[axis], 0, n_frames * sizeof (float)))
      return false;
  for (unsigned round = 0; round < plan->spec.n_rounds; round++)
    if (!run_round (context, plan))
      return false;
  return xc_sum_frames (
             context, work, work->n_frequencies, n_frames * COST_OF_SHIFT) &&
      xc_fft_run (context, plan->inverse, work->sum, NULL, output.sum, 1);
}
