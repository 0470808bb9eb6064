/* What takes an image that was made with a kernel for each baseline to the sky
 * as the mean tile sees it.
 *
 * The image holds the sky times the response, the sum over the samples of
 * weight |F[p]|^2 |F[q]|^2. Against the phase from one dipole to the next,
 * eastward or northward, that has harmonics up to the sixth. So it is summed at
 * 13x13 nodes only, and interpolation between them is exact. Doubles keep its
 * digits near the nulls. */
#pragma once

#include "kernels/gridder/baseline-taps.h"

#define XC_NODES_SIDE (2 * XC_TAPS_SIDE - 1)
#define XC_NODES ((size_t) XC_NODES_SIDE * XC_NODES_SIDE)
/* Of the mean response. Under it the image fades, or else the nulls would
 * magnify the window's error without limit. */
#define XC_LEAST_RESPONSE 1e-5

typedef struct {
  XcTapping tapping;
  size_t image;
  size_t channel; /* among those that are weighed */
  size_t n_parts; /* of the rows */
  double *powers; /* [tile][feed][node]: |F|^2 */
  double *parts;  /* [part][product][node] */
  double *nodes;  /* [plane][node], over the plane's weight */
  /* [plane][pixel]: the mean response so far, and in the end the factors. */
  float *factors;
} XcResponding;

XC_INLINE double
xc_channel_waves_per_m (const XcResponding *work)
{
  const XcWeighing *weighing = &work->tapping.weighing;

  return weighing->from.frequencies[weighing->first_channel + work->channel] /
      XC_SPEED_OF_LIGHT;
}

XC_INLINE void
xc_find_powers_item (const XcResponding *work, size_t item)
{
  const size_t feed = item / XC_NODES;
  const int node = (int) (item % XC_NODES);
  const float *gains = work->tapping.tiles[feed / 2].gains[feed % 2];
  const double step = xc_channel_waves_per_m (work) * XC_TILE_DELAY_STEP_M;
  double real = 0, imag = 0;

  for (int k = 0; k < XC_TILE_DIPOLES; k++) {
    const int node_steps = k % XC_TILE_SIDE * (node % XC_NODES_SIDE) -
        k / XC_TILE_SIDE * (node / XC_NODES_SIDE);
    const double angle = 2 * M_PI *
        ((double) node_steps / XC_NODES_SIDE -
            step * work->tapping.setup.beam.delays[k]);

    real += gains[k] * cos (angle);
    imag += gains[k] * sin (angle);
  }
  work->powers[item] =
      (real * real + imag * imag) / (XC_TILE_DIPOLES * XC_TILE_DIPOLES);
}

XC_INLINE void
xc_sum_responses_item (const XcResponding *work, size_t item)
{
  const XcTapping *tapping = &work->tapping;
  const XcVisibilities *from = &tapping->weighing.from;
  const size_t product = item / XC_NODES % from->n_products;
  const size_t part = item / XC_NODES / from->n_products;
  const size_t end = (part + 1) * from->n_rows / work->n_parts;
  const XcSampleWeights *weights =
      tapping->weights + work->channel * from->n_rows;
  const uint8_t *feeds = tapping->setup.feeds[product];
  const double *powers = work->powers + item % XC_NODES;
  double sum = 0;

  for (size_t row = part * from->n_rows / work->n_parts; row < end; row++)
    sum += weights[row].weights[product] *
        powers[(2 * xc_row_tile (tapping, row, 0) + feeds[0]) * XC_NODES] *
        powers[(2 * xc_row_tile (tapping, row, 1) + feeds[1]) * XC_NODES];
  work->parts[item] = sum;
}

XC_INLINE void
xc_join_responses_item (const XcResponding *work, size_t item)
{
  const XcWeighing *weighing = &work->tapping.weighing;
  const XcImagePlane plane = weighing->setup.planes[item / XC_NODES];
  const double weight = weighing->earlier[work->image].sums[item / XC_NODES];
  double sum = 0;

  for (size_t part = 0; part < work->n_parts; part++) {
    const double *parts = work->parts +
        part * weighing->from.n_products * XC_NODES + item % XC_NODES;

    sum += parts[(size_t) plane.product * XC_NODES];
    if (plane.opposite >= 0)
      sum += parts[(size_t) plane.opposite * XC_NODES];
  }
  work->nodes[item] = weight > 0 ? sum / weight : 0;
}

/* How far a pixel's direction goes along the ground's @axis, as the transform
 * has it. Without stacking that leaves out w, which a snapshot's slant makes up
 * for. */
