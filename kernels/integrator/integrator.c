#include "kernels/integrator/integrator.h"

#include <stdlib.h>

#include "kernels/integrator/steps.h"

#define ROW_COST 32
#define VALUE_COST 8

enum {
  BASELINES,
  POSITIONS,
  CLAIMS,
  ROUTES,
  LATEST,
  HAS_VALUE,
  PLACES,
  STRAYS,
  /* These are written before they are read. */
  REAL,
  IMAG,
  WEIGHT,
  N_BLOCKS,
};

struct XcIntegrator {
  XcIntegration work;
  XcScratch blocks[N_BLOCKS];
};

static bool
allocate (XcContext *context, XcScratch *blocks, const XcIntegratorSetup *setup)
{
  const size_t n = setup->n_baselines;
  const size_t n_rows = (size_t) setup->baselines[n - 1].first_row +
      setup->baselines[n - 1].n_rows;
  const size_t sum_bytes =
      n_rows * setup->n_channels * setup->n_products * sizeof (float);
  const size_t sizes[N_BLOCKS] = { [CLAIMS] = n * sizeof (uint32_t),
    [ROUTES] = n * sizeof (XcRoute),
    [LATEST] = n * sizeof (XcRowPlace),
    [HAS_VALUE] = n,
    [PLACES] = n_rows * sizeof (XcRowPlace),
    [STRAYS] = XC_N_STRAYS * sizeof (uint32_t),
    [REAL] = sum_bytes,
    [IMAG] = sum_bytes,
    [WEIGHT] = sum_bytes };

  for (size_t i = CLAIMS; i < N_BLOCKS; i++)
    if (!xc_scratch_reserve (context, &blocks[i], sizes[i]) ||
        (i < REAL && !xc_fill (context, blocks[i].data, 0, sizes[i])))
      return false;
  return xc_scratch_upload (context, &blocks[BASELINES], setup->baselines,
             n * sizeof *setup->baselines) &&
      (setup->positions == NULL ||
          xc_scratch_upload (context, &blocks[POSITIONS], setup->positions,
              3 * setup->n_antennas * sizeof (double)));
}

XcIntegrator *
xc_integrator_new (XcContext *context, const XcIntegratorSetup *setup)
{
  XcIntegrator *self = xc_host_alloc (sizeof *self, &context->error);

  if (self == NULL)
    return NULL;
  memset (self, 0, sizeof *self);
  if (!allocate (context, self->blocks, setup)) {
    xc_integrator_free (context, self);
    return NULL;
  }

  const XcScratch *blocks = self->blocks;
  self->work = (XcIntegration){ .setup = *setup,
    .claims = blocks[CLAIMS].data,
    .routes = blocks[ROUTES].data,
    .latest = blocks[LATEST].data,
    .has_value = blocks[HAS_VALUE].data,
    .places = blocks[PLACES].data,
    .real = blocks[REAL].data,
    .imag = blocks[IMAG].data,
    .weight = blocks[WEIGHT].data,
    .strays = blocks[STRAYS].data };
  self->work.setup.baselines = blocks[BASELINES].data;
  self->work.setup.positions = blocks[POSITIONS].data;
  return self;
}

void
xc_integrator_free (XcContext *context, XcIntegrator *self)
{
  for (size_t i = 0; self != NULL && i < N_BLOCKS; i++)
    xc_scratch_free (context, &self->blocks[i]);
  free (self);
}

bool
xc_integrator_begin (XcContext *context, XcIntegrator *self, const XcDump *dump,
    const XcVisibilities *from)
{
  XcIntegration *work = &self->work;

  work->dump = *dump;
  work->from = *from;
  return xc_integrator_claim (context, work, from->n_rows, ROW_COST) &&
      xc_integrator_route (context, work, work->setup.n_baselines, ROW_COST);
}

bool
xc_integrator_add (XcContext *context, XcIntegrator *self,
    const XcVisibilities *from, size_t first_channel)
{
  XcIntegration *work = &self->work;

  work->from = *from;
  work->first_channel = first_channel;
  return xc_integrator_add_values (context, work,
      work->setup.n_baselines * from->n_channels * from->n_products,
      VALUE_COST);
}

bool
xc_integrator_end (XcContext *context, XcIntegrator *self)
{
  return xc_integrator_add_places (
      context, &self->work, self->work.setup.n_baselines, ROW_COST);
}

bool
xc_integrator_read (XcContext *context, XcIntegrator *self, double start,
    const XcVisibilityPlanes *to, size_t first_channel)
{
  XcIntegration *work = &self->work;

  work->to = *to;
  work->first_channel = first_channel;
  work->start = start;
  return xc_integrator_read_places (
             context, work, work->setup.n_baselines, ROW_COST) &&
      xc_integrator_read_values (context, work,
          to->n_rows * to->n_channels * to->n_products, VALUE_COST);
}

bool
xc_integrator_clear (XcContext *context, XcIntegrator *self)
{
  return xc_fill (context, self->work.places, 0, self->blocks[PLACES].size) &&
      xc_fill (context, self->work.latest, 0, self->blocks[LATEST].size);
}

bool
xc_integrator_get_strays (
    XcContext *context, XcIntegrator *self, uint32_t seen[XC_N_STRAYS])
{
  return xc_download (
      context, seen, self->work.strays, XC_N_STRAYS * sizeof *seen);
}
