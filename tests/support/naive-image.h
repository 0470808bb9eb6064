/* Visibilities on the host, and their images by direct sums. */
#pragma once

#include <complex.h>

#include "tests/support/launch.h"

/* Means with absolute weights, phased to the sky. */
typedef struct {
  gsize n_rows, n_channels;
  const gchar *products;
  gint sign;
  gdouble frequency, width;
  float complex *data; /* [row][channel][product] */
  gfloat *weights;
  guint8 *flags;
  gint32 (*antennas)[2];
  gdouble (*uvw)[3];
} NaiveRows;

/* Allocates the arrays, with noise of weight 1 between two antennas at 0. */
void naive_rows_fill (NaiveRows *rows, GRand *random);
/* Varies the weights, flags some values, makes some NaN, and makes row 1 an
 * autocorrelation. */
void naive_rows_spoil (NaiveRows *rows, GRand *random);
void naive_rows_clear (NaiveRows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (NaiveRows, naive_rows_clear)

/* The stream, and one of its slabs, whose arrays have @n_rows rows each. Both
 * are transfer full. Row i is at the time i. */
GstXcorrStream *naive_rows_stream (const NaiveRows *rows, gsize n_rows);
GstBuffer *naive_rows_slab (const NaiveRows *rows, const GstXcorrStream *stream,
    gsize first_row, gsize first_channel, gsize end_channel);
/* Sends all rows, as arrays of @stream, through `gridder SETTINGS ! imager`. */
TestRun *naive_rows_image (const NaiveRows *rows, const GstXcorrStream *stream,
    gsize slab_channels, const gchar *settings);

typedef struct {
  gsize size;
  gdouble pixel; /* radians */
  gsize first_channel, end_channel;
  gdouble uv_min, uv_max;
  gboolean with_w;
  /* NAN for natural weights, and minus infinity for uniform ones. */
  gdouble robustness;
} NaiveImage;

/* Returns: (transfer full): the factor of each sample's weights,
 * [row][channel], which is 0 for those that the image leaves out. */
gdouble *naive_image_factors (const NaiveRows *rows, const NaiveImage *image);
/* @plane is a product, Re or Im before one, or PSF. */
gdouble naive_image_pixel (const NaiveRows *rows, const NaiveImage *image,
    const gdouble *factors, const gchar *plane, gsize y, gsize x);
