#include <stdlib.h>

#include "kernels/convert/convert.h"
#include "kernels/fftcorrelate/scaling.h"

/* The squared norm of a whitened template t is t . (g * t), where g is the
 * inverse transform of the filter squared. Only lags within the template count,
 * so the convolution is twice its size, not the reference's. */
typedef enum {
  FUSED,
  FROM_SPECTRUM,
  TO_SPECTRUM,
  FILTER_TO_LAGS,
  LAGS_TO_KERNEL,
  CONVOLVE_KERNEL,
  N_TRANSFORMS
} Transform;

typedef enum {
  TEMPLATES,
  REFERENCE,
  WIDE_SPECTRUM, /* before it is whitened into f16, and the filter squared */
  SPECTRUM,
  LAGS,
  KERNEL,
  CONVOLVED,
  N_STORES
} Store;

struct XcCorrelation {
  XcCorrelationSetup setup;
  XcSpectrumShape shape;
  size_t template_count, reference_count;
  double n_points;
  /* Of the arithmetic, and of the spectrum that is kept. */
  XcFormat format, complex_format, spectrum_format;
  /* The spectrum over its plain sums. */
  double spectrum_scale;
  bool keeps_given_spectrum;
  bool converts_templates, converts_reference;
  XcConvert template_conversion, reference_conversion;

  XcFft *transforms[N_TRANSFORMS];
  XcScratch stores[N_STORES];
  XcWhitening *whitening;
  XcScaling scaling;
};

static bool
centres_reference (const XcCorrelationSetup *setup)
{
  return setup->whiten != XC_WHITEN_NONE || setup->score != XC_SCORE_SUM;
}

static bool
whitens_norms (const XcCorrelationSetup *setup)
{
  return setup->whiten == XC_WHITEN_BOTH && setup->score == XC_SCORE_NOISE;
}

static bool
is_transformable (const XcCorrelation *plan, XcFormat format)
{
  const XcFormat part = xc_format_part (format);

  return xc_format_is_complex (format) != plan->shape.is_half &&
      (part == XC_FORMAT_F16 || part == XC_FORMAT_F32 || part == XC_FORMAT_F64);
}

static void
choose_formats (XcCorrelation *plan)
{
  const XcCorrelationSetup *setup = &plan->setup;
  const XcFormat part = setup->is_double ? XC_FORMAT_F64 : XC_FORMAT_F32;
  const bool is_spectrum = setup->spectrum_scale != 0;

  plan->complex_format = xc_format_complex_of (part);
  plan->format = plan->shape.is_half ? part : plan->complex_format;
  plan->converts_templates = !is_transformable (plan, setup->template_format);
  plan->converts_reference =
      !is_spectrum && !is_transformable (plan, setup->reference_format);
  plan->keeps_given_spectrum = is_spectrum && setup->clip_sigma == 0 &&
      !centres_reference (setup) &&
      (!setup->keeps_f16_spectrum || setup->reference_format == XC_FORMAT_CF16);

  plan->spectrum_format = plan->complex_format;
  plan->spectrum_scale = 1;
  if (plan->keeps_given_spectrum) {
    plan->spectrum_format = setup->reference_format;
    plan->spectrum_scale = setup->spectrum_scale;
  } else if (setup->keeps_f16_spectrum) {
    /* Noise is then as large as in the reference, and so fits. */
    plan->spectrum_format = XC_FORMAT_CF16;
    plan->spectrum_scale = 1 / sqrt (plan->n_points);
  }
}

static XcFftSamples
run_from (size_t first, size_t count)
{
  return (XcFftSamples){ XC_FFT_RUN, count, first, NULL };
}

static XcFftAxis
axis_of (Transform transform, const XcCorrelationAxis *axis)
{
  const size_t length = axis->length, size = axis->template_size;
  const size_t n_lags = XC_MIN (2 * size - 1, length);
  const size_t short_length = XC_MIN (xc_fft_good_length (n_lags), length);
  const XcFftSamples all = { .selection = XC_FFT_BAND, .count = length };
  const XcFftSamples data = run_from (0, axis->reference_size);

  switch (transform) {
    case FUSED:
      return (XcFftAxis){ length,
        run_from ((length - axis->origin) % length, size),
        run_from (axis->first_lag, axis->n_lags) };
    case FROM_SPECTRUM:
      return (XcFftAxis){ length, all, data };
    case TO_SPECTRUM:
      return (XcFftAxis){ length, data, all };
    case FILTER_TO_LAGS:
      return (XcFftAxis){ length, all, run_from (length + 1 - size, n_lags) };
    case LAGS_TO_KERNEL:
      return (XcFftAxis){ short_length,
        run_from (short_length + 1 - size, n_lags),
        { .selection = XC_FFT_BAND, .count = short_length } };
    default:
      return (
          XcFftAxis){ short_length, run_from (0, size), run_from (0, size) };
  }
}

