#include "kernels/regrid/regrid.h"

#include <string.h>

#include "kernels/regrid/gather.h"

static bool
upload_coverage (XcContext *context, XcRegrid *plan, const XcCoverage *coverage)
{
  memcpy (plan->axes, coverage->axes, sizeof plan->axes);
  plan->n_pixels = coverage->n_pixels;
  plan->n_cells = coverage->n_cells;
  plan->max_overlaps = coverage->max_overlaps;
  return xc_scratch_upload (context, &plan->numbers, coverage->numbers,
             plan->n_pixels * sizeof (int64_t)) &&
      xc_scratch_upload (context, &plan->first_cells, coverage->first_cells,
          (plan->n_pixels + 1) * sizeof (uint32_t)) &&
      xc_scratch_upload (context, &plan->cells, coverage->cells,
          plan->n_cells * sizeof (XcRegridCell));
}

bool
xc_regrid_plan (XcContext *context, XcRegrid *plan, const XcRegridSetup *setup)
{
  const size_t warp_bytes =
      sizeof (XcWarpState) + 2 * setup->n_sources * sizeof (XcWarpSource);
  XcCoverage coverage;
  const bool has_coverage =
      xc_coverage_find (&coverage, &setup->field, &context->error) &&
      upload_coverage (context, plan, &coverage);

  xc_coverage_free (&coverage);
  plan->setup = *setup;
  return has_coverage &&
      xc_scratch_reserve (
          context, &plan->counts, plan->n_cells * sizeof (uint32_t)) &&
      xc_scratch_reserve (context, &plan->overlaps,
          plan->n_cells * plan->max_overlaps * sizeof (XcOverlap)) &&
      xc_scratch_reserve (context, &plan->warp, warp_bytes) &&
      xc_fill (context, plan->warp.data, 0, warp_bytes);
}

double
xc_regrid_depth (const XcRegridField *field)
{
  const double corner = (double) field->size * field->pixel * M_SQRT1_2;
  const double squared = fmin (corner * corner, 1);

  return squared / (1 + sqrt (1 - squared));
}

static bool
update_overlaps (
    XcContext *context, const XcRegrid *plan, const XcRegridImages *images)
{
  const XcRegridField *field = &plan->setup.field;
  const size_t n_sources = plan->setup.n_sources;
  XcWarpState *state = plan->warp.data;
  XcWarpSource *sources = (XcWarpSource *) (state + 1);
  XcOverlaps work = {
    .warp = { .depth = xc_regrid_depth (field),
        .tolerance = plan->setup.tolerance,
        .wavelength_squared = images->wavelength_squared,
        .slant = images->slant,
        .ionosphere = images->ionosphere,
        .n_sources = n_sources,
        .sources = sources,
        .used_sources = sources + n_sources,
        .state = state },
    .nside = (double) field->grid.nside,
    .pixel = field->pixel,
    .size = (int) field->size,
    .n_cells = plan->n_cells,
    .max_overlaps = plan->max_overlaps,
    .cells = plan->cells.data,
    .counts = plan->counts.data,
    .overlaps = plan->overlaps.data,
  };

  memcpy (work.warp.axes, plan->axes, sizeof plan->axes);
  return (n_sources == 0 ||
             xc_warp_place_source (context, &work.warp, n_sources, 100)) &&
      xc_warp_compare (context, &work.warp, 1, n_sources) &&
      xc_overlaps_find (context, &work, plan->n_cells, 500 + 50 * n_sources);
}

bool
xc_regrid_add (XcContext *context, const XcRegrid *plan,
    const XcRegridImages *images, XcRegridMaps maps)
{
  const XcGather work = { .images = *images,
    .maps = maps,
    .n_image_pixels = plan->setup.field.size * plan->setup.field.size,
    .n_products = plan->setup.n_products,
    .n_pixels = plan->n_pixels,
    .n_cells = plan->n_cells,
    .first_cells = plan->first_cells.data,
    .counts = plan->counts.data,
    .overlaps = plan->overlaps.data };
  const size_t n_groups = XC_DIV_UP (work.n_products, XC_GATHER_PRODUCTS);

  return update_overlaps (context, plan, images) &&
      xc_gather (context, &work, images->n_channels * n_groups * plan->n_pixels,
          32 * plan->n_cells / plan->n_pixels);
}

bool
xc_regrid_join_spans (XcContext *context, double *span, const double *other)
{
  return xc_join_spans (context, &(XcSpans){ span, other }, 1, 2);
}

bool
xc_regrid_get_extremes (
    XcContext *context, const XcRegrid *plan, double *slant, double *offset)
{
  XcWarpState state;

  if (!xc_download (context, &state, plan->warp.data, sizeof state))
    return false;
  *slant = state.largest_slant;
  *offset = state.largest_offset;
  return true;
}

void
xc_regrid_free (XcContext *context, XcRegrid *plan)
{
  xc_scratch_free (context, &plan->numbers);
  xc_scratch_free (context, &plan->first_cells);
  xc_scratch_free (context, &plan->cells);
  xc_scratch_free (context, &plan->counts);
  xc_scratch_free (context, &plan->overlaps);
  xc_scratch_free (context, &plan->warp);
}
