#include <stdlib.h>

#include "kernels/gridder/baseline-kernels.h"

#define MOST_SAMPLES (INT32_MAX / 2)
#define SAMPLE_COST 200

struct XcGridder {
  XcWeighing weighing;
  XcSpreading spreading;
  XcEntries entries;
  XcBaselineKernels *kernels; /* or NULL */
  XcScratch survey, tallies[2], image_tallies, densities;
};

XcGridder *
xc_gridder_plan (XcContext *context, const XcGridderSetup *setup)
{
  XcGridder *plan = xc_host_alloc (sizeof *plan, &context->error);

  if (plan == NULL)
    return NULL;
  *plan = (XcGridder){ .weighing.setup = *setup };
  xc_window_tabulate (setup->grid.window, &plan->spreading.taps);
  if (xc_scratch_reserve (context, &plan->survey, sizeof (XcSurvey)) &&
      xc_fill (context, plan->survey.data, 0, sizeof (XcSurvey)))
    return plan;
  xc_gridder_free (context, plan);
  return NULL;
}

void
xc_gridder_free (XcContext *context, XcGridder *plan)
{
  if (plan == NULL)
    return;

  XcScratch *const all[] = { &plan->survey, &plan->tallies[0],
    &plan->tallies[1], &plan->image_tallies, &plan->densities };
  for (size_t i = 0; i < sizeof all / sizeof *all; i++)
    xc_scratch_free (context, all[i]);
  xc_entries_clear (context, &plan->entries);
  xc_baseline_kernels_free (context, plan->kernels);
  free (plan);
}

bool
xc_gridder_use_tiles (XcContext *context, XcGridder *plan,
    const XcGridderTiles *setup, const XcTile *tiles, size_t n_tiles)
{
  plan->kernels = xc_baseline_kernels_plan (context, setup, tiles, n_tiles);
  return plan->kernels != NULL;
}

const XcGridGeometry *
xc_gridder_geometry (const XcGridder *plan)
{
  return &plan->weighing.setup.grid;
}

static bool
reserve_tallies (
    XcContext *context, XcGridder *plan, size_t count, size_t width)
{
  const size_t size = width * sizeof (XcTally);

  return xc_scratch_reserve (context, &plan->tallies[0], count * size) &&
      xc_scratch_reserve (context, &plan->tallies[1],
          XC_DIV_UP (count, XC_TALLY_FOLD) * size) &&
      xc_scratch_reserve (context, &plan->image_tallies, size);
}

/* Adds up the first tallies, [@count][@width], into those of the images. */
static bool
fold (XcContext *context, XcGridder *plan, size_t count, size_t width)
{
  for (unsigned from = 0;; from = 1 - from) {
    const size_t n_left = XC_DIV_UP (count, XC_TALLY_FOLD);
    const XcFolding folding = { plan->tallies[from].data,
      n_left == 1 ? plan->image_tallies.data : plan->tallies[1 - from].data,
      count, width };

    if (!xc_fold_tallies (context, &folding,
            n_left * width * (XC_TALLY_SUMS + XC_TALLY_PEAKS), XC_TALLY_FOLD))
      return false;
    if (n_left == 1)
      return true;
    count = n_left;
  }
}

static bool
make_room_for_w (XcContext *context, XcGridder *plan)
{
  XcGridGeometry *grid = &plan->weighing.setup.grid;
  XcSurvey survey;

  if (!xc_download (context, &survey, plan->survey.data, sizeof survey))
    return false;
  if (plan->kernels != NULL)
    survey.most_w += xc_baseline_kernels_reach () *
        plan->weighing.setup.top_frequency / XC_SPEED_OF_LIGHT;

  /* Slightly more, as a sample's own w is rounded another way. */
  const double n_w = ceil (survey.most_w * (1 + 1e-9) / xc_grid_w_step (grid)) +
      grid->window.support;
  if (n_w > XC_GRID_MAX_W_PLANES)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "w reaches %.4g wavelengths, which takes %.0f planes for this field, "
        "but the most is %d; make the field smaller, set uv-max, or use "
        "w-correction=snapshot",
        survey.most_w, n_w, XC_GRID_MAX_W_PLANES);
  grid->n_w = XC_MAX (grid->n_w, (int32_t) n_w);
  return true;
}

