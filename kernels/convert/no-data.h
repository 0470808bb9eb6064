/* What a conversion does to the value that stands for no data. */
#pragma once

#include "kernels/convert/convert.h"

XC_BEGIN_DECLS

/* What samples of @format that stand for no data are equal to: floats hold the
 * value rounded. */
double xc_no_data_in (XcFormat format, double value);

/* Chooses the output's value, and says whether samples must be marked. */
void xc_no_data_plan (XcNumberPlan *plan, const XcConvertSettings *settings);

XC_END_DECLS
