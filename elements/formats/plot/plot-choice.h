/* Which planes of a result a plot shows, and the part that each axis plays. */
#pragma once

#include "elements/formats/plot/plot.h"

typedef struct {
  const XcorrResult *result;
  guint n_planes;
  const XcorrResultPlane *planes[XCORR_RESULT_MAX_PLANES]; /* of one shape */
  /* Axes of the result, or -1. Each index of @series is a curve or a map. */
  gint x, y, series;
} XcorrPlotChoice;

gboolean xcorr_plot_choose (XcorrPlotChoice *choice,
    const XcorrPlotSettings *settings, const XcorrResult *result,
    GError **error);

/* Finds the planes NAME_lo and NAME_hi of @axis, if it has them. */
gboolean xcorr_plot_find_edges (
    const XcorrResult *result, gint axis, const XcorrResultPlane *edges[2]);
/* The plane NAME_err of the same shape, or NULL. */
const XcorrResultPlane *xcorr_plot_find_errors (
    const XcorrResult *result, const XcorrResultPlane *plane);
