#include "kernels/convert/convert.h"

#include <float.h>

#include "kernels/convert/no-data.h"
#include "kernels/convert/steps.h"

XcFormat
xc_convert_floating_format (XcFormat format)
{
  if (!xc_format_is_integer (format))
    return format;

  const XcFormat part =
      xc_part_is_narrow (xc_part_of (format)) ? XC_FORMAT_F32 : XC_FORMAT_F64;
  return xc_format_is_complex (format) ? xc_format_complex_of (part) : part;
}

XcFormat
xc_convert_default_format (XcFormat format, XcConvertTake take)
{
  const XcFormat part = xc_part_of (format);

  if (take == XC_TAKE_WHOLE)
    return format;
  if (take == XC_TAKE_REAL || take == XC_TAKE_IMAG)
    return part == XC_FORMAT_CI4 ? XC_FORMAT_I8 : part;
  return xc_part_is_narrow (part) ? XC_FORMAT_F32 : XC_FORMAT_F64;
}

static bool
check (const XcConvertSettings *settings, XcError *error)
{
  const char *from = xc_format_name (settings->from);
  const XcFormat part = xc_part_of (settings->from);

  if (settings->take == XC_TAKE_WHOLE &&
      xc_format_is_complex (settings->from) &&
      !xc_format_is_complex (settings->to))
    return xc_fail (error, XC_ERROR_INVALID,
        "the input is complex (%s), so the real format %s would lose its "
        "imaginary part; choose a complex format such as cf32, or set "
        "part to abs, arg, real, imag or power",
        from, xc_format_name (settings->to));
  if (settings->real_nibble_low && part != XC_FORMAT_CI4)
    return xc_fail (error, XC_ERROR_INVALID,
        "the input is %s, and only ci4 has a nibble order", from);
  if (settings->offset_binary &&
      (xc_part_is_float (part) || xc_part_is_unsigned (part)))
    return xc_fail (error, XC_ERROR_INVALID,
        "the input is %s, but offset binary must come labelled as the signed "
        "integers that it stands for, such as i8, ci4 or ci8",
        from);
  return true;
}

static bool
is_long_integer (XcFormat format)
{
  return format == XC_FORMAT_U64 || format == XC_FORMAT_I64;
}

static bool
floats_suffice (XcFormat from, XcFormat to, double scale)
{
  int exponent;

  if (!xc_part_is_narrow (from) || !xc_part_is_narrow (to) ||
      fabs (scale) > FLT_MAX || (double) (float) scale != scale)
    return false;
  /* The one rounding is the product's. */
  if (to == XC_FORMAT_F32)
    return true;
  /* A power of 2 rounds only subnormal products, which bf16 alone can hold. */
  return to == XC_FORMAT_BF16 ? fabs (scale) == 1
                              : fabs (frexp (scale, &exponent)) == 0.5;
}

static XcConvertMethod
choose_method (const XcConvertSettings *settings)
{
  if (settings->scale == 1 &&
      (settings->from == settings->to ||
          (is_long_integer (settings->from) && is_long_integer (settings->to))))
    return XC_CONVERT_AS_WORDS;
  return floats_suffice (xc_part_of (settings->from), xc_part_of (settings->to),
             settings->scale)
      ? XC_CONVERT_VIA_FLOAT
      : XC_CONVERT_VIA_DOUBLE;
}

static void
plan_numbers (XcConvert *plan, XcConvertSettings settings)
{
  if (settings.take == XC_TAKE_REAL && plan->parts_per_input == 1)
    settings.take = XC_TAKE_WHOLE;

  plan->numbers = (XcNumberPlan){ .take = settings.take,
    .scale = settings.scale,
    .keeps_imaginary =
        settings.take == XC_TAKE_WHOLE && plan->parts_per_input == 2 };
  xc_no_data_plan (&plan->numbers, &settings);
  if (settings.take == XC_TAKE_WHOLE && !plan->numbers.marks_no_data)
    return;

  /* Decoding must leave the input's values as they are. */
  plan->method = XC_CONVERT_AS_NUMBERS;
  plan->scale = 1;
  plan->rounds_to_odd = false;
}

bool
xc_convert_plan (
    XcContext *context, XcConvert *plan, const XcConvertSettings *settings)
{
  const XcFormat from = xc_part_of (settings->from);
  const XcFormat to = xc_part_of (settings->to);
  const bool from_complex = xc_format_is_complex (settings->from);
  const uint64_t sign_bits = (UINT64_MAX / xc_part_mask (from))
      << (xc_part_width (from) - 1);

  *plan = (XcConvert){
    .method = choose_method (settings),
    .from_part = from,
    .to_part = to,
    .parts_per_input = from_complex ? 2 : 1,
    .parts_per_output = xc_format_is_complex (settings->to) ? 2 : 1,
    .adds_imaginary = !from_complex && xc_format_is_complex (settings->to),
    .swaps_nibbles = settings->real_nibble_low,
    .rounds_to_odd = settings->scale == 1 && to != XC_FORMAT_F64,
    .flipped_bits = settings->offset_binary ? sign_bits : 0,
    .scale = settings->scale,
    .cpu_level = xc_cpu_level (),
  };
  plan_numbers (plan, *settings);
  return check (settings, &context->error);
}

bool
xc_convert_run (XcContext *context, const XcConvert *plan, const void *input,
    void *output, size_t count)
{
  return XC_ON_BACKEND (context, xc_convert_run) (
      context, plan, input, output, count * plan->parts_per_input);
}
