#include <math.h>

#include "elements/formats/plot/plot-pen.h"

/* Points that are closer get no marks, and their errors become a band. */
#define MARK_SPACING 5.0
/* Of the points within this width, a line visits only the extremes. */
#define THINNEST 0.5

static gboolean
are_joined (XcorrPoint a, XcorrPoint b)
{
  return a.is_there && b.is_there && !a.is_zero && !b.is_zero &&
      a.is_flipped == b.is_flipped;
}

/* The points [@first, @end) are joined. */
static void
draw_stretch (const XcorrCurves *curves, const XcorrPlotSeries *series,
    gsize first, gsize end)
{
  const XcorrPoint start = xcorr_curves_point (curves, series, first);
  cairo_t *cairo = curves->cairo;

  if (series->errors != NULL && !curves->has_marks) {
    for (gsize i = 0; i < 2 * (end - first); i++) {
      const gboolean is_back = first + i >= end;
      const XcorrPoint point = xcorr_curves_point (
          curves, series, is_back ? 2 * end - first - i - 1 : first + i);

      cairo_line_to (cairo, point.x, is_back ? point.bottom : point.top);
    }
    xcorr_pen_set_color (cairo, series->color, 0.25);
    cairo_fill (cairo);
  }
  for (gsize i = first; i < end;) {
    const XcorrPoint point = xcorr_curves_point (curves, series, i++);
    gdouble least = point.y;
    gdouble most = point.y;

    for (; i < end; i++) {
      const XcorrPoint next = xcorr_curves_point (curves, series, i);

      if (next.x - point.x >= THINNEST)
        break;
      least = MIN (least, next.y);
      most = MAX (most, next.y);
    }
    cairo_line_to (cairo, point.x, least);
    cairo_line_to (cairo, point.x, most);
  }
  xcorr_curves_stroke (curves, series->color, start.is_flipped);
  if (end - first == 1 && !curves->has_marks)
    xcorr_pen_mark (cairo, series->color, start, XCORR_MARK_RADIUS / 2);
}

static void
draw_series (const XcorrCurves *curves, const XcorrPlotSeries *series)
{
  const gsize count = curves->plot->x.count;
  const XcorrArea *area = &curves->area;
  cairo_t *cairo = curves->cairo;

  for (gsize first = 0, end = 1; first < count; first = end++) {
    const XcorrPoint point = xcorr_curves_point (curves, series, first);

    while (end < count &&
        are_joined (point, xcorr_curves_point (curves, series, end)))
      end++;
    if (point.is_there && point.is_zero)
      xcorr_pen_zero (
          cairo, series->color, point.x, area->top + area->height - 2);
    else if (point.is_there)
      draw_stretch (curves, series, first, end);
  }
  for (gsize i = 0; curves->has_marks && i < count; i++) {
    const XcorrPoint point = xcorr_curves_point (curves, series, i);

    if (!point.is_there || point.is_zero)
      continue;
    if (point.top != point.bottom) {
      cairo_move_to (cairo, point.x, point.top);
      cairo_line_to (cairo, point.x, point.bottom);
      for (guint end = 0; end < 2; end++) {
        cairo_move_to (cairo, point.x - 2.5, end ? point.bottom : point.top);
        cairo_rel_line_to (cairo, 5, 0);
      }
      xcorr_pen_set_color (cairo, series->color, 1);
      cairo_set_line_width (cairo, 1);
      cairo_stroke (cairo);
    }
    xcorr_pen_mark (cairo, series->color, point,
        count > 50 ? 0.7 * XCORR_MARK_RADIUS : XCORR_MARK_RADIUS);
  }
}

void
xcorr_plot_draw_curves (cairo_t *cairo, const XcorrPlot *plot, XcorrArea page)
{
  const gdouble line = XCORR_PLOT_FONT_SIZE + XCORR_PLOT_GAP;
  XcorrCurves curves = { cairo, plot, &plot->scales[XCORR_PLOT_X],
    &plot->scales[XCORR_PLOT_Y], page, FALSE };
  XcorrArea *area = &curves.area;

  area->height -= 2 * line + XCORR_PLOT_GAP;

  const gdouble numbers =
      xcorr_canvas_numbers_width (cairo, curves.y, area->height);
  area->left += line + numbers;
  area->width -= line + numbers + XCORR_PLOT_FONT_SIZE;
  curves.has_marks =
      !plot->is_bundle && (gdouble) plot->x.count * MARK_SPACING <= area->width;

  cairo_save (cairo);
  cairo_rectangle (cairo, area->left, area->top, area->width, area->height);
  cairo_clip (cairo);
  cairo_set_source_rgb (cairo, 0.7, 0.7, 0.7);
  cairo_set_line_width (cairo, 0.8);
  cairo_move_to (cairo, area->left, xcorr_area_y (area, curves.y, 0));
  cairo_rel_line_to (cairo, area->width, 0);
  cairo_stroke (cairo);
  /* The first lies on top. */
  for (guint i = plot->series->len; i-- > 0;)
    draw_series (&curves, &g_array_index (plot->series, XcorrPlotSeries, i));
  cairo_restore (cairo);

  xcorr_curves_draw_legend (&curves);
  xcorr_canvas_frame (cairo, area, plot, TRUE, TRUE);
  xcorr_canvas_caption (
      cairo, curves.x->label, area, XCORR_SIDE_BOTTOM, line + XCORR_PLOT_GAP);
  xcorr_canvas_caption (
      cairo, curves.y->label, area, XCORR_SIDE_LEFT, numbers + XCORR_PLOT_GAP);
}
