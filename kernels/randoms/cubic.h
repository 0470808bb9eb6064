/* One piece of a density that is a cubic in each piece. */
#pragma once

#include "kernels/runtime/macros.h"

typedef struct {
  double lo;
  double hi;
  double terms[4]; /* of the powers of x - lo */
} XcCubic;

/* The natural cubic spline through @count rows of x and y, as count - 1
 * pieces. */
void xc_cubic_spline (const double (*rows)[2], size_t count, XcCubic *pieces);

#define XC_CUBIC_MAX_PARTS 3
/* Gives the parts that are above 0, and their number. */
size_t xc_cubic_positive_parts (const XcCubic *cubic, XcCubic *parts);

/* The integral from lo to @x. */
double xc_cubic_area (const XcCubic *cubic, double x);
/* Its inverse, for a cubic that is not negative. */
double xc_cubic_place_of_area (const XcCubic *cubic, double area);
