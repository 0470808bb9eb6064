/* The state of an XcorrCounting, shared by its files: counting.c plans, loads
 * and counts exactly, count-regions.c labels the points, count-methods.c has
 * the approximate methods, count-shares.c shares counts between ranks,
 * count-checkpoint.c saves them, and count-description.c describes a result.
 *
 * The functions here leave @error unset if a kernel failed. */
#pragma once

#include "elements/survey/point-source.h"
#include "gst/xcorr/element.h"

struct XcorrCounting {
  XcContext *element_context;
  /* Kernels get these, which scale their progress: one on the element's back
   * end, and one for those that run only on the host. */
  XcContext context;
  XcContext host;
  gdouble count_range[2];  /* the next count's part of the whole progress */
  gdouble kernel_range[2]; /* and that of the running kernel */

  XcorrCountPlan plan;
  const GstXcorrShard *shard;
  XcorrCountMemory *memory;
  /* For a checkpoint: the settings and catalogues, and what is being counted.
   */
  gchar *loaded;
  XcorrSample samples[2];
  XcPairCounter *counter;
  guint64 n_tested;
  XcorrDistances distances;
  XcScratch sums;
  XcScratch pixels[2];

  guint n_inputs;
  guint region_source;
  XcorrPointSource sources[GST_XCORR_MAX_INPUTS];
  gboolean has_regions;
  gsize n_regions;
  gint32 region_labels[XC_PAIR_MAX_REGIONS];
};

/* The next kernels are this part of the running count. */
void xcorr_counting_enter_part (
    XcorrCounting *counting, gdouble from, gdouble to);

/* Points that the host can read: @points itself, or copies of its columns. */
typedef struct {
  XcPoints points;
  gpointer copies[5];
} XcorrHostPoints;

/* @host starts as zeros. It gets no redshifts. */
gboolean xcorr_host_points_fetch (
    XcorrHostPoints *host, XcContext *context, const XcPoints *points);
void xcorr_host_points_clear (XcorrHostPoints *host);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (XcorrHostPoints, xcorr_host_points_clear)

gboolean xcorr_regions_plan (XcorrCounting *counting, GError **error);
/* Gives the loaded points their regions. */
gboolean xcorr_regions_assign (
    XcorrCounting *counting, const GstXcorrSlab *const *slabs, GError **error);

/* Sees that ranks and checkpoints have the same settings and catalogues. */
gboolean xcorr_shares_check_accord (XcorrCounting *counting, GError **error);

/* In the rest, @second is NULL for an auto count. */

/* As xc_pair_counter_run(), with a checkpoint. */
gboolean xcorr_count_resumably (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, XcPairShare *share,
    GError **error);
/* This rank's share of an exact count; @sums may be NULL. */
gboolean xcorr_shares_count_own (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, XcorrExactSums *sums,
    GError **error);
/* The same, added to the other ranks'. */
gboolean xcorr_shares_count_all (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, GError **error);
gboolean xcorr_count_by_pixels (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts, GError **error);
/* A grid does not split, so every rank makes all of it. */
gboolean xcorr_count_by_grid (XcorrCounting *counting, const XcPoints *first,
    const XcPoints *second, const XcPairCounts *counts);
