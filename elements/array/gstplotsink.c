/* plotsink: draws a result as a PNG or SVG plot, with the stream's labels.
 *
 * Input: planes of integers, f32 or f64. One axis gives curves with error bars,
 * two give a map, and three give a grid of maps.
 *
 *   gst-launch-1.0 arraytestsrc shape=40 ! plotsink location=a.png
 */
#include "elements/array/result-sink.h"
#include "elements/formats/plot/plot.h"
#include "gst/xcorr/define.h"
#include "gst/xcorr/properties.h"

#define MIN_SIDE 64
#define MAX_SIDE 8192
#define DEFAULT_WIDTH 1280
#define DEFAULT_HEIGHT 960

enum {
  KIND_PNG,
  KIND_SVG,
  N_KINDS
};

static const XcorrFileKind kinds[N_KINDS] = {
  [KIND_PNG] = { "png", ".png" },
  [KIND_SVG] = { "svg", ".svg" },
};

struct _GstPlotSink {
  XcorrResultSink parent;

  gchar *file_type;
  XcorrPlotSettings settings;

  gint kind;
};

#define SETTING(member) offsetof (GstPlotSink, settings.member)

GST_XCORR_DEFINE_ELEMENT (plotsink, GstPlotSink, gst_plot_sink, PLOT_SINK,
    XcorrResultSink, XCORR_TYPE_RESULT_SINK)

GST_XCORR_DEFINE_ENUM (scale_get_type, "GstXcorrPlotScale",
    { XCORR_SCALE_AUTO, "As the bins or the values suggest", "auto" },
    { XCORR_SCALE_LINEAR, "Linear", "linear" },
    { XCORR_SCALE_LOG, "Logarithmic", "log" },
    { XCORR_SCALE_SYMLOG, "Logarithmic for both signs, and linear around 0",
        "symlog" })

static gboolean
check (GstXcorrFileSink *sink, const gchar *location, GError **error)
{
  GstPlotSink *self = GST_PLOT_SINK (sink);

  self->kind =
      xcorr_file_kind_find (kinds, N_KINDS, self->file_type, location, error);
  return self->kind >= 0 && xcorr_plot_check_ranges (&self->settings, error);
}

static gboolean
accept_result (XcorrResultSink *sink, const XcorrResult *result, GError **error)
{
  return xcorr_plot_check_result (
      &GST_PLOT_SINK (sink)->settings, result, error);
}

static gboolean
save (XcorrResultSink *sink, const XcorrResult *result, XcorrDiskFile *file,
    GError **error)
{
  const GstPlotSink *self = GST_PLOT_SINK (sink);

  for (guint i = 0; i < result->n_axes; i++)
    if (result->axes[i].size == 0)
      return GST_XCORR_BAD_FORMAT (error,
          "the axis '%s' is empty, so there is nothing to plot; tablesink "
          "writes a table without rows",
          result->axes[i].name);

  g_autoptr (XcorrPlot) plot = xcorr_plot_new (&self->settings, result, error);
  if (plot == NULL || !xcorr_plot_fit (plot, error))
    return FALSE;
  if (plot->warning->len > 0)
    GST_ELEMENT_WARNING (
        sink, STREAM, FAILED, ("%s", plot->warning->str), (NULL));
  return xcorr_plot_write (plot, self->kind == KIND_SVG, file, error);
}

static void
add_scale_properties (GstPlotSinkClass *klass)
{
  static const gchar *const names[XCORR_PLOT_N_SCALES][3] = {
    [XCORR_PLOT_X] = { "x-scale", "x-range", "x-label" },
    [XCORR_PLOT_Y] = { "y-scale", "y-range", "y-label" },
    [XCORR_PLOT_COLOR] = { "color-scale", "color-range", "color-label" },
  };

  for (guint i = 0; i < XCORR_PLOT_N_SCALES; i++) {
    const gsize offset = SETTING (scales) + i * sizeof (XcorrScaleSettings);

    GST_XCORR_ADD_PROPERTY (klass, offset + offsetof (XcorrScaleSettings, kind),
        enum, names[i][0], "Scale", "How numbers are spaced", scale_get_type (),
        XCORR_SCALE_AUTO);
    GST_XCORR_ADD_PROPERTY (klass,
        offset + offsetof (XcorrScaleSettings, range), string, names[i][1],
        "Range", "LOW:HIGH; an end that is left out follows the data", NULL);
    GST_XCORR_ADD_PROPERTY (klass,
        offset + offsetof (XcorrScaleSettings, label), string, names[i][2],
        "Label", "Plain text; unset gives the stream's label and unit", NULL);
  }
}

static void
gst_plot_sink_class_init (GstPlotSinkClass *klass)
{
  GST_XCORR_FILE_SINK_CLASS (klass)->check = check;
  XCORR_RESULT_SINK_CLASS (klass)->accept = accept_result;
  XCORR_RESULT_SINK_CLASS (klass)->save = save;
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (klass), "Plot sink",
      "Sink/File/Array",
      "Draws a result as curves with error bars or as maps, in a PNG or SVG "
      "file",
      "The gst-xcorr authors");

  GST_XCORR_ADD_PROPERTY (klass, offsetof (GstPlotSink, file_type), string,
      "file-type", "File type",
      "png or svg; unset goes by the extension, and is png without one", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (table), string, "table", "Table",
      "The table, or the one plane, to draw; unset gives the main table", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (columns), string, "columns",
      "Columns",
      "The planes to draw, separated by commas; unset gives the table's first "
      "values",
      NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (title), string, "title", "Title",
      "Plain text over the plot", NULL);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (x_power), double, "x-power",
      "Power of x", "Multiplies the values and their errors by x to this power",
      -100, 100, 0);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (width), uint, "width", "Width",
      "In pixels", MIN_SIDE, MAX_SIDE, DEFAULT_WIDTH);
  GST_XCORR_ADD_PROPERTY (klass, SETTING (height), uint, "height", "Height",
      "In pixels", MIN_SIDE, MAX_SIDE, DEFAULT_HEIGHT);
  add_scale_properties (klass);
}

static void
gst_plot_sink_init (GstPlotSink *self)
{
}
