/* Correlates voltages [ant][chan][time][pol] into visibilities
 * [baseline][chan][product]. Baselines are the pairs a <= b with a slowest,
 * and products are XX, XY, YX, YY with antenna a's polarisation first.
 *
 * Integer input is summed exactly and rounded once. Float input is summed in
 * an order that depends only on each sample's position in the integration. So
 * the bits depend neither on the back end nor on how the samples are cut. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

#define XC_CORRELATOR_MAX_ANTENNAS 1024

typedef struct XcCorrelator XcCorrelator;

typedef struct {
  XcFormat format;
  size_t n_antennas;
  size_t n_channels;
  size_t n_pols;
  size_t n_mask_channels; /* of XcVoltages.valid: 0, 1 or n_channels */
  bool single_precision;  /* for float input */
  bool conjugate_first;   /* conj(a) b rather than a conj(b) */
} XcCorrelatorSetup;

/* Samples [first, first + count) of rows that are @row_samples long. */
typedef struct {
  const void *data;
  const uint8_t *valid; /* [ant][mask channel][time], 0 where lost */
  size_t row_samples;
  size_t first;
  size_t count;
} XcVoltages;

/* Some channels of an integration, [baseline][n_channels][product]. */
typedef struct {
  size_t first_channel;
  size_t n_channels;
  uint64_t span;    /* samples that have the weight 1 */
  float flag_below; /* a weight under this is flagged, as 0 always is */
  float *data;
  float *weights;
  uint8_t *flags;
} XcCorrelatorOutput;

/* What is known of each baseline of an integration. */
typedef struct {
  size_t n_antennas;
  double time_value;
  double duration_value;
  const double *positions; /* [ant][3]; NULL if there is no @uvw */
  double rotation[3][3];   /* from positions to uvw */
  int32_t *antennas;
  double *time;
  double *duration;
  double *uvw;
} XcBaselineRows;

bool xc_correlator_takes (XcFormat format);
/* The longest integration whose sums cannot overflow. */
uint64_t xc_correlator_max_samples (XcFormat format);

XcCorrelator *xc_correlator_plan (
    XcContext *context, const XcCorrelatorSetup *setup);
/* Adds samples that start at @position in the integration. Positions rise, and
 * may skip. */
bool xc_correlator_add (XcCorrelator *plan, XcContext *context,
    const XcVoltages *voltages, uint64_t position);
/* Ends the integration. Only more reads and a clear may follow. */
bool xc_correlator_read (
    XcCorrelator *plan, XcContext *context, const XcCorrelatorOutput *output);
bool xc_correlator_clear (XcCorrelator *plan, XcContext *context);
void xc_correlator_free (XcCorrelator *plan, XcContext *context);

bool xc_describe_baselines (XcContext *context, const XcBaselineRows *rows);

XC_END_DECLS
