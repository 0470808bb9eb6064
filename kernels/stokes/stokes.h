/* Turns images of the feeds' products into images of Stokes parameters, with a
 * real 4x4 matrix for each pixel that undoes the beam. */
#pragma once

#include "kernels/beam/beam.h"
#include "kernels/runtime/context.h"

XC_BEGIN_DECLS

typedef struct {
  float terms[4][4]; /* [output][input] */
} XcMueller;

typedef struct {
  size_t size;  /* of the image's side */
  double pixel; /* radians */
  double dec;   /* of the centre */
  int n_inputs, n_outputs;
  XcMueller plain; /* the conversion without a beam */
  /* The inputs are XX, YY, ReXY and ImXY, or the same of R and L. Otherwise
   * the plain result is divided by the feeds' power, in these shares. */
  bool is_complete;
  float feed_shares[2];

  XcBeam beam;
  XcTile tile;
  XcBeamFrame frame;
  double frame_s; /* when the frame holds, on the clock of an image's span */
  double latitude;
  double refresh_s;
  float least_gain;
} XcStokesSetup;

/* Some channels of the planes of a sky image, on the back end. */
typedef struct {
  size_t n_channels;
  const float *input;
  const double *input_weight;
  const double *slant;
  const double *span;
  float *output;
  double *output_weight;
  float *sensitivity; /* only with a beam */
} XcStokesImages;

/* From XX, YY, ReXY and ImXY to I, Q, U and V, for feeds without a beam. */
XcMueller xc_stokes_of_feeds (XcFeeds feeds);

/* The bytes of one set of matrices. A new set must be filled with zeros. */
size_t xc_stokes_set_bytes (const XcStokesSetup *setup);
/* Makes @set again unless it is for this frequency and nearly this time and
 * slant. The back end decides that, so the host does not wait. Without a beam,
 * @set is NULL. */
bool xc_stokes_convert (XcContext *context, const XcStokesSetup *setup,
    void *set, double frequency_hz, const XcStokesImages *images);

XC_END_DECLS
