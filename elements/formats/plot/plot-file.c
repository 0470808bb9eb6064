/* Puts a plot on a page, and that into a PNG or SVG file. */
#include <cairo-svg.h>

#include "elements/formats/file-error.h"
#include "elements/formats/plot/plot-canvas.h"

#define PAGE_WIDTH 640.0
#define PAGE_HEIGHT 480.0
#define MARGIN 12.0
#define TITLE_SIZE (1.1 * XCORR_PLOT_FONT_SIZE)

static cairo_status_t
keep_bytes (void *bytes, const unsigned char *data, unsigned int length)
{
  g_string_append_len (bytes, (const gchar *) data, length);
  return CAIRO_STATUS_SUCCESS;
}

/* Without hinting, the layout is the same at any size and on any desktop. */
static void
choose_font (cairo_t *cairo)
{
  cairo_font_options_t *options = cairo_font_options_create ();

  cairo_font_options_set_antialias (options, CAIRO_ANTIALIAS_GRAY);
  cairo_font_options_set_hint_style (options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics (options, CAIRO_HINT_METRICS_OFF);
  cairo_set_font_options (cairo, options);
  cairo_font_options_destroy (options);
  cairo_select_font_face (
      cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
}

static void
draw_page (cairo_t *cairo, const XcorrPlot *plot)
{
  const XcorrPlotSettings *settings = plot->settings;
  const gdouble zoom =
      MIN (settings->width / PAGE_WIDTH, settings->height / PAGE_HEIGHT);
  XcorrArea page = { MARGIN, MARGIN, settings->width / zoom - 2 * MARGIN,
    settings->height / zoom - 2 * MARGIN };

  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_paint (cairo);
  cairo_scale (cairo, zoom, zoom);
  cairo_set_source_rgb (cairo, 0, 0, 0);
  cairo_set_line_join (cairo, CAIRO_LINE_JOIN_BEVEL);
  choose_font (cairo);

  if (settings->title != NULL && settings->title[0] != '\0') {
    page.top += TITLE_SIZE + XCORR_PLOT_GAP;
    page.height -= TITLE_SIZE + XCORR_PLOT_GAP;
    cairo_set_font_size (cairo, TITLE_SIZE);
    xcorr_canvas_caption (
        cairo, settings->title, &page, XCORR_SIDE_TOP, 1.5 * XCORR_PLOT_GAP);
  }
  cairo_set_font_size (cairo, XCORR_PLOT_FONT_SIZE);
  if (plot->is_map)
    xcorr_plot_draw_maps (cairo, plot, page);
  else
    xcorr_plot_draw_curves (cairo, plot, page);
}

gboolean
xcorr_plot_write (
    const XcorrPlot *plot, gboolean as_svg, XcorrDiskFile *file, GError **error)
{
  const gint width = (gint) plot->settings->width;
  const gint height = (gint) plot->settings->height;
  g_autoptr (GString) bytes = g_string_new (NULL);
  cairo_surface_t *surface = as_svg
      ? cairo_svg_surface_create_for_stream (keep_bytes, bytes, width, height)
      : cairo_image_surface_create (CAIRO_FORMAT_RGB24, width, height);
  cairo_t *cairo = cairo_create (surface);

  if (as_svg)
    cairo_svg_surface_set_document_unit (surface, CAIRO_SVG_UNIT_PX);
  draw_page (cairo, plot);

  cairo_status_t status = cairo_status (cairo);
  cairo_destroy (cairo);
  if (status == CAIRO_STATUS_SUCCESS && !as_svg)
    status = cairo_surface_write_to_png_stream (surface, keep_bytes, bytes);
  cairo_surface_finish (surface);
  if (status == CAIRO_STATUS_SUCCESS)
    status = cairo_surface_status (surface);
  cairo_surface_destroy (surface);

  if (status != CAIRO_STATUS_SUCCESS)
    return xcorr_file_fail (error, "cannot draw %s: %s", file->name,
        cairo_status_to_string (status));
  return xcorr_disk_file_append (file, bytes->str, bytes->len, error);
}
