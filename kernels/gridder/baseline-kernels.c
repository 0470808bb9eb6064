#include "kernels/gridder/baseline-kernels.h"

#include <stdlib.h>

#include "kernels/gridder/baseline-response.h"

/* A batch grows with the grid, which it has to fill and add. */
#define CELLS_PER_BATCH_SAMPLE 64
#define LEAST_BATCH_SAMPLES 4096
#define MOST_BATCH_SAMPLES 65536
#define LEAST_PART_ROWS 128
#define MOST_PARTS 256

struct XcBaselineKernels {
  XcTapping tapping;
  XcScratch tiles, frame, flags, weights, grids, responses;
};

static bool
upload_tiles (XcContext *context, XcBaselineKernels *plan, const XcTile *tiles,
    size_t n_tiles)
{
  const uint8_t *delays = plan->tapping.setup.beam.delays;
  const size_t size = (n_tiles + 1) * sizeof *tiles;
  XcTile *live = xc_host_alloc (size, &context->error);

  if (live == NULL)
    return false;
  for (size_t i = 0; i <= n_tiles; i++)
    for (int feed = 0; feed < 2; feed++)
      for (int k = 0; k < XC_TILE_DIPOLES; k++)
        live[i].gains[feed][k] = delays[k] == XC_TILE_DEAD_DELAY ? 0
            : i < n_tiles ? tiles[i].gains[feed][k]
                          : 1;

  const bool is_uploaded =
      xc_scratch_upload (context, &plan->tiles, live, size);
  free (live);
  plan->tapping.tiles = plan->tiles.data;
  plan->tapping.n_tiles = n_tiles;
  return is_uploaded;
}

XcBaselineKernels *
xc_baseline_kernels_plan (XcContext *context, const XcGridderTiles *setup,
    const XcTile *tiles, size_t n_tiles)
{
  XcBaselineKernels *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcBaselineKernels){ .tapping.setup = *setup };
  if (upload_tiles (context, plan, tiles, n_tiles) &&
      xc_scratch_reserve (context, &plan->frame, sizeof (XcBeamFrame))) {
    plan->tapping.frame = plan->frame.data;
    return plan;
  }
  xc_baseline_kernels_free (context, plan);
  return NULL;
}

void
xc_baseline_kernels_free (XcContext *context, XcBaselineKernels *plan)
{
  if (plan == NULL)
    return;

  XcScratch *const all[] = { &plan->tiles, &plan->frame, &plan->flags,
    &plan->weights, &plan->grids, &plan->responses };
  for (size_t i = 0; i < sizeof all / sizeof *all; i++)
    xc_scratch_free (context, all[i]);
  free (plan);
}

double
xc_baseline_kernels_reach (void)
{
  return M_SQRT2 * (XC_TILE_SIDE - 1) * XC_TILE_SPACING_M;
}

bool
xc_baseline_kernels_begin (
    XcContext *context, XcBaselineKernels *plan, XcWeighing *work)
{
  XcTapping *tapping = &plan->tapping;
  const size_t n_values = work->from.n_rows * work->from.n_products;

  if (!xc_scratch_reserve (
          context, &plan->flags, n_values * work->from.n_channels))
    return false;
  tapping->weighing = *work;
  work->from.flags = tapping->flags = plan->flags.data;
  return xc_find_ground (context, tapping, 1, 1) &&
      xc_flag_dead_feeds (context, tapping, n_values * work->n_channels, 32);
}

bool
xc_baseline_kernels_weigh (
    XcContext *context, XcBaselineKernels *plan, const XcWeighing *work)
{
  XcTapping *tapping = &plan->tapping;
  const size_t n_samples = work->from.n_rows * work->n_channels;

  if (!xc_scratch_reserve (
          context, &plan->weights, n_samples * sizeof (XcSampleWeights)))
    return false;
  tapping->weighing = *work;
  tapping->weights = plan->weights.data;
  return xc_keep_weights (context, tapping, n_samples, 200);
}

static size_t
layer_floats (const XcGridGeometry *grid)
{
  return 2 * (size_t) grid->n_planes * xc_grid_cells (grid);
}

/* An image has batches of its own, so that its bits do not depend on the others
 * in its slab. */
