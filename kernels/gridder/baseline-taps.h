/* A baseline's kernel, as shifted copies of its samples.
 *
 * Tiles p and q see the sky through R = F[p] conj (F[q]), where F sums over a
 * lattice of 4x4 dipoles. So conj (R) is a sum over 7x7 steps of that lattice,
 * and a copy of a sample at each step, times that step's term, multiplies the
 * sample's image by conj (R). */
#pragma once

#include "kernels/gridder/weighing.h"

#define XC_TILE_SIDE 4
#define XC_TAPS_SIDE (2 * XC_TILE_SIDE - 1)
#define XC_TAPS (XC_TAPS_SIDE * XC_TAPS_SIDE)

/* What the weighting makes of a sample; all zeros if it is not used. */
typedef struct {
  float factor;
  float weights[XC_GRID_MAX_PRODUCTS]; /* times the factor */
} XcSampleWeights;

typedef struct {
  XcWeighing weighing;
  XcGridderTiles setup;
  /* [input], and a sound one for any other. Dipoles that the delays switch off
   * are dead. */
  const XcTile *tiles;
  size_t n_tiles;
  XcBeamFrame *frame;       /* at the middle of the image's time */
  uint8_t *flags;           /* the stream's, and those of dead feeds */
  XcSampleWeights *weights; /* [channel][row] */
  size_t first_sample;      /* of a batch, among the weights */
} XcTapping;

/* @end is 0 or 1. */
XC_INLINE size_t
xc_row_tile (const XcTapping *work, size_t row, size_t end)
{
  const size_t input = (uint32_t) work->weighing.from.antennas[2 * row + end];

  return XC_MIN (input, work->n_tiles);
}

XC_INLINE const float *
xc_product_gains (const XcTapping *work, size_t row, size_t product, size_t end)
{
  return work->tiles[xc_row_tile (work, row, end)]
      .gains[work->setup.feeds[product][end]];
}

/* One item. */
XC_INLINE void
xc_find_ground_item (const XcTapping *work, size_t item)
{
  const double *span = work->weighing.survey->span;
  const double time = (span[0] + span[1]) / 2;
  XcBeamFrame frame = work->setup.frame;

  xc_beam_frame_advance (&work->setup.beam, work->setup.latitude,
      isfinite (time) ? time : 0, &frame);
  *work->frame = frame;
}

/* Items are [row][channel][product], of the channels that are weighed. */
XC_INLINE void
xc_flag_dead_feeds_item (const XcTapping *work, size_t item)
{
  const XcWeighing *weighing = &work->weighing;
  const XcVisibilities *from = &weighing->from;
  const size_t product = item % from->n_products,
               sample = item / from->n_products;
  const size_t row = sample / weighing->n_channels;
  const size_t channel =
      weighing->first_channel + sample % weighing->n_channels;
  const size_t at =
      (row * from->n_channels + channel) * from->n_products + product;
  const float *first = xc_product_gains (work, row, product, 0);
  const float *second = xc_product_gains (work, row, product, 1);
  float sums[2] = { 0, 0 };

  for (int k = 0; k < XC_TILE_DIPOLES; k++) {
    sums[0] += first[k];
    sums[1] += second[k];
  }
  work->flags[at] = from->flags[at] != 0 || sums[0] * sums[1] == 0;
}

/* Items are [channel][row]. */
XC_INLINE void
xc_keep_weights_item (const XcTapping *work, size_t item)
{
  const XcWeighing *weighing = &work->weighing;
  const XcVisibilities *from = &weighing->from;
  const size_t row = item % from->n_rows, channel = item / from->n_rows;
  XcSampleWeights kept = { 0, { 0, 0, 0, 0 } };
  XcRawSample raw;

  if (xc_row_is_cross (from, row) &&
      xc_read_sample (weighing, row, weighing->first_channel + channel, &raw) ==
          XC_SUM_USED) {
    kept.factor = xc_weighting_factor (
        weighing, weighing->setup.combines_channels ? 0 : channel, &raw);
    for (size_t i = 0; i < from->n_products; i++)
      kept.weights[i] = kept.factor *
          xc_visibility_at (from, row, weighing->first_channel + channel, i)
              .weight;
  }
  work->weights[item] = kept;
}

/* Multiplies each of @values by its term of conj (R): the sum over the pairs of
 * dipoles of which the second is so many steps @east and @north of the first.
 * The step's w adds @turns. */
