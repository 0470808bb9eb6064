/* Plots of a result: curves over one axis, or maps over two. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/plot/plot-scale.h"
#include "elements/formats/table/result.h"

typedef struct {
  gint kind;    /* XcorrScaleKind */
  gchar *range; /* LOW:HIGH, either of which may be empty; or NULL */
  gchar *label; /* or NULL */
} XcorrScaleSettings;

enum {
  XCORR_PLOT_X,
  XCORR_PLOT_Y,
  XCORR_PLOT_COLOR,
  XCORR_PLOT_N_SCALES
};

/* The members of plotsink's properties. Any text may be NULL. */
typedef struct {
  gchar *table;
  gchar *columns;
  gchar *title;
  gdouble x_power;
  guint width, height;
  XcorrScaleSettings scales[XCORR_PLOT_N_SCALES];
} XcorrPlotSettings;

/* Along one axis. Without edges, each index is the centre of a bin. */
typedef struct {
  XcorrCaption caption;
  gsize count;
  gdouble *lows, *highs;
  gboolean has_edges;
  /* The plane of the axis's name, unless it just counts from 0; or NULL. */
  const XcorrResultPlane *numbers;
  gboolean is_log; /* the bins are more even in their logarithms */
} XcorrPlotBins;

/* A curve, or a map of [y][x]. */
typedef struct {
  gchar *label; /* in the legend or over the map; NULL for none */
  guint color;
  gdouble *values;
  gdouble *errors; /* or NULL */
} XcorrPlotSeries;

typedef struct {
  const XcorrPlotSettings *settings;
  gboolean is_map;
  /* The curves are of several arrays, and are drawn as faint lines. */
  gboolean is_bundle;
  XcorrPlotBins x, y; /* y has one bin unless this is a map */
  GArray *series;     /* of XcorrPlotSeries */
  XcorrScale scales[XCORR_PLOT_N_SCALES];
  GString *warning; /* for the user, or empty */
} XcorrPlot;

/* What can be checked before there is a stream, and before there is data. */
gboolean xcorr_plot_check_ranges (
    const XcorrPlotSettings *settings, GError **error);
gboolean xcorr_plot_check_result (const XcorrPlotSettings *settings,
    const XcorrResult *result, GError **error);

/* Gathers the numbers and the labels. Borrows both arguments. */
XcorrPlot *xcorr_plot_new (const XcorrPlotSettings *settings,
    const XcorrResult *result, GError **error);
void xcorr_plot_free (XcorrPlot *plot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrPlot, xcorr_plot_free)

/* Gives the scales their kinds and ranges. */
gboolean xcorr_plot_fit (XcorrPlot *plot, GError **error);
/* Draws a plot that has been fitted. */
gboolean xcorr_plot_write (const XcorrPlot *plot, gboolean as_svg,
    XcorrDiskFile *file, GError **error);

/* The geometric mean of the edges for logarithmic bins, or else their mean. */
gdouble xcorr_plot_bin_center (const XcorrPlotBins *bins, gsize index);
void xcorr_plot_warn (XcorrPlot *plot, const gchar *format, ...)
    G_GNUC_PRINTF (2, 3);
