#include "elements/formats/plot/plot-canvas.h"

#include <math.h>

/* Between labels, in lines of text. */
#define ACROSS_SPACING 5.5
#define UPRIGHT_SPACING 4.0

gdouble
xcorr_area_x (const XcorrArea *area, const XcorrScale *scale, gdouble value)
{
  return area->left + area->width * xcorr_scale_fraction (scale, value);
}

gdouble
xcorr_area_y (const XcorrArea *area, const XcorrScale *scale, gdouble value)
{
  return area->top + area->height * (1 - xcorr_scale_fraction (scale, value));
}

static gdouble
font_size (cairo_t *cairo)
{
  cairo_matrix_t matrix;

  cairo_get_font_matrix (cairo, &matrix);
  return matrix.yy;
}

gdouble
xcorr_canvas_text_width (cairo_t *cairo, const gchar *text)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);
  cairo_text_extents_t extents;

  cairo_text_extents (cairo, valid, &extents);
  return extents.x_advance;
}

void
xcorr_canvas_text (
    cairo_t *cairo, const gchar *text, gdouble x, gdouble y, gdouble anchor)
{
  g_autofree gchar *valid = g_utf8_make_valid (text, -1);

  /* The middle of a digit is that far above the baseline. */
  cairo_move_to (cairo, x - anchor * xcorr_canvas_text_width (cairo, valid),
      y + 0.36 * font_size (cairo));
  cairo_show_text (cairo, valid);
  cairo_new_path (cairo);
}

void
xcorr_canvas_caption (cairo_t *cairo, const gchar *text, const XcorrArea *area,
    XcorrSide side, gdouble distance)
{
  const gboolean is_upright =
      side == XCORR_SIDE_LEFT || side == XCORR_SIDE_RIGHT;
  const gboolean is_before = side == XCORR_SIDE_LEFT || side == XCORR_SIDE_TOP;
  const gdouble room = is_upright ? area->height : area->width;
  const gdouble offset = (is_upright ? area->width : area->height) / 2 +
      distance + font_size (cairo) / 2;
  const gdouble width = xcorr_canvas_text_width (cairo, text);

  cairo_save (cairo);
  cairo_translate (
      cairo, area->left + area->width / 2, area->top + area->height / 2);
  if (is_upright)
    cairo_rotate (cairo, -M_PI / 2);
  if (width > room)
    cairo_set_font_size (cairo, MAX (font_size (cairo) * room / width, 1));
  xcorr_canvas_text (cairo, text, 0, is_before ? -offset : offset, 0.5);
  cairo_restore (cairo);
}

static gdouble
widest_label (cairo_t *cairo, const GArray *ticks)
{
  gdouble width = 0;

  for (guint i = 0; i < ticks->len; i++)
    width = fmax (width,
        xcorr_canvas_text_width (
            cairo, g_array_index (ticks, XcorrTick, i).label));
  return width;
}

static GArray *
ticks_for (cairo_t *cairo, const XcorrScale *scale, gdouble length,
    gboolean is_upright)
{
  const gdouble spacing =
      font_size (cairo) * (is_upright ? UPRIGHT_SPACING : ACROSS_SPACING);
  GArray *ticks = xcorr_scale_ticks (scale, (guint) MAX (length / spacing, 3));
  const gdouble needed = 1.7 * widest_label (cairo, ticks);

  if (is_upright || needed <= spacing)
    return ticks;
  g_array_unref (ticks);
  return xcorr_scale_ticks (scale, (guint) (length / needed));
}

gdouble
xcorr_canvas_numbers_width (
    cairo_t *cairo, const XcorrScale *scale, gdouble length)
{
  g_autoptr (GArray) ticks = ticks_for (cairo, scale, length, TRUE);

  return widest_label (cairo, ticks) + XCORR_PLOT_GAP;
}

void
xcorr_canvas_axis (cairo_t *cairo, const XcorrArea *area, XcorrSide side,
    const XcorrScale *scale, gboolean has_numbers)
{
  const gboolean is_upright =
      side == XCORR_SIDE_LEFT || side == XCORR_SIDE_RIGHT;
  const gdouble inward =
      side == XCORR_SIDE_LEFT || side == XCORR_SIDE_TOP ? 1 : -1;
  const gdouble edge_x =
      area->left + (side == XCORR_SIDE_RIGHT ? area->width : 0);
  const gdouble edge_y =
      area->top + (side == XCORR_SIDE_BOTTOM ? area->height : 0);
  g_autoptr (GArray) ticks = ticks_for (
      cairo, scale, is_upright ? area->height : area->width, is_upright);

  cairo_set_source_rgb (cairo, 0, 0, 0);
  cairo_set_line_width (cairo, 0.8);
  for (guint i = 0; i < ticks->len; i++) {
    const XcorrTick *tick = &g_array_index (ticks, XcorrTick, i);
    const gdouble length =
        inward * font_size (cairo) * (tick->is_major ? 0.45 : 0.22);
    const gdouble x =
        is_upright ? edge_x : area->left + tick->fraction * area->width;
    const gdouble y =
        is_upright ? area->top + (1 - tick->fraction) * area->height : edge_y;

    cairo_move_to (cairo, x, y);
    cairo_rel_line_to (cairo, is_upright ? length : 0, is_upright ? 0 : length);
    cairo_stroke (cairo);
    if (has_numbers && is_upright)
      xcorr_canvas_text (
          cairo, tick->label, x - inward * XCORR_PLOT_GAP, y, inward > 0);
    else if (has_numbers)
      xcorr_canvas_text (cairo, tick->label, x,
          y + XCORR_PLOT_GAP + font_size (cairo) / 2, 0.5);
  }
}

void
xcorr_canvas_frame (cairo_t *cairo, const XcorrArea *area,
    const XcorrPlot *plot, gboolean numbers_below, gboolean numbers_left)
{
  const XcorrScale *x = &plot->scales[XCORR_PLOT_X];
  const XcorrScale *y = &plot->scales[XCORR_PLOT_Y];

  xcorr_canvas_axis (cairo, area, XCORR_SIDE_BOTTOM, x, numbers_below);
  xcorr_canvas_axis (cairo, area, XCORR_SIDE_TOP, x, FALSE);
  xcorr_canvas_axis (cairo, area, XCORR_SIDE_LEFT, y, numbers_left);
  xcorr_canvas_axis (cairo, area, XCORR_SIDE_RIGHT, y, FALSE);
  cairo_set_line_width (cairo, 1);
  cairo_rectangle (cairo, area->left, area->top, area->width, area->height);
  cairo_stroke (cairo);
}
