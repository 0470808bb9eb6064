/* Pair counts by brute force in float64, and the geometry of a survey, with
 * nothing in common with the product. */
#pragma once

#include <glib.h>

typedef struct {
  gdouble position[3]; /* of any length in the modes with angles */
  gdouble redshift;
  gdouble weight;
  guint region; /* from 0 */
} NaivePoint;

typedef struct {
  const gchar *mode; /* as the properties spell these two */
  const gchar *los;  /* only for rp-pi and s-mu */
  guint n_binnings;
  const gdouble *edges[3];
  guint n_bins[3];
  gdouble box[3]; /* 0 is open */
  gdouble aperture_deg;
  guint n_regions;
} NaivePairSetup;

/* Arrays of [1 + 2 * n_regions][n_bins]: all pairs; then for each region those
 * with both ends in it; then for each region those with one end in it. */
typedef struct {
  gsize n_bins;
  guint64 *n_pairs;
  gdouble *weight_sums;
} NaivePairCounts;

/* Each distinct pair of @first once, if @second is NULL. */
NaivePairCounts *naive_count_pairs (const NaivePairSetup *setup,
    const NaivePoint *first, gsize n_first, const NaivePoint *second,
    gsize n_second);
void naive_pair_counts_free (NaivePairCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (NaivePairCounts, naive_pair_counts_free)

void naive_sky_position (
    gdouble ra_deg, gdouble dec_deg, gdouble distance, gdouble position[3]);
/* In Mpc/h, to about 1e-15 for a smooth expansion. */
gdouble naive_comoving_distance (
    gdouble redshift, gdouble omega_m, gdouble omega_lambda, gdouble w);
