#include "kernels/calibrator/plan.h"

#include <stdlib.h>

#include "kernels/calibrator/peel.h"

#define ALIGNMENT ((size_t) 256)
#define LEAST_BATCH_PARTS ((size_t) 256)

/* Hands out parts of one block. Without a @base it only measures. */
typedef struct {
  char *base;
  size_t size;
} Carver;

static void *
carve (Carver *carver, size_t count, size_t item_bytes)
{
  void *start =
      carver->base != NULL && count > 0 ? carver->base + carver->size : NULL;

  carver->size += XC_ROUND_UP (count * item_bytes, ALIGNMENT);
  return start;
}

#define CARVE(pointer, count) \
  ((pointer) = carve (carver, count, sizeof *(pointer)))

static void
lay_out_cast (Carver *carver, const XcCalibration *work, XcCast *cast,
    size_t n_parts, bool has_tiles)
{
  CARVE (cast->targets, cast->n_targets);
  CARVE (cast->fits, cast->n_targets);
  CARVE (cast->parts, n_parts);
  CARVE (cast->coherencies, n_parts * work->setup.n_channels);
  CARVE (cast->responses,
      has_tiles ? cast->n_targets * work->n_bands * work->setup.n_tiles : 0);
}

static void
lay_out (Carver *carver, XcCalibrator *self, const XcCalibratorSetup *setup)
{
  XcCalibration *work = &self->work;
  const size_t n_rows = setup->n_rows, n_tiles = setup->n_tiles;
  const size_t n_values = n_rows * setup->n_channels;
  const size_t n_sources = setup->sky.n_sources;
  const size_t n_jones_bands = setup->n_jones_sources * work->n_bands;
  const size_t n_gains = work->n_gain_bands * n_tiles;
  const size_t n_sorted = XC_MAX (2 * n_rows, n_sources);
  const size_t n_groups = XC_MAX (XC_DIV_UP (n_values, XC_SUBTRACTED_TOGETHER),
      work->n_bands * xc_calibrator_row_groups (work));
  const bool has_tiles = setup->tiles != NULL;

  CARVE (work->setup.frequencies, setup->n_channels);
  CARVE (work->setup.tiles, has_tiles ? n_tiles : 0);
  CARVE (work->waves, setup->n_channels);
  CARVE (work->baselines, n_rows);
  CARVE (work->tile_keys, 2 * n_rows);
  CARVE (work->tile_rows, 2 * n_rows);
  CARVE (work->tile_starts, n_tiles + 1);
  CARVE (work->has_data, n_tiles);
  CARVE (work->tile_states, n_tiles);
  CARVE (self->spare_keys, n_sorted);
  CARVE (self->spare_order, n_sorted);

  CARVE (work->fits, n_sources);
  CARVE (work->brightness, n_sources + 1);
  CARVE (work->source_keys, n_sources);
  CARVE (work->ranking, n_sources);
  lay_out_cast (carver, work, &work->cast, self->n_peeled_parts, has_tiles);
  lay_out_cast (carver, work, &self->batch, self->n_batch_parts, has_tiles);
  CARVE (work->new_fits, setup->n_peeled);
  CARVE (work->jones, n_jones_bands * n_tiles);
  CARVE (work->new_jones, n_jones_bands * n_tiles);
  CARVE (work->jones_states, n_jones_bands * n_tiles);
  CARVE (work->scales, 2 * setup->n_jones_sources);
  CARVE (work->owners, setup->n_jones_sources);
  CARVE (work->last_ranks, setup->n_jones_sources);

  CARVE (work->gains, n_gains);
  CARVE (self->spare_gains, n_gains);
  CARVE (work->corrections, n_gains);
  CARVE (work->gain_states, n_gains);
  CARVE (work->is_scaled, work->n_gain_bands);
  CARVE (work->typical, XC_MAX (n_jones_bands, work->n_gain_bands));

  CARVE (work->residual, n_values);
  CARVE (work->weights, n_values);
  CARVE (work->samples,
      XC_MAX (self->batch.n_targets > 0 ? n_values : 0,
          n_jones_bands > 0 ? n_rows * work->n_bands : 0));
  CARVE (work->partials, n_groups * XC_N_SUMS);
  CARVE (work->totals, 1);
}

