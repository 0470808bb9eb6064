/* How a visibility file becomes a stream, with an array for each time. */
#pragma once

#include "elements/radio/vis-index.h"
#include "gst/xcorr/stream.h"
#include "plugin/content/visibility.h"

typedef struct {
  XcorrVisSelection selection;
  gboolean ignores_flags;
  gboolean has_equal_weights;
} XcorrVisOptions;

typedef struct {
  XcorrVisFile *file;
  XcorrVisIndex *index;
  /* Whether any value so far has been unflagged, and has had a weight too. */
  gboolean has_seen_unflagged;
  gboolean has_seen_usable;
  gsize first_channel; /* of those selected, that slabs count from */

  /*< private >*/
  const XcorrVisOptions *options;
  gsize *channels; /* the file's, for each of the stream's */
  gint64 epoch_s;
  gdouble epoch_fraction_s;
  const XcorrVisTime *loaded;
  XcorrVisRow *rows;
  GArray *runs;
  XcorrVisPages *pages; /* of values, or NULL */
  gsize page_channels;  /* all that the slabs of a time have */
} XcorrVisImport;

/* Describes the stream in @output. Borrows @options. */
XcorrVisImport *xcorr_vis_import_new (const gchar *path,
    const XcorrVisOptions *options, GstXcorrStream *output, GError **error);
void xcorr_vis_import_free (XcorrVisImport *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (XcorrVisImport, xcorr_vis_import_free)

/* Writes every plane of @slab, and its buffer's timestamp and duration. */
gboolean xcorr_vis_import_fill (
    XcorrVisImport *self, guint64 array, GstXcorrSlab *slab, GError **error);
