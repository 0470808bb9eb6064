/* Correlation functions straight from their definitions, and seeded catalogues
 * in files to try them on. */
#pragma once

#include "tests/support/launch.h"
#include "tests/support/naive-pairs.h"

#define NAIVE_CUBE_SIDE 100

/* Writes @count weighted points in a cube as text, half of them in clumps. With
 * @n_regions they lie in slabs along x, which the file labels 10, 20, ...
 * Returns: (transfer full): the NaivePoints. */
GArray *naive_write_cube (
    const gchar *path, guint seed, guint count, guint n_regions);

/* The weight of the pairs in each bin over that of all pairs, summed over
 * @n_splits subsets; for the distinct pairs of @first if @second is the same.
 * Returns: (transfer full): [1 + n_regions][bins]: of all pairs, then without
 * each region's own pairs and @alpha of those that it shares. */
gdouble *naive_pair_shares (const NaivePairSetup *setup, const GArray *first,
    const GArray *second, guint n_splits, gdouble alpha);

/* Fails unless the plane @name is @expected to a part in 1e9 of the largest
 * value, with NaN in the same places. */
void naive_assert_plane (const TestRun *run, const gchar *name,
    const gdouble *expected, gsize count);
/* The same for NAME_jackknife, NAME_cov and, unless @errors is NULL, that
 * plane, given @realisations of [n_regions][count]. */
void naive_assert_jackknife (const TestRun *run, const gchar *name,
    const gchar *errors, const gdouble *realisations, guint n_regions,
    gsize count);
