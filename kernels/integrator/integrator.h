/* Phases dumps of visibilities, and averages each baseline over 1, 2, 4 or more
 * equal parts of a cadence. The averages are rows, by baseline and then time.
 */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/visibility/planes.h"
#include "kernels/visibility/visibilities.h"

XC_BEGIN_DECLS

#define XC_INTEGRATOR_MAX_PRODUCTS 4

typedef struct {
  int32_t antennas[2];
  uint32_t first_row; /* of the output */
  uint32_t n_rows;
} XcAveragedBaseline;

/* The same for both orders of the antennas. */
XC_INLINE uint64_t
xc_baseline_key (const int32_t antennas[2])
{
  return (uint64_t) (uint32_t) XC_MIN (antennas[0], antennas[1]) << 32 |
      (uint32_t) XC_MAX (antennas[0], antennas[1]);
}

/* Pointers are the host's. */
typedef struct {
  size_t n_baselines;
  const XcAveragedBaseline *baselines; /* by rising key */
  size_t n_channels;
  size_t n_products;
  /* Where a row with its antennas swapped has each product; -1 if nowhere. */
  int mirrors[XC_INTEGRATOR_MAX_PRODUCTS];
  /* [antenna][3], to take the place of the input's uvw; or NULL. */
  const double *positions;
  size_t n_antennas;
  double cadence_s;
  bool has_absolute_weights;
} XcIntegratorSetup;

typedef struct {
  double time; /* of its middle */
  double duration;
  double fraction; /* of the cadence that lies before its middle; under 1 */
  /* From the input's uvw, or a difference of positions, to the output's. */
  double turn[3][3];
  /* Rephasing removes the new w, less this times that same vector. */
  bool is_rephased;
  double old_w[3];
} XcDump;

/* Why rows were left out. */
typedef enum {
  XC_STRAY_UNKNOWN,  /* the setup lacks the baseline */
  XC_STRAY_REPEATED, /* within one dump; its last row counts */
  XC_STRAY_MISTIMED, /* outside its dump */
  XC_N_STRAYS,
} XcStray;

typedef struct XcIntegrator XcIntegrator;

XcIntegrator *xc_integrator_new (
    XcContext *context, const XcIntegratorSetup *setup);
void xc_integrator_free (XcContext *context, XcIntegrator *self);

/* A dump is begun with the rows of any of its slabs, added in slabs that cover
 * the channels once, and ended. A slab without `data` adds nothing. */
bool xc_integrator_begin (XcContext *context, XcIntegrator *self,
    const XcDump *dump, const XcVisibilities *from);
bool xc_integrator_add (XcContext *context, XcIntegrator *self,
    const XcVisibilities *from, size_t first_channel);
bool xc_integrator_end (XcContext *context, XcIntegrator *self);

/* Writes means. @start is that of the cadence, for rows without data. */
bool xc_integrator_read (XcContext *context, XcIntegrator *self, double start,
    const XcVisibilityPlanes *to, size_t first_channel);
bool xc_integrator_clear (XcContext *context, XcIntegrator *self);
/* Waits for the device. Says which kinds there have been. */
bool xc_integrator_get_strays (
    XcContext *context, XcIntegrator *self, uint32_t seen[XC_N_STRAYS]);

XC_END_DECLS