static int
by_falling_size (const void *first, const void *second)
{
  const size_t a = ((const XcSource *) first)->n_components;
  const size_t b = ((const XcSource *) second)->n_components;

  return (a < b) - (a > b);
}

/* Only the back end will know which sources are peeled, so there is room for
 * the largest. */
static bool
size_casts (XcContext *context, XcCalibrator *self, const XcSky *sky)
{
  const XcCalibratorSetup *setup = &self->work.setup;
  const size_t size = sky->n_sources * sizeof (XcSource);

  if (size == 0)
    return true;
  self->sources = xc_host_alloc (size, &context->error);
  if (self->sources == NULL)
    return false;
  memcpy (self->sources, sky->sources, size);
  qsort (self->sources, sky->n_sources, sizeof (XcSource), by_falling_size);
  self->work.cast.n_targets = setup->n_peeled;
  for (size_t i = 0; i < setup->n_peeled; i++)
    self->n_peeled_parts += self->sources[i].n_components;
  if (setup->gain_channels > 0 && setup->n_passes > 0) {
    self->batch.n_targets = XC_MIN (sky->n_sources, XC_BATCH_SOURCES);
    self->n_batch_parts =
        XC_MAX (self->sources[0].n_components, LEAST_BATCH_PARTS);
  }
  memcpy (self->sources, sky->sources, size);
  return true;
}

static bool
put (XcContext *context, const void *to, const void *from, size_t size)
{
  return size == 0 || from == NULL ||
      xc_upload (context, (void *) to, from, size);
}

static bool
get (XcContext *context, void *to, const void *from, size_t size)
{
  return size == 0 || to == NULL || xc_download (context, to, from, size);
}

static bool
fill (XcContext *context, void *data, int byte, size_t size)
{
  return size == 0 || xc_fill (context, data, byte, size);
}

/* @room holds any of the arrays in turn. */
static bool
set_start (XcContext *context, const XcCalibration *work,
    const XcCalibratorSetup *setup, void *room)
{
  const size_t n_gains = work->n_gain_bands * setup->n_tiles;
  XcWave *waves = room;
  XcSourceFit *fits = room;
  XcJones *gains = room;

  for (size_t i = 0; i < setup->n_channels; i++)
    waves[i] = (XcWave){ setup->frequencies[i] / XC_SPEED_OF_LIGHT,
      XC_SPEED_OF_LIGHT / setup->frequencies[i] };
  if (!put (context, work->waves, waves, setup->n_channels * sizeof *waves))
    return false;
  for (size_t i = 0; i < setup->sky.n_sources; i++)
    fits[i] = xc_source_fit_start (i);
  if (!put (context, work->fits, fits, setup->sky.n_sources * sizeof *fits))
    return false;
  for (size_t i = 0; i < n_gains; i++)
    gains[i] = xc_jones_scalar (1);
  return put (context, work->gains, gains, n_gains * sizeof *gains) &&
      fill (context, work->gain_states, XC_FIT_UNSOLVED, n_gains) &&
      fill (context, work->is_scaled, 0, work->n_gain_bands) &&
      fill (context, work->owners, 0xff,
          setup->n_jones_sources * sizeof *work->owners) &&
      fill (context, work->totals, 0, sizeof *work->totals) &&
      put (context, work->setup.frequencies, setup->frequencies,
          setup->n_channels * sizeof *setup->frequencies) &&
      put (context, work->setup.tiles, setup->tiles,
          setup->n_tiles * sizeof *setup->tiles);
}

