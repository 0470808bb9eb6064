/* The order of the calibrator's steps. None of it depends on the data, so the
 * host queues a whole cadence without waiting. */
#include "kernels/calibrator/cast.h"
#include "kernels/calibrator/peel.h"
#include "kernels/calibrator/plan.h"
#include "kernels/calibrator/tiles.h"
#include "kernels/sort/sort.h"

#define SMALL_COST 16
#define MODEL_COST 128
#define BEAM_COST 512
/* Jones matrices would keep for good any part of an offset that one fit left.
 */
#define N_REFINEMENTS 2

static size_t
count_jones (const XcCalibration *work)
{
  return work->setup.n_jones_sources * work->n_bands * work->setup.n_tiles;
}

static size_t
cost_of_cast (size_t n_parts)
{
  return MODEL_COST * (n_parts + 1);
}

static bool
copy_jones (XcContext *context, const XcCalibration *work, XcStoredJones *to,
    const XcStoredJones *from)
{
  const size_t size = count_jones (work) * sizeof *to;

  return size == 0 ||
      xc_copy_rows (context, &(XcRows){ to, size, from, size, size, 1 });
}

static bool
sort (XcContext *context, XcCalibrator *self, XcSorting sorting)
{
  sorting.keys[1] = self->spare_keys;
  sorting.order[1] = self->spare_order;
  return xc_sort (context, &sorting, &self->sorting);
}

bool
xc_calibrator_begin (XcContext *context, XcCalibrator *self,
    const XcVisibilities *from, double *time, double *duration)
{
  XcCalibration *work = &self->work;
  const size_t n_tiles = work->setup.n_tiles;
  XcTotals totals;

  work->from = *from;
  work->from.frequencies = work->setup.frequencies;
  if (!xc_calibrator_date (context, work, 1, SMALL_COST) ||
      !xc_download (context, &totals, work->totals, sizeof totals))
    return false;
  *time = totals.time;
  *duration = totals.duration;
  return xc_calibrator_take_row (context, work, from->n_rows, SMALL_COST) &&
      sort (context, self,
          (XcSorting){ .keys = { work->tile_keys },
              .order = { work->tile_rows },
              .count = 2 * from->n_rows,
              .n_bits = 64 - __builtin_clzll (n_tiles) }) &&
      xc_calibrator_find_tile (context, work, n_tiles + 1, SMALL_COST);
}

static bool
sight (XcContext *context, const XcCalibration *work, size_t n_parts)
{
  return xc_calibrator_sight (
             context, work, n_parts * work->setup.n_channels, BEAM_COST) &&
      (work->cast.responses == NULL ||
          xc_calibrator_respond (context, work,
              work->cast.n_targets * work->n_bands * work->setup.n_tiles,
              BEAM_COST));
}

static bool
rank (XcContext *context, XcCalibrator *self)
{
  const XcCalibration *work = &self->work;
  const XcCalibratorSetup *setup = &work->setup;
  const size_t n_sources = setup->sky.n_sources;

  if (n_sources == 0)
    return true;
  if (!xc_calibrator_measure (
          context, work, n_sources, BEAM_COST * work->n_bands) ||
      !setup->share (
          setup->share_data, context, work->brightness, n_sources + 1) ||
      !xc_calibrator_key (context, work, n_sources, SMALL_COST) ||
      !sort (context, self,
          (XcSorting){ .keys = { work->source_keys },
              .order = { work->ranking },
              .count = n_sources,
              .n_bits = 32 }) ||
      !xc_calibrator_count_set (context, work, 1, SMALL_COST))
    return false;
  return setup->n_peeled == 0 ||
      (xc_calibrator_choose (context, work, setup->n_peeled, BEAM_COST) &&
          sight (context, work, self->n_peeled_parts) &&
          xc_calibrator_inherit (
              context, work, count_jones (work), SMALL_COST) &&
          copy_jones (context, work, work->new_jones, work->jones) &&
          xc_calibrator_keep (context, work, setup->n_peeled, SMALL_COST));
}

