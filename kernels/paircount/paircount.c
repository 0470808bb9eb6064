#include "kernels/paircount/paircount.h"

#include <stdlib.h>

#include "kernels/paircount/batches.h"
#include "kernels/paircount/binner.h"
#include "kernels/paircount/readout.h"

/* Enough chunks to share the work out evenly, and few enough to test every pair
 * of them on the host. */
#define USUAL_CHUNKS 128
#define MOST_CHUNKS 4096
#define USUAL_MOST_CHUNK_TILES 1024

struct XcPairCounter {
  XcBinner binner;
  size_t chunk_points;
  XcTiling tilings[2];
  XcScratch tables, histograms, scratch;
};

XcPairCounter *
xc_pair_counter_new (XcContext *context, const XcPairSpec *spec)
{
  XcPairCounter *counter = xc_host_alloc (sizeof *counter, &context->error);

  if (counter == NULL)
    return NULL;
  *counter = (XcPairCounter){ .chunk_points = spec->chunk_points };
  if (xc_binner_make (context, spec, &counter->binner, &counter->tables))
    return counter;
  xc_pair_counter_free (context, counter);
  return NULL;
}

void
xc_pair_counter_free (XcContext *context, XcPairCounter *counter)
{
  if (counter == NULL)
    return;
  xc_tiling_free (context, &counter->tilings[0]);
  xc_tiling_free (context, &counter->tilings[1]);
  xc_scratch_free (context, &counter->tables);
  xc_scratch_free (context, &counter->histograms);
  xc_scratch_free (context, &counter->scratch);
  free (counter);
}

size_t
xc_pair_counter_n_bins (const XcPairCounter *counter)
{
  return counter->binner.n_slots;
}

static uint32_t
choose_chunk_tiles (const XcPairCounter *counter, size_t n_points)
{
  const size_t n_tiles = XC_DIV_UP (n_points, XC_TILE_POINTS);
  const size_t usual = XC_MIN (n_tiles / USUAL_CHUNKS, USUAL_MOST_CHUNK_TILES);
  const size_t wanted = XC_MAX (usual, n_tiles / MOST_CHUNKS);

  if (counter->chunk_points > 0)
    return (uint32_t) XC_DIV_UP (
        XC_MIN (counter->chunk_points, n_points), XC_TILE_POINTS);
  return (uint32_t) XC_ROUND_UP (XC_MAX (wanted, 1), XC_GROUP_TILES);
}

static bool
check_points (XcContext *context, const XcPairCounter *counter,
    const XcPoints *points, size_t n_regions)
{
  if (points->count > XC_PAIR_MAX_POINTS)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "there are %zu points, but the most is %d", points->count,
        XC_PAIR_MAX_POINTS);
  if (n_regions > XC_PAIR_MAX_REGIONS)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "there are %zu regions, but the most is %d", n_regions,
        XC_PAIR_MAX_REGIONS);
  if (points->count > 0 && n_regions > 0 && points->region == NULL)
    return xc_fail (
        &context->error, XC_ERROR_INVALID, "the points have no regions");
  if (points->count > 0 && points->redshift == NULL &&
      counter->binner.geometry.formula == XC_FORMULA_REDSHIFTS)
    return xc_fail (
        &context->error, XC_ERROR_INVALID, "the points have no redshifts");
  return true;
}

/* Sorting is brief beside counting, so it can be cancelled but reports 0. */
static bool
report_no_progress (void *user_data, double fraction)
{
  const XcContext *outer = user_data;

  return outer->progress == NULL || outer->progress (outer->progress_data, 0);
}

static bool
make_tiling (XcContext *context, XcTiling *tiling, const XcTilingPlan *plan,
    const XcPoints *points)
{
  XcContext inner = *context;

  inner.progress = report_no_progress;
  inner.progress_data = context;
  if (xc_tiling_make (&inner, tiling, plan, points))
    return true;
  context->error = inner.error;
  return false;
}

