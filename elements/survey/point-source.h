/* One input of a count: which of its columns serve, and the points that they
 * make. point-columns.c chooses, and point-source.c loads. */
#pragma once

#include "elements/survey/count-settings.h"
#include "kernels/catalog/catalog.h"
#include "plugin/content/catalog.h"

/* Where a column lies in a slab. */
typedef struct {
  gboolean is_used;
  GstXcorrRole role;
  guint plane;
  gsize offset; /* in numbers */
} XcorrColumnPlace;

typedef struct {
  gchar *name; /* NULL for an input that is not there */
  gsize n_rows;
  gsize stride; /* of every column: the width of a plain array, or 1 */
  XcorrColumnPlace columns[XC_N_COLUMNS];
  gint region_plane; /* or -1 */

  /* Of the loaded catalogue. */
  XcPoints points;
  guint64 checksum;
  gdouble largest_weight;
  XcScratch converted;
  XcScratch regions;
} XcorrPointSource;

/* The distances of a cosmology, on the back end. All zeros is none. */
typedef struct {
  XcScratch table;
  gdouble max_redshift;
} XcorrDistances;

/* @source starts as zeros, and needs clearing even if this fails. */
gboolean xcorr_point_source_init (XcorrPointSource *source, const gchar *name,
    const GstXcorrInfo *info, const XcorrCountPlan *plan, GError **error);
void xcorr_point_source_clear (XcorrPointSource *source, XcContext *context);

gboolean xcorr_point_source_is_on_sky (const XcorrPointSource *source);
/* Whether its distances come from a column of this @role. */
gboolean xcorr_point_source_has_depth (
    const XcorrPointSource *source, GstXcorrRole role);

/* Makes the points, without their regions; they may lie in @slab. If they are
 * to get regions they must be @dense. A kernel's failure leaves @error unset.
 */
gboolean xcorr_point_source_load (XcorrPointSource *source, XcContext *context,
    const XcorrCountPlan *plan, const XcorrDistances *distances,
    const GstXcorrSlab *slab, gboolean dense, XcScratch *scratch,
    GError **error);