static bool
predict_sky (XcContext *context, const XcCalibrator *self)
{
  const size_t n_sources = self->work.setup.sky.n_sources;
  XcCalibration work = self->work;
  XcCast *batch = &work.cast;

  *batch = self->batch;
  for (; batch->first_source < n_sources;
       batch->first_source += batch->n_targets) {
    const XcSource *sources = self->sources + batch->first_source;
    const size_t most =
        XC_MIN (XC_BATCH_SOURCES, n_sources - batch->first_source);
    size_t n_parts = 0;

    for (batch->n_targets = 0; batch->n_targets < most &&
         n_parts + sources[batch->n_targets].n_components <=
             self->n_batch_parts;
         batch->n_targets++)
      n_parts += sources[batch->n_targets].n_components;
    if (!xc_calibrator_choose_batch (
            context, &work, batch->n_targets, BEAM_COST) ||
        !sight (context, &work, n_parts) ||
        !xc_calibrator_predict (context, &work,
            work.setup.n_rows * work.setup.n_channels, cost_of_cast (n_parts)))
      return false;
  }
  return true;
}

/* Takes the step that the work's jones_fit describes. */
static bool
update (XcContext *context, const XcCalibration *work, size_t n_bands)
{
  const size_t n_tiles = work->setup.n_tiles;

  return xc_calibrator_update (context, work, n_bands * n_tiles,
      MODEL_COST * work->jones_fit.band_columns *
          (2 * work->setup.n_rows / n_tiles + 1));
}

static bool
judge (
    XcContext *context, XcCalibration *work, XcJonesFit judged, size_t n_bands)
{
  const size_t n_tiles = work->setup.n_tiles;

  work->jones_fit = judged;
  return xc_calibrator_typify (context, work, n_bands, SMALL_COST * n_tiles) &&
      xc_calibrator_judge (context, work, n_bands * n_tiles, MODEL_COST);
}

/* Whole steps alone would swing for ever. With half steps between them the fit
 * converges fastest, and the last is a half step. */
static bool
fit_gains (XcContext *context, XcCalibrator *self)
{
  XcCalibration *work = &self->work;
  const XcCalibratorSetup *setup = &work->setup;
  XcJonesFit *fit = &work->jones_fit;

  *fit = (XcJonesFit){ .samples = work->samples,
    .n_columns = setup->n_channels,
    .band_columns = setup->gain_channels,
    .states = work->gain_states };
  if (!predict_sky (context, self) ||
      !xc_calibrator_scale (context, work, work->n_gain_bands,
          SMALL_COST * setup->n_rows * setup->gain_channels))
    return false;
  for (size_t n_left = setup->n_gain_steps; n_left > 0; n_left--) {
    XcStoredJones *old = work->gains;

    fit->from = old;
    fit->to = work->gains = self->spare_gains;
    fit->step = n_left % 2 == 1 ? 0.5F : 1;
    self->spare_gains = old;
    if (!update (context, work, work->n_gain_bands))
      return false;
  }
  return judge (context, work, *fit, work->n_gain_bands);
}

/* Over all rows and bands, in all processes. */
static bool
total (XcContext *context, XcCalibration *work, size_t n_partials, double *sums)
{
  work->n_partials = n_partials;
  work->total = sums;
  return xc_calibrator_total (context, work, XC_N_SUMS, n_partials) &&
      work->setup.share (work->setup.share_data, context, sums, XC_N_SUMS);
}

static bool
subtract (XcContext *context, XcCalibrator *self)
{
  XcCalibration *work = &self->work;
  const XcCalibratorSetup *setup = &work->setup;
  const size_t n_groups =
      XC_DIV_UP (setup->n_rows * setup->n_channels, XC_SUBTRACTED_TOGETHER);

  work->peeled = work->fitted = XC_NO_RANK;
  work->jones_fit =
      (XcJonesFit){ .to = work->gains, .states = work->gain_states };
  return xc_calibrator_typify (
             context, work, work->n_gain_bands, SMALL_COST * setup->n_tiles) &&
      xc_calibrator_invert (
          context, work, work->n_gain_bands * setup->n_tiles, MODEL_COST) &&
      xc_fill (context, work->has_data, 0, setup->n_tiles) &&
      xc_calibrator_subtract (context, work, n_groups,
          XC_SUBTRACTED_TOGETHER * cost_of_cast (self->n_peeled_parts)) &&
      total (context, work, n_groups, work->totals->data);
}