static bool
count_tasks (XcContext *context, XcPairCounter *counter, XcPairWork *work,
    const XcTiling *first, const XcTiling *second, const XcPairShare *share)
{
  const size_t n_words = xc_pair_histogram_words (work);
  const size_t size = (n_words + 1) * sizeof (uint64_t);
  size_t n_tasks = 0;

  if (!xc_scratch_reserve (context, &counter->histograms, size) ||
      !xc_fill (context, counter->histograms.data, 0, size))
    return false;
  work->histograms = counter->histograms.data;
  work->n_tested = work->histograms + n_words;
  work->tiles[0] = first->tiles;
  work->tiles[1] = second->tiles;

  XcPairTask *tasks = xc_pair_tasks_list (
      context, &work->binner.geometry, first, second, &n_tasks);
  if (tasks == NULL)
    return false;
  n_tasks = xc_pair_tasks_share (tasks, n_tasks, share);

  const bool counted = share->keeper != NULL && n_tasks > 0
      ? xc_pair_count_in_batches (
            context, work, tasks, n_tasks, &counter->scratch, share->keeper)
      : XC_ON_BACKEND (context, xc_pair_count) (
            context, work, tasks, n_tasks, &counter->scratch);
  free (tasks);
  return counted;
}

/* @dense has at least as many points as @sparse, which has some. Its tiles are
 * the smaller, so they are the ones that single points are tested against. */
static bool
count (XcContext *context, XcPairCounter *counter, const XcPoints *dense,
    const XcPoints *sparse, bool is_auto, const XcPairCounts *counts,
    XcPairShare *share)
{
  const XcTilingPlan plan = { &counter->binner.geometry, counts->n_regions,
    choose_chunk_tiles (counter, dense->count),
    dense->weight != NULL || sparse->weight != NULL };
  XcTiling *first = &counter->tilings[0];
  XcTiling *second = is_auto ? first : &counter->tilings[1];
  XcPairWork work = { .binner = counter->binner,
    .is_auto = is_auto,
    .chunk_tiles = plan.chunk_tiles,
    .tile_step = share->n_shares,
    .task_tiles = XC_DIV_UP (plan.chunk_tiles, share->n_shares),
    .n_regions = (uint32_t) counts->n_regions };

  if (!make_tiling (context, first, &plan, dense) ||
      (!is_auto && !make_tiling (context, second, &plan, sparse)))
    return false;
  if (plan.is_weighted)
    work.n_digits =
        first->least_weight * second->least_weight >= XC_LEAST_FOR_ONE_DIGIT
        ? 1
        : 2;

  return count_tasks (context, counter, &work, first, second, share) &&
      xc_pair_read_out (context, &work,
          first->weight_exponent + second->weight_exponent, counts, share);
}

bool
xc_pair_counter_run (XcContext *context, XcPairCounter *counter,
    const XcPoints *first, const XcPoints *second, const XcPairCounts *counts,
    XcPairShare *share)
{
  const XcPoints *other = second != NULL ? second : first;

  if (!check_points (context, counter, first, counts->n_regions) ||
      !check_points (context, counter, other, counts->n_regions))
    return false;

  if (first->count == 0 || other->count == 0) {
    const size_t n_sums = (1 + 2 * counts->n_regions) * counter->binner.n_slots;

    memset (counts->n_pairs, 0, n_sums * sizeof *counts->n_pairs);
    memset (counts->weight_sums, 0, n_sums * sizeof *counts->weight_sums);
    if (share->weight_sums != NULL)
      memset (share->weight_sums, 0, n_sums * sizeof *share->weight_sums);
    share->weight_exponent = 0;
    share->n_tested = 0;
    return true;
  }
  if (first->count < other->count)
    return count (context, counter, other, first, false, counts, share);
  return count (context, counter, first, other, second == NULL, counts, share);
}
