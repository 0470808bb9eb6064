/* The three images side by side, on one colour scale. arraytovideo colours
 * them, and Cairo lays them out. */
#include <cairo.h>

#include "examples/demo.h"

#define BRIGHTEST_JY 2
#define ZOOM 2
#define PANEL (ZOOM * IMAGE_SIZE)
#define MARGIN 16
#define TOP 78
#define BAR_TOP (TOP + PANEL + MARGIN)
#define BAR_HEIGHT 14
#define RING_RADIUS 17

static const char *const captions[N_STAGES][3] = {
  { "Before calibration", "Each antenna adds an unknown phase,",
      "so no source comes into focus." },
  { "After calibration", "The five catalogued sources appear.",
      "The speckle is their sidelobes." },
  { "With those five subtracted", "Their sidelobes go too, which uncovers",
      "three that the catalogue lacks." },
};

/* Returns: (transfer full) (nullable): the array of @source in colour. */
static GstSample *
make_frame (const char *source, const char *range, GError **error)
{
  g_autofree char *line = g_strdup_printf (
      "%s ! arraytovideo %s ! video/x-raw,format=BGRx ! fakesink name=sink",
      source, range);
  g_autoptr (GstElement) pipeline = make_pipeline (line, error);
  GstSample *frame = NULL;

  if (pipeline == NULL)
    return NULL;

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (GstMessage *message; (message = next_message (pipeline, error)) != NULL;)
    gst_message_unref (message);
  if (*error == NULL)
    gst_child_proxy_get (
        GST_CHILD_PROXY (pipeline), "sink::last-sample", &frame, NULL);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return frame;
}

/* Fills @box, with the frame's first row at the bottom. */
static void
draw_frame (cairo_t *cairo, GstSample *frame, cairo_rectangle_t box)
{
  const GstStructure *caps =
      gst_caps_get_structure (gst_sample_get_caps (frame), 0);
  GstBuffer *buffer = gst_sample_get_buffer (frame);
  int width = 0, height = 0;
  GstMapInfo map;

  gst_structure_get_int (caps, "width", &width);
  gst_structure_get_int (caps, "height", &height);
  gst_buffer_map (buffer, &map, GST_MAP_READ);

  cairo_surface_t *surface = cairo_image_surface_create_for_data (
      map.data, CAIRO_FORMAT_RGB24, width, height, 4 * width);
  cairo_save (cairo);
  cairo_translate (cairo, box.x, box.y + box.height);
  cairo_scale (cairo, box.width / width, -box.height / height);
  cairo_set_source_surface (cairo, surface, 0, 0);
  cairo_pattern_set_extend (cairo_get_source (cairo), CAIRO_EXTEND_PAD);
  cairo_rectangle (cairo, 0, 0, width, height);
  cairo_fill (cairo);
  cairo_restore (cairo);
  cairo_surface_destroy (surface);
  gst_buffer_unmap (buffer, &map);
}

static void
draw_text (cairo_t *cairo, double x, double y, double size, const char *text)
{
  cairo_set_font_size (cairo, size);
  cairo_move_to (cairo, x, y);
  cairo_show_text (cairo, text);
  cairo_new_path (cairo);
}

static void
draw_ring (cairo_t *cairo, double left, const Source *source)
{
  const double x = left + ZOOM * (source->x + 0.5);
  const double y = TOP + PANEL - ZOOM * (source->y + 0.5);

  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_set_line_width (cairo, 1.2);
  cairo_arc (cairo, x, y, RING_RADIUS, 0, 2 * G_PI);
  cairo_stroke (cairo);
  draw_text (cairo, x + RING_RADIUS, y - RING_RADIUS + 4, 15, source->name);
}

static gboolean
draw_panel (cairo_t *cairo, Stage stage, GError **error)
{
  const double left = MARGIN + stage * (PANEL + MARGIN);
  g_autofree char *source =
      g_strdup_printf ("arraysrc location=%s region=0,0", image_files[stage]);
  g_autoptr (GstSample) frame =
      make_frame (source, "color-range=0:" G_STRINGIFY (BRIGHTEST_JY), error);

  if (frame == NULL)
    return FALSE;

  draw_frame (cairo, frame, (cairo_rectangle_t){ left, TOP, PANEL, PANEL });
  for (int i = 0; i < N_SOURCES; i++)
    if ((i >= N_CATALOGUED) == (stage == PEELED))
      draw_ring (cairo, left, &sources[i]);
  cairo_set_source_rgb (cairo, 0, 0, 0);
  draw_text (cairo, left, TOP - 48, 21, captions[stage][0]);
  draw_text (cairo, left, TOP - 27, 14, captions[stage][1]);
  draw_text (cairo, left, TOP - 9, 14, captions[stage][2]);
  return TRUE;
}

static gboolean
draw_key (cairo_t *cairo, GError **error)
{
  const double baseline = BAR_TOP + BAR_HEIGHT - 2;
  g_autoptr (GstSample) frame = make_frame (
      "arraytestsrc shape=1x256 pattern=ramp", "clip-percent=0", error);

  if (frame == NULL)
    return FALSE;

  draw_frame (cairo, frame,
      (cairo_rectangle_t){ MARGIN + 16, BAR_TOP, 256, BAR_HEIGHT });
  draw_text (cairo, MARGIN, baseline, 14, "0");
  draw_text (cairo, MARGIN + 278, baseline, 14,
      G_STRINGIFY (BRIGHTEST_JY) " Jy or more");
  draw_text (cairo, 2 * MARGIN + PANEL, baseline, 14,
      "All three have the same colour scale. Rings mark where the simulation "
      "put the sources.");
  return TRUE;
}

gboolean
draw_picture (const char *path, GError **error)
{
  cairo_surface_t *surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24,
      MARGIN + N_STAGES * (PANEL + MARGIN), BAR_TOP + BAR_HEIGHT + MARGIN);
  cairo_t *cairo = cairo_create (surface);

  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_paint (cairo);
  cairo_select_font_face (
      cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
  if (draw_panel (cairo, RAW, error) && draw_panel (cairo, CALIBRATED, error) &&
      draw_panel (cairo, PEELED, error) && draw_key (cairo, error)) {
    const cairo_status_t status = cairo_surface_write_to_png (surface, path);

    if (status != CAIRO_STATUS_SUCCESS)
      g_set_error (error, DEMO_ERROR, 0, "cannot write %s: %s", path,
          cairo_status_to_string (status));
  }
  cairo_destroy (cairo);
  cairo_surface_destroy (surface);
  return *error == NULL;
}