static bool
spread_image (XcContext *context, XcBaselineKernels *plan, size_t image,
    XcEntries *entries, XcSpreading *spreading)
{
  XcTapping batch = plan->tapping;
  XcWeighing *copies = &batch.weighing;
  const XcGridGeometry *grid = &copies->setup.grid;
  const size_t n_samples =
      copies->from.n_rows * copies->n_channels / copies->n_images;
  const size_t batch_samples =
      XC_MIN (XC_MAX (xc_grid_cells (grid) / CELLS_PER_BATCH_SAMPLE,
                  LEAST_BATCH_SAMPLES),
          MOST_BATCH_SAMPLES);
  const size_t n_floats = spreading->n_layers * layer_floats (grid);

  if (n_samples > batch_samples &&
      !xc_scratch_reserve (context, &plan->grids, n_floats * sizeof (float)))
    return false;

  const XcGridAdding adding = { spreading->grids, plan->grids.data };
  copies->n_images = 1;
  for (size_t done = 0; done < n_samples; done += batch_samples) {
    const size_t n_copies =
        XC_MIN (batch_samples, n_samples - done) * (size_t) XC_TAPS;

    batch.first_sample = image * n_samples + done;
    spreading->grids = done == 0 ? adding.sums : plan->grids.data;
    if (!xc_entries_reserve (context, entries, copies, n_copies) ||
        !xc_copy_samples (context, &batch, n_copies, 400) ||
        !xc_entries_sort (context, entries, copies) ||
        !xc_entries_spread (context, entries, copies, spreading) ||
        (done > 0 && !xc_add_grids (context, &adding, n_floats, 1)))
      return false;
  }
  return true;
}

/* @factors start as zeros. */
static bool
find_factors (
    XcContext *context, XcBaselineKernels *plan, size_t image, float *factors)
{
  const XcWeighing *weighing = &plan->tapping.weighing;
  const size_t size = (size_t) weighing->setup.grid.size,
               n_rows = weighing->from.n_rows;
  const size_t n_channels = weighing->n_channels / weighing->n_images;
  const size_t n_parts =
      XC_MIN (XC_DIV_UP (n_rows, LEAST_PART_ROWS), MOST_PARTS);
  const size_t n_powers = (plan->tapping.n_tiles + 1) * 2 * XC_NODES;
  const size_t n_nodes = weighing->from.n_products * XC_NODES;

  if (!xc_scratch_reserve (context, &plan->responses,
          (n_powers + (n_parts + 1) * n_nodes) * sizeof (double)))
    return false;

  double *room = plan->responses.data;
  XcResponding work = { .tapping = plan->tapping,
    .image = image,
    .n_parts = n_parts,
    .powers = room,
    .nodes = room + n_powers,
    .parts = room + n_powers + n_nodes };
  work.factors = factors;
  for (size_t i = 0; i < n_channels; i++) {
    work.channel = image + i;
    if (!xc_find_powers (context, &work, n_powers, 400) ||
        !xc_sum_responses (
            context, &work, n_parts * n_nodes, 4 * n_rows / n_parts) ||
        !xc_join_responses (context, &work, n_nodes, n_parts) ||
        !xc_add_response (context, &work, size * size, n_nodes))
      return false;
  }
  return xc_find_factors (context, &work, size * size, 400);
}

bool
xc_baseline_kernels_spread (XcContext *context, XcBaselineKernels *plan,
    const XcWeighing *work, size_t n_layers, XcEntries *entries,
    XcSpreading *spreading)
{
  const XcGridGeometry *grid = &work->setup.grid;
  const size_t image_layers = (size_t) xc_grid_layers (grid);
  const size_t n_factors =
      work->from.n_products * (size_t) grid->size * (size_t) grid->size;

  plan->tapping.weighing = *work;
  if (!xc_fill (context, work->output.factors, 0,
          n_layers * n_factors * sizeof (float)))
    return false;
  for (size_t done = 0; done < n_layers;) {
    const size_t image = (work->first_layer + done) / image_layers;
    const size_t first = (work->first_layer + done) % image_layers;
    const size_t count = XC_MIN (image_layers - first, n_layers - done);

    spreading->first_layer = (uint32_t) first;
    spreading->n_layers = (uint32_t) count;
    spreading->grids = work->output.grids + done * layer_floats (grid);
    done += count;
    if (!spread_image (context, plan, image, entries, spreading) ||
        (first + count == image_layers &&
            !find_factors (context, plan, image,
                work->output.factors + (done - 1) * n_factors)))
      return false;
  }
  return true;
}
