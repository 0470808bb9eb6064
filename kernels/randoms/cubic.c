#include "kernels/randoms/cubic.h"

#include <math.h>

#define MAX_STEPS 64
/* Newton's method squares the error, so a step this small is the last one. */
#define LAST_STEP 1e-8

static double
value_at (const XcCubic *cubic, double t)
{
  const double *c = cubic->terms;

  return c[0] + t * (c[1] + t * (c[2] + t * c[3]));
}

static double
area_to (const XcCubic *cubic, double t)
{
  const double *c = cubic->terms;

  return t * (c[0] + t * (c[1] / 2 + t * (c[2] * (1.0 / 3) + t * c[3] / 4)));
}

void
xc_cubic_spline (const double (*rows)[2], size_t count, XcCubic *pieces)
{
  double next_bend = 0;

  /* The bends, terms[2], solve a tridiagonal system. On the way down, terms[3]
   * holds how much of the next bend each still lacks. */
  for (size_t i = 0; i + 1 < count; i++) {
    const double width = rows[i + 1][0] - rows[i][0];
    const double slope = (rows[i + 1][1] - rows[i][1]) / width;

    pieces[i] = (XcCubic){ rows[i][0], rows[i + 1][0], { rows[i][1], slope } };
    if (i == 0)
      continue;

    const double *before = pieces[i - 1].terms;
    const double gap = rows[i][0] - rows[i - 1][0];
    const double pivot = 2 * (gap + width) - gap * before[3];
    pieces[i].terms[2] = (3 * (slope - before[1]) - gap * before[2]) / pivot;
    pieces[i].terms[3] = width / pivot;
  }
  for (size_t i = count - 1; i-- > 0;) {
    const double width = pieces[i].hi - pieces[i].lo;
    double *c = pieces[i].terms;

    c[2] -= c[3] * next_bend;
    c[1] -= width * (2 * c[2] + next_bend) / 3;
    c[3] = (next_bend - c[2]) / (3 * width);
    next_bend = c[2];
  }
}

static XcCubic
part_of (const XcCubic *cubic, double lo, double hi)
{
  const double *c = cubic->terms;
  const double t = lo - cubic->lo;

  return (XcCubic){ lo, hi,
    { value_at (cubic, t), c[1] + t * (2 * c[2] + 3 * t * c[3]),
        c[2] + 3 * t * c[3], c[3] } };
}

static bool
is_positive (const XcCubic *cubic, double x)
{
  return value_at (cubic, x - cubic->lo) > 0;
}

static double
find_crossing (const XcCubic *cubic, double inside, double outside)
{
  for (int step = 0; step < MAX_STEPS; step++) {
    const double middle = (inside + outside) / 2;

    if (is_positive (cubic, middle))
      inside = middle;
    else
      outside = middle;
  }
  return inside;
}

size_t
xc_cubic_positive_parts (const XcCubic *cubic, XcCubic *parts)
{
  const double *c = cubic->terms;
  const double q =
      -(c[2] + copysign (sqrt (c[2] * c[2] - 3 * c[3] * c[1]), c[2]));
  /* The turning points; one that does not exist is NaN or infinite. */
  const double turns[2] = { cubic->lo + q / (3 * c[3]), cubic->lo + c[1] / q };
  const double ends[XC_CUBIC_MAX_PARTS] = { fmin (turns[0], turns[1]),
    fmax (turns[0], turns[1]), cubic->hi };
  double lo = cubic->lo;
  size_t n_parts = 0;

  for (int i = 0; i < XC_CUBIC_MAX_PARTS; i++) {
    const double hi = ends[i];

    if (!(hi > lo && hi <= cubic->hi))
      continue;

    const bool starts_positive = is_positive (cubic, lo);
    const bool ends_positive = is_positive (cubic, hi);
    if (starts_positive || ends_positive)
      parts[n_parts++] =
          part_of (cubic, starts_positive ? lo : find_crossing (cubic, hi, lo),
              ends_positive ? hi : find_crossing (cubic, lo, hi));
    lo = hi;
  }
  return n_parts;
}

double
xc_cubic_area (const XcCubic *cubic, double x)
{
  return fmax (0, area_to (cubic, x - cubic->lo));
}

double
xc_cubic_place_of_area (const XcCubic *cubic, double area)
{
  const double width = cubic->hi - cubic->lo;
  double lo = 0;
  double hi = width;
  double t = fmin (area / area_to (cubic, width), 1) * width;

  for (int i = 0; i < MAX_STEPS; i++) {
    const double excess = area_to (cubic, t) - area;
    const double step = excess / value_at (cubic, t);

    lo = excess > 0 ? lo : t;
    hi = excess > 0 ? t : hi;
    t = t - step >= lo && t - step <= hi ? t - step : (lo + hi) / 2;
    if (fabs (step) < LAST_STEP * width)
      break;
  }
  return cubic->lo + t < cubic->hi ? cubic->lo + t : cubic->lo;
}