/* Peels the source that was fitted last, and sums for that of rank @next. */
static bool
sweep (XcContext *context, XcCalibration *work, uint32_t next, double *sums)
{
  const size_t n_groups = work->n_bands * xc_calibrator_row_groups (work);

  work->peeled = work->fitted;
  work->fitted = next;
  return xc_calibrator_sweep (context, work, n_groups,
             cost_of_cast (2) * XC_SUM_WIDTH * work->setup.band_channels) &&
      total (context, work, n_groups, sums);
}

static bool
fit_source (XcContext *context, XcCalibration *work, uint32_t rank)
{
  const XcCalibratorSetup *setup = &work->setup;
  const size_t first = rank * work->n_bands * setup->n_tiles;
  const size_t n_groups = work->n_bands * xc_calibrator_row_groups (work);
  double *sums = work->totals->fit;

  if (!sweep (context, work, rank, sums) ||
      !xc_calibrator_fit (context, work, 1, SMALL_COST))
    return false;
  if (rank >= setup->n_jones_sources)
    return true;
  for (int i = 0; i < N_REFINEMENTS; i++)
    if (!xc_calibrator_refine (
            context, work, n_groups, (size_t) MODEL_COST * XC_SUM_WIDTH) ||
        !total (context, work, n_groups, sums) ||
        !xc_calibrator_fit (context, work, 1, SMALL_COST))
      return false;
  work->jones_fit = (XcJonesFit){ .samples = work->samples,
    .n_columns = work->n_bands,
    .band_columns = 1,
    .from = work->jones + first,
    .to = work->new_jones + first,
    .states = work->jones_states + first,
    .step = setup->jones_step,
    .before = work->cast.fits + rank,
    .after = work->new_fits + rank,
    .start =
        work->cast.responses != NULL ? work->cast.responses + first : NULL };
  return update (context, work, work->n_bands);
}

static bool
rescale (XcContext *context, const XcCalibration *work)
{
  const XcCalibratorSetup *setup = &work->setup;

  return setup->n_jones_sources == 0 ||
      (xc_calibrator_gauge (context, work, setup->n_jones_sources,
           SMALL_COST * work->n_bands * setup->n_tiles) &&
          setup->share (setup->share_data, context, work->scales,
              2 * setup->n_jones_sources) &&
          xc_calibrator_rescale (
              context, work, count_jones (work), SMALL_COST));
}

static bool
make_pass (XcContext *context, XcCalibrator *self, bool fits)
{
  XcCalibration *work = &self->work;
  const size_t n_peeled = work->setup.n_peeled;

  if ((self->batch.n_targets > 0 && !fit_gains (context, self)) ||
      !subtract (context, self))
    return false;
  for (uint32_t rank = 0; fits && rank < n_peeled; rank++)
    if (!fit_source (context, work, rank))
      return false;
  return sweep (context, work, XC_NO_RANK, work->totals->residual) &&
      judge (context, work,
          (XcJonesFit){ .to = work->new_jones, .states = work->jones_states },
          work->setup.n_jones_sources * work->n_bands) &&
      rescale (context, work) &&
      xc_calibrator_keep (context, work, n_peeled, SMALL_COST);
}

bool
xc_calibrator_solve (
    XcContext *context, XcCalibrator *self, const XcBeamFrame *frame)
{
  XcCalibration *work = &self->work;
  const XcCalibratorSetup *setup = &work->setup;

  work->frame = *frame;
  if (!rank (context, self) || !make_pass (context, self, setup->n_passes > 0))
    return false;
  for (size_t pass = 1; pass < setup->n_passes; pass++)
    if (!copy_jones (context, work, work->jones, work->new_jones) ||
        !make_pass (context, self, true))
      return false;
  return xc_calibrator_find_dead (context, work, setup->n_tiles, SMALL_COST);
}

bool
xc_calibrator_read (XcContext *context, XcCalibrator *self,
    const XcVisibilityPlanes *to, size_t first_channel, double *ionosphere)
{
  XcCalibration *work = &self->work;

  work->to = *to;
  work->first_channel = first_channel;
  work->ionosphere = ionosphere;
  return xc_calibrator_write (context, work, to->n_rows * to->n_channels,
             cost_of_cast (work->setup.restores ? self->n_peeled_parts : 0)) &&
      xc_calibrator_announce (context, work, work->setup.n_peeled, SMALL_COST);
}
