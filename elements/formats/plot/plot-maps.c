#include <math.h>

#include "elements/formats/plot/plot-canvas.h"
#include "kernels/picture/colormap.h"

/* A map is an image, since rectangles that touch would show seams. */
#define MAX_PIXELS_PER_SIDE 4096
#define OVERSAMPLING 2
#define BAR_WIDTH 16.0
#define BAR_GAP 14.0
#define NO_VALUE 0xffb4b4b4

typedef struct {
  const XcorrScale *scale;
  /* With both signs, white is 0, and this is how far along the scale it is. */
  gboolean is_diverging;
  gdouble zero;
  guint32 colors[XC_N_COLORS];
} Palette;

static void
init_palette (Palette *palette, const XcorrScale *scale)
{
  palette->scale = scale;
  palette->is_diverging = scale->low < 0 && scale->high > 0;
  palette->zero = xcorr_scale_fraction (scale, 0);
  for (guint i = 0; i < XC_N_COLORS; i++)
    palette->colors[i] = xc_colormap_color (
        palette->is_diverging ? XC_COLORMAP_DIVERGING : XC_COLORMAP_SEQUENTIAL,
        i);
}

/* Values of one size are equally dark, whatever their sign. */
static guint32
color_at (const Palette *palette, gdouble fraction)
{
  fraction = CLAMP (fraction, 0, 1);
  if (palette->is_diverging)
    fraction = 0.5 +
        (fraction - palette->zero) /
            (2 * MAX (palette->zero, 1 - palette->zero));
  return palette
      ->colors[(guint) CLAMP (fraction * XC_N_COLORS, 0, XC_N_COLORS - 1)];
}

static gint
pixels_in (cairo_t *cairo, gdouble length)
{
  cairo_user_to_device_distance (cairo, &length, &(gdouble){ 0 });
  return (gint) CLAMP (ceil (length * OVERSAMPLING), 1, MAX_PIXELS_PER_SIDE);
}

/* Takes @pixels, whose first row is the lowest. */
static void
paint (cairo_t *cairo, const XcorrArea *area, guint32 *pixels, gint width,
    gint height)
{
  static const cairo_user_data_key_t key;
  cairo_surface_t *image = cairo_image_surface_create_for_data (
      (guchar *) pixels, CAIRO_FORMAT_RGB24, width, height, width * 4);

  if (cairo_surface_set_user_data (image, &key, pixels, g_free) !=
      CAIRO_STATUS_SUCCESS)
    g_free (pixels);
  cairo_save (cairo);
  cairo_translate (cairo, area->left, area->top + area->height);
  cairo_scale (cairo, area->width / width, -area->height / height);
  cairo_set_source_surface (cairo, image, 0, 0);
  cairo_paint (cairo);
  cairo_restore (cairo);
  cairo_surface_destroy (image);
}

/* Returns: (transfer full): the bin at the middle of each pixel, or -1. */
static gssize *
find_bins (const XcorrPlotBins *bins, const XcorrScale *scale, gint n_pixels)
{
  gssize *found = g_new (gssize, n_pixels);

  for (gint i = 0; i < n_pixels; i++)
    found[i] = -1;
  for (gsize bin = 0; bin < bins->count; bin++) {
    const gdouble a = n_pixels * xcorr_scale_fraction (scale, bins->lows[bin]);
    const gdouble b = n_pixels * xcorr_scale_fraction (scale, bins->highs[bin]);

    for (glong i = MAX (lround (MIN (a, b)), 0);
         i < MIN (lround (MAX (a, b)), n_pixels); i++)
      found[i] = (gssize) bin;
  }
  return found;
}

static void
draw_map (cairo_t *cairo, const XcorrPlot *plot, const Palette *palette,
    const gdouble *values, const XcorrArea *area)
{
  const gint width = pixels_in (cairo, area->width);
  const gint height = pixels_in (cairo, area->height);
  g_autofree gssize *columns =
      find_bins (&plot->x, &plot->scales[XCORR_PLOT_X], width);
  g_autofree gssize *rows =
      find_bins (&plot->y, &plot->scales[XCORR_PLOT_Y], height);
  guint32 *pixels = g_new (guint32, (gsize) width * height);
  guint32 *pixel = pixels;

  for (gint y = 0; y < height; y++)
    for (gint x = 0; x < width; x++, pixel++) {
      const gdouble value = rows[y] >= 0 && columns[x] >= 0
          ? values[rows[y] * plot->x.count + columns[x]]
          : NAN;

      if (x > 0 && columns[x] == columns[x - 1])
        *pixel = pixel[-1];
      else
        *pixel = isfinite (value)
            ? color_at (palette, xcorr_scale_fraction (palette->scale, value))
            : NO_VALUE;
    }
  paint (cairo, area, pixels, width, height);
}