/* The scale of an inverse transform is divided by its number of points. */
static bool
plan_transform (XcContext *context, XcCorrelation *plan, Transform transform,
    XcFftOperation operation, XcFormat from, XcFormat to, double scale)
{
  XcFftSpec spec = { .operation = operation,
    .rank = plan->setup.rank,
    .input_format = from,
    .output_format = to,
    .reference_format =
        transform == FUSED ? plan->spectrum_format : plan->complex_format,
    .is_double =
        plan->setup.is_double || xc_format_part (from) == XC_FORMAT_F64 };

  for (unsigned i = 0; i < spec.rank; i++) {
    spec.axes[i] = axis_of (transform, &plan->setup.axes[i]);
    if (operation != XC_FFT_FORWARD)
      scale /= (double) spec.axes[i].length;
  }
  spec.scale = scale;
  plan->transforms[transform] = xc_fft_plan (context, &spec);
  return plan->transforms[transform] != NULL;
}

static bool
plan_conversion (XcContext *context, const XcCorrelation *plan,
    XcConvert *conversion, XcFormat from)
{
  return xc_convert_plan (context, conversion,
      &(XcConvertSettings){ .from = from, .to = plan->format, .scale = 1 });
}

static bool
plan_templates (XcContext *context, XcCorrelation *plan)
{
  const XcCorrelationSetup *setup = &plan->setup;
  const XcFormat lag_format =
      plan->shape.is_half ? XC_FORMAT_F64 : XC_FORMAT_CF64;

  /* A norm needs its template in the format of the convolved one. */
  plan->converts_templates |=
      whitens_norms (setup) && setup->template_format != plan->format;
  if (plan->converts_templates &&
      !plan_conversion (
          context, plan, &plan->template_conversion, setup->template_format))
    return false;
  if (!plan_transform (context, plan, FUSED, setup->operation,
          plan->converts_templates || setup->score != XC_SCORE_SUM
              ? plan->format
              : setup->template_format,
          setup->output_format,
          setup->operation == XC_FFT_PHASE_CORRELATE
              ? 1
              : 1 / plan->spectrum_scale))
    return false;

  /* In doubles, because the filter squared spans many decades. */
  return !whitens_norms (setup) ||
      (plan_transform (context, plan, FILTER_TO_LAGS, XC_FFT_INVERSE,
           XC_FORMAT_CF64, lag_format, 1) &&
          plan_transform (context, plan, LAGS_TO_KERNEL, XC_FFT_FORWARD,
              lag_format, plan->complex_format, 1) &&
          plan_transform (context, plan, CONVOLVE_KERNEL, XC_FFT_CONVOLVE,
              plan->format, plan->format, 1));
}

static bool
plan_reference (XcContext *context, XcCorrelation *plan)
{
  const XcCorrelationSetup *setup = &plan->setup;
  const bool is_spectrum = setup->spectrum_scale != 0;
  const XcFormat from = is_spectrum || plan->converts_reference ||
          setup->clip_sigma > 0 || centres_reference (setup)
      ? plan->format
      : setup->reference_format;

  if (plan->converts_reference &&
      !plan_conversion (
          context, plan, &plan->reference_conversion, setup->reference_format))
    return false;
  if (is_spectrum &&
      !plan_transform (context, plan, FROM_SPECTRUM, XC_FFT_INVERSE,
          setup->reference_format, plan->format, 1 / setup->spectrum_scale))
    return false;
  if (setup->whiten == XC_WHITEN_NONE)
    return plan_transform (context, plan, TO_SPECTRUM, XC_FFT_FORWARD, from,
        plan->spectrum_format, plan->spectrum_scale);

  plan->whitening = xc_whitening_plan (context, &plan->shape);
  return plan->whitening != NULL &&
      plan_transform (context, plan, TO_SPECTRUM, XC_FFT_FORWARD, from,
          plan->complex_format, 1);
}

