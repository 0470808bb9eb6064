/* Channelised voltages of unpolarised point sources and receiver noise:
 *
 *   v[a][c][t][p] = scale (n[a][c][t][p] + sum over s of
 *                          g[s][c][t][p] exp (2 pi i f[c] lead[s][a](t)))
 *
 * n and g are complex Gaussian noise whose powers are the SEFD and the source's
 * flux. The lead is how much earlier antenna a sees source s than the site
 * does, less the same for the phase centre. An inverted band is conjugated.
 * A sample depends only on the settings and its indices. */
#pragma once

#include "kernels/astrometry/astrometry.h"
#include "kernels/runtime/context.h"
#include "kernels/runtime/format.h"

XC_BEGIN_DECLS

#define XC_SKYSIM_MAX_COUNT (1 << 20) /* of antennas, channels or sources */

typedef struct {
  XcDirection direction;
  double flux_jy;
} XcPointSource;

typedef struct {
  XcFormat format; /* ci4, ci8, ci16 or cf32 */
  size_t n_antennas;
  size_t n_channels;
  size_t n_pols;
  size_t n_sources;
  const double *positions; /* [antenna][3] */
  const XcPointSource *sources;
  const XcDirection *centre; /* NULL for no phasing */
  XcSite site;
  XcInstant start; /* of sample 0 */
  double sample_period_s;
  double frequency_hz; /* of channel 0 */
  double channel_width_hz;
  double sefd_jy;
  double scale; /* 0 picks one that suits the format */
  uint64_t seed;
} XcSkysimSettings;

typedef struct XcSkysim XcSkysim;

/* Copies what it needs of @settings. */
XcSkysim *xc_skysim_new (XcContext *context, const XcSkysimSettings *settings);
/* Writes [antenna][channel][n_samples][pol] to @voltages. */
bool xc_skysim_run (XcContext *context, XcSkysim *skysim, uint64_t first_sample,
    size_t n_samples, void *voltages);
void xc_skysim_free (XcContext *context, XcSkysim *skysim);

XC_END_DECLS
