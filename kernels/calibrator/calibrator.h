/* The calibration-measurement loop. With the sign -1, tiles p and q give
 *
 *   V = E[p] (sum over sources of amplitude J[p] M J[q]^H refraction) E[q]^H
 *
 * where M is the source's visibility through two sound tiles, J is a tile's
 * response to it relative to a sound one's, and E is the tile's gain. */
#pragma once

#include "kernels/beam/beam.h"
#include "kernels/calibrator/fit.h"
#include "kernels/sky/sky.h"
#include "kernels/visibility/planes.h"
#include "kernels/visibility/visibilities.h"

XC_BEGIN_DECLS

/* Makes @values, on the back end, their sums over the processes that share the
 * channels. */
typedef bool (*XcShareFunc) (
    void *user_data, XcContext *context, double *values, size_t count);

typedef struct {
  size_t n_rows, n_channels, n_tiles;
  /* The product at each place of the 2x2 matrix, row by row, or -1. Either all
   * four are there, or only those of the diagonal. */
  int products[4];
  XcDirection centre;
  XcBeam beam;

  size_t n_peeled;        /* at most the sky's sources */
  size_t n_jones_sources; /* at most those */
  size_t band_channels;   /* that share a Jones matrix */
  size_t gain_channels;   /* that share a gain; 0 for no gains */
  size_t n_passes, n_gain_steps;
  bool is_diagonal; /* Jones matrices and gains have no leakage */
  float jones_step; /* the part of the way to a new matrix that a pass goes */
  double jones_rms; /* how far from their start they are expected; 0 is any */
  double max_offset, min_snr;
  double uv_min, uv_max, uv_taper; /* wavelengths */
  bool restores, restores_offsets;

  /* These are the host's. */
  XcSky sky;
  const double *frequencies;
  const XcTile *tiles; /* or NULL if all are sound */
  XcShareFunc share;
  void *share_data;
} XcCalibratorSetup;

/* Host arrays, as in a solutions file. One that is NULL is skipped. */
typedef struct {
  XcSourceFit *fits; /* [peeled], by rank */
  XcJones *jones;    /* [jones source][band][tile] */
  uint8_t *jones_states;
  XcJones *gains; /* [gain band][tile] */
  uint8_t *gain_states;
} XcCalibratorSolutions;

typedef struct {
  /* Of the values that the fits use: with gains applied, and then peeled. */
  double rms_before, rms_after;
  size_t n_under_horizon;
  /* The caller's, for each tile's state: good, dead, or unsolved if it has no
   * rows. */
  uint8_t *tiles;
} XcCalibratorReport;

typedef struct XcCalibrator XcCalibrator;

XcCalibrator *xc_calibrator_new (
    XcContext *context, const XcCalibratorSetup *setup);
void xc_calibrator_free (XcContext *context, XcCalibrator *self);

/* Takes all channels of a cadence, which must stay until it has been read.
 * Waits for the mean time and duration of its rows, both NAN if it has only
 * padding. */
bool xc_calibrator_begin (XcContext *context, XcCalibrator *self,
    const XcVisibilities *from, double *time, double *duration);
bool xc_calibrator_solve (
    XcContext *context, XcCalibrator *self, const XcBeamFrame *frame);
/* Writes the data as means, the weights and the flags. @ionosphere is
 * [peeled][4]. */
bool xc_calibrator_read (XcContext *context, XcCalibrator *self,
    const XcVisibilityPlanes *to, size_t first_channel, double *ionosphere);

/* These wait for the back end. */
bool xc_calibrator_report (
    XcContext *context, XcCalibrator *self, XcCalibratorReport *report);
bool xc_calibrator_get (
    XcContext *context, XcCalibrator *self, const XcCalibratorSolutions *to);
/* What the next cadence starts from. @fits is for every source of the sky, and
 * @owners has the source of each of @from's Jones matrices, or UINT32_MAX. */
bool xc_calibrator_set (XcContext *context, XcCalibrator *self,
    const XcSourceFit *fits, const uint32_t *owners,
    const XcCalibratorSolutions *from);

XC_END_DECLS
