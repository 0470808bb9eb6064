/* The strokes and marks of curves, which their legend repeats. */
#pragma once

#include "elements/formats/plot/plot-canvas.h"

#define XCORR_MARK_RADIUS 3.0
/* A colour that no curve has. */
#define XCORR_PEN_NEUTRAL G_MAXUINT

typedef struct {
  cairo_t *cairo;
  const XcorrPlot *plot;
  const XcorrScale *x, *y;
  XcorrArea area;
  gboolean has_marks;
} XcorrCurves;

typedef struct {
  gboolean is_there;
  /* On a logarithmic axis, a negative value is drawn at its size, and 0 on the
   * axis's foot. */
  gboolean is_flipped, is_zero;
  gdouble x, y;
  gdouble top, bottom; /* of the error bar; equal if there is none */
} XcorrPoint;

void xcorr_pen_set_color (cairo_t *cairo, guint index, gdouble opacity);
/* Hollow if the point is flipped. */
void xcorr_pen_mark (
    cairo_t *cairo, guint color, XcorrPoint point, gdouble radius);
/* An arrowhead whose tip is at @x, @y. */
void xcorr_pen_zero (cairo_t *cairo, guint color, gdouble x, gdouble y);

XcorrPoint xcorr_curves_point (
    const XcorrCurves *curves, const XcorrPlotSeries *series, gsize index);
/* Strokes the current path as a curve. */
void xcorr_curves_stroke (
    const XcorrCurves *curves, guint color, gboolean is_dashed);
void xcorr_curves_draw_legend (const XcorrCurves *curves);