bool
xc_gridder_survey (
    XcContext *context, XcGridder *plan, const XcVisibilities *from)
{
  const size_t count = XC_DIV_UP (from->n_rows, XC_TALLY_ROWS);

  if (!reserve_tallies (context, plan, count, 1))
    return false;

  XcSurveying work = { plan->weighing.setup, *from, plan->tallies[0].data,
    plan->survey.data };
  if (!xc_tally_rows (context, &work, count, SAMPLE_COST) ||
      !fold (context, plan, count, 1))
    return false;
  work.tallies = plan->image_tallies.data;
  return xc_conclude_survey (context, &work, 1, 1) &&
      (work.setup.w_correction != XC_W_STACK ||
          make_room_for_w (context, plan));
}

static bool
weigh (XcContext *context, XcGridder *plan, XcWeighingPass pass)
{
  XcWeighing *work = &plan->weighing;
  const size_t item_rows =
      context->backend == XC_BACKEND_CUDA ? XC_TALLY_ROWS : XC_CPU_TALLY_ROWS;
  const size_t n_items =
      XC_DIV_UP (work->from.n_rows, item_rows) * work->n_channels;

  if (!reserve_tallies (
          context, plan, n_items / work->n_images, work->n_images))
    return false;
  work->pass = pass;
  work->tallies = plan->tallies[0].data;
  work->earlier = plan->image_tallies.data;
  return xc_weigh_samples (context, work, n_items, item_rows * SAMPLE_COST) &&
      fold (context, plan, n_items / work->n_images, work->n_images);
}

static bool
find_densities (XcContext *context, XcGridder *plan)
{
  XcWeighing *work = &plan->weighing;
  const size_t side = xc_density_side (&work->setup.grid);
  const size_t size = work->n_images * side * side * sizeof (uint64_t);

  if (work->setup.weighting == XC_WEIGHTING_NATURAL)
    return true;
  if (!xc_scratch_reserve (context, &plan->densities, size))
    return false;
  work->densities = plan->densities.data;
  return xc_fill (context, work->densities, 0, size) &&
      weigh (context, plan, XC_WEIGH_FIND_LARGEST) &&
      weigh (context, plan, XC_WEIGH_ADD_DENSITY) &&
      (work->setup.weighting == XC_WEIGHTING_UNIFORM ||
          weigh (context, plan, XC_WEIGH_MEASURE_DENSITY));
}

static bool
make_samples (XcContext *context, XcGridder *plan)
{
  return weigh (context, plan, XC_WEIGH_MAKE_SAMPLES) &&
      xc_add_to_report (context, &plan->weighing, 1, 1);
}

bool
xc_gridder_sort (XcContext *context, XcGridder *plan,
    const XcVisibilities *from, size_t first_channel, size_t n_channels)
{
  XcWeighing *work = &plan->weighing;
  const size_t n_samples = from->n_rows * n_channels;

  if (n_samples > MOST_SAMPLES)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "an image has %zu samples, but the most is %d; set arrays-per-image",
        n_samples, MOST_SAMPLES);
  work->from = *from;
  work->first_channel = first_channel;
  work->n_channels = n_channels;
  work->n_images = work->setup.combines_channels ? 1 : n_channels;
  work->survey = plan->survey.data;

  if (plan->kernels != NULL)
    return xc_baseline_kernels_begin (context, plan->kernels, work) &&
        find_densities (context, plan) &&
        xc_baseline_kernels_weigh (context, plan->kernels, work) &&
        make_samples (context, plan);
  return xc_entries_reserve (context, &plan->entries, work, n_samples) &&
      find_densities (context, plan) && make_samples (context, plan) &&
      xc_entries_sort (context, &plan->entries, work);
}

bool
xc_gridder_spread (XcContext *context, XcGridder *plan, size_t first_layer,
    size_t n_layers, const XcGridderOutput *output)
{
  XcWeighing *sorted = &plan->weighing;
  XcSpreading *work = &plan->spreading;

  work->first_layer = sorted->first_layer = (uint32_t) first_layer;
  work->n_layers = (uint32_t) n_layers;
  work->grids = output->grids;
  sorted->output = *output;
  return xc_describe_layer (context, sorted, n_layers, 1) &&
      (plan->kernels != NULL
              ? xc_baseline_kernels_spread (context, plan->kernels, sorted,
                    n_layers, &plan->entries, work)
              : xc_entries_spread (context, &plan->entries, sorted, work));
}

bool
xc_gridder_report (XcContext *context, XcGridder *plan, XcGridderReport *report)
{
  return xc_download (context, report,
      &((const XcSurvey *) plan->survey.data)->report, sizeof *report);
}
