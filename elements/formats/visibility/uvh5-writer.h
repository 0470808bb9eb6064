/* Writes UVH5 files of version 1.2, with one spectral window and one phase
 * centre, a few rows at a time. Angles are in radians. */
#pragma once

#include <glib.h>

#include "kernels/astrometry/astrometry.h"

G_BEGIN_DECLS

typedef struct {
  const gchar *name;
  gint32 number;
  const gdouble *position; /* 3 numbers: ECEF minus the site's */
  gdouble diameter_m;      /* 0 if unknown */
} XcorrUvh5Antenna;

typedef struct {
  const gchar *telescope_name;
  const gchar *instrument;
  const gchar *history;
  XcSite site;
  gsize n_antennas;
  const XcorrUvh5Antenna *antennas;
  gdouble dut1_s; /* NAN if unknown */
  gboolean has_x_east;

  const XcDirection *centre; /* NULL if unprojected */
  const gchar *centre_name;

  gsize n_channels;
  const gdouble *frequencies;
  const gdouble *widths;
  gsize n_products;
  const gint32 *products;
  const gchar *units; /* NULL if uncalibrated */
  gboolean has_absolute_weights;

  /* How many rows and channels will be written at a time, roughly. */
  gsize usual_rows;
  gsize usual_channels;
} XcorrUvh5Header;

typedef struct {
  gint32 antennas[2]; /* their numbers */
  gdouble julian_date;
  gdouble duration_s;
  gdouble uvw[3];
  gdouble apparent_ra;
  gdouble apparent_dec;
  gdouble frame_angle;
} XcorrUvh5Row;

/* Each array is dense, [row][channel][product]. */
typedef struct {
  guint64 first_row; /* in the file */
  gsize n_rows;
  gsize first_channel;
  gsize n_channels;
  const gfloat *data;
  const gfloat *weights;
  const guint8 *flags; /* 0 or 1 */
} XcorrUvh5Block;

typedef struct XcorrUvh5Writer XcorrUvh5Writer;

XcorrUvh5Writer *xcorr_uvh5_writer_new (
    const gchar *path, const XcorrUvh5Header *header, GError **error);
/* The rows' values are 0 and flagged until they are written. */
gboolean xcorr_uvh5_writer_add_rows (XcorrUvh5Writer *writer,
    const XcorrUvh5Row *rows, gsize n_rows, GError **error);
guint64 xcorr_uvh5_writer_count_rows (const XcorrUvh5Writer *writer);
gboolean xcorr_uvh5_writer_write (
    XcorrUvh5Writer *writer, const XcorrUvh5Block *block, GError **error);
/* Until the next flush, the file can be read with the rows that it has now,
 * whatever becomes of the writer or its process. */
gboolean xcorr_uvh5_writer_flush (XcorrUvh5Writer *writer, GError **error);
/* Completes and closes the file. */
gboolean xcorr_uvh5_writer_finish (XcorrUvh5Writer *writer, GError **error);
void xcorr_uvh5_writer_free (XcorrUvh5Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrUvh5Writer, xcorr_uvh5_writer_free)

G_END_DECLS
