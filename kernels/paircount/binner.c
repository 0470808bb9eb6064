#include "kernels/paircount/binner.h"

#include <assert.h>
#include <stdlib.h>

/* Edges are compared as squares, which must neither overflow nor vanish. */
#define LARGEST_EDGE 1e100
#define SMALLEST_EDGE 1e-100
/* rp^2 + pi^2 equals s^2 only to rounding. */
#define REACH_MARGIN (1 + 1e-12)

typedef enum {
  SCALE_PLAIN,
  SCALE_LENGTH, /* compared as its square */
  SCALE_ANGLE,  /* as the square of its chord */
  SCALE_MU,
} Scale;

typedef struct {
  const char *name;
  Scale scale;
} Quantity;

typedef struct {
  const char *name;
  unsigned least_binnings;
  unsigned n_rulers;
  Quantity quantities[XC_PAIR_MAX_BINNINGS];
} Mode;

/* clang-format off */
static const Mode modes[] = {
  [XC_PAIRS_R] = { "r", 1, 1, { { "r", SCALE_LENGTH } } },
  [XC_PAIRS_RP_PI] = { "rp-pi", 2, 2, { { "rp", SCALE_LENGTH }, { "pi", SCALE_LENGTH } } },
  [XC_PAIRS_S_MU] = { "s-mu", 2, 2, { { "s", SCALE_LENGTH }, { "mu", SCALE_MU } } },
  [XC_PAIRS_THETA] = { "theta", 1, 1, { { "theta", SCALE_ANGLE } } },
  [XC_PAIRS_RADIAL] = { "radial", 1, 3,
    { { "the aperture", SCALE_ANGLE }, { "dz", SCALE_PLAIN }, { "zmean", SCALE_PLAIN } } },
  [XC_PAIRS_THETA_Z] = { "theta-z", 2, 3,
    { { "theta", SCALE_ANGLE }, { "dz", SCALE_PLAIN }, { "zmean", SCALE_PLAIN } } },
};
/* clang-format on */

static double
last_edge (const XcBinning *binning)
{
  return binning->edges[binning->n_bins];
}

static bool
check_edges (const XcBinning *binning, Quantity quantity, XcError *error)
{
  const double largest = quantity.scale == SCALE_MU ? 1
      : quantity.scale == SCALE_ANGLE               ? 180
                                                    : LARGEST_EDGE;

  if (binning->n_bins == 0)
    return xc_fail (
        error, XC_ERROR_INVALID, "%s needs at least one bin", quantity.name);
  for (size_t i = 0; i <= binning->n_bins; i++) {
    const double edge = binning->edges[i];

    if (edge > 0 && edge < SMALLEST_EDGE)
      return xc_fail (error, XC_ERROR_INVALID,
          "%s has the edge %g, but one above 0 must be at least %g",
          quantity.name, edge, SMALLEST_EDGE);
    if (!(edge >= 0 && edge <= largest))
      return xc_fail (error, XC_ERROR_INVALID,
          "%s has the edge %.15g, but its edges must be from 0 to %g%s",
          quantity.name, edge, largest,
          quantity.scale == SCALE_MU ? ", as pairs are binned by |mu|" : "");
    if (i > 0 && edge <= binning->edges[i - 1])
      return xc_fail (error, XC_ERROR_INVALID,
          "the edges of %s must rise, but %.15g follows %.15g", quantity.name,
          edge, binning->edges[i - 1]);
  }
  return true;
}

/* Puts the binnings that @spec gives in their places among @binnings. */
static bool
list_binnings (const XcPairSpec *spec, XcBinning *binnings, XcError *error)
{
  const Mode *mode = &modes[spec->mode];
  const unsigned first = spec->mode == XC_PAIRS_RADIAL;
  double n_slots = 1;

  if (spec->n_binnings < mode->least_binnings ||
      first + spec->n_binnings > mode->n_rulers)
    return xc_fail (error, XC_ERROR_INVALID,
        "the mode %s cannot have %u binnings", mode->name, spec->n_binnings);
  if (first == 1 && !(spec->aperture_deg > 0 && spec->aperture_deg <= 180))
    return xc_fail (error, XC_ERROR_INVALID,
        "the aperture is %g degrees, but must be above 0 and at most 180",
        spec->aperture_deg);

  for (unsigned i = 0; i < spec->n_binnings; i++) {
    binnings[first + i] = spec->binnings[i];
    n_slots *= (double) spec->binnings[i].n_bins;
    if (!check_edges (&spec->binnings[i], mode->quantities[first + i], error))
      return false;
  }
  return n_slots <= XC_PAIR_MAX_BINS ||
      xc_fail (error, XC_ERROR_INVALID,
          "the histogram would have %.0f bins, but the most is %d", n_slots,
          XC_PAIR_MAX_BINS);
}

static bool
check_period (const XcPairSpec *spec, int axis, XcError *error)
{
  const Mode *mode = &modes[spec->mode];
  const double period = spec->box[axis];
  const unsigned binning =
      spec->mode == XC_PAIRS_RP_PI && (int) spec->line_of_sight == axis;
  const double range = last_edge (&spec->binnings[binning]);

  if (!(period > 0 && period <= LARGEST_EDGE))
    return xc_fail (error, XC_ERROR_INVALID,
        "the box has the side %g, but needs a length above 0", period);
  if (mode->quantities[0].scale == SCALE_ANGLE)
    return xc_fail (error, XC_ERROR_INVALID,
        "the mode %s counts on the sky, and cannot have a periodic box",
        mode->name);
  if (spec->mode != XC_PAIRS_R && spec->line_of_sight == XC_SIGHT_MIDPOINT)
    return xc_fail (error, XC_ERROR_INVALID,
        "a periodic box has no observer, so the line of sight must be an axis "
        "and not the midpoint");
  return 2 * range <= period ||
      xc_fail (error, XC_ERROR_INVALID,
          "%s reaches %.15g, which is past half the box, whose side along %c "
          "is %.15g; end the bins at %.15g or less",
          mode->quantities[binning].name, range, "xyz"[axis], period,
          period / 2);
}

