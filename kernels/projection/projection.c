#include <stdlib.h>

#include "kernels/fft/fft.h"
#include "kernels/projection/transfer.h"

/* For the slices of one batch. */
#define CUDA_BATCH_BYTES ((size_t) 128 << 20)
#define CPU_BATCH_BYTES ((size_t) 8 << 20)
#define MOST_IN_BATCH 32768
#define MAX_LENGTH 16384

struct XcProjector {
  XcSlicing work;
  XcFft *inverse;
  size_t batch;
  XcScratch spectrum, transfer, orientations, views, slices, edge_means;
};

double
xc_density_map_extent (const XcDensityMap *map, double pixel)
{
  double longest = 0;

  for (int axis = 0; axis < 3; axis++)
    longest =
        fmax (longest, (double) map->sizes[axis] * xc_voxel_side (map, axis));
  /* A pixel size has about six digits. */
  return ceil (longest / pixel * (1 - 1e-5));
}

/* Linear interpolation of a spectrum dims its map by sinc^2 on each axis. */
static double
gridding_correction (size_t index, size_t size, size_t side)
{
  const size_t centre = size / 2;
  const double angle =
      M_PI * ((double) index - (double) centre) / (double) side;

  return index == centre ? 1 : pow (angle / sin (angle), 2);
}

static bool
upload_corrected (
    XcContext *context, const XcDensityMap *map, size_t side, XcScratch *to)
{
  const size_t width = map->sizes[0], height = map->sizes[1];
  const size_t n_rows = height * map->sizes[2];
  float *voxels =
      xc_host_alloc ((n_rows + 1) * width * sizeof (float), &context->error);

  if (voxels == NULL)
    return false;

  float *of_column = voxels + n_rows * width;
  for (size_t x = 0; x < width; x++)
    of_column[x] = (float) gridding_correction (x, width, side);
  for (size_t z = 0; z < map->sizes[2]; z++)
    for (size_t y = 0; y < height; y++) {
      const size_t first = (z * height + y) * width;
      const float of_row = (float) (gridding_correction (y, height, side) *
          gridding_correction (z, map->sizes[2], side));

      for (size_t x = 0; x < width; x++)
        voxels[first + x] = map->voxels[first + x] * of_row * of_column[x];
    }

  const bool ok =
      xc_scratch_upload (context, to, voxels, n_rows * width * sizeof (float));
  free (voxels);
  return ok;
}

/* With the index floor (count / 2) at position 0. */
static XcFftSamples
centred (size_t count, size_t length)
{
  return (XcFftSamples){ .count = count,
    .first = count > 1 ? length - count / 2 : 0 };
}

static bool
transform_map (XcContext *context, XcProjector *plan, const XcDensityMap *map)
{
  const size_t side = (size_t) plan->work.side;
  XcFftSpec spec = { .operation = XC_FFT_FORWARD,
    .rank = 3,
    .input_format = XC_FORMAT_F32,
    .output_format = XC_FORMAT_CF32,
    .is_natural = true,
    .scale = 1 };
  XcScratch corrected = { 0 };

  for (int axis = 0; axis < 3; axis++)
    spec.axes[2 - axis] = (XcFftAxis){ side, centred (map->sizes[axis], side),
      { .selection = XC_FFT_BAND, .count = side } };

  XcFft *forward = xc_fft_plan (context, &spec);
  const bool ok = forward != NULL &&
      xc_scratch_reserve (
          context, &plan->spectrum, xc_fft_output_bytes (forward)) &&
      upload_corrected (context, map, side, &corrected) &&
      xc_fft_run (
          context, forward, corrected.data, NULL, plan->spectrum.data, 1) &&
      xc_context_synchronize (context);
  xc_fft_free (context, forward);
  xc_scratch_free (context, &corrected);
  return ok;
}

/* A slice's transform spans the whole map, so that a smaller template is a part
 * of the projection and nothing wraps into it. */
static bool
choose_lengths (
    XcContext *context, XcSlicing *work, const XcProjectionSpec *spec)
{
  const size_t *sizes = spec->map.sizes;
  const double padded =
      spec->padding * (double) XC_MAX (XC_MAX (sizes[0], sizes[1]), sizes[2]);
  const double extent = fmax (
      xc_density_map_extent (&spec->map, spec->pixel), (double) spec->size);

  if (padded > MAX_LENGTH)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "the padded map would be %.0f voxels wide, and the most is %d; crop or "
        "bin the map",
        padded, MAX_LENGTH);
  if (extent > MAX_LENGTH)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "with pixels of %g angstroms a projection is %.0f pixels wide, and the "
        "most is %d; check both pixel sizes",
        spec->pixel, extent, MAX_LENGTH);

  work->side = (int32_t) (2 * xc_fft_good_length ((size_t) ceil (padded / 2)));
  work->length = (uint32_t) xc_fft_good_length ((size_t) extent);
  work->n_frequencies = (work->length / 2 + 1) * work->length;
  for (int axis = 0; axis < 3; axis++)
    for (int i = 0; i < 3; i++)
      work->to_spectrum[axis][i] = (float) (spec->map.edges[axis][i] *
          work->side / (work->length * spec->pixel));
  return true;
}