static bool
prepare (XcContext *context, XcCalibrator *self, const XcCalibratorSetup *setup)
{
  XcCalibration *work = &self->work;
  Carver carver = { NULL, 0 };

  work->setup = *setup;
  work->n_bands = XC_DIV_UP (setup->n_channels, setup->band_channels);
  work->n_gain_bands = setup->gain_channels > 0
      ? XC_DIV_UP (setup->n_channels, setup->gain_channels)
      : 0;
  if (setup->n_rows >= INT32_MAX / 2 || setup->sky.n_components >= INT32_MAX)
    return xc_fail (&context->error, XC_ERROR_INVALID,
        "%zu rows and %zu components are too many; each must be under 2^30",
        setup->n_rows, setup->sky.n_components);
  if (!size_casts (context, self, &setup->sky))
    return false;
  lay_out (&carver, self, setup);
  if (!xc_scratch_reserve (context, &self->memory, carver.size) ||
      !xc_sky_upload (context, &setup->sky, &self->sky, &work->setup.sky))
    return false;
  lay_out (&(Carver){ self->memory.data, 0 }, self, setup);

  void *room = xc_host_alloc (setup->n_channels * sizeof (XcWave) +
          setup->sky.n_sources * sizeof (XcSourceFit) +
          work->n_gain_bands * setup->n_tiles * sizeof (XcJones),
      &context->error);
  const bool is_set = room != NULL && set_start (context, work, setup, room);
  free (room);
  return is_set;
}

XcCalibrator *
xc_calibrator_new (XcContext *context, const XcCalibratorSetup *setup)
{
  XcCalibrator *self = xc_host_alloc (sizeof *self, &context->error);

  if (self == NULL)
    return NULL;
  memset (self, 0, sizeof *self);
  if (prepare (context, self, setup))
    return self;
  xc_calibrator_free (context, self);
  return NULL;
}

void
xc_calibrator_free (XcContext *context, XcCalibrator *self)
{
  if (self == NULL)
    return;
  xc_scratch_free (context, &self->memory);
  xc_scratch_free (context, &self->sky);
  xc_scratch_free (context, &self->sorting);
  free (self->sources);
  free (self);
}

bool
xc_calibrator_report (
    XcContext *context, XcCalibrator *self, XcCalibratorReport *report)
{
  const XcCalibration *work = &self->work;
  XcTotals totals;

  if (!get (context, &totals, work->totals, sizeof totals))
    return false;

  const double weight =
      totals.data[XC_SUM_WEIGHT] * (double) work->from.n_products;
  report->rms_before =
      weight > 0 ? sqrt (totals.data[XC_SUM_DATA_POWER] / weight) : 0;
  report->rms_after =
      weight > 0 ? sqrt (totals.residual[XC_SUM_POWER] / weight) : 0;
  report->n_under_horizon = totals.n_under_horizon;
  return get (context, report->tiles, work->tile_states, work->setup.n_tiles);
}

bool
xc_calibrator_get (
    XcContext *context, XcCalibrator *self, const XcCalibratorSolutions *to)
{
  const XcCalibration *work = &self->work;
  const XcCalibratorSetup *setup = &work->setup;
  const size_t n_jones =
      setup->n_jones_sources * work->n_bands * setup->n_tiles;
  const size_t n_gains = work->n_gain_bands * setup->n_tiles;

  return get (context, to->fits, work->new_fits,
             setup->n_peeled * sizeof *to->fits) &&
      get (context, to->jones, work->new_jones, n_jones * sizeof *to->jones) &&
      get (context, to->jones_states, work->jones_states, n_jones) &&
      get (context, to->gains, work->gains, n_gains * sizeof *to->gains) &&
      get (context, to->gain_states, work->gain_states, n_gains);
}

bool
xc_calibrator_set (XcContext *context, XcCalibrator *self,
    const XcSourceFit *fits, const uint32_t *owners,
    const XcCalibratorSolutions *from)
{
  const XcCalibration *work = &self->work;
  const XcCalibratorSetup *setup = &work->setup;
  const size_t n_jones =
      setup->n_jones_sources * work->n_bands * setup->n_tiles;
  const size_t n_gains = work->n_gain_bands * setup->n_tiles;

  return put (context, work->fits, fits, setup->sky.n_sources * sizeof *fits) &&
      put (context, work->owners, owners,
          setup->n_jones_sources * sizeof *owners) &&
      put (context, work->new_jones, from->jones,
          n_jones * sizeof *from->jones) &&
      put (context, work->gains, from->gains, n_gains * sizeof *from->gains) &&
      put (context, work->gain_states, from->gain_states, n_gains) &&
      (from->gains == NULL ||
          fill (context, work->is_scaled, 1, work->n_gain_bands));
}
