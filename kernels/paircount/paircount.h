/* Histograms of the pairs within one set of points, or between two.
 *
 * A pair's bin is that of the float64 formulas in separation.h. Weights are
 * summed as integers. So the result has the same bits on both back ends, and
 * for any order of the points. */
#pragma once

#include "kernels/runtime/context.h"
#include "kernels/runtime/exact.h"

XC_BEGIN_DECLS

#define XC_PAIR_MAX_BINNINGS 3
#define XC_PAIR_MAX_POINTS INT32_MAX
#define XC_PAIR_MAX_REGIONS 4096
/* All binnings together. */
#define XC_PAIR_MAX_BINS (1 << 30)

/* What the binnings measure; those in brackets may be left out. */
typedef enum {
  XC_PAIRS_R,       /* distance */
  XC_PAIRS_RP_PI,   /* distance across the line of sight, and along it */
  XC_PAIRS_S_MU,    /* distance, and |cosine| to the line of sight */
  XC_PAIRS_THETA,   /* angle in degrees */
  XC_PAIRS_RADIAL,  /* |redshift difference| (and mean redshift) */
  XC_PAIRS_THETA_Z, /* angle, |redshift difference| (and mean redshift) */
} XcPairMode;

typedef enum {
  XC_SIGHT_X,
  XC_SIGHT_Y,
  XC_SIGHT_Z,
  XC_SIGHT_MIDPOINT, /* from the origin; not in a periodic box */
} XcLineOfSight;

/* Bins are [lo, hi), except that a last mu edge of 1 is included. */
typedef struct {
  const double *edges; /* n_bins + 1, rising from 0 or more, on the host */
  size_t n_bins;
} XcBinning;

typedef struct {
  XcPairMode mode;
  XcLineOfSight line_of_sight; /* of RP_PI and S_MU */
  unsigned n_binnings;
  XcBinning binnings[XC_PAIR_MAX_BINNINGS]; /* the first is the slowest */
  /* The period of each axis, or 0. Points outside [0, period) are wrapped. */
  double box[3];
  double aperture_deg; /* RADIAL counts only the pairs that are closer */
  /* For tests and tuning; the result does not depend on it. The most points in
   * a piece of work, or 0 to choose. */
  size_t chunk_points;
} XcPairSpec;

/* Columns on the context's back end. Point i is at index i * stride, so that a
 * larger stride picks a subset. */
typedef struct {
  size_t count; /* may be 0 */
  size_t stride;
  const double *position[3]; /* unit vectors in the modes with angles */
  const double *redshift;    /* for RADIAL and THETA_Z */
  const double *weight;      /* NULL for weights of 1 */
  const int32_t *region;     /* from 0 to n_regions - 1, if there are any */
} XcPoints;

/* Host arrays of [1 + 2 * n_regions][bins]: all pairs; then for each region
 * those with both ends in it; then for each region those with one end in it. */
typedef struct {
  size_t n_regions;
  uint64_t *n_pairs;
  double *weight_sums; /* of w1 * w2 */
} XcPairCounts;

/* A count under way, on the host. It means the same on both back ends. */
typedef struct {
  uint64_t tasks_checksum; /* tells how the work is cut into tasks */
  uint64_t n_done;
  size_t n_words;
  uint64_t *words;
} XcPairState;

/* Lets a count be saved and resumed. A call that returns false ends the count,
 * and the context's error is left alone. */
typedef struct {
  /* Comes first. It may fill in n_done and the words, as they were kept. */
  bool (*restore) (void *user_data, XcPairState *state);
  /* Comes after each batch of tasks. */
  bool (*keep) (void *user_data, const XcPairState *state);
  void *user_data;
  double batch_seconds; /* batches grow until they take about this long */
} XcPairKeeper;

/* One of the parts into which a count splits. The points are sorted into cells
 * of 32 along a space-filling curve, and the shares take the cells in turn, so
 * that each gets its part of every cluster. The split depends only on the
 * points and their order, and is the same on both back ends. */
typedef struct {
  uint32_t index;
  uint32_t n_shares;
  /* A host array like those of the counts, or NULL. It gets the weight sums
   * before rounding. Those of all shares add up to the whole count's. */
  XcExact *weight_sums;
  const XcPairKeeper *keeper; /* may be NULL */

  /* These are set by the count. */
  int weight_exponent; /* for xc_exact_round(); the same in every share */
  uint64_t n_tested;   /* separations that were worked out */
} XcPairShare;

typedef struct XcPairCounter XcPairCounter;

/* Copies @spec. It fails, in words meant for the user, for edges that do not
 * rise or are out of their range, and for a range past half the box. */
XcPairCounter *xc_pair_counter_new (XcContext *context, const XcPairSpec *spec);
void xc_pair_counter_free (XcContext *context, XcPairCounter *counter);

/* The product of the binnings' sizes. */
size_t xc_pair_counter_n_bins (const XcPairCounter *counter);

/* Counts each distinct pair of @first once if @second is NULL, and otherwise
 * each pair with one point from either; of these, only the pairs of @share. It
 * overwrites the arrays of @counts, reports progress, obeys a cancel, and on
 * CUDA too returns when it is done. */
bool xc_pair_counter_run (XcContext *context, XcPairCounter *counter,
    const XcPoints *first, const XcPoints *second, const XcPairCounts *counts,
    XcPairShare *share);

XC_END_DECLS
