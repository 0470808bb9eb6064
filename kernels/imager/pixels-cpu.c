/* The corrections of pixels.h on the CPU, by rows and with the same bits. */
#include "kernels/imager/pixels.h"
#include "kernels/imager/rows-cpu.h"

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
  const size_t n_distances = xc_count_distances (&work.grid);
  size_t starts[2];
  const size_t n_rows = xc_list_rows (&work.grid, job % n_distances, starts);
  float *along_w = scratch;

  for (size_t x = 0; x < n_distances; x++)
    along_w[x] = work.grid.n_w > 0
        ? xc_depth_correction (&work, (uint32_t) (starts[0] + x))
        : 1;
  xc_reflect_row (&work.grid, along_w);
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
          n_items / work->n_pixels * xc_count_distances (&work->grid),
          (size_t) work->grid.size * sizeof (float), n_items * cost });
}