XcCorrelation *
xc_correlation_plan (XcContext *context, const XcCorrelationSetup *setup)
{
  XcCorrelation *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcCorrelation){ .setup = *setup,
    .shape = { .rank = setup->rank,
        .is_half = !xc_format_is_complex (setup->output_format) },
    .template_count = 1,
    .reference_count = 1,
    .n_points = 1 };
  for (unsigned i = 0; i < setup->rank; i++) {
    plan->shape.lengths[i] = setup->axes[i].length;
    plan->template_count *= setup->axes[i].template_size;
    plan->reference_count *= setup->axes[i].reference_size;
    plan->n_points *= (double) setup->axes[i].length;
  }

  choose_formats (plan);
  if (plan_templates (context, plan) &&
      (plan->keeps_given_spectrum || plan_reference (context, plan)))
    return plan;
  xc_correlation_free (context, plan);
  return NULL;
}

void
xc_correlation_free (XcContext *context, XcCorrelation *plan)
{
  if (plan == NULL)
    return;
  for (int i = 0; i < N_TRANSFORMS; i++)
    xc_fft_free (context, plan->transforms[i]);
  for (int i = 0; i < N_STORES; i++)
    xc_scratch_free (context, &plan->stores[i]);
  xc_whitening_free (context, plan->whitening);
  xc_scaling_clear (context, &plan->scaling);
  free (plan);
}

const char *
xc_correlation_path (const XcCorrelation *plan)
{
  return xc_fft_path (plan->transforms[FUSED]);
}

static bool
transform_into (XcContext *context, XcCorrelation *plan, Transform transform,
    const void *input, Store store, size_t n_arrays)
{
  XcFft *fft = plan->transforms[transform];

  return xc_scratch_reserve (context, &plan->stores[store],
             n_arrays * xc_fft_output_bytes (fft)) &&
      xc_fft_run (context, fft, input,
          transform == CONVOLVE_KERNEL ? plan->stores[KERNEL].data : NULL,
          plan->stores[store].data, n_arrays);
}

/* Points @arrays at @store, for a step that is to write them there. */
static bool
move_to (XcContext *context, XcCorrelation *plan, XcArrays *arrays,
    size_t n_arrays, Store store)
{
  if (!xc_scratch_reserve (context, &plan->stores[store],
          n_arrays * arrays->count * xc_format_size (plan->format)))
    return false;
  arrays->data = plan->stores[store].data;
  arrays->format = plan->format;
  return true;
}

static bool
convert (XcContext *context, XcCorrelation *plan, const XcConvert *conversion,
    XcArrays *arrays, size_t n_arrays, Store store)
{
  const void *input = arrays->data;

  return move_to (context, plan, arrays, n_arrays, store) &&
      xc_convert_run (context, conversion, input, plan->stores[store].data,
          n_arrays * arrays->count);
}

static bool
level_reference (XcContext *context, XcCorrelation *plan, XcArrays *reference,
    double clip_sigma, double norm)
{
  XcLevelWork work = { .arrays = *reference,
    .clip_sigma = clip_sigma,
    .norm = norm,
    .output_format = plan->format };

  if (!move_to (context, plan, reference, 1, REFERENCE))
    return false;
  work.output = plan->stores[REFERENCE].data;
  return xc_scaling_level (context, &plan->scaling, work, 1, true, NULL);
}

static bool
make_norm_kernel (XcContext *context, XcCorrelation *plan)
{
  XcScratch *squared = &plan->stores[WIDE_SPECTRUM];

  return xc_scratch_reserve (context, squared,
             xc_fft_input_bytes (plan->transforms[FILTER_TO_LAGS])) &&
      xc_whitening_apply (context, xc_whitening_filter (plan->whitening),
          &(XcFiltering){ .shape = plan->shape,
              .output = squared->data,
              .output_format = XC_FORMAT_CF64,
              .power = 2,
              .scale = 1 }) &&
      transform_into (context, plan, FILTER_TO_LAGS, squared->data, LAGS, 1) &&
      transform_into (
          context, plan, LAGS_TO_KERNEL, plan->stores[LAGS].data, KERNEL, 1);
}

