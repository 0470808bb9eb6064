/* The stream of HEALPix maps of a part of the sky, in ICRS. An array is one map
 * of each channel, cut into slabs along `chan`:
 *
 *   data    f32 [chan][pol][pixel]  the mean, for a beam; NaN without data
 *   weight  f32 [chan][pol][pixel]  its relative inverse variance; 0 without
 *   number  i64 [pixel]             HEALPix pixel numbers, rising, and the same
 *                                   in every buffer
 *   span    f64 [ends=2]            start and end, in seconds from the epoch
 *
 * The fields `nside` and `ordering` give the grid. `products` and the channels
 * are those of sky images. Some listed pixels may have no data at all. */
#pragma once

#include "gst/xcorr/slab.h"
#include "gst/xcorr/stream.h"
#include "kernels/healpix/healpix.h"

G_BEGIN_DECLS

#define GST_XCORR_CONTENT_SKY_MAP "sky-map"

typedef struct {
  gsize n_channels; /* in this slab */
  gsize n_products;
  gsize n_pixels;
  gfloat *data;
  gfloat *weight;
  gint64 *number;
  gdouble *span;
} GstXcorrSkyMaps;

/* Gives @stream this shape, grid and planes. Its other fields stay. */
gboolean gst_xcorr_sky_map_describe (GstXcorrStream *stream, guint64 n_channels,
    const gchar *products, XcHealpix grid, guint64 n_pixels, GError **error);
/* Fails, saying what is missing, unless @info is a stream of sky maps. */
gboolean gst_xcorr_sky_map_check (const GstXcorrInfo *info, GError **error);
XcHealpix gst_xcorr_sky_map_get_grid (const GstXcorrInfo *info);
GstXcorrSkyMaps gst_xcorr_sky_maps_of (const GstXcorrSlab *slab);

G_END_DECLS