XC_INLINE double
xc_pixel_along (const XcGridGeometry *grid, size_t pixel, const double axis[3])
{
  const int32_t centre = grid->size / 2;
  const double l =
      (centre - (int32_t) (pixel % (size_t) grid->size)) * grid->pixel;
  const double m =
      ((int32_t) (pixel / (size_t) grid->size) - centre) * grid->pixel;
  const double toward[3] = { l, m,
    grid->n_w > 0 ? 1 - xc_sky_depth (fmin (l * l + m * m, 1.0)) : 1 };

  return xc_dot3 (axis, toward);
}

/* The share of each node along an axis in the value at the phase @turns. */
XC_INLINE void
xc_node_shares (double turns, double shares[XC_NODES_SIDE])
{
  /* Of the angle from one node to the next. */
  const double step_cosine = 0.88545602565320989590,
               step_sine = 0.46472317204376854566;
  double cosine = cos (2 * M_PI * turns), sine = sin (2 * M_PI * turns);

  for (int node = 0; node < XC_NODES_SIDE; node++) {
    /* 1 + 2 (cos x + ... + cos 6x), as a polynomial in 2 cos x. */
    const double c = 2 * cosine;
    const double turned = cosine * step_cosine + sine * step_sine;

    shares[node] =
        (-1 + c * (3 + c * (6 + c * (-4 + c * (-5 + c * (1 + c)))))) *
        (1.0 / XC_NODES_SIDE);
    sine = sine * step_cosine - cosine * step_sine;
    cosine = turned;
  }
}

XC_INLINE void
xc_add_response_item (const XcResponding *work, size_t pixel)
{
  const XcGridderSetup *setup = &work->tapping.weighing.setup;
  const XcGridGeometry *grid = &setup->grid;
  const size_t n_pixels = (size_t) grid->size * (size_t) grid->size;
  const double waves = xc_channel_waves_per_m (work) * XC_TILE_SPACING_M;
  double east[XC_NODES_SIDE], north[XC_NODES_SIDE];

  xc_node_shares (
      waves * xc_pixel_along (grid, pixel, work->tapping.frame->east), east);
  xc_node_shares (
      waves * xc_pixel_along (grid, pixel, work->tapping.frame->north), north);
  for (size_t i = 0; i < work->tapping.weighing.from.n_products; i++) {
    const double *nodes = work->nodes + i * XC_NODES;
    double sum = 0;

    if (setup->planes[i].is_imaginary)
      continue;
    for (int y = 0; y < XC_NODES_SIDE; y++) {
      double along_row = 0;

      for (int x = 0; x < XC_NODES_SIDE; x++)
        along_row += east[x] * nodes[y * XC_NODES_SIDE + x];
      sum += north[y] * along_row;
    }
    work->factors[i * n_pixels + pixel] += (float) sum;
  }
}

XC_INLINE void
xc_find_factors_item (const XcResponding *work, size_t pixel)
{
  const XcTapping *tapping = &work->tapping;
  const XcGridderSetup *setup = &tapping->weighing.setup;
  const XcGridGeometry *grid = &setup->grid;
  const size_t n_pixels = (size_t) grid->size * (size_t) grid->size;
  const double waves_per_m = setup->combines_channels
      ? tapping->setup.combined_frequency / XC_SPEED_OF_LIGHT
      : xc_channel_waves_per_m (work);
  /* With an `up` of 1 the ground screen, which all tiles share, has no part. */
  const XcJones mean =
      xc_tile_array_factor (&tapping->setup.beam, &tapping->setup.mean,
          (float) xc_pixel_along (grid, pixel, tapping->frame->east),
          (float) xc_pixel_along (grid, pixel, tapping->frame->north), 1,
          (float) waves_per_m);
  float response = 1;

  for (size_t i = 0; i < tapping->weighing.from.n_products; i++) {
    const XcImagePlane plane = setup->planes[i];
    const int a = tapping->setup.feeds[plane.product][0],
              b = tapping->setup.feeds[plane.product][1];
    float *factor = work->factors + i * n_pixels + pixel;

    /* An imaginary plane follows its real one, and shares its response. */
    if (!plane.is_imaginary)
      response = fmaxf (*factor, (float) XC_LEAST_RESPONSE);
    *factor = (plane.is_imaginary ? mean.imag[a][a] * mean.real[b][b] -
                          mean.real[a][a] * mean.imag[b][b]
                                  : mean.real[a][a] * mean.real[b][b] +
                          mean.imag[a][a] * mean.imag[b][b]) /
        response;
  }
}

XC_DEFINE_EACH (xc_find_powers, XcResponding)
XC_DEFINE_EACH (xc_sum_responses, XcResponding)
XC_DEFINE_EACH (xc_join_responses, XcResponding)
XC_DEFINE_EACH (xc_add_response, XcResponding)
XC_DEFINE_EACH (xc_find_factors, XcResponding)
