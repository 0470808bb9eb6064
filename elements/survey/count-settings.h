/* The shared properties of paircount and twopoint, checked and understood. */
#pragma once

#include "elements/survey/counting.h"
#include "kernels/cosmology/cosmology.h"

typedef struct {
  const gchar *name; /* of the axis */
  const gchar *label;
} XcorrQuantity;

typedef struct {
  XcPairSpec spec;                 /* which owns its edges */
  const XcorrQuantity *quantities; /* one for each binning */
  gboolean uses_angles;
  gboolean uses_redshifts;
  gboolean has_cosmology;
  XcCosmology cosmology;
  XcorrCountMethod method;
  guint resolution; /* `pixels` or `grid` */
  guint regions;
} XcorrCountPlan;

/* @plan starts as zeros, and needs clearing even if this fails. */
gboolean xcorr_count_plan_init (XcorrCountPlan *plan,
    const XcorrCountSettings *settings, const GstXcorrStream *const *streams,
    const gchar *const *names, guint n_inputs, GError **error);
void xcorr_count_plan_clear (XcorrCountPlan *plan);

gboolean xcorr_count_plan_is_periodic (const XcorrCountPlan *plan);

/* The properties' own spelling of their values, and their names. */
const gchar *xcorr_mode_name (XcPairMode mode);
const gchar *xcorr_line_of_sight_name (XcLineOfSight line_of_sight);
const gchar *xcorr_method_name (XcorrCountMethod method);
const gchar *xcorr_bins_property_name (guint binning);

/* Values that stand for a property that was not set. */
#define XCORR_SIGHT_AUTO (XC_SIGHT_MIDPOINT + 1)
#define XCORR_UNSET_DENSITY (-INFINITY)
