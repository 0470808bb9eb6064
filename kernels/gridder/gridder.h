/* Weights visibilities and spreads them over grids. Samples are sorted by tile,
 * and each cell adds up its own in that order, so the bits never vary. */
#pragma once

#include "kernels/beam/beam.h"
#include "kernels/gridder/geometry.h"
#include "kernels/runtime/context.h"
#include "kernels/visibility/visibilities.h"

XC_BEGIN_DECLS

#define XC_GRID_MAX_W_PLANES 4096

typedef enum {
  XC_WEIGHTING_NATURAL,
  XC_WEIGHTING_UNIFORM,
  XC_WEIGHTING_BRIGGS,
} XcWeighting;

typedef enum {
  XC_W_SNAPSHOT,
  XC_W_STACK,
  XC_W_NONE,
} XcWCorrection;

/* A real image is that of one product; or the real or imaginary part of that of
 * a product such as XY, to which its opposite, YX, adds. */
typedef struct {
  int32_t product;
  int32_t opposite; /* or -1 */
  bool is_imaginary;
} XcImagePlane;

typedef struct {
  XcGridGeometry grid; /* without n_w */
  XcImagePlane planes[XC_GRID_MAX_PLANES];
  XcWCorrection w_correction;
  XcWeighting weighting;
  double robustness;
  double uv_min, uv_max; /* wavelengths */
  double top_frequency;
  bool combines_channels;
} XcGridderSetup;

/* What a kernel for each baseline needs to know of the tiles. */
typedef struct {
  XcBeam beam;
  XcTile mean;       /* whose beam the images are to have */
  XcBeamFrame frame; /* at the time 0 */
  double latitude;
  double combined_frequency; /* of the beam of an image of all channels */
  uint8_t feeds[XC_GRID_MAX_PRODUCTS][2]; /* of each product: 0 or 1 */
} XcGridderTiles;

/* Of the samples of cross-correlations, since the plan was made. */
typedef struct {
  double n_used;
  double n_flagged; /* or without weight, or not finite */
  double n_outside_limits;
  double n_beyond_grid;
  /* The largest RMS of the w that is left uncorrected, in metres. */
  double w_left_m;
} XcGridderReport;

/* Pointers are the back end's. */
typedef struct {
  float *grids;    /* [layer][plane][u][v], complex */
  double *weights; /* [layer][plane]: the sums of the layer's image */
  double *slant;
  double *span;
  /* Only with tiles: [layer][product][y][x], by which the image's planes are to
   * be multiplied. A real and an imaginary plane are one complex number, here
   * and there. All but an image's last layer have zeros. */
  float *factors;
} XcGridderOutput;

typedef struct XcGridder XcGridder;

XcGridder *xc_gridder_plan (XcContext *context, const XcGridderSetup *setup);
void xc_gridder_free (XcContext *context, XcGridder *plan);
/* Once, before the first image: gives each baseline a kernel made from its
 * tiles. @tiles are the host's, one for each input; any other input is sound.
 */
bool xc_gridder_use_tiles (XcContext *context, XcGridder *plan,
    const XcGridderTiles *setup, const XcTile *tiles, size_t n_tiles);

/* An image takes these three steps. The first looks only at the rows. For
 * w-stacking it waits for the device, and may raise the geometry's n_w. */
bool xc_gridder_survey (
    XcContext *context, XcGridder *plan, const XcVisibilities *from);
const XcGridGeometry *xc_gridder_geometry (const XcGridder *plan);
/* These channels become an image each, or one if they are combined. */
bool xc_gridder_sort (XcContext *context, XcGridder *plan,
    const XcVisibilities *from, size_t first_channel, size_t n_channels);
/* Layers count on through the images that were sorted. With tiles, their
 * visibilities are read again. */
bool xc_gridder_spread (XcContext *context, XcGridder *plan, size_t first_layer,
    size_t n_layers, const XcGridderOutput *output);

/* Waits for the device. */
bool xc_gridder_report (
    XcContext *context, XcGridder *plan, XcGridderReport *report);

XC_END_DECLS