static bool
whiten (XcContext *context, XcCorrelation *plan, const void *reference)
{
  const Store wide =
      plan->spectrum_format == plan->complex_format ? SPECTRUM : WIDE_SPECTRUM;

  return transform_into (context, plan, TO_SPECTRUM, reference, wide, 1) &&
      xc_whitening_measure (context, plan->whitening, plan->stores[wide].data,
          plan->complex_format, plan->reference_count) &&
      xc_scratch_reserve (context, &plan->stores[SPECTRUM],
          xc_spectrum_count (&plan->shape) *
              xc_format_size (plan->spectrum_format)) &&
      xc_whitening_apply (context, xc_whitening_filter (plan->whitening),
          &(XcFiltering){ .shape = plan->shape,
              .input = plan->stores[wide].data,
              .input_format = plan->complex_format,
              .output = plan->stores[SPECTRUM].data,
              .output_format = plan->spectrum_format,
              .power = plan->setup.whiten,
              .scale = plan->spectrum_scale }) &&
      (!whitens_norms (&plan->setup) || make_norm_kernel (context, plan));
}

static bool
take_reference (XcContext *context, XcCorrelation *plan, const void *data)
{
  const XcCorrelationSetup *setup = &plan->setup;
  XcArrays reference = { data, setup->reference_format, plan->reference_count };
  const double norm =
      setup->score != XC_SCORE_SUM ? sqrt ((double) reference.count) : 0;

  if (setup->spectrum_scale != 0 &&
      !(move_to (context, plan, &reference, 1, REFERENCE) &&
          transform_into (context, plan, FROM_SPECTRUM, data, REFERENCE, 1)))
    return false;
  if (plan->converts_reference &&
      !convert (
          context, plan, &plan->reference_conversion, &reference, 1, REFERENCE))
    return false;
  if (setup->clip_sigma > 0 &&
      !level_reference (context, plan, &reference, setup->clip_sigma, 0))
    return false;
  if (centres_reference (setup) &&
      !level_reference (context, plan, &reference, 0, norm))
    return false;
  if (setup->score == XC_SCORE_ZNCC &&
      !xc_scaling_measure_windows (context, &plan->scaling, setup, reference))
    return false;
  return plan->whitening != NULL ? whiten (context, plan, reference.data)
                                 : transform_into (context, plan, TO_SPECTRUM,
                                       reference.data, SPECTRUM, 1);
}

static bool
normalize_templates (XcContext *context, XcCorrelation *plan,
    XcArrays *templates, size_t n_templates)
{
  XcLevelWork work = {
    .arrays = *templates, .norm = 1, .output_format = plan->format
  };

  if (whitens_norms (&plan->setup) &&
      !transform_into (context, plan, CONVOLVE_KERNEL, templates->data,
          CONVOLVED, n_templates))
    return false;
  if (!move_to (context, plan, templates, n_templates, TEMPLATES))
    return false;
  work.output = plan->stores[TEMPLATES].data;
  return xc_scaling_level (context, &plan->scaling, work, n_templates,
      plan->setup.score == XC_SCORE_ZNCC, plan->stores[CONVOLVED].data);
}

bool
xc_correlation_run (XcContext *context, XcCorrelation *plan,
    const void *templates, size_t n_templates, const void *reference,
    bool is_new, void *maps)
{
  const XcCorrelationSetup *setup = &plan->setup;
  XcArrays arrays = { templates, setup->template_format, plan->template_count };

  if (is_new && !plan->keeps_given_spectrum &&
      !take_reference (context, plan, reference))
    return false;
  if (plan->converts_templates &&
      !convert (context, plan, &plan->template_conversion, &arrays, n_templates,
          TEMPLATES))
    return false;
  if (setup->score != XC_SCORE_SUM &&
      !normalize_templates (context, plan, &arrays, n_templates))
    return false;
  return xc_fft_run (context, plan->transforms[FUSED], arrays.data,
             plan->keeps_given_spectrum ? reference
                                        : plan->stores[SPECTRUM].data,
             maps, n_templates) &&
      (setup->score != XC_SCORE_ZNCC ||
          xc_scaling_weigh (context, &plan->scaling, setup, maps, n_templates));
}
