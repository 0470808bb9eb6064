/* The mean visibilities of a sky model. With the sign -1, antennas a and b give
 *
 *   V = noise + sum over components of J[a] C J[b]^H envelope (u, v)
 *   J[a] = gain[a] beam[a] exp (2 pi i f/c uvw[a].(s - centre))
 *
 * where C is the component's coherency and s its (l, m, n), moved by its
 * source's offset. A value depends only on the settings and its indices. */
#pragma once

#include "kernels/beam/beam.h"
#include "kernels/sky/sky.h"
#include "kernels/visibility/planes.h"

XC_BEGIN_DECLS

/* What xc_triangle_pair() can number. */
#define XC_VISSIM_MAX_ANTENNAS 2047

/* Pointers are the back end's. */
typedef struct {
  XcSky sky;
  const double *offsets; /* [source][4], as in the plane `ionosphere` */
  size_t n_antennas;
  const double *positions; /* [antenna][3]: east, north and up */
  const XcJones *gains;    /* [antenna] */
  const XcTile *tiles;     /* [antenna], or NULL */
  XcBeam beam;
  XcDirection centre;
  bool is_phased; /* otherwise the centre only anchors the sky */
  bool has_autocorrelations;
  int sign;
  double frequency_hz; /* of channel 0 */
  double channel_width_hz;
  double dump_s;
  double sefd_jy;
  uint64_t seed;
} XcVissim;

/* Some channels of one dump, with 4 products or only the first. */
typedef struct {
  uint64_t dump;
  XcBeamFrame frame; /* at its middle */
  size_t first_channel;
  XcVisibilityPlanes to;
} XcVissimSlab;

bool xc_vissim_run (XcContext *context, const XcVissim *vissim,
    const XcVissimSlab *slab, XcScratch *scratch);

XC_END_DECLS
