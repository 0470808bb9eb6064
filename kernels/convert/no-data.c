#include "kernels/convert/no-data.h"

#include "kernels/runtime/part.h"

static double
rounded_to (XcFormat part, double value)
{
  return xc_part_to_double (part, xc_part_from_double (part, value));
}

double
xc_no_data_in (XcFormat format, double value)
{
  const XcFormat part = xc_part_of (format);

  return xc_part_is_float (part) ? rounded_to (part, value) : value;
}

static unsigned
significant_bits (XcFormat part)
{
  switch (part) {
    case XC_FORMAT_F16:
      return 11;
    case XC_FORMAT_BF16:
      return 8;
    case XC_FORMAT_F32:
      return 24;
    case XC_FORMAT_F64:
      return 53;
    default:
      return xc_part_width (part) - !xc_part_is_unsigned (part);
  }
}

static bool
holds_every_value (XcFormat to, XcFormat from)
{
  if (xc_part_is_float (from))
    return to == from ||
        (xc_part_is_float (to) && xc_part_width (to) > xc_part_width (from));
  return significant_bits (to) >= significant_bits (from) &&
      (xc_part_is_unsigned (from) || !xc_part_is_unsigned (to));
}

/* Data that would round to the value is moved to the next integer, or beyond
 * 2^53 to the next double. */
static void
reserve_integer (XcNumberPlan *plan, XcFormat part)
{
  const double lowest = rounded_to (part, -INFINITY);
  const double highest = rounded_to (part, INFINITY);
  const double end = xc_part_is_unsigned (part) ? highest : lowest;
  const double old = plan->old_no_data;
  const double value = rounded_to (part, old) == old ? old : end;
  const double below = fmin (value - 1, nextafter (value, -INFINITY));
  const double above = fmax (value + 1, nextafter (value, INFINITY));

  plan->new_no_data = value;
  plan->taken_from = value == lowest ? -INFINITY : value - 0.5;
  plan->taken_to = value == highest ? INFINITY : value + 0.5;
  plan->below = value == lowest ? above : below;
  plan->above = value == highest ? below : above;
}

void
xc_no_data_plan (XcNumberPlan *plan, const XcConvertSettings *settings)
{
  const XcFormat from = xc_part_of (settings->from);
  const XcFormat to = xc_part_of (settings->to);
  const bool is_whole = settings->take == XC_TAKE_WHOLE;

  plan->old_no_data = xc_no_data_in (settings->from, settings->no_data);
  plan->new_no_data = plan->taken_from = plan->taken_to = NAN;
  if (!settings->has_no_data)
    return;

  /* Distinct numbers stay distinct, so the old value still serves. */
  if (is_whole && settings->scale == 1 && holds_every_value (to, from)) {
    plan->new_no_data = plan->old_no_data;
    return;
  }
  if (!xc_part_is_float (to))
    reserve_integer (plan, to);
  /* Between floats a NaN stays one by itself. */
  plan->marks_no_data =
      !is_whole || !xc_part_is_float (to) || !isnan (settings->no_data);
}
