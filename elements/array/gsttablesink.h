#pragma once

#include "elements/array/result-sink.h"

G_BEGIN_DECLS

#define GST_TYPE_TABLE_SINK (gst_table_sink_get_type ())
G_DECLARE_FINAL_TYPE (
    GstTableSink, gst_table_sink, GST, TABLE_SINK, XcorrResultSink)

GST_ELEMENT_REGISTER_DECLARE (tablesink)

G_END_DECLS
