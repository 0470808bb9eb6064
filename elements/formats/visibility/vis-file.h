/* A file of visibilities, UVH5 or UVFITS, read a few rows at a time. Angles are
 * in radians. */
#pragma once

#include "elements/formats/array/array-file.h"
#include "elements/formats/disk-file.h"
#include "kernels/astrometry/astrometry.h"

#define XCORR_VIS_MAX_PRODUCTS 12
#define XCORR_VIS_MAX_CHANNELS (1 << 24)
#define XCORR_VIS_MAX_ANTENNAS (1 << 20)

typedef struct {
  gchar *name;
  gint32 number;
  gdouble position[3]; /* ECEF minus the site's */
  gdouble diameter_m;  /* 0 if unknown */
} XcorrVisAntenna;

/* A phase centre. */
typedef struct {
  gint32 id;
  gchar *name;
  gboolean is_phased;
  XcDirection direction;
  gboolean has_proper_motion;
  gchar *obstacle; /* what it is, if that is no fixed J2000 direction */
} XcorrVisSource;

typedef struct {
  gint32 antennas[2]; /* their numbers */
  gint32 source_id;
  gdouble julian_date;
  gdouble duration_s; /* 0 if unknown */
  gdouble uvw[3];     /* metres, the second antenna minus the first */
} XcorrVisRow;

/* Rows first, first + step and so on. */
typedef struct {
  guint64 first;
  guint64 step;
  guint64 count;
} XcorrRowRun;

/* Some channels of some rows, and where they go. Each array is
 * [row][row_channels][product]. */
typedef struct {
  XcorrRowRun rows;
  gsize first_channel;
  gsize n_channels;
  gsize row_channels;
  gsize first_place; /* of these channels within row_channels */
  gfloat *data;
  gfloat *weights;
  guint8 *flags; /* not 0 if flagged */
} XcorrVisBlock;

typedef struct XcorrVisFile XcorrVisFile;
struct XcorrVisFile {
  gboolean (*read_rows) (
      XcorrVisFile *self, XcorrRowRun run, XcorrVisRow *rows, GError **error);
  gboolean (*read_values) (
      XcorrVisFile *self, const XcorrVisBlock *block, GError **error);
  /* Optional: from now on, reads stay within @n_rows adjacent rows, and then
   * move on to others for good. */
  gboolean (*narrow) (XcorrVisFile *self, guint64 n_rows, GError **error);
  void (*close) (XcorrVisFile *self);

  XcorrDiskFile *disk;
  gchar *telescope_name; /* these three may be NULL */
  gchar *instrument;
  gchar *units;
  XcSite site;
  gdouble dut1_s;   /* NAN if unknown */
  GArray *antennas; /* of XcorrVisAntenna */
  GArray *sources;  /* of XcorrVisSource */

  guint64 n_rows;
  gboolean has_chunks; /* of values, so that scattered rows are slow to read */
  gsize n_channels;
  gdouble *frequencies;
  gdouble *widths;
  gsize n_products;
  gint32 products[XCORR_VIS_MAX_PRODUCTS]; /* as both formats number them */
  gint sign;                               /* as in plugin/fields.h */
  gboolean has_absolute_weights;
  gboolean has_summed_hands; /* it says that I is XX + YY, not their mean */
  gboolean has_x_east;       /* the file says that feed X points east */
  gboolean has_turned_feeds; /* some X points elsewhere than has_x_east says */
};

/* Tells the formats apart by their content. */
XcorrVisFile *xcorr_vis_file_open (const gchar *path, GError **error);
void xcorr_vis_file_free (XcorrVisFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrVisFile, xcorr_vis_file_free)

/* The number of a product such as "XY" or "I", or 0 if there is none. */
gint32 xcorr_vis_product_number (const gchar *name);
/* NULL for a number that is no product's. */
const gchar *xcorr_vis_product_name (gint32 number);
/* Whether the product of an antenna with itself is real. */
gboolean xcorr_vis_product_is_real (gint32 number);

/* For the readers, whose structures of @size begin with an XcorrVisFile. Takes
 * @disk. */
gpointer xcorr_vis_file_new (gsize size, XcorrDiskFile *disk);
/* Fails unless the counts are possible, and makes room for the channels. */
gboolean xcorr_vis_file_set_shape (XcorrVisFile *self, guint64 n_rows,
    guint64 n_channels, guint64 n_products, GError **error);
/* @frame may be NULL, and @epoch NAN. */
void xcorr_vis_source_set_frame (
    XcorrVisSource *source, const gchar *frame, gdouble epoch);
/* @angle counts from north. The first antenna's feed X stands for all. */
void xcorr_vis_file_note_feed (XcorrVisFile *self, gboolean is_first_antenna,
    const gchar *feed, gdouble angle);
/* A number from a file as an integer, or -1 if it is out of range. */
gint32 xcorr_vis_whole_number (gdouble number);
