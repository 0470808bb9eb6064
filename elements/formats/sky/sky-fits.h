/* Writes images and HEALPix maps of the sky as FITS, from start to end. */
#pragma once

#include "elements/formats/sky/plane-means.h"
#include "kernels/healpix/healpix.h"

/* Angles are in degrees, and directions in ICRS. Nothing is owned. */
typedef struct {
  gsize n_channels;
  const gdouble *frequencies, *widths; /* Hz */
  const gchar *const *products;
  gsize n_pixels;
  gdouble span[2];                 /* Unix time; NaN if unknown */
  const gchar *telescope, *object; /* may be NULL */
  const gchar *const *history;

  /* An image's. */
  gsize size;
  gdouble pixel, ra, dec;
  gdouble slant[2]; /* a and b of the plane w = a u + b v */

  /* A map's. */
  XcHealpix grid;
  const gint64 *numbers;
} XcorrSkyFits;

/* Whether an axis STOKES can stand for @products. */
gboolean xcorr_sky_fits_has_axis_for (const gchar *const *products);

/* The planes of @means are [channel][product]. */
gboolean xcorr_sky_fits_write_image (const gchar *path, const XcorrSkyFits *sky,
    XcorrPlaneMeans *means, GError **error);
gboolean xcorr_sky_fits_write_map (const gchar *path, const XcorrSkyFits *sky,
    XcorrPlaneMeans *means, GError **error);

/* Returns: (transfer full): @unix_s in UTC, as g_date_time_format() gives it,
 * and then milliseconds; or NULL if it is no date. */
gchar *xcorr_sky_fits_format_time (gdouble unix_s, const gchar *format);
