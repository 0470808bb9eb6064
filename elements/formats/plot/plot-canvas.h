/* What curves and maps are both drawn with. Lengths are points of a page that
 * is at least 640 by 480, whatever the size of the file. */
#pragma once

#include <cairo.h>

#include "elements/formats/plot/plot.h"

#define XCORR_PLOT_FONT_SIZE 14.0
#define XCORR_PLOT_GAP 6.0

typedef struct {
  gdouble left, top, width, height;
} XcorrArea;

typedef enum {
  XCORR_SIDE_BOTTOM,
  XCORR_SIDE_LEFT,
  XCORR_SIDE_TOP,
  XCORR_SIDE_RIGHT,
} XcorrSide;

/* Where a value lies on the page. */
gdouble xcorr_area_x (
    const XcorrArea *area, const XcorrScale *scale, gdouble value);
gdouble xcorr_area_y (
    const XcorrArea *area, const XcorrScale *scale, gdouble value);

gdouble xcorr_canvas_text_width (cairo_t *cairo, const gchar *text);
/* One line whose middle is at the height @y. An @anchor of 0 starts it at @x,
 * and 1 ends it there. */
void xcorr_canvas_text (
    cairo_t *cairo, const gchar *text, gdouble x, gdouble y, gdouble anchor);
/* Centred on one side of @area, @distance away, and shrunk if it is too long.
 */
void xcorr_canvas_caption (cairo_t *cairo, const gchar *text,
    const XcorrArea *area, XcorrSide side, gdouble distance);

/* The room that the numbers of an upright axis of about this @length take. */
gdouble xcorr_canvas_numbers_width (
    cairo_t *cairo, const XcorrScale *scale, gdouble length);
/* One side of @area, with ticks that point inward. */
void xcorr_canvas_axis (cairo_t *cairo, const XcorrArea *area, XcorrSide side,
    const XcorrScale *scale, gboolean has_numbers);
/* All four sides. */
void xcorr_canvas_frame (cairo_t *cairo, const XcorrArea *area,
    const XcorrPlot *plot, gboolean numbers_below, gboolean numbers_left);

/* Each fills @page. */
void xcorr_plot_draw_curves (
    cairo_t *cairo, const XcorrPlot *plot, XcorrArea page);
void xcorr_plot_draw_maps (
    cairo_t *cairo, const XcorrPlot *plot, XcorrArea page);
