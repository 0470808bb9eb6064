/* The steps of pixels.h on the CPU, a row at a time and with the same bits. */
#include "kernels/imager/pixels.h"

/* Depth is the same on both sides of the centre, so it is found for one. */
XC_ALWAYS_INLINE size_t
count_distances (const XcGridGeometry *grid)
{
  return (size_t) grid->size / 2 + 1;
}

/* @values has those up to the centre. */
XC_ALWAYS_INLINE void
reflect (const XcGridGeometry *grid, float *values)
{
  const size_t centre = (size_t) grid->size / 2;
  const float *restrict left = values;
  float *restrict right = values + centre + 1;

  for (size_t i = 0; i < (size_t) grid->size - centre - 1; i++)
    right[i] = left[centre - 1 - i];
}

XC_ALWAYS_INLINE void
find_phases (const XcGridGeometry *grid, const double *restrict turns_per_plane,
    size_t w_plane, float *restrict cosines, float *restrict negated_sines)
{
  const double planes = (double) w_plane - 0.5 * grid->window.support;

  for (size_t x = 0, count = count_distances (grid); x < count; x++) {
    float sine, cosine;

    xc_sincos_many_turns (turns_per_plane[x] * planes, &sine, &cosine);
    cosines[x] = cosine;
    negated_sines[x] = -sine;
  }
  reflect (grid, cosines);
  reflect (grid, negated_sines);
}

XC_ALWAYS_INLINE void
add_products (size_t count, const float *restrict factors,
    const float *restrict values, float *restrict sums)
{
  for (size_t x = 0; x < count; x++)
    sums[x] += factors[x] * values[x];
}

/* A job is the rows at one distance from the centre. Returns how many. */
XC_ALWAYS_INLINE size_t
list_rows (const XcGridGeometry *grid, size_t distance, size_t *starts)
{
  const size_t size = (size_t) grid->size;

  starts[0] = (size / 2 - distance) * size;
  starts[1] = (size / 2 + distance) * size;
  return distance > 0 && size / 2 + distance < size ? 2 : 1;
}

XC_ALWAYS_INLINE void
stack_rows (const void *data, size_t job, void *scratch)
{
  const XcImaging *work = data;
  const XcGridGeometry grid = work->grid;
  const size_t size = (size_t) grid.size, n_planes = (size_t) grid.n_planes;
  const double step = xc_grid_w_step (&grid);
  const double middle = xc_grid_middle_depth (&grid);
  size_t starts[2];
  const size_t n_rows = list_rows (&grid, job, starts);
  double *turns_per_plane = scratch;
  float *phases = (float *) (turns_per_plane + size);

  for (int32_t x = 0; x <= grid.size / 2; x++)
    turns_per_plane[x] = step *
        (xc_offset_depth (&grid, x - grid.size / 2, (int32_t) job) - middle);

  for (size_t i = 0; i < work->n_layers; i++) {
    const size_t layer = work->first_layer + i;
    const float *from = work->transforms + i * n_planes * work->n_pixels;

    if (i == 0 || layer % 2 == 0)
      find_phases (&grid, turns_per_plane, layer / 2, phases, phases + size);
    for (size_t k = 0; k < n_planes * n_rows; k++) {
      const size_t at = k / n_rows * work->n_pixels + starts[k % n_rows];

      if (layer == 0)
        memset (work->stack + at, 0, size * sizeof (float));
      add_products (
          size, phases + layer % 2 * size, from + at, work->stack + at);
    }
  }
}

XC_DEFINE_FLAT_JOB_FOR_EACH_CPU (stack_jobs, stack_rows)

bool
xc_stack_layers_cpu (
    XcContext *context, const XcImaging *work, size_t n_items, size_t cost)
{
  return xc_run_jobs (context,
      (XcJobs){ stack_jobs[xc_cpu_level ()], work,
          count_distances (&work->grid),
          (size_t) work->grid.size * (sizeof (double) + 2 * sizeof (float)),
          n_items * cost });
}

XC_ALWAYS_INLINE void
correct_row (const XcImaging *work, size_t image, size_t plane, size_t start,
    const float *restrict along_w)
{
  const XcGridGeometry *grid = &work->grid;
  const size_t size = (size_t) grid->size, n_planes = (size_t) grid->n_planes;
  const size_t n_images = n_planes - grid->has_psf;
  const double weight = work->weights[image * n_planes + plane];
  const float divisor = weight > 0 ? (float) weight : NAN;
  const float along_y = work->corrections[start / size];
  const float *restrict along_x = work->corrections;
  const float *restrict from =
      (grid->n_w > 0 ? work->stack : work->transforms) +
      (image * n_planes + plane) * work->n_pixels + start;
  float *restrict to = plane < n_images
      ? work->output.images + (image * n_images + plane) * work->n_pixels
      : work->output.psf + image * work->n_pixels;

  for (size_t x = 0; x < size; x++)
    to[start + x] = from[x] * (along_y * along_x[x] * along_w[x]) / divisor;
  if (start == 0 && plane < n_images)
    work->output.weights[image * n_images + plane] = weight;
}

XC_ALWAYS_INLINE void
correct_rows (const void *data, size_t job, void *scratch)
{
  const XcImaging work = *(const XcImaging *) data;
  const size_t n_distances = count_distances (&work.grid);
  size_t starts[2];
  const size_t n_rows = list_rows (&work.grid, job % n_distances, starts);
  float *along_w = scratch;

  for (size_t x = 0; x < n_distances; x++)
    along_w[x] = work.grid.n_w > 0
        ? xc_depth_correction (&work, (uint32_t) (starts[0] + x))
        : 1;
  reflect (&work.grid, along_w);
  for (size_t plane = 0; plane < (size_t) work.grid.n_planes; plane++)
    for (size_t i = 0; i < n_rows; i++)
      correct_row (&work, job / n_distances, plane, starts[i], along_w);
}

XC_DEFINE_FLAT_JOB_FOR_EACH_CPU (correct_jobs, correct_rows)

bool
xc_correct_pixels_cpu (
    XcContext *context, const XcImaging *work, size_t n_items, size_t cost)
{
  return xc_run_jobs (context,
      (XcJobs){ correct_jobs[xc_cpu_level ()], work,
          n_items / work->n_pixels * count_distances (&work->grid),
          (size_t) work->grid.size * sizeof (float), n_items * cost });
}