static bool
upload_transfer (
    XcContext *context, XcProjector *plan, const XcProjectionSpec *spec)
{
  const size_t size = plan->work.n_frequencies * sizeof (XcTransfer);
  XcTransfer *table = xc_host_alloc (size, &context->error);

  if (table == NULL)
    return false;
  xc_tabulate_transfer (spec, plan->work.length, table);

  const bool ok = xc_scratch_upload (context, &plan->transfer, table, size);
  free (table);
  return ok;
}

static bool
plan_batches (XcContext *context, XcProjector *plan)
{
  const XcSlicing *work = &plan->work;
  const XcFftAxis axis = { work->length,
    { .selection = XC_FFT_BAND, .count = work->length },
    centred (work->size, work->length) };
  const size_t slice_bytes = work->n_frequencies * sizeof (XcCoefficient);
  const size_t room =
      context->backend == XC_BACKEND_CUDA ? CUDA_BATCH_BYTES : CPU_BATCH_BYTES;

  plan->batch = XC_MIN (XC_DIV_UP (room, slice_bytes), MOST_IN_BATCH);
  plan->inverse = xc_fft_plan (context,
      &(XcFftSpec){ .operation = XC_FFT_INVERSE,
          .rank = 2,
          .axes = { axis, axis },
          .input_format = XC_FORMAT_CF32,
          .output_format = XC_FORMAT_F32,
          .scale = 1 });
  return plan->inverse != NULL &&
      xc_scratch_reserve (context, &plan->slices, plan->batch * slice_bytes) &&
      xc_scratch_reserve (
          context, &plan->views, plan->batch * sizeof (XcSliceView)) &&
      xc_scratch_reserve (
          context, &plan->edge_means, plan->batch * sizeof (float));
}

XcProjector *
xc_projector_plan (XcContext *context, const XcProjectionSpec *spec)
{
  XcProjector *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcProjector){ .work = { .size = (uint32_t) spec->size,
                             .grid = spec->grid } };
  if (!choose_lengths (context, &plan->work, spec) ||
      !transform_map (context, plan, &spec->map) ||
      !upload_transfer (context, plan, spec) ||
      !xc_scratch_upload (context, &plan->orientations, spec->orientations,
          spec->grid.n_orientations * sizeof (XcOrientation)) ||
      !plan_batches (context, plan)) {
    xc_projector_free (context, plan);
    return NULL;
  }
  plan->work.spectrum = plan->spectrum.data;
  plan->work.transfer = plan->transfer.data;
  plan->work.orientations = plan->orientations.data;
  plan->work.views = plan->views.data;
  plan->work.slices = plan->slices.data;
  plan->work.edge_means = plan->edge_means.data;
  return plan;
}

void
xc_projector_free (XcContext *context, XcProjector *plan)
{
  if (plan == NULL)
    return;
  xc_fft_free (context, plan->inverse);
  xc_scratch_free (context, &plan->spectrum);
  xc_scratch_free (context, &plan->transfer);
  xc_scratch_free (context, &plan->orientations);
  xc_scratch_free (context, &plan->views);
  xc_scratch_free (context, &plan->slices);
  xc_scratch_free (context, &plan->edge_means);
  free (plan);
}

bool
xc_projector_run (XcContext *context, XcProjector *plan, uint64_t first,
    size_t count, XcTemplates output)
{
  XcSlicing work = plan->work;
  /* Equal batches, so that the last is not a small one. */
  const size_t step = XC_DIV_UP (count, XC_DIV_UP (count, plan->batch));

  for (size_t done = 0; done < count; done += step) {
    work.first = first + done;
    work.count = (uint32_t) XC_MIN (step, count - done);
    work.output =
        (XcTemplates){ output.templates + done * work.size * work.size,
          output.rot + done, output.tilt + done, output.psi + done,
          output.defocus + done };
    if (!XC_ON_BACKEND (context, xc_cut_slices) (context, &work) ||
        !xc_fft_run (context, plan->inverse, work.slices, NULL,
            work.output.templates, work.count) ||
        !XC_ON_BACKEND (context, xc_level_edges) (context, &work))
      return false;
  }
  return true;
}