XC_INLINE void
xc_apply_tap (const XcTapping *work, size_t row, int east, int north,
    double waves_per_m, double turns, XcWeighted *values)
{
  const size_t n_products = work->weighing.from.n_products;
  const uint8_t *delays = work->setup.beam.delays;
  float terms[XC_GRID_MAX_PRODUCTS][2] = { { 0 } };

  for (int y = XC_MAX (north, 0); y < XC_TILE_SIDE + XC_MIN (north, 0); y++)
    for (int x = XC_MAX (-east, 0); x < XC_TILE_SIDE - XC_MAX (east, 0); x++) {
      const int first = y * XC_TILE_SIDE + x;
      const int second = first + east - north * XC_TILE_SIDE;
      float sine, cosine;

      xc_sincos_many_turns (turns +
              (delays[first] - delays[second]) * waves_per_m *
                  XC_TILE_DELAY_STEP_M,
          &sine, &cosine);
      for (size_t i = 0; i < n_products; i++) {
        const float gain = xc_product_gains (work, row, i, 0)[first] *
            xc_product_gains (work, row, i, 1)[second] /
            (XC_TILE_DIPOLES * XC_TILE_DIPOLES);

        terms[i][0] += gain * cosine;
        terms[i][1] += gain * sine;
      }
    }
  for (size_t i = 0; i < n_products; i++) {
    const XcWeighted value = values[i];

    values[i].real = value.real * terms[i][0] - value.imag * terms[i][1];
    values[i].imag = value.real * terms[i][1] + value.imag * terms[i][0];
  }
}

XC_INLINE XcRawSample
xc_read_copy (const XcTapping *work, size_t row, size_t channel, int tap)
{
  const XcVisibilities *from = &work->weighing.from;
  const XcGridderSetup *setup = &work->weighing.setup;
  const int n_images = setup->grid.n_planes - setup->grid.has_psf;
  const int east = tap % XC_TAPS_SIDE - XC_TAPS_SIDE / 2;
  const int north = tap / XC_TAPS_SIDE - XC_TAPS_SIDE / 2;
  const double waves_per_m = from->frequencies[channel] / XC_SPEED_OF_LIGHT;
  const double period = 1 / setup->grid.pixel;
  const XcWeighted none = { 0, 0, 0 };
  XcWeighted values[XC_GRID_MAX_PRODUCTS];
  double step[3];
  XcRawSample copy;

  for (int i = 0; i < 3; i++)
    step[i] = waves_per_m * XC_TILE_SPACING_M *
        (east * work->frame->east[i] + north * work->frame->north[i]);
  for (int i = 0; i < XC_GRID_MAX_PRODUCTS; i++)
    values[i] = i < n_images ? xc_read_product (from, row, channel, i) : none;
  xc_apply_tap (work, row, east, north, waves_per_m, step[2], values);

  xc_read_sample (&work->weighing, row, channel, &copy);
  /* Pixels cannot tell a copy beyond the grid's edge from one within. */
  copy.u = remainder (copy.u - step[0], period);
  copy.v = remainder (copy.v + step[1], period);
  copy.w -= step[2];
  for (int i = 0; i < n_images; i++) {
    const XcImagePlane plane = setup->planes[i];

    copy.planes[i] = plane.opposite < 0
        ? values[plane.product]
        : xc_join_opposites (values[plane.product], values[plane.opposite],
              plane.is_imaginary);
  }
  /* The PSF has no kernel. */
  if (tap != XC_TAPS / 2)
    copy.planes[n_images] = none;
  return copy;
}

/* Items are [sample][tap] of a batch, which lies in one image. */
XC_INLINE void
xc_copy_samples_item (const XcTapping *work, size_t item)
{
  const XcWeighing *weighing = &work->weighing;
  const size_t sample = work->first_sample + item / (size_t) XC_TAPS;
  const size_t n_rows = weighing->from.n_rows;
  const float factor = work->weights[sample].factor;

  if (factor > 0) {
    const XcRawSample copy = xc_read_copy (work, sample % n_rows,
        weighing->first_channel + sample / n_rows,
        (int) (item % (size_t) XC_TAPS));

    xc_enter_sample (weighing, 0, item, &copy, factor);
  } else {
    xc_enter_sample (weighing, 0, item, NULL, 0);
  }
}

typedef struct {
  float *sums;
  const float *more;
} XcGridAdding;

XC_INLINE void
xc_add_grids_item (const XcGridAdding *work, size_t item)
{
  work->sums[item] += work->more[item];
}

XC_DEFINE_EACH (xc_find_ground, XcTapping)
XC_DEFINE_EACH (xc_flag_dead_feeds, XcTapping)
XC_DEFINE_EACH (xc_keep_weights, XcTapping)
XC_DEFINE_EACH (xc_copy_samples, XcTapping)
XC_DEFINE_EACH (xc_add_grids, XcGridAdding)
