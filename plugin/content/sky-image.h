/* The stream of sky images. An array is one image of each channel, cut into
 * slabs along `chan`:
 *
 *   data    f32 [chan][pol][y][x]  for a beam; NaN where there is no data
 *   weight  f64 [chan][pol]        the sum of the visibilities' weights
 *   slant   f64 [uv=2]             a and b of the plane w = a u + b v
 *   span    f64 [ends=2]           its start and end, in seconds from the epoch
 *   psf     f32 [chan][y][x]       optional
 *
 * Pixel (y, x) is at l' = -(x - N/2) p and m' = (y - N/2) p, with N/2 rounded
 * down and p the field `pixel-arcsec`. A source lies at l' = l + a (n - 1) and
 * m' = m + b (n - 1) from the observation's phase centre.
 *
 * `products` names the real planes: such as XX:YY:ReXY:ImXY, RR:LL or I:Q:U:V.
 * XY is x conj (y), whatever the sign of the visibilities was. */
#pragma once

#include "gst/xcorr/slab.h"
#include "gst/xcorr/stream.h"

G_BEGIN_DECLS

#define GST_XCORR_CONTENT_SKY_IMAGE "sky-image"
#define GST_XCORR_ARCSEC (G_PI / 648000)
/* An optional plane of visibilities and images, f64 [source][term=4]: the ICRS
 * RA and Dec of a source, and how far east and north it appears at a wavelength
 * of 1 m, all in radians. NaN offsets are unknown. */
#define GST_XCORR_PLANE_IONOSPHERE "ionosphere"
/* An optional plane of images, f32 [chan][y][x] or [y][x]: the inverse variance
 * of each pixel, relative to `weight`. */
#define GST_XCORR_PLANE_SENSITIVITY "sensitivity"

typedef struct {
  gsize n_channels; /* in this slab */
  gsize n_products;
  gsize size; /* N */
  gfloat *data;
  gdouble *weight;
  gdouble *slant;
  gdouble *span;
  gfloat *psf; /* may be NULL */
} GstXcorrSkyImages;

/* Gives @stream this shape and these planes. Its other fields stay. */
gboolean gst_xcorr_sky_image_describe (GstXcorrStream *stream,
    guint64 n_channels, const gchar *products, guint64 size, gboolean with_psf,
    GError **error);
/* Fails, saying what is missing, unless @info is a stream of sky images. */
gboolean gst_xcorr_sky_image_check (const GstXcorrInfo *info, GError **error);
GstXcorrSkyImages gst_xcorr_sky_images_of (const GstXcorrSlab *slab);

G_END_DECLS