static XcPairFormula
choose_formula (const XcPairSpec *spec)
{
  const bool midpoint = spec->line_of_sight == XC_SIGHT_MIDPOINT;

  switch (spec->mode) {
    case XC_PAIRS_RP_PI:
      return midpoint ? XC_FORMULA_RP_PI_MIDPOINT : XC_FORMULA_RP_PI_AXIS;
    case XC_PAIRS_S_MU:
      return midpoint ? XC_FORMULA_S_MU_MIDPOINT : XC_FORMULA_S_MU_AXIS;
    case XC_PAIRS_RADIAL:
    case XC_PAIRS_THETA_Z:
      return XC_FORMULA_REDSHIFTS;
    default:
      return XC_FORMULA_DISTANCE;
  }
}

static bool
make_geometry (const XcPairSpec *spec, XcPairGeometry *geometry, XcError *error)
{
  geometry->formula = choose_formula (spec);
  geometry->axis = (int) spec->line_of_sight;
  for (int axis = 0; axis < 3; axis++) {
    const bool is_open = spec->box[axis] == 0;

    if (!is_open && !check_period (spec, axis, error))
      return false;
    geometry->period[axis] = is_open ? INFINITY : spec->box[axis];
    geometry->is_periodic |= !is_open;
  }
  return true;
}

static double
threshold_of (double edge, Scale scale)
{
  const double length =
      scale == SCALE_ANGLE ? 2 * sin (edge * (M_PI / 360)) : edge;

  if (scale == SCALE_LENGTH || scale == SCALE_ANGLE)
    return length * length;
  /* Rounding can take mu just past 1. */
  return scale == SCALE_MU && edge == 1 ? INFINITY : edge;
}

static void
set_reach (XcBinner *binner)
{
  XcPairGeometry *geometry = &binner->geometry;
  const XcRuler *rulers = binner->rulers;

  geometry->least = rulers[0].thresholds[0];
  geometry->reach = rulers[0].thresholds[rulers[0].n_bins];
  if (binner->n_rulers == 2)
    geometry->reach_along = rulers[1].thresholds[rulers[1].n_bins];
  if (geometry->formula == XC_FORMULA_RP_PI_MIDPOINT)
    geometry->reach = (geometry->reach + geometry->reach_along) * REACH_MARGIN;
}

/* @thresholds has room for all of them, and then for the cells. */
static void
make_rulers (const Mode *mode, const XcBinning *binnings, XcBinner *binner,
    double *thresholds, size_t n_thresholds)
{
  uint32_t *cells = (uint32_t *) (thresholds + n_thresholds);

  binner->n_rulers = mode->n_rulers;
  binner->n_slots = 1;
  for (unsigned i = 0; i < mode->n_rulers; i++) {
    const Scale scale = mode->quantities[i].scale;
    XcRuler *ruler = &binner->rulers[i];

    ruler->thresholds = thresholds;
    ruler->n_bins = (uint32_t) binnings[i].n_bins;
    for (size_t edge = 0; edge <= ruler->n_bins; edge++)
      *thresholds++ = threshold_of (binnings[i].edges[edge], scale);
    xc_ruler_make_table (ruler, scale == SCALE_MU,
        XC_BINNER_MAX_CELLS / mode->n_rulers, cells, &binner->n_cells);
    binner->n_slots *= ruler->n_bins;
  }
  set_reach (binner);
}

bool
xc_binner_make (XcContext *context, const XcPairSpec *spec, XcBinner *binner,
    XcScratch *storage)
{
  const Mode *mode = &modes[spec->mode];
  const double aperture[] = { 0, spec->aperture_deg };
  const double everything[] = { 0, LARGEST_EDGE };
  /* The aperture is a binning of its own, and so is any mean redshift. */
  XcBinning binnings[XC_PAIR_MAX_BINNINGS] = { { aperture, 1 },
    { everything, 1 }, { everything, 1 } };
  size_t n_thresholds = 0;

  assert (mode->n_rulers <= XC_PAIR_MAX_BINNINGS);
  *binner = (XcBinner){ 0 };
  if (!list_binnings (spec, binnings, &context->error) ||
      !make_geometry (spec, &binner->geometry, &context->error))
    return false;

  for (unsigned i = 0; i < mode->n_rulers; i++)
    n_thresholds += binnings[i].n_bins + 1;
  double *tables = xc_host_alloc (
      n_thresholds * sizeof (double) + XC_BINNER_MAX_CELLS * sizeof (uint32_t),
      &context->error);
  if (tables == NULL)
    return false;

  make_rulers (mode, binnings, binner, tables, n_thresholds);
  const bool is_stored = xc_scratch_upload (context, storage, tables,
      n_thresholds * sizeof (double) + binner->n_cells * sizeof (uint32_t));
  if (is_stored) {
    const double *stored = storage->data;

    for (unsigned i = 0; i < mode->n_rulers; i++)
      binner->rulers[i].thresholds =
          stored + (binner->rulers[i].thresholds - tables);
    binner->cells = (const uint32_t *) (stored + n_thresholds);
  }
  free (tables);
  return is_stored;
}
