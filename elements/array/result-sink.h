/* The base class of sinks that need the whole stream before they write. Until
 * it ends, its planes wait in scratch files. Each has the property `table`. */
#pragma once

#include "elements/formats/disk-file.h"
#include "elements/formats/table/result.h"
#include "gst/xcorr/file-sink.h"

G_BEGIN_DECLS

#define XCORR_TYPE_RESULT_SINK (xcorr_result_sink_get_type ())
G_DECLARE_DERIVABLE_TYPE (
    XcorrResultSink, xcorr_result_sink, XCORR, RESULT_SINK, GstXcorrFileSink)

struct _XcorrResultSinkClass {
  GstXcorrFileSinkClass parent_class;

  /* Runs before the first slab, so that a mistake shows early. @result has no
   * data and one array, and an unbounded axis has the size 0. */
  gboolean (*accept) (
      XcorrResultSink *self, const XcorrResult *result, GError **error);
  /* @file is empty. */
  gboolean (*save) (XcorrResultSink *self, const XcorrResult *result,
      XcorrDiskFile *file, GError **error);
};

/* One of a sink's types of file. */
typedef struct {
  const gchar *name;
  /* With their dots, and separated by spaces. */
  const gchar *extensions;
} XcorrFileKind;

/* The index of the kind called @name or, if that is NULL, of the one for the
 * extension of @location; the first if it has none. -1 on failure. */
gint xcorr_file_kind_find (const XcorrFileKind *kinds, guint n_kinds,
    const gchar *name, const gchar *location, GError **error);

G_END_DECLS
