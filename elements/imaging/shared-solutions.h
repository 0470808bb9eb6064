/* The solutions of a band whose channels are shared between ranks. */
#pragma once

#include "elements/formats/sky/solutions.h"
#include "plugin/ranks/group.h"

typedef struct {
  gsize n_bands, n_gain_bands;
} XcorrBandCounts;

typedef struct {
  /* Of the whole band. All but the bands' frequencies is borrowed. */
  XcorrSolutionsLayout layout;
  XcorrBandCounts before; /* on lower ranks */

  /*< private >*/
  GstXcorrGroup *group;
  XcorrBandCounts *counts; /* by rank */
} XcorrSharedSolutions;

/* @group is NULL if @own is the whole. Borrows both. */
gboolean xcorr_shared_solutions_init (XcorrSharedSolutions *self,
    GstXcorrGroup *group, const XcorrSolutionsLayout *own, GError **error);
void xcorr_shared_solutions_clear (XcorrSharedSolutions *self);

/* Every rank of the group gives its @own. On rank 0, @whole is then that of all
 * the bands; it starts as zeros, and is the caller's to clear. */
gboolean xcorr_shared_solutions_gather (const XcorrSharedSolutions *self,
    const XcorrSolutions *own, XcorrSolutions *whole, GError **error);
