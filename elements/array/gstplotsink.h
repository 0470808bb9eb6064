#pragma once

#include "elements/array/result-sink.h"

G_BEGIN_DECLS

#define GST_TYPE_PLOT_SINK (gst_plot_sink_get_type ())
G_DECLARE_FINAL_TYPE (
    GstPlotSink, gst_plot_sink, GST, PLOT_SINK, XcorrResultSink)

GST_ELEMENT_REGISTER_DECLARE (plotsink)

G_END_DECLS
