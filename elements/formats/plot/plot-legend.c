#include <math.h>

#include "elements/formats/plot/plot-pen.h"

#define KEY_WIDTH 26.0
#define LEGEND_PITCH (1.35 * XCORR_PLOT_FONT_SIZE)
#define LEGEND_INSET 12.0

typedef struct {
  const gchar *label;
  guint color;
  XcorrPoint sample;
} Key;

static GArray *
list_keys (const XcorrCurves *curves)
{
  const XcorrPlot *plot = curves->plot;
  GArray *keys = g_array_new (FALSE, FALSE, sizeof (Key));
  const guint color =
      g_array_index (plot->series, XcorrPlotSeries, 0).label != NULL
      ? XCORR_PEN_NEUTRAL
      : 0;
  Key flipped = { "negative (absolute value)", color, { 0 } };
  Key zero = { "zero", color, { 0 } };

  for (guint i = 0; i < plot->series->len; i++) {
    const XcorrPlotSeries *series =
        &g_array_index (plot->series, XcorrPlotSeries, i);
    const Key key = { series->label, series->color, { 0 } };

    if (series->label != NULL)
      g_array_append_val (keys, key);
    for (gsize j = 0; curves->y->kind == XCORR_SCALE_LOG && j < plot->x.count;
         j++) {
      flipped.sample.is_flipped |= series->values[j] < 0;
      zero.sample.is_zero |= series->values[j] == 0;
    }
  }
  if (flipped.sample.is_flipped)
    g_array_append_val (keys, flipped);
  if (zero.sample.is_zero)
    g_array_append_val (keys, zero);
  return keys;
}

static gsize
count_hidden (const XcorrCurves *curves, const XcorrArea *box)
{
  const XcorrPlot *plot = curves->plot;
  gsize count = 0;

  for (guint i = 0; i < plot->series->len; i++)
    for (gsize j = 0; j < plot->x.count; j += 1 + plot->x.count / 1000) {
      const XcorrPoint point = xcorr_curves_point (
          curves, &g_array_index (plot->series, XcorrPlotSeries, i), j);

      count += point.is_there &&
          fabs (point.x - box->left - box->width / 2) <
              box->width / 2 + LEGEND_INSET &&
          point.bottom > box->top - LEGEND_INSET &&
          point.top < box->top + box->height + LEGEND_INSET;
    }
  return count;
}

/* Where along the top or the bottom it hides the fewest points. */
static XcorrArea
place_legend (const XcorrCurves *curves, gdouble width, gdouble height)
{
  static const gdouble places[][2] = { { 1, 0 }, { 0, 0 }, { 0, 1 }, { 1, 1 },
    { 0.5, 0 }, { 0.5, 1 }, { 1, 0.5 } };
  const XcorrArea *area = &curves->area;
  XcorrArea best = *area;
  gsize fewest = G_MAXSIZE;

  for (guint i = 0; i < G_N_ELEMENTS (places); i++) {
    const XcorrArea box = { area->left + LEGEND_INSET +
          places[i][0] * (area->width - width - 2 * LEGEND_INSET),
      area->top + LEGEND_INSET +
          places[i][1] * (area->height - height - 2 * LEGEND_INSET),
      width, height };
    const gsize count = count_hidden (curves, &box);

    if (count < fewest) {
      fewest = count;
      best = box;
    }
  }
  return best;
}

void
xcorr_curves_draw_legend (const XcorrCurves *curves)
{
  g_autoptr (GArray) keys = list_keys (curves);
  cairo_t *cairo = curves->cairo;
  gdouble width = 0;

  if (keys->len == 0)
    return;
  for (guint i = 0; i < keys->len; i++)
    width = fmax (width,
        xcorr_canvas_text_width (cairo, g_array_index (keys, Key, i).label));

  const XcorrArea box =
      place_legend (curves, KEY_WIDTH + width + 3 * XCORR_PLOT_GAP,
          keys->len * LEGEND_PITCH + XCORR_PLOT_GAP);
  cairo_set_source_rgba (cairo, 1, 1, 1, 0.8);
  cairo_rectangle (cairo, box.left, box.top, box.width, box.height);
  cairo_fill (cairo);
  for (guint i = 0; i < keys->len; i++) {
    const Key *key = &g_array_index (keys, Key, i);
    XcorrPoint point = key->sample;

    point.x = box.left + XCORR_PLOT_GAP + KEY_WIDTH / 2;
    point.y = box.top + XCORR_PLOT_GAP / 2 + (i + 0.5) * LEGEND_PITCH;
    if (point.is_zero) {
      xcorr_pen_zero (cairo, key->color, point.x, point.y + 4);
    } else {
      cairo_move_to (cairo, point.x - KEY_WIDTH / 2, point.y);
      cairo_rel_line_to (cairo, KEY_WIDTH, 0);
      xcorr_curves_stroke (curves, key->color, point.is_flipped);
      if (curves->has_marks)
        xcorr_pen_mark (cairo, key->color, point, XCORR_MARK_RADIUS);
    }
    cairo_set_source_rgb (cairo, 0, 0, 0);
    xcorr_canvas_text (cairo, key->label,
        point.x + KEY_WIDTH / 2 + XCORR_PLOT_GAP, point.y, 0);
  }
}
