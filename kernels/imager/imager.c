#include <stdlib.h>

#include "kernels/fft/fft.h"
#include "kernels/imager/layers-cpu.h"
#include "kernels/imager/pixels.h"

#define PIXEL_COST 20

struct XcImager {
  XcImaging work;
  XcFft *inverse;   /* on CUDA */
  XcLayers *layers; /* on the CPU */
  XcScratch corrections, transforms, stack;
};

static bool
upload_corrections (XcContext *context, XcImager *plan)
{
  const XcGridGeometry *grid = &plan->work.grid;
  const int32_t centre = grid->size / 2;
  const int32_t count = grid->size + (grid->n_w > 0 ? XC_DEPTH_STEPS + 1 : 0);
  const size_t size = (size_t) count * sizeof (float);
  float *table = xc_host_alloc (size, &context->error);

  if (table == NULL)
    return false;
  for (int32_t i = 0; i < count; i++) {
    const double pixels = i < grid->size
        ? i - centre
        : 0.5 * grid->size * (i - grid->size) / XC_DEPTH_STEPS;

    table[i] =
        (float) (1 / xc_window_transform (grid->window, pixels / grid->length));
  }

  const bool is_uploaded =
      xc_scratch_upload (context, &plan->corrections, table, size);
  free (table);
  plan->work.corrections = plan->corrections.data;
  return is_uploaded;
}

XcImager *
xc_imager_plan (XcContext *context, const XcGridGeometry *grid)
{
  const size_t length = (size_t) grid->length, size = (size_t) grid->size;
  const XcFftAxis axis = { length,
    { .selection = XC_FFT_BAND, .count = length },
    { .count = size, .first = length - size / 2 } };
  /* A half, as a grid has each visibility and its conjugate. */
  const XcFftSpec spec = { .operation = XC_FFT_INVERSE,
    .rank = 2,
    .axes = { axis, axis },
    .input_format = XC_FORMAT_CF32,
    .output_format = XC_FORMAT_F32,
    .scale = 0.5 };
  XcImager *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcImager){ .work = { .grid = *grid,
                          .n_pixels = (uint32_t) (size * size) } };
  if (context->backend == XC_BACKEND_CUDA)
    plan->inverse = xc_fft_plan (context, &spec);
  else
    plan->layers = xc_layers_plan (context, grid);
  if ((plan->inverse != NULL || plan->layers != NULL) &&
      upload_corrections (context, plan))
    return plan;
  xc_imager_free (context, plan);
  return NULL;
}

void
xc_imager_free (XcContext *context, XcImager *plan)
{
  if (plan == NULL)
    return;
  xc_fft_free (context, plan->inverse);
  xc_layers_free (context, plan->layers);
  xc_scratch_free (context, &plan->corrections);
  xc_scratch_free (context, &plan->transforms);
  xc_scratch_free (context, &plan->stack);
  free (plan);
}

static bool
take_cpu (XcContext *context, XcImager *plan, const float *grids,
    size_t first_layer, size_t n_layers)
{
  XcImaging *work = &plan->work;
  const bool stacks = work->grid.n_w > 0;
  const size_t layer_bytes =
      (size_t) work->grid.n_planes * work->n_pixels * sizeof (float);
  XcScratch *to = stacks ? &plan->stack : &plan->transforms;

  if (!xc_scratch_reserve (context, to, (stacks ? 1 : n_layers) * layer_bytes))
    return false;
  work->transforms = plan->transforms.data;
  work->stack = plan->stack.data;
  return xc_layers_run (
      context, plan->layers, grids, first_layer, n_layers, to->data);
}

#if XC_HAVE_CUDA
static bool
take_cuda (XcContext *context, XcImager *plan, const float *grids,
    size_t first_layer, size_t n_layers)
{
  XcImaging *work = &plan->work;
  const size_t n_planes = (size_t) work->grid.n_planes;
  const size_t layer_bytes = n_planes * xc_fft_output_bytes (plan->inverse);

  if (!xc_scratch_reserve (
          context, &plan->transforms, n_layers * layer_bytes) ||
      !xc_fft_run (context, plan->inverse, grids, NULL, plan->transforms.data,
          n_layers * n_planes))
    return false;
  work->transforms = plan->transforms.data;
  if (work->grid.n_w == 0)
    return true;

  if (!xc_scratch_reserve (context, &plan->stack, layer_bytes))
    return false;
  work->stack = plan->stack.data;
  work->first_layer = first_layer;
  work->n_layers = n_layers;
  return xc_stack_layers_cuda (
      context, work, work->n_pixels, n_layers * PIXEL_COST);
}
#endif

bool
xc_imager_take (XcContext *context, XcImager *plan, const float *grids,
    size_t first_layer, size_t n_layers)
{
  return XC_ON_BACKEND (context, take) (
      context, plan, grids, first_layer, n_layers);
}

bool
xc_imager_finish (XcContext *context, XcImager *plan, const double *weights,
    size_t n_images, const XcImages *output)
{
  plan->work.weights = weights;
  plan->work.output = *output;
  return xc_correct_pixels (
      context, &plan->work, n_images * plan->work.n_pixels, PIXEL_COST);
}

bool
xc_imager_scale (XcContext *context, const XcImager *plan, const float *factors,
    bool ends_in_pair, size_t n_images, float *images)
{
  const XcGridGeometry *grid = &plan->work.grid;
  XcImageScaling work = { .n_planes = (size_t) (grid->n_planes - grid->has_psf),
    .n_pixels = plan->work.n_pixels,
    .ends_in_pair = ends_in_pair,
    .factors = factors };

  work.images = images;
  return xc_scale_pixels (context, &work, n_images * work.n_pixels, PIXEL_COST);
}