static void
draw_bar (cairo_t *cairo, const Palette *palette, const XcorrArea *bar)
{
  const gint width = pixels_in (cairo, bar->width);
  const gint height = pixels_in (cairo, bar->height);
  guint32 *pixels = g_new (guint32, (gsize) width * height);

  for (gint y = 0; y < height; y++)
    for (gint x = 0; x < width; x++)
      pixels[y * width + x] = color_at (palette, (y + 0.5) / height);
  paint (cairo, bar, pixels, width, height);
  xcorr_canvas_axis (cairo, bar, XCORR_SIDE_RIGHT, palette->scale, TRUE);
  cairo_set_line_width (cairo, 1);
  cairo_rectangle (cairo, bar->left, bar->top, bar->width, bar->height);
  cairo_stroke (cairo);
  xcorr_canvas_caption (cairo, palette->scale->label, bar, XCORR_SIDE_RIGHT,
      xcorr_canvas_numbers_width (cairo, palette->scale, bar->height) +
          XCORR_PLOT_GAP);
}

typedef struct {
  guint n_columns, n_rows;
  gdouble font_size;
  gdouble x_gap, y_gap;
  gdouble width, height; /* of one map */
  XcorrArea all;
  gdouble numbers; /* their room on the left */
} Grid;

static gboolean
is_square (const XcorrPlot *plot)
{
  const XcorrScale *x = &plot->scales[XCORR_PLOT_X];
  const XcorrScale *y = &plot->scales[XCORR_PLOT_Y];

  return x->kind == y->kind && x->low == y->low && x->high == y->high;
}

static Grid
lay_out (cairo_t *cairo, const XcorrPlot *plot, XcorrArea page)
{
  const guint count = plot->series->len;
  const gdouble line = XCORR_PLOT_FONT_SIZE + XCORR_PLOT_GAP;
  Grid grid = { .n_columns = (guint) ceil (sqrt (count)) };

  grid.n_rows = (count - 1) / grid.n_columns + 1;
  grid.font_size =
      XCORR_PLOT_FONT_SIZE * (count > 1 ? 0.95 - 0.075 * grid.n_columns : 1);
  grid.x_gap = 2.6 * grid.font_size;
  grid.y_gap = count > 1 ? 2 * grid.font_size : 0;
  page.top += 0.7 * grid.y_gap;
  page.height -= 0.7 * grid.y_gap + 2 * line + XCORR_PLOT_GAP;
  page.width -= BAR_GAP + BAR_WIDTH + line +
      xcorr_canvas_numbers_width (
          cairo, &plot->scales[XCORR_PLOT_COLOR], page.height);
  grid.height = (page.height + grid.y_gap) / grid.n_rows - grid.y_gap;

  cairo_set_font_size (cairo, grid.font_size);
  grid.numbers = xcorr_canvas_numbers_width (
      cairo, &plot->scales[XCORR_PLOT_Y], grid.height);
  page.left += line + grid.numbers;
  page.width -= line + grid.numbers;
  grid.width = MAX ((page.width + grid.x_gap) / grid.n_columns - grid.x_gap, 1);
  if (is_square (plot))
    grid.width = grid.height = MIN (grid.width, grid.height);

  grid.all.width = grid.n_columns * (grid.width + grid.x_gap) - grid.x_gap;
  grid.all.height = grid.n_rows * (grid.height + grid.y_gap) - grid.y_gap;
  grid.all.left = page.left + (page.width - grid.all.width) / 2;
  grid.all.top = page.top + (page.height - grid.all.height) / 2;
  return grid;
}

void
xcorr_plot_draw_maps (cairo_t *cairo, const XcorrPlot *plot, XcorrArea page)
{
  const Grid grid = lay_out (cairo, plot, page);
  const XcorrArea bar = { grid.all.left + grid.all.width + BAR_GAP,
    grid.all.top, BAR_WIDTH, grid.all.height };
  Palette palette;

  init_palette (&palette, &plot->scales[XCORR_PLOT_COLOR]);
  cairo_set_font_size (cairo, grid.font_size);
  for (guint i = 0; i < plot->series->len; i++) {
    const XcorrPlotSeries *series =
        &g_array_index (plot->series, XcorrPlotSeries, i);
    const guint column = i % grid.n_columns;
    const guint row = i / grid.n_columns;
    const XcorrArea area = { grid.all.left + column * (grid.width + grid.x_gap),
      grid.all.top + row * (grid.height + grid.y_gap), grid.width,
      grid.height };

    draw_map (cairo, plot, &palette, series->values, &area);
    xcorr_canvas_frame (cairo, &area, plot,
        i + grid.n_columns >= plot->series->len, column == 0);
    if (series->label != NULL)
      xcorr_canvas_caption (
          cairo, series->label, &area, XCORR_SIDE_TOP, 0.3 * grid.font_size);
  }

  cairo_set_font_size (cairo, XCORR_PLOT_FONT_SIZE);
  draw_bar (cairo, &palette, &bar);
  xcorr_canvas_caption (cairo, plot->scales[XCORR_PLOT_X].label, &grid.all,
      XCORR_SIDE_BOTTOM, grid.font_size + 2 * XCORR_PLOT_GAP);
  xcorr_canvas_caption (cairo, plot->scales[XCORR_PLOT_Y].label, &grid.all,
      XCORR_SIDE_LEFT, grid.numbers + XCORR_PLOT_GAP);
}
