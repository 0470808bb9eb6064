/* Where a direction appears in a snapshot, and whether that has changed. */
#pragma once

#include <math.h>

#include "kernels/astrometry/astrometry.h"
#include "kernels/runtime/each.h"

/* A source and its offset, as vectors along l, m and n. */
typedef struct {
  float direction[3];
  float offset[3];
  float is_known;
  float moved; /* since the overlaps were made */
} XcWarpSource;

/* In the back end's memory, so that the host never waits to decide. */
typedef struct {
  double slant[2]; /* that the overlaps are for */
  double largest_slant;
  double largest_offset;
  bool has_overlaps;
  bool is_stale;
} XcWarpState;

typedef struct {
  double axes[3][3];
  double depth; /* 1 - n at the image's corner */
  double tolerance;
  double wavelength_squared;
  const double *slant;
  const double *ionosphere;
  size_t n_sources;
  XcWarpSource *sources;
  XcWarpSource *used_sources;
  XcWarpState *state;
} XcWarp;

XC_INLINE void
xc_warp_place_source_item (const XcWarp *warp, size_t item)
{
  const double *terms = warp->ionosphere + 4 * item;
  const double sin_ra = sin (terms[0]), cos_ra = cos (terms[0]);
  const double sin_dec = sin (terms[1]), cos_dec = cos (terms[1]);
  const double east = terms[2] * warp->wavelength_squared;
  const double north = terms[3] * warp->wavelength_squared;
  const double direction[3] = { cos_dec * cos_ra, cos_dec * sin_ra, sin_dec };
  const double offset[3] = { -east * sin_ra - north * sin_dec * cos_ra,
    east * cos_ra - north * sin_dec * sin_ra, north * cos_dec };
  /* NaN fails this too. */
  const bool is_known = xc_dot3 (offset, offset) < 1;
  XcWarpSource *source = &warp->sources[item];
  XcWarpSource *used = &warp->used_sources[item];
  float moved = 0;

  if (warp->state->is_stale)
    *used = *source;
  source->is_known = is_known ? 1 : 0;
  for (int i = 0; i < 3; i++) {
    source->direction[i] =
        is_known ? (float) xc_dot3 (warp->axes[i], direction) : 0;
    source->offset[i] = is_known ? (float) xc_dot3 (warp->axes[i], offset) : 0;
    moved += fabsf (source->direction[i] - used->direction[i]) +
        fabsf (source->offset[i] - used->offset[i]);
  }
  source->moved = moved;
}

XC_DEFINE_EACH (xc_warp_place_source, XcWarp)

/* One item. */
XC_INLINE void
xc_warp_compare_item (const XcWarp *warp, size_t item)
{
  XcWarpState state = *warp->state;
  const double a = warp->slant[0], b = warp->slant[1];
  float moved = 0, offset_squared = 0;

  for (size_t i = 0; i < warp->n_sources; i++) {
    const float *offset = warp->sources[i].offset;

    moved = fmaxf (moved, warp->sources[i].moved);
    offset_squared = fmaxf (offset_squared,
        offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2]);
  }
  state.largest_slant = fmax (state.largest_slant, hypot (a, b));
  state.largest_offset =
      fmax (state.largest_offset, sqrt ((double) offset_squared));
  state.is_stale = !state.has_overlaps ||
      !(moved + warp->depth * hypot (a - state.slant[0], b - state.slant[1]) <=
          warp->tolerance);
  state.has_overlaps = true;
  if (state.is_stale) {
    state.slant[0] = a;
    state.slant[1] = b;
  }
  *warp->state = state;
}

XC_DEFINE_EACH (xc_warp_compare, XcWarp)

/* Adds the sources' offsets, weighted by the inverse fourth power of distance
 * (Shepard, 1968). */
XC_INLINE void
xc_warp_refract (const XcWarp *warp, double lmn[3])
{
  const float here[3] = { (float) lmn[0], (float) lmn[1], (float) lmn[2] };
  float sums[3] = { 0, 0, 0 };
  float total = 0;

  for (size_t s = 0; s < warp->n_sources; s++) {
    const XcWarpSource *source = &warp->sources[s];
    float squared = 1e-14F;

    for (int i = 0; i < 3; i++)
      squared +=
          (here[i] - source->direction[i]) * (here[i] - source->direction[i]);

    const float weight = source->is_known / (squared * squared);
    total += weight;
    for (int i = 0; i < 3; i++)
      sums[i] += weight * source->offset[i];
  }
  if (total == 0)
    return;
  for (int i = 0; i < 3; i++)
    lmn[i] += sums[i] / total;

  const double scale = 1 / sqrt (xc_dot3 (lmn, lmn));
  for (int i = 0; i < 3; i++)
    lmn[i] *= scale;
}

/* Gives l' and m' of an ICRS @direction, and returns its height above the plane
 * of the array. A direction below that takes the place of the horizon, or it
 * would see the sky's mirror image. */
XC_INLINE double
xc_warp_project (const XcWarp *warp, const double direction[3], double place[2])
{
  const double zenith[3] = { -warp->state->slant[0], -warp->state->slant[1],
    1 };
  double lmn[3];

  for (int i = 0; i < 3; i++)
    lmn[i] = xc_dot3 (warp->axes[i], direction);
  xc_warp_refract (warp, lmn);

  const double height = xc_dot3 (zenith, lmn);
  if (height < 0) {
    const double along = height / xc_dot3 (zenith, zenith);
    const double scale = 1 / sqrt (fmax (1 - along * height, 1e-30));

    for (int i = 0; i < 3; i++)
      lmn[i] = (lmn[i] - along * zenith[i]) * scale;
  }
  for (int i = 0; i < 2; i++)
    place[i] = lmn[i] + zenith[i] * (1 - lmn[2]);
  return height;
}

/* The square of that height, from l' and m'. A solid angle is an area of the
 * image divided by the height. */
XC_INLINE double
xc_warp_height_squared (const double slant[2], double l, double m)
{
  const double half = 1 - slant[0] * l - slant[1] * m;

  return half * half -
      (1 + slant[0] * slant[0] + slant[1] * slant[1]) * (l * l + m * m);
}
