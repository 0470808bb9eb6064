/* What the imager does to each pixel after the FFT. */
#pragma once

#include "kernels/imager/imager.h"
#include "kernels/runtime/each.h"
#include "kernels/runtime/trig.h"

/* Of the correction along w, from the middle depth to the farthest. */
#define XC_DEPTH_STEPS 4096

typedef struct {
  XcGridGeometry grid;
  uint32_t n_pixels;
  /* One over the window's transform: at each column, and then at each step of
   * depth. */
  const float *corrections;
  const float *transforms; /* [layer][plane][pixel] */
  float *stack;            /* [plane][pixel] */
  size_t first_layer, n_layers;
  const double *weights;
  XcImages output;
} XcImaging;

/* Of the pixel that is so far from the centre. */
XC_INLINE double
xc_offset_depth (const XcGridGeometry *grid, int32_t x, int32_t y)
{
  const double l = x * grid->pixel, m = y * grid->pixel;

  return xc_sky_depth (l * l + m * m);
}

/* Counted from the middle depth. */
XC_INLINE double
xc_pixel_depth (const XcGridGeometry *grid, uint32_t pixel)
{
  const int32_t centre = grid->size / 2;

  return xc_offset_depth (grid,
             (int32_t) (pixel % (uint32_t) grid->size) - centre,
             (int32_t) (pixel / (uint32_t) grid->size) - centre) -
      xc_grid_middle_depth (grid);
}

XC_INLINE void
xc_stack_layers_item (const XcImaging *work, size_t pixel)
{
  const XcGridGeometry *grid = &work->grid;
  const double turns_per_plane =
      xc_grid_w_step (grid) * xc_pixel_depth (grid, (uint32_t) pixel);
  const float *next = work->transforms + pixel;
  float sums[XC_GRID_MAX_PLANES] = { 0 };

  for (int i = 0; i < XC_GRID_MAX_PLANES; i++)
    if (i < grid->n_planes && work->first_layer > 0)
      sums[i] = work->stack[(size_t) i * work->n_pixels + pixel];

  for (size_t layer = work->first_layer;
       layer < work->first_layer + work->n_layers; layer++) {
    const size_t w_plane = layer / 2;
    const double turns =
        turns_per_plane * ((double) w_plane - 0.5 * grid->window.support);
    float sine, cosine;

    xc_sincos_turns ((float) (turns - rint (turns)), &sine, &cosine);
    for (int i = 0; i < XC_GRID_MAX_PLANES; i++)
      if (i < grid->n_planes)
        sums[i] += (layer % 2 == 0 ? cosine : -sine) *
            next[(size_t) i * work->n_pixels];
    next += (size_t) grid->n_planes * work->n_pixels;
  }

  for (int i = 0; i < XC_GRID_MAX_PLANES; i++)
    if (i < grid->n_planes)
      work->stack[(size_t) i * work->n_pixels + pixel] = sums[i];
}

XC_INLINE float
xc_depth_correction (const XcImaging *work, uint32_t pixel)
{
  const float *table = work->corrections + work->grid.size;
  const double steps = fabs (xc_pixel_depth (&work->grid, pixel)) /
      xc_grid_middle_depth (&work->grid) * XC_DEPTH_STEPS;

  if (isnan (steps))
    return NAN;

  const int step = XC_MIN ((int) steps, XC_DEPTH_STEPS - 1);
  return table[step] + (float) (steps - step) * (table[step + 1] - table[step]);
}

XC_INLINE void
xc_correct_pixels_item (const XcImaging *work, size_t item)
{
  const XcGridGeometry *grid = &work->grid;
  const size_t n_planes = (size_t) grid->n_planes,
               n_images = n_planes - grid->has_psf;
  const size_t image = item / work->n_pixels;
  const uint32_t pixel = (uint32_t) (item % work->n_pixels),
                 size = (uint32_t) grid->size;
  const float *from = (grid->n_w > 0 ? work->stack : work->transforms) +
      image * n_planes * work->n_pixels + pixel;
  const double *weights = work->weights + image * n_planes;
  const float correction = work->corrections[pixel / size] *
      work->corrections[pixel % size] *
      (grid->n_w > 0 ? xc_depth_correction (work, pixel) : 1);
  float values[XC_GRID_MAX_PLANES] = { 0 };

  for (size_t i = 0; i < XC_GRID_MAX_PLANES; i++)
    if (i < n_planes)
      values[i] = weights[i] > 0
          ? from[i * work->n_pixels] * correction / (float) weights[i]
          : NAN;
  for (size_t i = 0; i < XC_GRID_MAX_PLANES; i++)
    if (i < n_images)
      work->output.images[(image * n_images + i) * work->n_pixels + pixel] =
          values[i];
    else if (i < n_planes)
      work->output.psf[item] = values[i];
  for (size_t i = 0; i < n_images && pixel == 0; i++)
    work->output.weights[image * n_images + i] = weights[i];
}

typedef struct {
  size_t n_planes, n_pixels;
  bool ends_in_pair;
  const float *factors;
  float *images;
} XcImageScaling;

/* Items are [image][pixel]. */
XC_INLINE void
xc_scale_pixels_item (const XcImageScaling *work, size_t item)
{
  const size_t n_pixels = work->n_pixels;
  size_t at = item / n_pixels * work->n_planes * n_pixels + item % n_pixels;

  for (size_t i = work->ends_in_pair ? 2 : 0; i < work->n_planes;
       i++, at += n_pixels)
    work->images[at] *= work->factors[at];
  if (work->ends_in_pair) {
    const float real = work->images[at], imag = work->images[at + n_pixels];
    const float *factor = work->factors + at;

    work->images[at] = real * factor[0] - imag * factor[n_pixels];
    work->images[at + n_pixels] = real * factor[n_pixels] + imag * factor[0];
  }
}

XC_DEFINE_EACH (xc_scale_pixels, XcImageScaling)
XC_DEFINE_EACH_ON_CUDA (xc_stack_layers, XcImaging)
XC_DEFINE_EACH_ON_CUDA (xc_correct_pixels, XcImaging)
