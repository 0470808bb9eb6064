/* A naive account of the number formats, which shares no code with the kernels.
 * Data is seen as parts: one for a real number and two for a complex one. */
#pragma once

#include <glib.h>

#include "kernels/runtime/format.h"

#define TEST_FOR_EACH_FORMAT(format) \
  for (XcFormat format = XC_FORMAT_U8; (format) < XC_N_FORMATS; (format)++)

guint test_parts_in (XcFormat format);
/* Exact, for every format. */
long double test_get_part (XcFormat format, gconstpointer data, gsize index);
/* Rounds to nearest even. Integers saturate, and take 0 for a NaN. */
void test_set_part (
    XcFormat format, gpointer data, gsize index, long double value);
