/* What the calibrator's steps work on. All pointers are the back end's. */
#pragma once

#include "kernels/calibrator/algebra.h"
#include "kernels/calibrator/calibrator.h"
#include "kernels/runtime/sums.h"

#define XC_NO_RANK UINT32_MAX

typedef struct __attribute__ ((aligned (16))) {
  double uvw[3];    /* metres from the second tile to the first */
  int32_t tiles[2]; /* the first is negative if the row cannot be used */
} XcBaseline;

typedef struct {
  double waves_per_m, wavelength;
} XcWave;

/* A source that is being modelled. Vectors are along u, v and w. */
typedef struct {
  double delay[3]; /* toward it, less toward the phase centre */
  double east[3], north[3];
  uint32_t first_part, n_parts;
  bool is_up, is_point;
} XcTarget;

/* One of its components. */
typedef struct {
  double delay[3]; /* less the target's */
  double major[3], minor[3];
  size_t component;
} XcPart;

/* The sources that are peeled, by rank; or a batch of the whole sky. */
typedef struct {
  size_t n_targets;
  size_t first_source; /* of a batch */
  XcTarget *targets;
  XcSourceFit *fits;
  XcPart *parts;
  XcStoredJones *coherencies; /* [part][channel], through sound tiles */
  /* [target][band][tile]: what dead dipoles do; NULL if there are none. */
  XcStoredJones *responses;
} XcCast;

/* What takes a gain out. */
typedef struct __attribute__ ((aligned (16))) {
  XcJones inverse;
  /* For each feed: the typical correction's power over this one's. */
  float trust[2];
} XcCorrection;

/* A row in one band or channel, as a fit of Jones matrices takes it. */
typedef struct __attribute__ ((aligned (16))) {
  XcJones data; /* times the weight */
  XcJones model;
  float weight;
  float u, v; /* turns for each radian of offset */
} XcFitSample;

/* One step of such a fit. */
typedef struct {
  const XcFitSample *samples; /* [column][row] */
  size_t n_columns, band_columns;
  const XcStoredJones *from; /* [band][tile] */
  XcStoredJones *to;
  uint8_t *states;
  float step;
  /* Of a source: the fit that the samples were made with, and the new one. */
  const XcSourceFit *before, *after;
  const XcStoredJones *start; /* what its matrices started as, or NULL for 1 */
} XcJonesFit;

/* With P a source's model at an amplitude of 1, and R the residual: */
typedef enum {
  XC_SUM_MODEL, /* |P|^2 */
  XC_SUM_UU,    /* the same, times u u */
  XC_SUM_UV,
  XC_SUM_VV,
  XC_SUM_REAL,   /* Re (P^H R) */
  XC_SUM_IMAG_U, /* Im (P^H R) u */
  XC_SUM_IMAG_V,
  XC_SUM_POWER, /* |R|^2 */
  XC_N_SUMS,
  /* Those of the subtraction, whose XC_SUM_POWER is the same. */
  XC_SUM_WEIGHT = 0,
  XC_SUM_VALUES,
  XC_SUM_DATA_POWER,
} XcSum;

typedef struct {
  double fit[XC_N_SUMS], data[XC_N_SUMS], residual[XC_N_SUMS];
  double time, duration;
  size_t n_under_horizon;
} XcTotals;

typedef struct {
  XcCalibratorSetup setup;
  size_t n_bands, n_gain_bands;
  const XcWave *waves;
  XcVisibilities from;
  XcBeamFrame frame;

  XcBaseline *baselines;
  /* Each row is listed for both tiles, as 2 row + which of them it is. */
  uint64_t *tile_keys;
  uint32_t *tile_rows;
  uint32_t *tile_starts; /* [tile + 1] */
  uint8_t *has_data, *tile_states;

  /* For each source of the sky. */
  XcSourceFit *fits;
  double *brightness; /* summed over bands, whose number follows */
  uint64_t *source_keys;
  uint32_t *ranking;

  /* A pass starts from the cast's fits and @jones, and leaves the new ones. */
  XcCast cast;
  XcSourceFit *new_fits;
  XcStoredJones *jones, *new_jones; /* [jones source][band][tile] */
  uint8_t *jones_states;
  double *scales;       /* for each source, a count and a sum of log powers */
  uint32_t *owners;     /* the sources of @new_jones */
  uint32_t *last_ranks; /* where each source's are in it, or XC_NO_RANK */

  XcStoredJones *gains; /* [gain band][tile] */
  XcCorrection *corrections;
  uint8_t *gain_states;
  uint8_t *is_scaled; /* [gain band] */
  float *typical;     /* the tiles' power, for each band of either kind */

  XcStoredJones *residual; /* [channel][row] */
  float *weights;          /* of the fits, [channel][row] */
  XcFitSample *samples;
  float *partials; /* [group][XC_N_SUMS] */
  XcTotals *totals;

  /* Of the step at hand. */
  uint32_t peeled, fitted; /* ranks, or XC_NO_RANK */
  size_t n_partials;
  double *total;
  XcJonesFit jones_fit;
  XcVisibilityPlanes to;
  size_t first_channel;
  double *ionosphere;
} XcCalibration;

/* Of a value of weight 1, from what the pass's subtraction left. */
XC_INLINE double
xc_calibrator_variance (const XcCalibration *work)
{
  return work->totals->data[XC_SUM_POWER] / work->totals->data[XC_SUM_VALUES];
}
