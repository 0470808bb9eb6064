#include "elements/formats/plot/plot-pen.h"

#include <math.h>

/* Told apart by lightness too, and so by people who lack some hues. */
void
xcorr_pen_set_color (cairo_t *cairo, guint index, gdouble opacity)
{
  static const guint32 colors[] = { 0x1b5fa8, 0xd9600e, 0x12916a, 0xb0448f,
    0x4fa8d8, 0xc79a00, 0x333333 };
  const guint32 color = index == XCORR_PEN_NEUTRAL
      ? 0x555555
      : colors[index % G_N_ELEMENTS (colors)];

  cairo_set_source_rgba (cairo, (color >> 16) / 255.0,
      (color >> 8 & 255) / 255.0, (color & 255) / 255.0, opacity);
}

XcorrPoint
xcorr_curves_point (
    const XcorrCurves *curves, const XcorrPlotSeries *series, gsize index)
{
  const gboolean is_log = curves->y->kind == XCORR_SCALE_LOG;
  const gdouble center = xcorr_plot_bin_center (&curves->plot->x, index);
  const gdouble value = series->values[index];
  const gdouble shown = is_log ? fabs (value) : value;
  const gdouble error =
      series->errors != NULL && isfinite (series->errors[index])
      ? fabs (series->errors[index])
      : 0;
  const XcorrArea *area = &curves->area;

  return (XcorrPoint){ .is_there = isfinite (value) &&
        (center > 0 || curves->x->kind != XCORR_SCALE_LOG),
    .is_flipped = is_log && value < 0,
    .is_zero = is_log && value == 0,
    .x = xcorr_area_x (area, curves->x, center),
    .y = xcorr_area_y (area, curves->y, shown),
    .top = xcorr_area_y (area, curves->y, shown + error),
    .bottom = xcorr_area_y (area, curves->y, shown - error) };
}

/* Each colour has a shape of its own, for print in gray. */
void
xcorr_pen_mark (cairo_t *cairo, guint color, XcorrPoint point, gdouble radius)
{
  static const struct {
    guint n_corners;
    gdouble turn, size;
  } shapes[] = { { 24, 0, 1 }, { 4, 0.5, 1.25 }, { 3, 0, 1.4 }, { 4, 0, 1.3 },
    { 5, 0, 1.2 } };
  const guint shape =
      color == XCORR_PEN_NEUTRAL ? 0 : color % G_N_ELEMENTS (shapes);

  for (guint i = 0; i < shapes[shape].n_corners; i++) {
    const gdouble angle =
        2 * M_PI * (i + shapes[shape].turn) / shapes[shape].n_corners;

    cairo_line_to (cairo, point.x + radius * shapes[shape].size * sin (angle),
        point.y - radius * shapes[shape].size * cos (angle));
  }
  cairo_close_path (cairo);
  xcorr_pen_set_color (cairo, color, 1);
  if (point.is_flipped)
    cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_fill_preserve (cairo);
  xcorr_pen_set_color (cairo, color, 1);
  cairo_set_line_width (cairo, 1);
  cairo_stroke (cairo);
}

void
xcorr_pen_zero (cairo_t *cairo, guint color, gdouble x, gdouble y)
{
  xcorr_pen_set_color (cairo, color, 1);
  cairo_set_line_width (cairo, 1.4);
  cairo_move_to (cairo, x - 4, y - 7);
  cairo_line_to (cairo, x, y);
  cairo_line_to (cairo, x + 4, y - 7);
  cairo_stroke (cairo);
}

void
xcorr_curves_stroke (const XcorrCurves *curves, guint color, gboolean is_dashed)
{
  const gboolean is_faint = curves->plot->is_bundle;

  xcorr_pen_set_color (curves->cairo, color, is_faint ? 0.45 : 1);
  cairo_set_line_width (curves->cairo, is_faint ? 0.9 : 1.4);
  cairo_set_dash (curves->cairo, (gdouble[]){ 4, 3 }, is_dashed ? 2 : 0, 0);
  cairo_stroke (curves->cairo);
  cairo_set_dash (curves->cairo, NULL, 0, 0);
}
